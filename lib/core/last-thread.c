// SPDX-License-Identifier: MIT
/*
 * A program whose main thread calls pthread_exit() ends with its last thread, and the library's
 * must not count. Nothing announces that the others have gone, so from the main thread's end on,
 * the monitor looks now and then.
 */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/fd.h"
#include "base/thread.h"
#include "core/copies.h"
#include "core/producer.h"

static pthread_key_t key;
static bool have_key, main_has_left;
static sigset_t main_mask;
static DIR *tasks; /* opened early, among the library's descriptors: a chroot may hide /proc */

static void on_main_leaving(void *unused)
{
	(void)unused;
	gpf_process_check();
	pthread_sigmask(SIG_BLOCK, NULL, &main_mask);
	__atomic_store_n(&main_has_left, true, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&tasks, __ATOMIC_SEQ_CST) && !gpf_monitor_start())
		gpf_monitor_wake();
}

void gpf_watch_main_thread(void)
{
	main_has_left = false;
	tasks = NULL;
	if (!have_key)
		have_key = !pthread_key_create(&key, on_main_leaving);
	if (have_key && gettid() == getpid())
		pthread_setspecific(key, &key);
}

int gpf_open_tasks(void *unused)
{
	(void)unused;
	__atomic_store_n(&tasks, opendir("/proc/self/task"), __ATOMIC_SEQ_CST);
	return __atomic_load_n(&main_has_left, __ATOMIC_SEQ_CST);
}

/* The start of "PID (NAME) STATE ...", or "" if the thread has gone. */
static void read_stat(const char *id, char *text, size_t size)
{
	int fd;

	snprintf(text, size, "%.20s/stat", id);
	fd = openat(dirfd(tasks), text, O_RDONLY);
	memset(text, 0, size);
	(void)!read(fd, text, size - 1);
	gpf_close(&fd);
}

/* A job. Returns 0 if every thread is the library's, or the main thread's zombie. */
static int find_program_thread(void *unused)
{
	const struct dirent *entry;
	struct stat dir;
	nlink_t count = 0;

	(void)unused;
	rewinddir(tasks);
	while ((entry = readdir(tasks))) {
		char text[64];

		count++;
		if (*entry->d_name == '.')
			continue;
		read_stat(entry->d_name, text, sizeof(text));
		if (!strstr(text, " (" GPF_THREAD_PREFIX) && !strstr(text, ") Z "))
			return -EBUSY;
	}
	/* A listing can miss threads while others end. The folder has a link for each entry. */
	return !fstat(dirfd(tasks), &dir) && dir.st_nlink == count ? 0 : -EAGAIN;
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

	if (!gpf_acquire(&main_has_left) || !gpf_acquire(&tasks))
		return false;
	/* In a new thread: exit handlers may need the monitor, and signals must get through. */
	if (gpf_with_descriptors(find_program_thread, NULL) || !gpf_copies_claim_exit() ||
	    pthread_attr_init(&attributes))
		return true;
	pthread_attr_setsigmask_np(&attributes, &main_mask);
	if (pthread_create(&thread, &attributes, end_program, NULL))
		exit(EXIT_SUCCESS);
	pthread_attr_destroy(&attributes);
	return false;
}
