// SPDX-License-Identifier: MIT
/* Chooses a GPU's code from a fat binary as the driver would, and packs cubins, for capture.c. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cuda/image/cubin.h"
#include "cuda/image/fatbin.h"
#include "cuda/image/unpack.h"

#define FATBIN_MAGIC 0xba55ed50u
#define WRAPPER_MAGIC 0x466243b1u
#define WRAPPER_WITH_PARTS 2

#define KIND_PTX 1
#define KIND_CUBIN 2
#define KIND_GROUP 0x100 /* entries that "fatbinary --concat" has packed together */
#define ENTRY_VERSION 0x101
#define FLAGS_LINUX_64 0x11u
#define FLAG_LZ4 0x2000u
#define FLAG_ZSTD 0x8000u
#define FLAG_EXACT_ARCH 0x100000u /* sm_90a */
#define FLAG_FAMILY 0x200000u /* sm_100f */
#define MAX_UNPACKED (1u << 30)

/* What the CUDA runtime passes. */
struct wrapper {
	uint32_t magic;
	uint32_t version;
	const char *fatbin;
	const void *const *parts;
};

struct fatbin_header {
	uint32_t magic;
	uint16_t version;
	uint16_t size;
	uint64_t entries_size;
};

/* Offsets are from the start of the entry. */
struct fatbin_entry {
	uint16_t kind;
	uint16_t version;
	uint32_t size;
	uint64_t payload_size;
	uint32_t packed_size;
	uint32_t options; /* the offset of their offset and length, or 0 */
	uint32_t code_version;
	uint32_t arch;
	uint32_t name[2];
	uint64_t flags;
	uint64_t reserved;
	uint64_t unpacked_size;
};

/* A rank of 0 means none. */
struct candidate {
	struct fatbin_entry entry;
	size_t at;
	unsigned int rank;
};

/* Byte by byte, since the image may be shorter text. */
static bool starts_with(struct gpf_span image, uint32_t magic)
{
	return gpf_span_has(image, 0, sizeof(magic)) &&
	       !strncmp(image.data, (const char *)&magic, sizeof(magic));
}

/* A file holds no pointers. */
static bool read_wrapper(struct gpf_span image, struct wrapper *wrapper)
{
	return image.size == GPF_UNKNOWN_SIZE && starts_with(image, WRAPPER_MAGIC) &&
	       gpf_span_read(image, 0, wrapper, sizeof(*wrapper));
}

const void *const *gpf_fatbin_parts(struct gpf_span image)
{
	struct wrapper wrapper;
	const void *part;

	if (!read_wrapper(image, &wrapper) || wrapper.version != WRAPPER_WITH_PARTS)
		return NULL;
	image.data = (const char *)wrapper.parts;
	for (size_t at = 0; gpf_span_read(image, at, &part, sizeof(part)); at += sizeof(part))
		if (!part)
			return wrapper.parts;
	return NULL;
}

struct gpf_span gpf_fatbin_of(struct gpf_span image)
{
	struct fatbin_header header;
	struct wrapper wrapper;

	if (read_wrapper(image, &wrapper))
		image.data = wrapper.fatbin;
	if (!starts_with(image, FATBIN_MAGIC) ||
	    !gpf_span_read(image, 0, &header, sizeof(header)) || header.size < sizeof(header) ||
	    header.entries_size > GPF_MAX_IMAGE ||
	    !gpf_span_has(image, header.size + header.entries_size - 1, 1))
		return (struct gpf_span){ 0 };
	return (struct gpf_span){ image.data, header.size + header.entries_size };
}

/* How well an entry suits a GPU of @arch: the higher the better, and 0 if it cannot run there. */
static unsigned int rank(const struct fatbin_entry *entry, unsigned int arch)
{
	bool same_family = entry->kind == KIND_CUBIN || entry->flags & FLAG_FAMILY;

	if (entry->arch > arch || (same_family && entry->arch / 10 != arch / 10) ||
	    (entry->flags & FLAG_EXACT_ARCH && entry->arch != arch))
		return 0;
	return 4 * entry->arch + (entry->flags & FLAG_EXACT_ARCH ? 3 :
				  entry->flags & FLAG_FAMILY	 ? 2 :
								   1);
}

/* Fills in best[KIND_PTX] and best[KIND_CUBIN]. Returns false if the entries are not sound. */
static bool find_best(struct gpf_span readable, size_t end, unsigned int arch,
		      struct candidate *best)
{
	struct fatbin_header header;
	struct candidate next;
	const struct fatbin_entry *entry = &next.entry;

