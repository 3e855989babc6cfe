// SPDX-License-Identifier: MIT
/* Looks into cubins and fat binaries. The driver's calls give no size: it is in the image. */
#include <dlfcn.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/capture/capture.h"

#define FATBIN_MAGIC 0xba55ed50u
/* What the runtime passes: this, a version, and a pointer to the fat binary. */
#define WRAPPER_MAGIC 0x466243b1u

#define KIND_PTX 1
#define KIND_CUBIN 2
#define FLAG_LZ4 0x2000u
#define FLAG_ZSTD 0x8000u
#define FLAG_EXACT_ARCH 0x100000u /* sm_90a */
#define FLAG_FAMILY 0x200000u /* sm_100f */
#define MAX_UNPACKED (1u << 30)

struct fatbin_header {
	uint32_t magic;
	uint16_t version;
	uint16_t size;
	uint64_t entries_size;
};

struct fatbin_entry {
	uint16_t kind;
	uint16_t version;
	uint32_t size;
	uint64_t payload_size;
	uint32_t packed_size;
	uint32_t unknown[2];
	uint32_t arch;
	uint32_t name[2];
	uint64_t flags;
	uint64_t reserved;
	uint64_t unpacked_size;
};

/* An entry and its payload. A rank of 0 means none. */
struct choice {
	struct fatbin_entry entry;
	const char *payload;
	unsigned int rank;
};

/* Grows *@end to cover @size bytes at @offset. Returns false if that passes @limit. */
static bool cover(size_t *end, uint64_t offset, uint64_t size, size_t limit)
{
	if (offset > limit || size > limit - offset)
		return false;
	*end = gpf_clamp(*end, offset + size, limit);
	return true;
}

size_t gpf_cubin_size(const void *image, size_t limit)
{
	size_t end = sizeof(Elf64_Ehdr);
	Elf64_Shdr section;
	Elf64_Ehdr header;

	if (limit < end || strncmp(image, ELFMAG, SELFMAG) != 0)
		return 0;
	memcpy(&header, image, sizeof(header));
	if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    !cover(&end, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize, limit) ||
	    !cover(&end, header.e_shoff, header.e_shnum * sizeof(section), limit))
		return 0;
	/* Other kinds of section may have a size and yet no bytes. */
	for (unsigned int i = 0; i < header.e_shnum; i++) {
		memcpy(&section, (const char *)image + header.e_shoff + i * sizeof(section),
		       sizeof(section));
		if ((section.sh_type == SHT_PROGBITS || section.sh_type == SHT_STRTAB) &&
		    !cover(&end, section.sh_offset, section.sh_size, limit))
			return 0;
	}
	return end;
}

bool gpf_cubin_prints(const void *cubin, size_t size)
{
	static const char symbol[] = "\0vprintf";

	return memmem(cubin, size, symbol, sizeof(symbol));
}

bool gpf_is_fatbin(const void *image)
{
	/* Byte by byte, since the image may be shorter text. */
	return !strncmp(image, (const char *)&(uint32_t){ FATBIN_MAGIC }, 4) ||
	       !strncmp(image, (const char *)&(uint32_t){ WRAPPER_MAGIC }, 4);
}

/* Loaded privately: a preloaded library's own would displace those that programs bring. */
static void *library_function(void **cache, const char *library, const char *name)
{
	void *handle;

	if (!gpf_acquire(cache) && (handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL)))
		gpf_release(cache, dlsym(handle, name));
	return gpf_acquire(cache);
}

static bool decompress(const struct choice *choice, char *to, size_t size)
{
	static void *zstd_cache, *lz4_cache;
	size_t (*zstd)(void *to, size_t room, const void *from, size_t size);
	int (*lz4)(const char *from, char *to, int size, int room);
	uint32_t packed = choice->entry.packed_size;

	if (choice->entry.flags & FLAG_ZSTD) {
		zstd = library_function(&zstd_cache, "libzstd.so.1", "ZSTD_decompress");
		return zstd && zstd(to, size, choice->payload, packed) <= size;
	}
	lz4 = library_function(&lz4_cache, "liblz4.so.1", "LZ4_decompress_safe");
	return lz4 && lz4(choice->payload, to, (int)packed, (int)size) >= 0;
}

static struct gpf_blob unpack(const struct choice *choice)
{
	struct gpf_blob blob = { NULL, choice->entry.unpacked_size };

	if (!(choice->entry.flags & (FLAG_LZ4 | FLAG_ZSTD)))
		return gpf_blob_copy(choice->payload, choice->entry.payload_size);
	if (blob.size <= MAX_UNPACKED && choice->entry.packed_size <= choice->entry.payload_size)
		blob.data = calloc(blob.size + 1, 1);
	if (blob.data && decompress(choice, blob.data, blob.size))
		return blob;
	free(blob.data);
	return (struct gpf_blob){ 0 };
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

/* Fills in best[KIND_PTX] and best[KIND_CUBIN]. */
static void choose(const char *fatbin, size_t limit, unsigned int arch, struct choice *best)
{
	struct fatbin_header header;
	struct choice next;
	size_t at, end = 0;

	if (limit < sizeof(header))
		return;
	memcpy(&header, fatbin, sizeof(header));
	if (header.magic != FATBIN_MAGIC || !cover(&end, header.size, header.entries_size, limit))
		return;
	for (at = header.size; end - at >= sizeof(next.entry);
	     at += next.entry.size + next.entry.payload_size) {
		memcpy(&next.entry, fatbin + at, sizeof(next.entry));
		if (next.entry.size < sizeof(next.entry) || next.entry.size > end - at ||
		    next.entry.payload_size > end - at - next.entry.size)
			return;
		next.payload = fatbin + at + next.entry.size;
		next.rank = rank(&next.entry, arch);
		if ((next.entry.kind == KIND_PTX || next.entry.kind == KIND_CUBIN) &&
		    next.rank > best[next.entry.kind].rank)
			best[next.entry.kind] = next;
	}
}

bool gpf_fatbin_prints(const void *fatbin, size_t limit, unsigned int arch, struct gpf_blob *ptx)
{
	struct choice best[KIND_CUBIN + 1] = { 0 };
	struct gpf_blob code;
	bool prints;

	*ptx = (struct gpf_blob){ 0 };
	/* A file holds no pointers. */
	if (limit == SIZE_MAX && !memcmp(fatbin, &(uint32_t){ WRAPPER_MAGIC }, 4))
		memcpy(&fatbin, (const char *)fatbin + 8, sizeof(fatbin));
	choose(fatbin, limit, arch, best);
	/* PTX for an older GPU was compiled with another __CUDA_ARCH__, and may not do the same. */
	if (best[KIND_CUBIN].rank > best[KIND_PTX].rank) {
		code = unpack(&best[KIND_CUBIN]);
		prints = code.data && gpf_cubin_prints(code.data, code.size);
		free(code.data);
		return prints;
	}
	code = best[KIND_PTX].rank ? unpack(&best[KIND_PTX]) : *ptx;
	prints = code.data && gpf_ptx_prints(code.data);
	if (prints)
		*ptx = code;
	else
		free(code.data);
	return prints;
}
