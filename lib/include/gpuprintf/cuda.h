/* SPDX-License-Identifier: MIT */
/* How CUDA code and the library find each other. Include <gpuprintf.h>. */
#ifndef GPUPRINTF_CUDA_H
#define GPUPRINTF_CUDA_H

/*
 * A call normally goes to the library's writer. The writer is compiled in when the program asks
 * for that, or where the library cannot take printf over: see "What stays native" in cuda.md.
 */
#if (defined(GPUPRINTF_INLINE) && GPUPRINTF_INLINE) ||                                \
	(defined(__CUDA_ARCH__) && (__CUDA_ARCH__ < 700 || __CUDA_ARCH__ >= 1300)) || \
	(defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ < 12)
#define GPF_OWN_WRITER 1
#endif

/* With -G every variable keeps a register, so inlined functions would add theirs together. */
#if defined(__CUDACC_DEBUG__) && !defined(GPF_OWN_WRITER)
#define GPF_NOT_INLINED 1
#endif

#include <gpuprintf/arch/nvptx.h>
#include <gpuprintf/cuda-start.h>

#ifdef GPF_OWN_WRITER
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

#include <gpuprintf/emit.h>
#else
#include <gpuprintf/as-printf.h>
#endif

#ifndef GPUPRINTF_INLINE
#define GPUPRINTF_INLINE 0
#endif

namespace gpf
{

/* A printf call in a rebuilt file. It returns what CUDA's does. */
template <class... Args>
GPF_FN int rebuilt(const char *format, const char *file, __u32 line, const Args &...args)
{
#ifdef GPF_OWN_WRITER
	return emit_rebuilt(format, file, line, box(args)...);
#else
	return as_printf<false, 0>(format, file, line, GPF_LEVEL_INFO, box(args)...);
#endif
}

} // namespace gpf

#endif
