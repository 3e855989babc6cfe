// SPDX-License-Identifier: MIT
/*
 * The thread that watches over the rings; ring.c starts it. It marks a ring idle once its work is
 * over, and checks on the daemon and the guardian. With nothing pending it sleeps without a timeout.
 */
#include "core/producer.h"

#define TICK (10 * GPF_MS)
/* No writer or reader of a recorder waits for this thread, and a long job should not feel it. */
#define RECORDER_TICK (200 * GPF_MS)
#define ALONE_INTERVAL (50 * GPF_MS)

static uint32_t wakes;
static bool running;

/* A ring goes idle after a whole tick without work, so a run of short launches kicks once. */
static void tend_busy_ring(struct gpf_producer *ring)
{
	uint64_t activity = gpf_activity(ring), before = ring->activity;

	/* The filter and stdout may change while the work goes on. */
	gpf_filter_apply(ring);
	gpf_follow_streams(ring, false);
	ring->activity = activity;
	if ((ring->ops.is_running && ring->ops.is_running(ring->device)) || activity != before)
		return;
	/* A host thread between reserve and commit must find the readers still looking. */
	if (ring->recorder ||
	    gpf_mark_load(&gpf_lead(ring)->at).read >= gpf_acquire(&ring->writer.head))
		gpf_deactivate(ring, activity);
}

static bool is_active(const struct gpf_producer *ring, unsigned int reader)
{
	return gpf_has_reader(ring, reader) &&
	       (gpf_is_busy(ring) || !gpf_is_delivered(ring, reader));
}

/* Returns how long the monitor may sleep. In socket mode a new daemon must be offered the ring. */
static uint64_t tend_daemon(struct gpf_producer *ring, uint64_t now)
{
	bool watch = ring->mode == GPF_IN_SOCKET && is_active(ring, GPF_READER_JOURNAL);

	if (__atomic_exchange_n(&ring->kick_journal, false, __ATOMIC_ACQUIRE) ||
	    (watch && now >= ring->check_daemon_at)) {
		ring->check_daemon_at = now + GPF_CHECK_INTERVAL;
		gpf_call_daemon(ring, false);
	}
	return watch ? ring->check_daemon_at - now : GPF_FOREVER;
}

static void *monitor(void *unused)
{
	for (uint64_t next_tick = 0;;) {
		uint64_t now = gpf_now(CLOCK_MONOTONIC), sleep = GPF_FOREVER;
		bool tick = now >= next_tick, active = false, needs_streams = false,
		     only_recorders = gpf_wants_recorder();
		uint32_t seen = gpf_acquire(&wakes);
		struct gpf_producer *ring;

		if (tick)
			next_tick = now + TICK;
		pthread_rwlock_rdlock(&gpf_rings_lock);
		gpf_for_each_ring(ring) {
			only_recorders &= ring->recorder;
			if (tick && gpf_is_busy(ring))
				tend_busy_ring(ring);
			if (gpf_is_busy(ring))
				sleep = gpf_clamp(next_tick - now, 0, sleep);
			sleep = gpf_clamp(tend_daemon(ring, now), 0, sleep);
			if (is_active(ring, GPF_READER_LOCAL)) {
				gpf_local_heartbeat(ring);
				active = true;
				needs_streams |= gpf_acquire(&ring->to_streams);
			}
		}
		pthread_rwlock_unlock(&gpf_rings_lock);
		sleep = gpf_clamp(gpf_guardian_tend(active, needs_streams), 0, sleep);
		if (only_recorders)
			sleep = gpf_clamp(sleep, RECORDER_TICK, GPF_FOREVER);
		gpf_outputs_report();
		if (gpf_end_if_alone())
			sleep = gpf_clamp(ALONE_INTERVAL, 0, sleep);
		gpf_futex_wait(&wakes, seen, sleep);
	}
	return unused;
}

int gpf_monitor_start(void)
{
	int err;

	pthread_mutex_lock(&gpf_lock);
	err = running ? 0 : gpf_thread_start(NULL, "watch", monitor, NULL);
	running = !err;
	pthread_mutex_unlock(&gpf_lock);
	return err;
}

void gpf_monitor_wake(void)
{
	gpf_futex_wake(&wakes);
}

void gpf_monitor_forget(void)
{
	running = false;
}
