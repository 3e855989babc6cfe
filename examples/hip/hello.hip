// SPDX-License-Identifier: MIT
/* hipcc hello.hip $(pkg-config --cflags --libs gpuprintf) */
#include <hip/hip_runtime.h>

#include <gpuprintf.h>

__global__ void hello(float scale)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;

	gpuprintf("thread %d has %f\n", i, i * scale);
}

int main()
{
	hello<<<2, 4>>>(0.5f);
	return hipDeviceSynchronize() != hipSuccess;
}
