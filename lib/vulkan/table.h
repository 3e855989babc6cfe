/* SPDX-License-Identifier: MIT */
/*
 * Finds a layer's own state from an instance or a device, or from a handle that belongs to one.
 * The loader starts all of those with the same pointer, which is the key. Nothing here locks.
 */
#ifndef GPF_VULKAN_TABLE_H
#define GPF_VULKAN_TABLE_H

#include <stdlib.h>

#include "base/util.h"

/* A table is a list of these. A row is used again but never freed, as a thread may be passing it. */
struct gpf_vk_row {
	const void *key;
	void *value; /* NULL if the row is free */
	struct gpf_vk_row *next;
};

static inline struct gpf_vk_row *gpf_vk_row_of(struct gpf_vk_row **table, const void *handle)
{
	const void *key = *(const void *const *)handle;
	struct gpf_vk_row *row = gpf_acquire(table);

	while (row && gpf_acquire(&row->key) != key)
		row = row->next;
	return row;
}

static inline void *gpf_vk_table_find(struct gpf_vk_row **table, const void *handle)
{
	const struct gpf_vk_row *row = gpf_vk_row_of(table, handle);

	return row ? gpf_acquire(&row->value) : NULL;
}

/*
 * A row whose value is @size bytes of zeroes; or NULL without memory. Call it before the handle is
 * made, so that nothing can fail after.
 */
static inline struct gpf_vk_row *gpf_vk_row_take(struct gpf_vk_row **table, size_t size)
{
	void *value = calloc(1, size);
	struct gpf_vk_row *row;

	if (!value)
		return NULL;
	for (row = gpf_acquire(table); row; row = row->next)
		if (__sync_bool_compare_and_swap(&row->value, NULL, value))
			return row;
	row = calloc(1, sizeof(*row));
	if (!row) {
		free(value);
		return NULL;
	}
	row->value = value;
	do
		row->next = gpf_acquire(table);
	while (!__sync_bool_compare_and_swap(table, row->next, row));
	return row;
}

static inline void gpf_vk_row_set(struct gpf_vk_row *row, const void *handle)
{
	gpf_release(&row->key, *(const void *const *)handle);
}

static inline void gpf_vk_row_free(struct gpf_vk_row *row)
{
	gpf_release(&row->key, NULL);
	free(__atomic_exchange_n(&row->value, NULL, __ATOMIC_ACQ_REL));
}

#endif
