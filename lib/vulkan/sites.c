// SPDX-License-Identifier: MIT
/* See sites.h. */
#include "vulkan/sites.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

static int compare(const void *left, const void *right)
{
	const struct gpf_site_desc *a = left, *b = right;

	/* clang-format off */
	return gpf_compare(a->line, b->line) ?: gpf_compare(a->flags, b->flags) ?:
	       gpf_compare(a->nargs, b->nargs) ?: memcmp(a->types, b->types, a->nargs) ?:
	       strcmp(a->format, b->format) ?: strcmp(a->kernel, b->kernel) ?:
	       strcmp(a->file ?: "", b->file ?: "");
	/* clang-format on */
}

/* Copies @size bytes to *@end, and moves that past them. */
static void *keep(char **end, const void *bytes, size_t size)
{
	*end = mempcpy(*end, bytes, size);
	return *end - size;
}

static struct gpf_vk_site *copy_site(const struct gpf_site_desc *desc)
{
	size_t kernel = strlen(desc->kernel) + 1, file = desc->file ? strlen(desc->file) + 1 : 0;
	struct gpf_vk_site *site =
		malloc(sizeof(*site) + desc->nargs + desc->format_length + 1 + kernel + file);
	char *end;

	if (!site)
		return NULL;
	end = (char *)(site + 1);
	site->desc = *desc;
	site->desc.types = keep(&end, desc->types, desc->nargs);
	site->desc.format = keep(&end, desc->format, desc->format_length + 1);
	site->desc.kernel = keep(&end, desc->kernel, kernel);
	site->desc.file = file ? keep(&end, desc->file, file) : NULL;
	return site;
}

const struct gpf_vk_site *gpf_vk_site(void **sites, struct gpf_producer *ring,
				      const struct gpf_site_desc *desc)
{
	struct gpf_vk_site **found = tfind(desc, sites, compare), *site;

	if (found)
		return *found;
	site = copy_site(desc);
	if (site)
		site->id = gpf_ring_add_site(ring, desc);
	if (site && tsearch(site, sites, compare))
		return site;
	free(site);
	return NULL;
}

void gpf_vk_sites_free(void *sites)
{
	tdestroy(sites, free);
}
