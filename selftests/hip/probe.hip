// SPDX-License-Identifier: MIT
/* What code_test.sh disassembles. */
#define __global__ __attribute__((global))

#ifdef INLINED
#include <gpuprintf/arch/amdgcn.h>
#undef GPF_SLOW_FN
#define GPF_SLOW_FN GPF_FN
#endif

#include <gpuprintf.h>

#ifndef INLINED
extern "C" __global__ void probe(int number, double real, const char *text)
{
	gpuprintf("%d %f\n", number, real);
	gpuprintf("%d %f %s\n", number, real, text);
}
#else
/*
 * The compiler traces what derives from a kernel's argument, and reaches it with
 * global_* instructions. The ring's address is a number, so it gets flat_* ones.
 */
extern "C" __global__ void probe(gpf_writer *w, const gpf_call *call, __u64 number, __u64 text)
{
	const __u8 types[] = { GPF_ARG_U64, GPF_ARG_STR };
	const __u64 values[] = { number, text };
	__u32 lengths[] = { 0, GPF_NO_PRECISION };
	const gpf_args args = { 2, types, values, lengths, 0 };

	if (gpf_wanted(w, call))
		gpf_write_call(w, call, &args);
}
#endif
