// SPDX-License-Identifier: MIT
/*
 * Keeps shaders supplied with room. A thread does their polling while work runs (see state.h), and
 * a submission is held back until there is room for it. The state may be across a bus, where a
 * load takes a microsecond, so it is seldom read.
 */
#include "base/futex.h"
#include "base/thread.h"
#include "vulkan/callback.h"
#include "vulkan/ring.h"

#define SHORTEST_SLEEP (20 * GPF_US)
#define LONGEST_SLEEP (4 * GPF_MS)
/* How long a submission waits for an earlier one, which may in turn be waiting for the program. */
#define TURN_PATIENCE GPF_SECOND

/* The ring that shaders write. */
static struct gpf_ring *records(const struct gpf_vk_device *device)
{
	return device->ring->records.mapping;
}

static uint64_t sleep_after(uint64_t quiet_ns)
{
	return gpf_clamp(quiet_ns / 8, SHORTEST_SLEEP, LONGEST_SLEEP);
}

/* A watchdog counts all of a submission's waits, however brief each is. */
static bool has_waited_too_long(const struct gpf_vk_device *device)
{
	const struct gpf_vk_ring *ring = device->ring;

	for (unsigned int i = 0; device->target.patience && i < ring->nqueues; i++)
		if (ring->queues[i].pending &&
		    ring->feed.waited - ring->queues[i].waited_before >= device->target.patience)
			return true;
	return false;
}

/* Brings the state up to date. @wanted says that someone is short of room. Hold the lock. */
static void update(struct gpf_vk_device *device, bool wanted)
{
	struct gpf_vk_feed *feed = &device->ring->feed;
	struct gpf_ring *real = gpf_ring_map(feed->ring);
	uint64_t now = gpf_now(CLOCK_MONOTONIC);
	/* Pairs with the reader's release: it has copied the slots before the tail. */
	uint64_t tail = gpf_acquire(&records(device)->tail), beat = gpf_acquire(&real->beat);
	bool moved = tail != feed->tail, silent;

	/* Time that this process spent stopped is not the reader's silence. */
	if (moved || beat != feed->beat)
		feed->silence = 0;
	else if (wanted)
		feed->silence += gpf_clamp(now - feed->fed_at, 0, 2 * LONGEST_SLEEP);
	/* A relay asks for room in the real ring by itself. */
	if (wanted && !moved && !device->base.relayed)
		gpf_ring_ask_for_room(feed->ring, tail);

	silent = feed->silence >= feed->patience || has_waited_too_long(device) ||
		 gpf_acquire(&feed->stopping) || gpf_acquire(&device->ring->lost);
	if (moved)
		gpf_release(&gpf_vk_writer(device)->tail, tail);
	/* After a move too, since a shader may have set it. */
	if (moved || silent != feed->silent)
		gpf_release(&gpf_vk_writer(device)->silent, silent);
	/* A trickle of lines is not worth waking often for. */
	if (moved && (wanted || tail - feed->tail >= device->target.slots / 16))
		feed->flood_at = now;
	feed->tail = tail;
	feed->beat = beat;
	gpf_release(&feed->silent, silent);
	feed->fed_at = now;
}

/* Shaders have waited if they ran out of room since the last turn. Returns ns to sleep. */
static uint64_t take_turn(struct gpf_vk_device *device)
{
	struct gpf_vk_feed *feed = &device->ring->feed;
	bool full = gpf_acquire(&gpf_vk_writer(device)->polling) > feed->tail;
	uint64_t now = gpf_now(CLOCK_MONOTONIC);

	if (full && !feed->silent && device->target.full == GPF_SPV_WAIT) {
		feed->waited += now - feed->turn_at;
		/* A relay counts its own waits there. */
		if (!device->base.relayed)
			gpf_release(&gpf_ring_map(feed->ring)->waited, feed->waited);
	}
	feed->turn_at = now;
	update(device, full);
	return sleep_after(feed->fed_at - feed->flood_at);
}

/* Patience returns when the submission that used it up has ended, so that must be noticed soon. */
static void poll_if_silent(struct gpf_vk_device *device)
{
	if (gpf_acquire(&device->ring->feed.silent))
		gpf_device_is_running(&device->base);
}

static void *run(void *data)
{
	struct gpf_vk_device *device = data;
	struct gpf_vk_ring *ring = device->ring;
	struct gpf_vk_feed *feed = &ring->feed;

	for (;;) {
		uint32_t seen = gpf_acquire(&feed->wakes);
		uint64_t sleep;

		if (gpf_acquire(&feed->stopping))
			return NULL;
		poll_if_silent(device);
		pthread_mutex_lock(&ring->lock);
		/* It parks only after a whole turn with no work, so a run of submissions wakes it once. */
		feed->parked = !feed->pending && !feed->submitted;
		feed->submitted = false;
		sleep = feed->pending ? take_turn(device) :
			feed->parked  ? GPF_FOREVER :
					LONGEST_SLEEP;
		pthread_mutex_unlock(&ring->lock);
		gpf_futex_wait(&feed->wakes, seen, sleep);
	}
}

int gpf_vk_feed_start(struct gpf_vk_device *device, struct gpf_producer *ring,
		      const struct gpf_writer *writer)
{
	struct gpf_vk_feed *feed = &device->ring->feed;
	int error;

	if (device->base.recorder)
		return 0;
	feed->ring = ring;
	feed->holds_back = !(writer->flags & GPF_WRITER_DROP);
	feed->patience = writer->patience;
	/* Until some have ended, any submission may need all the room that there is. */
	feed->appetite = device->target.full == GPF_SPV_DROP ? writer->slots : 0;
	error = gpf_thread_start(&feed->thread, "feed", run, device);
	feed->started = !error;
	return error;
}

