/* SPDX-License-Identifier: MIT */
/*
 * What reserve.h and warp.h need on NVIDIA GPUs from sm_50 on. It is all inline
 * PTX, which nvcc, NVRTC and freestanding clang take alike, with its scopes intact.
 */
#ifndef GPUPRINTF_ARCH_NVPTX_H
#define GPUPRINTF_ARCH_NVPTX_H

#include <gpuprintf/kernels.h>
#include <gpuprintf/state.h>

/* NVRTC has only the one spelling, which strict C lacks. */
#if defined(__CUDACC_RTC__) && !defined(__asm__)
#define __asm__ asm
#endif

/* Before sm_70, which is nvcc's default until CUDA 13, PTX has no scopes and no sleep. */
#if defined(GPF_PTX_BEFORE_70) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700)
#define GPF_PTX_ATOM "atom.global"
#define GPF_PTX_RELAXED "ld.volatile.global.u64 %0, [%1];"
#define GPF_PTX_ACQUIRE "ld.volatile.global.u64 %0, [%1]; membar.sys;"
#define GPF_PTX_STORE "st.volatile.global.u64 [%0], %1;"
#define GPF_PTX_FENCE "membar.sys;"
#define GPF_PTX_DEVICE_FENCE "membar.gl;"
#define GPF_PTX_SLEEP "{ .reg .u32 unused; mov.u32 unused, %0; membar.gl; }"
#else
#define GPF_PTX_ATOM "atom.relaxed.gpu.global"
#define GPF_PTX_RELAXED "ld.relaxed.gpu.global.u64 %0, [%1];"
#define GPF_PTX_ACQUIRE "ld.acquire.sys.global.u64 %0, [%1];"
#define GPF_PTX_STORE "st.release.sys.global.u64 [%0], %1;"
#define GPF_PTX_FENCE "fence.acq_rel.sys;"
#define GPF_PTX_DEVICE_FENCE "fence.acq_rel.gpu;"
#define GPF_PTX_SLEEP "nanosleep.u32 %0;"
/*
 * After a warp barrier, the leader's release covers every lane's stores. Unlike
 * gpf_fence() it leaves the L1 cache, and the kernel's data in it, alone.
 */
#define GPF_STORE_RELEASES
#endif

#ifdef __CUDACC__
#ifdef GPF_NOT_INLINED
#define GPF_FN __attribute__((device)) inline
#else
#define GPF_FN __attribute__((device, always_inline)) inline
#endif
#define GPF_SLOW_FN __attribute__((device)) __noinline__ inline
#define gpf_count(mask) ((__u32)__popc(mask))
#define gpf_first(mask) ((__u32)__ffs((int)(mask)) - 1)
#else
#define GPF_FN static inline __attribute__((always_inline, convergent))
#define GPF_SLOW_FN static __attribute__((noinline, unused, convergent))
#define gpf_count(mask) ((__u32)__builtin_popcount(mask))
#define gpf_first(mask) ((__u32)__builtin_ctz(mask))
#endif
#ifndef GPF_GLOBAL
#define GPF_GLOBAL
#endif
#define GPF_UNROLL _Pragma("unroll")
/* Only this spelling gets from clang to ptxas. */
#if defined(__clang__) && !defined(__NVCC__)
#define GPF_NO_UNROLL _Pragma("nounroll")
#else
#define GPF_NO_UNROLL _Pragma("unroll 1")
#endif

/* See GPF_SITE_NEW. */
#define GPF_TRAP_ENDS_ALL

typedef __u32 gpf_mask;

#define GPF_PTX_ATOMIC(name, instruction)                      \
	GPF_FN __u64 name(GPF_GLOBAL __u64 *word, __u64 value) \
	{                                                      \
		__u64 old;                                     \
		__asm__ volatile(instruction " %0, [%1], %2;"  \
				 : "=l"(old)                   \
				 : "l"(word), "l"(value)       \
				 : "memory");                  \
		return old;                                    \
	}
GPF_PTX_ATOMIC(gpf_add, GPF_PTX_ATOM ".add.u64")
GPF_PTX_ATOMIC(gpf_max, GPF_PTX_ATOM ".max.u64")
GPF_PTX_ATOMIC(gpf_xchg, GPF_PTX_ATOM ".exch.b64")

#define GPF_PTX_LOAD(name, instruction)                                             \
	GPF_FN __u64 name(GPF_GLOBAL const __u64 *word)                             \
	{                                                                           \
		__u64 value;                                                        \
		__asm__ volatile(instruction : "=l"(value) : "l"(word) : "memory"); \
		return value;                                                       \
	}
GPF_PTX_LOAD(gpf_load, GPF_PTX_RELAXED)
GPF_PTX_LOAD(gpf_host_load, GPF_PTX_ACQUIRE)

GPF_FN __u64 gpf_cas(GPF_GLOBAL __u64 *word, __u64 expected, __u64 value)
{
	__u64 old;

	__asm__ volatile(GPF_PTX_ATOM ".cas.b64 %0, [%1], %2, %3;"
			 : "=l"(old)
			 : "l"(word), "l"(expected), "l"(value)
			 : "memory");
	return old;
}

