/* SPDX-License-Identifier: MIT */
/*
 * Sends a CUDA or HIP file's existing printf calls to the ring. It is meant to be
 * included by the compiler: pkg-config --cflags gpuprintf-printf.
 *
 * The name is taken over only while the file is compiled for the device, so host
 * calls stay libc's. Any other language, NVRTC and hipRTC see an empty header.
 */
#ifndef GPUPRINTF_PRINTF_H
#define GPUPRINTF_PRINTF_H

#if defined(__HIP__) || defined(__CUDACC__)
/* The program did not ask for these headers, so its choice of warnings must not apply to them. */
#pragma GCC system_header

/* With 0, the file's calls stay as they are. */
#ifndef GPUPRINTF_REBUILD
#define GPUPRINTF_REBUILD 1
#endif
#endif

#if defined(__HIP__) && !defined(__HIPCC_RTC__)
#include <gpuprintf.h>

#if defined(__HIP_DEVICE_COMPILE__) && GPUPRINTF_REBUILD && !defined(printf)
#include <gpuprintf/printf-hip.h>
#endif
#elif defined(__CUDACC__) && !defined(__CUDACC_RTC__)
/* Has the library capture, in the machine code, the calls that are not served here. */
extern "C" void gpuprintf_cuda_capture(void);
__attribute__((constructor(101))) static void gpf_cuda_start_capture(void)
{
	gpuprintf_cuda_capture();
}

#include <gpuprintf/clashes.h>

#if __cplusplus < 201402L || defined(GPF_NAMES_CLASH)
#include <gpuprintf/cuda-start.h>
#else
/* It undefines the name printf, so it must not come later. */
#include <cstdio>

#include <gpuprintf.h>

/* With -G and -rdc, a typed call's registers could break the launch bounds of another file's kernel. */
#if defined(__CUDA_ARCH__) && GPUPRINTF_REBUILD && \
	!(defined(__CUDACC_DEBUG__) && defined(__CUDACC_RDC__))
#include <gpuprintf/printf-cuda.h>
#endif
#endif
#endif

#endif
