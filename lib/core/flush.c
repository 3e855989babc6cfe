// SPDX-License-Identifier: MIT
/* Waiting for the leading reader. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/eventfd.h>

#include "core/copies.h"
#include "core/producer.h"

/* Under GPUPRINTF_FULL=drop, how long a flush waits for a reader that is not moving. */
#define DROP_PATIENCE (250 * GPF_MS)
/* Host calls that wait for a prompt stdout: this many at once, and then one in each interval. */
#define PACE_BURST 1000
#define PACE_INTERVAL GPF_MS

void gpf_await_reader(struct gpf_producer *ring, uint64_t ns)
{
	struct pollfd wake = { ring->wake_fd, POLLIN, 0 };
	struct timespec timeout = gpf_timespec(ns);
	eventfd_t count;

	/* One of several waiters may take the signal; the others have their timeouts. */
	if (ppoll(&wake, 1, &timeout, NULL) > 0)
		eventfd_read(ring->wake_fd, &count);
}

/* Changes while the reader is worth waiting for. */
static uint64_t sign_of_life(const struct gpf_producer *ring)
{
	const struct gpf_cursor *cursor = gpf_lead(ring);

	if (gpf_settings()->drop)
		return gpf_acquire(&cursor->at.seq);
	return gpf_acquire(&cursor->beat) + gpf_acquire(&ring->vouched);
}

/* The reader sees only the latest request, so that must cover any that it has not served. */
static uint64_t request_flush(struct gpf_producer *ring, unsigned int omit)
{
	__u64 last = gpf_acquire(&ring->map->flush), request;

	do {
		bool served = gpf_acquire(&gpf_lead(ring)->flushed) >= last;

		request = (last | (GPF_FLUSH_STEP - 1)) + 1 + (served ? omit : omit & last);
	} while (!__atomic_compare_exchange_n(&ring->map->flush, &last, request, false,
					      __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE));
	gpf_kick(ring);
	return request;
}

static int await_flush(struct gpf_producer *ring, uint64_t request)
{
	uint64_t patience = gpf_settings()->drop ? DROP_PATIENCE : GPF_PATIENCE;
	uint64_t life = sign_of_life(ring), silent = 0, slept = 0;

	/* Pairs with the reader's release once its sinks have the text. */
	while (gpf_acquire(&gpf_lead(ring)->flushed) < request) {
		uint64_t ns = gpf_clamp(slept / 8, GPF_MS, 50 * GPF_MS), start;

		/* The reader gives stdout back when the ring is idle, and may need it again. */
		if (!gpf_acquire(&ring->busy))
			gpf_activate(ring);
		if (sign_of_life(ring) != life) {
			life = sign_of_life(ring);
			silent = 0;
		}
		/* A reader that was given up on is not waited for again until it stirs. */
		if (silent >= patience || gpf_acquire(&ring->given_up) == life + 1) {
			gpf_release(&ring->given_up, life + 1);
			return -1;
		}
		start = gpf_now(CLOCK_MONOTONIC);
		gpf_await_reader(ring, ns);
		/* At most what was asked for: time that this process spent stopped is not silence. */
		ns = gpf_clamp(gpf_now(CLOCK_MONOTONIC) - start, 0, ns);
		silent += ns;
		slept += ns;
	}
	return 0;
}

static int flush_ring(struct gpf_producer *ring, unsigned int omit)
{
	int saved = errno, result, cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	result = await_flush(ring, request_flush(ring, omit));
	/* This is where programs redirect stdout, perhaps to the same file opened anew. */
	if (!result)
		gpf_release(&ring->ready, false);
	pthread_setcancelstate(cancel, NULL);
	errno = saved;
	return result;
}

/* May the ring hold anything that its local reader has not delivered? */
static bool needs_flush(struct gpf_producer *ring, unsigned int *omit)
{
	const struct gpf_marks *marks;
	struct gpf_mark mark;
	uint64_t pos, seq;

	if (!ring->map || !gpf_has_reader(ring, GPF_READER_LOCAL))
		return false;
	marks = &gpf_lead(ring)->at;
	seq = gpf_acquire(&marks->seq);
	mark = gpf_mark_load(marks);
	pos = *omit & GPF_OMIT_UNFINISHED ? mark.read : mark.pos;
	/* Any other host thread may be in mid-record. */
	if (gpf_acquire(&ring->writer.head) > pos)
		*omit &= ~GPF_OMIT_SEARCH;
	if (mark.read != gpf_acquire(&ring->synced)) {
		gpf_release(&ring->ready, false);
		gpf_release(&ring->synced, mark.read);
	}
	return !(*omit & GPF_OMIT_SEARCH) ||
	       GPF_TAG_NAMES(gpf_acquire(gpf_tag_at(ring->map, ring->slots, pos)), pos) ||
	       (!(*omit & GPF_OMIT_UNFINISHED) && gpf_acquire(&gpf_lead(ring)->loose)) ||
	       /* The tag may be a lap ahead, if the reader has moved on since pos was read. */
	       gpf_acquire(&marks->seq) != seq;
}

void gpf_drain(struct gpf_producer *ring, unsigned int omit)
{
	if (needs_flush(ring, &omit))
		flush_ring(ring, omit);
}

void gpf_ring_sync_in_order(struct gpf_producer *ring)
{
	unsigned int omit = GPF_OMIT_SEARCH;

	if (needs_flush(ring, &omit))
		flush_ring(ring,
			   omit | (ring->ops.in_flight(ring->device) ? GPF_OMIT_UNFINISHED : 0));
}

void gpf_ring_sync(struct gpf_producer *ring, bool concurrent)
{
	if (!concurrent)
		gpf_release(&ring->settled, gpf_acquire(&ring->launches));
	gpf_drain(ring, concurrent ? GPF_OMIT_UNFINISHED : GPF_OMIT_SEARCH);
}

void gpf_keep_pace(struct gpf_producer *ring)
{
	/* Each wait costs tens of microseconds, so a flood is let through without. */
	static uint64_t spent_until;
	uint64_t start = gpf_now(CLOCK_MONOTONIC);
	uint64_t spent = gpf_clamp(gpf_acquire(&spent_until), start, UINT64_MAX);

	if (spent > start + PACE_BURST * PACE_INTERVAL)
		return;
	gpf_drain(ring, GPF_OMIT_SEARCH | GPF_OMIT_UNFINISHED);
	gpf_release(&spent_until, spent + PACE_INTERVAL + (gpf_now(CLOCK_MONOTONIC) - start));
}

void gpf_flush_host(void)
{
	struct gpf_producer *host = gpf_acquire(&gpf_host_ring);

	if (host && !gpf_settings()->drop)
		gpf_drain(host, GPF_OMIT_SEARCH | GPF_OMIT_UNFINISHED);
	if (__fpending(stdout))
		fflush(stdout);
}

int gpf_flush_rings(void)
{
	struct gpf_producer *ring;
	int saved = errno, result = 0, cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	pthread_rwlock_rdlock(&gpf_rings_lock);
	gpf_for_each_ring(ring) {
		if (ring->ops.collect)
			ring->ops.collect(ring->device);
		result |= flush_ring(ring, 0);
	}
	pthread_rwlock_unlock(&gpf_rings_lock);
	pthread_setcancelstate(cancel, NULL);
	errno = saved;
	return result;
}
