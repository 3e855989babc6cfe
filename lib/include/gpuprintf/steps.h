/* SPDX-License-Identifier: MIT */
/*
 * The whole writer for HIP: gpf_write_call(), in steps that keep the call on the stack.
 *
 * A kernel has as many registers as the hungriest function that it can reach, and as one function
 * this takes 120. LLVM also miscompiles code in which it has to move values between registers,
 * as it does when they are short and around calls: it can put the moves where lanes meet again,
 * ahead of the instruction that turns the lanes back on. So each step is small and calls nothing,
 * and the function that calls them keeps nothing but an address. None depends on the arguments' types.
 */
#ifndef GPUPRINTF_STEPS_H
#define GPUPRINTF_STEPS_H

#include <gpuprintf/warp.h>

namespace gpf
{

/*
 * What a format asks of its pointer arguments, a byte each and the last lowest, so that quick.h need not read it.
 * It is kept with the site, where a byte of 0 says that the format must be read after all.
 */
enum use {
	use_address = 1,
	use_whole,
	use_star,
	use_precision /* plus the precision */
};
constexpr __u32 max_uses = sizeof(__u64);

/* @precision is ~0 for a pointer that is no string. */
GPF_FN __u32 use_of(__u32 precision)
{
	if (precision <= 0xff - use_precision)
		return use_precision + precision;
	if (precision == GPF_STAR_PRECISION)
		return use_star;
	return precision == GPF_NO_PRECISION ? use_whole : !~precision * use_address;
}

/* Only GPF_SITE_NEW needs the word that this takes. */
GPF_FN __u64 *uses_of(gpf_writer *w, __u64 key)
{
	return &gpf_site_probe(w, key, 0)->born;
}

/* Takes all of @mask, as gpf_take_lanes() would, if they fit. It adds up by bits and not by lanes. */
GPF_FN bool take_all(gpf_plan *plan, gpf_mask mask, __u32 room, __u32 cells, __u32 mine)
{
	/* Most often all need the same, and nothing is left to add. */
	__u32 first = gpf_shuffle(mask, mine, gpf_first(mask));
	__u32 common = gpf_ballot(mask, mine < first) ? 0 : first;

	plan->lanes = mask;
	plan->strings = common * gpf_count(mask);
	plan->before = common * gpf_rank(mask);
	mine -= common;
	GPF_NO_UNROLL
	for (__u32 bit = 8; gpf_ballot(mask, mine >= bit); bit *= 2) {
		gpf_mask lanes = gpf_ballot(mask, mine & bit);

		plan->strings += bit * gpf_count(lanes);
		plan->before += bit * gpf_rank(lanes);
	}
	return cells * gpf_count(mask) + plan->strings <= room;
}

/* How far a format has been read. */
struct reading {
	const char *rest;
	__u32 taken; /* arguments */
};

/* Followed by the values, the lengths and the types of its arguments. */
struct job {
	gpf_call call;
	__u16 count;
	__u16 pointers; /* among them; the length of each starts as 0 */
	/* The steps fill in the rest. */
	__u32 mine; /* the bytes of this lane's strings */
	__u32 cells; /* and of its cells */
	__u32 columns;
	gpf_plan plan;
	__u64 uses;
	union {
		reading scan;
		gpf_spot spot;
	};
};

template <__u32 Count> struct job_with {
	job head;
	__u64 values[Count];
	__u32 lengths[Count];
	__u8 types[Count];
};

typedef GPF_STACK job *job_address;

GPF_FN gpf_writer *writer()
{
	return GPF_POINTER(gpf_writer, GPF_WRITER);
}

GPF_FN gpf_args args_of(job *j, __u32 count)
{
	__u64 *values = (__u64 *)(j + 1);
	__u32 *lengths = (__u32 *)(values + count);

	return { count, (__u8 *)(lengths + count), values, lengths, 0 };
}

/* For lanes that make the same call: their loops are then the wave's. */
GPF_FN gpf_args args_of(job *j)
{
	return args_of(j, gpf_shuffle(0, j->count, gpf_first(gpf_active())));
}

GPF_SLOW_FN bool is_wanted(job_address at)
{
	return gpf_wanted(writer(), &((job *)at)->call);
}

/* Completes the key. */
GPF_SLOW_FN void hash_format(job_address at)
{
	at->call.key = gpf_hash_text(at->call.key, at->call.format);
	at->call.flags &= ~GPF_CALL_UNHASHED;
}

GPF_SLOW_FN bool is_muted(job_address at)
{
	return gpf_is_muted(writer(), &((job *)at)->call);
}

/* Reads a conversion, if there is one more. A string's length becomes 1 + its precision. */
GPF_SLOW_FN bool read_conversion(job_address at)
{
	const gpf_args args = args_of((job *)at, at->count);
	gpf_conversion conv;

	at->scan.rest = gpf_scan(at->scan.rest, &conv);
	if (!at->scan.rest)
		return false;
	at->scan.taken += conv.stars + (conv.type != GPF_ARG_OTHER);
	__u32 i = (conv.position ? conv.position : at->scan.taken) - 1;

	if (conv.type == GPF_ARG_STR && i < args.count && args.types[i] == GPF_ARG_PTR)
		args.lengths[i] = gpf_longer(args.lengths[i], 1 + conv.precision);
	return true;
}

/* Gives each string its type, and the most of it that may be read. */
GPF_SLOW_FN void settle_strings(job_address at)
{
	const gpf_args args = args_of((job *)at, at->count);

	GPF_NO_UNROLL
	for (__u32 i = 0; i != args.count; i++) {
		if (args.types[i] != GPF_ARG_PTR)
			continue;
		__u32 precision = args.lengths[i] - 1, star = precision - GPF_STAR_AT(1);

		at->uses = at->uses << 8 | use_of(precision);
		if (!args.lengths[i])
			continue;
		((__u8 *)args.types)[i] = GPF_ARG_STR;
		args.lengths[i] = star < args.count ?
					  gpf_scan_limit(GPF_STAR_PRECISION, args.values[star]) :
					  gpf_scan_limit(precision, args.values[i ? i - 1 : 0]);
	}
}

/* Does this lane make the same call as the first of those that are here? */
GPF_FN bool is_next(const job *j)
{
	return gpf_first_group(gpf_active(), j->call.key) >> gpf_lane() & 1;
}

/* Serves one group of lanes, and returns false in the rest. Those that are filtered out get no plan. */
GPF_SLOW_FN bool plan_call(job_address at)
{
	job *j = (job *)at;

	if (!is_next(j))
		return false;
	const gpf_args args = args_of(j);
	gpf_writer *w = writer();
	__u64 key = gpf_site_key(w, &j->call);

	/* Ahead of the site's id, for which other waves may be waiting. */
	if (j->uses && !gpf_rank(gpf_active()) &&
	    gpf_load(&gpf_site_probe(w, key, 0)->key) == (key | 1) && !gpf_load(uses_of(w, key)))
		gpf_xchg(uses_of(w, key), j->uses);
	j->plan.lanes = 0;
	if (!gpf_plan_call(w, &j->plan, gpf_active(), &j->call, &args))
		return true;
	j->cells = gpf_cells_size(&args);
	j->mine = gpf_measure(&args, (gpf_record_room(w, &j->plan, args.count) - j->cells) & ~7u);
	return true;
}

/* Chooses among the lanes that are here. Is this one in the next record? */
GPF_SLOW_FN bool take_lanes(job_address at)
{
	job *j = (job *)at;

	if (!is_next(j))
		return false;
	const gpf_args args = args_of(j);
	gpf_plan plan = j->plan;
	gpf_mask mask = gpf_active();
	__u32 room = gpf_record_room(writer(), &plan, args.count);

	if (!take_all(&plan, mask, room, j->cells, j->mine))
		gpf_take_lanes(&plan, mask, room, j->cells, j->mine);
	j->plan = plan;
	j->columns = gpf_columns_size(&args, gpf_count(plan.lanes));
	return plan.lanes >> gpf_lane() & 1;
}

/* These three have a copy for recorders: one that served both would take more registers. */
template <bool Seals> GPF_SLOW_FN bool begin_record(job_address at)
{
	job *j = (job *)at;

	j->spot = gpf_begin_record(writer(), &j->plan, &j->call, j->columns, Seals);
	return j->spot.pos != GPF_NO_ROOM;
}

template <bool Seals> GPF_SLOW_FN void fill_record(job_address at)
{
	job *j = (job *)at;
	const gpf_args args = args_of(j);

	j->spot.sum =
		gpf_fill_record(writer(), &j->plan, &j->spot, &j->call, &args, j->columns, Seals);
}

template <bool Seals> GPF_SLOW_FN void end_record(job_address at)
{
	const job *j = (job *)at;

	gpf_end_record(writer(), &j->plan, &j->spot, Seals);
}

template <bool Seals> GPF_FN void write_record(job_address at)
{
	if (begin_record<Seals>(at)) {
		fill_record<Seals>(at);
		end_record<Seals>(at);
	}
}

/* Returns 0, or -1 if the call was dropped. */
GPF_SLOW_FN int write_in_steps(job_address at)
{
	if (!writer() || !at->call.format)
		return -1;
	if (!is_wanted(at))
		return 0;
	if (at->call.flags & GPF_CALL_UNHASHED)
		hash_format(at);
	if (writer()->filter.active & GPF_FILTER_SITE_RULES && is_muted(at))
		return 0;
	at->uses = 0;
	if (at->pointers) {
		at->scan.rest = at->call.format;
		at->scan.taken = 0;
		while (read_conversion(at))
			continue;
		settle_strings(at);
	}
	while (!plan_call(at))
		continue;
	if (!at->plan.lanes)
		return 0;
	/* Each record is committed before the next is reserved: in lockstep, anything else can deadlock. */
	for (bool taken = false; !taken; gpf_converge(0)) {
		taken = take_lanes(at);
		if (taken && gpf_is_recorder(writer()))
			write_record<true>(at);
		else if (taken)
			write_record<false>(at);
	}
	return at->spot.pos == GPF_NO_ROOM ? -1 : 0;
}

} // namespace gpf

#endif
