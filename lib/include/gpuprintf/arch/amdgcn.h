/* SPDX-License-Identifier: MIT */
/*
 * What reserve.h and warp.h need on AMD GPUs, in HIP and in freestanding C. It
 * uses no device library, and is the same for waves of 32 and of 64 lanes.
 */
#ifndef GPUPRINTF_ARCH_AMDGCN_H
#define GPUPRINTF_ARCH_AMDGCN_H

#include <gpuprintf/state.h>

#ifdef __HIP__
#define GPF_FN __attribute__((device, always_inline)) inline
#define GPF_SLOW_FN __attribute__((device, noinline)) inline
#else
#define GPF_FN static inline __attribute__((always_inline, convergent))
#define GPF_SLOW_FN static __attribute__((noinline, unused, convergent))
#endif
#define GPF_GLOBAL
#define GPF_UNROLL _Pragma("unroll")
#define GPF_NO_UNROLL _Pragma("unroll 1")

/* The compiler's __HIP_MEMORY_SCOPE_*, which it names only in HIP. */
#define GPF_SCOPE_GPU 4
#define GPF_SCOPE_SYSTEM 5

typedef __u64 gpf_mask;

#define gpf_count(mask) ((__u32)__builtin_popcountll(mask))
#define gpf_first(mask) ((__u32)__builtin_ctzll(mask))

#define gpf_load(word) __hip_atomic_load(word, __ATOMIC_RELAXED, GPF_SCOPE_GPU)
#define gpf_add(word, value) __hip_atomic_fetch_add(word, value, __ATOMIC_RELAXED, GPF_SCOPE_GPU)
#define gpf_max(word, value) __hip_atomic_fetch_max(word, value, __ATOMIC_RELAXED, GPF_SCOPE_GPU)
#define gpf_xchg(word, value) __hip_atomic_exchange(word, value, __ATOMIC_RELAXED, GPF_SCOPE_GPU)
#define gpf_host_load(word) __hip_atomic_load(word, __ATOMIC_ACQUIRE, GPF_SCOPE_SYSTEM)
#define gpf_host_store(word, value) \
	__hip_atomic_store(word, value, __ATOMIC_RELAXED, GPF_SCOPE_SYSTEM)

GPF_FN __u64 gpf_cas(__u64 *word, __u64 expected, __u64 value)
{
	__hip_atomic_compare_exchange_strong(word, &expected, value, __ATOMIC_RELAXED,
					     __ATOMIC_RELAXED, GPF_SCOPE_GPU);
	return expected;
}

GPF_FN void gpf_fence(void)
{
	/* The empty scope is the system's. */
	__builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "");
}

/* Ticks of the constant-rate counter, not ns: the host sets gpf_writer.tick_ns to match. */
GPF_FN __u64 gpf_clock(void)
{
#if defined(__GFX11__) || defined(__GFX12__)
	return __builtin_amdgcn_s_sendmsg_rtnl(0x83); /* MSG_RTN_GET_REALTIME */
#else
	return __builtin_amdgcn_s_memrealtime();
#endif
}

GPF_FN __u32 gpf_lane(void)
{
	return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}

#define GPF_AMDGCN_AXES(name, what)                           \
	GPF_FN __u32 name(int axis)                           \
	{                                                     \
		if (axis == 0)                                \
			return __builtin_amdgcn_##what##_x(); \
		if (axis == 1)                                \
			return __builtin_amdgcn_##what##_y(); \
		return __builtin_amdgcn_##what##_z();         \
	}
GPF_AMDGCN_AXES(gpf_block, workgroup_id)
GPF_AMDGCN_AXES(gpf_thread, workitem_id)
GPF_AMDGCN_AXES(gpf_block_size, workgroup_size)

/* Each running kernel has a 64-byte packet of its own. */
GPF_FN __u32 gpf_launch(void)
{
	return (__u32)((__u64)__builtin_amdgcn_dispatch_ptr() / 64);
}

/* In units of 64 cycles. */
GPF_FN void gpf_pause(struct gpf_writer *w, int full)
{
	(void)w;
	if (full)
		__builtin_amdgcn_s_sleep(127);
	else
		__builtin_amdgcn_s_sleep(24);
}

/* The filter is read through caches, which an acquire empties. */
GPF_FN void gpf_refresh(void)
{
	if ((__u32)__builtin_readcyclecounter() % 8191 == 0)
		__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "");
}

/* A comparison ("not equal" is 33), since the ballot built-ins each take one width only. */
GPF_FN gpf_mask gpf_ballot(gpf_mask mask, __u32 vote)
{
	return __builtin_amdgcn_uicmp(vote, 0, 33) & mask;
}

GPF_FN gpf_mask gpf_active(void)
{
	return gpf_ballot(~(gpf_mask)0, 1);
}

/* All of @mask ask for one lane. ds_bpermute would not reach across a wave64 from gfx10 on. */
GPF_FN __u32 gpf_shuffle(gpf_mask mask, __u32 value, __u32 lane)
{
	(void)mask;
	return (__u32)__builtin_amdgcn_readlane((int)value, (int)lane);
}

/* No instruction: lanes run in lockstep. It keeps the compiler from moving code past it. */
GPF_FN void gpf_converge(gpf_mask mask)
{
	(void)mask;
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
	__builtin_amdgcn_wave_barrier();
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

#endif
