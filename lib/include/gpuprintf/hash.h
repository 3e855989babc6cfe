/* SPDX-License-Identifier: MIT */
/* FNV-1a hashes that name call sites and files. C++ works them out while compiling. */
#ifndef GPUPRINTF_HASH_H
#define GPUPRINTF_HASH_H

#include <gpuprintf/types.h>

#if defined(__HIP__)
#define GPF_HASH_FN __attribute__((host, device, always_inline)) inline
#define GPF_CONSTANT_FN __attribute__((host, device, always_inline)) constexpr
#elif defined(__CUDACC__)
#define GPF_HASH_FN __attribute__((host, device)) inline
#define GPF_CONSTANT_FN __attribute__((host, device)) constexpr
#else
#define GPF_HASH_FN static inline
#define GPF_CONSTANT_FN static inline
#endif

/* OpenCL C keeps its strings in an address space of their own. */
#ifdef __OPENCL_C_VERSION__
typedef __constant char gpf_char;
#else
typedef char gpf_char;
#endif

#define GPF_HASH_START 0xcbf29ce484222325u
#define GPF_HASH_END 0x100u /* follows a text, being no byte */

GPF_CONSTANT_FN __u64 gpf_hash_add(__u64 hash, __u64 value)
{
	return (hash ^ value) * 0x100000001b3u;
}

GPF_HASH_FN __u64 gpf_hash_text(__u64 hash, const gpf_char *text)
{
	while (*text)
		hash = gpf_hash_add(hash, (__u8)*text++);
	return gpf_hash_add(hash, GPF_HASH_END);
}

/* As a function, this costs nvcc's code registers. */
#define GPF_PATH_ADD(hash, next) ((next) == '/' ? GPF_HASH_START : gpf_hash_add(hash, (__u8)(next)))

GPF_CONSTANT_FN __u32 gpf_path_end(__u64 hash)
{
	return (__u32)(hash ^ hash >> 32) | 1;
}

/* Of a path's last part. Never 0, which stands for an unknown file. */
GPF_HASH_FN __u32 gpf_file_hash(const gpf_char *path)
{
	__u64 hash = GPF_HASH_START;

	for (; *path; path++)
		hash = GPF_PATH_ADD(hash, *path);
	return gpf_path_end(hash);
}

#endif
