/* SPDX-License-Identifier: MIT */
/*
 * Writes a record of numbers from registers. It is sealed with a checksum, as a release would wait
 * for the stores to cross the bus.
 */
#ifndef GPF_CUDA_DEVICE_RECORD_H
#define GPF_CUDA_DEVICE_RECORD_H

#include "arguments.h"

#define ALL_LANES 0xffffffffu
/* A part of the host's cache line is slower to write than all of it. */
#define LINE_WORDS 8u
/* Where a recorder has its count of calls. In any other ring this word means nothing. */
#define CALLS_WORD (GPF_RECORDER_HEADER / 8 - 1)

/* The lanes of one record. Where their number is a constant, the code for any other is left out. */
struct group {
	gpf_mask mask;
	__u32 lanes;
	__u32 rank;
	int is_alone; /* known when compiling */
};

/* What a record will hold. */
struct order {
	__u32 site;
	__u32 body; /* its size */
	__u32 count;
	__u64 kinds; /* a layout's; or gpf_typed.types, for few cells or with has_types */
	int has_types; /* known when compiling */
	stack_at block;
};

GPF_FN enum kind first_kind(const struct order *order, __u64 kinds)
{
	if (!order->has_types)
		return kinds & 3;
	return kinds & 1 ? WIDE : (kinds & 15) == GPF_ARG_F32 ? FLOAT : WORD;
}

GPF_FN __u64 later_kinds(const struct order *order, __u64 kinds)
{
	return order->has_types ? kinds >> 4 : kinds >> 2 | (kinds & 3ul << 2 * LAST_KIND);
}

GPF_FN __u64 pair(__u32 low, __u32 high)
{
	return low | (__u64)high << 32;
}

/*
 * The next argument at *@from, which moves past it. It takes 8 bytes if @is_long is 1. Otherwise
 * the high half is the same as the low.
 */
GPF_FN __u64 fetch(stack_at *from, __u32 is_long)
{
	stack_at at = *from + (*from & 4 * is_long);

	*from = at + 4 * is_long + 4;
	return pair(stack_word(at), stack_word(at + 4 * is_long));
}

/* Stores this lane's cells in the record that is @start bytes into @data. Returns their sum. */
GPF_FN __u32 store_columns(const struct order *order, struct group group, __u64 data, __u32 wrap,
			   __u32 start, __u32 at)
{
	/* After an odd number of narrow cells comes a word of zeroes. */
	__u32 pads = group.lanes % 2 && group.rank == group.lanes - 1, sum = 0;
	stack_at from = order->block;
	__u64 kinds = order->kinds;

	GPF_NO_UNROLL
	for (__u32 left = order->count; left; left--, kinds = later_kinds(order, kinds)) {
		__u32 kind = first_kind(order, kinds), is_wide = kind >> 1;
		__u32 mine = at + (is_wide ? 8 : 4) * group.rank;
		__u64 cell = fetch(&from, kind != WORD);
		__u32 low = kind == FLOAT ? narrowed(cell) : (__u32)cell;
		__u32 high = is_wide ? (__u32)(cell >> 32) : 0;

		store_cell(data + ((start + mine) & wrap), pair(low, high), is_wide | pads);
		sum += gpf_mixed(low, mine);
		if (is_wide | pads)
			sum += gpf_mixed(high, mine + 4);
		at += is_wide ? 8 * group.lanes : GPF_ALIGN8(4 * group.lanes);
	}
	return sum;
}

/* The cells of a call with GPF_TYPED_FEW wait in registers for its position. Returns their sum. */
GPF_FN __u32 hold_cells(const struct order *order, __u32 rank, __u32 *cells)
{
	__u32 sum = 0, types = (__u32)order->kinds, offsets = (__u32)(order->kinds >> 32);

	GPF_UNROLL
	for (__u32 i = 0; i < GPF_FEW_ARGS; i++) {
		stack_at at = order->block + (offsets >> 8 * i & 0xff);

		cells[i] = stack_cell(at, (types >> 4 * i & 15) == GPF_ARG_F32);
	}
	GPF_UNROLL
	for (__u32 i = 0; i < GPF_FEW_ARGS; i++)
		sum += pick(i < order->count,
			    gpf_mixed(cells[i], (1 + i) * GPF_SLOT_SIZE + 4 * rank), 0);
	return sum;
}

/*
 * As gpf_try_reserve() in the lane with @slots, less the look, which would be another trip. The
 * clock is slow to read, so that is done during the first trip.
 */
GPF_FN __u64 reserve(struct gpf_writer *w, __u32 slots, __u64 *time)
{
	__u64 used = add_if(slots, &w->used, slots), tail = gpf_load(&w->tail);
	__u32 spare = load_word(&w->slots) - slots;

	*time = gpf_clock();
	if (__builtin_expect(slots && used > tail + spare, 0)) {
		gpf_add(&w->used, -(__u64)slots);
		return GPF_NO_ROOM;
	}
	return add_if(slots, &w->head, slots);
}

