// SPDX-License-Identifier: MIT
/* A library that includes the header, but has no code for the GPU of the tests. */
#include <hip/hip_runtime.h>

#include <gpuprintf.h>

__global__ void foreign()
{
}
