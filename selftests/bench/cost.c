// SPDX-License-Identifier: MIT
/* Usage: cost FILE COMMAND... Appends the command's wall time in ms, and its peak KiB, to FILE. */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"

int main(int argc, char **argv)
{
	uint64_t start = gpf_now(CLOCK_MONOTONIC), spent;
	struct rusage usage;
	FILE *file;
	int status;
	pid_t pid;

	if (argc < 3)
		errx(2, "usage: cost FILE COMMAND...");
	pid = fork();
	if (!pid) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	if (pid < 0 || wait4(pid, &status, 0, &usage) < 0)
		err(1, "%s", argv[2]);
	spent = gpf_now(CLOCK_MONOTONIC) - start;
	file = fopen(argv[1], "a");
	if (!file || fprintf(file, "%.2f %ld\n", (double)spent / 1e6, usage.ru_maxrss) < 0 ||
	    fclose(file))
		err(1, "%s", argv[1]);
	return status != 0;
}
