// SPDX-License-Identifier: MIT
/* A merge sort. Whenever the memory is full, its lines are sorted and written to a file. */
#include <stdlib.h>

#include "cli/log/store.h"

#define MEMORY (16u << 20)

/* Lines that came one after another, and that compare equal: a warp's, say. They sort as one. */
struct gpf_stretch {
	const char *start, *end;
};

struct gpf_store_batch {
	const struct gpf_store *store;
	struct gpf_spill_reader reader;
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

static void sort_memory(struct gpf_store *store)
{
	if (store->nstretches)
		qsort_r(store->stretches, store->nstretches, sizeof(*store->stretches),
			compare_stretches, store);
	store->stretch = 0;
	store->offset = 0;
}

static const struct gpf_log_line *next_in_memory(struct gpf_store *store)
{
	const struct gpf_stretch *stretch;
	const struct gpf_log_line *line;

	if (store->stretch >= store->nstretches)
		return NULL;
	stretch = &store->stretches[store->stretch];
	line = (const struct gpf_log_line *)(stretch->start + store->offset);
	store->offset += gpf_line_size(line);
	if (stretch->start + store->offset == stretch->end) {
		store->stretch++;
		store->offset = 0;
	}
	return line;
}

static void spill_memory(struct gpf_store *store)
{
	const struct gpf_log_line *line;

	if (!store->nstretches)
		return;
	sort_memory(store);
	while ((line = next_in_memory(store)))
		gpf_spill_add(&store->spill, line);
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
	const struct gpf_store_batch *a = left, *b = right;

	return order(a->store, &a->reader.line, &b->reader.line) ?: gpf_compare(a, b);
}

static struct gpf_store_batch *first_batch(const struct gpf_store *store)
{
	return store->heap.items[0];
}

static void end_merge(struct gpf_store *store)
{
	for (size_t i = 0; store->batches && i < store->spill.batches; i++)
		free(store->batches[i].reader.buffer.data);
	free(store->batches);
	free(store->heap.items);
	store->batches = NULL;
	store->heap = (struct gpf_heap){ .compare = compare_batches };
}

const struct gpf_log_line *gpf_store_first(struct gpf_store *store)
{
	if (!store->spill.batches) {
		sort_memory(store);
		return next_in_memory(store);
	}
	end_merge(store);
	spill_memory(store);
	store->batches = gpf_must(calloc(store->spill.batches, sizeof(*store->batches)));
	for (size_t i = 0; i < store->spill.batches; i++) {
		struct gpf_store_batch *batch = &store->batches[i];

		*batch = (struct gpf_store_batch){ store, gpf_spill_read(&store->spill, i) };
		if (gpf_spill_next(&batch->reader))
			gpf_heap_add(&store->heap, batch);
	}
	return &first_batch(store)->reader.line;
}

const struct gpf_log_line *gpf_store_next(struct gpf_store *store)
{
	if (!store->batches)
		return next_in_memory(store);
	gpf_heap_update(&store->heap, gpf_spill_next(&first_batch(store)->reader));
	if (store->heap.count)
		return &first_batch(store)->reader.line;
	end_merge(store);
	return NULL;
}

void gpf_store_replay(struct gpf_store *store, struct gpf_stage *stage)
{
	for (const struct gpf_log_line *line = gpf_store_first(store); line;
	     line = gpf_store_next(store))
		stage->put(stage, line);
}

void gpf_store_clear(struct gpf_store *store)
{
	end_merge(store);
	store->nstretches = store->memory.length = 0;
	gpf_spill_clear(&store->spill);
}

void gpf_store_free(struct gpf_store *store)
{
	gpf_store_clear(store);
	free(store->memory.data);
	free(store->stretches);
}
