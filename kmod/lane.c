// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A circle of slots that any context may write to, with no lock. history.h has the layout.
 *
 * A writer takes positions from the head, marks each slot busy, fills them, and clears the marks.
 * It can be interrupted for so long that others come full circle. They then move its slots'
 * positions on, which voids its record, but leave the slots alone and try further on. So no writer
 * waits, and no two ever write to one slot.
 *
 * A reader copies a record, and then checks that none of its positions has moved on.
 */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "history.h"

static struct gpf_cell *gpf_cell(const struct gpf_lane *lane, u64 position)
{
	return &lane->cells[position & (lane->slots - 1)];
}

static u64 gpf_state(u64 position, unsigned int flags)
{
	return position << GPF_CELL_SHIFT | flags;
}

static u64 gpf_position(u64 state)
{
	return state >> GPF_CELL_SHIFT;
}

/* The memory of a lane with @size bytes of slots. */
size_t gpf_lane_bytes(size_t size)
{
	return size + size / GPF_SLOT_SIZE * sizeof(struct gpf_cell);
}

/* @lane starts as zeroes. gpf_lane_release() undoes as much as succeeded. */
int gpf_lane_init(struct gpf_lane *lane, size_t size)
{
	gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_NOWARN;

	lane->slots = size / GPF_SLOT_SIZE;
	/* Start on the second lap, so that a cell of zeroes is an old and empty one. */
	lane->next = lane->slots;
	atomic64_set(&lane->head, lane->slots);
	lane->cells = kvcalloc(lane->slots, sizeof(*lane->cells), gfp);
	lane->data = kvzalloc(size, gfp);
	return lane->cells && lane->data ? 0 : -ENOMEM;
}

void gpf_lane_release(struct gpf_lane *lane)
{
	kvfree(lane->cells);
	kvfree(lane->data);
}

/* Moves a slot on to @position. Returns true if it was free, and so now has @flags. */
static bool gpf_cell_enter(struct gpf_lane *lane, u64 position, unsigned int flags)
{
	atomic64_t *state = &gpf_cell(lane, position)->state;
	s64 old = atomic64_read(state);

	/* A full barrier, which pairs with the smp_rmb() in gpf_lane_holds(). */
	do {
		if (gpf_position(old) > position)
			return false;
	} while (!atomic64_try_cmpxchg(
		state, &old, gpf_state(position, old & GPF_CELL_BUSY ? GPF_CELL_BUSY : flags)));

	if (old & GPF_CELL_UNREAD)
		atomic64_inc(&lane->overwritten);
	return !(old & GPF_CELL_BUSY);
}

static void gpf_cell_leave(struct gpf_lane *lane, u64 position)
{
	/* Pairs with the acquire in gpf_lane_look(), and with the next writer's entry. */
	atomic64_fetch_andnot_release(GPF_CELL_BUSY, &gpf_cell(lane, position)->state);
}

/* Enters all of the slots or none. The first comes last, so that a failure starts no record. */
static bool gpf_lane_enter(struct gpf_lane *lane, u64 position, u32 slots)
{
	u32 left = slots, i;

	while (left && gpf_cell_enter(lane, position + left - 1,
				      left > 1 ? GPF_CELL_BUSY :
						 GPF_CELL_BUSY | GPF_CELL_FIRST | GPF_CELL_UNREAD))
		left--;
	if (likely(!left))
		return true;

	for (i = left; i < slots; i++)
		gpf_cell_leave(lane, position + i);
	/* Readers wait for each position to be entered. */
	for (i = 0; i < left - 1; i++)
		gpf_cell_enter(lane, position + i, 0);
	return false;
}

/*
 * Finds room for a record. Fill its slots and call gpf_lane_commit(), with preemption off all the
 * while. If interrupted writers leave no room, it counts the record as overwritten.
 */
bool gpf_lane_begin(struct gpf_lane *lane, u32 size, u64 *position)
{
	u32 slots = gpf_slots_for(size);
	u64 tried;

	for (tried = 0; tried <= lane->slots; tried += slots) {
		*position = atomic64_fetch_add(slots, &lane->head);
		if (gpf_lane_enter(lane, *position, slots))
			return true;
	}
	atomic64_inc(&lane->overwritten);
	return false;
}

