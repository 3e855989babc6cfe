// SPDX-License-Identifier: MIT
/*
 * Resets the library in a forked child; process.h has the calls. _Fork() and clone() run no
 * handlers, so the sign of a fork is a page that the kernel gives to every child as zeroes.
 */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/util.h"
#include "core/process.h"

#define MAX_HANDLERS 24

enum {
	FORKED,
	RESETTING,
	READY
};

static int without_page = READY;
static int *state = &without_page;
static void (*handlers[MAX_HANDLERS])(void);
static unsigned int nhandlers;

void gpf_on_fork(void (*handler)(void))
{
	unsigned int index = __atomic_fetch_add(&nhandlers, 1, __ATOMIC_RELAXED);

	/* Each caller registers once, so this is a fault of ours. */
	if (index >= MAX_HANDLERS)
		abort();
	gpf_release(&handlers[index], handler);
}

__attribute__((noinline)) static void reset(void)
{
	static __thread bool is_resetting;
	gpf_keep_errno();

	if (__atomic_compare_exchange_n(state, &(int){ FORKED }, RESETTING, false, __ATOMIC_ACQUIRE,
					__ATOMIC_ACQUIRE)) {
		is_resetting = true;
		for (unsigned int i = 0; i < nhandlers; i++)
			if (handlers[i])
				handlers[i]();
		gpf_release(state, READY);
		is_resetting = false;
	}
	while (!is_resetting && gpf_acquire(state) != READY)
		sched_yield();
}

void gpf_process_check(void)
{
	if (gpf_acquire(state) != READY)
		reset();
}

/* For sandboxes whose kernels do not wipe the page. */
static void in_child(void)
{
	*state = FORKED;
}

__attribute__((constructor(101))) static void watch_forks(void)
{
	gpf_keep_errno();
	int *page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0);

	if (page != MAP_FAILED) {
		madvise(page, sizeof(*page), MADV_WIPEONFORK);
		*page = READY;
		state = page;
	}
	pthread_atfork(NULL, NULL, in_child);
}
