// SPDX-License-Identifier: MIT
/* With other.hip, a module or a library of two files that is built with -fgpu-rdc. */
#include <hip/hip_runtime.h>

#include <gpuprintf.h>

extern "C" __global__ void second(long number)
{
	gpuprintf("second %ld\n", number);
}
