// SPDX-License-Identifier: MIT
/*
 * The stage of "gpuprintf log --collapse": folds neighbouring threads that printed the same
 * text into one line with a box (a range on each axis). Warps arrive in any order, so lines
 * wait in a window. A line merges into an earlier one whose box it extends, but never moves
 * ahead of another line from one of its own threads: each thread's lines keep their order.
 */
#include <stdlib.h>
#include <string.h>

#include "base/mix.h"
#include "cli/log/line.h"

/* Several lines from each warp that a large GPU holds at once. */
#define WINDOW_BITS 16
#define WINDOW (1u << WINDOW_BITS)
#define TEXT_BITS (WINDOW_BITS + 2)
#define MAX_BYTES (24u << 20)
/* How many earlier lines are tried. */
#define REACH 128

/* Lines are numbered from 1 as they come. Those of one hash are chained, newest first. */
struct slot {
	struct gpf_log_line *line; /* NULL once it has joined another */
	uint64_t previous;
	uint32_t size, text_hash;
};

/* A line waits for a few more to come, while the processor fetches its part of alike[]. */
#define ARRIVALS 4

struct arrival {
	struct slot slot;
	uint64_t *chain; /* NULL if there is no line */
};

struct collapse {
	struct gpf_stage stage;
	bool across_blocks;
	uint64_t oldest, next;
	size_t bytes, arrived;
	struct arrival arrivals[ARRIVALS];
	struct slot slots[WINDOW];
	uint64_t newest[WINDOW]; /* by hash */
	/* The lines in the window, by a hash of chain and text. One that is alone can join none. */
	struct alike {
		uint16_t count;
		uint16_t tags; /* the exclusive or of their hashes' low bits */
	} alike[1u << TEXT_BITS];
};

_Static_assert(WINDOW - 1 <= UINT16_MAX, "alike[] counts all that a new line can meet");

static uint64_t hash_chain(const struct collapse *collapse, const struct gpf_log_line *line)
{
	uint64_t hash = gpf_mix(gpf_mix(0, line->ring->index), line->origin.launch);

	if (collapse->across_blocks)
		return hash;
	return gpf_mix_bytes(hash, line->origin.block, sizeof(line->origin.block));
}

static struct alike *alike(struct collapse *collapse, uint32_t text_hash)
{
	return &collapse->alike[text_hash >> (32 - TEXT_BITS)];
}

/* Counts a new line in. Returns false if no line in the window can have its text. */
static bool add_alike(struct collapse *collapse, uint32_t text_hash)
{
	struct alike *others = alike(collapse, text_hash);

	others->tags ^= (uint16_t)text_hash;
	return ++others->count != 1 && (others->count != 2 || !others->tags);
}

static bool overlap(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	for (int axis = 0; axis < GPF_AXES; axis++)
		if (a->last[axis] < b->origin.axes[axis] || b->last[axis] < a->origin.axes[axis])
			return false;
	return true;
}

static bool same_call(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	/* A range of ids would hide the tasks' names and CPUs. */
	if (gpf_is_from_driver(&a->origin) || gpf_is_from_driver(&b->origin))
		return false;
	return a->origin.line == b->origin.line && a->origin.level == b->origin.level &&
	       a->origin.stage == b->origin.stage && a->origin.unfinished == b->origin.unfinished &&
	       !*a->loss && !*b->loss && !strcmp(a->text, b->text) &&
	       !strcmp(a->origin.file, b->origin.file) &&
	       !strcmp(a->origin.kernel, b->origin.kernel) && !strcmp(a->event, b->event);
}

/* A quick test that settles most pairs: they neither touch nor overlap. */
static bool far_apart(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	return a->last[GPF_THREAD] + 1ull < b->origin.thread[0] ||
	       b->last[GPF_THREAD] + 1ull < a->origin.thread[0];
}

/* The one axis on which the boxes differ, if they touch there; or -1. */
static int seam(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	int found = -1;

	for (int axis = 0; axis < GPF_AXES; axis++) {
		if (a->origin.axes[axis] == b->origin.axes[axis] && a->last[axis] == b->last[axis])
			continue;
		if (found >= 0 || (a->last[axis] + 1ull != b->origin.axes[axis] &&
				   b->last[axis] + 1ull != a->origin.axes[axis]))
			return -1;
		found = axis;
	}
	return found;
}

static void release(struct collapse *collapse, struct slot *slot)
{
	collapse->bytes -= slot->size;
	alike(collapse, slot->text_hash)->count--;
	alike(collapse, slot->text_hash)->tags ^= (uint16_t)slot->text_hash;
	free(slot->line);
	slot->line = NULL;
}

