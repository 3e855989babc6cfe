/* SPDX-License-Identifier: MIT */
/*
 * The entries for the usual calls: numbers from a site that is known, into a ring that has room.
 *
 * A lone warp waits for every instruction, and longest for a branch, a load, or a collective of
 * lanes that are not known when compiling. So the commonest calls have code of their own.
 */
#ifndef GPF_CUDA_DEVICE_QUICK_H
#define GPF_CUDA_DEVICE_QUICK_H

#include <stddef.h>

#include "keys.h"
#include "record.h"

GPF_FN stack_at typed_at(const char *marked, const void *block)
{
	return on_stack(block) + 8 * mark_of(marked) - 8;
}

/* Of @place, which is the second word of a struct gpf_typed. */
GPF_FN __u32 count_in(__u64 place)
{
	return (__u8)(place >> 40);
}

GPF_FN __u32 flags_in(__u64 place)
{
	return (__u32)(place >> 48);
}

/* That of its site, if the call has a literal format and one word of types. Else it is no site's. */
GPF_FN __u64 plain_key(const char *marked, stack_at typed, __u64 name, __u64 place)
{
	const struct gpf_call call = { .key = typed_key((__u64)unmarked(marked), stack_wide(typed),
							place, stack_wide(typed + 16)) };

	return GPF_SITE_KEY(&call, name);
}

/* Returns gpf_site_slot.id if a call with GPF_TYPED_PLAIN is in its first slot; else 0. */
GPF_FN __u32 plain_id(struct gpf_writer *w, const char *marked, stack_at typed, __u64 name,
		      __u64 place)
{
	__u64 key = plain_key(marked, typed, name, place);
	const struct gpf_site_slot *slot = gpf_site_probe(w, key, 0);
	__u64 found = load_wide(&slot->key);
	__u32 id = load_word(&slot->id);

	return found == (key | 1) ? id : 0;
}

GPF_FN struct group whole_warp(void)
{
	return (struct group){ ALL_LANES, 32, gpf_lane(), 0 };
}

/* Have all the lanes of a warp come here with this @id, which is not 0? */
GPF_FN int is_unanimous(gpf_mask mask, __u32 id)
{
	return __builtin_expect(mask == ALL_LANES, 1) &&
	       __builtin_expect(gpf_same(ALL_LANES, id) & (id != 0), 1);
}

ENTRY(gpf_few)
{
	/* With no mark there may be nothing to read, and a branch would cost more than reading junk. */
	stack_at typed = mark_of(marked) ? typed_at(marked, block) : spare_stack();
	__u64 place = stack_wide(typed + 8);
	__u32 terms = load_word(&w->filter.active);
	__u32 id = plain_id(w, marked, typed, (__u64)(names + number), place);
	__u32 about = mark_of(marked) ? flags_in(place) : 0;
	gpf_mask mask = own_lanes();
	enum gpf_entry next = GPF_ENTRY_NUMBERS;

	id = pick(!terms && is_settled(id) && about & GPF_TYPED_FEW, id, 0);
	/* Where a commit is a release, this would gain little and take too much stack. */
	if (SEALS && is_unanimous(mask, id)) {
		const struct order order = { .site = id - 1,
					     .body = columns_size(count_in(place), 0, 32),
					     .count = count_in(place),
					     .kinds = stack_wide(typed + 16),
					     .block = on_stack(block) };

		if (__builtin_expect(write_record(w, whole_warp(), &order, 1), 1))
			return done((int)order.count);
		next = GPF_ENTRY_ANY;
	} else if (mask == ALL_LANES ? gpf_all(ALL_LANES, about & GPF_TYPED_PLAIN && !terms) :
				       about & GPF_TYPED_PLAIN && !terms && !(mask & (mask - 1))) {
		next = GPF_ENTRY_PLAIN;
	} else if (terms) {
		next = GPF_ENTRY_FILTER;
	}
	return pass_to(next, marked, block);
}

ENTRY(gpf_plain)
{
	stack_at typed = typed_at(marked, block);
	__u64 place = stack_wide(typed + 8);
	__u32 id = plain_id(w, marked, typed, (__u64)(names + number), place);
	struct order order = { .site = id - 1,
			       .body = 8 * count_in(place),
			       .count = count_in(place),
			       .kinds = stack_wide(typed + 16),
			       .has_types = 1,
			       .block = on_stack(block) };
	gpf_mask mask = own_lanes();
	int written = 0;

	if (!(mask & (mask - 1))) {
		written = is_settled(id) &&
			  write_record(w, (struct group){ mask, 1, 0, 1 }, &order, 0);
	} else if (is_unanimous(mask, is_settled(id) ? id : 0)) {
		order.body = columns_size(order.count, GPF_TYPED_WIDE(flags_in(place)), 32);
		written = write_record(w, whole_warp(), &order, 0);
	}
	return written ? done((int)order.count) : pass_to(GPF_ENTRY_NUMBERS, marked, block);
}

