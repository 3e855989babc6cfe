/* SPDX-License-Identifier: MIT */
/*
 * The GPU writer: the lanes of a warp that make the same call share one
 * reservation and one header, and store each argument side by side.
 *
 * Include one of arch/ first. Beside what reserve.h lists, it supplies:
 *
 *	gpf_mask		a bit per lane
 *	gpf_count, gpf_first	the lanes in a mask, and the lowest of them
 *	gpf_lane, gpf_active	this lane, and those running with it
 *	gpf_ballot, gpf_shuffle, gpf_converge
 *				collectives, called by exactly the lanes of their mask
 *	gpf_block, gpf_thread, gpf_block_size (of axis 0 to 2), gpf_launch
 *	gpf_refresh		now and then, makes plain loads see what the host has written
 *
 * With a constant number of arguments the loops unroll, and the arrays live in registers.
 */
#ifndef GPUPRINTF_WARP_H
#define GPUPRINTF_WARP_H

#include <gpuprintf/filter.h>
#include <gpuprintf/hash.h>
#include <gpuprintf/scan.h>
#include <gpuprintf/site.h>

/* Coordinates. An arch that cannot ask for them here has them in GPF_CALL_FIELDS. */
#ifndef GPF_WHERE
#define GPF_WHERE(call, what, axis) ((void)(call), gpf_##what(axis))
#endif

/* Only OpenCL C has vectors. */
#ifndef GPF_IS_VECTOR
#define GPF_IS_VECTOR(type) 0
#endif

GPF_FN __u32 gpf_cell_size(__u32 type)
{
	return GPF_IS_VECTOR(type) ? GPF_CELL_SIZE(type) : 1u << (type & 3);
}

/* So many scalars fit in one record in any ring, so the code that splits one can be left out. */
#define GPF_MAX_PLAIN_ARGS 16u

/* One lane's arguments. A scalar's cell is 4 or 8 bytes. */
struct gpf_args {
	__u32 count;
	const __u8 *types;
	const __u64 *values; /* the value of a string or a vector is its address */
	__u32 *lengths; /* of strings alone: first the most to read, then as gpf_string.length */
	int plain; /* known when compiling: at most GPF_MAX_PLAIN_ARGS scalars, and no string */
};

GPF_FN __u32 gpf_rank(gpf_mask mask)
{
	return gpf_count(mask & (((gpf_mask)1 << gpf_lane()) - 1));
}

GPF_FN __u64 gpf_shuffle64(gpf_mask mask, __u64 value, __u32 lane)
{
	return gpf_shuffle(mask, (__u32)value, lane) |
	       (__u64)gpf_shuffle(mask, (__u32)(value >> 32), lane) << 32;
}

/* The terms that each lane can test by itself. */
GPF_FN int gpf_wanted(GPF_GLOBAL const struct gpf_writer *w, const struct gpf_call *call)
{
	GPF_GLOBAL const struct gpf_filter *filter = &w->filter;
	__u32 active = filter->active;

	gpf_refresh();
	if (!active)
		return 1;
	return !(active & GPF_FILTER_LEVEL(call->level)) &&
	       (!(active & GPF_FILTER_PLACE) ||
		gpf_filter_place(filter, call->file_hash, call->line)) &&
	       (!(active & GPF_FILTER_THREADS) ||
		(gpf_filter_xyz(filter->block, GPF_WHERE(call, block, 0), GPF_WHERE(call, block, 1),
				GPF_WHERE(call, block, 2)) &&
		 gpf_filter_xyz(filter->thread, GPF_WHERE(call, thread, 0),
				GPF_WHERE(call, thread, 1), GPF_WHERE(call, thread, 2))));
}

/* Returns the lanes of @mask that "first" and "every" keep. */
GPF_FN gpf_mask gpf_counted(GPF_GLOBAL struct gpf_writer *w, gpf_mask mask,
			    const struct gpf_call *call)
{
	__u32 leader = gpf_first(mask);
	__u64 index = 0;

	if (gpf_lane() == leader) {
		__u64 place =
			gpf_hash_add(gpf_hash_add(GPF_HASH_START, call->file_hash), call->line);
		GPF_GLOBAL struct gpf_site_slot *slot;

		/* A format made at run time has a new key each time. */
		slot = gpf_site_find(w, call->flags & GPF_CALL_INLINE ? place : call->key);
		if (slot) {
			index = gpf_load(&slot->calls);
			if (!gpf_filter_spent(&w->filter, index))
				index = gpf_add(&slot->calls, gpf_count(mask));
		}
	}
	index = gpf_shuffle64(mask, index, leader);
	return gpf_ballot(mask, gpf_filter_count(&w->filter, index + gpf_rank(mask)));
}

