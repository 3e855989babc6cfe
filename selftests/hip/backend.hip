// SPDX-License-Identifier: MIT
/* HIP for selftests/device. */
#include <hip/hip_runtime.h>
#include <stdlib.h>

#include <gpuprintf.h>

#include "../device/backend.h"
#include "expect.h"

static hipStream_t streams[QUEUES];
static struct job *device_jobs;
static pid_t parent;

__global__ void items(struct job *job)
{
	for (int item = job->first; item < job->middle; item++)
		gpuprintf("item %d\n", item);
	__atomic_store_n(&job->reached, 1, __ATOMIC_RELEASE);
	while (!__atomic_load_n(&job->released, __ATOMIC_ACQUIRE))
		__builtin_amdgcn_s_sleep(127);
	for (int item = job->middle; item < job->end; item++)
		gpuprintf("item %d\n", item);
}

/*
 * With gpuprintf or without, HIP's own exit handlers crash in a forked child, and wait for ever for
 * a hung kernel. This runs before them, and after the library's.
 */
static void avoid_hips_exit(int status, void *)
{
	bool hung = false;

	for (const struct job &job : jobs)
		hung |= job.reached && !__atomic_load_n(&job.released, __ATOMIC_ACQUIRE);
	if (hung || getpid() != parent)
		_exit(status);
}

void backend_open(void)
{
	for (hipStream_t &stream : streams)
		CALL(hipStreamCreate(&stream));
	CALL(hipHostRegister(jobs, sizeof(jobs), hipHostRegisterMapped));
	CALL(hipHostGetDevicePointer((void **)&device_jobs, jobs, 0));
	if (!parent)
		on_exit(avoid_hips_exit, NULL);
	parent = getpid();
}

void backend_launch(int queue, struct job *job)
{
	items<<<1, 1, 0, streams[queue]>>>(device_jobs + (job - jobs));
	CALL(hipGetLastError());
}

void backend_wait(int queue)
{
	CALL(hipStreamSynchronize(streams[queue]));
}

void backend_close(void)
{
	CALL(hipHostUnregister(jobs));
	CALL(hipDeviceReset());
}
