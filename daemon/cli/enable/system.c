// SPDX-License-Identifier: MIT
/* Enables and disables capture for the whole machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <gpuprintf/socket.h>
#include <systemd/sd-daemon.h>

#include "cli/enable/enable.h"
#include "cli/enable/ledger.h"
#include "cli/run/front.h"
#include "cli/run/run.h"
#include "core/guardian.h"

#define COMMAND "bin/gpuprintf"
#define LIBRARY "lib/libgpuprintf.so.0"
#define UNITS "/etc/systemd/system"
#define WATCHER "gpuprintf-refresh.path"
#define REFRESHER "gpuprintf-refresh.service"
#define MAX_PASSES 5

/* Whatever installs, moves or removes a driver then runs ldconfig. */
static const char watcher[] = GPF_MADE_BY "[Unit]\n"
					  "Description=Watch for a new GPU driver, for gpuprintf\n"
					  "Wants=" REFRESHER "\n"
					  "\n"
					  "[Path]\n"
					  "PathChanged=" GPF_LOADER_CACHE "\n";

static const char refresher[] =
	GPF_MADE_BY "[Unit]\n"
		    "Description=Keep gpuprintf in front of the GPU driver\n"
		    "StartLimitIntervalSec=0\n"
		    "\n"
		    "[Service]\n"
		    "Type=oneshot\n"
		    "ExecStart=" GPF_ENABLED "/" COMMAND " enable --refresh\n";

/* A file of this installation, with no links in its name; or NULL. */
static char *installed(const char *name)
{
	gpf_scoped char *path = gpf_sprintf("%s/../../%s", gpf_private_dir(), name);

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
	return is_fit(COMMAND) && is_fit(LIBRARY) && is_fit("lib/gpuprintf/" GPF_FRONT_FILE) &&
	       is_fit("lib/gpuprintf/" GPF_OPENCL_PLUGIN) &&
	       is_fit("lib/gpuprintf/" GPF_ROCR_PLUGIN) &&
	       is_fit("lib/gpuprintf/" GPF_GUARDIAN_PROGRAM) && are_fit(gpf_intel_fronts);
}

static void want_installed(const char *name)
{
	gpf_scoped char *path = gpf_sprintf(GPF_ENABLED "/%s", name), *target = installed(name);

	gpf_want_link(path, target ?: "");
}

static void want_units(void)
{
	if (access(UNITS, F_OK))
		return;
	gpf_want_text(UNITS "/" WATCHER, watcher);
	gpf_want_text(UNITS "/" REFRESHER, refresher);
	gpf_want_link(UNITS "/paths.target.wants/" WATCHER, "../" WATCHER);
}

/* The cache is replaced, never rewritten. */
static uint64_t cache_version(void)
{
	struct stat file = { 0 };

	stat(GPF_LOADER_CACHE, &file);
	return file.st_ino ^ (uint64_t)file.st_ctim.tv_nsec << 32;
}

/* Returns what to tell the user. */
static char *open_doors(void)
{
	char *report;
	size_t size;
	FILE *out = gpf_must(open_memstream(&report, &size));

	gpf_unwant("/");
	want_installed(COMMAND);
	want_installed(LIBRARY);
	want_units();
	for (const struct gpf_cli_backend *backend = gpf_cli_backends; backend->name; backend++) {
		gpf_scoped char *result = backend->open_door ? backend->open_door() : NULL;

		if (result)
			fprintf(out, "%-8s%s\n", backend->name, result);
	}
	return gpf_must(fclose(out) ? NULL : report);
}

static bool systemctl(const char *verb, const char *unit, const char *another)
{
	return sd_booted() <= 0 ||
	       gpf_call((const char *[]){ "systemctl", verb, unit, another, NULL });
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
	/* systemd does not watch the cache while a refresh runs. */
	do {
		before = cache_version();
		free(report);
		report = open_doors();
	} while (!gpf_ledger_failed() && cache_version() != before && ++passes < MAX_PASSES);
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
	return systemctl("daemon-reload", NULL, NULL) && systemctl("start", WATCHER, NULL);
}

bool gpf_disable_system(void)
{
	bool has_units = !access(UNITS "/" WATCHER, F_OK), done;

	if (access(GPF_MANIFEST, F_OK)) {
		puts("Capture is not enabled for the machine.");
		return true;
	}
	if (!is_root("disable"))
		return false;
	/* Before taking the lock, which a refresh may be waiting for. */
	if (has_units)
		systemctl("stop", WATCHER, REFRESHER);
	done = gpf_ledger_open(GPF_MANIFEST, false) ? close_doors() : !gpf_ledger_failed();
	if (has_units)
		systemctl("daemon-reload", NULL, NULL);
	if (done)
		puts("The machine no longer captures programs that start from now on.");
	return done;
}
