/* SPDX-License-Identifier: MIT */
/* How HIP code and the library find each other. Include <gpuprintf.h>. */
#ifndef GPUPRINTF_HIP_H
#define GPUPRINTF_HIP_H

#include <gpuprintf/arch/amdgcn.h>

/*
 * The address of the device's struct gpf_writer, which the library sets before the first launch.
 * HIP finds a program's variables by their host addresses, so each file needs its own.
 */
static __attribute__((constant)) __u64 gpf_hip_writer __asm__(GPF_STATE_SYMBOL);
#define GPF_WRITER gpf_hip_writer

/* Early, since the program's own constructors may start the runtime, and launch kernels. */
__attribute__((constructor(101))) static void gpf_hip_start(void)
{
	gpuprintf_hip_init_version(&gpf_hip_writer, GPF_STATE_VERSION);
}

__attribute__((destructor(101))) static void gpf_hip_stop(void)
{
	gpuprintf_hip_forget(&gpf_hip_writer);
}

#endif
