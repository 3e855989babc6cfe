// SPDX-License-Identifier: MIT
/* HIP for selftests/device, on the fake runtime. */
#include <err.h>
#include <hip/hip_runtime_api.h>

#include <gpuprintf.h>

#include "../device/backend.h"

#define CALL(call) ((call) == hipSuccess ? (void)0 : errx(1, "failed: %s", #call))

static hipStream_t streams[QUEUES];

__global__ void items(struct job *job, long)
{
	for (int item = job->first; item < job->middle; item++)
		gpuprintf("item %d\n", item);
	__atomic_store_n(&job->reached, 1, __ATOMIC_RELEASE);
	while (!__atomic_load_n(&job->released, __ATOMIC_ACQUIRE))
		gpf_pause((gpf_writer *)0, 1);
	for (int item = job->middle; item < job->end; item++)
		gpuprintf("item %d\n", item);
}

void backend_open(void)
{
	for (hipStream_t &stream : streams)
		CALL(hipStreamCreate(&stream));
}

void backend_launch(int queue, struct job *job)
{
	items<<<1, 1, 0, streams[queue]>>>(job, 0);
	CALL(hipGetLastError());
}

void backend_wait(int queue)
{
	CALL(hipStreamSynchronize(streams[queue]));
}

void backend_close(void)
{
	CALL(hipDeviceReset());
}
