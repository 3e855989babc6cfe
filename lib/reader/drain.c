// SPDX-License-Identifier: MIT
/*
 * One turn at reading a ring: which records to read, and when to look again. It is called by the
 * program's reader thread (core/local.c), by the guardian, and by loop.c in the daemon.
 */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "reader/drain.h"

#define MIN_POLL (100 * GPF_US)
#define MAX_POLL (16 * GPF_MS)
/* Far longer than a store takes to cross the bus; and how often that is waited in one search. */
#define SETTLE GPF_MS
#define SETTLE_ROUNDS 4
/* How long an unfinished line waits for the rest. */
#define LINE_WAIT (500 * GPF_MS)
/* Enough to be worth a write, and still in the cache for it. */
#define USUAL_BYTES (GPF_BATCH_BYTES / 2)

/* The length in the commit word for @pos, with any GPF_TAG_SEALED; or 0. */
static uint32_t announced(const struct gpf_reader *reader, uint64_t pos)
{
	/* Pairs with the release in gpf_commit(): the record is complete, unless it is sealed. */
	uint64_t tag = gpf_acquire(gpf_tag_at(reader->records, reader->slots, pos));

	return GPF_TAG_NAMES(tag, pos) ? (uint16_t)tag : 0;
}

/* False while a sealed record, announced with this @length, is not all there. */
static bool has_arrived(const struct gpf_reader *reader, uint64_t pos, uint32_t length)
{
	uint32_t slots = GPF_TAG_SLOTS(length);

	return !(length & GPF_TAG_SEALED) || !slots ||
	       slots > GPF_MAX_RECORD_SLOTS(reader->slots) || gpf_seal_holds(reader, pos, slots);
}

static bool committed(const struct gpf_reader *reader, uint64_t pos)
{
	uint32_t length = announced(reader, pos);

	return length && has_arrived(reader, pos, length);
}

/* Returns the slots that the item takes. */
static uint32_t add_item(struct gpf_batch *batch, uint64_t pos, uint32_t length)
{
	struct gpf_item *item = &batch->items[batch->count++];
	uint32_t slots = GPF_TAG_SLOTS(length);

	item->pos = pos;
	item->corrupt = !slots || slots > GPF_MAX_RECORD_SLOTS(batch->reader->slots);
	item->sealed = length & GPF_TAG_SEALED && !item->corrupt;
	item->slots = item->corrupt ? 1 : slots;
	return item->slots;
}

static void submit(const struct gpf_reader *reader, struct gpf_batch *batch, struct gpf_pool *pool)
{
	batch->read_at = gpf_now(CLOCK_REALTIME);
	batch->clock_scale = gpf_acquire(&reader->map->clock_scale);
	batch->clock_offset = (uint64_t)gpf_acquire(&reader->map->clock_offset);
	gpf_pool_submit(pool);
}

/* Sizes later batches by this one. Only a batch's first part is formatted by the pool's threads. */
static void resize_batches(struct gpf_reader *reader, const struct gpf_batch *batch)
{
	const struct gpf_item *first = &batch->items[batch->first];
	const struct gpf_item *last = &batch->items[batch->formatted - 1];
	uint64_t slots = last->pos + last->slots - first->pos;

	slots = slots * USUAL_BYTES / (gpf_batch_bytes(batch) + 1);
	reader->batch_slots = (uint32_t)gpf_clamp(slots, 1, GPF_BATCH_SLOTS);
}

static bool has_text(const struct gpf_batch *batch)
{
	for (unsigned int i = batch->first; i < batch->formatted; i++)
		if (batch->items[i].has_text)
			return true;
	return false;
}

static void read_flags(struct gpf_reader *reader)
{
	reader->stream.flags = gpf_acquire(&reader->map->flags);
	if (gpf_acquire(&reader->map->cursor[GPF_READER_LOCAL].failed) &&
	    !(reader->stream.flags & GPF_RING_UNNAMED))
		reader->stream.flags &= ~GPF_RING_COVERED;
}

/* Returns false if the records were freed while they were being copied, or memory ran out. */
static bool deliver_batch(struct gpf_reader *reader, struct gpf_batch *batch, bool early)
{
	for (;;) {
		if (gpf_catch_up(reader))
			return false;
		/* A pass may have begun before the producer, ahead of its first record, set them. */
		read_flags(reader);
		gpf_deliver(reader, batch, early);
		if (!early && batch->first < batch->formatted)
			resize_batches(reader, batch);
		/* A corrupt record behind a gap is found by every search, and is no progress. */
		if (early ? has_text(batch) : batch->first < batch->formatted)
			gpf_commit_batch(reader, committed(reader, reader->read));
		for (unsigned int i = batch->first; early && i < batch->formatted; i++)
			if (batch->items[i].has_text)
				gpf_release(gpf_done_at(reader, batch->items[i].pos),
					    gpf_done_value(reader, batch->items[i].pos,
							   batch->items[i].lanes));
		reader->starved = batch->starved;
		if (batch->formatted == batch->count)
			return !batch->starved && !batch->cut;
		gpf_batch_format(batch);
	}
}

