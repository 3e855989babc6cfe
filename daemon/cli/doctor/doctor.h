/* SPDX-License-Identifier: MIT */
/* What the files of "gpuprintf doctor" share. */
#ifndef GPF_CLI_DOCTOR_DOCTOR_H
#define GPF_CLI_DOCTOR_DOCTOR_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The column where a finding's text starts. */
#define GPF_REPORT_INDENT 16

enum gpf_finding {
	GPF_OK,
	GPF_ABSENT, /* something that gpuprintf can do without */
	GPF_FAILED,
};

/* doctor.c: one line of the report, and what to do about the last one. */
void gpf_report(enum gpf_finding finding, const char *subject, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void gpf_remedy(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* system.c. The first two return why the library cannot use the thing, or NULL. */
const char *gpf_check_module(void);
const char *gpf_check_daemon(void);
/* @sender has sent a line to the journal since @since, unless it is 0. */
void gpf_check_journal(pid_t sender, uint64_t since);

/* trial.c: what came of running gpuprintf-probe. */
struct gpf_trial {
	pid_t pid;
	uint32_t mode; /* GPF_MODE_* of its first ring, or 0 */
	bool absent;
	bool finished;
	bool cut_short; /* it hung, or died of a signal */
	char output[16 << 10];
};

/* @wrapped is as under "gpuprintf run"; otherwise the probe starts as any program would. */
void gpf_try(const char *what, bool wrapped, struct gpf_trial *trial);
/* Did a line come through a ring, and none natively? */
bool gpf_was_captured(const struct gpf_trial *trial);
/* Reports on each device, with @remedy for one that fails. Returns whether all passed. */
bool gpf_report_trial(const char *subject, struct gpf_trial *trial, const char *remedy);

/* capture.c: says whether a program that starts now is captured, and if not, why. */
struct gpf_cli_backend;
void gpf_report_capture(const struct gpf_cli_backend *backend, bool captured);

#endif
