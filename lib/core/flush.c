// SPDX-License-Identifier: MIT
/* Waiting for the leading reader. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/eventfd.h>

#include <gpuprintf.h>

#include "core/producer.h"

/* Under GPUPRINTF_FULL=drop, how long a flush waits for a reader that is not moving. */
#define DROP_PATIENCE (250 * GPF_MS)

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
static uint64_t sign_of_life(const struct gpf_cursor *cursor)
{
	return gpf_settings()->drop ? gpf_acquire(&cursor->at.seq) : gpf_acquire(&cursor->beat);
}

int gpf_flush_ring(struct gpf_producer *ring)
{
	uint64_t patience = gpf_settings()->drop ? DROP_PATIENCE : GPF_PATIENCE;
	const struct gpf_cursor *cursor = gpf_lead(ring);
	uint64_t life = sign_of_life(cursor), silent = 0, slept = 0, request;

	/* The reader gave stdout back if the ring is idle, and unfinished lines may need it. */
	if (!gpf_acquire(&ring->busy))
		gpf_activate(ring);
	request = __atomic_add_fetch(&ring->map->flush, 1, __ATOMIC_SEQ_CST);
	gpf_kick(ring);
	/* Pairs with the reader's release once its sinks have the text. */
	while (gpf_acquire(&cursor->flushed) < request) {
		uint64_t ns = gpf_clamp(slept / 8, GPF_MS, 50 * GPF_MS), start;

		if (sign_of_life(cursor) != life) {
			life = sign_of_life(cursor);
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
	/* This is where programs redirect stdout, perhaps to the same file opened anew. */
	gpf_release(&ring->ready, false);
	return 0;
}

void gpf_ring_sync(struct gpf_producer *ring, bool concurrent)
{
	uint64_t pos;

	if (!ring->map || !gpf_has_reader(ring, GPF_READER_LOCAL))
		return;
	pos = gpf_mark_load(&gpf_lead(ring)->at).pos;
	if (concurrent ||
	    GPF_TAG_NAMES(gpf_acquire(gpf_tag_at(ring->map, ring->slots, pos)), pos) ||
	    gpf_acquire(&ring->writer.head) > pos ||
	    /* The tag may be a lap ahead, if the reader has moved on since pos was read. */
	    gpf_mark_load(&gpf_lead(ring)->at).pos != pos)
		gpf_flush_ring(ring);
	else if (pos != gpf_acquire(&ring->synced))
		gpf_release(&ring->ready, false);
	gpf_release(&ring->synced, pos);
}

void gpf_flush_host(void)
{
	struct gpf_producer *host = gpf_acquire(&gpf_host_ring);

	if (host && !gpf_settings()->drop)
		gpf_ring_sync(host, false);
	if (__fpending(stdout))
		fflush(stdout);
}

int gpuprintf_flush(void)
{
	int saved = errno, result = 0, cancel;
	struct gpf_producer *ring;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	pthread_rwlock_rdlock(&gpf_rings_lock);
	gpf_for_each_ring(ring)
		result |= gpf_flush_ring(ring);
	pthread_rwlock_unlock(&gpf_rings_lock);
	pthread_setcancelstate(cancel, NULL);
	errno = saved;
	return result;
}
