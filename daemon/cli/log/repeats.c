// SPDX-License-Identifier: MIT
/*
 * Spots duplicate lines for unpack.c. After a reader is killed, the next one sends its last
 * batch again. The highest position seen would not identify those, since a slow writer's record
 * comes late, as does a line made of several calls. So each ring keeps a sorted list of the
 * lines seen, reaching back by the length of the largest ring.
 */
#include <stdlib.h>
#include <string.h>

#include "cli/log/pieces.h"
#include "cli/log/unpack.h"

struct gpf_seen {
	uint64_t pos;
	uint32_t part;
	uint32_t form;
	uint64_t lanes;
};

static int compare(const struct gpf_seen *a, const struct gpf_seen *b)
{
	return gpf_compare(a->pos, b->pos)	     ?:
		       gpf_compare(a->part, b->part) ?:
						       gpf_compare(a->form, b->form);
}

/* The index of the first that is not below @key. */
static size_t find(const struct gpf_log_ring *ring, const struct gpf_seen *key)
{
	size_t low = 0, high = ring->nseen;

	if (high > 1 && compare(&ring->seen[high - 2], key) < 0)
		low = high - 1;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare(&ring->seen[middle], key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void gpf_trim_repeats(struct gpf_log_ring *ring, size_t count)
{
	struct gpf_seen *kept;

	if (ring->nseen <= count)
		return;
	/* gpf_grow() counts on room up to the next power of two. */
	kept = gpf_must(reallocarray(NULL, 2 * count + 1, sizeof(*kept)));
	memcpy(kept, ring->seen + ring->nseen - count, count * sizeof(*kept));
	free(ring->seen);
	ring->seen = kept;
	ring->nseen = count;
}

static void forget_old(struct gpf_log_ring *ring)
{
	size_t old = ring->nseen / 2;

	if (old && ring->seen[ring->nseen - 1].pos - ring->seen[old].pos > GPF_MAX_SLOTS)
		gpf_trim_repeats(ring, ring->nseen - old);
}

bool gpf_is_repeat(struct gpf_log_ring *ring, const struct gpf_log_line *line, uint32_t piece)
{
	/* A line that first came unfinished may come again with more of its text. */
	uint32_t length = line->origin.unfinished ? (uint32_t)strlen(line->text) + 1 : 0;
	struct gpf_seen key = { line->origin.pos, line->origin.part,
				length << GPF_PIECE_BITS ^ piece, 1ull << line->origin.lane };
	size_t at;

	ring->active = true;
	forget_old(ring);
	at = find(ring, &key);
	if (at < ring->nseen && !compare(&ring->seen[at], &key)) {
		bool repeat = ring->seen[at].lanes & key.lanes;

		ring->seen[at].lanes |= key.lanes;
		return repeat;
	}
	gpf_grow(&ring->seen, ring->nseen, sizeof(key));
	memmove(ring->seen + at + 1, ring->seen + at, (ring->nseen++ - at) * sizeof(key));
	ring->seen[at] = key;
	return false;
}

void gpf_sweep_repeats(struct gpf_log_ring *ring)
{
	if (!ring->active) {
		free(ring->seen);
		ring->seen = NULL;
		ring->nseen = 0;
	}
	ring->active = false;
}
