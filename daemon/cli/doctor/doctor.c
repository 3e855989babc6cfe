// SPDX-License-Identifier: MIT
/* gpuprintf doctor: tries each part, in the order in which a line needs them. */
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/doctor/doctor.h"
#include "cli/run/run.h"
#include "cli/status/rings.h"
#include "core/guardian.h"
#include "core/settings.h"

#define REINSTALL "install gpuprintf again, whole"

static const char help[] =
	"[OPTION]\n"
	"Sends a line from the host and from each GPU, and says how to mend what fails.\n"
	"Says, for each API, whether a program that starts now is captured.\n"
	"\n"
	"      --no-gpu  leave the GPUs alone\n"
	"      --amdgpu  instead, have each AMD GPU write to a ring through libdrm\n";

static bool failed, absent;

void gpf_report(enum gpf_finding finding, const char *subject, const char *format, ...)
{
	static const char *const words[] = { "ok", "--", "FAIL" }, *const colours[] = { "32", "2",
											"1;31" };
	va_list args;

	if (gpf_wants_colour())
		printf("\033[%sm%-6s\033[0m", colours[finding], words[finding]);
	else
		printf("%-6s", words[finding]);
	printf("%-*s", GPF_REPORT_INDENT - 6, subject);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	failed |= finding == GPF_FAILED;
	absent |= finding == GPF_ABSENT;
}

void gpf_remedy(const char *format, ...)
{
	va_list args;

	printf("%*s-> ", GPF_REPORT_INDENT, "");
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
}

/* @mode is what the library picked. The reasons come from doctor's own checks. */
static void report_mode(uint32_t mode, const char *no_module, const char *no_daemon)
{
	static const char *const chosen = "GPUPRINTF_MODE says so";
	enum gpf_mode first = gpf_settings()->first_mode;

	if (first != GPF_IN_MODULE)
		no_module = chosen;
	if (mode == GPF_MODE_MODULE && no_daemon)
		gpf_report(GPF_OK, "mode", "module; the journal's lines wait there for gpuprintfd");
	else if (mode == GPF_MODE_MODULE)
		gpf_report(GPF_OK, "mode", "module, the library's first choice");
	else if (mode == GPF_MODE_SOCKET || first == GPF_IN_PRIVATE)
		gpf_report(GPF_OK, "mode", "%s, as %s", gpf_mode_name(mode),
			   no_module ?: "the module refused a ring");
	else
		gpf_report(GPF_OK, "mode", "private, as %s and %s",
			   no_module == chosen ? "GPUPRINTF_MODE passes over the module" :
			   no_module	       ?:
						 "the module refused a ring",
			   no_daemon ?: "gpuprintfd refused a ring");
}

static void check_host(struct gpf_trial *trial)
{
	const char *no_module = gpf_check_module(), *no_daemon = gpf_check_daemon();
	uint64_t start = gpf_now(CLOCK_REALTIME) - GPF_SECOND;
	bool sent;

	gpf_try("host", false, trial);
	if (trial->mode)
		report_mode(trial->mode, no_module, no_daemon);
	sent = gpf_report_trial("host", trial, REINSTALL);
	gpf_check_journal(sent && !no_daemon && trial->mode != GPF_MODE_PRIVATE ? trial->pid : 0,
			  start);
}

/* The library does without the guardian in silence, so no trial would show that it is missing. */
static void check_guardian(void)
{
	gpf_scoped char *path = gpf_sprintf("%s/" GPF_GUARDIAN_PROGRAM, gpf_private_dir());

	if (!access(path, X_OK))
		return;
	gpf_report(GPF_FAILED, "guardian",
		   "%s: %s; a program's last lines would not survive a kill", path,
		   strerror(errno));
	gpf_remedy(REINSTALL);
}

static void check_backend(const struct gpf_cli_backend *backend, struct gpf_trial *trial)
{
	gpf_scoped char *module = gpf_sprintf("/sys/module/%s", backend->driver ?: "");
	bool captured, has_verdict;

	if (!backend->driver) {
		gpf_try(backend->name, false, trial);
		captured = gpf_was_captured(trial);
		/* A hang or a crash tells nothing about capture, and another trial would hide it. */
		if (!captured && trial->cut_short) {
			gpf_report_trial(backend->name, trial, backend->advice);
			return;
		}
		if (!captured && backend->capture)
			gpf_try(backend->name, true, trial);
		/* If a kernel runs uncaptured even with the variables, no door is to blame. */
		has_verdict = !trial->finished || gpf_was_captured(trial);
		gpf_report_trial(backend->name, trial, backend->advice);
		if (!trial->absent && has_verdict)
			gpf_report_capture(backend, captured);
	} else if (access(module, F_OK)) {
		gpf_report(GPF_ABSENT, backend->name, "the driver is not loaded");
	} else {
		gpf_report(GPF_OK, backend->name, "the driver is loaded");
		gpf_remedy("%s", backend->advice);
		gpf_report_capture(backend, false);
	}
}

/* A program of its own, so that only it needs libdrm. */
static int check_amdgpu(void)
{
	gpf_scoped char *path = gpf_sprintf("%s/amdgpu-check", gpf_private_dir());

	execl(path, path, NULL);
	gpf_warn("%s: %s; pip does not install it, and make needs libdrm's headers for it", path,
		 strerror(errno));
	return EXIT_FAILURE;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "no-gpu", no_argument, NULL, 'n' },
		{ "amdgpu", no_argument, NULL, 'a' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static struct gpf_trial trial;
	int option = gpf_next_option(argc, argv, "h", options);

	gpf_refuse_the_rest(argc, argv);
	if (option == 'a')
		return check_amdgpu();
	setlinebuf(stdout);
	signal(SIGCHLD, SIG_DFL);
	if (!gpf_settings_valid()) {
		gpf_report(GPF_FAILED, "settings", "a GPUPRINTF_ variable has a bad value");
		gpf_remedy("correct or unset it; see ENVIRONMENT in gpuprintf(1)");
	}
	/* The trials do without these three. */
	if (!gpf_settings()->journal)
		gpf_report(GPF_ABSENT, "settings",
			   "GPUPRINTF_OUTPUT keeps your lines from the journal");
	if (*gpf_settings()->filter)
		gpf_report(GPF_ABSENT, "settings", "GPUPRINTF_FILTER hides some of your lines");
	if (gpf_settings()->overwrite)
		gpf_report(
			GPF_ABSENT, "settings",
			"GPUPRINTF_FULL holds your lines back until a dump or the program's end");
	check_host(&trial);
	check_guardian();
	for (size_t i = 0; option != 'n' && gpf_cli_backends[i].name; i++)
		check_backend(&gpf_cli_backends[i], &trial);
	if (failed)
		return EXIT_FAILURE;
	printf("\nAll is well%s.\n",
	       absent ? "; the rows marked \"--\" are notes, not failures" : "");
	return EXIT_SUCCESS;
}

const struct gpf_command gpf_doctor_command = {
	"doctor", "Check the module, the daemon, the journal and each GPU", help, run
};
