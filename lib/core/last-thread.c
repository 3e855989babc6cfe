// SPDX-License-Identifier: MIT
/*
 * A program whose main thread calls pthread_exit() ends with its last thread, and the library's
 * must not count. Nothing announces that the others have gone, so from the main thread's end on,
 * the monitor looks now and then.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "core/copies.h"
#include "core/producer.h"

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
#define STAT_STATE 3
#define STAT_THREADS 20

static pthread_key_t key;
static bool have_key, main_has_left;
static sigset_t main_mask;
/* /proc/self/stat among the library's descriptors, or -1. A later chroot could hide it. */
static int proc = -1;

static void on_main_leaving(void *unused)
{
	(void)unused;
	gpf_process_check();
	pthread_sigmask(SIG_BLOCK, NULL, &main_mask);
	__atomic_store_n(&main_has_left, true, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&proc, __ATOMIC_SEQ_CST) >= 0 && !gpf_monitor_start())
		gpf_monitor_wake();
}

void gpf_watch_main_thread(void)
{
	main_has_left = false;
	proc = -1;
	if (!have_key)
		have_key = !pthread_key_create(&key, on_main_leaving);
	if (have_key && gettid() == getpid())
		pthread_setspecific(key, &key);
}

int gpf_open_proc(void *unused)
{
	(void)unused;
	__atomic_store_n(&proc, open("/proc/self/stat", O_RDONLY | O_CLOEXEC), __ATOMIC_SEQ_CST);
	return __atomic_load_n(&main_has_left, __ATOMIC_SEQ_CST);
}

/* A job. The main thread stays as a zombie, and is counted. */
static int is_alone(void *unused)
{
	uint64_t ours = gpf_copies_threads();
	char text[1024] = "", *at;

	(void)unused;
	at = pread(proc, text, sizeof(text) - 1, 0) > 0 ? strrchr(text, ')') : NULL;
	if (!at || strncmp(at, ") Z", 3) != 0)
		return false;
	for (int field = STAT_STATE; at && field <= STAT_THREADS; field++)
		at = strchr(at + 1, ' ');
	return at && strtoul(at, NULL, 10) == 1 + (uint32_t)ours && gpf_copies_threads() == ours;
}

static void *end_program(void *unused)
{
	(void)unused;
	pthread_sigmask(SIG_SETMASK, &main_mask, NULL);
	exit(EXIT_SUCCESS);
}

bool gpf_end_if_alone(void)
{
	pthread_t thread;

	if (!gpf_acquire(&main_has_left))
		return false;
	/* In a new thread: exit handlers may need the monitor, and signals must get through. */
	if (gpf_with_descriptors(is_alone, NULL) <= 0 || !gpf_copies_claim_exit())
		return true;
	if (pthread_create(&thread, NULL, end_program, NULL))
		exit(EXIT_SUCCESS);
	return false;
}
