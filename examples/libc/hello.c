// SPDX-License-Identifier: MIT
/* A freestanding GPU program. docs/llvm-libc.md says how to build it. */
#include <stdio.h>

#ifdef __NVPTX__
#define KERNEL __attribute__((nvptx_kernel))
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#else
/* For amdgcn, clang hides what is not marked, and the loader could not find it. */
#define KERNEL __attribute__((amdgpu_kernel, visibility("protected")))
#define THREAD (int)__builtin_amdgcn_workitem_id_x()
#endif

/* @log is a FILE * that the loader has opened. */
KERNEL void start(FILE *log)
{
	int count;

	/* The first call does not wait for the host; the others do. */
	printf("thread %d has %f\n", THREAD, THREAD * 0.5);
	count = fprintf(stderr, "thread %d is %s\n", THREAD, THREAD % 2 ? "odd" : "even");
	fprintf(log, "thread %d wrote %d bytes to stderr\n", THREAD, count);
}
