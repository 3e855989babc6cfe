// SPDX-License-Identifier: MIT
/* Checks a chunk for the main process, which trusts nothing that a worker sends. */
#include "channel.h"

#include <errno.h>

static bool index_names(struct gpf_name_list *list, const char *name, const char *end,
			size_t longest)
{
	list->count = 0;
	list->names[0] = "";
	while (name < end) {
		const char *nul = memchr(name, '\0', end - name);

		if (!nul || nul == name || (size_t)(nul - name) > longest ||
		    list->count == GPF_ENTRY_LINES)
			return false;
		list->names[++list->count] = name;
		name = nul + 1;
	}
	return true;
}

static bool header_is_valid(const struct gpfd_chunk_header *header, size_t size)
{
	size_t names = 0;

	if (size < sizeof(*header) || header->flags & ~GPFD_CHUNK_FLAGS)
		return false;
	if (header->lines > (header->flags & GPFD_CHUNK_FINISHED ? 0 : GPFD_CHUNK_LINES))
		return false;
	for (int list = 0; list < GPF_LISTS; list++) {
		if (header->names_length[list] > GPFD_CHUNK_NAMES)
			return false;
		names += header->names_length[list];
	}
	if (header->text_length > (header->lines == 1 ? GPF_MAX_LINE : GPFD_CHUNK_TEXT))
		return false;
	return size == sizeof(*header) + header->lines * sizeof(struct gpfd_line) + names +
			       header->text_length;
}

/* Copies field by field, so that no pointer or unchecked byte of the worker's is taken over. */
static bool copy_origin(struct gpfd_chunk *chunk, struct gpf_origin *to,
			const struct gpf_origin *from)
{
	*to = (struct gpf_origin){ .anonymous = chunk->header->labels.flags & GPF_INFO_ANONYMOUS };
	gpf_for_each_field(field) {
		const struct gpf_name_list *list = &chunk->lists[field->list];
		uint64_t value = gpf_origin_get(from, field);
		bool is_name = field->type == GPF_ORIGIN_NAME;

		if (value > (is_name ? list->count : gpf_origin_max(field)))
			return false;
		if (is_name)
			*gpf_origin_name(to, field) = list->names[value];
		else
			memcpy(gpf_origin_at(to, field), gpf_origin_at(from, field), field->size);
	}
	return gpf_origin_same_words(to, chunk->origins);
}

int gpfd_chunk_parse(struct gpfd_chunk *chunk, const void *message, size_t size)
{
	const struct gpfd_chunk_header *header = message;
	const struct gpfd_line *lines;
	const char *starts[GPF_LISTS + 1];
	uint64_t text_length = 0;

	if (!header_is_valid(header, size))
		return -EBADMSG;
	lines = (const void *)(header + 1);
	starts[0] = (const char *)(lines + header->lines);
	for (int list = 0; list < GPF_LISTS; list++)
		starts[list + 1] = starts[list] + header->names_length[list];
	chunk->header = header;
	chunk->text = starts[GPF_LISTS];
	gpf_for_each_name(field)
		if (!index_names(&chunk->lists[field->list], starts[field->list],
				 starts[field->list + 1], field->max))
			return -EBADMSG;

	for (unsigned int i = 0; i < header->lines; i++) {
		if (!copy_origin(chunk, &chunk->origins[i], &lines[i].origin))
			return -EBADMSG;
		text_length += chunk->lengths[i] = lines[i].length;
	}
	return text_length == header->text_length ? 0 : -EBADMSG;
}

void gpfd_chunk_drop_callers(struct gpfd_chunk *chunk)
{
	for (unsigned int i = 0; i < chunk->header->lines; i++) {
		chunk->origins[i].task = chunk->lists[GPF_LIST_TASKS].names[0];
		chunk->origins[i].cpu = 0;
	}
}