	memcpy(&header, readable.data, sizeof(header));
	for (next.at = header.size; next.at < end; next.at += entry->size + entry->payload_size) {
		if (end - next.at < sizeof(*entry) ||
		    !gpf_span_read(readable, next.at, &next.entry, sizeof(*entry)) ||
		    entry->size < sizeof(*entry) || entry->size > end - next.at ||
		    entry->payload_size > end - next.at - entry->size)
			return false;
		/* The driver might prefer one of those to any that can be seen. */
		if (entry->kind == KIND_GROUP)
			return false;
		next.rank = rank(entry, arch);
		if ((entry->kind == KIND_PTX || entry->kind == KIND_CUBIN) &&
		    next.rank > best[entry->kind].rank)
			best[entry->kind] = next;
	}
	return true;
}

static struct gpf_bytes unpack(const struct fatbin_entry *entry, const char *payload)
{
	size_t room = entry->unpacked_size, size;
	char *data = NULL;

	if (room <= MAX_UNPACKED &&
	    entry->packed_size <= gpf_clamp(entry->payload_size, 0, INT32_MAX))
		data = malloc(room + 1);
	if (!data)
		return (struct gpf_bytes){ 0 };
	size = (entry->flags & FLAG_ZSTD ? gpf_unpack_zstd : gpf_unpack_lz4)(data, room, payload,
									     entry->packed_size);
	if (size > room) {
		free(data);
		return (struct gpf_bytes){ 0 };
	}
	data[size] = '\0';
	return (struct gpf_bytes){ data, size };
}

static struct gpf_choice take(const struct fatbin_entry *entry, const char *start)
{
	struct gpf_choice choice = { { start + entry->size, entry->payload_size },
				     .is_ptx = entry->kind == KIND_PTX };
	struct gpf_span head = { start, entry->size };
	uint32_t options[2];

	if (choice.is_ptx && entry->options &&
	    gpf_span_read(head, entry->options, options, sizeof(options)) &&
	    gpf_span_has(head, options[0], options[1]))
		choice.options = (struct gpf_span){ start + options[0], options[1] };
	if (entry->flags & (FLAG_LZ4 | FLAG_ZSTD)) {
		choice.unpacked = unpack(entry, choice.code.data);
		choice.code = gpf_span_of(choice.unpacked);
	}
	if (choice.is_ptx && choice.code.data)
		choice.code.size = gpf_span_text_length(choice.code);
	return choice;
}

struct gpf_choice gpf_choose_code(struct gpf_span image, unsigned int arch, bool force_ptx)
{
	struct candidate best[KIND_CUBIN + 1] = { 0 }, *chosen = &best[KIND_PTX];
	struct gpf_span fatbin = gpf_fatbin_of(image), readable = { fatbin.data, image.size };

	if (gpf_is_cubin(image))
		return (struct gpf_choice){ .code = image };
	if (!gpf_span_has(image, 0, 1) || starts_with(image, WRAPPER_MAGIC) ||
	    starts_with(image, FATBIN_MAGIC)) {
		if (!fatbin.data || !find_best(readable, fatbin.size, arch, best))
			return (struct gpf_choice){ 0 };
		if (best[KIND_CUBIN].rank && !force_ptx)
			chosen = &best[KIND_CUBIN];
		if (!chosen->rank || !gpf_span_has(readable, chosen->at,
						   chosen->entry.size + chosen->entry.payload_size))
			return (struct gpf_choice){ 0 };
		return take(&chosen->entry, fatbin.data + chosen->at);
	}
	return (struct gpf_choice){ { image.data, gpf_span_text_length(image) }, .is_ptx = true };
}

bool gpf_fatbin_add(struct gpf_bytes *fatbin, struct gpf_span cubin, unsigned int arch)
{
	struct fatbin_header header = { FATBIN_MAGIC, 1, sizeof(header), 0 };
	const struct fatbin_entry entry = { .kind = KIND_CUBIN,
					    .version = ENTRY_VERSION,
					    .size = sizeof(entry),
					    .payload_size = (cubin.size + 7) & ~7ul,
					    .code_version = 0x10008,
					    .arch = arch,
					    .flags = FLAGS_LINUX_64 };

	if ((!fatbin->size && !gpf_bytes_add(fatbin, NULL, sizeof(header))) ||
	    !gpf_bytes_add(fatbin, &entry, sizeof(entry)) ||
	    !gpf_bytes_add(fatbin, cubin.data, cubin.size) || !gpf_bytes_pad(fatbin, 8))
		return false;
	header.entries_size = fatbin->size - sizeof(header);
	memcpy(fatbin->data, &header, sizeof(header));
	return true;
}
