// SPDX-License-Identifier: MIT
/*
 * The stage of "gpuprintf log --last": groups each thread's last line (threads.h) by run and call
 * site. A run is a cluster job, or ranks that seem to be one, or else a process. The lines may not fit
 * in memory, so they are gone through three times: to count each group's, to sort them, and to pass
 * them on.
 */
#include <search.h>
#include <stdlib.h>

#include "cli/log/store.h"
#include "cli/log/threads.h"

/* Calls with no line number can make a group each. Past this, the rest of a run's share one. */
#define GROUP_MEMORY (16u << 20)

struct run {
	const struct gpf_log_ring *ring; /* its first */
	size_t threads;
	int64_t earlier_launches;
	uint64_t start, end;
	struct run *joined; /* the run that this one has become a part of, or NULL */
	size_t ranks; /* if others have joined it, or else 0 */
};

struct group {
	struct run *run;
	const struct gpf_log_line *sample;
	size_t count;
	size_t place; /* in the output */
};

struct last {
	struct gpf_stage stage;
	struct gpf_threads *threads;
	void *runs, *groups; /* tsearch() trees */
	struct group **order;
	size_t ngroups, group_bytes;
	struct run **loose; /* the processes that have a rank but no job */
	size_t nloose;
	bool joins_ranks;
	struct gpf_store store; /* a line here has its group as its "mark" */
	/* Those of the line before, which the next is likely to share. */
	const struct gpf_log_ring *ring;
	unsigned int revision;
	struct run *run;
	struct group *group;
};

static int compare_runs(const void *left, const void *right)
{
	const struct gpf_log_ring *a = ((const struct run *)left)->ring;
	const struct gpf_log_ring *b = ((const struct run *)right)->ring;
	int order = gpf_compare(a->uid, b->uid) ?: strcmp(a->job, b->job);

	if (order || *a->job)
		return order;
	return gpf_compare_rings(a, b)		?:
		       strcmp(a->boot, b->boot) ?:
						  strcmp(a->command, b->command);
}

static struct run *find_run(struct last *last, const struct gpf_log_ring *ring)
{
	if (ring != last->ring || ring->revision != last->revision)
		last->run = gpf_intern(&last->runs, &(struct run){ .ring = ring },
				       sizeof(struct run), compare_runs);
	last->ring = ring;
	last->revision = ring->revision;
	return last->run->joined ?: last->run;
}

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct last *last = (struct last *)stage;
	struct run *run = find_run(last, line->ring);

	if (!run->end && !*run->ring->job && run->ring->rank >= 0) {
		gpf_grow(&last->loose, last->nloose, sizeof(struct run *));
		last->loose[last->nloose++] = run;
	}
	run->start = gpf_clamp(line->origin.time, 0, run->end ? run->start : UINT64_MAX);
	run->end = gpf_clamp(line->origin.time, run->end ?: 1, UINT64_MAX);
	run->earlier_launches += gpf_threads_put(last->threads, line);
}

static int latest_first(const void *left, const void *right)
{
	const struct run *a = *(struct run *const *)left, *b = *(struct run *const *)right;

	return gpf_compare(b->end, a->end) ?: gpf_compare(b->ring->index, a->ring->index);
}

static int compare_ranks(const void *left, const void *right)
{
	return gpf_compare(*(const int64_t *)left, *(const int64_t *)right);
}

/* Files are appended to, so a rank that comes again, and had ended by then, is an earlier job's. */
static bool is_same_job(const struct last *last, const struct run *job, const struct run *run,
			bool new_rank)
{
	if (job->ring->uid != run->ring->uid)
		return false;
	if (last->joins_ranks)
		return new_rank || run->end >= job->start;
	return new_rank && !strcmp(job->ring->boot, run->ring->boot) &&
	       !strcmp(job->ring->command, run->ring->command);
}

/* Gathers the job of the first of @runs, and returns how many of them belong to it. */
static size_t gather_job(const struct last *last, struct run *const *runs, size_t count)
{
	struct run *job = runs[0];
	size_t taken, nranks = 0;
	void *ranks = NULL;

	for (taken = 0; taken < count; taken++) {
		struct run *run = runs[taken];
		bool new_rank = !tfind(&run->ring->rank, &ranks, compare_ranks);

		if (!is_same_job(last, job, run, new_rank))
			break;
		gpf_intern(&ranks, &run->ring->rank, sizeof(int64_t), compare_ranks);
		nranks += new_rank;
		/* Runs that end together are shown in order of rank. */
		run->end = job->end;
		if (last->joins_ranks && run != job) {
			run->joined = job;
			job->ranks = nranks;
			job->start = gpf_clamp(run->start, 0, job->start);
			job->earlier_launches += run->earlier_launches;
		}
	}
	tdestroy(ranks, free);
	return taken;
}

