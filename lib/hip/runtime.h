/* SPDX-License-Identifier: MIT */
/* The part of libamdhip64 that is used, from ROCm 5.2 on. selftests/hip/abi.cpp checks it. */
#ifndef GPF_HIP_RUNTIME_H
#define GPF_HIP_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "hip/hsa.h"

#define GPF_HIP_LIBRARY "libamdhip64"

#define GPF_HIP_INVALID_SYMBOL 13
#define GPF_HIP_NOT_READY 600
#define GPF_HIP_ILLEGAL_ADDRESS 700
#define GPF_HIP_ASSERT 710
#define GPF_HIP_LAUNCH_FAILURE 719
#define GPF_HIP_CAPTURE_RELAXED 2
#define GPF_HIP_EVENT_NO_TIMING 2u
#define GPF_HIP_HOST_COHERENT 0x40000000u
#define GPF_HIP_REGISTER_MAPPED 2u
#define GPF_HIP_STREAM_NON_BLOCKING 1u
#define GPF_HIP_STREAM_PER_THREAD ((void *)2)
#define GPF_HIP_WALL_CLOCK_KHZ 10017 /* an attribute that ROCm 5.2 does not have yet */

/* clang-format off */
#define GPF_HIP_FUNCTIONS(f)                                                    \
	f(int, DeviceGetAttribute, (int *, int, int))                           \
	f(int, DeviceGetName, (char *, int, int))                               \
	f(int, DeviceSynchronize, (void))                                       \
	f(int, EventCreateWithFlags, (void **, unsigned int))                   \
	f(int, EventDestroy, (void *))                                          \
	f(int, EventQuery, (void *))                                            \
	f(int, EventRecord, (void *, void *))                                   \
	f(int, Free, (void *))                                                  \
	f(int, GetDevice, (int *))                                              \
	f(const char *, GetErrorString, (int))                                  \
	f(int, GetLastError, (void))                                            \
	f(int, GetStreamDeviceId, (void *))                                     \
	f(int, GetSymbolAddress, (void **, const void *))                       \
	f(int, HostFree, (void *))                                              \
	f(int, HostGetDevicePointer, (void **, void *, unsigned int))           \
	f(int, HostMalloc, (void **, size_t, unsigned int))                     \
	f(int, HostRegister, (void *, size_t, unsigned int))                    \
	f(int, HostUnregister, (void *))                                        \
	f(int, Malloc, (void **, size_t))                                       \
	f(int, MemcpyHtoDAsync, (void *, const void *, size_t, void *))         \
	f(int, PeekAtLastError, (void))                                         \
	f(int, SetDevice, (int))                                                \
	f(int, StreamCreateWithPriority, (void **, unsigned int, int))          \
	f(int, StreamIsCapturing, (void *, int *))                              \
	f(int, StreamSynchronize, (void *))                                     \
	f(int, StreamWaitEvent, (void *, void *, unsigned int))                 \
	f(int, StreamWriteValue64, (void *, void *, uint64_t, unsigned int))    \
	f(int, ThreadExchangeStreamCaptureMode, (int *))
/* clang-format on */

struct gpf_hip_runtime {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): they make a declaration */
#define GPF_HIP_MEMBER(result, name, parameters) result(*name) parameters;
	GPF_HIP_FUNCTIONS(GPF_HIP_MEMBER)
	GPF_HSA_FUNCTIONS(GPF_HIP_MEMBER)
};

/* How hipLaunchConfig_t and HIP_LAUNCH_CONFIG both start. */
struct gpf_hip_config {
	unsigned int sizes[8];
	void *stream;
};

/* hipLaunchParams and hipFunctionLaunchParams, which have their streams in different words. */
struct gpf_hip_params {
	void *words[7]; /* the function is first */
};
#define GPF_HIP_STUB_STREAM_WORD 6
#define GPF_HIP_MODULE_STREAM_WORD 5

bool gpf_hip_links_rocr(void);
/* NULL if the program has not loaded HIP, or that is too old. It calls no HIP that links ROCr. */
const struct gpf_hip_runtime *gpf_hip_runtime(void);

/* Between these two, a call may fail without the program's last error showing it. */
int gpf_hip_save_error(void);
void gpf_hip_restore_error(int error);

/* The state of a thread that gpf_hip_leave() restores. */
struct gpf_hip_saved {
	int device;
	int capture_mode;
	int error;
};

/* Makes @device current, and allows any call even while a stream is being captured. */
struct gpf_hip_saved gpf_hip_enter(int device);
void gpf_hip_leave(struct gpf_hip_saved saved);
/* The program's own last error, given the runtime's. With @clear, the runtime has forgotten that. */
int gpf_hip_own_error(int error, bool clear);

#endif
