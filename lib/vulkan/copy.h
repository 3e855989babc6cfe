/* SPDX-License-Identifier: MIT */
/* Copies of a program's structures, which the layer may change. The originals may be read-only. */
#ifndef GPF_VULKAN_COPY_H
#define GPF_VULKAN_COPY_H

#include "vulkan/link.h"

/* Memory that is freed all at once. It starts as zeroes. */
struct gpf_vk_pool {
	struct gpf_vk_block *blocks;
};

/* These give NULL without memory. With no @from, the copy is all zeroes. */
void *gpf_vk_copy(struct gpf_vk_pool *pool, const void *from, size_t size);
/*
 * Puts a copy of @item in its place in the chain of @head, which the caller may write. That takes
 * copies of the structures before it too, even of those that the layer does not know.
 * A failure may cut the chain short.
 */
void *gpf_vk_chain_copy(struct gpf_vk_pool *pool, void *head, const void *item, size_t size);
void gpf_vk_pool_free(struct gpf_vk_pool *pool);

#endif
