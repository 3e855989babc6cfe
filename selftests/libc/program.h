/* SPDX-License-Identifier: MIT */
/*
 * Makes of program() a kernel for the example's loader, or a command on glibc that must
 * print the same: NAME THREADS LOG. Each line starts with its thread.
 */
#ifndef GPF_SELFTESTS_LIBC_PROGRAM_H
#define GPF_SELFTESTS_LIBC_PROGRAM_H

#include <stdio.h>

static void program(int thread, FILE *log);

#if defined(__NVPTX__) || defined(__AMDGCN__)
#ifdef __AMDGCN__
#include <gpuprintf/arch/amdgcn.h>
#define KERNEL __attribute__((amdgpu_kernel, visibility("protected")))
#else
#include <gpuprintf/arch/nvptx.h>
#define KERNEL __attribute__((nvptx_kernel))
#endif

KERNEL void start(FILE *log)
{
	program((int)(gpf_block(0) * gpf_block_size(0) + gpf_thread(0)), log);
}
#else
#include <stdlib.h>

int main(int argc, char **argv)
{
	FILE *log = argc == 3 ? fopen(argv[2], "w") : NULL;

	for (long i = 0; log && i < strtol(argv[1], NULL, 10); i++)
		program((int)i, log);
	return !log || fclose(log);
}
#endif

#endif
