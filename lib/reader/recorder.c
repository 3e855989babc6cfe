// SPDX-License-Identifier: MIT
/* One turn at a flight recorder, which is read only for a flush and at its end, from a snapshot. */
#include <errno.h>

#include "reader/drain.h"

/* How long after the program's end a snapshot waits for memory. Whoever started it may be waiting. */
#define MEMORY_WAIT (2 * GPF_SECOND)

/* A line must not be joined across a hole, which may have had a piece of it. */
static void end_lines(struct gpf_reader *reader)
{
	gpf_lines_force(reader, GPF_NEVER, GPF_NEVER);
}

/* Delivers the snapshot for one turn. Returns true at its end. */
static bool read_snapshot(struct gpf_reader *reader, struct gpf_pool *pool, uint64_t now)
{
	struct gpf_snapshot *snapshot = &reader->snapshot;
	uint64_t next;

	if (!gpf_read_in_order(reader, pool, now))
		return false;
	next = gpf_snapshot_skip(reader);
	if (next > reader->read) {
		end_lines(reader);
		reader->read = next;
		reader->stream.skipped = true;
		gpf_commit_batch(reader, true);
		return false;
	}
	/* The cursor stays at a hole that may yet fill. */
	while (snapshot->next < snapshot->count) {
		const uint64_t *rest = &snapshot->whole[snapshot->next];

		if (*rest != snapshot->run_end)
			end_lines(reader);
		snapshot->next += gpf_read_early(
			reader, pool, rest, snapshot->count - snapshot->next, &snapshot->run_end);
		if (reader->starved || gpf_now(CLOCK_MONOTONIC) >= now + GPF_TURN)
			return false;
	}
	end_lines(reader);
	gpf_count_drops(reader);
	gpf_commit_batch(reader, false);
	return true;
}

/*
 * Only a reader that waits for another's snapshot shows life. So a program that is out of memory
 * stops waiting and can exit, and its guardian then tries.
 */
static uint64_t wait_for_memory(struct gpf_reader *reader, int err, uint64_t now)
{
	if (err == -EBUSY) {
		gpf_beat(reader);
	} else if (reader->gone_at && now >= reader->gone_at + MEMORY_WAIT) {
		gpf_warn("a flight recorder's lines are lost, as there is no memory for a copy of "
			 "it; set a smaller GPUPRINTF_RING_SIZE");
		reader->finished = true;
		gpf_answer_flush(reader);
	}
	return now + GPF_SEARCH_INTERVAL;
}

uint64_t gpf_serve_recorder(struct gpf_reader *reader, struct gpf_pool *pool, bool writers_are_gone,
			    uint64_t asked, uint64_t now)
{
	if (!reader->snapshot.whole) {
		int err;

		reader->final = writers_are_gone;
		if (!reader->final && asked == reader->flush)
			return reader->gone_at ? reader->gone_at + GPF_LINGER : GPF_NEVER;
		err = gpf_snapshot_take(reader);
		if (err)
			return wait_for_memory(reader, err, now);
		reader->flush = asked;
	}
	reader->starved = false;
	if (!read_snapshot(reader, pool, now))
		return reader->starved ? now + GPF_SEARCH_INTERVAL : 0;
	gpf_snapshot_free(reader);
	reader->finished = reader->final;
	gpf_answer_flush(reader);
	return 0;
}
