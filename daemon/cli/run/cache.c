// SPDX-License-Identifier: MIT
/* Reads the dynamic loader's cache, as ldconfig writes it. */
#include <fnmatch.h>

#include "cli/cli.h"
#include "cli/run/front.h"
#include "cli/run/run.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"

struct cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t count;
	uint32_t unused[6];
};

struct cache_entry {
	uint32_t flags;
	uint32_t name, path; /* offsets from the header */
	uint32_t unused;
	uint64_t hwcap;
};

struct library {
	const char *name, *path;
	bool in_subfolder; /* for some kind of processor */
};

/* Returns false past the last. */
static bool read_library(struct gpf_span file, size_t index, struct library *library)
{
	/* A table in an older format may come first. */
	const char *start = memmem(file.data, file.size, CACHE_MAGIC, strlen(CACHE_MAGIC));
	struct gpf_span cache = { start, start ? file.size - (size_t)(start - file.data) : 0 };
	struct cache_header header;
	struct cache_entry entry;

	if (!gpf_span_read(cache, 0, &header, sizeof(header)) || index >= header.count ||
	    !gpf_span_read(cache, sizeof(header) + index * sizeof(entry), &entry, sizeof(entry)))
		return false;
	*library = (struct library){ gpf_string_at(cache, entry.name),
				     gpf_string_at(cache, entry.path), entry.hwcap };
	return true;
}

bool gpf_is_front(const char *path)
{
	gpf_scoped char *real = realpath(path, NULL);

	return real && !fnmatch("lib*" GPF_FRONT_END, basename(real), 0);
}

char *gpf_cached_library(const char *cache_path, const char *name, enum gpf_cached which)
{
	struct gpf_span file = gpf_map_file(cache_path);
	struct library library;
	char *path = NULL;

	for (size_t i = 0; !path && read_library(file, i, &library); i++)
		if (!strcmp(library.name, name) && gpf_ends_search(library.path) &&
		    (which == GPF_CACHED_FIRST || !library.in_subfolder) &&
		    (which != GPF_CACHED_NATIVE || !gpf_is_front(library.path)))
			path = gpf_sprintf("%s", library.path);
	gpf_unmap_file(file);
	return path;
}

bool gpf_cache_keeps_all(const char *cache_path)
{
	struct gpf_span old = gpf_map_file(GPF_LOADER_CACHE), new = gpf_map_file(cache_path);
	struct library library;
	bool kept = true;

	for (size_t i = 0; kept && read_library(old, i, &library); i++)
		kept = memmem(new.data, new.size, library.name, strlen(library.name) + 1) ||
		       access(library.path, F_OK);
	gpf_unmap_file(old);
	gpf_unmap_file(new);
	return kept;
}