/* Settles the lengths of this lane's strings, within @room bytes. Returns the bytes they take. */
GPF_FN __u32 gpf_measure(const struct gpf_args *args, __u32 room)
{
	__u32 total = 0, i;

	GPF_UNROLL
	for (i = 0; i < args->count; i++) {
		const gpf_char *text = (const gpf_char *)args->values[i];
		__u32 limit, most, length;

		if (args->types[i] != GPF_ARG_STR)
			continue;
		if (!text) {
			args->lengths[i] = GPF_STRING_NULL;
			continue;
		}
		limit = args->lengths[i];
		most = room - total < GPF_MAX_TEXT ? room - total : GPF_MAX_TEXT;
		length = gpf_text_length(text, limit < most ? limit : most);
		args->lengths[i] = length | (length < limit && text[length] ? GPF_STRING_CUT : 0);
		total += GPF_ALIGN8(length);
	}
	return total;
}

/* Word @i of a struct gpf_record. */
GPF_FN __u64 gpf_header_word(const struct gpf_call *call, __u64 time, __u32 i, __u32 size,
			     __u32 site, gpf_mask lanes)
{
	__u32 x = GPF_WHERE(call, block_size, 0), y = GPF_WHERE(call, block_size, 1);
	__u32 thread = GPF_WHERE(call, thread, 0) +
		       x * (GPF_WHERE(call, thread, 1) + y * GPF_WHERE(call, thread, 2)) -
		       gpf_lane();
	__u64 word = GPF_RECORD_CALL | size << 16 | (__u64)site << 32;

	word = i == 1 ? time : word;
	word = i == 2 ? lanes : word;
	word = i == 3 ? GPF_WHERE(call, block, 0) | (__u64)GPF_WHERE(call, block, 1) << 32 : word;
	word = i == 4 ? GPF_WHERE(call, block, 2) | (__u64)thread << 32 : word;
	return i == 5 ? x | y << 16 | (__u64)gpf_launch() << 32 : word;
}

/* @pen is at the first column; this lane's strings go @strings bytes further on. */
GPF_FN void gpf_write_args(struct gpf_pen pen, const struct gpf_args *args, __u32 rank, __u32 lanes,
			   __u32 strings)
{
	__u32 first = pen.at, column = first, i;

	pen.at += strings;
	GPF_UNROLL
	for (i = 0; i < args->count; i++) {
		__u32 size = gpf_cell_size(args->types[i]);
		GPF_GLOBAL __u8 *cell = pen.base + ((column + rank * size) & pen.wrap);
		__u64 value = args->values[i];

		if (args->types[i] == GPF_ARG_STR) {
			const gpf_char *text = (const gpf_char *)value;

			value = (pen.at - first) | (__u64)args->lengths[i] << 32;
			if (text)
				gpf_pen_text(&pen, text, args->lengths[i] & ~GPF_STRING_CUT);
			gpf_pen_pad(&pen);
		}
		if (GPF_IS_VECTOR(args->types[i])) {
			__u32 byte;

			for (byte = 0; byte < size; byte++)
				pen.base[(column + rank * size + byte) & pen.wrap] =
					((const __u8 *)value)[byte];
		} else if (size == 4) {
			*(GPF_GLOBAL __u32 *)cell = (__u32)value;
		} else {
			*(GPF_GLOBAL __u64 *)cell = value;
		}
		column += GPF_ALIGN8(size * lanes);
	}
}

/* What the lanes of one record have agreed on. */
struct gpf_plan {
	gpf_mask lanes;
	__u32 site;
	__u32 site_size; /* 0 unless inline */
	__u32 strings; /* bytes of all their strings */
	__u32 before; /* and of the strings of the lanes below this one */
};

GPF_FN int gpf_write_record(GPF_GLOBAL struct gpf_writer *w, const struct gpf_plan *plan,
			    const struct gpf_call *call, const struct gpf_args *args)
{
	__u32 lanes = gpf_count(plan->lanes), rank = gpf_rank(plan->lanes);
	__u32 columns = 0, size = sizeof(struct gpf_record), body, n, i;
	struct gpf_pen pen;
	__u64 pos = 0, time;

	GPF_UNROLL
	for (i = 0; i < args->count; i++)
		columns += GPF_ALIGN8(lanes * gpf_cell_size(args->types[i]));
	body = plan->site_size + columns + plan->strings;
	n = (size + body + GPF_SLOT_SIZE - 1) / GPF_SLOT_SIZE;
	/* Where it costs no slot, start the columns on a bus transaction's boundary. */
	if (GPF_SLOT_SIZE + body <= n * GPF_SLOT_SIZE)
		size = GPF_SLOT_SIZE;

	if (!rank) {
		pos = gpf_reserve(w, n);
		if (pos == GPF_NO_ROOM)
			gpf_drop(w, lanes,
				 GPF_WHERE(call, block, 0) * 31 + GPF_WHERE(call, thread, 0) / 32);
	}
	pos = gpf_shuffle64(plan->lanes, pos, gpf_first(plan->lanes));
	if (pos == GPF_NO_ROOM)
		return -1;

	pen.base = gpf_ring_at(w, GPF_DATA_OFFSET(w->slots));
	pen.wrap = w->slots * GPF_SLOT_SIZE - 1;
	pen.at = (__u32)pos * GPF_SLOT_SIZE & pen.wrap;
	pen.word = 0;
	time = gpf_clock();
	/* With room to spare, fill the host's cache line: a part of one is slower to write. */
	GPF_NO_UNROLL
	for (i = rank; i < (size == GPF_SLOT_SIZE ? 8u : 6u); i += lanes)
		((GPF_GLOBAL __u64 *)(pen.base + pen.at))[i] =
			gpf_header_word(call, time, i, size, plan->site, plan->lanes);
	pen.at += size;
	if (plan->site_size && !rank)
		gpf_site_write(w, pen, call, args->types, args->count);
	pen.at += plan->site_size;
	gpf_write_args(pen, args, rank, lanes, columns + plan->before);

	gpf_converge(plan->lanes);
#ifndef GPF_STORE_RELEASES
	gpf_fence();
	gpf_converge(plan->lanes);
#endif
	if (!rank)
		gpf_commit(w, pos, n);
	return 0;
}

