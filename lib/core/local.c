// SPDX-License-Identifier: MIT
/*
 * The program's reader thread. It runs the reader core (lib/reader/) on each ring that has local
 * outputs, and writes to them through outputs.c.
 */
#include <stdlib.h>

#include "core/producer.h"
#include "reader/reader.h"

struct local {
	struct gpf_reader reader;
	struct gpf_producer *ring;
	struct local *next;
};

static struct local *locals; /* the thread's own */
static struct local *added; /* that it has yet to take */
static uint32_t kicks;
static struct gpf_sink *all_sinks, *file_sinks;
static struct gpf_pool *pool; /* NULL until the thread runs */

void gpf_local_kick(struct gpf_producer *ring)
{
	gpf_release(&ring->kick_local, true);
	gpf_futex_wake(&kicks);
}

static void wake_producer(struct gpf_reader *reader)
{
	gpf_futex_wake(&((struct local *)reader)->ring->woken);
}

static void take_added(void)
{
	for (struct local *local = __atomic_exchange_n(&added, NULL, __ATOMIC_ACQUIRE), *next;
	     local; local = next) {
		next = local->next;
		local->next = locals;
		locals = local;
	}
}

/* Sinks change only between turns, when no other thread is formatting for them. */
static void follow_tap(struct local *local)
{
	struct gpf_reader *reader = &local->reader;
	struct gpf_sink *sinks = gpf_tap_sinks(
		local->ring, local->ring->to_streams ? all_sinks : file_sinks, file_sinks);

	/* The new sinks may not take the kind of text that is being held back. */
	if (sinks != reader->sinks && gpf_lines_force(reader, GPF_NEVER, GPF_NEVER))
		gpf_commit_batch(reader, false);
	/* With no sinks it formats nothing, but still frees space if the journal stalls. */
	reader->sinks = sinks;
}

/* Gives a turn to each ring that is due one. Returns when the next is. */
static uint64_t serve_rings(void)
{
	uint64_t due = GPF_NEVER;

	for (struct local **link = &locals, *local; (local = *link);) {
		struct gpf_reader *reader = &local->reader;
		uint64_t now = gpf_now(CLOCK_MONOTONIC);

		if (__atomic_exchange_n(&local->ring->kick_local, false, __ATOMIC_ACQUIRE))
			reader->due = reader->active_at = now;
		if (reader->due <= now) {
			follow_tap(local);
			gpf_reader_serve(reader, pool);
		}
		if (reader->finished) {
			*link = local->next;
			gpf_reader_destroy(reader);
			gpf_put(local->ring);
			free(local);
			continue;
		}
		due = gpf_clamp(reader->due, 0, due);
		link = &local->next;
	}
	return due;
}

static void *read_rings(void *unused)
{
	gpf_guardian_watch_reader();
	for (;;) {
		uint32_t seen = gpf_acquire(&kicks);
		uint64_t due, now;

		take_added();
		due = serve_rings();
		now = gpf_now(CLOCK_MONOTONIC);
		if (due > now)
			gpf_futex_wait(&kicks, seen, due == GPF_NEVER ? GPF_FOREVER : due - now);
	}
	return unused;
}

static int start_thread(void *unused)
{
	return gpf_thread_start(NULL, "read", read_rings, unused);
}

static int start(void)
{
	int err = -ENOMEM;

	all_sinks = gpf_outputs_start(&file_sinks);
	pool = gpf_pool_new(gpf_pool_useful_threads());
	/* It gets its creator's descriptors. With the files among them, it needs no other thread. */
	if (pool)
		err = gpf_has_only_files() ? gpf_with_descriptors(start_thread, NULL) :
					     start_thread(NULL);
	if (err) {
		gpf_pool_free(pool);
		pool = NULL;
	}
	return err;
}

int gpf_local_add(struct gpf_producer *ring)
{
	struct local *local = calloc(1, sizeof(*local));
	int err = !local ? -ENOMEM : pool ? 0 : start();

	if (err) {
		free(local);
		return err;
	}
	local->ring = ring;
	__atomic_fetch_add(&ring->refs, 1, __ATOMIC_RELAXED);
	gpf_reader_init(&local->reader, ring->map, ring->slots, GPF_READER_LOCAL);
	local->reader.stream.owner = (void *)(uintptr_t)ring->id;
	local->reader.wake = wake_producer;
	local->reader.patience = gpf_journal_patience();
	while (!__atomic_compare_exchange_n(&added, &local->next, local, false, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	gpf_local_kick(ring);
	return 0;
}

void gpf_local_heartbeat(struct gpf_producer *ring)
{
	if (gpf_output_is_blocked() && gpf_has_reader(ring, GPF_READER_LOCAL)) {
		__atomic_fetch_add(&gpf_lead(ring)->beat, 1, __ATOMIC_RELAXED);
		__atomic_fetch_add(&ring->map->beat, 1, __ATOMIC_RELAXED);
	}
}

void gpf_local_beat(void)
{
	for (struct local *local = locals; local; local = local->next)
		gpf_beat(&local->reader);
}

static bool any_is_full(const struct local *local)
{
	for (; local; local = local->next)
		if (gpf_acquire(&local->reader.map->wanted) > gpf_acquire(&local->reader.map->tail))
			return true;
	return false;
}

bool gpf_local_is_full(void)
{
	return any_is_full(locals) || any_is_full(gpf_acquire(&added));
}

void gpf_local_forget(void)
{
	/* The parent's memory cannot be freed safely, but a leak checker should still find it. */
	static volatile struct {
		void *locals, *added, *pool, *queues[GPF_OUTPUTS], *scratches[GPF_OUTPUTS];
	} kept[8];
	static unsigned int generation;
	typeof(kept[0]) *keep = &kept[generation % GPF_ARRAY_SIZE(kept)];

	if (!pool)
		return;
	generation++;
	keep->locals = locals;
	keep->added = added;
	keep->pool = pool;
	for (unsigned int i = 0; i < GPF_OUTPUTS; i++) {
		keep->queues[i] = gpf_outputs[i].queue.data;
		keep->scratches[i] = gpf_outputs[i].scratch.text.data;
	}
	locals = added = NULL;
	pool = NULL;
}
