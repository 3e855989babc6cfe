// SPDX-License-Identifier: MIT
/* The stage of "gpuprintf log --sort": holds all lines, and passes them on in order. */
#include "cli/log/store.h"

struct sort {
	struct gpf_stage stage;
	struct gpf_store store;
};

static int by_time(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	return gpf_compare(a->origin.time, b->origin.time);
}

static int by_rank(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	return gpf_compare_rings(a->ring, b->ring);
}

static int by_thread(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	return by_rank(a, b) ?: gpf_compare_threads(a, b);
}

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	gpf_store_add(&((struct sort *)stage)->store, line);
}

static void flush(struct gpf_stage *stage)
{
	struct sort *sort = (struct sort *)stage;

	gpf_store_replay(&sort->store, stage->next);
	gpf_store_clear(&sort->store);
	stage->next->flush(stage->next);
}

struct gpf_stage *gpf_sort_stage(enum gpf_order order, struct gpf_stage *next)
{
	struct sort *sort =
		gpf_stage_new(sizeof(*sort), (struct gpf_stage){ put, flush, NULL, next });

	sort->store.compare = order == GPF_BY_TIME ? by_time :
			      order == GPF_BY_RANK ? by_rank :
						     by_thread;
	return &sort->stage;
}
