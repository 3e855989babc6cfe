// SPDX-License-Identifier: MIT
/*
 * Spots the lines that a killed program's guardian wrote to a file again. Their position is not
 * enough, as it is in the journal (repeats.c): a file does not name the ring, and in a container
 * each run that appends to it may have the same pid. So a repeat must match in its time, thread, call
 * site and text too. Hashes of those fill a table, which then takes the place of an older one.
 */
#include <stdlib.h>

#include "base/mix.h"
#include "cli/log/convert.h"

static uint64_t *find(uint64_t *table, unsigned int bits, size_t at, uint64_t hash)
{
	size_t mask = ((size_t)1 << bits) - 1, step = hash >> 32 | 1;

	while (table[at & mask] && table[at & mask] != hash)
		at += step;
	return &table[at & mask];
}

static void start_table(struct gpf_recent *recent)
{
	free(recent->tables[1]);
	recent->tables[1] = recent->tables[0];
	recent->tables[0] = gpf_must(calloc((size_t)1 << recent->bits, sizeof(uint64_t)));
	recent->room = (size_t)1 << (recent->bits - 1);
}

bool gpf_is_recent(struct gpf_recent *recent, const struct gpf_log_line *line)
{
	const struct gpf_origin *origin = &line->origin;
	uint64_t hash = gpf_mix(gpf_mix(gpf_mix(1, line->ring->index), origin->pos), origin->part);
	/* A warp's lines get neighbouring slots, which spares the processor's cache. */
	size_t at = (hash >> (64 - recent->bits)) + origin->lane;
	uint64_t *slot;

	hash = gpf_mix(gpf_mix(gpf_mix(hash, origin->time), origin->lane), origin->launch);
	/* Equal names are one string. */
	hash = gpf_mix(gpf_mix(gpf_mix(hash, (uintptr_t)origin->kernel), (uintptr_t)origin->file),
		       origin->line);
	hash = gpf_mix_bytes(hash, origin->axes, sizeof(origin->axes));
	hash = gpf_mix_bytes(hash, line->text, strlen(line->text)) ?: 1;
	if (!recent->room)
		start_table(recent);
	slot = find(recent->tables[0], recent->bits, at, hash);
	if (*slot || (recent->tables[1] && *find(recent->tables[1], recent->bits, at, hash)))
		return true;
	*slot = hash;
	recent->room--;
	return false;
}
