// SPDX-License-Identifier: MIT
/*
 * What runs in place of vprintf(), and ahead of __assertfail(). It is compiled to PTX, and
 * to machine code when it is first needed. It follows gpf_write_call(), step by step.
 */
#include "sites.h"

/* Counts the arguments, and sets the key. Does the call pass the filter? */
STEP int survey(struct job *job)
{
	struct gpf_call call = { .level = GPF_LEVEL_INFO };
	__u32 left = GPF_MAX_ARGS + 1, count = 0, wide = 0, strings = 0;

	for_each_argument(walk, job, left)
	{
		if (!left) {
			job->flags |= GPF_SITE_EXCESS;
			break;
		}
		count++;
		wide += gpf_cell_size(walk.type) == 8;
		strings += walk.type == GPF_ARG_STR;
	}
	job->count = (__u8)count;
	job->wide = (__u8)wide;
	job->strings = (__u8)strings;
	if (!gpf_wanted(writer_of(job), &call))
		return 0;
	job->key = gpf_hash_text(gpf_hash_add(GPF_HASH_START, count), job->text);
	return 1;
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
		       cells_size(job), job->mine);
	job->plan = plan;
}

STEP void begin_record(struct job *job)
{
	job->spot = gpf_begin_record(writer_of(job), &job->plan, 0, columns_size(job));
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
	job->mine = job->strings ? measure(job) : 0;
	do {
		take_lanes(job, mask);
		if (has_me(job->plan.lanes)) {
			begin_record(job);
			if (job->spot.pos != GPF_NO_ROOM) {
				if (job->plan.site_size && !gpf_rank(job->plan.lanes))
					copy_site(job);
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
			   .flags = (__u8)flags };
	gpf_mask mask;

	if (flags)
		set_assert_key(&job);
	else if (!text)
		return -1;
	else if (!survey(&job))
		return job.count;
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
