/* SPDX-License-Identifier: MIT */
/*
 * The part of CUDA's driver API (12.0 or later) that the library calls. It is
 * found in the driver that the program has loaded, so building needs no toolkit.
 */
#ifndef GPF_CUDA_DRIVER_H
#define GPF_CUDA_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GPF_CUDA_LIBRARY "libcuda.so"

#define CUDA_ERROR_INVALID_VALUE 1
#define CUDA_ERROR_NOT_INITIALIZED 3
#define CUDA_ERROR_NOT_FOUND 500
#define CUDA_ERROR_NOT_READY 600
#define CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES 701
#define CUDA_ERROR_ASSERT 710
#define CU_LIMIT_STACK_SIZE 0
#define CU_STREAM_LEGACY ((void *)1)
#define CU_STREAM_PER_THREAD ((void *)2)
#define CU_STREAM_NON_BLOCKING 1
#define CU_STREAM_CAPTURE_MODE_RELAXED 2
#define CU_EVENT_DISABLE_TIMING 2
#define CU_MEMHOSTREGISTER_DEVICEMAP 2
#define CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT 17
#define CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR 75
#define CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR 76

/* Every handle is a void *. Each function returns a CUresult: 0 for success. */
#define GPF_CUDA_FUNCTIONS(X)                                                                      \
	X(GetErrorString, (int error, const char **text))                                          \
	X(GetErrorName, (int error, const char **name))                                            \
	X(GetProcAddress_v2,                                                                       \
	  (const char *name, void **function, int version, uint64_t flags, int *status))           \
	X(DriverGetVersion, (int *version))                                                        \
	X(DeviceGet, (int *device, int ordinal))                                                   \
	X(DeviceGetCount, (int *count))                                                            \
	X(DeviceGetName, (char *name, int size, int device))                                       \
	X(DeviceGetAttribute, (int *value, int attribute, int device))                             \
	X(DevicePrimaryCtxGetState, (int device, unsigned int *flags, int *active))                \
	X(DevicePrimaryCtxRetain, (void **context, int device))                                    \
	X(DevicePrimaryCtxRelease_v2, (int device))                                                \
	X(CtxGetCurrent, (void **context))                                                         \
	X(CtxGetDevice, (int *device))                                                             \
	X(CtxGetLimit, (size_t * value, int limit))                                                \
	X(CtxPushCurrent_v2, (void *context))                                                      \
	X(CtxPopCurrent_v2, (void **context))                                                      \
	X(ThreadExchangeStreamCaptureMode, (int *mode))                                            \
	X(MemAlloc_v2, (uint64_t * address, size_t size))                                          \
	X(MemHostRegister_v2, (void *memory, size_t size, unsigned int flags))                     \
	X(MemHostUnregister, (void *memory))                                                       \
	X(MemHostGetDevicePointer_v2, (uint64_t * address, void *memory, unsigned int flags))      \
	X(MemcpyDtoHAsync_v2, (void *to, uint64_t from, size_t size, void *stream))                \
	X(MemcpyHtoDAsync_v2, (uint64_t to, const void *from, size_t size, void *stream))          \
	X(StreamCreate, (void **stream, unsigned int flags))                                       \
	X(StreamGetCtx, (void *stream, void **context))                                            \
	X(StreamGetFlags, (void *stream, unsigned int *flags))                                     \
	X(StreamGetId, (void *stream, unsigned long long *id))                                     \
	X(StreamIsCapturing, (void *stream, int *status))                                          \
	X(StreamQuery, (void *stream))                                                             \
	X(StreamSynchronize, (void *stream))                                                       \
	X(EventCreate, (void **event, unsigned int flags))                                         \
	X(EventRecord, (void *event, void *stream))                                                \
	X(EventQuery, (void *event))                                                               \
	X(ModuleLoadData, (void **module, const void *image))                                      \
	X(ModuleGetFunction, (void **function, void *module, const char *name))                    \
	X(ModuleGetGlobal_v2, (uint64_t * address, size_t * size, void *module, const char *name)) \
	X(LibraryLoadData,                                                                         \
	  (void **library, const void *image, void *options, void *values, unsigned int count,     \
	   void *library_options, void *library_values, unsigned int library_count))               \
	X(LibraryGetKernel, (void **kernel, void *library, const char *name))                      \
	X(LibraryUnload, (void *library))                                                          \
	X(LinkCreate_v2, (unsigned int count, void *options, void *values, void **linker))         \
	X(LinkAddData_v2, (void *linker, int type, const void *data, size_t size,                  \
			   const char *name, unsigned int count, void *options, void *values))     \
	X(LinkComplete, (void *linker, void **cubin, size_t *size))                                \
	X(LinkDestroy, (void *linker))                                                             \
	X(FuncGetModule, (void **module, void *function))                                          \
	X(KernelGetFunction, (void **function, void *kernel))                                      \
	X(LaunchKernel, (void *function, unsigned int grid_x, unsigned int grid_y,                 \
			 unsigned int grid_z, unsigned int x, unsigned int y, unsigned int z,      \
			 unsigned int shared, void *stream, void **parameters, void **extra))

/* These came after CUDA 12.0, and are NULL before. */
#define GPF_CUDA_LATER_FUNCTIONS(X)                                    \
	X(FuncGetName, (const char **name, void *function))            \
	X(KernelGetName, (const char **name, void *kernel))            \
	X(LibraryGetKernelCount, (unsigned int *count, void *library)) \
	X(ModuleGetFunctionCount, (unsigned int *count, void *module)) \
	X(CtxSynchronize_v2, (void *context))                          \
	X(StreamGetCtx_v2, (void *stream, void **context, void **green))

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define GPF_CUDA_MEMBER(name, parameters) int(*name) parameters;

struct gpf_cuda_driver {
	GPF_CUDA_FUNCTIONS(GPF_CUDA_MEMBER)
	GPF_CUDA_LATER_FUNCTIONS(GPF_CUDA_MEMBER)
};

/* Has the front library, which captures, called this one? Has a program that links it? */
extern bool gpf_cuda_in_front, gpf_cuda_linked;
/* Was some of it built with the flags of gpuprintf-printf? */
extern bool gpf_cuda_rebuilt;
/* Has the program asked for the capture that the front would give it? */
extern bool gpf_cuda_enabled;

/* hooks.c: turns that on. Returns false if code may have been loaded already, and stays native. */
bool gpf_cuda_enable(void);

/* NULL if the program has not loaded the driver, or, having said so once, if it is too old. */
const struct gpf_cuda_driver *gpf_cuda_driver(void);
const char *gpf_cuda_error(int error);
/* NULL if there is none. */
void *gpf_cuda_current(const struct gpf_cuda_driver *cu);
/* 90 for compute capability 9.0. */
unsigned int gpf_cuda_arch(const struct gpf_cuda_driver *cu, int device);
/* Is one of the driver's variables, such as CUDA_LAUNCH_BLOCKING, set to 1? */
bool gpf_cuda_is_set(const char *variable);

#endif