/* As gpf_overwrite() in the lane with @slots. Both additions make the same trip. */
GPF_FN __u64 overwrite(struct gpf_writer *w, __u32 slots, __u32 lanes, __u64 *calls, __u64 *time)
{
	__u64 pos;

	*calls = add_if(slots, &w->used, lanes);
	pos = add_if(slots, &w->head, slots);
	*time = gpf_clock();
	return pos;
}

/*
 * Returns 0, having done nothing, if the ring is full. @is_few is a constant, which says that a
 * whole warp makes a call with GPF_TYPED_FEW.
 */
GPF_FN int write_record(struct gpf_writer *w, struct group group, const struct order *order,
			int is_few)
{
	__u32 records = gpf_is_recorder(w), rank = group.rank;
	__u32 least = sizeof(struct gpf_record) + sizeof(struct gpf_seal) + 8 * records;
	__u32 slots = is_few ? 1 + order->count :
			       gpf_record_slots(order->body + least - sizeof(struct gpf_record));
	__u32 cells[GPF_FEW_ARGS], sum = 0, size, start, wrap, low;
	int is_shared = group.lanes >= LINE_WORDS;
	__u64 time, calls = 0, pos, data, word = 0;

	if (!SEALS && records)
		return 0;
	pos = records ? overwrite(w, rank ? 0 : slots, group.lanes, &calls, &time) :
			reserve(w, rank ? 0 : slots, &time);

	/* While the last trip is under way. */
	size = is_few ? GPF_SLOT_SIZE : gpf_header_size(order->body, slots, least);
	if (is_few)
		sum = hold_cells(order, rank, cells);
	if (is_shared) {
		GPF_UNROLL
		for (__u32 i = 0; i < GPF_HEADER_WORDS; i++)
			word = pick(rank == i,
				    gpf_header_word(0, time, i, size, order->site, group.mask),
				    word);
		if (records) {
			calls = gpf_shuffle64(group.mask, calls, gpf_first(group.mask));
			word = pick(rank == CALLS_WORD, calls, word);
		}
		sum += pick((rank < GPF_HEADER_WORDS) | ((rank == CALLS_WORD) & records),
			    gpf_mixed_wide(word, 8 * rank), 0);
	}
	if (is_few)
		sum = SEALS ? gpf_sum(group.mask, sum) : 0;
	wrap = load_word(&w->slots);
	data = load_wide(&w->ring) + GPF_DATA_OFFSET(wrap);
	wrap = wrap * GPF_SLOT_SIZE - 1;

	if (!group.is_alone)
		pos = gpf_shuffle64(group.mask, pos, gpf_first(group.mask));
	if (__builtin_expect(!records && (__s64)pos < 0, 0))
		return 0;
	low = (__u32)pos;
	start = low * GPF_SLOT_SIZE & wrap;
	if (!is_shared && !rank) {
		GPF_UNROLL
		for (__u32 i = 0; i < GPF_HEADER_WORDS; i++) {
			word = gpf_header_word(0, time, i, size, order->site, group.mask);
			store_if(1, data + start + 8 * i, word);
			sum += gpf_mixed_wide(word, 8 * i);
		}
		if (records) {
			store_if(1, data + start + 8 * CALLS_WORD, calls);
			sum += gpf_mixed_wide(calls, 8 * CALLS_WORD);
		}
	}
	if (is_few) {
		GPF_UNROLL
		for (__u32 i = 0; i < GPF_FEW_ARGS; i++)
			store_word_if(i < order->count,
				      data + ((start + (1 + i) * GPF_SLOT_SIZE + 4 * rank) & wrap),
				      cells[i]);
	} else {
		sum += store_columns(order, group, data, wrap, start, size);
		sum = !SEALS ? 0 : group.is_alone ? sum : gpf_sum(group.mask, sum);
	}
	/* One store ends the header: of all its words by a lane each, or else of the seal alone. */
	word = pick(!is_shared || (records ? rank == GPF_HEADER_WORDS : rank >= GPF_HEADER_WORDS),
		    pair(order->body, sum + low), word);
	store_if(rank < (is_shared ? LINE_WORDS - (size < 8 * LINE_WORDS) : 1),
		 data + start + 8 * (is_shared ? rank : GPF_HEADER_WORDS), word);
	if (!SEALS && !group.is_alone)
		gpf_converge(group.mask);
	/* The commit words end where the data starts. */
	commit_if(!rank, data - (wrap + 1 - start) / GPF_SLOT_SIZE * 8,
		  GPF_TAG(pos, slots | SEALS * GPF_TAG_SEALED));
	/* So that any lane's later fence covers the commit word. */
	if (!group.is_alone)
		gpf_converge(group.mask);
	gpf_refresh();
	return 1;
}

#endif
