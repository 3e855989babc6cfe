// SPDX-License-Identifier: MIT
/*
 * Frees slots for the writers, after each batch of drain.c's. The leading reader folds both cursors
 * into the one tail and heartbeat that writers read, so a GPU deals with one reader in every mode.
 */
#include "reader/reader.h"

/* How long the journal's reader may hold up a full ring before it is passed over. */
#define DOWN_LIMIT (5 * GPF_SECOND)
#define STALL_LIMIT (30 * GPF_SECOND)

/* Other threads call this too, while the reader's is blocked in a sink. */
void gpf_beat(struct gpf_reader *reader)
{
	__atomic_fetch_add(&reader->cursor->beat, 1, __ATOMIC_RELAXED);
	/* leads is not set before a ring's first turn, but a lone reader always leads. */
	if (gpf_acquire(&reader->leads) ||
	    !(gpf_acquire(&reader->map->info.readers) & 1u << GPF_READER_LOCAL))
		__atomic_fetch_add(&reader->map->beat, 1, __ATOMIC_RELAXED);
}

/* Has the journal's reader, which is at @pos and should be at @goal, used up its grace? */
static bool is_overdue(struct gpf_reader *reader, uint64_t pos, uint64_t goal, uint64_t now)
{
	uint64_t beat = gpf_acquire(&reader->map->cursor[GPF_READER_JOURNAL].beat);
	struct gpf_follower *follower = &reader->follower;

	if (pos >= goal) {
		follower->moved_at = 0;
		return false;
	}
	if (!follower->moved_at || pos != follower->pos)
		follower->moved_at = follower->beat_at = now;
	if (beat != follower->beat)
		follower->beat_at = now;
	follower->pos = pos;
	follower->beat = beat;
	/* If no other output has the lines, a stalled journal is waited for as a pipe would be. */
	return now - follower->beat_at >= DOWN_LIMIT ||
	       (now - follower->moved_at >= STALL_LIMIT && reader->stream.flags & GPF_RING_COVERED);
}

/* Brings gpf_reader.patience up to date. The journal's reader is at @at, and @holds up a writer. */
static bool has_patience(struct gpf_reader *reader, const struct gpf_mark *at, uint64_t goal,
			 bool holds, uint64_t now)
{
	struct gpf_follower *follower = &reader->follower;
	uint64_t since = now, lines = 0;

	/* A writer that is found waiting may have begun just after the last look. */
	if (at->pos < follower->goal && (follower->held || holds))
		since = gpf_clamp(follower->looked_at,
				  follower->held ? 0 : now - GPF_MAX_LOCAL_POLL, now);
	if (at->pos > follower->counted.pos) {
		/* A long line counts as one for each of its slots. */
		lines = gpf_clamp(at->calls - follower->counted.calls,
				  at->pos - follower->counted.pos, UINT64_MAX);
		follower->counted = *at;
		if (at->pos >= follower->goal)
			gpf_patience_caught_up(reader->patience);
	}
	follower->goal = goal;
	follower->looked_at = now;
	follower->held = holds;
	return gpf_patience_count(reader->patience, since, now, lines);
}

/* Returns how far the journal's reader lets space be freed, passing it over if it is time to. */
static uint64_t follow_journal(struct gpf_reader *reader, const struct gpf_mark *mine, bool wanted,
			       uint64_t now)
{
	struct gpf_mark at = gpf_mark_load(&reader->map->cursor[GPF_READER_JOURNAL].at);
	bool overdue = is_overdue(reader, at.pos, mine->pos, now);
	/* Only a full ring passes the journal over: an outage that fits costs nothing. */
	bool holds = wanted && at.pos < mine->pos && !reader->gone_at && !reader->final;

	if (reader->patience && !has_patience(reader, &at, mine->pos, holds, now))
		overdue = true;
	if (!holds || !overdue)
		return gpf_clamp(at.pos, 0, mine->pos);
	if (reader->patience)
		gpf_patience_give_up(reader->patience);
	reader->follower.counted = *mine;
	gpf_mark_store(&reader->map->passed, mine);
	return mine->pos;
}

bool gpf_free_space(struct gpf_reader *reader, uint64_t now)
{
	struct gpf_ring *map = reader->map;
	struct gpf_mark mine = gpf_mark_load(&reader->cursor->at);
	bool wanted = gpf_acquire(&map->wanted) > reader->tail;
	uint64_t tail = mine.pos;

	if (!reader->leads || gpf_reads_recorder(reader))
		return false;
	if (reader->index == GPF_READER_LOCAL &&
	    reader->stream.info.readers & 1u << GPF_READER_JOURNAL)
		tail = follow_journal(reader, &mine, wanted, now);
	if (tail > reader->tail) {
		reader->tail = tail;
		/* Pairs with the acquire in gpf_poll(), and comes after passed. */
		gpf_release(&map->tail, tail);
		if (wanted && reader->wake)
			reader->wake(reader);
	}
	if (reader->tail >= mine.pos)
		return false;
	/* Writers should wait: the journal will either catch up or be passed over. */
	__atomic_fetch_add(&map->beat, 1, __ATOMIC_RELAXED);
	return true;
}

uint64_t gpf_take_early_calls(struct gpf_reader *reader, uint64_t end)
{
	uint64_t calls = 0;

	for (uint64_t pos = reader->read; pos < end && pos < reader->read + reader->slots; pos++) {
		uint32_t early = gpf_done_calls(reader, pos);

		if (early)
			gpf_release(gpf_done_at(reader, pos), 0);
		calls += early;
	}
	return calls;
}

bool gpf_catch_up(struct gpf_reader *reader)
{
	struct gpf_mark passed;

	if (reader->leads || gpf_reads_recorder(reader))
		return false;
	/* Whatever was copied before this is whole, unless passed has moved beyond it. */
	gpf_read_barrier();
	passed = gpf_mark_load(&reader->map->passed);
	if (passed.pos <= reader->read || passed.pos >= INT64_MAX)
		return false;
	gpf_lines_force(reader, GPF_NEVER, GPF_NEVER);
	reader->calls += gpf_take_early_calls(reader, passed.pos);
	if (passed.calls > reader->calls)
		reader->losses[GPF_LOSS_MISSED] += passed.calls - reader->calls;
	reader->read = passed.pos;
	reader->calls = passed.calls;
	gpf_commit_batch(reader, true);
	return true;
}
