/* SPDX-License-Identifier: MIT */
/* Starts the threads that the library runs inside a user's program, and the readers' helpers. */
#ifndef GPF_BASE_THREAD_H
#define GPF_BASE_THREAD_H

#include <pthread.h>
#include <stdint.h>

/* Tells our threads from the program's, in /proc and in debuggers. */
#define GPF_THREAD_PREFIX "gpuprintf:"

/* x86's MXCSR register: its value when a program starts, and its exception flags. */
#define GPF_SSE_DEFAULT 0x1f80u
#define GPF_SSE_FLAGS 0x3fu

/* The low half counts those that are running, never too many. The high half moves as one ends. */
extern uint64_t gpf_threads;

/*
 * Starts a thread that takes no signal, named GPF_THREAD_PREFIX and five letters of @name.
 * With a NULL @thread it is detached. Returns 0 or a negative errno.
 */
int gpf_thread_start(pthread_t *thread, const char *name, void *(*run)(void *data), void *data);

#endif
