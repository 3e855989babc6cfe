// SPDX-License-Identifier: MIT
#include "channel.h"

#include <errno.h>
#include <string.h>

static bool index_names(struct gpfd_names *list, const char *name, const char *end, long longest)
{
	list->count = 0;
	list->names[0] = "";
	while (name < end) {
		const char *nul = memchr(name, '\0', end - name);

		if (!nul || nul == name || list->count == GPFD_CHUNK_LINES)
			return false;
		list->names[++list->count] = name;
		if (nul - name > longest)
			return false;
		name = nul + 1;
	}
	return true;
}

static bool header_is_valid(const struct gpfd_chunk_header *header, size_t size)
{
	if (size < sizeof(*header) || header->flags & ~GPFD_CHUNK_FLAGS)
		return false;
	if (header->lines > (header->flags & GPFD_CHUNK_FINISHED ? 0 : GPFD_CHUNK_LINES))
		return false;
	if (header->files_length > GPFD_CHUNK_NAMES || header->kernels_length > GPFD_CHUNK_NAMES ||
	    header->event >= GPF_EVENTS)
		return false;
	if (header->text_length > (header->lines == 1 ? GPF_MAX_LINE : GPFD_CHUNK_TEXT))
		return false;
	return size == sizeof(*header) + header->lines * sizeof(struct gpfd_line) +
			       header->files_length + header->kernels_length + header->text_length;
}

int gpfd_chunk_parse(struct gpfd_chunk *chunk, const void *message, size_t size)
{
	const struct gpfd_chunk_header *header = message;
	uint64_t text_length = 0;
	const char *files, *kernels;

	if (!header_is_valid(header, size))
		return -EBADMSG;
	chunk->header = header;
	chunk->lines = (const void *)(header + 1);
	files = (const char *)(chunk->lines + header->lines);
	kernels = files + header->files_length;
	chunk->text = kernels + header->kernels_length;
	if (!index_names(&chunk->files, files, kernels, GPF_MAX_FILE) ||
	    !index_names(&chunk->kernels, kernels, chunk->text, GPF_MAX_KERNEL))
		return -EBADMSG;

	for (unsigned int i = 0; i < header->lines; i++) {
		const struct gpfd_line *line = &chunk->lines[i];

		if (line->file > chunk->files.count || line->kernel > chunk->kernels.count ||
		    line->level > GPF_LEVEL_DEBUG || line->unfinished > 1)
			return -EBADMSG;
		text_length += line->length;
	}
	return text_length == header->text_length ? 0 : -EBADMSG;
}
