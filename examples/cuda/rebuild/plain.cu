// SPDX-License-Identifier: MIT
/* An ordinary program. Only its Makefile or CMakeLists.txt knows of gpuprintf. */
#include <stdio.h>

__global__ void count(void)
{
	printf("thread %d\n", blockIdx.x * blockDim.x + threadIdx.x);
}

int main(void)
{
	count<<<256, 256>>>();
	printf("host: %s\n", cudaGetErrorString(cudaDeviceSynchronize()));
	return 0;
}
