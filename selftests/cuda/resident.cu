// SPDX-License-Identifier: MIT
/* A kernel that waits for another, in a module that cannot print. */
#include "scenario.h"

static __global__ void await(volatile int *flags)
{
	spin_until(flags, 1);
	flags[1] = flags[0];
}

extern "C" void resident_start(volatile int *flags, cudaStream_t stream);
extern "C" void resident_start(volatile int *flags, cudaStream_t stream)
{
	await<<<1, 1, 0, stream>>>(flags);
}