bool gpf_read_in_order(struct gpf_reader *reader, struct gpf_pool *pool, uint64_t now)
{
	uint64_t pos = reader->read, deadline = now + GPF_TURN;
	struct gpf_batch *batch;
	bool valid = true;

	for (;;) {
		while (valid && now < deadline && committed(reader, pos) &&
		       (batch = gpf_pool_next(pool))) {
			uint64_t start = pos;
			uint32_t length;

			batch->reader = reader;
			/* Seals are left to the thread that formats the batch. */
			while (pos - start < reader->batch_slots &&
			       (length = announced(reader, pos)))
				pos += add_item(batch, pos, length);
			submit(reader, batch, pool);
		}
		batch = gpf_pool_take(pool);
		if (!batch)
			return valid && !committed(reader, reader->read);
		valid = valid && deliver_batch(reader, batch, false);
		now = reader->active_at = gpf_now(CLOCK_MONOTONIC);
		gpf_free_space(reader, now);
	}
}

/* The records behind a gap that have not been delivered. */
struct search {
	uint64_t base;
	uint64_t last; /* the position of the highest; 0 if there is none */
	uint8_t *found; /* a bit for each position from base on */
};

/*
 * Looks at @count positions. It goes downwards: going up, it could miss a thread's first call,
 * which commits just behind it, and then find that thread's second. Returns true if it has found a
 * sealed record that it had not before.
 */
static bool search_down(const struct gpf_reader *reader, struct search *search, uint32_t count)
{
	bool sealed = false;

	for (uint32_t i = count, above = count; i--;) {
		uint64_t pos = search->base + i;
		uint32_t length = announced(reader, pos), room = above - i;

		if (!length)
			continue;
		above = i;
		/* Only a hostile ring has records that overlap, and their sums could take hours. */
		if ((length & GPF_TAG_SEALED && GPF_TAG_SLOTS(length) > room) ||
		    (search->found && search->found[i / 8] >> i % 8 & 1) ||
		    gpf_done_calls(reader, pos) || !has_arrived(reader, pos, length))
			continue;
		if (!search->found && !(search->found = calloc(reader->slots / 8, 1)))
			return false;
		search->found[i / 8] |= 1 << i % 8;
		search->last = search->last ?: pos;
		sealed |= length & GPF_TAG_SEALED;
	}
	return sealed;
}

/* Delivers the records behind a writer that has stopped in mid-record. */
static void read_behind_gap(struct gpf_reader *reader, struct gpf_pool *pool)
{
	uint32_t slots = reader->slots, i;
	uint64_t base = reader->read;
	struct search search = { .base = base };
	bool sealed = search_down(reader, &search, slots);
	uint8_t *found = search.found;

	for (unsigned int round = 0;; round++) {
		/* Most gaps close meanwhile, and a kill repeats less of what is read in order. */
		while (reader->read <= search.last && committed(reader, reader->read) &&
		       !reader->starved)
			gpf_read_in_order(reader, pool, gpf_now(CLOCK_MONOTONIC));
		if (!sealed || reader->read > search.last || round == SETTLE_ROUNDS)
			break;
		/* A sealed record can overtake its thread's earlier ones, as nothing waited for them. */
		nanosleep(&(struct timespec){ .tv_nsec = SETTLE }, NULL);
		sealed = search_down(reader, &search, (uint32_t)(search.last - base));
	}
	for (i = (uint32_t)gpf_clamp(reader->read - base, 0, slots); found && i < slots;) {
		struct gpf_batch *batch = gpf_pool_next(pool);
		uint32_t size = 0, n;

		batch->reader = reader;
		for (; i < slots && size < GPF_BATCH_SLOTS; i += n ? n : 1) {
			n = found[i / 8] >> i % 8 & 1 ? announced(reader, base + i) : 0;
			if (n)
				n = add_item(batch, base + i, n);
			size += n;
		}
		submit(reader, batch, pool);
		if (!deliver_batch(reader, gpf_pool_take(pool), true))
			break;
	}
	free(found);
}

/* With no writer left, a gap will never fill. Returns true if there is a record beyond it. */
static bool skip_gap(struct gpf_reader *reader)
{
	for (uint64_t pos = reader->read; pos < reader->final_end;) {
		uint32_t length = announced(reader, pos);

		if (length && has_arrived(reader, pos, length)) {
			reader->losses[GPF_LOSS_UNFINISHED] += pos > reader->read;
			reader->read = pos;
			return true;
		}
		pos += length ? GPF_TAG_SLOTS(length) : 1;
	}
	return false;
}

