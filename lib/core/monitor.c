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
#define OFFER_INTERVAL (250 * GPF_MS)
#define NEVER UINT64_MAX
/* Past this many rings, a lost daemon is noticed only while some ring is busy. */
#define MAX_WATCHED 256

static int wake_fd = -1;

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

	gpf_filter_apply(ring);
	ring->activity = activity;
	if ((ring->ops.in_flight && ring->ops.in_flight(ring->device)) || activity != before)
		return;
	/* A host thread between reserve and commit must find the readers still looking. */
	if (gpf_mark_load(&gpf_lead(ring)->at).read >= gpf_acquire(&ring->writer.head))
		gpf_deactivate(ring, activity);
}

/* Returns how soon it must be called again. */
static uint64_t keep_daemon(struct gpf_producer *ring, uint64_t now)
{
	if (ring->daemon_fd >= 0 && gpf_daemon_answer(ring, false))
		return NEVER;
	if (!gpf_acquire(&ring->busy) && is_read(ring, &ring->map->cursor[GPF_READER_JOURNAL]))
		return NEVER;
	if (now >= ring->offer_at) {
		ring->offer_at = now + OFFER_INTERVAL;
		if (!gpf_daemon_offer(ring))
			return NEVER;
	}
	return ring->offer_at - now;
}

static void keep_reader(struct pollfd *watch)
{
	pthread_mutex_lock(&gpf_lock);
	*watch = (struct pollfd){ gpf_local_fd(), POLLIN, 0 };
	if (poll(watch, 1, 0) > 0) {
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
		keep_reader(&watch[1]);
		pthread_rwlock_rdlock(&gpf_rings_lock);
		gpf_for_each_ring(ring) {
			if (tick && gpf_acquire(&ring->busy))
				settle(ring);
			if (gpf_acquire(&ring->busy))
				sleep = gpf_clamp(next_tick - now, 0, sleep);
			if (ring->mode != GPF_IN_SOCKET)
				continue;
			sleep = gpf_clamp(keep_daemon(ring, now), 0, sleep);
			if (count < GPF_ARRAY_SIZE(watch))
				watch[count++] = (struct pollfd){ ring->daemon_fd, POLLIN, 0 };
		}
		pthread_rwlock_unlock(&gpf_rings_lock);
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
	gpf_close(&wake_fd);
}
