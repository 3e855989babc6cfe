/* SPDX-License-Identifier: MIT */
/*
 * gpuprintf(format, ...): printf for GPU kernels and host threads that loses
 * nothing. It returns 0, or -1 if the call was dropped or failed. See gpuprintf(3).
 */
#ifndef GPUPRINTF_H
#define GPUPRINTF_H

#define GPUPRINTF_ERROR 3
#define GPUPRINTF_WARN 4
#define GPUPRINTF_INFO 6
#define GPUPRINTF_DEBUG 7

/* Calls at a less urgent level than this are compiled out; their arguments are not evaluated. */
#ifndef GPUPRINTF_MAX_LEVEL
#define GPUPRINTF_MAX_LEVEL GPUPRINTF_DEBUG
#endif

#define gpuprintf_at(level, ...) \
	((level) <= GPUPRINTF_MAX_LEVEL ? GPF_PRINT(level, __VA_ARGS__) : gpf_skipped())
#define gpuprintf(...) gpuprintf_at(GPUPRINTF_INFO, __VA_ARGS__)
#define gpuprintf_debug(...) gpuprintf_at(GPUPRINTF_DEBUG, __VA_ARGS__)
#define gpuprintf_info(...) gpuprintf_at(GPUPRINTF_INFO, __VA_ARGS__)
#define gpuprintf_warn(...) gpuprintf_at(GPUPRINTF_WARN, __VA_ARGS__)
#define gpuprintf_error(...) gpuprintf_at(GPUPRINTF_ERROR, __VA_ARGS__)

#if !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__) && !defined(__OPENCL_C_VERSION__)
#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * What the macros call on the host. @file may be NULL. @constant says that
 * @format is likely to be used again, and so is worth a place in the ring's table.
 */
int gpuprintf_print(int level, const char *file, unsigned int line, int constant,
		    const char *format, ...) __attribute__((format(printf, 5, 6)));
int gpuprintf_vprint(int level, const char *file, unsigned int line, int constant,
		     const char *format, va_list args) __attribute__((format(printf, 5, 0)));

/*
 * Returns once every call that has returned, on the host or on a GPU, is on the
 * outputs: 0, or -1 with errno set if a write has failed since the last flush, or
 * the reader has gone silent. It does not wait for kernels.
 */
int gpuprintf_flush(void);

/*
 * Starts following CUDA launches and waits in the objects loaded so far. Every
 * CUDA source file that includes this header does it by itself; a program with
 * none, which loads its kernels through the driver API, calls it with NULL.
 */
void gpuprintf_cuda_init(const void *caller);
/* From then on CUDA's own printf is captured too, in code that loads. <gpuprintf/printf.h> calls it. */
void gpuprintf_cuda_capture(void);

/*
 * The same for HIP. A source file that includes this header passes its own variable
 * and its GPF_STATE_VERSION, and has it forgotten when unloaded. A program with none
 * calls the first with NULL, before it loads a module.
 */
void gpuprintf_hip_init(const void *variable);
void gpuprintf_hip_init_version(const void *variable, unsigned int version);
void gpuprintf_hip_forget(const void *variable);

/*
 * Gives this process's OpenCL kernels gpuprintf(). Call it before any OpenCL
 * function. Returns 0, or -1 having said why not.
 */
int gpuprintf_opencl_init(void);

#ifdef __cplusplus
}
#endif
#endif

#if defined(__CUDACC__) || defined(__HIP__)
/* A program may take this for a C header, and include it within extern "C". */
extern "C++" {
#include <gpuprintf/device.h>
}
__attribute__((host, device))
#elif !defined(__OPENCL_C_VERSION__)
#define GPF_FORMAT_OF(format, ...) format
#define GPF_PRINT(level, ...)                      \
	gpuprintf_print(level, __FILE__, __LINE__, \
			__builtin_constant_p(GPF_FORMAT_OF(__VA_ARGS__, 0)), __VA_ARGS__)
#endif
/* A call, not a 0, so that a statement that is compiled out draws no warning. */
static inline int
gpf_skipped(void)
{
	return 0;
}

#endif
