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

#define GPF_WRITER GPF_HIP_CODE.writer

/* The running kernel's place among the descriptors. The fifth word of its packet points at one. */
GPF_FN __u64 gpf_kernel_number(void)
{
	typedef const __attribute__((address_space(4))) __u64 *packet;

	return (((packet)__builtin_amdgcn_dispatch_ptr())[4] - GPF_HIP_CODE.first) /
	       GPF_HIP_DESCRIPTOR_SIZE;
}

/* A kernel of another code object may have called this one's function through a pointer. */
GPF_FN const char *gpf_kernel_name(void)
{
	const __attribute__((address_space(4))) __u32 *word =
		(decltype(word))GPF_HIP_CODE.names + gpf_kernel_number();

	return gpf_kernel_number() < GPF_HIP_CODE.count ? (const char *)word + *word : 0;
}

#define GPF_KERNEL_NAME(w, call) ((void)(w), (void)(call), gpf_kernel_name())
#define GPF_KERNEL_KEY(w, call) (GPF_HIP_CODE.names + sizeof(__u32) * gpf_kernel_number())

#endif
