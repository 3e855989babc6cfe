// SPDX-License-Identifier: MIT
/* CUDA for selftests/device, on a real GPU. */
#include <gpuprintf.h>

#include "../device/backend.h"
#include "scenario.h"

static cudaStream_t streams[QUEUES];
static struct job *mapped_jobs;

__global__ void items(volatile struct job *job)
{
	const int first = job->first, middle = job->middle, end = job->end;

	for (int item = first; item < middle; item++)
		gpuprintf("item %d\n", item);
	__threadfence_system();
	job->reached = 1;
	spin_until(&job->released, 1);
	for (int item = middle; item < end && job->released; item++)
		gpuprintf("item %d\n", item);
}

void backend_open(void)
{
	CHECK(cudaHostRegister(jobs, sizeof(jobs), cudaHostRegisterMapped));
	CHECK(cudaHostGetDevicePointer(&mapped_jobs, jobs, 0));
	for (cudaStream_t &stream : streams)
		CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
}

void backend_launch(int queue, struct job *job)
{
	items<<<1, 1, 0, streams[queue]>>>(mapped_jobs + (job - jobs));
	CHECK(cudaGetLastError());
}

void backend_wait(int queue)
{
	CHECK(cudaStreamSynchronize(streams[queue]));
}

void backend_close(void)
{
	CHECK(cudaDeviceSynchronize());
	CHECK(cudaHostUnregister(jobs));
	CHECK(cudaDeviceReset());
}
