// SPDX-License-Identifier: MIT
/* The stage of "gpuprintf log --sort": holds all lines, and passes them on in order. */
#include <stdlib.h>

#include "cli/log/line.h"

struct item {
	struct gpf_log_line *line;
	size_t arrival;
};

struct sort {
	struct gpf_stage stage;
	enum gpf_order order;
	struct item *items;
	size_t count;
};

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct sort *sort = (struct sort *)stage;

	gpf_grow(&sort->items, sort->count, sizeof(*sort->items));
	sort->items[sort->count] = (struct item){ gpf_line_copy(line), sort->count };
	sort->count++;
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
	return order ?: gpf_compare(a->arrival, b->arrival);
}

static void flush(struct gpf_stage *stage)
{
	struct sort *sort = (struct sort *)stage;

	if (sort->count)
		qsort_r(sort->items, sort->count, sizeof(*sort->items), compare, sort);
	for (size_t i = 0; i < sort->count; i++) {
		stage->next->put(stage->next, sort->items[i].line);
		free(sort->items[i].line);
	}
	sort->count = 0;
	stage->next->flush(stage->next);
}

struct gpf_stage *gpf_sort_stage(enum gpf_order order, struct gpf_stage *next)
{
	struct sort *sort =
		gpf_stage_new(sizeof(*sort), (struct gpf_stage){ put, flush, NULL, next });

	sort->order = order;
	return &sort->stage;
}
