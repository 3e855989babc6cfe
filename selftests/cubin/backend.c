// SPDX-License-Identifier: MIT
/* CUDA for selftests/device: the stand-in driver loads the file "rebuilt", and threads run it. */
#include <err.h>
#include <stdlib.h>

#include <gpuprintf.h>

#include "base/util.h"
#include "cubin/driver/gpu.h"
#include "cuda/names.h"
#include "device/cpu-queue.h"

/* Integers and pointers are passed alike with or without a prototype. */
#define DECLARE(name) int name(const void *first, ...);
GPF_CUDA_HOOKED(DECLARE)
DECLARE(cuDevicePrimaryCtxRetain)
DECLARE(cuCtxSetCurrent)

/* A stream's handle is the address of one of these. */
static struct cpu_queue queues[QUEUES] = { { .ns_per_count = 1 }, { .ns_per_count = 1 } };
static void *kernel;

static void launch(void *stream, void *state, void **parameters)
{
	cpu_queue_launch(stream, state, parameters[0]);
}

static unsigned int launched(void *stream)
{
	return stream == &queues[0] || stream == &queues[1] ?
		       gpf_acquire(&((struct cpu_queue *)stream)->launched) :
		       0;
}

static bool has_ended(void *stream, unsigned int count)
{
	return !count || cpu_queue_has_ended(stream, count);
}

void backend_open(void)
{
	static const struct driver_gpu gpu = { launch, launched, has_ended };
	void *context = NULL, *module = NULL;

	driver_use_gpu(&gpu);
	gpuprintf_cuda_init(getenv("HOOK_LATE") ? NULL : (const void *)backend_open);
	if (cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
	    cuModuleLoad(&module, "rebuilt") || cuModuleGetFunction(&kernel, module, "first"))
		errx(1, "cannot load the kernel");
}

void backend_launch(int queue, struct job *job)
{
	if (cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, &queues[queue], &job, NULL))
		errx(1, "cannot launch");
}

void backend_wait(int queue)
{
	cuStreamSynchronize(&queues[queue]);
}

void backend_close(void)
{
	for (int i = 0; i < QUEUES; i++)
		cpu_queue_wait(&queues[i]);
	cuDevicePrimaryCtxReset_v2(NULL);
}
