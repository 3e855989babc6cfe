// SPDX-License-Identifier: MIT
/*
 * What runs in place of vprintf(), and ahead of __assertfail(). It is compiled to PTX, and
 * to machine code when it is first needed. It follows gpf_write_call(), step by step.
 */
#include "sites.h"

/*
 * By whole words, each of which lies in a page with some of the text. The result depends on
 * where in a word the text starts, which at worst gives one format several sites.
 */
GPF_FN __u64 hash_format(const char *text)
{
	const __u64 *at = (const __u64 *)((__u64)text & ~7ul), ones = 0x0101010101010101;
	__u64 hash = GPF_HASH_START, word = *at | ((1ul << (__u64)text % 8 * 8) - 1), ends;

	GPF_NO_UNROLL
	for (; !(ends = (word - ones) & ~word & ones << 7); word = *++at) {
		hash = gpf_hash_add(hash, word);
		hash ^= hash >> 29;
	}
	/* Up to the first NUL. */
	hash = gpf_hash_add(hash, word & (ends ^ (ends - 1)));
	return gpf_hash_add(hash ^ hash >> 29, 0);
}

/*
 * Reading a format takes longer than all the rest of a call. So a plain one's layout is kept with
 * its site, where calls would be counted: those of captured code are counted in another slot.
 */
#define LAYOUT(count, wide_ones) ((__u64)(wide_ones) << 32 | 1u << 8 | (count))

GPF_FN struct gpf_site_slot *own_slot(const struct job *job)
{
	struct gpf_call call = call_of(job);
	__u64 key = gpf_site_key(writer_of(job), &call);
	struct gpf_site_slot *slot = gpf_site_probe(writer_of(job), key, 0);

	return slot->key == (key | 1) ? slot : 0;
}

/* Sets the key. Returns true if the layout was known too. */
STEP int recall(struct job *job)
{
	const struct gpf_site_slot *slot;
	__u64 layout;

	job->key = hash_format(job->text) + 2 * !job->block;
	slot = own_slot(job);
	layout = slot ? slot->calls : 0;
	job->count = (__u8)layout;
	job->wide_ones = (__u32)(layout >> 32);
	job->wide = (__u8)gpf_count(job->wide_ones);
	return job->plain = layout != 0;
}

STEP void survey(struct job *job)
{
	__u32 left = GPF_MAX_ARGS + 1, count = 0, wide = 0, wide_ones = 0, plain = 1;
	struct gpf_site_slot *slot;

	for_each_argument(walk, job, left)
	{
		__u32 is_wide = gpf_cell_size(walk.type) == 8;

		if (!left) {
			job->flags |= GPF_SITE_EXCESS;
			break;
		}
		plain &= walk.type != GPF_ARG_STR && count < 32;
		wide_ones |= is_wide << count++ % 32;
		wide += is_wide;
	}
	job->count = (__u8)count;
	job->wide = (__u8)wide;
	job->wide_ones = wide_ones;
	job->plain = (__u8)plain;
	slot = own_slot(job);
	if (plain && slot)
		slot->calls = LAYOUT(count, wide_ones);
}

STEP int is_wanted(const struct job *job)
{
	struct gpf_call call = { .level = GPF_LEVEL_INFO };

	return gpf_wanted(writer_of(job), &call);
}

/* Returns the lanes of @mask that "first" and "every" keep. */
STEP gpf_mask count_calls(const struct job *job, gpf_mask mask)
{
	struct gpf_call call = call_of(job);

	/* No filter hides an assert. */
	if (is_assert(job) || !gpf_ballot(mask, writer_of(job)->filter.active & GPF_FILTER_COUNT))
		return mask;
	return gpf_counted(writer_of(job), mask, &call);
}

GPF_FN __u32 cells_size(const struct job *job)
{
	return 4 * (job->count + job->wide);
}

GPF_FN __u32 columns_size(const struct job *job)
{
	__u32 lanes = gpf_count(job->plan.lanes);

	return 8 * lanes * job->wide + GPF_ALIGN8(4 * lanes) * (job->count - job->wide);
}

/* Returns the bytes of this lane's strings. */
STEP __u32 measure(const struct job *job)
{
	__u32 room =
		(gpf_record_room(writer_of(job), &job->plan, job->count) - cells_size(job)) & ~7u;
	__u32 total = 0, left = job->count;

	for_each_argument(walk, job, left)
	{
		gpf_walk_value(&walk, 8);
		if (walk.type == GPF_ARG_STR)
			total += gpf_string_size(gpf_string_length((const char *)walk.value,
								   walk.limit, room - total));
	}
	return total;
}

STEP void take_lanes(struct job *job, gpf_mask mask)
{
	struct gpf_plan plan = job->plan;

	gpf_take_lanes(&plan, mask, gpf_record_room(writer_of(job), &plan, job->count),
		       cells_size(job), job->plain ? 0 : job->mine);
	job->plan = plan;
}

