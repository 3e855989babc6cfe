// SPDX-License-Identifier: MIT
/*
 * dl_iterate_phdr() for objects.c, made safe against forks. glibc does not reset that call's
 * lock in a child, so a child that is forked in mid-walk would hang in its first dlopen().
 */
#include "base/thread.h"
#include "base/util.h"
#include "core/process.h"
#include "hook/hook.h"

#define WALK 1u
#define FORK (1u << 16)
/* A fork and a walk wait for each other only so long: either may hold a lock that the other needs. */
#define MAX_WAIT_MS 250

/* The walks in progress, plus FORK for each fork() in progress. */
static unsigned int busy;
static __thread unsigned int own_forks;
/* This process was forked in mid-walk after all, as _Fork() and clone() do not wait. */
static bool lock_is_lost;

static void pause_1_ms(void)
{
	int cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	usleep(1000);
	pthread_setcancelstate(cancel, NULL);
}

static void begin_walk(void)
{
	unsigned int seen = gpf_acquire(&busy), waited = 0;

	do {
		for (; seen >= FORK && !own_forks && waited < MAX_WAIT_MS; waited++) {
			pause_1_ms();
			seen = gpf_acquire(&busy);
		}
	} while (!__atomic_compare_exchange_n(&busy, &seen, seen + WALK, false, __ATOMIC_ACQUIRE,
					      __ATOMIC_ACQUIRE));
}

int gpf_hook_walk(int (*visit)(struct dl_phdr_info *object, size_t size, void *data), void *data)
{
	gpf_keep_errno();
	int result;

	gpf_process_check();
	if (lock_is_lost)
		return 0;
	/* A signal handler may fork. */
	gpf_hold_signals();
	begin_walk();
	result = dl_iterate_phdr(visit, data);
	__atomic_fetch_sub(&busy, WALK, __ATOMIC_RELEASE);
	return result;
}

static void before_fork(void)
{
	gpf_keep_errno();

	gpf_process_check();
	own_forks++;
	__atomic_fetch_add(&busy, FORK, __ATOMIC_ACQUIRE);
	for (int waited = 0; gpf_acquire(&busy) % FORK && waited < MAX_WAIT_MS; waited++)
		pause_1_ms();
}

/* In a child, forget_threads() may have cleared the count already. */
static void after_fork(void)
{
	unsigned int seen = gpf_acquire(&busy);

	while (seen >= FORK && !__atomic_compare_exchange_n(&busy, &seen, seen - FORK, false,
							    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
	own_forks--;
}

static void forget_threads(void)
{
	lock_is_lost |= busy % FORK != 0;
	busy = 0;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(before_fork, after_fork, after_fork);
	gpf_on_fork(forget_threads);
}
