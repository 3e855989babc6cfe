/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A driver's newest records, in the module's own memory. Reading them removes nothing.
 *
 * A history has three lanes, so that a flood of one kind of line cannot push out a more urgent
 * kind. A lane is a circle of slots that overwrites its oldest record. Positions count slots and
 * only grow; position p lives in slot p % slots. A record takes consecutive positions, so it may
 * wrap around the end of the data.
 *
 * The drgn script reads this from a crashed kernel, so raise GPF_HISTORY_VERSION with any change.
 * To make a dump of each history on the list gpf_histories:
 *
 *  1. Copy its header, and fill in size, calls and dropped.
 *  2. In each lane, take each cell that has GPF_CELL_FIRST and not GPF_CELL_BUSY. Its record is
 *     whole if the cells of its other slots have the positions that follow its own.
 *  3. Write an entry for each whole record, with the cell's number and size.
 */
#ifndef GPF_HISTORY_H
#define GPF_HISTORY_H

#include <linux/atomic.h>
#include <linux/kernel.h>
#include <linux/list.h>

#include <gpuprintf/dump.h>
#include <gpuprintf/ring.h>

#define GPF_HISTORY_VERSION 1u

/* gpf_cell.state: the slot's latest position, above these flags */
#define GPF_CELL_BUSY 1u /* a writer is filling the slot */
#define GPF_CELL_FIRST 2u /* a record starts here */
#define GPF_CELL_UNREAD 4u /* and has not been passed on; whoever overwrites it counts it */
#define GPF_CELL_SHIFT 3

/* Describes one slot. */
struct gpf_cell {
	atomic64_t state;
	/* With GPF_CELL_FIRST, as in struct gpf_dump_entry: */
	u64 number;
	u32 size;
	u32 unused;
};

struct gpf_lane {
	struct gpf_cell *cells;
	u8 *data; /* GPF_SLOT_SIZE bytes for each cell */
	u64 slots; /* a power of two */
	atomic64_t head; /* the next position */
	atomic64_t overwritten; /* records that were lost while GPF_CELL_UNREAD */
	u64 next; /* the first position that has not been passed on */
};

enum {
	GPF_LANE_ERRORS,
	GPF_LANE_WARNINGS,
	GPF_LANE_REST,
	GPF_LANES
};

/* On a 64-bit kernel nothing here has padding, or depends on the kernel's configuration. */
struct gpf_history {
	struct list_head all; /* in gpf_histories */
	u64 version;
	struct gpf_dump header;
	atomic64_t calls;
	atomic64_t dropped;
	struct gpf_lane lanes[GPF_LANES];
};

/* A log stays here after its driver has destroyed it, until the daemon has had its lines. */
extern struct list_head gpf_histories;

/* A whole record that was in a lane when it was looked at. */
struct gpf_find {
	u64 position;
	u64 number;
	u32 size;
};

enum gpf_look {
	GPF_FOUND,
	GPF_NOTHING,
	GPF_NOT_YET
};

size_t gpf_lane_bytes(size_t size);
int gpf_lane_init(struct gpf_lane *lane, size_t size);
void gpf_lane_release(struct gpf_lane *lane);
bool gpf_lane_begin(struct gpf_lane *lane, u32 size, u64 *position);
void gpf_lane_commit(struct gpf_lane *lane, u64 position, u32 size, u64 number);
bool gpf_lane_write(struct gpf_lane *lane, const void *record, u32 size, u64 number, u64 *position);
enum gpf_look gpf_lane_look(const struct gpf_lane *lane, u64 position, struct gpf_find *find);
bool gpf_lane_read(const struct gpf_lane *lane, const struct gpf_find *find, void *record);
enum gpf_look gpf_lane_peek(struct gpf_lane *lane, struct gpf_find *find);
bool gpf_lane_take(struct gpf_lane *lane, const struct gpf_find *find);

static inline u32 gpf_slots_for(size_t size)
{
	return DIV_ROUND_UP(size, GPF_SLOT_SIZE);
}

static inline void *gpf_lane_slot(const struct gpf_lane *lane, u64 position)
{
	return lane->data + (position & (lane->slots - 1)) * GPF_SLOT_SIZE;
}

static inline struct gpf_lane *gpf_history_lane(struct gpf_history *history, int level)
{
	if (level <= GPF_LEVEL_ERROR)
		return &history->lanes[GPF_LANE_ERRORS];
	return &history->lanes[level == GPF_LEVEL_WARN ? GPF_LANE_WARNINGS : GPF_LANE_REST];
}

#endif
