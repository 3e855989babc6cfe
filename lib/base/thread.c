// SPDX-License-Identifier: MIT
/* Starts a thread that inherits none of its creator's settings. See thread.h for its callers. */
#include <fpu_control.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "base/thread.h"
#include "base/util.h"

struct start {
	void *(*run)(void *data);
	void *data;
	char name[16];
};

uint64_t gpf_threads;

/* ThreadSanitizer's, if the program has it. They cover writes too. */
__attribute__((weak)) void AnnotateIgnoreReadsBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreReadsEnd(const char *file, int line);

bool gpf_begin_hiding(void)
{
#ifndef __SANITIZE_THREAD__
	if (AnnotateIgnoreReadsBegin && AnnotateIgnoreReadsEnd) {
		AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
		return true;
	}
#endif
	return false;
}

void gpf_end_hiding(const bool *hidden)
{
	if (*hidden)
		AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
}

static void *begin(void *data)
{
	gpf_hide_accesses();
	struct start start = *(struct start *)data;
	fpu_control_t control = _FPU_DEFAULT;

	__atomic_fetch_add(&gpf_threads, 1, __ATOMIC_SEQ_CST);
	free(data);
	prctl(PR_SET_NAME, start.name);
	/* A kernel's text must not depend on the host's locale, rounding mode or traps. */
	uselocale(newlocale(LC_ALL_MASK, "C", NULL));
	_FPU_SETCW(control);
#ifdef __x86_64__
	__builtin_ia32_ldmxcsr(GPF_SSE_DEFAULT);
#endif
	data = start.run(start.data);
	__atomic_fetch_add(&gpf_threads, (1ull << 32) - 1, __ATOMIC_SEQ_CST);
	return data;
}

int gpf_thread_start(pthread_t *thread, const char *name, void *(*run)(void *data), void *data)
{
	gpf_keep_errno();
	gpf_hold_signals(); /* the new thread inherits the mask */
	struct start *start = malloc(sizeof(*start));
	pthread_t id;
	int err;

	if (!start)
		return -ENOMEM;
	*start = (struct start){ run, data, "" };
	snprintf(start->name, sizeof(start->name), GPF_THREAD_PREFIX "%s", name);
	err = pthread_create(thread ?: &id, NULL, begin, start);
	if (err)
		free(start);
	else if (!thread)
		pthread_detach(id);
	return -err;
}
