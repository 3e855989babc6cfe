// SPDX-License-Identifier: MIT
/* Waits until a ring's lines are on the outputs: after a wait for the GPU, at exit, and on request. */
#include "core/copies.h"
#include "core/producer.h"

/* Under GPUPRINTF_FULL=drop, how long a flush waits for a reader that is not moving. */
#define DROP_PATIENCE (250 * GPF_MS)

/* Changes while the reader is worth waiting for. */
static uint64_t sign_of_life(struct gpf_producer *ring)
{
	if (gpf_settings()->drop)
		return gpf_acquire(&gpf_lead(ring)->at.seq);
	gpf_local_heartbeat(ring);
	return gpf_acquire(&gpf_lead(ring)->beat);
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
	gpf_kick_lead(ring);
	/* The daemon does not look at a recorder of its own accord. */
	if (ring->recorder && gpf_has_reader(ring, GPF_READER_LOCAL))
		gpf_call_daemon(ring, gpf_acquire(&gpf_exiting));
	return request;
}

static int await_flush(struct gpf_producer *ring, uint64_t request)
{
	uint64_t patience = gpf_settings()->drop ? DROP_PATIENCE : GPF_PATIENCE;
	uint64_t life = sign_of_life(ring), silent = 0, slept = 0;

	for (;;) {
		/* The daemon cannot wake this thread, so it is polled. */
		uint64_t ns = gpf_has_reader(ring, GPF_READER_LOCAL) ?
				      50 * GPF_MS :
				      gpf_clamp(slept / 4, 50 * GPF_US, 50 * GPF_MS);
		uint32_t seen = gpf_acquire(&ring->woken);
		uint64_t start, now_life;

		/* Pairs with the reader's release once its sinks have the text. */
		if (gpf_acquire(&gpf_lead(ring)->flushed) >= request)
			return 0;
		now_life = sign_of_life(ring);
		if (now_life != life) {
			life = now_life;
			silent = 0;
		}
		/* A reader that was given up on is not waited for again until it shows life. */
		if (silent >= patience || gpf_acquire(&ring->given_up) == life + 1) {
			gpf_release(&ring->given_up, life + 1);
			return -ETIMEDOUT;
		}
		start = gpf_now(CLOCK_MONOTONIC);
		gpf_futex_wait(&ring->woken, seen, ns);
		/* At most what was asked for: time that this process spent stopped is not silence. */
		ns = gpf_clamp(gpf_now(CLOCK_MONOTONIC) - start, 0, ns);
		silent += ns;
		slept += ns;
	}
}

static int flush_ring(struct gpf_producer *ring, unsigned int omit)
{
	gpf_keep_errno();
	uint32_t held;
	int err, cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (ring->recorder)
		gpf_recorder_before_flush(ring);
	/* Even for a ring with no lines for them: the reader may be stuck on another ring's. */
	held = gpf_streams_begin_wait();
	err = await_flush(ring, request_flush(ring, omit));
	gpf_streams_end_wait(held);
	gpf_outputs_report();
	pthread_setcancelstate(cancel, NULL);
	return err;
}

/* Far quicker than the reader's search, which has to cover the whole ring. */
static bool may_have_gap(const struct gpf_producer *ring, uint64_t pos, uint64_t head)
{
	while (pos < head) {
		uint64_t tag = gpf_acquire(gpf_tag_at(ring->map, ring->slots, pos));

		if (!GPF_TAG_NAMES(tag, pos) || !GPF_TAG_SLOTS(tag))
			return true;
		pos += GPF_TAG_SLOTS(tag);
	}
	return false;
}

bool gpf_ring_has_gap(const struct gpf_producer *ring, uint64_t head)
{
	return may_have_gap(ring, gpf_mark_load(&gpf_lead(ring)->at).read, head);
}

/* May the ring hold anything that its local reader has not delivered? */
static bool needs_flush(struct gpf_producer *ring, unsigned int *omit)
{
	uint64_t head, read;

	if (!gpf_is_ours(ring) || !gpf_has_reader(ring, GPF_READER_LOCAL) ||
	    !(gpf_acquire(&ring->to_streams) || gpf_client->nfiles || ring->listener.hear ||
	      (gpf_tap_flags() && gpf_acquire(&ring->is_read))))
		return false;
	if (ring->recorder)
		return gpf_acquire(&ring->map->closed) ||
		       (gpf_acquire(&gpf_exiting) && !gpf_is_delivered(ring, GPF_READER_LOCAL));
	head = gpf_acquire(&ring->writer.head);
	read = gpf_mark_load(&gpf_lead(ring)->at).read;
	/* Any other host thread may be in mid-record. */
	if (may_have_gap(ring, read, head))
		*omit &= ~GPF_OMIT_SEARCH;
	return head > read || !(*omit & GPF_OMIT_SEARCH) ||
	       !gpf_is_delivered(ring, GPF_READER_LOCAL);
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
			   omit | (ring->ops.is_running(ring->device) ? GPF_OMIT_UNFINISHED : 0));
}

void gpf_ring_sync(struct gpf_producer *ring, bool concurrent)
{
	if (!concurrent)
		gpf_release(&ring->settled, gpf_acquire(&ring->launches));
	gpf_drain(ring, concurrent ? GPF_OMIT_UNFINISHED : GPF_OMIT_SEARCH);
}

void gpf_drain_host(void)
{
	struct gpf_producer *host = gpf_acquire(&gpf_host_ring);

	if (host && !gpf_settings()->drop)
		gpf_drain(host, GPF_OMIT_SEARCH | GPF_OMIT_UNFINISHED);
}

static int drain_rings(bool collect)
{
	struct gpf_producer *ring;
	int err = 0, cancel;

	gpf_process_check();
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	pthread_rwlock_rdlock(&gpf_rings_lock);
	gpf_for_each_ring(ring) {
		if (collect && ring->ops.collect)
			ring->ops.collect(ring->device);
		if (gpf_acquire(&ring->is_read))
			err = flush_ring(ring, 0) ?: err;
	}
	pthread_rwlock_unlock(&gpf_rings_lock);
	pthread_setcancelstate(cancel, NULL);
	return err;
}

int gpf_drain_all(void)
{
	return drain_rings(true);
}

int gpf_drain_without_drivers(void)
{
	return drain_rings(false);
}

int gpf_flush_rings(void)
{
	int saved = errno, err = gpf_drain_all();

	err = gpf_take_error() ?: err;
	errno = -err ?: saved;
	return err ? -1 : 0;
}
