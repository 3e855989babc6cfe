/* SPDX-License-Identifier: MIT */
/* Other processes, as /proc shows them. */
#ifndef GPF_CLI_PROCESS_H
#define GPF_CLI_PROCESS_H

#include <dirent.h>
#include <stdbool.h>
#include <sys/types.h>

struct gpf_process {
	pid_t pid;
	pid_t parent;
	bool stopped; /* by a signal or a debugger */
	bool ending; /* it has ended, or nothing can stop that now */
	char command[16];
};

/* Returns false if there is no such process. */
bool gpf_process_read(pid_t pid, struct gpf_process *process);
/* Start with *@walk NULL. Returns false after the last; to stop sooner, closedir(*@walk). */
bool gpf_process_next(DIR **walk, struct gpf_process *process);
bool gpf_process_descends(const struct gpf_process *process, pid_t ancestor);
/* The descriptors of a @copy of the library in @pid, from 0. NULL, with EACCES if another user's. */
DIR *gpf_process_fds(pid_t pid, unsigned int copy);
/* Opens the next of @fds that is a sealed memfd called @name. Returns -1 after the last. */
int gpf_next_memfd(DIR *fds, const char *name, int flags);

/* What a command does with a memfd of another process. */
struct gpf_memfd_job {
	const char *name;
	int flags; /* for open() */
	/* Returns 0 or a negative errno. */
	int (*visit)(const struct gpf_process *process, int fd, const void *data);
	const void *data;
};

/*
 * Does @job in the process @pid or, if that has no such memfd, in each process below it. Returns 1 if
 * it was done, 0 if none has one, or -1 having told the user why not.
 */
int gpf_process_visit(pid_t pid, const struct gpf_memfd_job *job);
/* The pid that the user gave as @name, which may be NULL. Anything else is a usage error. */
pid_t gpf_process_named(const char *name);
/* Reads /proc/@pid/@name, and adds a NUL. Returns its length, which is 0 after an error. */
size_t gpf_process_file(pid_t pid, const char *name, char *text, size_t size);

#endif
