// SPDX-License-Identifier: MIT
/* gpuprintf dump: has a running process deliver what its flight recorders hold, and waits for that. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/futex.h"
#include "cli/cli.h"
#include "cli/process.h"
#include "core/dump.h"

/* How often the process is checked on. It may take as long as its outputs do. */
#define CHECK_INTERVAL (100 * GPF_MS)

static const char help[] =
	"PID\n"
	"Has a running process of yours deliver the newest lines of its flight recorder to its own\n"
	"outputs, and waits for that. The process goes on running. If it is a launcher that\n"
	"records nothing itself, each process below it does so.\n"
	"\n"
	"A process has a flight recorder under \"gpuprintf run --full overwrite\".\n";

static bool has_failed;

__attribute__((format(printf, 2, 3))) static void fail(const struct gpf_process *process,
						       const char *format, ...)
{
	gpf_scoped char *command = gpf_printable(process->command, sizeof(process->command));
	char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	gpf_warn("%s[%d]: %s", command, process->pid, text);
	has_failed = true;
}

/* After exec() the process lives on, but has no page. */
static bool has_page(pid_t pid)
{
	bool found = false;
	DIR *fds;

	for (unsigned int copy = 0; !found && (fds = gpf_process_fds(pid, copy)); copy++) {
		int fd = gpf_next_memfd(fds, GPF_DUMP_MEMFD, O_RDONLY);

		found = fd >= 0;
		gpf_close(&fd);
		closedir(fds);
	}
	return found;
}

static void ask(const struct gpf_process *process, struct gpf_dump_page *page)
{
	gpf_scoped char *command = gpf_printable(process->command, sizeof(process->command));
	uint32_t request = __atomic_add_fetch(&page->asked, 1, __ATOMIC_SEQ_CST), served;
	bool was_stopped = false;
	struct gpf_process now;

	gpf_shared_futex_wake(&page->asked);
	while ((int32_t)((served = gpf_acquire(&page->served)) - request) < 0) {
		if (!gpf_process_read(process->pid, &now) || !has_page(process->pid)) {
			printf("%s[%d]: ended, which delivers its lines too\n", command,
			       process->pid);
			return;
		}
		/* Twice, as a tracer stops it for a moment at a time. */
		if (now.stopped && was_stopped) {
			fail(process, "is stopped, and will deliver its lines when it goes on");
			return;
		}
		was_stopped = now.stopped;
		gpf_shared_futex_wait(&page->served, served, CHECK_INTERVAL);
	}
	if (page->error == ETIMEDOUT)
		fail(process, "the reader of its lines does not answer");
	else if (page->error)
		fail(process, "cannot write its lines: %s", strerror(page->error));
	else
		printf("%s[%d]: delivered%s\n", command, process->pid,
		       page->journal_lags ? ", but not to the journal: gpuprintfd does not answer" :
					    "");
}

static int visit(const struct gpf_process *process, int fd, const void *unused)
{
	struct gpf_dump_page *page;
	struct stat file;

	(void)unused;
	if (fstat(fd, &file) || file.st_size < (off_t)sizeof(*page))
		return -EPROTO;
	page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return -errno;
	ask(process, page);
	munmap(page, sizeof(*page));
	return 0;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	const struct gpf_memfd_job job = { GPF_DUMP_MEMFD, O_RDWR, visit, NULL };
	int found;
	pid_t pid;

	gpf_next_option(argc, argv, "h", options);
	pid = gpf_process_named(optind < argc ? argv[optind++] : NULL);
	gpf_refuse_the_rest(argc, argv);
	found = gpf_process_visit(pid, &job);
	if (!found)
		gpf_warn("process %d has no flight recorder: either it has not printed yet, or it "
			 "was not started with --full overwrite",
			 pid);
	return found > 0 && !has_failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct gpf_command gpf_dump_command = { "dump",
					      "Have a running process deliver its flight recorder",
					      help, run };
