// SPDX-License-Identifier: MIT
/*
 * What runs in place of vprintf(), and ahead of __assertfail(). It is compiled to PTX, and to
 * machine code when it is first needed. quick.h writes the usual call. Any other follows
 * gpf_write_call(), step by step.
 */
#include "keys.h"
#include "quick.h"
#include "sites.h"

/* Sets the key, and the layout if it is known. */
STEP void recall(struct job ON_STACK *job)
{
	const struct gpf_site_slot *slot;

	job->key = key_of(job->text, job->block, job->mark);
	slot = own_slot(job);
	job->layout.bits = slot ? slot->calls : 0;
}

/* Helps the next call of a site, after survey(). */
STEP void remember(const struct job ON_STACK *job)
{
	struct gpf_site_slot *slot = own_slot(job);

	if (slot && job->layout.is_whole && !job->flags && !slot->calls)
		slot->calls = job->layout.bits;
	if (slot && is_settled((__u32)slot->id))
		return;
	/* The L1 cache would keep what it saw of a new site for hundreds of calls. */
	slot = slot ?: gpf_site_probe(writer_of(job), own_key(job), 0);
	if (gpf_load(&slot->id) != slot->id)
		gpf_uncache();
}

STEP void take_lanes(struct job ON_STACK *job, gpf_mask mask)
{
	__u32 room = gpf_record_room(writer_of(job), plan_of(job), job->layout.count);
	struct gpf_plan plan = job->plan;

	/* Adding up strings of different lengths takes a turn for each lane. */
	if (gpf_same(mask, job->mine) && (cells_size(job) + job->mine) * gpf_count(mask) <= room) {
		plan.lanes = mask;
		plan.strings = job->mine * gpf_count(mask);
		plan.before = job->mine * gpf_rank(mask);
	} else {
		gpf_take_lanes(&plan, mask, room, cells_size(job), job->mine);
	}
	job->plan = plan;
}

STEP void begin_record(struct job ON_STACK *job)
{
	job->spot = gpf_begin_record(writer_of(job), plan_of(job), 0, job_columns(job),
				     gpf_is_recorder(writer_of(job)));
}

STEP void end_record(const struct job ON_STACK *job)
{
	gpf_end_record(writer_of(job), plan_of(job), spot_of(job), gpf_is_recorder(writer_of(job)));
}

/* The lanes of @mask make the same call. Leaves GPF_NO_ROOM in job->spot if it is dropped. */
GPF_FN void write_group(struct job ON_STACK *job, gpf_mask mask)
{
	mask = count_calls(job, mask);
	if (!has_me(mask))
		return;
	if (!gpf_rank(mask))
		get_site(job);
	job->plan.lanes = mask;
	share_site(job);
	job->mine = 0;
	if (!job->layout.no_strings)
		BY_SOURCE(measure, job);
	do {
		take_lanes(job, mask);
		if (has_me(job->plan.lanes)) {
			begin_record(job);
			if (job->spot.pos != GPF_NO_ROOM) {
				if (job->plan.site_size && !gpf_rank(job->plan.lanes))
					copy_site(job);
				BY_SOURCE(store, job);
				end_record(job);
			}
		}
		gpf_converge(mask);
		mask &= ~job->plan.lanes;
	} while (has_me(mask));
}

GPF_FN int write_slowly(struct job ON_STACK *job)
{
	gpf_mask mask = own_lanes();

	do {
		gpf_mask group = gpf_first_group(mask, job->key);

		if (has_me(group))
			write_group(job, group);
		gpf_converge(mask);
		mask &= ~group;
	} while (has_me(mask));
	return job->spot.pos == GPF_NO_ROOM ? -2 : job->layout.count;
}

ENTRY(gpf_write)
{
	struct job own;
	struct job ON_STACK *job = (struct job ON_STACK *)&own;
	int wanted = 1;

	job->text = unmarked(marked);
	job->block = block;
	job->names = names;
	job->number = (__u16)number;
	job->mark = (__u8)mark_of(marked);
	job->flags = (__u8)flags;
	if (flags) {
		set_assert_key(job);
		job->layout.bits = EMPTY_LAYOUT;
	} else {
		if (!job->text)
			return done(-1);
		wanted = is_wanted(job);
		recall(job);
	}
	if (!job->layout.is_whole && job->mark)
		survey_by_types(job);
	else if (!job->layout.is_whole)
		survey_by_format(job);
	remember(job);
	if (!is_assert(job) && writer_of(job)->filter.active & GPF_FILTER_SITE_RULES &&
	    is_muted(job))
		wanted = 0;
	return done(wanted ? write_slowly(job) : job->layout.count);
}
