// SPDX-License-Identifier: MIT
/*
 * The program's dealings with the daemon: offering it a ring, kicking it, and how long it is waited
 * for. The functions that take "data" are jobs: see descriptors.h.
 */
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>

#include "core/guardian.h"
#include "core/notice.h"
#include "core/offer.h"
#include "core/producer.h"
#include "reader/patience.h"

/* An answer within this time is the price of a ring, and no stall. */
#define USUAL_ANSWER (10 * GPF_MS)
/* What a journal that nobody named may cost a process in all. */
#define INVITED_LIMIT (30 * GPF_SECOND)
#define UNINVITED_LIMIT GPF_SECOND
#define REFUSED "gpuprintfd refused a ring (%.*s); carrying on without the journal"

static struct gpf_patience patience;
/* Only for jobs. A process may open many rings, but is told once and waits in vain once. */
static bool told_of_refusal, told_of_outage, told_of_stranding, waited_in_vain;

struct gpf_patience *gpf_journal_patience(void)
{
	if (gpf_settings()->journal_named)
		return NULL;
	gpf_release(&patience.limit, gpf_is_uninvited() ? UNINVITED_LIMIT : INVITED_LIMIT);
	return &patience;
}

void gpf_journal_forget(void)
{
	patience = (struct gpf_patience){ 0 };
	told_of_outage = told_of_stranding = waited_in_vain = false;
}

static int offer(struct gpf_producer *ring)
{
	const struct gpf_settings *settings = gpf_settings();
	int fd = gpf_offer_connect(settings->socket, settings->journal_named ? GPF_OFFER_WAIT : 0);

	if (fd >= 0)
		fd = gpf_offer_send(fd, ring->slots,
				    (int[]){ ring->fd, ring->kick_fd, ring->wake_fd });
	if (fd < 0)
		return fd;
	ring->daemon_fd = fd;
	return 0;
}

/* Closes the daemon's connection if it is over. Returns whether the daemon refused the ring. */
static bool is_refused(struct gpf_producer *ring)
{
	struct gpf_reply reply;

	if (!gpf_offer_is_over(ring->daemon_fd, &reply))
		return false;
	if (reply.error && gpf_is_uninvited() && !gpf_settings()->journal_named)
		told_of_refusal = told_of_refusal ||
				  gpf_notice(REFUSED, (int)sizeof(reply.reason), reply.reason);
	else if (reply.error)
		gpf_job_warn(&told_of_refusal, REFUSED, (int)sizeof(reply.reason), reply.reason);
	gpf_close(&ring->daemon_fd);
	return reply.error;
}

/* The daemon can tell who a process is only while it lives, and a refusal is best known at once. */
static void await_answer(const struct gpf_producer *ring)
{
	struct pollfd answer = { ring->daemon_fd, POLLIN, 0 };
	uint64_t start = gpf_now(CLOCK_MONOTONIC), limit = GPF_OFFER_WAIT, waited;

	if (gpf_journal_patience())
		limit = gpf_clamp(waited_in_vain ? 0 : gpf_patience_for_answer(&patience),
				  USUAL_ANSWER, limit);
	waited_in_vain = !TEMP_FAILURE_RETRY(poll(&answer, 1, (int)(limit / GPF_MS)));
	/* The ring that the journal fell behind on may be closed, and so never catch up. */
	if (!waited_in_vain)
		gpf_release(&patience.renewed, true);
	waited = gpf_now(CLOCK_MONOTONIC) - start;
	if (waited > USUAL_ANSWER)
		gpf_patience_spend(&patience, waited);
}

/* Returns 1 if the daemon refuses the ring. */
static int join_daemon(void *data)
{
	struct gpf_producer *ring = data;
	int err = offer(ring);

	/* A socket that is dead or full: there is a daemon, which gets the ring once it is back. */
	if ((err == -ECONNREFUSED || err == -EAGAIN) && gpf_journal_patience()) {
		gpf_patience_give_up(&patience);
		return 0;
	}
	if (err)
		return err;
	await_answer(ring);
	return is_refused(ring);
}

