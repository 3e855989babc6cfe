// SPDX-License-Identifier: MIT
/*
 * The stage of "gpuprintf log --last": keeps each thread's last line, and groups them by run
 * and call site. A run is a cluster job, or else a process. Of a kernel that was launched many
 * times only the latest launch counts, since the finished ones would hide one that hangs.
 */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/mix.h"
#include "cli/log/line.h"

struct run {
	const struct gpf_log_ring *ring; /* its first */
	size_t threads, earlier_launches;
	uint64_t end;
};

struct launch {
	const struct gpf_log_ring *ring;
	uint32_t id;
	struct run *run;
	uint64_t start, end;
	struct gpf_log_line **threads; /* in the order in which they first printed */
	size_t count;
	size_t *table; /* by hash, 1 + an index; at most half full */
	unsigned int bits;
};

struct site {
	struct gpf_log_line *line; /* the first that came from it in a ring */
	struct launch *launch; /* the latest to reach it */
};

struct row {
	const struct gpf_log_line *line;
	struct run *run;
};

struct group {
	const struct row *rows;
	size_t count;
};

struct last {
	struct gpf_stage stage;
	void *runs, *launches, *sites; /* tsearch() trees */
	struct row *rows;
	size_t nrows;
	/* Those of the line before, which the next is likely to share. */
	struct launch *launch;
	struct site *site;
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

static int compare_launches(const void *left, const void *right)
{
	const struct launch *a = left, *b = right;

	return gpf_compare(a->ring->index, b->ring->index) ?: gpf_compare(a->id, b->id);
}

static const char *skip_number(const char *text)
{
	return text + strspn(text, "0123456789+-. ");
}

/* A captured call may have no file or line. Its text, less the numbers, then stands for those. */
static int compare_places(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	int order = gpf_compare(a->origin.anonymous, b->origin.anonymous) ?:
			    gpf_compare(a->origin.line, b->origin.line)	  ?:
			    strcmp(a->origin.file, b->origin.file);
	const char *x = a->text, *y = b->text;

	if (order || a->origin.line)
		return order;
	while (*(x = skip_number(x)) == *(y = skip_number(y)) && *x) {
		x++;
		y++;
	}
	return gpf_compare(*x, *y);
}

static int compare_sites(const void *left, const void *right)
{
	const struct gpf_log_line *a = ((const struct site *)left)->line;
	const struct gpf_log_line *b = ((const struct site *)right)->line;

	return gpf_compare(a->ring->index, b->ring->index) ?: compare_places(a, b);
}

static size_t *find_thread(const struct launch *launch, const struct gpf_log_line *line)
{
	const uint32_t *axes = line->origin.axes;
	size_t at = gpf_mix_bytes(0, axes, sizeof(line->origin.axes)) >> (64 - launch->bits);

	while (launch->table[at] &&
	       gpf_compare_threads(launch->threads[launch->table[at] - 1], line))
		at = (at + 1) & (((size_t)1 << launch->bits) - 1);
	return &launch->table[at];
}

static void keep_line(struct launch *launch, const struct gpf_log_line *line)
{
	size_t *slot;

	if (2 * launch->count + 2 > (size_t)1 << launch->bits) {
		free(launch->table);
		launch->bits += 2;
		launch->table = gpf_must(calloc((size_t)1 << launch->bits, sizeof(size_t)));
		for (size_t i = 0; i < launch->count; i++)
			*find_thread(launch, launch->threads[i]) = i + 1;
	}
	slot = find_thread(launch, line);
	if (*slot) {
		free(launch->threads[*slot - 1]);
	} else {
		gpf_grow(&launch->threads, launch->count, sizeof(struct gpf_log_line *));
		*slot = ++launch->count;
	}
	launch->threads[*slot - 1] = gpf_line_copy(line);
}

static void forget_lines(struct launch *launch)
{
	while (launch->count)
		free(launch->threads[--launch->count]);
	free(launch->threads);
	free(launch->table);
	launch->threads = NULL;
	launch->table = NULL;
	launch->bits = 0;
}

/* A launch is over if a later one comes to the same call site. */
static void visit_site(struct last *last, const struct gpf_log_line *line, struct launch *launch)
{
	struct site key = { (struct gpf_log_line *)line, launch };
	struct site *site = last->site;
	struct launch *earlier;

	if (!site || compare_sites(site, &key))
		last->site = site = gpf_intern(&last->sites, &key, sizeof(key), compare_sites);
	earlier = site->launch;
	if (site->line == line)
		site->line = gpf_line_copy(line);
	site->launch = launch;
	if (earlier->count && earlier != launch && earlier->end < launch->start) {
		forget_lines(earlier);
		earlier->run->earlier_launches++;
	}
}

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct last *last = (struct last *)stage;
	struct launch key = { .ring = line->ring,
			      .id = line->origin.launch,
			      .start = line->origin.time };
	struct launch *launch = last->launch;

