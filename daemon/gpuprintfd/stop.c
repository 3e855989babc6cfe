// SPDX-License-Identifier: MIT
/*
 * Stopping. A ring in socket mode whose producer has ended will not be offered
 * to the next daemon, and systemd's store outlasts only a restart. So the daemon
 * first works on as usual until those rings are drained; then its workers stop,
 * each between two batches; then journald reads what is left.
 */
#include "daemon.h"

#include <systemd/sd-daemon.h>

#include "log.h"

#define DRAIN_TIME (10 * GPFD_SECOND)

void gpfd_stop_begin(struct gpfd *daemon)
{
	sd_notify(false, "STOPPING=1");
	daemon->stop_at = gpfd_now() + DRAIN_TIME;
	/* Later rings are not waited for, or a series of short programs would never let it stop. */
	daemon->stop_token = daemon->last_token;
}

/* Returns true if there is a ring to wait for. With @report, names them all. */
static bool find_orphans(struct gpfd *daemon, bool report)
{
	struct gpfd_user *user;
	struct gpfd_ring *ring;

	LIST_FOREACH(user, &daemon->users, link) {
		TAILQ_FOREACH(ring, &user->rings, link) {
			if (ring->mode != GPF_MODE_SOCKET || !gpfd_ring_is_orphan(ring))
				continue;
			if (report)
				gpfd_log_limited(
					"process %u of user %u has ended with lines perhaps unread, which only a restart by systemd keeps",
					ring->author.owner.identity.pid, user->uid);
			else if (ring->token <= daemon->stop_token)
				return true;
		}
	}
	return false;
}

static void stop_workers(struct gpfd *daemon)
{
	struct gpfd_user *user;

	daemon->stopping = true;
	gpfd_listener_stop(daemon);
	gpfd_module_stop(daemon);
	LIST_FOREACH(user, &daemon->users, link)
		gpfd_worker_update(user);
}

bool gpfd_stop_step(struct gpfd *daemon)
{
	struct gpfd_user *user;
	uint64_t now = gpfd_now();

	if (!daemon->stopping) {
		/* Not at every turn of the loop: it costs a call for each ring. */
		if (now < daemon->stop_checked + GPFD_STOP_POLL)
			return false;
		daemon->stop_checked = now;
		if (now < daemon->stop_at && find_orphans(daemon, false))
			return false;
		stop_workers(daemon);
	}
	LIST_FOREACH(user, &daemon->users, link)
		if (user->worker.pid || user->reports_due)
			return false;
	/* journald finds an entry's unit by its sender's pid, so outlive the queue. */
	if (!gpfd_journal_is_drained(&daemon->journal))
		return false;
	find_orphans(daemon, true);
	return true;
}
