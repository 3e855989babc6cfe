// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/process.h"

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
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

	gpf_close(&fd);
	if (length < 0)
		length = 0;
	text[length] = '\0';
	return (size_t)length;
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
