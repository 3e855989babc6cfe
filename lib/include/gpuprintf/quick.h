/* SPDX-License-Identifier: MIT */
/*
 * How a HIP call reaches the writer. The usual case is written in place, in few instructions: a
 * literal format that another wave has used, no filter, and room in the ring. steps.h does the rest.
 */
#ifndef GPUPRINTF_QUICK_H
#define GPUPRINTF_QUICK_H

#include <gpuprintf/cells.h>
#include <gpuprintf/steps.h>

namespace gpf
{

/* Unoptimised, each copy would take kilobytes of stack. */
#ifdef __OPTIMIZE__
constexpr bool optimised = true;
#else
constexpr bool optimised = false;
#endif

/*
 * Stores words that are the same each time round a loop of the caller's. The compiler would keep
 * each in a register for the whole loop, so they are made to seem new.
 */
template <__u32 Count> GPF_FN void store_afresh(void *to, const __u64 (&words)[Count])
{
	__u32 zero = gpf_opaque(0);

	GPF_UNROLL
	for (__u32 i = 0; i != Count; i++)
		((gpf_word *)to)[i] = words[i] | zero | (__u64)zero << 32;
}

/* Likewise for all that would be worked out from a string's address. */
template <__u32 Type> GPF_FN __u64 afresh(cell<Type> value)
{
	__u32 zero = Type == GPF_ARG_PTR ? gpf_opaque(0) : 0;

	return value.bits | zero | (__u64)zero << 32;
}

/* What gpf_record_room() is at the least. A string that fits in it is not cut. */
constexpr __u32 least_room =
	(GPF_MAX_RECORD_SLOTS(GPF_MIN_SLOTS) - 1) * GPF_SLOT_SIZE - 8 * GPF_MAX_ARGS;

/*
 * Finds and measures the strings by the @uses that settle_strings() noted for the call's @pointers.
 * Returns the bytes that they take, or else more than least_room.
 */
template <__u32 Count>
GPF_FN __u32 recall_strings(__u32 pointers, __u64 uses, __u8 *types, const __u64 *values,
			    __u32 *lengths)
{
	__u32 total = 0;

	GPF_UNROLL
	for (__u32 i = 0; i != Count; i++) {
		if (types[i] != GPF_ARG_PTR)
			continue;
		__u32 use = uses >> 8 * --pointers & 0xff, limit = least_room + 1;

		total += use ? 0 : limit;
		if (use <= use_address)
			continue;
		if (use >= use_precision)
			limit = use - use_precision;
		/* A negative precision is none. */
		else if (use == use_star && (__u32)values[i ? i - 1 : 0] < limit)
			limit = (__u32)values[i ? i - 1 : 0];
		types[i] = GPF_ARG_STR;
		lengths[i] = gpf_text_length((const char *)values[i], values[i] ? limit : 0);
		total += GPF_ALIGN8(lengths[i]);
		lengths[i] = values[i] ? lengths[i] : GPF_STRING_NULL;
	}
	return total;
}

/*
 * A kernel's waves come to a new site together. The first goes on to copy it, and the others wait,
 * which costs far less than the steps. Returns what gpf_site_known() would then, or no valid id.
 */
GPF_FN __u32 await_site(gpf_writer *w, __u64 key, gpf_mask lanes)
{
	gpf_site_slot *slot = gpf_site_probe(w, key, 0);
	__u64 id = 0;

	if (!gpf_rank(lanes) && gpf_cas(&slot->key, 0, key | 1) == (key | 1)) {
		GPF_NO_UNROLL
		for (__u32 i = 0; i < GPF_SITE_PAUSES; i++) {
			id = gpf_load(&slot->id);
			if (id && id != GPF_SITE_PENDING)
				break;
			gpf_pause(w, 0);
		}
	}
	return gpf_shuffle(lanes, (__u32)id, gpf_first(lanes));
}

/*
 * As gpf_begin_record(), but it neither waits nor drops, and the leader stores the whole header. A
 * recorder looks full, so its calls are left to the steps.
 */
GPF_FN gpf_spot try_record(gpf_writer *w, const gpf_plan *plan, const gpf_call *call, __u32 columns)
{
	gpf_spot spot = gpf_measure_spot(columns + plan->strings, 0);

	if (!gpf_rank(plan->lanes)) {
		spot.pos = gpf_try_reserve(w, spot.slots);
		if (spot.pos != GPF_NO_ROOM) {
			__u64 header[GPF_HEADER_WORDS], time = gpf_clock();

			GPF_UNROLL
			for (__u32 i = 0; i < GPF_HEADER_WORDS; i++)
				header[i] = gpf_header_word(call, time, i, spot.size, plan->site,
							    plan->lanes);
			store_afresh(gpf_header_at(w, &spot), header);
		}
	}
	spot.pos = gpf_shuffle64(plan->lanes, spot.pos, gpf_first(plan->lanes));
	return spot;
}

/* Returns false, in all lanes alike, if it has done nothing. */
template <__u32... Types> GPF_FN bool write_quickly(const gpf_call &call, cell<Types>... cells)
{
	constexpr __u32 count = sizeof...(Types), pointers = list<Types...>::pointers;
	__u8 types[] = { (__u8)Types..., 0 };
	const __u64 values[] = { afresh(cells)..., 0 };
	__u32 lengths[count + 1] = {};
	const gpf_args args = { count, types, values, lengths, 0 };
	const gpf_hip_code *code = gpf_this_code();
	gpf_writer *w = GPF_POINTER(gpf_writer, code->writer);

	if (count > GPF_MAX_ARGS || pointers > max_uses || !w || gpf_load(&w->filter.active))
		return false;
	__u64 key = GPF_SITE_KEY(&call, gpf_kernel_key(code));
	gpf_plan plan = { gpf_active(), (__u32)gpf_site_known(w, key) - 1, 0, 0, 0 };

	if (__builtin_expect(plan.site >= GPF_TABLE_SIZE, 0))
		plan.site = await_site(w, key, plan.lanes) - 1;
	if (plan.site >= GPF_TABLE_SIZE)
		return false;
	if (pointers || count > GPF_MAX_PLAIN_ARGS) {
		__u32 mine = recall_strings<count>(pointers, gpf_cached(uses_of(w, key)), types,
						   values, lengths);

		if (!take_all(&plan, plan.lanes, least_room, gpf_cells_size(&args), mine))
			return false;
	}
	__u32 columns = gpf_columns_size(&args, gpf_count(plan.lanes));
	gpf_spot spot = try_record(w, &plan, &call, columns);

	if (spot.pos == GPF_NO_ROOM)
		return false;
	gpf_fill_record(w, &plan, &spot, &call, &args, columns, 0);
	gpf_end_record(w, &plan, &spot, 0);
	return true;
}

/* Returns 0, or -1 if the call was dropped. Without @Quick, calls compile sooner. */
template <bool Quick, __u32... Types> GPF_FN int emit(gpf_call call, cell<Types>... cells)
{
	constexpr __u32 given = sizeof...(Types),
			count = given < GPF_MAX_ARGS ? given : GPF_MAX_ARGS;

	call.key ^= list<Types...>::hash;
	call.flags |= given > count ? GPF_SITE_EXCESS : 0;
	if (Quick && optimised && __builtin_constant_p(call.key) && !call.flags &&
	    __builtin_expect(write_quickly(call, cells...), 1))
		return 0;

	const __u8 types[] = { (__u8)Types..., 0 };
	const __u64 values[] = { cells.bits..., 0 };
	job_with<count ? count : 1> room;
	__u64 words[sizeof(call) / 8];

	__builtin_memcpy(words, &call, sizeof(call));
	store_afresh(&room.head.call, words);
	room.head.count = count;
	room.head.pointers = list<Types...>::pointers;
	GPF_UNROLL
	for (__u32 i = 0; i != count; i++) {
		room.values[i] = values[i];
		room.types[i] = types[i];
		if (types[i] == GPF_ARG_PTR)
			room.lengths[i] = 0;
	}
	return write_in_steps((job_address)&room.head);
}

} // namespace gpf

#endif
