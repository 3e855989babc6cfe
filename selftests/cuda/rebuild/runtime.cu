// SPDX-License-Identifier: MIT
/* For NVRTC, which has no system headers and no host. */
#include <gpuprintf.h>

enum class colour : char {
	red
};

template <class T> __device__ void show(T value)
{
	gpuprintf_debug("%f\n", value); /* placed */
}

extern "C" __global__ void kernel(int x, const char *text)
{
	gpuprintf("no argument\n"); /* placed */
	gpuprintf_warn("%d %s %d\n", x, text, colour::red); /* placed */
	gpuprintf_at(GPUPRINTF_ERROR, text, x); /* placed */
	show(0.5f);
}
