// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/thread.h"
#include "cli/cli.h"
#include "cli/process.h"
#include "core/descriptors.h"

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum {
	STAT_PARENT = 4,
	STAT_FLAGS = 9,
	STAT_THREADS = 20,
	STAT_PENDING = 31
};

#define PF_EXITING 0x4
#define PF_SIGNALED 0x400

size_t gpf_process_file(pid_t pid, const char *name, char *text, size_t size)
{
	gpf_scoped char *path = gpf_sprintf("/proc/%d/%s", pid, name);

	return gpf_read_text(AT_FDCWD, path, text, size);
}

bool gpf_process_read(pid_t pid, struct gpf_process *process)
{
	unsigned long long field[STAT_PENDING + 1];
	char text[1024], *name, *at;
	bool exited;

	gpf_process_file(pid, "stat", text, sizeof(text));
	name = strchr(text, '(');
	at = strrchr(text, ')');
	if (!name || !at || strlen(at) < 4)
		return false;
	snprintf(process->command, sizeof(process->command), "%.*s", (int)(at - name - 1),
		 name + 1);
	exited = at[2] == 'Z';
	process->stopped = at[2] == 'T' || at[2] == 't';
	at += 3;
	for (int i = STAT_PARENT; i <= STAT_PENDING; i++)
		field[i] = strtoull(at, &at, 10);
	exited |= !!(field[STAT_FLAGS] & PF_EXITING);

	process->pid = pid;
	process->parent = (pid_t)field[STAT_PARENT];
	/* The sender of any fatal signal leaves SIGKILL pending. A main thread may exit alone. */
	process->ending = field[STAT_PENDING] & 1u << (SIGKILL - 1) ||
			  field[STAT_FLAGS] & PF_SIGNALED || (exited && field[STAT_THREADS] <= 1);
	return true;
}

bool gpf_process_next(DIR **walk, struct gpf_process *process)
{
	const struct dirent *entry;

	if (!*walk && !(*walk = opendir("/proc")))
		return false;
	while ((entry = readdir(*walk))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid && gpf_process_read(pid, process))
			return true;
	}
	closedir(*walk);
	return false;
}

bool gpf_process_descends(const struct gpf_process *process, pid_t ancestor)
{
	struct gpf_process at = *process;

	while (at.parent != ancestor)
		if (!gpf_process_read(at.parent, &at))
			return false;
	return true;
}

DIR *gpf_process_fds(pid_t pid, unsigned int copy)
{
	const struct dirent *entry;
	DIR *threads, *fds = NULL;
	char path[64], name[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = opendir(path);
	if (!threads)
		return NULL;
	errno = ENOENT;
	while (!fds && (entry = readdir(threads))) {
		snprintf(path, sizeof(path), "task/%.20s/comm", entry->d_name);
		if (*entry->d_name == '.' || !gpf_process_file(pid, path, name, sizeof(name)) ||
		    strcmp(name, GPF_THREAD_PREFIX GPF_DESCRIPTOR_THREAD "\n") != 0 || copy--)
			continue;
		snprintf(path, sizeof(path), "/proc/%d/task/%.20s/fd", pid, entry->d_name);
		fds = opendir(path);
	}
	closedir(threads);
	return fds;
}

/* The process could put a device or a file of root's there, so look before opening. */
static int open_memfd(int dir, const char *entry, int flags)
{
	int handle = openat(dir, entry, O_PATH | O_CLOEXEC), fd = -1, seals;
	struct stat file;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	if (!fstat(handle, &file) && S_ISREG(file.st_mode) && !file.st_nlink)
		fd = open(path, flags | O_CLOEXEC | O_NONBLOCK);
	gpf_close(&handle);
	seals = fcntl(fd, F_GET_SEALS);
	if (seals < 0 || !(seals & F_SEAL_SHRINK))
		gpf_close(&fd);
	return fd;
}

int gpf_next_memfd(DIR *fds, const char *name, int flags)
{
	const struct dirent *entry;
	char wanted[64];
	int fd = -1;

	snprintf(wanted, sizeof(wanted), "/memfd:%s (deleted)", name);
	while (fd < 0 && (entry = readdir(fds))) {
		char target[sizeof(wanted)] = "";

		if (readlinkat(dirfd(fds), entry->d_name, target, sizeof(target) - 1) > 0 &&
		    !strcmp(target, wanted))
			fd = open_memfd(dirfd(fds), entry->d_name, flags);
	}
	return fd;
}

/* Returns 1 if it was done, 0 if the process has no such memfd, or a negative errno. */
static int visit_copies(const struct gpf_process *process, const struct gpf_memfd_job *job)
{
	int result = 0;
	DIR *fds;

	for (unsigned int copy = 0; result >= 0 && (fds = gpf_process_fds(process->pid, copy));
	     copy++) {
		int fd = gpf_next_memfd(fds, job->name, job->flags);

		if (fd >= 0)
			result = job->visit(process, fd, job->data) ?: 1;
		gpf_close(&fd);
		closedir(fds);
	}
	return !result && errno == EACCES ? -EACCES : result;
}

int gpf_process_visit(pid_t pid, const struct gpf_memfd_job *job)
{
	struct gpf_process process;
	int result = gpf_process_read(pid, &process) ? visit_copies(&process, job) : -ESRCH;
	DIR *walk = NULL;

	if (result == -EACCES)
		gpf_warn("process %d is another user's, or does not let itself be inspected", pid);
	else if (result < 0)
		gpf_warn("process %d: %s", pid, strerror(-result));
	if (result)
		return result < 0 ? -1 : 1;
	while (gpf_process_next(&walk, &process))
		if (gpf_process_descends(&process, pid) && visit_copies(&process, job) > 0)
			result = 1;
	return result;
}

pid_t gpf_process_named(const char *name)
{
	const char *at = name;
	uint64_t pid;

	if (!name)
		gpf_usage_error("no process is named; \"gpuprintf status\" lists them");
	if (!gpf_take_number(&at, INT32_MAX, &pid) || *at)
		gpf_usage_error("\"%s\" is not a process id", name);
	return (pid_t)pid;
}
