// SPDX-License-Identifier: MIT
/*
 * Has systemd run "gpuprintf enable --refresh" when the dynamic loader's cache changes.
 * Whatever installs, moves or removes a driver then runs ldconfig.
 *
 * A path unit misses every change while the unit that it started runs. So it starts only a relay,
 * which asks for a refresh. That begins once the relay has ended, and the watch is back.
 * Both are stopped with a harmless signal, so a stop or a restart waits for their work to end, up to
 * systemd's usual 90 s.
 */
#include <unistd.h>

#include "cli/enable/enable.h"
#include "cli/enable/ledger.h"
#include "cli/run/run.h"

#define UNITS "/etc/systemd/system"
#define WATCHER "gpuprintf-refresh.path"
#define RELAY "gpuprintf-refresh-relay.service"
#define REFRESHER "gpuprintf-refresh.service"

static const char watcher[] = GPF_MADE_BY "[Unit]\n"
					  "Description=Watch for a new GPU driver, for gpuprintf\n"
					  "Wants=" REFRESHER "\n"
					  "\n"
					  "[Path]\n"
					  "PathChanged=" GPF_LOADER_CACHE "\n"
					  "Unit=" RELAY "\n";

/* "start" would be content with a refresh that is just ending. */
static const char relay[] = GPF_MADE_BY "[Unit]\n"
					"Description=Ask for a refresh of gpuprintf\n"
					"StartLimitIntervalSec=0\n"
					"\n"
					"[Service]\n"
					"Type=oneshot\n"
					"KillSignal=SIGCONT\n"
					"ExecStart=systemctl --no-block restart " REFRESHER "\n";

static const char refresher[] =
	GPF_MADE_BY "[Unit]\n"
		    "Description=Keep gpuprintf in front of the GPU driver\n"
		    "After=" WATCHER " " RELAY "\n"
		    "StartLimitIntervalSec=0\n"
		    "\n"
		    "[Service]\n"
		    "Type=oneshot\n"
		    "KillSignal=SIGCONT\n"
		    "ExecStart=" GPF_ENABLED "/" GPF_ENABLED_COMMAND " enable --refresh\n";

void gpf_want_watcher(void)
{
	if (access(UNITS, F_OK))
		return;
	gpf_want_text(UNITS "/" WATCHER, watcher);
	gpf_want_text(UNITS "/" RELAY, relay);
	gpf_want_text(UNITS "/" REFRESHER, refresher);
	gpf_want_link(UNITS "/paths.target.wants/" WATCHER, "../" WATCHER);
}

bool gpf_has_watcher(void)
{
	return !access(UNITS "/" WATCHER, F_OK);
}

static bool systemctl(const char *verb, const char *unit)
{
	/* This folder exists only on a machine that systemd has booted. */
	return access("/run/systemd/system/", F_OK) ||
	       gpf_call((const char *[]){ "systemctl", verb, unit, NULL });
}

bool gpf_reload_units(void)
{
	return systemctl("daemon-reload", NULL);
}

bool gpf_start_watcher(void)
{
	return systemctl("start", WATCHER);
}

/* One at a time, since each starts the next. */
void gpf_stop_watcher(void)
{
	systemctl("stop", WATCHER);
	systemctl("stop", RELAY);
	systemctl("stop", REFRESHER);
}
