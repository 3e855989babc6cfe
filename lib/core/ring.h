/* SPDX-License-Identifier: MIT */
/*
 * A ring as its producer sees it. Each GPU API opens rings here, and says when
 * work starts and when a wait has returned. Modes, readers, doorbells, fork
 * and exit are handled behind these calls. All of them are thread-safe.
 */
#ifndef GPF_CORE_RING_H
#define GPF_CORE_RING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <gpuprintf/record.h>
#include <gpuprintf/ring.h>
#include <gpuprintf/state.h>

#include "base/text.h"

/* How long a reader may show no sign of life before writers and flushes give up on it. */
#define GPF_PATIENCE (5 * GPF_SECOND)
/* An attach operation's error, of which the user is not told: the opener has another route. */
#define GPF_UNREACHABLE (-EXDEV)

#include "core/listener.h"

struct gpf_producer;

struct gpf_device_ops {
	/*
	 * Makes the ring's memory reachable by the device. After a negative
	 * errno the next mode's memory is tried. NULL if only the host writes.
	 */
	int (*attach)(struct gpf_producer *ring, void *device);
	/*
	 * Is launched work still running? The library's thread asks every few
	 * milliseconds after gpf_ring_begin(), until the answer is no. It must
	 * be yes from before gpf_ring_begin() is called. NULL if only the host
	 * writes. It may write to the ring, but must not close it.
	 */
	bool (*is_running)(void *device);
	/* Copies the changed filter and rules of @from to the device's own state. May be NULL. */
	void (*set_filter)(void *device, const struct gpf_writer *from);
	/* Ahead of a flush: relays calls from other memory, or settles a recorder. May be NULL. */
	void (*collect)(void *device);
};

struct gpf_device_info {
	uint32_t api; /* GPF_API_* */
	int gpu;
	const char *name;
	const struct gpf_device_ops *ops; /* may be NULL */
	void *device; /* handed to ops */
	bool recorder; /* see GPF_INFO_RECORDER */
	struct gpf_listener listener; /* may be zeroes */
};

/* Returns NULL with errno set, having told the user why. */
struct gpf_producer *gpf_ring_open(const struct gpf_device_info *info);
/* No writer can run any more. Delivers what is left, and frees @ring. */
void gpf_ring_close(struct gpf_producer *ring);

/* The mapping: GPF_MAP_SIZE(info.slots) bytes, page-aligned. */
struct gpf_ring *gpf_ring_map(const struct gpf_producer *ring);
/* A dma-buf of the mapping, or a negative errno: -ENODEV without the module. */
int gpf_ring_export(struct gpf_producer *ring);
/* Fills in the state for a device that sees the mapping at @address, and counts in ns. */
void gpf_ring_init_writer(struct gpf_producer *ring, struct gpf_writer *writer, uint64_t address);
/* Has its filter any terms now? */
bool gpf_ring_filters(const struct gpf_producer *ring);
/* Sets gpf_ring.clock_scale and clock_offset, at first 1 << 32 and 0. A scale of 0 is no clock. */
void gpf_ring_set_clock(struct gpf_producer *ring, uint64_t scale, int64_t offset);

/* Call before each launch that may print: it starts the readers looking for records. */
void gpf_ring_begin(struct gpf_producer *ring);
/*
 * Call after a wait returns: what the finished work printed is then on the
 * outputs. Costs a few loads if that is nothing, unless @concurrent says that
 * other writers may be in mid-record, with finished records behind theirs:
 * they are still running, or have faulted. Unfinished lines then go on waiting.
 */
void gpf_ring_sync(struct gpf_producer *ring, bool concurrent);
/*
 * The same, where any work that still runs began after the finished work ended.
 * It asks is_running() only if something has been printed.
 */
void gpf_ring_sync_in_order(struct gpf_producer *ring);
/* Is an unread record before position @head still being written? */
bool gpf_ring_has_gap(const struct gpf_producer *ring, uint64_t head);
/* For writers that cannot ask for themselves: they need the tail to move on from @tail. */
void gpf_ring_ask_for_room(struct gpf_producer *ring, uint64_t tail);

/* Flight recorders. A wait delivers nothing from one. */

bool gpf_wants_recorder(void);
/* For a ring that cannot be one: tells the user, once, if one was wanted. */
#define gpf_refuse_recorder(what, why)                                                     \
	do {                                                                               \
		if (gpf_wants_recorder())                                                  \
			gpf_warn_once("GPUPRINTF_FULL=overwrite does not work for " what   \
				      ", as " why "; those lines are delivered as usual"); \
	} while (0)
/* Rises with each gpf_ring_begin(). */
uint64_t gpf_ring_launches(const struct gpf_producer *ring);
/* No call is under way, and these are gpf_writer.head and used. One thread at a time may say so. */
void gpf_ring_settle(struct gpf_producer *ring, uint64_t head, uint64_t used);
/* After a fault: delivers every recorder of the process. The second does not wait for that. */
void gpf_recorders_dump(void);
void gpf_recorders_dump_soon(void);

/*
 * Writing from the host, to a ring whose records no device writes itself.
 * These calls need no gpf_ring_begin().
 */

struct gpf_site_desc {
	const char *format;
	size_t format_length;
	const char *file; /* may be NULL */
	uint32_t line;
	uint32_t flags; /* GPF_SITE_* */
	uint8_t level;
	unsigned int nargs;
	const uint8_t *types;
	const char *kernel; /* demangled; may be NULL */
};

/* A string's bytes (NULL for a null pointer), or else the cell: length is then unused. */
struct gpf_value {
	const void *data;
	size_t length;
};

/*
 * Appends a site to the table, which the device must not append to as well.
 * Returns its id, or GPF_SITE_INLINE if the table is full.
 */
uint32_t gpf_ring_add_site(struct gpf_producer *ring, const struct gpf_site_desc *site);
/* Appends a site as a record carries it, in a ring of @slots. Returns 0 or -ENOMEM. */
int gpf_pack_site(uint32_t slots, const struct gpf_site_desc *site, struct gpf_text *to);
/*
 * Writes one call. @header gives site (an id, or GPF_SITE_INLINE to send @site
 * along), time, block, thread, dim and launch. Returns 0, or -1 if dropped.
 */
int gpf_ring_write(struct gpf_producer *ring, const struct gpf_record *header,
		   const struct gpf_site_desc *site, const struct gpf_value *values);
/* The same for a site that prints one string. Text of any length takes as many calls as it needs. */
int gpf_ring_write_text(struct gpf_producer *ring, const struct gpf_record *header,
			const struct gpf_site_desc *site, const char *text, size_t length);
/* Writes a whole record that a device made in other memory. Returns 0, or -1 if dropped. */
int gpf_ring_relay(struct gpf_producer *ring, const struct gpf_record *record, size_t size);
/* Counts calls that were lost before they reached the ring. */
void gpf_ring_count_drops(struct gpf_producer *ring, uint64_t calls);

#endif
