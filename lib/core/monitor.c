// SPDX-License-Identifier: MIT
/*
 * The library's one thread. It parks a ring's readers once its work is over,
 * replaces a local reader that has died, and finds a daemon that has come back.
 * With every ring idle it sleeps without a timeout.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "core/producer.h"

#define TICK (10 * GPF_MS)
#define RETRY_INTERVAL (250 * GPF_MS)
#define ALONE_INTERVAL (50 * GPF_MS)
#define NEVER UINT64_MAX
/* Past this many rings, a lost daemon is noticed only while some ring is busy. */
#define MAX_WATCHED 256

static int wake_fd = -1;
/* Guards each ring's connection to the daemon. */
static pthread_mutex_t daemon_lock = PTHREAD_MUTEX_INITIALIZER;

static bool is_read(const struct gpf_producer *ring, const struct gpf_cursor *cursor)
{
	uint64_t pos = gpf_mark_load(&cursor->at).read;

	return pos >= gpf_acquire(&ring->writer.head) &&
	       !GPF_TAG_NAMES(gpf_acquire(gpf_tag_at(ring->map, ring->slots, pos)), pos);
}

/* A ring goes idle after a whole tick without work, so a run of short launches kicks once. */
static void settle(struct gpf_producer *ring)
{
	uint64_t activity = gpf_activity(ring), before = ring->activity;

	/* Follows a filter and a stdout that change while the work goes on. */
	gpf_filter_apply(ring);
	pthread_mutex_lock(&gpf_lock);
	if (gpf_has_reader(ring, GPF_READER_LOCAL))
		gpf_release(&ring->map->flags, gpf_local_follow());
	pthread_mutex_unlock(&gpf_lock);
	ring->activity = activity;
	if ((ring->ops.in_flight && ring->ops.in_flight(ring->device)) || activity != before)
		return;
	/*
	 * A host thread between reserve and commit must find the readers still
	 * looking, and an unfinished line needs the loan of stdout to last.
	 */
	if (gpf_mark_load(&gpf_lead(ring)->at).pos >= gpf_acquire(&ring->writer.head))
		gpf_deactivate(ring, activity);
}

/*
 * A reader that is blocked in a sink cannot take a new ring, and so cannot beat
 * on it. Its beats on the others show that the new one's writers should wait.
 */
static void vouch_for_reader(void)
{
	static uint64_t last;
	struct gpf_producer *ring;
	uint64_t beats = 0;

	gpf_for_each_ring(ring)
		beats += gpf_acquire(&ring->map->cursor[GPF_READER_LOCAL].beat);
	gpf_for_each_ring(ring) {
		if (beats != last && gpf_has_reader(ring, GPF_READER_LOCAL) &&
		    gpf_acquire(&gpf_lead(ring)->beat) == gpf_acquire(&ring->beat_when_sent)) {
			__atomic_fetch_add(&ring->map->beat, 1, __ATOMIC_RELAXED);
			gpf_release(&ring->vouched, ring->vouched + 1);
		}
	}
	last = beats;
}

static bool needs_daemon(const struct gpf_producer *ring)
{
	return ring->mode == GPF_IN_SOCKET && gpf_has_reader(ring, GPF_READER_JOURNAL);
}

/* Has the daemon got the ring, as far as is known? Hold daemon_lock. */
static bool is_with_daemon(struct gpf_producer *ring)
{
	if (ring->daemon_fd < 0)
		return false;
	if (gpf_daemon_answer(ring))
		return true;
	if (errno == ECONNREFUSED && !gpf_has_reader(ring, GPF_READER_LOCAL)) {
		pthread_mutex_lock(&gpf_lock);
		gpf_local_adopt(ring);
		pthread_mutex_unlock(&gpf_lock);
	}
	return false;
}

void gpf_monitor_hand_over(struct gpf_producer *ring)
{
	int cancel;

	if (ring->mode != GPF_IN_SOCKET)
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	pthread_mutex_lock(&daemon_lock);
	if (!is_with_daemon(ring) && needs_daemon(ring))
		gpf_daemon_offer(ring);
	pthread_mutex_unlock(&daemon_lock);
	pthread_setcancelstate(cancel, NULL);
}

