/* SPDX-License-Identifier: MIT */
/* Fixed-width types for every compiler that includes the ring's layout. */
#ifndef GPUPRINTF_TYPES_H
#define GPUPRINTF_TYPES_H

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
typedef unsigned char __u8;
typedef unsigned short __u16;
typedef unsigned int __u32;
typedef unsigned long __u64;
typedef int __s32;
typedef long __s64;
#elif defined(__KERNEL__) || \
	(__STDC_HOSTED__ && !defined(__CUDACC_RTC__) && !defined(__HIPCC_RTC__))
#include <linux/types.h>
#else
/* Freestanding and run-time GPU compilers have no system headers. */
typedef unsigned char __u8;
typedef unsigned short __u16;
typedef unsigned int __u32;
typedef unsigned long long __u64;
typedef int __s32;
typedef long long __s64;
#endif

/* OpenCL C has no _Static_assert. */
#define GPF_PIN_SIZE(name, bytes) \
	typedef char name##_has_its_abi_size[sizeof(struct name) == (bytes) ? 1 : -1]

/* A macro's value, as a string. */
#define GPF_QUOTE(x) #x
#define GPF_SPELL(x) GPF_QUOTE(x)

#endif