bool gpf_count_drops(struct gpf_reader *reader)
{
	uint64_t total = gpf_dropped(reader->map);

	if (total <= reader->dropped)
		return false;
	reader->losses[GPF_LOSS_DROPPED] += total - reader->dropped;
	reader->dropped = total;
	return true;
}

static bool writers_wait(const struct gpf_reader *reader, bool busy)
{
	return busy && gpf_acquire(&reader->map->wanted) > gpf_acquire(&reader->map->tail);
}

/*
 * Delivers the unfinished lines that have waited long enough, but not while
 * the rest may be in the backlog. Returns true if the cursor can move.
 */
static bool expire_lines(struct gpf_reader *reader, bool caught_up)
{
	uint64_t held = gpf_lines_mark(reader).pos, slots = reader->slots;
	bool news = false;

	if (reader->read - held + GPF_MAX_RECORD_SLOTS(slots) > slots &&
	    gpf_acquire(&reader->map->wanted) > held)
		news = gpf_lines_loosen(reader, held + slots / 4);
	if (reader->clock > LINE_WAIT && (caught_up || reader->read >= 2 * slots))
		news |= gpf_lines_force(reader, caught_up ? GPF_NEVER : reader->read - 2 * slots,
					reader->clock - LINE_WAIT);
	return news;
}

/* The module's ring can reach the daemon before its producer has described it. */
static bool start(struct gpf_reader *reader)
{
	struct gpf_ring_info *info = &reader->stream.info;
	struct gpf_mark mark = gpf_mark_load(&reader->cursor->at);

	if (!gpf_acquire(&reader->map->info.magic))
		return false;
	*info = reader->map->info;
	info->device[sizeof(info->device) - 1] = info->job[sizeof(info->job) - 1] = '\0';
	reader->started = true;
	reader->read = mark.pos;
	reader->calls = mark.calls;
	reader->replay = mark.read;
	reader->dropped = mark.dropped;
	reader->tail = gpf_acquire(&reader->map->tail);
	reader->flush = gpf_acquire(&reader->cursor->flushed);
	gpf_release(&reader->leads,
		    reader->index == GPF_READER_LOCAL || !(info->readers & 1u << GPF_READER_LOCAL));
	/* No ring lives long enough to come near the end of its positions. */
	if (info->magic == GPF_RING_MAGIC && info->version == GPF_RING_VERSION &&
	    mark.pos < INT64_MAX) {
		reader->losses[GPF_LOSS_CUT] = gpf_acquire(&reader->cursor->loose);
		gpf_beat(reader);
		return true;
	}
	reader->losses[GPF_LOSS_CORRUPT]++;
	gpf_commit_batch(reader, false);
	reader->finished = true;
	return false;
}

static bool writers_are_gone(const struct gpf_reader *reader, bool busy, uint64_t now)
{
	return gpf_acquire(&reader->map->closed) ||
	       (reader->gone_at && (!busy || gpf_has_host_writers(&reader->stream.info) ||
				    now >= reader->gone_at + GPF_LINGER));
}

/* When to look at a ring that has nothing to read. */
static uint64_t next_look(struct gpf_reader *reader, bool busy, bool held_back, uint64_t now)
{
	uint64_t poll =
		now + gpf_clamp((now - reader->active_at) / 8, MIN_POLL,
				reader->index == GPF_READER_LOCAL ? GPF_MAX_LOCAL_POLL : MAX_POLL);

	if (!busy)
		return gpf_lines_pending(reader) ? now + GPF_SEARCH_INTERVAL : GPF_NEVER;
	/* The module watches for commit words, but not for a seal, the other cursor or a full ring. */
	if (!reader->arm || held_back || reader->gone_at || gpf_lines_pending(reader) ||
	    announced(reader, reader->read) & GPF_TAG_SEALED || !reader->arm(reader))
		return poll;
	return reader->searched_at + GPF_SEARCH_INTERVAL;
}

/* Does what is not worth doing for each record. @flushed says that a request is now served. */
static void tidy(struct gpf_reader *reader, struct gpf_pool *pool, bool empty, bool busy,
		 bool flushed, uint64_t now)
{
	unsigned int omit = reader->finished ? 0 :
			    flushed	     ? reader->flush % GPF_FLUSH_STEP :
					       GPF_OMIT_SEARCH | GPF_OMIT_UNFINISHED;
	bool search = !(omit & GPF_OMIT_SEARCH) || (empty && !busy) ||
		      now >= reader->searched_at + GPF_SEARCH_INTERVAL;
	bool news = reader->losses[GPF_LOSS_CUT];

	if (search) {
		if (empty && !reader->final)
			read_behind_gap(reader, pool);
		reader->searched_at = now;
	}
	if (search || flushed)
		news |= gpf_count_drops(reader);
	if (omit & GPF_OMIT_UNFINISHED)
		news |= expire_lines(reader, empty && !writers_wait(reader, busy));
	else
		news |= gpf_lines_force(reader, GPF_NEVER, GPF_NEVER);
	/* Like a GPU's own printf, any wait shows all that has been printed so far. */
	if (flushed && !gpf_is_cpu_device(reader))
		news |= gpf_rows_end(reader, 0, false);
	if (news)
		gpf_commit_batch(reader, !empty);
}

