/* SPDX-License-Identifier: MIT */
/*
 * A counter that threads of one process sleep on. The library wakes its threads with these:
 * they need no descriptor and no lock, so they work in a signal handler and after closefrom().
 */
#ifndef GPF_BASE_FUTEX_H
#define GPF_BASE_FUTEX_H

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/util.h"

#define GPF_FOREVER UINT64_MAX

static inline void gpf_futex_sleep(uint32_t *word, int operation, uint32_t seen, uint64_t ns)
{
	struct timespec timeout = gpf_timespec(ns);
	gpf_keep_errno();

	syscall(SYS_futex, word, operation, seen, ns == GPF_FOREVER ? NULL : &timeout);
}

/* Sleeps for up to @ns, unless @counter has changed since it was read as @seen. */
static inline void gpf_futex_wait(uint32_t *counter, uint32_t seen, uint64_t ns)
{
	gpf_futex_sleep(counter, FUTEX_WAIT_PRIVATE, seen, ns);
}

/* Raises @counter, and wakes all who sleep on it. */
static inline void gpf_futex_wake(uint32_t *counter)
{
	gpf_keep_errno();

	__atomic_fetch_add(counter, 1, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, counter, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* The same two for a word in memory that another process shares. The caller changes the word. */
static inline void gpf_shared_futex_wait(uint32_t *word, uint32_t seen, uint64_t ns)
{
	gpf_futex_sleep(word, FUTEX_WAIT, seen, ns);
}

static inline void gpf_shared_futex_wake(uint32_t *word)
{
	gpf_keep_errno();

	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

#endif