enum answer {
	REFUSED,
	KEPT,
	UNSURE /* the hash of its file, or the verdict on its site, is not known yet */
};

/* By the terms of the filter that each lane can test by itself. */
GPF_FN enum answer judge(struct gpf_writer *w, const char *marked, const void *block,
			 struct gpf_writer *const *names)
{
	struct gpf_call call = { .level = GPF_LEVEL_INFO };
	__u32 terms = w->filter.active;

	if (mark_of(marked)) {
		stack_at typed = typed_at(marked, block);

		call.line = stack_word(typed + offsetof(struct gpf_typed, line));
		call.level = (__u8)stack_word(typed + offsetof(struct gpf_typed, level));
		if (terms & GPF_FILTER_PLACE) {
			const struct gpf_site_slot *slot =
				cached_slot(w, file_key(stack_wide(typed), names));

			call.file_hash = slot ? (__u32)slot->calls : 0;
			if (!call.file_hash)
				return UNSURE;
		}
	}
	return gpf_passes(w, &call) ? KEPT : REFUSED;
}

/* Is a typed call known to be muted by the rules? A format that must be hashed is left for later. */
GPF_FN int is_known_muted(struct gpf_writer *w, const char *marked, const void *block, __u64 name)
{
	stack_at typed = typed_at(marked, block);

	return w->filter.active & GPF_FILTER_SITE_RULES &&
	       gpf_recall_verdict(w, plain_key(marked, typed, name, stack_wide(typed + 8))) &
		       GPF_VERDICT_MUTED;
}

ENTRY(gpf_filter)
{
	gpf_mask mask = own_lanes();

	if (!w->filter.active)
		return pass_to(GPF_ENTRY_FEW, marked, block);
	if (!gpf_all(mask, mark_of(marked) && unmarked(marked) &&
				   (is_known_muted(w, marked, block, (__u64)(names + number)) ||
				    judge(w, marked, block, names) == REFUSED)))
		return pass_to(GPF_ENTRY_NUMBERS, marked, block);
	gpf_refresh();
	return done((int)count_in(stack_wide(typed_at(marked, block) + 8)));
}

ENTRY(gpf_numbers)
{
	gpf_mask mask = own_lanes(), lanes;
	__u32 terms = w->filter.active, id = 0;
	enum answer answer = terms ? judge(w, marked, block, names) : KEPT;
	union layout layout = { .bits = 0 };
	struct order order;
	int ok;

	if (answer != UNSURE && unmarked(marked) && (!block || is_on_stack(block))) {
		const struct gpf_call call = { .key = key_of(unmarked(marked), block,
							     mark_of(marked)) };
		__u64 key = GPF_SITE_KEY(&call, (__u64)(names + number));
		__u32 verdict = terms & GPF_FILTER_SITE_RULES ? gpf_recall_verdict(w, key) : 0;

		if (verdict & GPF_VERDICT_MUTED) {
			answer = REFUSED;
			layout =
				(union layout){ .count = GPF_VERDICT_NOTE(verdict), .is_whole = 1 };
		} else if (verdict == GPF_NO_VERDICT) {
			answer = UNSURE;
		} else {
			const struct gpf_site_slot *slot = cached_slot(w, key);

			id = slot ? (__u32)slot->id : 0;
			layout.bits = slot ? slot->calls : 0;
		}
	}
	if (answer != KEPT || !is_settled(id) || !layout.no_strings || terms & GPF_FILTER_COUNT)
		id = 0;
	order = (struct order){ .site = id - 1,
				.count = layout.count,
				.kinds = layout.kinds,
				.block = on_stack(block) };
	if (is_unanimous(mask, id)) {
		order.body = columns_size(layout.count, layout.wide, 32);
		ok = write_record(w, whole_warp(), &order, 0);
	} else {
		/* A call that is refused needs its layout only for its result. */
		lanes = gpf_ballot(mask, answer != REFUSED);
		ok = answer == REFUSED ? layout.is_whole : gpf_same(lanes, id) & (id != 0);
		ok = gpf_all(mask, ok);
		order.body = columns_size(layout.count, layout.wide, gpf_count(lanes));
		if (ok && id)
			ok = write_record(
				w, (struct group){ lanes, gpf_count(lanes), gpf_rank(lanes), 0 },
				&order, 0);
		else
			gpf_refresh();
		ok = gpf_all(mask, ok);
	}
	return ok ? done((int)order.count) : pass_to(GPF_ENTRY_ANY, marked, block);
}

#endif
