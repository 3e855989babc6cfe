// SPDX-License-Identifier: MIT
/* Runs gpuprintf-probe with a prefix on its lines, and reads what it says. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cli/cli.h"
#include "cli/doctor/doctor.h"
#include "cli/probe/probe.h"
#include "cli/run/run.h"
#include "cli/status/rings.h"

/* How long the probe may print nothing: a driver may be waking its GPU, or compiling. */
#define PATIENCE_MS 60000

static _Noreturn void become_probe(const char *what, bool wrapped, int channel)
{
	char *path = gpf_sprintf("%s/" GPF_PROBE_PROGRAM, gpf_private_dir());

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(channel, fd);
	/* The prefix tells a line that went through a ring from a native one. */
	gpf_set_variable("GPUPRINTF_PREFIX", "1");
	unsetenv("GPUPRINTF_OUTPUT");
	unsetenv("GPUPRINTF_FILTER");
	unsetenv("GPUPRINTF_FULL");
	if (wrapped)
		gpf_add_plugins(path);
	execl(path, path, what, NULL);
	gpf_warn("%s: %s", path, strerror(errno));
	_exit(EXIT_FAILURE);
}

/* Collects the probe's output. Returns false on a timeout. */
static bool listen_to(int channel, struct gpf_trial *trial)
{
	struct pollfd watch = { channel, POLLIN, 0 };
	size_t length = 0;

	while (!trial->finished) {
		ssize_t size;

		if (!TEMP_FAILURE_RETRY(poll(&watch, 1, PATIENCE_MS)))
			return false;
		/* Leave room for add_note(). */
		size = read(channel, trial->output + length, sizeof(trial->output) - 256 - length);
		if (size <= 0)
			break;
		length += (size_t)size;
		trial->finished = strstr(trial->output, "\n" GPF_PROBE_DONE "\n");
	}
	return true;
}

static uint32_t mode_of(pid_t pid)
{
	struct gpf_rings rings = { 0 };
	struct gpf_process process;
	uint32_t mode;

	if (gpf_process_read(pid, &process))
		gpf_add_own_rings(&rings, &process);
	mode = rings.count ? rings.items[0].mode : 0;
	free(rings.items);
	return mode;
}

static void add_note(struct gpf_trial *trial, const char *what, const char *why)
{
	size_t length = strlen(trial->output);

	snprintf(trial->output + length, sizeof(trial->output) - length, "\n%s: %s\n", what, why);
}

void gpf_try(const char *what, bool wrapped, struct gpf_trial *trial)
{
	int pair[2], status = 0;
	bool answered;

	memset(trial, 0, sizeof(*trial));
	fflush(stdout);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) || (trial->pid = fork()) < 0) {
		add_note(trial, "cannot start a process", strerror(errno));
		return;
	}
	if (!trial->pid)
		become_probe(what, wrapped, pair[1]);
	close(pair[1]);
	answered = listen_to(pair[0], trial);
	trial->mode = mode_of(trial->pid);
	close(pair[0]);
	if (!answered) {
		/* It is not waited for: it may be stuck in a driver. */
		kill(trial->pid, SIGKILL);
		trial->cut_short = true;
		add_note(trial, "the test program hung", "nothing came for a minute");
		return;
	}
	waitpid(trial->pid, &status, 0);
	trial->absent = WIFEXITED(status) && WEXITSTATUS(status) == GPF_PROBE_ABSENT;
	trial->cut_short = WIFSIGNALED(status) && !trial->finished;
	if (trial->cut_short)
		add_note(trial, "the test program died", strsignal(WTERMSIG(status)));
}

bool gpf_was_captured(const struct gpf_trial *trial)
{
	if (strstr(trial->output, "\n" GPF_PROBE_TAKEN_OVER "\n"))
		return true;
	return strstr(trial->output, " " GPF_PROBE_LINE) &&
	       !strstr(trial->output, "\n" GPF_PROBE_LINE);
}

struct device {
	const char *name;
	bool captured, native, usable;
	char *complaints;
};

static bool report_device(const char *subject, struct device *device, const char *remedy)
{
	gpf_scoped char *name = gpf_printable(device->name, SIZE_MAX);
	const char *colon = *name ? ": " : "";

	if (device->captured)
		gpf_report(GPF_OK, subject, "%s%sa line arrived on stdout", name, colon);
	else if (device->usable)
		gpf_report(GPF_OK, subject, "%s%sthe runtime suits; no kernel was run", name,
			   colon);
	else
		gpf_report(GPF_FAILED, subject, "%s%s%s", name, colon,
			   device->native ? "its printf was not captured" : "no line arrived");
	fputs(device->complaints ?: "", stdout);
	if (!device->captured && !device->usable)
		gpf_remedy("%s", remedy);
	free(device->complaints);
	return device->captured || device->usable;
}

static void add_complaint(struct device *device, const char *line)
{
	gpf_scoped char *before = device->complaints, *text = gpf_printable(line, SIZE_MAX);

	device->complaints = gpf_sprintf("%s%*s%s\n", before ?: "", GPF_REPORT_INDENT, "", text);
}

bool gpf_report_trial(const char *subject, struct gpf_trial *trial, const char *remedy)
{
	struct device device = { .name = "" };
	char *rest = trial->output, *line;
	bool passed = true;

	if (trial->absent) {
		gpf_scoped char *why = gpf_printable(rest, strcspn(rest, "\n"));

		gpf_report(GPF_ABSENT, subject, "%s", why);
		return true;
	}
	while ((line = strsep(&rest, "\n"))) {
		if (!strncmp(line, GPF_PROBE_DEVICE, strlen(GPF_PROBE_DEVICE))) {
			if (*device.name) {
				passed &= report_device(subject, &device, remedy);
				device = (struct device){ 0 };
			}
			device.name = line + strlen(GPF_PROBE_DEVICE);
		} else if (strstr(line, GPF_PROBE_LINE)) {
			*(*line == '[' ? &device.captured : &device.native) = true;
		} else if (!strcmp(line, GPF_PROBE_USABLE)) {
			device.usable = true;
		} else if (*line && strcmp(line, GPF_PROBE_DONE) != 0 &&
			   strcmp(line, GPF_PROBE_TAKEN_OVER) != 0) {
			add_complaint(&device, line);
		}
	}
	return report_device(subject, &device, remedy) && passed;
}
