/* SPDX-License-Identifier: MIT */
/* How CUDA code and the library find each other. Include <gpuprintf.h>. */
#ifndef GPUPRINTF_CUDA_H
#define GPUPRINTF_CUDA_H

#include <gpuprintf/arch/nvptx.h>
#include <gpuprintf/kernels.h>

template <class T> __constant__ gpf_kernels gpuprintf_kernels;

#define GPF_KERNEL_NAME(w, call)  \
	((void)(w), (void)(call), \
	 gpf_kernel_name(gpuprintf_kernels<void>.names, gpf_kernel_number()))
#define GPF_KERNEL_KEY(w, call) (gpuprintf_kernels<void>.names + gpf_kernel_number())

/*
 * The address of this module's struct gpf_writer. The library looks it up by
 * name and sets it before the first launch. A template's name is the same in
 * every file, yet links without a clash, and is absent from files that never print.
 */
template <class T> __constant__ __u64 gpuprintf_writer;
#define GPF_WRITER gpuprintf_writer<GPF_STATE_TAG>

#ifndef __CUDACC_RTC__
/* Early, since the program's own constructors may start the runtime, and launch kernels. */
__attribute__((constructor(101))) static void gpf_cuda_start(void)
{
	gpuprintf_cuda_init((const void *)gpf_cuda_start);
}
#endif

#endif