void gpf_vk_feed_stop(struct gpf_vk_device *device)
{
	struct gpf_vk_feed *feed = &device->ring->feed;

	if (!feed->started || __atomic_exchange_n(&feed->stopping, true, __ATOMIC_SEQ_CST))
		return;
	gpf_futex_wake(&feed->wakes);
	pthread_join(feed->thread, NULL);
	gpf_release(&gpf_vk_writer(device)->silent, 1);
}

/* The writers' head. With no record at the tail the ring is empty, or as good as. */
static uint64_t find_head(const struct gpf_vk_device *device)
{
	uint64_t tail = device->ring->feed.tail;

	if (!GPF_TAG_NAMES(gpf_acquire(gpf_tag_at(records(device), device->target.slots, tail)),
			   tail) &&
	    gpf_acquire(&records(device)->tail) == tail)
		return tail;
	return gpf_acquire(&gpf_vk_writer(device)->head);
}

/*
 * It rises at once to what submissions have lately taken, and falls by half in a round. A round
 * outlasts all that were in flight when it began, as their records may have been counted before.
 */
static void learn_appetite(struct gpf_vk_feed *feed, uint64_t head)
{
	uint64_t each = (gpf_clamp(head, feed->head, UINT64_MAX) - feed->head) / feed->ended;

	if (feed->ended > feed->round) {
		feed->appetite /= 2;
		feed->head = head;
		feed->ended = 0;
		feed->round = feed->pending;
	}
	feed->appetite = gpf_clamp(feed->appetite, each, UINT64_MAX);
}

enum obstacle {
	NONE,
	READER, /* the ring is mostly full */
	EARLIER_WORK, /* it may soon be */
};

static enum obstacle find_obstacle(struct gpf_vk_device *device, bool wanted)
{
	struct gpf_vk_feed *feed = &device->ring->feed;
	uint64_t half = device->target.slots / 2, head, used;

	update(device, wanted);
	if (!feed->holds_back || feed->silence >= GPF_PATIENCE || gpf_acquire(&device->ring->lost))
		return NONE;
	head = find_head(device);
	used = head - feed->tail;
	if (feed->ended && device->target.full == GPF_SPV_DROP)
		learn_appetite(feed, head);
	if (used > half)
		return READER;
	/* Once the feed has stopped at exit, nothing learns that work has ended. */
	if (!feed->pending || feed->may_block || feed->stalled || gpf_acquire(&feed->stopping))
		return NONE;
	return used + feed->pending * feed->appetite > half ? EARLIER_WORK : NONE;
}

void gpf_vk_feed_make_room(struct gpf_vk_device *device)
{
	struct gpf_vk_ring *ring = device->ring;
	uint64_t slept = 0, slept_for_turn = 0;
	enum obstacle obstacle = NONE;

	while (ring->feed.started) {
		uint64_t ns = sleep_after(slept);

		poll_if_silent(device);
		pthread_mutex_lock(&ring->lock);
		ring->feed.stalled |= slept_for_turn >= TURN_PATIENCE;
		obstacle = find_obstacle(device, obstacle == READER);
		pthread_mutex_unlock(&ring->lock);
		if (obstacle == NONE)
			return;
		/* A flush lets the reader have stdout, even if this thread has locked it. */
		if (obstacle == READER)
			gpf_vk_attend_sync(device, false);
		usleep((useconds_t)(ns / GPF_US));
		slept += ns;
		if (gpf_device_is_running(&device->base) && obstacle == EARLIER_WORK)
			slept_for_turn += ns;
	}
}

void gpf_vk_feed_begin(const struct gpf_vk_fence *fence)
{
	struct gpf_vk_ring *ring = fence->device->ring;
	struct gpf_vk_feed *feed = &ring->feed;
	bool parked;

	pthread_mutex_lock(&ring->lock);
	if (!fence->queue->pending++)
		fence->queue->waited_before = feed->waited;
	if (!feed->pending++)
		feed->turn_at = feed->fed_at;
	feed->may_block += fence->may_block;
	parked = feed->parked;
	feed->parked = false;
	feed->submitted = true;
	pthread_mutex_unlock(&ring->lock);
	if (parked)
		gpf_futex_wake(&feed->wakes);
}

void gpf_vk_feed_end(const struct gpf_vk_fence *fence)
{
	struct gpf_vk_ring *ring = fence->device->ring;
	struct gpf_vk_feed *feed = &ring->feed;

	pthread_mutex_lock(&ring->lock);
	fence->queue->pending--;
	fence->queue->waited_before = feed->waited;
	feed->pending--;
	feed->may_block -= fence->may_block;
	feed->ended++;
	feed->stalled = false;
	pthread_mutex_unlock(&ring->lock);
}

uint64_t gpf_vk_count_drops(struct gpf_vk_device *device)
{
	__u64 *cell = (__u64 *)((char *)records(device) + GPF_DROPS_OFFSET);
	__u64 stored = gpf_acquire(cell), total;

	if (!stored)
		return 0;
	total = gpf_acquire(&gpf_vk_writer(device)->drops[0]);
	while (stored < total && !__atomic_compare_exchange_n(cell, &stored, total, false,
							      __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
	return total;
}
