/* SPDX-License-Identifier: MIT */
/* A binary heap of pointers, for merging: the least item is the first. */
#ifndef GPF_CLI_LOG_HEAP_H
#define GPF_CLI_LOG_HEAP_H

#include "cli/cli.h"

/* Set "compare", and leave the rest as zeroes. free() its items. */
struct gpf_heap {
	int (*compare)(const void *item, const void *other);
	void **items;
	size_t count;
};

static inline void gpf_heap_add(struct gpf_heap *heap, void *item)
{
	size_t at = heap->count++;

	gpf_grow(&heap->items, at, sizeof(*heap->items));
	for (; at && heap->compare(item, heap->items[(at - 1) / 2]) < 0; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = item;
}

/* Call this after using the first item. If it has @more to give it stays, in its new place. */
static inline void gpf_heap_update(struct gpf_heap *heap, bool more)
{
	void **items = heap->items, *item = items[more ? 0 : --heap->count];
	size_t at = 0;

	for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
		child += child + 1 < heap->count &&
			 heap->compare(items[child + 1], items[child]) < 0;
		if (heap->compare(item, items[child]) < 0)
			break;
		items[at] = items[child];
	}
	items[at] = item;
}

#endif
