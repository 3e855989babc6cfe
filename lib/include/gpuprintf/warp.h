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

#include <gpuprintf/args.h>
#include <gpuprintf/filter.h>
#include <gpuprintf/hash.h>
#include <gpuprintf/scan.h>
#include <gpuprintf/site.h>
#include <gpuprintf/verdict.h>

/* Coordinates. An arch that cannot ask for them here has them in GPF_CALL_FIELDS. */
#ifndef GPF_WHERE
#define GPF_WHERE(call, what, axis) ((void)(call), gpf_##what(axis))
#endif
#ifndef GPF_LAUNCH
#define GPF_LAUNCH(call) gpf_launch()
#endif

#ifndef gpf_rank
GPF_FN __u32 gpf_rank(gpf_mask mask)
{
	return gpf_count(mask & (((gpf_mask)1 << gpf_lane()) - 1));
}
#endif

GPF_FN __u64 gpf_shuffle64(gpf_mask mask, __u64 value, __u32 lane)
{
	return gpf_shuffle(mask, (__u32)value, lane) |
	       (__u64)gpf_shuffle(mask, (__u32)(value >> 32), lane) << 32;
}

GPF_FN int gpf_rules_mute_thread(GPF_GLOBAL const struct gpf_rules *rules,
				 const struct gpf_call *call)
{
	__u32 i;

	gpf_for_each_rule(i, rules)
	{
		if (gpf_rule_mutes_xyz(&rules->list[i], GPF_RULE_BLOCK, GPF_WHERE(call, block, 0),
				       GPF_WHERE(call, block, 1), GPF_WHERE(call, block, 2)) ||
		    gpf_rule_mutes_xyz(&rules->list[i], GPF_RULE_THREAD, GPF_WHERE(call, thread, 0),
				       GPF_WHERE(call, thread, 1), GPF_WHERE(call, thread, 2)))
			return 1;
	}
	return 0;
}

/* The terms that each lane can test by itself, with no key. */
GPF_FN int gpf_passes(GPF_GLOBAL const struct gpf_writer *w, const struct gpf_call *call)
{
	GPF_GLOBAL const struct gpf_filter *filter = &w->filter;
	__u32 active = filter->active;

	if (!active)
		return 1;
	return !(active & GPF_FILTER_LEVEL(call->level)) &&
	       (!(active & GPF_FILTER_PLACE) ||
		gpf_filter_place(filter, call->file_hash, call->line)) &&
	       (!(active & GPF_FILTER_THREADS) ||
		(gpf_filter_xyz(filter->block, GPF_WHERE(call, block, 0), GPF_WHERE(call, block, 1),
				GPF_WHERE(call, block, 2)) &&
		 gpf_filter_xyz(filter->thread, GPF_WHERE(call, thread, 0),
				GPF_WHERE(call, thread, 1), GPF_WHERE(call, thread, 2)))) &&
	       !(active & GPF_FILTER_THREAD_RULES && gpf_rules_mute_thread(&w->rules, call));
}

GPF_FN int gpf_wanted(GPF_GLOBAL const struct gpf_writer *w, const struct gpf_call *call)
{
	gpf_refresh();
	return gpf_passes(w, call);
}

/* Of a site that has no slot to count in. Its calls are kept. */
#define GPF_UNCOUNTED (~(__u64)0)

/* Returns the lanes of @mask that "first" and "every" keep. */
GPF_FN gpf_mask gpf_counted(GPF_GLOBAL struct gpf_writer *w, gpf_mask mask,
			    const struct gpf_call *call)
{
	__u32 leader = gpf_first(mask);
	__u64 index = GPF_UNCOUNTED;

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
	return gpf_ballot(mask, index == GPF_UNCOUNTED || gpf_count_keeps(&w->filter, &w->rules,
									  index + gpf_rank(mask)));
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
	return i == 5 ? x | y << 16 | (__u64)GPF_LAUNCH(call) << 32 : word;
}

/* What the lanes of one record have agreed on. */
struct gpf_plan {
	gpf_mask lanes;
	__u32 site;
	__u32 site_size; /* 0 unless inline */
	__u32 strings; /* bytes of all their strings */
	__u32 before; /* and of the strings of the lanes below this one */
};

/* Where a record lies. */
struct gpf_spot {
	__u64 pos; /* GPF_NO_ROOM if it was dropped */
	__u16 slots;
	__u16 size; /* of its header */
	__u32 sum; /* this lane's share of the seal, so far */
};

