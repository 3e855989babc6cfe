/* SPDX-License-Identifier: MIT */
/* Starts the threads that the library runs inside a user's program, and the readers' helpers. */
#ifndef GPF_BASE_THREAD_H
#define GPF_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Tells our threads from the program's, in /proc and in debuggers. */
#define GPF_THREAD_PREFIX "gpuprintf:"

/* x86's MXCSR register: its value when a program starts, and its exception flags. */
#define GPF_SSE_DEFAULT 0x1f80u
#define GPF_SSE_FLAGS 0x3fu

static inline sigset_t gpf_block_signals(void)
{
	sigset_t all, old;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	return old;
}

static inline void gpf_restore_signals(const sigset_t *old)
{
	pthread_sigmask(SIG_SETMASK, old, NULL);
}

/*
 * Blocks signals until the end of the scope. Use it where a host call allocates: once a process
 * has threads, a fork() in a handler that has interrupted malloc() hangs.
 */
#define gpf_hold_signals()                                                        \
	__attribute__((cleanup(gpf_restore_signals), unused)) sigset_t gpf_mask = \
		gpf_block_signals()

/*
 * A program's ThreadSanitizer sees our calls to libc but not our atomics, and would report races
 * that are none. This hides the thread's accesses from it until the end of the scope.
 */
#define gpf_hide_accesses() \
	__attribute__((cleanup(gpf_end_hiding), unused)) bool gpf_hidden = gpf_begin_hiding()
bool gpf_begin_hiding(void);
void gpf_end_hiding(const bool *hidden);

/* The low half counts those that are running, never too many. The high half moves as one ends. */
extern uint64_t gpf_threads;

/*
 * Starts a thread that takes no signal, named GPF_THREAD_PREFIX and five letters of @name.
 * With a NULL @thread it is detached. Returns 0 or a negative errno.
 */
int gpf_thread_start(pthread_t *thread, const char *name, void *(*run)(void *data), void *data);

#endif