/* Takes lanes from the bottom of @mask while they fit in @room, each needing @cells + @mine. */
GPF_FN void gpf_take_lanes(struct gpf_plan *plan, gpf_mask mask, __u32 room, __u32 cells,
			   __u32 mine)
{
	gpf_mask rest;
	__u32 taken = 0;

	plan->lanes = mask;
	plan->strings = plan->before = 0;
	if (!gpf_ballot(mask, mine != 0) && cells * gpf_count(mask) <= room)
		return;
	GPF_NO_UNROLL
	for (rest = mask; rest; rest &= rest - 1) {
		__u32 lane = gpf_first(rest), bytes = gpf_shuffle(mask, mine, lane);

		taken += cells + bytes;
		if (taken > room)
			break;
		if (lane == gpf_lane())
			plan->before = plan->strings;
		plan->strings += bytes;
	}
	plan->lanes = mask & ~rest;
}

/* Starts a plan for the lanes of @mask, which make the same call. Is this lane still in it? */
GPF_FN int gpf_plan_call(GPF_GLOBAL struct gpf_writer *w, struct gpf_plan *plan, gpf_mask mask,
			 const struct gpf_call *call, const struct gpf_args *args)
{
	if (gpf_ballot(mask, w->filter.active & GPF_FILTER_COUNT)) {
		mask = gpf_counted(w, mask, call);
		if (!(mask >> gpf_lane() & 1))
			return 0;
	}
	plan->lanes = mask;
	plan->site = gpf_rank(mask) ? 0 : gpf_site_id(w, call, args->types, args->count);
	plan->site = gpf_shuffle(mask, plan->site, gpf_first(mask));
	plan->site_size = plan->site == GPF_SITE_INLINE ? gpf_site_size(w, call, args->count) : 0;
	plan->strings = plan->before = 0;
	return 1;
}

/* The lanes of @mask make the same call. */
GPF_FN int gpf_write_group(GPF_GLOBAL struct gpf_writer *w, gpf_mask mask,
			   const struct gpf_call *call, const struct gpf_args *args)
{
	gpf_mask me = (gpf_mask)1 << gpf_lane();
	__u32 cells = 0, room, mine, i;
	struct gpf_plan plan;
	int result = 0;

	if (!gpf_plan_call(w, &plan, mask, call, args))
		return 0;
	if (args->plain)
		return gpf_write_record(w, &plan, call, args);
	mask = plan.lanes;
	GPF_UNROLL
	for (i = 0; i < args->count; i++)
		cells += gpf_cell_size(args->types[i]);
	room = GPF_MAX_RECORD_SLOTS(w->slots) * GPF_SLOT_SIZE - GPF_SLOT_SIZE - plan.site_size -
	       8 * args->count;
	mine = gpf_measure(args, (room - cells) & ~7u);
	do {
		gpf_take_lanes(&plan, mask, room, cells, mine);
		if (plan.lanes & me)
			result = gpf_write_record(w, &plan, call, args);
		gpf_converge(mask);
		mask &= ~plan.lanes;
	} while (mask & me);
	return result;
}

/*
 * Writes one call that gpf_wanted() has passed. Returns 0, or -1 if it was dropped.
 *
 * Lanes from different sites may arrive together. They go group by group, each
 * committing before the next reserves: in lockstep, anything else can deadlock.
 */
GPF_FN int gpf_write_call(GPF_GLOBAL struct gpf_writer *w, const struct gpf_call *call,
			  const struct gpf_args *args)
{
	gpf_mask mask = gpf_active(), me = (gpf_mask)1 << gpf_lane();
	int result = 0;

	do {
		gpf_mask group = gpf_ballot(mask, gpf_shuffle64(mask, call->key, gpf_first(mask)) ==
							  call->key);

		if (group & me)
			result = gpf_write_group(w, group, call, args);
		gpf_converge(mask);
		mask &= ~group;
	} while (mask & me);
	return result;
}

#endif
