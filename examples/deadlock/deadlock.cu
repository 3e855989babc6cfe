// SPDX-License-Identifier: MIT
/*
 * A kernel that hangs, on purpose: docs/guides/hang.md finds out why. It replaces
 * each row's missing values with the mean of the others. An alarm ends the
 * process, and with it the kernel.
 *
 *	nvcc deadlock.cu $(pkg-config --cflags --libs gpuprintf) -o deadlock
 */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include <gpuprintf.h>

#define ROWS 64
#define COLUMNS 256
#define SECONDS 3

__global__ void fill_gaps(float *rows)
{
	__shared__ volatile float mean;
	__shared__ volatile bool has_mean;
	__shared__ float sum, count;
	float *cell = &rows[blockIdx.x * COLUMNS + threadIdx.x];
	bool missing = isnan(*cell);

	if (threadIdx.x == 0) {
		sum = count = 0;
		has_mean = false;
	}
	__syncthreads();

	if (!missing) {
		atomicAdd(&sum, *cell);
		atomicAdd(&count, 1);
	}
	if (__any_sync(~0u, missing)) {
		gpuprintf("waiting for the mean\n");
		while (!has_mean)
			;
		if (missing)
			*cell = mean;
	}

	gpuprintf("waiting for the sum\n");
	__syncthreads();
	if (threadIdx.x == 0) {
		mean = sum / count;
		__threadfence_block();
		has_mean = true;
	}
	gpuprintf("done\n");
}

int main(void)
{
	float *rows;
	cudaError_t error = cudaMallocManaged(&rows, ROWS * COLUMNS * sizeof(*rows));

	if (!error) {
		for (int i = 0; i < ROWS * COLUMNS; i++)
			rows[i] = (float)(i % 100);
		rows[41 * COLUMNS + 77] = NAN;
		fill_gaps<<<ROWS, COLUMNS>>>(rows);
		alarm(SECONDS);
		error = cudaDeviceSynchronize();
	}
	if (error) {
		fprintf(stderr, "deadlock: %s\n", cudaGetErrorString(error));
		return 1;
	}
	printf("the gap is now %f\n", rows[41 * COLUMNS + 77]);
	return 0;
}