/* For the record at @spot, from @at bytes after its header. It @seals if the ring is a recorder. */
GPF_FN struct gpf_pen gpf_data_pen(GPF_GLOBAL const struct gpf_writer *w,
				   const struct gpf_spot *spot, __u32 at, __u32 seals)
{
	__u32 origin = (__u32)spot->pos * GPF_SLOT_SIZE;
	struct gpf_pen pen = { gpf_ring_at(w, GPF_DATA_OFFSET(GPF_FIXED(w)->slots)),
			       GPF_FIXED(w)->slots * GPF_SLOT_SIZE - 1,
			       origin + spot->size + at,
			       0,
			       seals,
			       origin,
			       spot->sum };

	return pen;
}

GPF_FN GPF_GLOBAL __u64 *gpf_header_at(GPF_GLOBAL const struct gpf_writer *w,
				       const struct gpf_spot *spot)
{
	struct gpf_pen pen = gpf_data_pen(w, spot, 0, 0);

	return (GPF_GLOBAL __u64 *)(pen.base + (pen.origin & pen.wrap));
}

#define GPF_HEADER_WORDS (__u32)(sizeof(struct gpf_record) / 8)

/* The slots of a record that has @body bytes after its header. */
GPF_FN __u32 gpf_record_slots(__u32 body)
{
	return ((__u32)sizeof(struct gpf_record) + body + GPF_SLOT_SIZE - 1) / GPF_SLOT_SIZE;
}

/* Where it costs none of its @slots, start the columns on a bus transaction's boundary. */
GPF_FN __u32 gpf_header_size(__u32 body, __u32 slots, __u32 least)
{
	return GPF_SLOT_SIZE + body <= slots * GPF_SLOT_SIZE ? GPF_SLOT_SIZE : least;
}

/* The shape of a record with this @body. It has no position yet. */
GPF_FN struct gpf_spot gpf_measure_spot(__u32 body, __u32 seals)
{
	__u32 least = seals ? GPF_RECORDER_HEADER : (__u32)sizeof(struct gpf_record);
	__u32 slots = gpf_record_slots(body + least - (__u32)sizeof(struct gpf_record));
	struct gpf_spot spot = { 0, (__u16)slots, (__u16)gpf_header_size(body, slots, least), 0 };

	return spot;
}

/* For the leader: takes the next slots of a recorder, whatever they hold, and numbers its calls. */
GPF_FN void gpf_overwrite(GPF_GLOBAL struct gpf_writer *w, struct gpf_spot *spot, __u32 lanes,
			  __u32 body)
{
	__u64 calls = gpf_add(&w->used, lanes);
	GPF_GLOBAL __u64 *seal;

	spot->pos = gpf_add(&w->head, spot->slots);
	seal = gpf_header_at(w, spot) + GPF_HEADER_WORDS;
	*(GPF_GLOBAL __u32 *)seal = body;
	seal[1] = calls;
	spot->sum = (__u32)spot->pos + gpf_mixed_wide(calls, GPF_RECORDER_HEADER - 8);
}

/* Reserves a record with @columns bytes of columns, and writes its header. */
GPF_FN struct gpf_spot gpf_begin_record(GPF_GLOBAL struct gpf_writer *w,
					const struct gpf_plan *plan, const struct gpf_call *call,
					__u32 columns, __u32 seals)
{
	__u32 lanes = gpf_count(plan->lanes), rank = gpf_rank(plan->lanes);
	__u32 body = plan->site_size + columns + plan->strings, words, i;
	struct gpf_spot spot = gpf_measure_spot(body, seals);
	GPF_GLOBAL __u64 *header;
	__u64 time;

	if (!rank && seals) {
		gpf_overwrite(w, &spot, lanes, body);
	} else if (!rank) {
		spot.pos = gpf_reserve(w, spot.slots);
		if (spot.pos == GPF_NO_ROOM)
			gpf_drop(w, lanes,
				 GPF_WHERE(call, block, 0) * 31 + GPF_WHERE(call, thread, 0) / 32);
	}
	spot.pos = gpf_shuffle64(plan->lanes, spot.pos, gpf_first(plan->lanes));
	if (spot.pos == GPF_NO_ROOM)
		return spot;

	header = gpf_header_at(w, &spot);
	time = gpf_clock();
	/* With room to spare, fill the host's cache line: a part of one is slower to write. */
	words = spot.size == GPF_SLOT_SIZE && !seals ? 8 : GPF_HEADER_WORDS;
	GPF_NO_UNROLL
	for (i = rank; i < words; i += lanes) {
		__u64 word = gpf_header_word(call, time, i, spot.size,
					     plan->site - gpf_site_is_new(plan->site), plan->lanes);

		header[i] = word;
		if (seals)
			spot.sum += gpf_mixed_wide(word, 8 * i);
	}
	return spot;
}

