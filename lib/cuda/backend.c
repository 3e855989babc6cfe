// SPDX-License-Identifier: MIT
/* CUDA's operations for the device layer, and device memory for connect.c and writer.c. */
#include "cuda/image/sass.h"
#include "cuda/markers.h"

#define SPARE_CHUNK (256u << 10)

/* On a stream of our own, so that it waits for none of the program's kernels. */
static int transfer(struct gpf_device *device, uint64_t address, void *host, size_t size,
		    bool to_host)
{
	struct gpf_cuda_context *context = (struct gpf_cuda_context *)device;
	const struct gpf_cuda_driver *cu = context->cu;
	int mode = gpf_cuda_enter(cu, device->context);
	int error = to_host ? cu->MemcpyDtoHAsync_v2(host, address, size, context->copy_stream) :
			      cu->MemcpyHtoDAsync_v2(address, host, size, context->copy_stream);

	if (!error)
		error = cu->StreamSynchronize(context->copy_stream);
	gpf_cuda_leave(cu, mode);
	return error;
}

int gpf_cuda_copy(struct gpf_device *device, uint64_t to, const void *from, size_t size)
{
	return transfer(device, to, (void *)from, size, false);
}

static int fetch(struct gpf_device *device, void *to, uint64_t from, size_t size)
{
	return transfer(device, from, to, size, true);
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
	return data && gpf_cuda_copy(&context->device, address, data, size) ? 0 : address;
}

static int attach(struct gpf_device *device, struct gpf_producer *ring)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	struct gpf_ring *map = gpf_ring_map(ring);
	/* The readers' own part need not be pinned. */
	size_t size = (GPF_DONE_OFFSET(map->info.slots) + 0xffff) & ~0xffffull;

	if (cu->MemHostRegister_v2(map, size, CU_MEMHOSTREGISTER_DEVICEMAP))
		return -EIO;
	if (!cu->MemHostGetDevicePointer_v2(&device->ring_address, map, 0))
		return 0;
	cu->MemHostUnregister(map);
	return -EIO;
}

/* Destroying a context unpins the ring, and frees its memory, streams and events. */
static void detach(struct gpf_device *device, struct gpf_producer *ring)
{
	if (device->context)
		gpf_cuda_driver()->MemHostUnregister(gpf_ring_map(ring));
}

static int allocate(struct gpf_device *device, struct gpf_producer *ring, struct gpf_writer *writer)
{
	struct gpf_cuda_context *context = (struct gpf_cuda_context *)device;
	const struct gpf_cuda_driver *cu = context->cu;
	int watchdog = 0;

	(void)ring;
	cu->DeviceGetAttribute(&watchdog, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, context->gpu);
	device->watchdog = watchdog;
	return cu->StreamCreate(&context->copy_stream, CU_STREAM_NON_BLOCKING) ?:
		       cu->MemAlloc_v2(&device->state, sizeof(*writer));
}

static bool launches_block(void)
{
	return gpf_cuda_is_set("CUDA_LAUNCH_BLOCKING");
}

struct gpf_backend gpf_cuda_backend = {
	.attach = attach,
	.detach = detach,
	.allocate = allocate,
	.copy = gpf_cuda_copy,
	.fetch = fetch,
	.mark = gpf_cuda_mark,
	.poll = gpf_cuda_poll,
	.clock = gpf_cuda_clock_update,
	.clock_interval = 10 * GPF_SECOND,
	.launches_block = launches_block,
};
