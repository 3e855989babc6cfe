// SPDX-License-Identifier: MIT
/* The part of doctor's report on programs that start with no wrapper. */
#include "base/door.h"
#include "cli/cli.h"
#include "cli/doctor/doctor.h"
#include "cli/enable/enable.h"
#include "cli/run/run.h"

#define NOT_CAPTURED "a program started now is not captured: "

static void report_enabled(const struct gpf_cli_backend *backend, bool for_user)
{
	gpf_scoped char *why = backend->explain();
	gpf_scoped char *text = gpf_printable(why ?: "", SIZE_MAX);

	if (why) {
		gpf_report(GPF_FAILED, backend->name, NOT_CAPTURED "%s", text);
		gpf_remedy("add the variables too: eval \"$(gpuprintf env --shell)\"");
	} else {
		gpf_report(GPF_FAILED, backend->name,
			   NOT_CAPTURED "%s files for this API are missing or out of date",
			   for_user ? "you have enabled it, but your" :
				      "the machine is enabled, but its");
		gpf_remedy("%s mends them, or says why it cannot",
			   for_user ? "gpuprintf enable --user" : "sudo gpuprintf enable");
	}
}

void gpf_report_capture(const struct gpf_cli_backend *backend, bool captured)
{
	const char *name = backend->name;

	if (captured) {
		gpf_report(GPF_OK, name, "a program started now is captured");
	} else if (backend->no_door) {
		gpf_report(GPF_ABSENT, name, NOT_CAPTURED "%s", backend->no_door);
	} else if (gpf_opted_out()) {
		gpf_report(GPF_ABSENT, name, NOT_CAPTURED GPF_CAPTURE_VARIABLE " opts it out");
	} else if (!access(GPF_MANIFEST, F_OK)) {
		report_enabled(backend, false);
	} else if (gpf_user_is_enabled() && backend->open_user_door) {
		report_enabled(backend, true);
	} else if (gpf_user_is_enabled()) {
		gpf_report(GPF_ABSENT, name,
			   NOT_CAPTURED "you have enabled it, but this shell lacks the variables");
		gpf_remedy("log in again; if that does not help, gpuprintf enable --user");
	} else {
		gpf_report(GPF_ABSENT, name, NOT_CAPTURED "gpuprintf is not enabled");
		gpf_remedy(
			"start it with gpuprintf run; or for every program, gpuprintf enable [--user]");
	}
}
