// SPDX-License-Identifier: MIT
/* Enables and disables capture for the whole machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/socket.h>

#include "cli/enable/front.h"
#include "cli/enable/ledger.h"
#include "cli/run/front.h"
#include "cli/run/run.h"
#include "core/guardian.h"

#define LIBRARY "lib/libgpuprintf.so.0"
#define MAX_PASSES 5

/* A file of this installation, with no links in its name; or NULL. */
static char *installed(const char *name)
{
	gpf_scoped char *path = gpf_sprintf("%s/%s", gpf_install_dir(), name);

	return realpath(path, NULL);
}

/* Every user's programs will run this code, and root's too. */
static bool is_fit(const char *name)
{
	gpf_scoped char *path = installed(name);
	gpf_scoped char *unsafe = path ? gpf_unsafe_part(path, true) : NULL;

	if (!path)
		gpf_warn("this installation has no %s: %s", name, strerror(errno));
	else if (unsafe)
		gpf_warn(
			"every program would load code through %s, so all must be able to read it, "
			"and only root to change it; install gpuprintf elsewhere, or use --user",
			unsafe);
	else if (strpbrk(path, "$\r\n"))
		gpf_warn("a loader cannot open %s, whose name has a dollar sign or a newline",
			 path);
	else
		return true;
	return false;
}

static bool are_fit(const struct gpf_front *fronts)
{
	for (; fronts->file; fronts++) {
		gpf_scoped char *name = gpf_sprintf("lib/gpuprintf/%s", fronts->file);

		if (!is_fit(name))
			return false;
	}
	return true;
}

static bool is_installation_fit(void)
{
	return is_fit(GPF_ENABLED_COMMAND) && is_fit(LIBRARY) &&
	       is_fit("lib/gpuprintf/" GPF_FRONT_FILE) &&
	       is_fit("lib/gpuprintf/" GPF_OPENCL_PLUGIN) &&
	       is_fit("lib/gpuprintf/" GPF_VULKAN_PLUGIN) &&
	       is_fit("lib/gpuprintf/" GPF_ROCR_PLUGIN) &&
	       is_fit("lib/gpuprintf/" GPF_GUARDIAN_PROGRAM) && are_fit(gpf_intel_fronts);
}

static void want_installed(const char *name)
{
	gpf_scoped char *path = gpf_sprintf(GPF_ENABLED "/%s", name), *target = installed(name);

	gpf_want_link(path, target ?: "");
}

/* Returns what to tell the user. */
static char *open_doors(void)
{
	char *report;
	size_t size;
	FILE *out = gpf_must(open_memstream(&report, &size));

	gpf_unwant("/");
	want_installed(GPF_ENABLED_COMMAND);
	want_installed(LIBRARY);
	gpf_want_watcher();
	for (const struct gpf_cli_backend *backend = gpf_cli_backends; backend->name; backend++) {
		gpf_scoped char *result = backend->open_door ? backend->open_door() : NULL;

		if (result)
			fprintf(out, "%-8s%s\n", backend->name, result);
	}
	return gpf_must(fclose(out) ? NULL : report);
}

static bool is_root(const char *command)
{
	if (geteuid())
		gpf_warn("only root can %s capture for the machine; use sudo, or --user", command);
	return !geteuid();
}

static bool close_doors(void)
{
	gpf_unwant("/");
	for (const struct gpf_cli_backend *backend = gpf_cli_backends; backend->name; backend++)
		if (backend->close_door)
			backend->close_door();
	gpf_discard_cache_draft();
	return gpf_ledger_close();
}

bool gpf_enable_system(bool refresh)
{
	gpf_scoped char *report = NULL;
	uint64_t before;
	int passes = 0;

	if (!is_root("enable") || !is_installation_fit())
		return false;
	if (!gpf_ledger_open(GPF_MANIFEST, !refresh))
		return !gpf_ledger_failed();
	gpf_discard_cache_draft();
	/* A new cache may have another driver. */
	do {
		before = gpf_cache_version();
		free(report);
		report = open_doors();
	} while (!gpf_ledger_failed() && gpf_cache_version() != before && ++passes < MAX_PASSES);
	if (gpf_ledger_failed()) {
		/* What worked before is left as it is. */
		if (gpf_ledger_is_new())
			close_doors();
		return false;
	}
	if (!gpf_ledger_close())
		return false;
	if (refresh)
		return true;
	printf("%sBut for any limits above, this holds for every program that starts from now on.\n",
	       report);
	if (access(GPF_SOCKET_PATH, F_OK))
		puts("gpuprintfd is not running, so no lines reach the journal; see gpuprintf doctor.");
	return gpf_reload_units() && gpf_start_watcher();
}

bool gpf_disable_system(void)
{
	bool has_units = gpf_has_watcher(), done;

	if (access(GPF_MANIFEST, F_OK)) {
		puts("Capture is not enabled for the machine.");
		return true;
	}
	if (!is_root("disable"))
		return false;
	/* Before taking the lock, which a refresh may be waiting for. */
	if (has_units)
		gpf_stop_watcher();
	done = gpf_ledger_open(GPF_MANIFEST, false) ? close_doors() : !gpf_ledger_failed();
	if (has_units)
		gpf_reload_units();
	if (done)
		puts("The machine no longer captures programs that start from now on.");
	return done;
}