STEP void begin_record(struct job *job)
{
	job->spot = gpf_begin_record(writer_of(job), &job->plan, 0, columns_size(job));
}

STEP void write_plain_arguments(const struct job *job)
{
	__u32 lanes = gpf_count(job->plan.lanes), rank = gpf_rank(job->plan.lanes);
	struct gpf_pen pen = gpf_data_pen(writer_of(job), job->spot.body + job->plan.site_size);
	const __u32 *words = job->block;

	GPF_NO_UNROLL
	for (__u32 left = job->count, wide = job->wide_ones; left; left--, wide >>= 1) {
		if (wide & 1) {
			words += (__u64)words / 4 & 1;
			*(__u64 *)(pen.base + ((pen.at + 8 * rank) & pen.wrap)) =
				*(const __u64 *)words;
			words += 2;
			pen.at += 8 * lanes;
		} else {
			*(__u32 *)(pen.base + ((pen.at + 4 * rank) & pen.wrap)) = *words++;
			pen.at += GPF_ALIGN8(4 * lanes);
		}
	}
}

STEP void write_arguments(const struct job *job)
{
	__u32 lanes = gpf_count(job->plan.lanes), rank = gpf_rank(job->plan.lanes);
	__u32 first = job->spot.body + job->plan.site_size, column = first, left = job->count;
	struct gpf_pen pen =
		gpf_data_pen(writer_of(job), first + columns_size(job) + job->plan.before);
	/* A string that another thread lengthens meanwhile is cut, and overruns nothing. */
	__u32 end = pen.at + job->mine;

	for_each_argument(walk, job, left)
	{
		__u32 size = gpf_cell_size(walk.type);
		__u8 *cell;
		__u64 value;

		gpf_walk_value(&walk, 8);
		value = walk.value;
		if (walk.type == GPF_ARG_STR)
			value = gpf_pen_string(
				&pen, first, (const char *)value,
				gpf_string_length((const char *)value, walk.limit, end - pen.at));
		cell = pen.base + ((column + rank * size) & pen.wrap);
		if (size == 4)
			*(__u32 *)cell = (__u32)value;
		else
			*(__u64 *)cell = value;
		column += GPF_ALIGN8(size * lanes);
	}
}

STEP void end_record(const struct job *job)
{
	gpf_end_record(writer_of(job), &job->plan, &job->spot);
}

GPF_FN int has_me(gpf_mask mask)
{
	return mask >> gpf_lane() & 1;
}

/* The lanes of @mask make the same call. Leaves GPF_NO_ROOM in job->spot if it is dropped. */
GPF_FN void write_group(struct job *job, gpf_mask mask)
{
	mask = count_calls(job, mask);
	if (!has_me(mask))
		return;
	if (!gpf_rank(mask))
		get_site(job);
	job->plan.lanes = mask;
	share_site(job);
	if (!job->plain)
		job->mine = measure(job);
	do {
		take_lanes(job, mask);
		if (has_me(job->plan.lanes)) {
			begin_record(job);
			if (job->spot.pos != GPF_NO_ROOM) {
				if (job->plan.site_size && !gpf_rank(job->plan.lanes))
					copy_site(job);
				if (job->plain)
					write_plain_arguments(job);
				else
					write_arguments(job);
				end_record(job);
			}
		}
		gpf_converge(mask);
		mask &= ~job->plan.lanes;
	} while (has_me(mask));
}

/* A module's strings and its kernels' names, which join the key, stay where they are. */
STEP void set_assert_key(struct job *job)
{
	__u64 key = gpf_hash_add(GPF_HASH_START, job->assertion->line);

	key = gpf_hash_add(gpf_hash_add(key, (__u64)job->text), (__u64)job->assertion->file);
	job->key = gpf_hash_add(key, (__u64)job->assertion->function);
}

/*
 * Called by image/door.c. @flags is GPF_SITE_ASSERT if @block is a struct assertion, or else 0.
 * Returns what CUDA's vprintf() does: the number of arguments, -1 for no format, -2 for a failure.
 */
int gpf_write(const char *text, const void *block, __u32 number, __u32 flags,
	      struct gpf_writer *const *names);
int gpf_write(const char *text, const void *block, __u32 number, __u32 flags,
	      struct gpf_writer *const *names)
{
	struct job job = { .text = text,
			   .block = block,
			   .names = names,
			   .number = (__u16)number,
			   .plain = 1,
			   .flags = (__u8)flags };
	gpf_mask mask;

	if (flags) {
		set_assert_key(&job);
	} else {
		if (!text)
			return -1;
		if (!recall(&job))
			survey(&job);
		if (!is_wanted(&job))
			return job.count;
	}
	mask = gpf_active();
	do {
		gpf_mask group = gpf_first_group(mask, job.key);

		if (has_me(group))
			write_group(&job, group);
		gpf_converge(mask);
		mask &= ~group;
	} while (has_me(mask));
	return job.spot.pos == GPF_NO_ROOM ? -2 : job.count;
}
