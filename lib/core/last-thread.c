// SPDX-License-Identifier: MIT
/*
 * A program whose main thread calls pthread_exit() ends with its last thread, and the library's
 * must not count. Nothing announces that the others have gone, so from the main thread's end on,
 * the monitor looks now and then.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

#include "core/copies.h"
#include "core/producer.h"

/* The links of /proc/PID/task, beside one for each thread. */
#define EMPTY_LINKS 2

static pthread_key_t key;
static bool have_key, main_has_left;
static sigset_t main_mask;
/* /proc/self among the library's descriptors, or -1. It is opened early, as a chroot may hide it. */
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
	__atomic_store_n(&proc, open("/proc/self", O_PATH), __ATOMIC_SEQ_CST);
	return __atomic_load_n(&main_has_left, __ATOMIC_SEQ_CST);
}

/* A job. The main thread stays as a zombie, with no working directory. */
static int is_alone(void *unused)
{
	uint64_t ours = gpf_copies_threads();
	struct stat file;

	(void)unused;
	return fstatat(proc, "cwd", &file, 0) && errno == ENOENT && !fstatat(proc, "task", &file, 0) &&
	       file.st_nlink == EMPTY_LINKS + 1 + (uint32_t)ours && gpf_copies_threads() == ours;
}

static void *end_program(void *unused)
{
	(void)unused;
	exit(EXIT_SUCCESS);
}

bool gpf_end_if_alone(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	if (!gpf_acquire(&main_has_left))
		return false;
	/* In a new thread: exit handlers may need the monitor, and signals must get through. */
	if (gpf_with_descriptors(is_alone, NULL) <= 0 || !gpf_copies_claim_exit() ||
	    pthread_attr_init(&attributes))
		return true;
	pthread_attr_setsigmask_np(&attributes, &main_mask);
	if (pthread_create(&thread, &attributes, end_program, NULL))
		exit(EXIT_SUCCESS);
	pthread_attr_destroy(&attributes);
	return false;
}
