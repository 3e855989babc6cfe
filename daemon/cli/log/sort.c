// SPDX-License-Identifier: MIT
/* The stage of "gpuprintf log --sort": holds all lines, and passes them on in order. */
#include <stdlib.h>

#include "cli/log/line.h"

/* Lines that came one after another, and that the order keeps so: a warp's, or an entry's. */
struct item {
	const struct gpf_log_line *line; /* the first */
	size_t first, count;
};

struct sort {
	struct gpf_stage stage;
	enum gpf_order order;
	struct gpf_log_line **lines;
	struct item *items;
	size_t nlines, count;
};

/* A ring's labels may yet be filled in, so only one ring's lines are sure to be level. */
static bool is_level(enum gpf_order order, const struct gpf_log_line *a,
		     const struct gpf_log_line *b)
{
	if (order == GPF_BY_TIME)
		return a->origin.time == b->origin.time;
	return order == GPF_BY_RANK ? a->ring == b->ring : !gpf_compare_threads(a, b);
}

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct sort *sort = (struct sort *)stage;
	struct gpf_log_line *copy = gpf_line_copy(line);

	if (!sort->count || !is_level(sort->order, sort->items[sort->count - 1].line, line)) {
		gpf_grow(&sort->items, sort->count, sizeof(*sort->items));
		sort->items[sort->count++] = (struct item){ copy, sort->nlines, 0 };
	}
	sort->items[sort->count - 1].count++;
	gpf_grow(&sort->lines, sort->nlines, sizeof(struct gpf_log_line *));
	sort->lines[sort->nlines++] = copy;
}

static int compare(const void *left, const void *right, void *data)
{
	const struct item *a = left, *b = right;
	const struct sort *sort = data;
	int order = sort->order == GPF_BY_TIME ?
			    gpf_compare(a->line->origin.time, b->line->origin.time) :
			    gpf_compare_rings(a->line->ring, b->line->ring);

	if (!order && sort->order == GPF_BY_THREAD)
		order = gpf_compare_threads(a->line, b->line);
	return order ?: gpf_compare(a->first, b->first);
}

static void flush(struct gpf_stage *stage)
{
	struct sort *sort = (struct sort *)stage;

	if (sort->count)
		qsort_r(sort->items, sort->count, sizeof(*sort->items), compare, sort);
	for (const struct item *item = sort->items; item < sort->items + sort->count; item++) {
		for (size_t i = item->first; i < item->first + item->count; i++) {
			stage->next->put(stage->next, sort->lines[i]);
			free(sort->lines[i]);
		}
	}
	sort->count = sort->nlines = 0;
	stage->next->flush(stage->next);
}

struct gpf_stage *gpf_sort_stage(enum gpf_order order, struct gpf_stage *next)
{
	struct sort *sort =
		gpf_stage_new(sizeof(*sort), (struct gpf_stage){ put, flush, NULL, next });

	sort->order = order;
	return &sort->stage;
}
