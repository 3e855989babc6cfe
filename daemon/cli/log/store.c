// SPDX-License-Identifier: MIT
/* A merge sort. Whenever the memory is full, its lines are sorted and written to a file. */
#include <stdlib.h>

#include "cli/log/heap.h"
#include "cli/log/store.h"

#define MEMORY (16u << 20)

/* Lines that came one after another, and that compare equal: a warp's, say. They sort as one. */
struct gpf_stretch {
	const char *start, *end;
};

struct batch {
	const struct gpf_store *store;
	struct gpf_spill_reader reader;
};

struct spiller {
	struct gpf_stage stage;
	struct gpf_spill *spill;
};

static int order(const struct gpf_store *store, const void *line, const void *other)
{
	return store->compare ? store->compare(line, other) : 0;
}

static int compare_stretches(const void *left, const void *right, void *store)
{
	const struct gpf_stretch *a = left, *b = right;

	return order(store, a->start, b->start) ?: gpf_compare(a->start, b->start);
}

static void replay_memory(struct gpf_store *store, struct gpf_stage *stage)
{
	if (store->nstretches)
		qsort_r(store->stretches, store->nstretches, sizeof(*store->stretches),
			compare_stretches, store);
	for (size_t i = 0; i < store->nstretches; i++) {
		for (const char *at = store->stretches[i].start; at < store->stretches[i].end;) {
			const struct gpf_log_line *line = (const struct gpf_log_line *)at;

			at += gpf_line_size(line);
			stage->put(stage, line);
		}
	}
}

static void put_in_file(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	gpf_spill_add(((struct spiller *)stage)->spill, line);
}

static void spill_memory(struct gpf_store *store)
{
	struct spiller spiller = { { .put = put_in_file }, &store->spill };

	if (!store->nstretches)
		return;
	replay_memory(store, &spiller.stage);
	gpf_spill_end_batch(&store->spill);
	store->nstretches = store->memory.length = 0;
}

void gpf_store_add(struct gpf_store *store, const struct gpf_log_line *line)
{
	struct gpf_text *memory = &store->memory;
	size_t size = gpf_line_size(line);
	char *at;

	/* The memory may move only while it is empty. */
	if (size > memory->capacity - memory->length) {
		spill_memory(store);
		gpf_make_room(memory, gpf_clamp(size, MEMORY, SIZE_MAX));
	}
	at = memory->data + memory->length;
	gpf_line_copy_to(at, line);
	memory->length += size;
	if (!store->nstretches || order(store, store->stretches[store->nstretches - 1].start, at)) {
		gpf_grow(&store->stretches, store->nstretches, sizeof(*store->stretches));
		store->stretches[store->nstretches++].start = at;
	}
	store->stretches[store->nstretches - 1].end = at + size;
}

static int compare_batches(const void *left, const void *right)
{
	const struct batch *a = left, *b = right;

	return order(a->store, &a->reader.line, &b->reader.line) ?: gpf_compare(a, b);
}

static void merge_batches(struct gpf_store *store, struct gpf_stage *stage)
{
	gpf_scoped struct batch *batches = gpf_must(calloc(store->spill.batches, sizeof(*batches)));
	struct gpf_heap heap = { .compare = compare_batches };

	for (size_t i = 0; i < store->spill.batches; i++) {
		batches[i] = (struct batch){ store, gpf_spill_read(&store->spill, i) };
		if (gpf_spill_next(&batches[i].reader))
			gpf_heap_add(&heap, &batches[i]);
	}
	while (heap.count) {
		struct batch *first = heap.items[0];

		stage->put(stage, &first->reader.line);
		gpf_heap_update(&heap, gpf_spill_next(&first->reader));
	}
	for (size_t i = 0; i < store->spill.batches; i++)
		free(batches[i].reader.buffer.data);
	free(heap.items);
}

void gpf_store_replay(struct gpf_store *store, struct gpf_stage *stage)
{
	if (!store->spill.batches) {
		replay_memory(store, stage);
		return;
	}
	spill_memory(store);
	merge_batches(store, stage);
}

void gpf_store_clear(struct gpf_store *store)
{
	store->nstretches = store->memory.length = 0;
	gpf_spill_clear(&store->spill);
}