GPF_FN void gpf_host_store(GPF_GLOBAL __u64 *word, __u64 value)
{
	__asm__ volatile(GPF_PTX_STORE : : "l"(word), "l"(value) : "memory");
}

GPF_FN void gpf_fence(void)
{
	__asm__ volatile(GPF_PTX_FENCE : : : "memory");
}

GPF_FN __u64 gpf_clock(void)
{
	__u64 ns;

	__asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
	return ns;
}

/* Volatile, so that it is read again and holds no register in between. */
#define GPF_PTX_REGISTER(name, reg)                                       \
	GPF_FN __u32 name(void)                                           \
	{                                                                 \
		__u32 value;                                              \
		__asm__ volatile("mov.u32 %0, %%" reg ";" : "=r"(value)); \
		return value;                                             \
	}
#define GPF_PTX_AXES(name, reg)                                                      \
	GPF_PTX_REGISTER(name##_x, reg ".x")                                         \
	GPF_PTX_REGISTER(name##_y, reg ".y")                                         \
	GPF_PTX_REGISTER(name##_z, reg ".z")                                         \
	GPF_FN __u32 name(int axis)                                                  \
	{                                                                            \
		return axis == 0 ? name##_x() : axis == 1 ? name##_y() : name##_z(); \
	}
GPF_PTX_REGISTER(gpf_lane, "laneid")
GPF_PTX_REGISTER(gpf_cycles, "clock")
GPF_PTX_AXES(gpf_block, "ctaid")
GPF_PTX_AXES(gpf_thread, "tid")
GPF_PTX_AXES(gpf_block_size, "ntid")

GPF_FN __u32 gpf_launch(void)
{
	__u64 grid;

	__asm__ volatile("mov.u64 %0, %%gridid;" : "=l"(grid));
	return (__u32)grid;
}

/* Spelled out, so that every build makes it a load that the library can find. */
GPF_FN __u32 gpf_kernel_number(void)
{
	__u32 number;

	__asm__ volatile("ld.const.u16 %0, [" GPF_KERNELS_SYMBOL "+2];" : "=r"(number));
	return number;
}

/* The jitter keeps thousands of waiting warps from waking as one. */
GPF_FN void gpf_pause(GPF_GLOBAL struct gpf_writer *w, int full)
{
	(void)w;
	__asm__ volatile(GPF_PTX_SLEEP : : "r"(full ? 4096 + gpf_cycles() % 8192 : 1024));
}

/* Empties the L1 cache, through which plain loads go. */
GPF_FN void gpf_uncache(void)
{
	__asm__ volatile(GPF_PTX_DEVICE_FENCE : : : "memory");
}

GPF_FN void gpf_refresh(void)
{
	if (gpf_cycles() * 0x9e3779b9u < 0xffffffffu / 256)
		gpf_uncache();
}

/* Constant memory counts. A test for global memory alone would need the kernel's parameters. */
GPF_FN int gpf_is_global(const void *address)
{
	int global_space;

	__asm__("{ .reg .pred l, s; isspacep.local l, %1; isspacep.shared s, %1;"
		"  or.pred l, l, s; selp.s32 %0, 0, 1, l; }"
		: "=r"(global_space)
		: "l"(address));
	return global_space;
}

/* As "filter ? filter->active : 0", with no branch. */
GPF_FN __u32 gpf_terms(const struct gpf_filter *filter)
{
	__u32 terms = 0;

	__asm__ volatile("{ .reg .pred p; setp.ne.u64 p, %1, 0; @p ld.global.u32 %0, [%1]; }"
			 : "+r"(terms)
			 : "l"(filter));
	return terms;
}

/* As "pointer ? value : 0", of which the compiler would keep both outcomes across a loop. */
GPF_FN __u32 gpf_if_set(const void *pointer, __u32 value)
{
	__asm__ volatile("{ .reg .pred p; setp.ne.u64 p, %1, 0; selp.u32 %0, %0, 0, p; }"
			 : "+r"(value)
			 : "l"(pointer));
	return value;
}

/* A cast would flush a subnormal under fast maths. Volatile, so as not to be kept across a loop. */
GPF_FN double gpf_widen(__u32 bits)
{
	double wide;

	__asm__ volatile("cvt.f64.f32 %0, %1;" : "=d"(wide) : "r"(bits));
	return wide;
}

GPF_FN gpf_mask gpf_active(void)
{
	gpf_mask mask;

	__asm__ volatile("activemask.b32 %0;" : "=r"(mask));
	return mask;
}

GPF_FN gpf_mask gpf_ballot(gpf_mask mask, __u32 vote)
{
	gpf_mask votes;

	__asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
			 : "=r"(votes)
			 : "r"(vote), "r"(mask));
	return votes & mask;
}

GPF_FN __u32 gpf_shuffle(gpf_mask mask, __u32 value, __u32 lane)
{
	__u32 result;

	__asm__ volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;"
			 : "=r"(result)
			 : "r"(value), "r"(lane), "r"(mask));
	return result;
}

GPF_FN void gpf_converge(gpf_mask mask)
{
	__asm__ volatile("bar.warp.sync %0;" : : "r"(mask) : "memory");
}

#endif