	if (!launch || compare_launches(launch, &key))
		last->launch = launch =
			gpf_intern(&last->launches, &key, sizeof(key), compare_launches);
	if (!launch->run)
		launch->run = gpf_intern(&last->runs, &(struct run){ .ring = line->ring },
					 sizeof(struct run), compare_runs);
	launch->end = gpf_clamp(line->origin.time, launch->end, UINT64_MAX);
	launch->run->end = gpf_clamp(line->origin.time, launch->run->end, UINT64_MAX);
	visit_site(last, line, launch);
	keep_line(launch, line);
}

static void gather_launch(const void *node, VISIT visit, void *data)
{
	const struct launch *launch = *(struct launch *const *)node;
	struct last *last = data;

	if (visit != postorder && visit != leaf)
		return;
	for (size_t i = 0; i < launch->count; i++) {
		gpf_grow(&last->rows, last->nrows, sizeof(*last->rows));
		last->rows[last->nrows++] = (struct row){ launch->threads[i], launch->run };
		launch->run->threads += !launch->threads[i]->origin.anonymous;
	}
}

/* The run that printed last comes last. */
static int order_runs(const struct run *a, const struct run *b)
{
	return gpf_compare(a->end, b->end) ?: gpf_compare(a->ring->index, b->ring->index);
}

static int order_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return order_runs(a->run, b->run)			       ?:
		       compare_places(a->line, b->line)		       ?:
		       gpf_compare_rings(a->line->ring, b->line->ring) ?:
		       gpf_compare_threads(a->line, b->line);
}

/* The smallest group comes last, where a terminal still shows it. */
static int order_groups(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return order_runs(a->rows->run, b->rows->run)  ?:
		       gpf_compare(b->count, a->count) ?:
							 gpf_compare(a->rows, b->rows);
}

static void pass_group(struct gpf_stage *next, const struct group *group, bool first, bool final)
{
	const struct run *run = group->rows->run;
	bool anonymous = group->rows->line->origin.anonymous;
	struct gpf_log_group heading = {
		.sample = group->rows->line,
		.threads = anonymous ? 0 : group->count,
		.run_threads = run->threads,
		.earlier_launches = run->earlier_launches,
		.starts_run = first,
		.smallest = final && !first && !anonymous && group->count < group[-1].count,
	};
	struct gpf_stage *output = next;

	while (output->next)
		output = output->next;
	if (output->group)
		output->group(output, &heading);
	for (size_t i = 0; i < group->count; i++)
		next->put(next, group->rows[i].line);
	next->flush(next);
}

static void flush(struct gpf_stage *stage)
{
	struct last *last = (struct last *)stage;
	gpf_scoped struct group *groups = NULL;
	size_t count = 0;

	twalk_r(last->launches, gather_launch, last);
	if (last->nrows)
		qsort(last->rows, last->nrows, sizeof(*last->rows), order_rows);
	for (const struct row *row = last->rows; row < last->rows + last->nrows; row++) {
		if (!count || row->run != row[-1].run || compare_places(row->line, row[-1].line)) {
			gpf_grow(&groups, count, sizeof(*groups));
			groups[count++] = (struct group){ row, 0 };
		}
		groups[count - 1].count++;
	}
	if (count)
		qsort(groups, count, sizeof(*groups), order_groups);
	for (size_t i = 0; i < count; i++) {
		const struct run *run = groups[i].rows->run;

		pass_group(stage->next, &groups[i], !i || groups[i - 1].rows->run != run,
			   i + 1 == count || groups[i + 1].rows->run != run);
	}
}

struct gpf_stage *gpf_last_stage(struct gpf_stage *next)
{
	return gpf_stage_new(sizeof(struct last), (struct gpf_stage){ put, flush, NULL, next });
}
