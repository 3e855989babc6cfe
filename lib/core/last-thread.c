// SPDX-License-Identifier: MIT
/*
 * A program whose main thread calls pthread_exit() ends with its last thread,
 * and the library's must not count. Nothing announces that the others have
 * gone, so from the main thread's end on, the monitor looks now and then.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "core/producer.h"

/* A folder's links, beside one for each folder in it. */
#define EMPTY_LINKS 2

static pthread_key_t key;
static bool have_key, main_has_left;
static sigset_t main_mask;

static void on_main_leaving(void *unused)
{
	(void)unused;
	pthread_sigmask(SIG_BLOCK, NULL, &main_mask);
	gpf_release(&main_has_left, true);
	gpf_monitor_wake();
}

void gpf_watch_main_thread(void)
{
	main_has_left = false;
	if (!have_key)
		have_key = !pthread_key_create(&key, on_main_leaving);
	if (have_key && gettid() == getpid())
		pthread_setspecific(key, &key);
}

/* The main thread stays as a zombie, with no working directory. This needs no free descriptor. */
static bool is_alone(void)
{
	struct stat file;

	return stat("/proc/self/cwd", &file) && errno == ENOENT &&
	       !stat("/proc/self/task", &file) && file.st_nlink == EMPTY_LINKS + 2;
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
	if (is_alone() && !pthread_attr_init(&attributes)) {
		pthread_attr_setsigmask_np(&attributes, &main_mask);
		pthread_create(&thread, &attributes, end_program, NULL);
		pthread_attr_destroy(&attributes);
	}
	return true;
}
