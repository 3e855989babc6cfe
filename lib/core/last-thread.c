// SPDX-License-Identifier: MIT
/*
 * A program whose main thread calls pthread_exit() ends with its last thread,
 * and the library's must not count. Nothing announces that the others have
 * gone, so from the main thread's end on, the monitor looks now and then.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "core/producer.h"

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
#define STAT_STATE 3
#define STAT_THREADS 20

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

/* The main thread counts for as long as any other does, but as a zombie. */
static bool is_alone(void)
{
	int fd = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
	char text[512] = "", *at = NULL;

	if (fd >= 0 && read(fd, text, sizeof(text) - 1) > 0)
		at = strrchr(text, ')');
	gpf_close(&fd);
	if (!at || strncmp(at, ") Z ", 4) != 0)
		return false;
	for (int field = STAT_STATE; at && field <= STAT_THREADS; field++)
		at = strchr(at + 1, ' ');
	return at && !strncmp(at, " 2 ", 3);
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