/* The run that printed last comes last. */
static int compare_groups(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return gpf_compare(a->run->end, b->run->end)			     ?:
		       gpf_compare(a->run->ring->rank, b->run->ring->rank)   ?:
		       gpf_compare(a->run->ring->index, b->run->ring->index) ?:
		       gpf_compare_sites(a->sample, b->sample);
}

static struct group *find_group(struct last *last, const struct gpf_log_line *line)
{
	static const struct gpf_log_line rest = {
		.origin = { .file = "", .kernel = "", .task = "" }, .text = ""
	};
	struct group key = { find_run(last, line->ring), line, 0, 0 }, *group = last->group;

	if (group && !compare_groups(group, &key))
		return group;
	if (last->group_bytes > GROUP_MEMORY && !line->origin.line && !line->origin.anonymous &&
	    !tfind(&key, &last->groups, compare_groups))
		key.sample = &rest;
	last->group = group = gpf_intern(&last->groups, &key, sizeof(key), compare_groups);
	if (!group->count) {
		group->sample = gpf_line_copy(key.sample);
		last->group_bytes += gpf_line_size(key.sample);
		gpf_grow(&last->order, last->ngroups, sizeof(struct group *));
		last->order[last->ngroups++] = group;
	}
	return group;
}

static void count_line(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct group *group = find_group((struct last *)stage, line);

	group->count++;
	group->run->threads += !line->origin.anonymous;
}

/* The smallest group of a run comes last, where a terminal still shows it. */
static int order_groups(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	return (a->run == b->run ? gpf_compare(b->count, a->count) : 0) ?: compare_groups(a, b);
}

static int order_lines(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	const struct group *x = a->mark, *y = b->mark;

	return gpf_compare(x->place, y->place)		   ?:
		       gpf_compare_rings(a->ring, b->ring) ?:
							     gpf_compare_threads(a, b);
}

static void store_line(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct last *last = (struct last *)stage;
	struct gpf_log_line marked = *line;

	marked.mark = find_group(last, line);
	gpf_store_add(&last->store, &marked);
}

static void start_group(struct last *last, const struct group *group,
			const struct gpf_log_line *line)
{
	struct group *const *at = last->order + group->place;
	const struct run *run = group->run;
	bool first = !group->place || at[-1]->run != run;
	bool final = group->place + 1 == last->ngroups || at[1]->run != run;
	bool anonymous = line->origin.anonymous;
	struct gpf_log_group heading = {
		.sample = line,
		.threads = anonymous ? 0 : group->count,
		.run_threads = run->threads,
		.earlier_launches = run->earlier_launches > 0 ? (size_t)run->earlier_launches : 0,
		.ranks = run->ranks,
		.starts_run = first,
		.smallest = final && !first && !anonymous && group->count < at[-1]->count,
	};
	struct gpf_stage *output = last->stage.next;

	while (output->next)
		output = output->next;
	if (output->group)
		output->group(output, &heading);
}

static void pass_line(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct last *last = (struct last *)stage;

	if (line->mark != last->group) {
		stage->next->flush(stage->next);
		last->group = line->mark;
		start_group(last, line->mark, line);
	}
	stage->next->put(stage->next, line);
}

static void flush(struct gpf_stage *stage)
{
	struct last *last = (struct last *)stage;

	if (last->nloose)
		qsort(last->loose, last->nloose, sizeof(struct run *), latest_first);
	for (size_t i = 0; i < last->nloose;)
		i += gather_job(last, last->loose + i, last->nloose - i);
	stage->put = count_line;
	gpf_threads_replay(last->threads, stage);
	if (last->ngroups)
		qsort(last->order, last->ngroups, sizeof(struct group *), order_groups);
	for (size_t i = 0; i < last->ngroups; i++)
		last->order[i]->place = i;
	stage->put = store_line;
	gpf_threads_replay(last->threads, stage);
	stage->put = pass_line;
	last->group = NULL;
	gpf_store_replay(&last->store, stage);
	stage->next->flush(stage->next);
}

struct gpf_stage *gpf_last_stage(bool joins_ranks, struct gpf_stage *next)
{
	struct last *last =
		gpf_stage_new(sizeof(*last), (struct gpf_stage){ put, flush, NULL, next });

	last->joins_ranks = joins_ranks;
	last->threads = gpf_threads_new();
	last->store.compare = order_lines;
	return &last->stage;
}
