/* SPDX-License-Identifier: MIT */
/* Takes the place of the writer's arch/ headers, for waves of WAVE_WIDTH lanes run by sim.c. */
#ifndef WAVE_ARCH_H
#define WAVE_ARCH_H
#define GPUPRINTF_ARCH_NVPTX_H

#include <gpuprintf/state.h>

#ifdef __cplusplus
#define GPF_FN __attribute__((always_inline)) inline
#define GPF_SLOW_FN __attribute__((noinline)) inline
extern "C" {
#else
#define GPF_FN static inline
#define GPF_SLOW_FN static __attribute__((noinline, unused))
#endif
#define GPF_GLOBAL
#define GPF_UNROLL
#define GPF_NO_UNROLL

/* As nvptx.h has it, or else as amdgcn.h does for either width. */
#if WAVE_WIDTH == 32
typedef __u32 gpf_mask;
#define GPF_STORE_RELEASES
#define WAVE_BARRIER_ORDERS 1
#else
typedef __u64 gpf_mask;
#define WAVE_BARRIER_ORDERS 0
#endif

enum wave_op {
	WAVE_ACTIVE = 1,
	WAVE_BALLOT,
	WAVE_SHUFFLE,
	WAVE_SUM,
	WAVE_CONVERGE
};
enum wave_atomic {
	WAVE_LOAD,
	WAVE_ADD,
	WAVE_MAX,
	WAVE_XCHG,
	WAVE_CAS
};
enum wave_place {
	WAVE_BLOCK,
	WAVE_THREAD,
	WAVE_BLOCK_SIZE,
	WAVE_LANE,
	WAVE_LAUNCH
};

/* @line tells apart collectives of one kind: lanes must meet at the very same one. */
__u64 wave_meet(enum wave_op op, int line, __u64 mask, __u32 value, __u32 source);
__u64 wave_atomic(enum wave_atomic op, const __u64 *word, __u64 value, __u64 expected);
__u32 wave_where(enum wave_place what, int axis);
__u64 wave_host_load(const __u64 *word);
void wave_host_store(__u64 *word, __u64 value);
void wave_fence(void);
__u64 wave_clock(void);
void wave_pause(void);
int wave_is_global(const void *address);
/* As in struct gpf_kernels. */
extern const char *wave_names[3];

#ifdef __cplusplus
}
#endif

#define gpf_count(mask) ((__u32)__builtin_popcountll(mask))
#define gpf_first(mask) ((__u32)__builtin_ctzll(mask))
#define gpf_active() ((gpf_mask)wave_meet(WAVE_ACTIVE, __LINE__, 0, 0, 0))
#define gpf_ballot(mask, vote) ((gpf_mask)wave_meet(WAVE_BALLOT, __LINE__, mask, vote, 0))
#define gpf_shuffle(mask, value, lane) ((__u32)wave_meet(WAVE_SHUFFLE, __LINE__, mask, value, lane))
#define gpf_converge(mask) ((void)wave_meet(WAVE_CONVERGE, __LINE__, mask, WAVE_BARRIER_ORDERS, 0))

#define gpf_load(word) wave_atomic(WAVE_LOAD, word, 0, 0)
#define gpf_add(word, value) wave_atomic(WAVE_ADD, word, value, 0)
#define gpf_max(word, value) wave_atomic(WAVE_MAX, word, value, 0)
#define gpf_xchg(word, value) wave_atomic(WAVE_XCHG, word, value, 0)
#define gpf_cas(word, expected, value) wave_atomic(WAVE_CAS, word, value, expected)
#define gpf_host_load(word) wave_host_load(word)
#define gpf_host_store(word, value) wave_host_store(word, value)
#define gpf_fence() wave_fence()
#define gpf_clock() wave_clock()
#define gpf_pause(w, full) ((void)(w), (void)(full), wave_pause())
#define gpf_refresh() ((void)0)
#define gpf_uncache() ((void)0)
#define gpf_is_global(address) wave_is_global(address)
/* Some calls leave the filter to the writer, as they do with -rdc. */
#define gpf_terms(filter) ((filter) && gpf_block(0) % 2 && gpf_lane() % 2 ? (filter)->active : 0)
#define gpf_if_set(pointer, value) ((pointer) ? (value) : 0)
#define gpf_widen(bits) ((double)same_bits<float>(bits))

#define gpf_lane() wave_where(WAVE_LANE, 0)
#define gpf_launch() wave_where(WAVE_LAUNCH, 0)
/* Blocks take turns at playing a kernel with no name, and the two of wave_names. */
#define gpf_kernel_number() (wave_names[1] ? gpf_block(0) % 3 : 0)
#define gpf_block(axis) wave_where(WAVE_BLOCK, axis)
#define gpf_thread(axis) wave_where(WAVE_THREAD, axis)
#define gpf_block_size(axis) wave_where(WAVE_BLOCK_SIZE, axis)

#endif
