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

static int visit(const struct gpf_process *process, int fd, const void *text)
{
	gpf_scoped char *command = NULL, *shown = NULL;
	struct gpf_filter_page page = { 0 };

	if (!exchange(fd, text, &page))
		return -errno;
	command = gpf_printable(process->command, sizeof(process->command));
	shown = gpf_printable(page.text, GPF_FILTER_MAX_TEXT);
	printf("%s[%d]: %s\n", command, process->pid, *shown ? shown : "no filter");
	return 0;
}

static int filter(pid_t pid, const char *text)
{
	const struct gpf_memfd_job job = { GPF_FILTER_MEMFD, text ? O_RDWR : O_RDONLY, visit,
					   text };
	int result = gpf_process_visit(pid, &job);

	if (!result)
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
	const char *name = NULL;
	bool clear = false;
	int option;
	pid_t pid;

	while ((option = gpf_next_option(argc, argv, "p:ch", options)) >= 0) {
		if (option == 'p')
			name = optarg;
		clear |= option == 'c';
	}
	pid = gpf_process_named(name ?: optind < argc ? argv[optind++] : NULL);
	for (; optind < argc; optind++) {
		gpf_scoped char *before = text;

		text = gpf_sprintf("%s%s%s", before ?: "", before ? " " : "", argv[optind]);
	}
	if (clear && text)
		gpf_usage_error("give either terms or --clear");
	if (text && !gpf_check_filter(text))
		return GPF_EXIT_USAGE;
	return filter(pid, clear ? "" : text);
}

const struct gpf_command gpf_filter_command = {
	"filter", "Show or change which calls a running process keeps", help, run
};