/* The program is leaving lines that no daemon has. Its guardian may die before it can say so. */
static void tell_of_stranding(void)
{
	char text[128] = GPF_STRANDED;
	bool sent;

	if (told_of_stranding)
		return;
	if (gpf_guardian_will_outlast())
		snprintf(
			text, sizeof(text),
			"gpuprintfd is not running; the last lines wait up to %d s for it, and are "
			"lost if their container or job ends",
			GPF_HOLD_SECONDS);
	sent = gpf_notice("%s", text);
	told_of_stranding = !gpf_settings()->journal_named && (sent || gpf_is_uninvited());
	gpf_job_warn(&told_of_stranding, "%s", text);
}

/* Now, as a kill of the whole cgroup would leave nobody to tell of the loss. */
static void tell_of_outage(void)
{
	told_of_outage = told_of_outage ||
			 gpf_notice("gpuprintfd is not running; lines wait for it in this process");
}

struct kick {
	struct gpf_producer *ring;
	bool last;
};

static int kick_daemon(void *data)
{
	const struct kick *kick = data;
	struct gpf_producer *ring = kick->ring;
	uint64_t now = gpf_now(CLOCK_MONOTONIC);
	bool refused = ring->daemon_fd >= 0 && is_refused(ring);

	/* A daemon that has died or restarted is offered the ring again. */
	if (ring->mode == GPF_IN_SOCKET && ring->daemon_fd < 0 && !refused &&
	    (now >= ring->offer_at || kick->last)) {
		ring->offer_at = now + GPF_CHECK_INTERVAL / 2;
		if (!offer(ring))
			gpf_guardian_follow_offer(ring);
		else if (!gpf_is_delivered(ring, GPF_READER_JOURNAL))
			(kick->last ? tell_of_stranding : tell_of_outage)();
	}
	eventfd_write(ring->kick_fd, 1);
	return refused;
}

/* The ring was for the journal alone, so its lines go to stdout from where the daemon stopped. */
static void read_locally(struct gpf_producer *ring)
{
	struct gpf_ring *map = ring->map;

	pthread_mutex_lock(&gpf_lock);
	if (!gpf_has_reader(ring, GPF_READER_LOCAL)) {
		map->cursor[GPF_READER_LOCAL].at = map->cursor[GPF_READER_JOURNAL].at;
		gpf_release(&ring->to_streams, true);
		gpf_release(&map->info.readers, 1u << GPF_READER_LOCAL);
		gpf_release(&ring->readers, 1u << GPF_READER_LOCAL);
		gpf_local_add(ring);
		gpf_guardian_add(ring);
	}
	pthread_mutex_unlock(&gpf_lock);
}

void gpf_call_daemon(struct gpf_producer *ring, bool last)
{
	if (gpf_has_reader(ring, GPF_READER_JOURNAL) &&
	    gpf_with_descriptors(kick_daemon, &(struct kick){ ring, last }) > 0)
		read_locally(ring);
}

bool gpf_journal_join(struct gpf_producer *ring, int error)
{
	const struct gpf_settings *settings = gpf_settings();
	bool is_private = settings->first_mode == GPF_IN_PRIVATE;
	const char *subject = is_private ? "GPUPRINTF_MODE" :
			      error	 ? "a ring to share" :
					   settings->socket;

	error = is_private ? -ENOTSUP : error ?: gpf_with_descriptors(join_daemon, ring);
	if (error < 0 && settings->journal_named)
		gpf_warn_once("GPUPRINTF_OUTPUT: no journal (%s: %s)%s", subject,
			      is_private ? "private" : strerror(-error),
			      gpf_has_reader(ring, GPF_READER_LOCAL) ? "" : "; writing to stdout");
	return !error;
}
