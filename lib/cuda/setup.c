// SPDX-License-Identifier: MIT
/* Gives a context its ring, and the writers their state in device memory. */
#include <errno.h>
#include <stdlib.h>

#include "cuda/context.h"
#include "cuda/image/sass.h"

/* Display drivers end a kernel after 2 to 5 s. */
#define WATCHDOG_PATIENCE (1 * GPF_SECOND)
#define SPARE_CHUNK (256u << 10)

/* On a stream of our own, so that it waits for none of the program's kernels. */
int gpf_cuda_copy(struct gpf_cuda_context *context, uint64_t to, const void *from, size_t size)
{
	int error = context->cu->MemcpyHtoDAsync_v2(to, from, size, context->copy_stream);

	return error ? error : context->cu->StreamSynchronize(context->copy_stream);
}

uint64_t gpf_cuda_place(struct gpf_cuda_context *context, const void *data, size_t size)
{
	size_t taken = (size + GPF_CODE_ALIGN - 1) / GPF_CODE_ALIGN * GPF_CODE_ALIGN;
	uint64_t address = context->spare;

	if (taken > context->spare_size) {
		size_t chunk = gpf_clamp(taken, SPARE_CHUNK, SIZE_MAX);

		if (context->cu->MemAlloc_v2(&address, chunk))
			return 0;
		context->spare_size = chunk;
	}
	context->spare = address + taken;
	context->spare_size -= taken;
	return data && gpf_cuda_copy(context, address, data, size) ? 0 : address;
}

static int attach(struct gpf_producer *ring, void *device)
{
	struct gpf_cuda_context *context = device;
	const struct gpf_cuda_driver *cu = context->cu;
	struct gpf_ring *map = gpf_ring_map(ring);
	/* The readers' own part need not be pinned. */
	size_t size = (GPF_DONE_OFFSET(map->info.slots) + 0xffff) & ~0xffffull;

	if (cu->MemHostRegister_v2(map, size, CU_MEMHOSTREGISTER_DEVICEMAP))
		return -EIO;
	if (!cu->MemHostGetDevicePointer_v2(&context->ring_address, map, 0))
		return 0;
	cu->MemHostUnregister(map);
	return -EIO;
}

static void set_filter(void *device, const struct gpf_filter *filter)
{
	struct gpf_cuda_context *context = device;

	pthread_mutex_lock(&context->lock);
	if (!context->off_limits) {
		int mode = gpf_cuda_enter(context->cu, context->handle);

		gpf_cuda_copy(context,
			      context->writer_address + offsetof(struct gpf_writer, filter), filter,
			      sizeof(*filter));
		gpf_cuda_leave(context->cu, mode);
	}
	pthread_mutex_unlock(&context->lock);
}

static bool is_primary(const struct gpf_cuda_context *context)
{
	const struct gpf_cuda_driver *cu = context->cu;
	unsigned int flags;
	void *primary;
	int active;

	/* Retaining one that is not active would create it. */
	if (cu->DevicePrimaryCtxGetState(context->device, &flags, &active) || !active ||
	    cu->DevicePrimaryCtxRetain(&primary, context->device))
		return false;
	cu->DevicePrimaryCtxRelease_v2(context->device);
	return primary == context->handle;
}

static int send_writer(struct gpf_cuda_context *context, struct gpf_writer *writer)
{
	int watchdog = 0;

	gpf_ring_init_writer(context->ring, writer, context->ring_address);
	context->cu->DeviceGetAttribute(&watchdog, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT,
					context->device);
	if (watchdog) {
		writer->flags |= GPF_WRITER_WATCHDOG;
		writer->patience = WATCHDOG_PATIENCE;
	}
	return gpf_cuda_copy(context, context->writer_address, writer, sizeof(*writer));
}

struct gpf_cuda_context *gpf_cuda_context_new(const struct gpf_cuda_driver *cu, void *handle)
{
	static const struct gpf_device_ops ops = {
		.attach = attach,
		.in_flight = gpf_cuda_in_flight,
		.set_filter = set_filter,
	};
	struct gpf_cuda_context *context = calloc(1, sizeof(*context));
	struct gpf_writer *writer = malloc(sizeof(*writer));
	char name[128] = "";
	int error;

	if (!context || !writer) {
		free(context);
		free(writer);
		return NULL;
	}
	context->cu = cu;
	context->handle = handle;
	pthread_mutex_init(&context->lock, NULL);
	pthread_mutex_init(&context->setup_lock, NULL);
	cu->CtxGetDevice(&context->device);
	cu->DeviceGetName(name, sizeof(name), context->device);
	context->primary = is_primary(context);

	error = cu->StreamCreate(&context->copy_stream, CU_STREAM_NON_BLOCKING);
	if (!error)
		error = cu->MemAlloc_v2(&context->writer_address, sizeof(*writer));
	if (!error)
		context->ring = gpf_ring_open(&(struct gpf_device_info){
			GPF_API_CUDA, context->device, name, &ops, context });
	if (context->ring)
		error = send_writer(context, writer);
	if (error) {
		gpf_warn("cannot set up %s, so its kernels cannot print: %s", name,
			 gpf_cuda_error(error));
		context->writer_address = 0;
	} else if (context->ring) {
		pthread_mutex_lock(&context->lock);
		gpf_cuda_clock_start(context);
		pthread_mutex_unlock(&context->lock);
	}
	free(writer);
	return context;
}
