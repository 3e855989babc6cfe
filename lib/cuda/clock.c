// SPDX-License-Identifier: MIT
/*
 * CUDA's clock operation, for the device layer. A one-thread kernel stores the GPU's clock into
 * the ring while the host watches the word.
 */
#include "cuda/context.h"

/* The first launch loads the kernel. A later one that is slow is queued behind the program's. */
#define FIRST_WAIT (20 * GPF_MS)
#define WAIT (200 * GPF_US)
/* If this thread was off its CPU for longer, it does not know when the store came. */
#define PRECISION (50 * GPF_US)

static const char kernel[] = ".version 6.3\n"
			     ".target sm_50\n"
			     ".address_size 64\n"
			     ".visible .entry gpuprintf_clock(.param .u64 word)\n"
			     "{\n"
			     "	.reg .u64 to, now;\n"
			     "	ld.param.u64 to, [word];\n"
			     "	mov.u64 now, %globaltimer;\n"
			     "	st.volatile.global.u64 [to], now;\n"
			     "}\n";

static bool sample(struct gpf_cuda_context *context, uint64_t wait)
{
	__u64 *word = &gpf_ring_map(context->device.ring)->clock_sample;
	uint64_t address = context->device.ring_address + offsetof(struct gpf_ring, clock_sample);
	void *parameters[] = { &address };
	uint64_t before = gpf_now(CLOCK_REALTIME), start, now, gpu;

	if (context->cu->StreamQuery(context->clock_stream))
		return false;
	gpf_release(word, 0);
	if (context->cu->LaunchKernel(context->clock_kernel, 1, 1, 1, 1, 1, 1, 0,
				      context->clock_stream, parameters, NULL))
		return false;
	for (start = now = gpf_now(CLOCK_REALTIME);
	     !(gpu = gpf_acquire(word)) && now - start < wait; now = gpf_now(CLOCK_REALTIME))
		before = now;
	now = gpf_now(CLOCK_REALTIME);
	/* A rough first sample is better than none. */
	if (!gpu || (now - before > PRECISION && wait != FIRST_WAIT))
		return false;
	gpf_device_set_clock(context->device.ring, GPF_CLOCK_IN_NS, gpu, now);
	return true;
}

/* For every context; NULL without a PTX compiler. */
static void *any_kernel;

static void load_library(void)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	void *library;

	if (gpf_cuda_is_profiled() ||
	    cu->LibraryLoadData(&library, kernel, NULL, NULL, 0, NULL, NULL, 0) ||
	    cu->LibraryGetKernel(&any_kernel, library, "gpuprintf_clock"))
		any_kernel = NULL;
}

static void *load_kernel(const struct gpf_cuda_driver *cu)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	void *function;

	pthread_once(&once, load_library);
	return any_kernel && !cu->KernelGetFunction(&function, any_kernel) ? function : NULL;
}

static bool expected;

void gpf_cuda_clock_expect(const struct gpf_cuda_driver *cu, bool now)
{
	gpf_release(&expected, true);
	if (now)
		gpf_cuda_clock_load_early(cu);
}

void gpf_cuda_clock_load_early(const struct gpf_cuda_driver *cu)
{
	void *handle = gpf_acquire(&expected) ? gpf_cuda_current(cu) : NULL;

	if (handle) {
		int mode = gpf_cuda_enter(cu, handle);

		load_kernel(cu);
		gpf_cuda_leave(cu, mode);
	}
}

void gpf_cuda_clock_start(struct gpf_cuda_context *context)
{
	const struct gpf_cuda_driver *cu = context->cu;

	if (!cu->StreamCreate(&context->clock_stream, CU_STREAM_NON_BLOCKING))
		context->clock_kernel = load_kernel(cu);
	/* The offset then stays 0: the driver sets the GPU's clock as it loads. */
	if (!context->clock_kernel)
		return;
	if (sample(context, FIRST_WAIT))
		cu->StreamSynchronize(context->clock_stream);
	sample(context, WAIT);
}

void gpf_cuda_clock_update(struct gpf_device *device)
{
	struct gpf_cuda_context *context = (struct gpf_cuda_context *)device;
	int mode = gpf_cuda_enter(context->cu, device->context);

	if (context->clock_kernel)
		sample(context, WAIT);
	gpf_cuda_leave(context->cu, mode);
}
