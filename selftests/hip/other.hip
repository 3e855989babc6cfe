// SPDX-License-Identifier: MIT
/* A second source file of the program; also a plug-in, and a module. */
#include <hip/hip_runtime_api.h>

#include <gpuprintf.h>

extern "C" __global__ void other(long number, const char *text)
{
	gpuprintf("other %ld %s %.1f\n", number, text, (_Float16)number);
}

extern "C" void launch_other(long number)
{
	other<<<1, 1>>>(number, "file");
}
