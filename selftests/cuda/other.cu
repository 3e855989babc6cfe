// SPDX-License-Identifier: MIT
/* A second source file; also built as shared libraries, with either kind of runtime. */
#include <stdio.h>

#include <gpuprintf.h>

/* Starts the runtime as the library loads. */
static int gpus, started = cudaGetDeviceCount(&gpus);

static __global__ void say(int n)
{
	gpuprintf("other %d\n", n);
}

extern "C" void other_say(int n);
extern "C" void other_say(int n)
{
	say<<<1, 1>>>(n);
	printf("other waited: %d\n", cudaDeviceSynchronize());
	fflush(stdout);
}