void gpf_lane_commit(struct gpf_lane *lane, u64 position, u32 size, u64 number)
{
	struct gpf_cell *first = gpf_cell(lane, position);
	u32 i = gpf_slots_for(size);

	WRITE_ONCE(first->number, number);
	WRITE_ONCE(first->size, size);
	while (i--)
		gpf_cell_leave(lane, position + i);
}

/* How many of a record's bytes come before the end of the data. */
static size_t gpf_before_wrap(const struct gpf_lane *lane, u64 position, u32 size)
{
	return min_t(u64, size, (lane->slots - (position & (lane->slots - 1))) * GPF_SLOT_SIZE);
}

/* All three steps, for a record that is in one piece. */
bool gpf_lane_write(struct gpf_lane *lane, const void *record, u32 size, u64 number, u64 *position)
{
	size_t first;

	if (!gpf_lane_begin(lane, size, position))
		return false;
	first = gpf_before_wrap(lane, *position, size);
	memcpy(gpf_lane_slot(lane, *position), record, first);
	if (first < size)
		memcpy(lane->data, record + first, size - first);
	gpf_lane_commit(lane, *position, size, number);
	return true;
}

/* Was all that has been read from these slots still that of @position? */
static bool gpf_lane_holds(const struct gpf_lane *lane, u64 position, u32 slots)
{
	/* Pairs with the barrier in gpf_cell_enter(). */
	smp_rmb();
	for (; slots--; position++) {
		if (gpf_position(atomic64_read(&gpf_cell(lane, position)->state)) != position)
			return false;
	}
	return true;
}

/* Does a record start at @position, which is before the head? */
enum gpf_look gpf_lane_look(const struct gpf_lane *lane, u64 position, struct gpf_find *find)
{
	struct gpf_cell *cell = gpf_cell(lane, position);
	u64 state = atomic64_read_acquire(&cell->state);

	if (gpf_position(state) < position)
		return GPF_NOT_YET;
	if (gpf_position(state) > position || !(state & GPF_CELL_FIRST))
		return GPF_NOTHING;
	if (state & GPF_CELL_BUSY)
		return GPF_NOT_YET;
	find->position = position;
	find->number = READ_ONCE(cell->number);
	find->size = READ_ONCE(cell->size);
	return gpf_lane_holds(lane, position, 1) ? GPF_FOUND : GPF_NOTHING;
}

/* Returns false if the record was overwritten meanwhile. */
bool gpf_lane_read(const struct gpf_lane *lane, const struct gpf_find *find, void *record)
{
	size_t first = gpf_before_wrap(lane, find->position, find->size);

	memcpy(record, gpf_lane_slot(lane, find->position), first);
	memcpy(record + first, lane->data, find->size - first);
	return gpf_lane_holds(lane, find->position, gpf_slots_for(find->size));
}

/* Finds the oldest record that has not been passed on. Only one caller at a time passes them on. */
enum gpf_look gpf_lane_peek(struct gpf_lane *lane, struct gpf_find *find)
{
	u64 head = atomic64_read(&lane->head);

	for (lane->next = max(lane->next, head - lane->slots); lane->next < head; lane->next++) {
		enum gpf_look look = gpf_lane_look(lane, lane->next, find);

		if (look != GPF_NOTHING)
			return look;
	}
	return GPF_NOTHING;
}

/*
 * Passes on what gpf_lane_peek() found, which the caller has copied. Returns false if that copy is
 * no good. The writer that overwrites the record then counts it, so each is passed on or counted.
 */
bool gpf_lane_take(struct gpf_lane *lane, const struct gpf_find *find)
{
	s64 unread = gpf_state(find->position, GPF_CELL_FIRST | GPF_CELL_UNREAD);
	u32 slots = gpf_slots_for(find->size);

	lane->next = find->position + slots;
	return gpf_lane_holds(lane, find->position, slots) &&
	       atomic64_try_cmpxchg(&gpf_cell(lane, find->position)->state, &unread,
				    gpf_state(find->position, GPF_CELL_FIRST));
}
