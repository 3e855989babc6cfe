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

#if defined(__HIP__) && !defined(__HIPCC_RTC__)
/* The program did not ask for these headers, so its choice of warnings must not apply to them. */
#pragma GCC system_header
#include <gpuprintf.h>

#ifdef __HIP_DEVICE_COMPILE__
#include <gpuprintf/printf-hip.h>
#endif
#elif defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#include <cstdio>

#include <gpuprintf.h>

#ifdef __CUDA_ARCH__
namespace gpf
{

/* A macro could not add the place: it also meets declarations, such as of a member "printf". */
struct placed_format {
	const char *format;
	const char *file;
	__u32 line;

	GPF_ANYWHERE placed_format(const char *text, const char *path = __builtin_FILE(),
				   __u32 number = __builtin_LINE())
	    : format(text), file(path), line(number)
	{
	}
};

} // namespace gpf

/* Returns what CUDA's does: the number of arguments, -1 for no format, -2 for a failure. */
template <class... Args> GPF_ANYWHERE int gpf_printf(gpf::placed_format call, Args... args)
{
	return gpf::rebuilt(call.format, call.file, call.line, args...);
}

namespace std
{
using ::gpf_printf;
}

#define printf(...) gpf_printf(__VA_ARGS__)
#endif
#endif

#endif