void gpf_answer_flush(struct gpf_reader *reader)
{
	reader->flushing = false;
	/* Pairs with the acquire in await_flush(). A finished ring owes nothing more. */
	gpf_release(&reader->cursor->flushed, reader->finished ? GPF_NEVER : reader->flush);
	if (reader->wake)
		reader->wake(reader);
}

uint32_t gpf_read_early(struct gpf_reader *reader, struct gpf_pool *pool, const uint64_t *records,
			uint32_t count, uint64_t *end)
{
	struct gpf_batch *batch = gpf_pool_next(pool);
	uint64_t pos = records[0];
	uint32_t taken = 0;

	batch->reader = reader;
	for (; taken < count && records[taken] == pos && pos - records[0] < GPF_BATCH_SLOTS;
	     taken++)
		pos += add_item(batch, pos, announced(reader, pos));
	submit(reader, batch, pool);
	deliver_batch(reader, gpf_pool_take(pool), true);
	if (reader->starved)
		return 0;
	*end = pos;
	return taken;
}

void gpf_reader_serve(struct gpf_reader *reader, struct gpf_pool *pool)
{
	uint64_t began = gpf_now(CLOCK_MONOTONIC), tail = reader->tail, asked, now;
	bool busy, empty, flushed, held_back;

	if (!reader->started && !start(reader)) {
		reader->finished |= reader->gone_at != 0;
		reader->due = GPF_NEVER;
		return;
	}
	/* All of these are read before any commit word: they speak of the records before them. */
	busy = gpf_acquire(&reader->map->busy);
	asked = gpf_acquire(&reader->map->flush);
	read_flags(reader);
	if (gpf_reads_recorder(reader)) {
		reader->due = gpf_serve_recorder(
			reader, pool, writers_are_gone(reader, busy, began), asked, began);
		return;
	}
	gpf_catch_up(reader);
	if (!reader->final && writers_are_gone(reader, busy, began)) {
		reader->final = true;
		reader->final_end = reader->read + reader->slots;
	}
	/* Writers may go on for ever, but what preceded the request is within one lap. */
	if (!reader->flushing && asked != reader->flush) {
		reader->flushing = true;
		reader->flush = asked;
		reader->flush_end = reader->read + reader->slots;
	}
	reader->starved = false;
	if (reader->slept_at)
		reader->clock += began - reader->slept_at;

	empty = gpf_read_in_order(reader, pool, began);
	now = gpf_now(CLOCK_MONOTONIC);
	reader->clock += gpf_clamp(now - began, 0, GPF_TURN);
	if (reader->final)
		reader->finished =
			reader->read >= reader->final_end || (empty && !skip_gap(reader));
	flushed = reader->finished || (reader->flushing && !reader->final &&
				       (empty || reader->read >= reader->flush_end));
	tidy(reader, pool, empty, busy, flushed, now);
	held_back = gpf_free_space(reader, now);
	if (flushed)
		gpf_answer_flush(reader);

	now = gpf_now(CLOCK_MONOTONIC);
	if (reader->tail != tail)
		reader->active_at = now;
	reader->slept_at = empty && !writers_wait(reader, busy) ? now : 0;
	if (reader->starved)
		reader->due = now + GPF_SEARCH_INTERVAL;
	else if (!empty || reader->final || asked != reader->flush)
		reader->due = 0;
	else
		reader->due = next_look(reader, busy, held_back, now);
}

void gpf_reader_init(struct gpf_reader *reader, struct gpf_ring *map, uint32_t slots,
		     unsigned int index)
{
	reader->map = reader->records = map;
	reader->slots = slots;
	reader->index = index;
	reader->batch_slots = GPF_BATCH_SLOTS;
	reader->cursor = &map->cursor[index];
	reader->active_at = reader->searched_at = gpf_now(CLOCK_MONOTONIC);
	for (unsigned int i = 0; i < GPF_TABLES; i++)
		TAILQ_INIT(&reader->unfinished[i].queue);
	pthread_mutex_init(&reader->sites_lock, NULL);
}

void gpf_reader_destroy(struct gpf_reader *reader)
{
	gpf_snapshot_free(reader);
	gpf_lines_free(reader);
	gpf_sites_free(reader);
}
