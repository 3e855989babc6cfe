// SPDX-License-Identifier: MIT
/* A hash table of compiled formats. When it is full it starts again, so a hit costs no upkeep. */
#include <stdlib.h>

#include "base/mix.h"
#include "program.h"

#define SLOT_BITS 11
#define SLOTS (1u << SLOT_BITS)
#define MAX_BYTES (256u << 10) /* of text; a compiled format can be a dozen times its size */

struct gpf_cached {
	struct gpf_format *format;
	size_t length;
	uint32_t flags;
	unsigned int nargs;
	char bytes[]; /* the text, and then the types */
};

/* Types are left out, as few texts come with more than one list of them. */
static size_t first_slot(const char *text, size_t length)
{
	return gpf_mix_bytes(0, text, length) >> (64 - SLOT_BITS);
}

void gpf_format_cache_free(struct gpf_format_cache *cache)
{
	for (size_t i = 0; cache->slots && i < SLOTS; i++) {
		if (cache->slots[i])
			gpf_format_free(cache->slots[i]->format);
		free(cache->slots[i]);
	}
	free(cache->slots);
	*cache = (struct gpf_format_cache){};
}

static const struct gpf_format *add(struct gpf_format_cache *cache, const struct gpf_cached *key,
				    const char *text, const uint8_t *types)
{
	size_t slot = first_slot(text, key->length);
	struct gpf_cached *entry;

	if (cache->count == SLOTS / 2 || cache->bytes > MAX_BYTES)
		gpf_format_cache_free(cache);
	cache->slots = cache->slots ?: calloc(SLOTS, sizeof(struct gpf_cached *));
	entry = cache->slots ? malloc(sizeof(*entry) + key->length + key->nargs) : NULL;
	if (!entry)
		return NULL;
	*entry = *key;
	entry->format = gpf_format_compile(text, key->length, types, key->nargs, key->flags);
	if (!entry->format) {
		free(entry);
		return NULL;
	}
	memcpy(entry->bytes, text, key->length);
	if (key->nargs)
		memcpy(entry->bytes + key->length, types, key->nargs);
	while (cache->slots[slot])
		slot = (slot + 1) % SLOTS;
	cache->slots[slot] = entry;
	cache->count++;
	cache->bytes += key->length;
	return entry->format;
}

const struct gpf_format *gpf_format_find(struct gpf_format_cache *cache, const char *text,
					 size_t length, const uint8_t *types, unsigned int nargs,
					 uint32_t flags)
{
	const struct gpf_cached *entry;

	for (size_t slot = first_slot(text, length); cache->slots && (entry = cache->slots[slot]);
	     slot = (slot + 1) % SLOTS)
		if (entry->length == length && entry->nargs == nargs && entry->flags == flags &&
		    !memcmp(entry->bytes, text, length) &&
		    (!nargs || !memcmp(entry->bytes + length, types, nargs)))
			return entry->format;
	return add(cache, &(struct gpf_cached){ NULL, length, flags, nargs }, text, types);
}
