// SPDX-License-Identifier: MIT
/*
 * A sum on the GPU that says what it is doing.
 *
 *	nvcc hello.cu $(pkg-config --cflags --libs gpuprintf) -o hello
 */
#include <stdio.h>

#include <gpuprintf.h>

#define BLOCKS 4
#define THREADS 256

__global__ void sum_squares(float *total)
{
	__shared__ float part[THREADS];
	unsigned int i = blockIdx.x * THREADS + threadIdx.x;

	part[threadIdx.x] = (float)(i * i);
	for (unsigned int step = THREADS / 2; step; step /= 2) {
		__syncthreads();
		if (threadIdx.x < step)
			part[threadIdx.x] += part[threadIdx.x + step];
	}
	if (threadIdx.x == 0) {
		gpuprintf("block %u: the squares of %u to %u add up to %.0f\n", blockIdx.x, i,
			  i + THREADS - 1, part[0]);
		atomicAdd(total, part[0]);
	}
}

int main(void)
{
	float *total, result = 0;
	cudaError_t error = cudaMalloc(&total, sizeof(*total));

	if (!error) {
		cudaMemset(total, 0, sizeof(*total));
		sum_squares<<<BLOCKS, THREADS>>>(total);
		error = cudaMemcpy(&result, total, sizeof(result), cudaMemcpyDeviceToHost);
	}
	if (error) {
		fprintf(stderr, "hello: %s\n", cudaGetErrorString(error));
		return 1;
	}
	printf("host: the total is %.0f\n", result);
	return 0;
}
