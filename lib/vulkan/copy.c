// SPDX-License-Identifier: MIT
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/util.h"
#include "vulkan/copy.h"

/* The largest structure that extends a device or a stage has 240 bytes in Vulkan 1.4. */
#define LARGEST 1024u
#define SMALLEST_PAGE 4096u

struct gpf_vk_block {
	struct gpf_vk_block *next;
	max_align_t bytes[];
};

void *gpf_vk_copy(struct gpf_vk_pool *pool, const void *from, size_t size)
{
	struct gpf_vk_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		return NULL;
	block->next = pool->blocks;
	pool->blocks = block;
	return from ? memcpy(block->bytes, from, size) : block->bytes;
}

void gpf_vk_pool_free(struct gpf_vk_pool *pool)
{
	while (pool->blocks) {
		struct gpf_vk_block *block = pool->blocks;

		pool->blocks = block->next;
		free(block);
	}
}

/* Has Linux compare the word with 0 and wake nobody. Every sandbox allows futex(). */
static bool is_readable(const void *word)
{
	gpf_keep_errno();

	return syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, NULL, word, 0) >= 0 ||
	       errno != EFAULT;
}

/*
 * A structure does not hold its size, and a program may use one that is newer than the layer. So
 * this copies more than any has, but for what lies in a page that cannot be read. It does not call
 * memcpy(), which a program's own sanitizer checks.
 */
__attribute__((no_sanitize("address", "thread"))) static void *
copy_unsized(struct gpf_vk_pool *pool, const void *item)
{
	const volatile char *from = item;
	size_t size = SMALLEST_PAGE - (uintptr_t)item % SMALLEST_PAGE;
	char *copy = gpf_vk_copy(pool, NULL, LARGEST);

	if (size >= LARGEST || is_readable((const char *)item + size))
		size = LARGEST;
	for (size_t i = 0; copy && i < size; i++)
		copy[i] = from[i];
	return copy;
}

void *gpf_vk_chain_copy(struct gpf_vk_pool *pool, void *head, const void *item, size_t size)
{
	VkBaseOutStructure *last = head;

	while (last->pNext && last->pNext != item) {
		last->pNext = copy_unsized(pool, last->pNext);
		last = last->pNext ?: last;
	}
	if (last->pNext)
		last->pNext = gpf_vk_copy(pool, item, size);
	return last->pNext;
}
