// SPDX-License-Identifier: MIT
/* A module that does not include the header. */
#include <hip/hip_runtime.h>

extern "C" __global__ void other(long)
{
}