/* Returns how soon it must be called again. */
static uint64_t keep_daemon(struct gpf_producer *ring, uint64_t now)
{
	if (is_with_daemon(ring) || !needs_daemon(ring))
		return NEVER;
	if (!gpf_acquire(&ring->busy) && is_read(ring, &ring->map->cursor[GPF_READER_JOURNAL]))
		return NEVER;
	if (now >= ring->offer_at) {
		ring->offer_at = now + RETRY_INTERVAL;
		if (!gpf_daemon_offer(ring))
			return NEVER;
	}
	return ring->offer_at - now;
}

/* After a failed start, as for want of memory, it is tried again while there is work. */
static bool lacks_reader(void)
{
	struct gpf_producer *ring;

	gpf_for_each_ring(ring)
		if (gpf_local_fd() < 0 && ring->busy && gpf_has_reader(ring, GPF_READER_LOCAL))
			return true;
	return false;
}

static void keep_reader(struct pollfd *watch, uint64_t now)
{
	static uint64_t retry_at;

	pthread_mutex_lock(&gpf_lock);
	*watch = (struct pollfd){ gpf_local_fd(), POLLIN, 0 };
	if (poll(watch, 1, 0) > 0 || (now >= retry_at && lacks_reader())) {
		retry_at = now + RETRY_INTERVAL;
		gpf_local_restart();
		watch->fd = gpf_local_fd();
	}
	pthread_mutex_unlock(&gpf_lock);
}

static void *monitor(void *unused)
{
	uint64_t next_tick = 0;

	for (;;) {
		struct pollfd watch[2 + MAX_WATCHED] = { { wake_fd, POLLIN, 0 } };
		uint64_t now = gpf_now(CLOCK_MONOTONIC), sleep = NEVER;
		bool tick = now >= next_tick;
		struct gpf_producer *ring;
		struct timespec timeout;
		nfds_t count = 2;
		eventfd_t value;

		eventfd_read(wake_fd, &value);
		if (tick)
			next_tick = now + TICK;
		pthread_rwlock_rdlock(&gpf_rings_lock);
		if (tick)
			vouch_for_reader();
		gpf_for_each_ring(ring) {
			if (tick && gpf_acquire(&ring->busy))
				settle(ring);
			if (gpf_acquire(&ring->busy))
				sleep = gpf_clamp(next_tick - now, 0, sleep);
			if (ring->mode != GPF_IN_SOCKET)
				continue;
			pthread_mutex_lock(&daemon_lock);
			sleep = gpf_clamp(keep_daemon(ring, now), 0, sleep);
			if (count < GPF_ARRAY_SIZE(watch))
				watch[count++] = (struct pollfd){ ring->daemon_fd, POLLIN, 0 };
			pthread_mutex_unlock(&daemon_lock);
		}
		pthread_rwlock_unlock(&gpf_rings_lock);
		keep_reader(&watch[1], now);
		if (gpf_end_if_alone())
			sleep = gpf_clamp(ALONE_INTERVAL, 0, sleep);
		timeout = gpf_timespec(sleep);
		ppoll(watch, count, sleep == NEVER ? NULL : &timeout, NULL);
	}
	return unused;
}

int gpf_monitor_start(void)
{
	pthread_t thread;
	sigset_t all, old;
	int err;

	if (wake_fd >= 0)
		return 0;
	wake_fd = gpf_own_fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
	if (wake_fd < 0)
		return -errno;
	/* The program's signals are for its own threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&thread, NULL, monitor, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err) {
		gpf_close(&wake_fd);
		return -err;
	}
	pthread_setname_np(thread, "gpuprintf");
	pthread_detach(thread);
	return 0;
}

void gpf_monitor_wake(void)
{
	eventfd_write(wake_fd, 1);
}

void gpf_monitor_forget(void)
{
	pthread_mutex_init(&daemon_lock, NULL);
	gpf_close(&wake_fd);
}
