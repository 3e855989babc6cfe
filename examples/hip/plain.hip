// SPDX-License-Identifier: MIT
/* An ordinary program, which knows nothing of gpuprintf. */
#include <hip/hip_runtime.h>
#include <stdio.h>

__global__ void count(void)
{
	printf("thread %d\n", int(blockIdx.x * blockDim.x + threadIdx.x));
}

int main(void)
{
	count<<<2, 64>>>();
	return hipDeviceSynchronize() != hipSuccess;
}
