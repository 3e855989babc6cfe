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
#define GPF_POINTER(type, address) ((type *)(__attribute__((opencl_global)) type *)(address))
/* Through the scalar cache, into scalar registers. */
#define GPF_FIXED(w) ((const __attribute__((address_space(4))) struct gpf_writer *)(__u64)(w))
#define GPF_STACK __attribute__((opencl_private))
#define GPF_UNROLL _Pragma("unroll")
#define GPF_NO_UNROLL _Pragma("unroll 1")

/* Unrolled only if @count is a constant: else the hint would draw a warning. One loop runs once. */
#define gpf_for_each_type(i, count)                                                              \
	for (__u32 outer = ((i) = 0, __builtin_constant_p(count) ? 1 : (count)); outer; outer--) \
	_Pragma("unroll") for (__u32 inner = __builtin_constant_p(count) ? (count) : 1; inner;   \
			       inner--, (i)++)

/* The compiler's __HIP_MEMORY_SCOPE_*, which it names only in HIP. */
#define GPF_SCOPE_WAVE 2
#define GPF_SCOPE_GPU 4
#define GPF_SCOPE_SYSTEM 5

typedef __u64 gpf_mask;
typedef __u64 __attribute__((may_alias)) gpf_word;

#define gpf_count(mask) ((__u32)__builtin_popcountll(mask))
#define gpf_first(mask) ((__u32)__builtin_ctzll(mask))

/* @value, of which the compiler then knows nothing: not even that the lanes share it. */
GPF_FN __u32 gpf_opaque(__u32 value)
{
	__asm__ volatile("" : "+v"(value));
	return value;
}

/* LLVM would add code to merge the lanes' updates of one word, though only one lane makes them. */
GPF_FN __u64 *gpf_own(__u64 *word)
{
	return (__u64 *)((char *)word + gpf_opaque(0));
}

#define GPF_UPDATE(how, word, value) \
	__hip_atomic_##how(gpf_own(word), value, __ATOMIC_RELAXED, GPF_SCOPE_GPU)
#define gpf_load(word) __hip_atomic_load(word, __ATOMIC_RELAXED, GPF_SCOPE_GPU)
/* A plain load might go through the scalar cache, which nothing empties while a kernel runs. */
#define gpf_cached(word) __hip_atomic_load(word, __ATOMIC_RELAXED, GPF_SCOPE_WAVE)
#define gpf_add(word, value) GPF_UPDATE(fetch_add, word, value)
#define gpf_max(word, value) GPF_UPDATE(fetch_max, word, value)
#define gpf_xchg(word, value) GPF_UPDATE(exchange, word, value)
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
#if __has_builtin(__builtin_readsteadycounter)
	return __builtin_readsteadycounter();
#elif defined(__GFX11__)
	__u64 ticks;

	__asm__ volatile(
		"s_sendmsg_rtn_b64 %0, sendmsg(MSG_RTN_GET_REALTIME)\n s_waitcnt lgkmcnt(0)"
		: "=s"(ticks));
	return ticks;
#else
	return __builtin_amdgcn_s_memrealtime();
#endif
}

/* The lanes of @mask that are below this one. */
#define gpf_rank gpf_rank
GPF_FN __u32 gpf_rank(gpf_mask mask)
{
	return __builtin_amdgcn_mbcnt_hi((__u32)(mask >> 32),
					 __builtin_amdgcn_mbcnt_lo((__u32)mask, 0));
}

GPF_FN __u32 gpf_lane(void)
{
	return gpf_rank(~(gpf_mask)0);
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

/* Given a plain 1, clang 15 reuses an earlier answer, from where more lanes were running. */
GPF_FN gpf_mask gpf_active(void)
{
	return gpf_ballot(~(gpf_mask)0, gpf_opaque(1));
}

/* All of @mask ask for one lane. ds_bpermute would not reach across a wave64 from gfx10 on. */
GPF_FN __u32 gpf_shuffle(gpf_mask mask, __u32 value, __u32 lane)
{
	(void)mask;
	return (__u32)__builtin_amdgcn_readlane((int)value, (int)lane);
}

/* Constant memory counts. */
GPF_FN int gpf_is_global(const void *address)
{
#if defined(__AMDGCN__) && !defined(__SPIRV__)
	const __attribute__((address_space(0))) void *flat = (__typeof__(flat))address;

	return !__builtin_amdgcn_is_private(flat) && !__builtin_amdgcn_is_shared(flat);
#else
	return address != 0;
#endif
}

/* A pointer of which the compiler cannot tell where its object ends. */
#define gpf_unbounded gpf_unbounded
GPF_FN const void *gpf_unbounded(__u64 address)
{
	__asm__("" : "+v"(address));
	return (const void *)address;
}

/* 8 bytes, from gpf_unbounded(). LLVM 19 does not know that these GPUs need no alignment. */
GPF_FN __u64 gpf_word_at(const void *bytes)
{
	__u64 word;

#if defined(__GFX9__) || defined(__GFX11__) || defined(__GFX12__)
	word = *(const gpf_word *)bytes;
#else
	__builtin_memcpy(&word, bytes, sizeof(word));
#endif
	return word;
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
