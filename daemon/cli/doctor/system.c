// SPDX-License-Identifier: MIT
/* The parts that an administrator installs: module, daemon and journal. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-journal.h>

#include "cli/cli.h"
#include "cli/daemon.h"
#include "cli/doctor/doctor.h"
#include "cli/log/journal.h"
#include "cli/probe/probe.h"
#include "cli/systemd.h"

#define JOURNAL_PATIENCE (10 * GPF_SECOND)
#define JOURNAL_POLL (100 * GPF_MS)

#define UDEV_REMEDY \
	"install 60-gpuprintf.rules, then: sudo udevadm trigger /sys/class/misc/gpuprintf*"

/* pip installs neither the daemon nor the module, so there may be nothing to start. */
static bool has_daemon(void)
{
	gpf_scoped char *own = gpf_sprintf("%s/bin/gpuprintfd", gpf_install_dir());

	return !access(own, X_OK) || !access("/usr/bin/gpuprintfd", X_OK) ||
	       !access("/usr/local/bin/gpuprintfd", X_OK);
}

const char *gpf_check_module(void)
{
	int fd = open(GPF_DEVICE_PATH, O_RDWR | O_CLOEXEC), err = errno;

	if (fd < 0 && err != EACCES && err != EPERM && access("/sys/module/gpuprintf", F_OK)) {
		gpf_report(GPF_ABSENT, "module", "gpuprintf.ko is not loaded");
		if (has_daemon())
			gpf_remedy(
				"to keep lines while gpuprintfd is down: sudo modprobe gpuprintf");
		return "the module is not loaded";
	}
	gpf_report(GPF_OK, "module", "gpuprintf.ko is loaded");
	if (fd >= 0) {
		close(fd);
		gpf_report(GPF_OK, "device", "you may use " GPF_DEVICE_PATH);
		return NULL;
	}
	gpf_report(err == ENOENT ? GPF_ABSENT : GPF_FAILED, "device", GPF_DEVICE_PATH ": %s",
		   strerror(err));
	gpf_remedy(err == EACCES ? UDEV_REMEDY :
				   "give this container or sandbox the device " GPF_DEVICE_PATH);
	return "the module's device cannot be opened";
}

const char *gpf_check_daemon(void)
{
	gpf_scoped char *path = gpf_printable(gpf_daemon_socket(), SIZE_MAX);
	struct gpf_rings rings = { 0 };
	int err = gpf_daemon_rings(&rings);

	free(rings.items);
	if (!err) {
		gpf_report(GPF_OK, "daemon", "gpuprintfd answers at %s", path);
		return NULL;
	}
	if (err == -ENOENT && !has_daemon() && !strcmp(path, GPF_SOCKET_PATH)) {
		gpf_report(GPF_ABSENT, "daemon",
			   "gpuprintfd is not installed; only the journal needs it and the module");
		gpf_remedy("to keep lines without it: gpuprintf run --output stdout,json:PATH");
		return "there is no daemon";
	}
	if (err == -ENOENT || err == -ECONNREFUSED) {
		gpf_report(GPF_ABSENT, "daemon", "nothing listens at %s", path);
		gpf_remedy("to log to the journal: sudo systemctl enable --now gpuprintfd");
		return "gpuprintfd is not running";
	}
	gpf_report(GPF_FAILED, "daemon", "%s: %s", path, strerror(-err));
	gpf_remedy(err == -EACCES ? "let everyone write to that socket, and enter its folder" :
				    "see why: systemctl status gpuprintfd");
	return "gpuprintfd does not answer";
}

struct search {
	struct gpf_stage stage;
	bool found;
};

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	((struct search *)stage)->found |= !strcmp(line->text, GPF_PROBE_LINE);
}

static void flush(struct gpf_stage *stage)
{
	(void)stage;
}

static bool find_line(pid_t sender, uint64_t since)
{
	uint64_t deadline = gpf_now(CLOCK_MONOTONIC) + JOURNAL_PATIENCE;
	struct search search = { .stage = { .put = put, .flush = flush } };
	struct timespec pause = gpf_timespec(JOURNAL_POLL);
	gpf_scoped char *pid = gpf_sprintf("%d", sender);
	struct gpf_query query = GPF_QUERY_INIT;

	query.selection.names[GPF_PID] = (struct gpf_names){ &pid, 1 };
	query.selection.since = since;
	query.lines = query.losses = &search.stage;
	query.quiet = true;
	while (!search.found && gpf_now(CLOCK_MONOTONIC) < deadline) {
		nanosleep(&pause, NULL);
		gpf_query_run(&query);
	}
	return search.found;
}

static bool can_read_journal(void)
{
	sd_journal *journal = NULL;
	uint64_t bytes = 0;

	if (sd_journal_open(&journal, SD_JOURNAL_LOCAL_ONLY) >= 0)
		sd_journal_get_usage(journal, &bytes);
	sd_journal_close(journal);
	return bytes;
}

/* The daemon's socket may answer while the module's rings go unread. */
static bool daemon_lacks_control(void)
{
	struct stat control;

	return !stat(GPF_CONTROL_PATH, &control) && !control.st_uid && !(control.st_mode & 066);
}

void gpf_check_journal(pid_t sender, uint64_t since)
{
	enum gpf_finding trouble = sender ? GPF_FAILED : GPF_ABSENT;

	if (!sender && !has_daemon()) {
		gpf_report(GPF_ABSENT, "journal", "no line reaches it without the daemon");
	} else if (!gpf_has_libsystemd()) {
		gpf_report(GPF_ABSENT, "journal", "it cannot be read here without " GPF_LIBSYSTEMD);
		gpf_remedy("in a container, read the lines outside it; or use --output json:PATH");
	} else if (sender && find_line(sender, since)) {
		gpf_report(GPF_OK, "journal", "the line arrived, and you may read it");
	} else if (access(GPF_JOURNALD_SOCKET, F_OK) && !can_read_journal()) {
		gpf_report(GPF_ABSENT, "journal", "journald is not running here");
		gpf_remedy("in a container, read the lines outside it; or use --output file:PATH");
	} else if (!can_read_journal()) {
		gpf_report(trouble, "journal", "there is no journal file that you may read");
		gpf_remedy(
			"to read your own lines: sudo mkdir -p /var/log/journal; sudo journalctl --flush");
		gpf_remedy("or to read everyone's, join the group systemd-journal");
	} else if (sender) {
		gpf_report(GPF_FAILED, "journal", "the line did not arrive within 10 s");
		gpf_remedy(daemon_lacks_control() ?
				   UDEV_REMEDY :
				   "see why: systemctl status gpuprintfd systemd-journald");
	} else {
		gpf_report(GPF_OK, "journal", "you may read it, but no new line will reach it");
	}
}
