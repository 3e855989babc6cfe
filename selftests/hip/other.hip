// SPDX-License-Identifier: MIT
/* A second source file of the program; also a plug-in, and a module. */
#include <hip/hip_runtime.h>

#include <gpuprintf.h>

template <class T> __device__ __noinline__ void report(T number)
{
	gpuprintf("other %ld\n", (long)number);
}

extern "C" __global__ void other(long number)
{
	report(number);
}

namespace space
{
template <class T> __global__ void shared(T number)
{
	report(number);
}
} // namespace space

extern "C" void launch_other(long number)
{
	space::shared<<<1, 1>>>(number);
}
