/* SPDX-License-Identifier: MIT */
/* How HIP code and the library find each other. Include <gpuprintf.h>. */
#ifndef GPUPRINTF_HIP_H
#define GPUPRINTF_HIP_H

#include <gpuprintf/arch/amdgcn.h>

/* The library sets GPF_HIP_CODE before the first launch. */
#ifdef __HIPCC_RTC__
/* A template links without a clash, and is absent from code that never prints. */
template <class T> __attribute__((constant)) gpf_hip_code gpuprintf_writer;
#define GPF_HIP_CODE gpuprintf_writer<GPF_STATE_TAG>
#else
/* HIP finds a program's variables by their host addresses, so each file needs its own. */
static __attribute__((constant)) gpf_hip_code gpf_hip_this_code __asm__(GPF_STATE_SYMBOL);
#define GPF_HIP_CODE gpf_hip_this_code

/* Early, since the program's own constructors may start the runtime, and launch kernels. */
__attribute__((constructor(101))) static void gpf_hip_start(void)
{
	gpuprintf_hip_init_version(&GPF_HIP_CODE, GPF_STATE_VERSION);
}

__attribute__((destructor(101))) static void gpf_hip_stop(void)
{
	gpuprintf_hip_forget(&GPF_HIP_CODE);
}
#endif

/* It seems to move, or the compiler would hold all of it in registers throughout a kernel. */
GPF_FN const gpf_hip_code *gpf_this_code(void)
{
	const __attribute__((address_space(4))) gpf_hip_code *code;

	__asm__ volatile("s_mov_b64 %0, %1" : "=s"(code) : "s"((decltype(code))&GPF_HIP_CODE));
	return (const gpf_hip_code *)code;
}

#define GPF_WRITER gpf_this_code()->writer

/* The running kernel's place among the descriptors. The fifth word of its packet points at one. */
GPF_FN __u64 gpf_kernel_number(const gpf_hip_code *code)
{
	typedef const __attribute__((address_space(4))) __u64 *packet;

	return (((packet)__builtin_amdgcn_dispatch_ptr())[4] - code->first) /
	       GPF_HIP_DESCRIPTOR_SIZE;
}

/* The address of the word that says how far on its name is. */
GPF_FN __u64 gpf_kernel_key(const gpf_hip_code *code)
{
	return code->names + sizeof(__u32) * gpf_kernel_number(code);
}

/* A kernel of another code object may have called this one's function through a pointer. */
GPF_FN const char *gpf_kernel_name(const gpf_hip_code *code)
{
	const __attribute__((address_space(4))) __u32 *word = (decltype(word))gpf_kernel_key(code);

	return gpf_kernel_number(code) < code->count ? (const char *)word + *word : 0;
}

#define GPF_KERNEL_NAME(w, call) ((void)(w), (void)(call), gpf_kernel_name(gpf_this_code()))
#define GPF_KERNEL_KEY(w, call) gpf_kernel_key(gpf_this_code())

#endif
