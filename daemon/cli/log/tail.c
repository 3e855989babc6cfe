// SPDX-License-Identifier: MIT
/*
 * The stage of "gpuprintf log --tail" for files, which may be pipes and so are read only once. It
 * fills two stores in turn, each with as many lines as are wanted, so the last ones are always there.
 */
#include "cli/log/store.h"

struct tail {
	struct gpf_stage stage;
	uint64_t wanted;
	uint64_t count; /* in the newer store */
	uint64_t skip; /* in the older store, while that is replayed */
	struct gpf_store stores[2];
	bool newer; /* an index */
};

static void hold(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct tail *tail = (struct tail *)stage;

	if (!tail->wanted)
		return;
	if (tail->count == tail->wanted) {
		tail->newer = !tail->newer;
		tail->count = 0;
		gpf_store_clear(&tail->stores[tail->newer]);
	}
	gpf_store_add(&tail->stores[tail->newer], line);
	tail->count++;
}

static void pass(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct tail *tail = (struct tail *)stage;

	if (tail->skip)
		tail->skip--;
	else
		stage->next->put(stage->next, line);
}

static void flush(struct gpf_stage *stage)
{
	struct tail *tail = (struct tail *)stage;

	if (stage->put == hold) {
		stage->put = pass;
		tail->skip = tail->count;
		gpf_store_replay(&tail->stores[!tail->newer], stage);
		tail->skip = 0;
		gpf_store_replay(&tail->stores[tail->newer], stage);
		gpf_store_clear(&tail->stores[0]);
		gpf_store_clear(&tail->stores[1]);
	}
	stage->next->flush(stage->next);
}

struct gpf_stage *gpf_tail_stage(uint64_t count, struct gpf_stage *next)
{
	struct tail *tail =
		gpf_stage_new(sizeof(*tail), (struct gpf_stage){ hold, flush, NULL, next });

	tail->wanted = count;
	return &tail->stage;
}