static void join(struct gpf_log_line *into, const struct gpf_log_line *line, int axis)
{
	if (line->origin.axes[axis] < into->origin.axes[axis])
		into->origin.axes[axis] = line->origin.axes[axis];
	else
		into->last[axis] = line->last[axis];
	if (line->origin.time < into->origin.time)
		into->origin.time = line->origin.time;
	/* Values that differ can give the same text, and then no one call's stand for all. */
	if (into->call && (!line->call || strcmp(into->call, line->call) != 0))
		into->call = NULL;
}

/* Moves the newest line of @chain back for as long as it finds others to join. */
static void fold(struct collapse *collapse, uint64_t *chain)
{
	struct slot *moving = &collapse->slots[*chain % WINDOW];
	uint64_t *link = &moving->previous;

	for (int tries = 0; tries < REACH && *link >= collapse->oldest; tries++) {
		struct slot *slot = &collapse->slots[*link % WINDOW];
		struct gpf_log_line *earlier = slot->line, *line = moving->line;
		int axis = !far_apart(earlier, line) && earlier->ring == line->ring &&
					   earlier->origin.launch == line->origin.launch ?
				   seam(earlier, line) :
				   -2;

		if (axis == -1 && overlap(earlier, line))
			return;
		if (axis >= (collapse->across_blocks ? GPF_BLOCK : GPF_THREAD) &&
		    same_call(earlier, line)) {
			join(earlier, line, axis);
			release(collapse, moving);
			*chain = moving->previous;
			if (link != &moving->previous)
				chain = link;
			moving = slot;
		}
		link = &slot->previous;
	}
}

static void pass_oldest(struct collapse *collapse)
{
	struct slot *slot = &collapse->slots[collapse->oldest++ % WINDOW];
	const struct slot *soon = &collapse->slots[(collapse->oldest + 8) % WINDOW];

	/* A full window is larger than the processor's caches. */
	for (size_t at = 0; soon->line && at < sizeof(*soon->line) + 64; at += 64)
		__builtin_prefetch((const char *)soon->line + at);
	__builtin_prefetch(alike(collapse, soon->text_hash));
	if (!slot->line)
		return;
	collapse->stage.next->put(collapse->stage.next, slot->line);
	release(collapse, slot);
}

static void enter(struct collapse *collapse, struct arrival *arrival)
{
	struct slot *slot = &collapse->slots[collapse->next % WINDOW];
	uint64_t *chain = arrival->chain;

	if (!chain)
		return;
	arrival->chain = NULL;
	while (collapse->next - collapse->oldest == WINDOW || collapse->bytes > MAX_BYTES)
		pass_oldest(collapse);
	*slot = arrival->slot;
	slot->previous = *chain;
	collapse->bytes += slot->size;
	*chain = collapse->next;
	if (add_alike(collapse, slot->text_hash))
		fold(collapse, chain);
	/* A line that has joined another leaves its place to the next. */
	collapse->next += slot->line != NULL;
}

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct collapse *collapse = (struct collapse *)stage;
	struct arrival *arrival = &collapse->arrivals[collapse->arrived++ % ARRIVALS];
	uint64_t hash = hash_chain(collapse, line);
	uint32_t text_hash = gpf_mix_bytes(hash, line->text, strlen(line->text)) >> 32;
	uint32_t size = (uint32_t)gpf_line_size(line);

	__builtin_prefetch(alike(collapse, text_hash));
	enter(collapse, arrival);
	arrival->chain = &collapse->newest[hash >> (64 - WINDOW_BITS)];
	arrival->slot =
		(struct slot){ gpf_line_copy_to(gpf_must(malloc(size)), line), 0, size, text_hash };
}

static void flush(struct gpf_stage *stage)
{
	struct collapse *collapse = (struct collapse *)stage;

	for (int i = 0; i < ARRIVALS; i++)
		enter(collapse, &collapse->arrivals[collapse->arrived++ % ARRIVALS]);
	while (collapse->oldest < collapse->next)
		pass_oldest(collapse);
	stage->next->flush(stage->next);
}

struct gpf_stage *gpf_collapse_stage(bool across_blocks, struct gpf_stage *next)
{
	struct collapse *collapse =
		gpf_stage_new(sizeof(*collapse), (struct gpf_stage){ put, flush, NULL, next });

	collapse->across_blocks = across_blocks;
	collapse->oldest = collapse->next = 1;
	return &collapse->stage;
}
