// SPDX-License-Identifier: MIT
/* Changing a cubin. A changed section has a copy of its own until the image is written. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cuda/image/cubin.h"

/* In the file, which needs no more than its tables do. */
#define FILE_ALIGN 128

static struct gpf_bytes *change(struct gpf_cubin *cubin, unsigned int section)
{
	struct gpf_span old = gpf_section_bytes(cubin, section);
	struct gpf_bytes *own = old.data ? &cubin->sections[section].changed : NULL;

	cubin->failed |= !own || (!own->data && !gpf_bytes_add(own, old.data, old.size));
	return cubin->failed ? NULL : own;
}

void gpf_section_write(struct gpf_cubin *cubin, unsigned int section, size_t at, const void *data,
		       size_t size)
{
	struct gpf_bytes *bytes = change(cubin, section);

	if (bytes && gpf_span_has(gpf_span_of(*bytes), at, size))
		memcpy(bytes->data + at, data, size);
	else
		cubin->failed = true;
}

size_t gpf_section_append(struct gpf_cubin *cubin, unsigned int section, const void *data,
			  size_t size, size_t align)
{
	struct gpf_bytes *bytes = change(cubin, section);
	Elf64_Shdr *header;

	if (!bytes || !gpf_bytes_pad(bytes, align) || !gpf_bytes_add(bytes, data, size)) {
		cubin->failed = true;
		return 0;
	}
	header = &cubin->sections[section].header;
	header->sh_addralign = gpf_clamp(header->sh_addralign, align, UINT64_MAX);
	return bytes->size - size;
}

static Elf64_Word add_string(struct gpf_cubin *cubin, unsigned int table, const char *text)
{
	return (Elf64_Word)gpf_section_append(cubin, table, text, strlen(text) + 1, 1);
}

unsigned int gpf_section_add(struct gpf_cubin *cubin, const char *name, Elf64_Shdr header)
{
	struct gpf_section *grown = NULL;

	header.sh_name = add_string(cubin, cubin->header.e_shstrndx, name);
	if (cubin->count + 1 < SHN_LORESERVE)
		grown = reallocarray(cubin->sections, cubin->count + 1, sizeof(*grown));
	cubin->failed |= !grown;
	if (!grown)
		return 0;
	cubin->sections = grown;
	grown[cubin->count] = (struct gpf_section){ .header = header };
	return cubin->count++;
}

unsigned int gpf_symbol_add(struct gpf_cubin *cubin, const char *name, unsigned int section,
			    size_t at, size_t size)
{
	Elf64_Sym symbol = {
		.st_name = add_string(cubin, cubin->sections[cubin->symtab].header.sh_link, name),
		.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
		.st_shndx = (Elf64_Section)section,
		.st_value = at,
		.st_size = size,
	};

	return (unsigned int)(gpf_section_append(cubin, cubin->symtab, &symbol, sizeof(symbol), 8) /
			      sizeof(symbol));
}

/* Adds the section's header to @table. */
static bool write_section(struct gpf_bytes *image, struct gpf_bytes *table,
			  const struct gpf_section *section)
{
	const struct gpf_bytes *changed = &section->changed;
	Elf64_Shdr header = section->header;

	if (changed->data && changed->size == header.sh_size) {
		memcpy(image->data + header.sh_offset, changed->data, changed->size);
	} else if (changed->data) {
		if (!gpf_bytes_pad(image, FILE_ALIGN))
			return false;
		header.sh_offset = image->size;
		header.sh_size = changed->size;
		if (!gpf_bytes_add(image, changed->data, changed->size))
			return false;
	}
	return gpf_bytes_add(table, &header, sizeof(header));
}

struct gpf_bytes gpf_cubin_write(const struct gpf_cubin *cubin)
{
	Elf64_Ehdr header = cubin->header;
	gpf_scoped_bytes table = { 0 };
	struct gpf_bytes image = { 0 };
	bool ok = !cubin->failed && gpf_bytes_add(&image, cubin->image.data, cubin->image.size);

	for (unsigned int i = 0; ok && i < cubin->count; i++)
		ok = write_section(&image, &table, &cubin->sections[i]);
	/* The tables come last, as the driver takes the image's size from them. */
	ok = ok && gpf_bytes_pad(&image, 8);
	header.e_shoff = image.size;
	header.e_shnum = (Elf64_Half)cubin->count;
	header.e_phoff = header.e_phnum ? image.size + table.size : 0;
	if (ok && gpf_bytes_add(&image, table.data, table.size) &&
	    gpf_bytes_add(&image, cubin->image.data + cubin->header.e_phoff,
			  (size_t)header.e_phnum * header.e_phentsize))
		memcpy(image.data, &header, sizeof(header));
	else
		gpf_bytes_free(&image);
	return image;
}
