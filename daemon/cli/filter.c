// SPDX-License-Identifier: MIT
/* gpuprintf filter: reads and writes a running process's filter page. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "cli/cli.h"
#include "cli/process.h"
#include "core/filter.h"

static const char help[] =
	"PID [TERM... | --clear]\n"
	"Shows or replaces the filter of a running process of yours. If that is a launcher\n"
	"that prints nothing itself, it is that of each process below it.\n"
	"\n"
	"A call is kept if it passes every kind of term. A ! before a term mutes what it names.\n"
	"A range is N or N-M. In a text, * matches anything, and spaces or commas need quotes.\n"
	"  format=TEXT          calls whose format contains it\n"
	"  kernel=TEXT          calls in kernels whose name contains it\n"
	"  rank=RANGE\n"
	"  level=LEVEL          debug, info, warn or error, and those above it\n"
	"  file=NAME[:RANGE]\n"
	"  block[.y|.z]=RANGE   or block=X,Y,Z, each a range\n"
	"  thread[.y|.z]=RANGE  or thread=X,Y,Z\n"
	"  first=N              of each call site's calls\n"
	"  every=N\n"
	"\n"
	"  -p, --pid PID        another way to name the process\n"
	"  -c, --clear          keep every call\n";

static bool write_seq(int fd, uint32_t seq)
{
	return pwrite(fd, &seq, sizeof(seq), offsetof(struct gpf_filter_page, seq)) == sizeof(seq);
}

/* Writes @text unless that is NULL, and leaves in @page what is there now. */
static bool exchange(int fd, const char *text, struct gpf_filter_page *page)
{
	if (flock(fd, text ? LOCK_EX : LOCK_SH) || pread(fd, page, sizeof(*page), 0) < 0)
		return false;
	if (!text)
		return true;
	snprintf(page->text, sizeof(page->text), "%s", text);
	/* The sequence number is odd already if an earlier command was killed here. */
	page->seq |= 1;
	return write_seq(fd, page->seq) &&
	       pwrite(fd, page->text, sizeof(page->text), offsetof(struct gpf_filter_page, text)) ==
		       sizeof(page->text) &&
	       write_seq(fd, page->seq + 1);
}

/* Returns 1 if it was done, 0 if the process has no filter page, or a negative errno. */
static int visit(const struct gpf_process *process, const char *text)
{
	gpf_scoped char *command = NULL, *shown = NULL;
	struct gpf_filter_page page = { 0 };
	int result = 0;
	DIR *fds;

	for (unsigned int copy = 0; result >= 0 && (fds = gpf_process_fds(process->pid, copy));
	     copy++) {
		int fd = gpf_next_memfd(fds, GPF_FILTER_MEMFD, text ? O_RDWR : O_RDONLY);

		if (fd >= 0)
			result = exchange(fd, text, &page) ? 1 : -errno;
		gpf_close(&fd);
		closedir(fds);
	}
	if (!result)
		return errno == EACCES ? -EACCES : 0;
	command = gpf_printable(process->command, sizeof(process->command));
	shown = gpf_printable(page.text, GPF_FILTER_MAX_TEXT);
	if (result > 0)
		printf("%s[%d]: %s\n", command, process->pid, *shown ? shown : "no filter");
	return result;
}

static int visit_descendants(pid_t pid, const char *text)
{
	struct gpf_process process;
	DIR *walk = NULL;
	int found = 0;

	while (gpf_process_next(&walk, &process))
		if (gpf_process_descends(&process, pid) && visit(&process, text) > 0)
			found = 1;
	return found;
}

static int filter(pid_t pid, const char *text)
{
	struct gpf_process process;
	int result = gpf_process_read(pid, &process) ? visit(&process, text) : -ESRCH;

	if (!result)
		result = visit_descendants(pid, text);
	if (result == -EACCES)
		gpf_warn("process %d is another user's, or does not let itself be inspected", pid);
	else if (result < 0)
		gpf_warn("process %d: %s", pid, strerror(-result));
	else if (!result)
		gpf_warn(
			"process %d has not printed yet; try again, or set GPUPRINTF_FILTER to filter from the start",
			pid);
	return result > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "pid", required_argument, NULL, 'p' },
		{ "clear", no_argument, NULL, 'c' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	gpf_scoped char *text = NULL;
	const char *name = NULL, *at;
	bool clear = false;
	uint64_t pid;
	int option;

	while ((option = gpf_next_option(argc, argv, "p:ch", options)) >= 0) {
		if (option == 'p')
			name = optarg;
		clear |= option == 'c';
	}
	if (!name && optind == argc)
		gpf_usage_error("no process is named; \"gpuprintf status\" lists them");
	at = name = name ?: argv[optind++];
	if (!gpf_take_number(&at, INT32_MAX, &pid) || *at)
		gpf_usage_error("\"%s\" is not a process id", name);
	for (; optind < argc; optind++) {
		gpf_scoped char *before = text;

		text = gpf_sprintf("%s%s%s", before ?: "", before ? " " : "", argv[optind]);
	}
	if (clear && text)
		gpf_usage_error("give either terms or --clear");
	if (text && !gpf_check_filter(text))
		return GPF_EXIT_USAGE;
	return filter((pid_t)pid, clear ? "" : text);
}

const struct gpf_command gpf_filter_command = {
	"filter", "Show or change which calls a running process keeps", help, run
};
