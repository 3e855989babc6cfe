/* SPDX-License-Identifier: MIT */
/* What reserve.h needs on a CPU. Whoever includes it defines gpf_pause(). */
#ifndef GPUPRINTF_ARCH_CPU_H
#define GPUPRINTF_ARCH_CPU_H

#include <time.h>

#include <gpuprintf/state.h>

#define GPF_FN static inline
#define GPF_SLOW_FN static __attribute__((noinline, unused))
#define GPF_GLOBAL
#define GPF_UNROLL
#define GPF_NO_UNROLL

void gpf_pause(struct gpf_writer *w, int full);

/* Acquire and release, so that a writer that is handed the tail is ordered after the reader. */
GPF_FN __u64 gpf_load(const __u64 *word)
{
	return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

GPF_FN __u64 gpf_add(__u64 *word, __u64 value)
{
	return __atomic_fetch_add(word, value, __ATOMIC_SEQ_CST);
}

GPF_FN __u64 gpf_xchg(__u64 *word, __u64 value)
{
	return __atomic_exchange_n(word, value, __ATOMIC_SEQ_CST);
}

GPF_FN __u64 gpf_cas(__u64 *word, __u64 expected, __u64 value)
{
	__atomic_compare_exchange_n(word, &expected, value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
	return expected;
}

GPF_FN __u64 gpf_max(__u64 *word, __u64 value)
{
	__u64 old = gpf_load(word), seen;

	while (old < value && (seen = gpf_cas(word, old, value)) != old)
		old = seen;
	return old;
}

GPF_FN __u64 gpf_host_load(const __u64 *word)
{
	return gpf_load(word);
}

/* The release is in the store, where ThreadSanitizer can see it, and not in the fence. */
GPF_FN void gpf_host_store(__u64 *word, __u64 value)
{
	__atomic_store_n(word, value, __ATOMIC_RELEASE);
}

GPF_FN void gpf_fence(void)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

GPF_FN __u64 gpf_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (__u64)now.tv_sec * 1000000000u + (__u64)now.tv_nsec;
}

#endif
