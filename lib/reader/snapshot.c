// SPDX-License-Identifier: MIT
/* For recorder.c: copies a flight recorder, finds the whole records, and counts the calls that are gone. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "reader/reader.h"

/* Commit words are copied this many at a time, each lot just ahead of its data. */
#define CHUNK_SLOTS 64u
/* A process's further snapshots wait while those that it has take this much. */
#define MAX_BYTES (256u << 20)

/* All of a process's readers run on one thread. A forked child has a new one, and no snapshots. */
static __thread uint64_t bytes_in_use __attribute__((tls_model("initial-exec")));

/* The position that @tag names in @slot, if it is that of an unread record; else GPF_NEVER. */
static uint64_t position_of(const struct gpf_reader *reader, uint64_t tag, uint32_t slot)
{
	uint64_t pos = reader->read + gpf_tag_ahead(tag, reader->read);

	if (!(tag & GPF_TAG_SEALED) || !GPF_TAG_SLOTS(tag) ||
	    GPF_TAG_SLOTS(tag) > GPF_MAX_RECORD_SLOTS(reader->slots) ||
	    !gpf_tag_is_from(tag, reader->read) || (pos & (reader->slots - 1)) != slot)
		return GPF_NEVER;
	return pos;
}

/* Nothing is checked here, so as to get round before the writers do. */
static void copy_unread(const struct gpf_reader *reader)
{
	uint64_t first = reader->read & ~(uint64_t)(CHUNK_SLOTS - 1), reach = 0;
	uint32_t slots = reader->slots;

	for (uint64_t chunk = first; chunk < first + slots; chunk += CHUNK_SLOTS) {
		for (uint64_t at = chunk; at < chunk + CHUNK_SLOTS; at++) {
			uint64_t tag = gpf_acquire(gpf_tag_at(reader->map, slots, at));

			if (position_of(reader, tag, at & (slots - 1)) == GPF_NEVER)
				continue;
			*gpf_tag_at(reader->records, slots, at) = tag;
			reach = gpf_clamp(at + GPF_TAG_SLOTS(tag), reach, UINT64_MAX);
		}
		/* The first chunk may also have the end of a record that begins in the last. */
		if (reach > chunk || chunk == first)
			memcpy(gpf_slot_at(reader->records, slots, chunk),
			       gpf_slot_at(reader->map, slots, chunk),
			       (size_t)CHUNK_SLOTS * GPF_SLOT_SIZE);
	}
}

/* What the counts need of a whole record. */
struct tally {
	uint64_t end; /* its position, plus its slots */
	uint64_t before; /* the calls that were made before its own */
	uint32_t calls;
};

static struct tally tally_of(const struct gpf_reader *reader, uint64_t pos)
{
	const char *data = gpf_slot_at(reader->records, reader->slots, pos);
	uint64_t tag = *gpf_tag_at(reader->records, reader->slots, pos), before;
	struct gpf_record header;

	memcpy(&header, data, sizeof(header));
	memcpy(&before, data + GPF_RECORDER_HEADER - sizeof(before), sizeof(before));
	return (struct tally){ pos + GPF_TAG_SLOTS(tag), GPF_RECORDER_CALLS(before),
			       (uint32_t)__builtin_popcountll(header.lanes) };
}

