// SPDX-License-Identifier: MIT
/*
 * A long job that hangs in one warp, on purpose: docs/guides/long-job.md finds it. At each step,
 * each warp scales its 32 values down until the largest is at most 1. It knows nothing of gpuprintf.
 * An alarm ends the process, and with it the kernel.
 *
 *	nvcc long-job.cu -o long-job
 */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define BLOCKS 16
#define THREADS 256
#define STEPS 1000000
#define BAD_STEP 100000
#define SECONDS 60

/* Stands for the job's data, which have one infinity. */
__device__ float value_at(int step, int index)
{
	return step == BAD_STEP && index == 11 * THREADS + 170 ? INFINITY : (step + index) % 1000;
}

__global__ void rescale(volatile float *out, int step)
{
	int index = blockIdx.x * THREADS + threadIdx.x;

	out[index] = value_at(step, index);
	printf("step %d: scaling\n", step);
	while (__any_sync(~0u, out[index] > 1))
		out[index] = out[index] / 2;
	printf("step %d: done\n", step);
}

int main(void)
{
	float *out;
	cudaError_t error = cudaMalloc(&out, BLOCKS * THREADS * sizeof(*out));

	alarm(SECONDS);
	for (int step = 0; !error && step < STEPS; step++) {
		rescale<<<BLOCKS, THREADS>>>(out, step);
		if (step % 50000 == 0)
			fprintf(stderr, "at step %d\n", step);
		error = cudaDeviceSynchronize();
	}
	if (error)
		fprintf(stderr, "long-job: %s\n", cudaGetErrorString(error));
	return error != cudaSuccess;
}
