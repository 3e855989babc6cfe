/* SPDX-License-Identifier: MIT */
/*
 * What reserve.h and warp.h need in OpenCL C. The layer defines one of:
 *
 *	GPF_OPENCL_PTX		an NVIDIA GPU, whose compiler takes inline PTX
 *	GPF_OPENCL_CPU		kernels run on the process's own threads
 *	GPF_OPENCL_PORTABLE	any device with 64-bit atomics. Its ring is in its own
 *				memory and is read between kernels, so it never waits.
 */
#ifndef GPUPRINTF_ARCH_OPENCL_H
#define GPUPRINTF_ARCH_OPENCL_H

#include <gpuprintf/stamp.h>
#include <gpuprintf/state.h>

#define GPF_GLOBAL __global
#define GPF_IS_VECTOR(type) ((type) >> 5)

/* PoCL copies every function that asks for a coordinate into each of its callers. */
#define GPF_CALL_FIELDS __u32 block[3], thread[3], block_size[2], name, launch;
#define GPF_WHERE(call, what, axis) ((call)->what[axis])

#ifdef GPF_OPENCL_CPU
#define GPF_ON_CPU 1
#else
#define GPF_ON_CPU 0
/* The host relays these devices' records. */
#define gpf_is_recorder(w) 0u
#endif

#ifdef GPF_OPENCL_PTX

#include <gpuprintf/arch/nvptx.h>

#else

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

#define GPF_FN static inline __attribute__((always_inline))
#define GPF_SLOW_FN static __attribute__((noinline))
#define GPF_NO_UNROLL _Pragma("clang loop unroll(disable) vectorize(disable)")

/* Each work-item is a warp of its own. */
typedef __u32 gpf_mask;
#define gpf_count(mask) ((mask)&1u)
#define gpf_first(mask) 0u
#define gpf_lane() 0u
#define gpf_active() 1u
#define gpf_ballot(mask, vote) ((vote) ? (mask) : 0u)
#define gpf_shuffle(mask, value, lane) (value)
#define gpf_converge(mask) ((void)0)

#define gpf_add(word, value) atom_add(word, (__u64)(value))
#define gpf_max(word, value) atom_max(word, (__u64)(value))
#define gpf_xchg(word, value) atom_xchg(word, (__u64)(value))
#define gpf_cas(word, expected, value) atom_cmpxchg(word, (__u64)(expected), (__u64)(value))
#define gpf_host_load(word) gpf_load(word)

#ifdef GPF_OPENCL_CPU

#define gpf_load(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define gpf_host_store(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)
#define gpf_fence() __atomic_thread_fence(__ATOMIC_ACQ_REL)
#define gpf_refresh() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* A kernel can call nothing outside its program, so these go to the processor. */
#ifdef __x86_64__
#define GPF_READ_CLOCK "rdtsc; shl $32, %%rdx; or %%rdx, %%rax" : "=a"(ticks) : : "rdx"
#define GPF_READ_THREAD "mov %%fs:0, %0" : "=r"(thread)
#define GPF_NANOSLEEP \
	"mov $35, %%eax; syscall" : : "D"(span), "S"(0ul) : "rax", "rcx", "r11", "memory"
#else
#define GPF_READ_CLOCK "mrs %0, cntvct_el0" : "=r"(ticks)
#define GPF_READ_THREAD "mrs %0, tpidr_el0" : "=r"(thread)
#define GPF_NANOSLEEP \
	"mov x0, %0; mov x1, #0; mov x8, #101; svc #0" : : "r"(span) : "x0", "x1", "x8", "memory"
#endif

GPF_FN __u64 gpf_clock(void)
{
	__u64 ticks;

	__asm__ volatile(GPF_READ_CLOCK);
	return ticks;
}

/* A hash of the host thread. A work-item stays on one, which runs one kernel at a time. */
GPF_FN __u32 gpf_worker(void)
{
	__u64 thread;

	__asm__(GPF_READ_THREAD);
	return (__u32)((thread >> 12) * 0x9e3779b97f4a7c15ul >> 32);
}

#define GPF_LAUNCH(call) ((gpf_worker() & ~GPF_CPU_LAUNCH_MASK) | (call)->launch)

GPF_FN void gpf_pause(__global struct gpf_writer *w, int full)
{
	long span[2] = { 0, full ? 200000 : 1000 };

	__asm__ volatile(GPF_NANOSLEEP);
}

#else

#define gpf_load(word) (*(volatile __global const __u64 *)(word))
#define gpf_host_store(word, value) gpf_xchg(word, value)
#define gpf_fence() mem_fence(CLK_GLOBAL_MEM_FENCE)
#define gpf_refresh() ((void)0)
#define gpf_clock() 0ul
#define gpf_launch() 0u
#define gpf_pause(w, full) ((void)0)

#endif
#endif

#define GPF_KERNEL_NAME(w, call) ((__global const char *)((w) + 1) + 8 * (call)->name)
#define GPF_KERNEL_KEY(w, call) ((call)->name)

/* One copy of the writer serves every call, so its loops have no constant bounds. */
#undef GPF_UNROLL
#define GPF_UNROLL GPF_NO_UNROLL

#include <gpuprintf/reserve.h>

#ifdef GPF_OPENCL_PORTABLE

/* The host moves gpf_writer.tail itself. Only head says "full": the rest is a lost race. */
GPF_FN __u64 gpf_reserve_now(__global struct gpf_writer *w, __u32 n)
{
	__u64 pos;

	do
		pos = gpf_try_reserve(w, n);
	while (pos == GPF_NO_ROOM && gpf_load(&w->head) + n <= gpf_load(&w->tail) + w->slots);
	return pos;
}
#define gpf_reserve gpf_reserve_now

/* Atomics work on this ring, and work-items in lockstep could not share gpf_drop()'s locks. */
#define gpf_drop(w, calls, hint) gpf_add((__global __u64 *)gpf_ring_at(w, GPF_DROPS_OFFSET), calls)

#endif
#endif