static int compare(const void *a, const void *b)
{
	return gpf_compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

/*
 * Lists the records whose seals hold, and erases the commit words of the rest. The list takes the
 * place of the commit words as they were before the copy. Returns the last position in both.
 */
static uint64_t find_whole(struct gpf_reader *reader)
{
	struct gpf_snapshot *snapshot = &reader->snapshot;
	uint64_t last_old = 0;
	/* Only a hostile ring has so many overlapping records, and reading them could take hours. */
	uint64_t budget = 8 * (uint64_t)reader->slots * GPF_SLOT_SIZE;

	for (uint32_t slot = 0; slot < reader->slots; slot++) {
		__u64 *tag = gpf_tag_at(reader->records, reader->slots, slot);
		uint64_t pos = position_of(reader, *tag, slot);
		uint32_t length;

		if (pos == GPF_NEVER)
			continue;
		length = gpf_sealed_length(reader, pos, GPF_TAG_SLOTS(*tag));
		budget -= gpf_clamp(length ? (uint64_t)GPF_TAG_SLOTS(*tag) * GPF_SLOT_SIZE : 0, 0,
				    budget);
		if (!length || !budget || !gpf_seal_holds(reader, pos, GPF_TAG_SLOTS(*tag))) {
			*tag = 0;
			continue;
		}
		if (snapshot->whole[slot] == *tag && pos > last_old)
			last_old = pos;
		snapshot->whole[snapshot->count++] = pos;
	}
	qsort(snapshot->whole, snapshot->count, sizeof(*snapshot->whole), compare);
	return last_old;
}

/* Has a record been committed at @end, or on a later lap, since the copy was made? */
static bool has_moved_on(const struct gpf_reader *reader, uint64_t end)
{
	uint64_t tag = gpf_acquire(gpf_tag_at(reader->map, reader->slots, end));
	uint64_t pos = position_of(reader, tag, end & (reader->slots - 1));

	return pos != GPF_NEVER && pos >= end;
}

/*
 * The position before which no more records can come, with the calls made before it. Writers take a
 * position and a count in two steps, so their orders can differ. While writers run, the count is
 * therefore only close, and the next snapshot's makes up for it.
 */
static struct gpf_mark find_settled(const struct gpf_reader *reader)
{
	const struct gpf_snapshot *snapshot = &reader->snapshot;
	uint64_t end, first = 0, lowest = UINT64_MAX, total = 0, calls = 0, slots = 0;

	if (!snapshot->count)
		return (struct gpf_mark){ .pos = reader->read };
	end = tally_of(reader, snapshot->whole[snapshot->count - 1]).end;
	for (uint32_t i = snapshot->count; i--;) {
		struct tally tally = tally_of(reader, snapshot->whole[i]);

		total = gpf_clamp(tally.before + tally.calls, total, UINT64_MAX);
		/* Only the last lap counts for the rest. */
		if (snapshot->whole[i] + reader->slots < end)
			continue;
		first = snapshot->whole[i];
		lowest = gpf_clamp(tally.before, 0, lowest);
		calls += tally.calls;
		slots += tally.end - first;
	}
	if (reader->final)
		return (struct gpf_mark){ .pos = end, .calls = total };
	if (end <= reader->read + reader->slots)
		return (struct gpf_mark){ .pos = reader->read };
	/* As in a hang: the writers stand still, and none is in mid-record. */
	if (first + slots == end && calls <= total && !has_moved_on(reader, end))
		lowest = total - calls;
	return (struct gpf_mark){ .pos = first, .calls = lowest };
}

static void count_overwritten(struct gpf_reader *reader, const struct gpf_mark *ended)
{
	struct gpf_snapshot *snapshot = &reader->snapshot;
	struct gpf_mark settled = find_settled(reader);
	uint64_t known = 0;
	uint32_t kept = 0;

	if (ended->pos >= settled.pos && ended->pos < INT64_MAX) {
		settled.pos = ended->pos;
		settled.calls = gpf_clamp(ended->calls, settled.calls, UINT64_MAX);
	}
	for (uint32_t i = 0; i < snapshot->count; i++) {
		uint64_t pos = snapshot->whole[i];

		/* One that an earlier snapshot delivered from behind a hole is counted below. */
		if (pos < settled.pos && gpf_done_calls(reader, pos)) {
			*gpf_tag_at(reader->records, reader->slots, pos) = 0;
			continue;
		}
		known += pos < settled.pos ? tally_of(reader, pos).calls : 0;
		snapshot->whole[kept++] = pos;
	}
	snapshot->count = kept;
	snapshot->settled = settled.pos;
	reader->calls += gpf_take_early_calls(reader, settled.pos);
	known += reader->calls;
	if (settled.calls > known) {
		reader->losses[GPF_LOSS_OVERWRITTEN] += settled.calls - known;
		reader->calls += settled.calls - known;
	}
}

/*
 * The copy may have missed a thread's call, and then found its next. So behind a hole that may yet
 * fill, the records after @last_old are left for a later snapshot.
 */
static void keep_order(struct gpf_reader *reader, uint64_t last_old)
{
	struct gpf_snapshot *snapshot = &reader->snapshot;
	uint64_t next = snapshot->settled;
	uint32_t kept = 0;

	for (; kept < snapshot->count; kept++) {
		uint64_t pos = snapshot->whole[kept];

		if (pos > next && pos > last_old)
			break;
		if (pos == next)
			next = tally_of(reader, pos).end;
	}
	snapshot->count = kept;
}

int gpf_snapshot_take(struct gpf_reader *reader)
{
	uint32_t slots = reader->slots;
	uint64_t tag = gpf_acquire(gpf_tag_at(reader->map, slots, reader->read));
	uint64_t pos = position_of(reader, tag, reader->read & (slots - 1));
	/* Before the copy, which then has all that is left of those calls. */
	struct gpf_mark ended = gpf_mark_load(&reader->map->passed);
	uint64_t last_old;
	void *copy;

	if (bytes_in_use >= MAX_BYTES)
		return -EBUSY;
	/*
	 * Shared, so that it is not held against a worker's heap. If all of it will be needed, its pages
	 * are fetched now, as faults would slow the copy.
	 */
	copy = mmap(NULL, GPF_MAP_SIZE(slots), PROT_READ | PROT_WRITE,
		    MAP_SHARED | MAP_ANONYMOUS |
			    (pos != GPF_NEVER && pos > reader->read ? MAP_POPULATE : 0),
		    -1, 0);
	if (copy == MAP_FAILED)
		return -ENOMEM;
	madvise(copy, GPF_MAP_SIZE(slots), MADV_DONTFORK);
	bytes_in_use += GPF_MAP_SIZE(slots);
	reader->records = copy;
	/* The copy has no other use for the room of done[]. */
	reader->snapshot = (struct gpf_snapshot){
		.whole = (uint64_t *)((char *)copy + GPF_DONE_OFFSET(slots)),
	};
	for (uint32_t slot = 0; slot < slots; slot++)
		reader->snapshot.whole[slot] = gpf_acquire(gpf_tag_at(reader->map, slots, slot));
	/* With the largest ring each step can take seconds, and a flush gives up on silence. */
	gpf_beat(reader);
	copy_unread(reader);
	gpf_beat(reader);
	last_old = find_whole(reader);
	gpf_beat(reader);
	count_overwritten(reader, &ended);
	keep_order(reader, last_old);
	return 0;
}

uint64_t gpf_snapshot_skip(struct gpf_reader *reader)
{
	struct gpf_snapshot *snapshot = &reader->snapshot;
	uint64_t pos = snapshot->settled;

	while (snapshot->next < snapshot->count && snapshot->whole[snapshot->next] <= reader->read)
		snapshot->next++;
	if (snapshot->next < snapshot->count)
		pos = gpf_clamp(snapshot->whole[snapshot->next], 0, pos);
	return gpf_clamp(pos, reader->read, UINT64_MAX);
}

void gpf_snapshot_free(struct gpf_reader *reader)
{
	if (!reader->snapshot.whole)
		return;
	munmap(reader->records, GPF_MAP_SIZE(reader->slots));
	bytes_in_use -= GPF_MAP_SIZE(reader->slots);
	reader->records = reader->map;
	reader->snapshot.whole = NULL;
}