/* The sum of @value over the lanes of @mask. An arch may have an instruction for it. */
#ifndef gpf_sum
GPF_FN __u32 gpf_sum(gpf_mask mask, __u32 value)
{
	__u32 sum = 0;
	gpf_mask rest;

	GPF_NO_UNROLL
	for (rest = mask; rest; rest &= rest - 1)
		sum += gpf_shuffle(mask, value, gpf_first(rest));
	return sum;
}
#endif

GPF_FN void gpf_end_record(GPF_GLOBAL struct gpf_writer *w, const struct gpf_plan *plan,
			   const struct gpf_spot *spot, __u32 seals)
{
	__u32 i;

	gpf_converge(plan->lanes);
	if (seals) {
		__u32 sum = gpf_sum(plan->lanes, spot->sum);

		if (!gpf_rank(plan->lanes))
			((GPF_GLOBAL __u32 *)(gpf_header_at(w, spot) + GPF_HEADER_WORDS))[1] = sum;
	}
#ifndef GPF_STORE_RELEASES
	gpf_fence();
	gpf_converge(plan->lanes);
#endif
	if (!gpf_rank(plan->lanes))
		gpf_commit(w, spot->pos, spot->slots | seals * GPF_TAG_SEALED);
	GPF_NO_UNROLL
	for (i = 0; gpf_site_is_new(plan->site) && i < GPF_NEW_SITE_PAUSES; i++)
		gpf_pause(w, 0);
}

/* Writes what follows the header. Returns this lane's share of the seal. */
GPF_FN __u32 gpf_fill_record(GPF_GLOBAL struct gpf_writer *w, const struct gpf_plan *plan,
			     const struct gpf_spot *spot, const struct gpf_call *call,
			     const struct gpf_args *args, __u32 columns, __u32 seals)
{
	struct gpf_pen pen = gpf_data_pen(w, spot, 0, seals);
	__u32 rank = gpf_rank(plan->lanes);

	if (plan->site_size && !rank)
		pen.sum = gpf_site_write(w, pen, call, args->types, args->count);
	pen.at += plan->site_size;
	return gpf_write_args(pen, args, rank, gpf_count(plan->lanes), columns + plan->before);
}

GPF_FN int gpf_write_record(GPF_GLOBAL struct gpf_writer *w, const struct gpf_plan *plan,
			    const struct gpf_call *call, const struct gpf_args *args)
{
	__u32 columns = gpf_columns_size(args, gpf_count(plan->lanes)), seals = gpf_is_recorder(w);
	struct gpf_spot spot = gpf_begin_record(w, plan, call, columns, seals);

	if (spot.pos == GPF_NO_ROOM)
		return -1;
	spot.sum = gpf_fill_record(w, plan, &spot, call, args, columns, seals);
	gpf_end_record(w, plan, &spot, seals);
	return 0;
}

/* The most bytes of cells and strings in a record of @count columns. */
GPF_FN __u32 gpf_record_room(GPF_GLOBAL const struct gpf_writer *w, const struct gpf_plan *plan,
			     __u32 count)
{
	return GPF_MAX_RECORD_SLOTS(w->slots) * GPF_SLOT_SIZE - GPF_SLOT_SIZE - plan->site_size -
	       8 * count;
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
	__u32 cells, room, mine;
	struct gpf_plan plan;
	int result = 0;

	if (!gpf_plan_call(w, &plan, mask, call, args))
		return 0;
	if (args->plain)
		return gpf_write_record(w, &plan, call, args);
	mask = plan.lanes;
	cells = gpf_cells_size(args);
	room = gpf_record_room(w, &plan, args->count);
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

/* The lanes of @mask that have the key of its lowest. */
GPF_FN gpf_mask gpf_first_group(gpf_mask mask, __u64 key)
{
	return gpf_ballot(mask, gpf_shuffle64(mask, key, gpf_first(mask)) == key);
}

/*
 * Writes one call that gpf_wanted() and gpf_is_muted() have let by. Returns 0, or -1 if dropped.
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
		gpf_mask group = gpf_first_group(mask, call->key);

		if (group & me)
			result = gpf_write_group(w, group, call, args);
		gpf_converge(mask);
		mask &= ~group;
	} while (mask & me);
	return result;
}

#endif
