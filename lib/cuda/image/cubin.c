// SPDX-License-Identifier: MIT
/* Reading a cubin. gpf_cubin_open() checks all that the other functions rely on. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cuda/image/cubin.h"

/* From CUDA 13, and for Blackwell, the architecture is in the second byte of the flags. */
#define SECOND_ABI 8
/* An attribute of this form has a length, and that many bytes. The others have four in all. */
#define EIFMT_SVAL 4

bool gpf_is_cubin(struct gpf_span image)
{
	return gpf_span_has(image, 0, SELFMAG) && !strncmp(image.data, ELFMAG, SELFMAG);
}

/* Other kinds of section may have a size and yet no bytes. */
static bool has_bytes(const Elf64_Shdr *header)
{
	return header->sh_type == SHT_PROGBITS || header->sh_type == SHT_STRTAB ||
	       header->sh_type == SHT_SYMTAB || header->sh_type == SHT_REL ||
	       header->sh_type == SHT_RELA || header->sh_type == SHT_CUDA_INFO;
}

/* Grows *@end to cover @size bytes at @offset. */
static bool cover(size_t *end, uint64_t offset, uint64_t size)
{
	if (offset > GPF_MAX_IMAGE || size > GPF_MAX_IMAGE)
		return false;
	*end = gpf_clamp(*end, offset + size, SIZE_MAX);
	return true;
}

static bool is_string_table(const struct gpf_cubin *cubin, unsigned int section)
{
	struct gpf_span table = gpf_section_bytes(cubin, section);

	return table.size && !table.data[table.size - 1] &&
	       cubin->sections[section].header.sh_type == SHT_STRTAB;
}

static bool read_sections(struct gpf_cubin *cubin, struct gpf_span image)
{
	const Elf64_Ehdr *header = &cubin->header;
	size_t end = sizeof(*header), table = header->e_shnum * sizeof(Elf64_Shdr);

	if (!gpf_span_has(image, header->e_shoff, table) || !cover(&end, header->e_shoff, table) ||
	    !cover(&end, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize))
		return false;
	cubin->sections = calloc(header->e_shnum, sizeof(*cubin->sections));
	if (!cubin->sections)
		return false;
	cubin->count = header->e_shnum;
	for (unsigned int i = 1; i < cubin->count; i++) {
		Elf64_Shdr *section = &cubin->sections[i].header;

		memcpy(section, image.data + header->e_shoff + i * sizeof(*section),
		       sizeof(*section));
		if (has_bytes(section) && !cover(&end, section->sh_offset, section->sh_size))
			return false;
		if (section->sh_type == SHT_SYMTAB && !cubin->symtab)
			cubin->symtab = i;
	}
	cubin->image = (struct gpf_span){ image.data, end };
	return gpf_span_has(image, 0, end);
}

bool gpf_cubin_open(struct gpf_cubin *cubin, struct gpf_span image)
{
	const Elf64_Ehdr *header = &cubin->header;

	*cubin = (struct gpf_cubin){ 0 };
	if (gpf_is_cubin(image) && gpf_span_read(image, 0, &cubin->header, sizeof(*header)) &&
	    header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == EM_CUDA &&
	    header->e_shentsize == sizeof(Elf64_Shdr) && header->e_shnum &&
	    header->e_shnum < SHN_LORESERVE && read_sections(cubin, image) && cubin->symtab &&
	    !(cubin->sections[cubin->symtab].header.sh_size % sizeof(Elf64_Sym)) &&
	    is_string_table(cubin, header->e_shstrndx) &&
	    is_string_table(cubin, cubin->sections[cubin->symtab].header.sh_link)) {
		cubin->arch =
			header->e_flags >> (header->e_ident[EI_ABIVERSION] < SECOND_ABI ? 0 : 8) &
			0xff;
		return true;
	}
	gpf_cubin_close(cubin);
	return false;
}

void gpf_cubin_close(struct gpf_cubin *cubin)
{
	for (unsigned int i = 0; i < cubin->count; i++)
		free(cubin->sections[i].changed.data);
	free(cubin->sections);
	*cubin = (struct gpf_cubin){ 0 };
}

struct gpf_span gpf_section_bytes(const struct gpf_cubin *cubin, unsigned int section)
{
	const struct gpf_section *own = section < cubin->count ? &cubin->sections[section] : NULL;

	if (!own || !has_bytes(&own->header))
		return (struct gpf_span){ 0 };
	if (own->changed.data)
		return gpf_span_of(own->changed);
	return (struct gpf_span){ cubin->image.data + own->header.sh_offset, own->header.sh_size };
}

static const char *string_at(const struct gpf_cubin *cubin, unsigned int section, size_t at)
{
	struct gpf_span table = gpf_section_bytes(cubin, section);

	return at < table.size ? table.data + at : "";
}

const char *gpf_section_name(const struct gpf_cubin *cubin, unsigned int section)
{
	if (section >= cubin->count)
		return "";
	return string_at(cubin, cubin->header.e_shstrndx, cubin->sections[section].header.sh_name);
}

unsigned int gpf_section_find(const struct gpf_cubin *cubin, const char *name)
{
	for (unsigned int i = 1; i < cubin->count; i++)
		if (!strcmp(gpf_section_name(cubin, i), name))
			return i;
	return 0;
}

unsigned int gpf_symbol_count(const struct gpf_cubin *cubin)
{
	return (unsigned int)(gpf_section_bytes(cubin, cubin->symtab).size / sizeof(Elf64_Sym));
}

Elf64_Sym gpf_symbol_at(const struct gpf_cubin *cubin, unsigned int index)
{
	Elf64_Sym symbol = { 0 };

	gpf_span_read(gpf_section_bytes(cubin, cubin->symtab), index * sizeof(symbol), &symbol,
		      sizeof(symbol));
	return symbol;
}

const char *gpf_symbol_name(const struct gpf_cubin *cubin, const Elf64_Sym *symbol)
{
	return string_at(cubin, cubin->sections[cubin->symtab].header.sh_link, symbol->st_name);
}

unsigned int gpf_symbol_find(const struct gpf_cubin *cubin, const char *name)
{
	for (unsigned int i = 1, count = gpf_symbol_count(cubin); i < count; i++) {
		Elf64_Sym symbol = gpf_symbol_at(cubin, i);

		if (!strcmp(gpf_symbol_name(cubin, &symbol), name))
			return i;
	}
	return 0;
}

size_t gpf_relocation_size(const struct gpf_cubin *cubin, unsigned int section)
{
	Elf64_Word type = section < cubin->count ? cubin->sections[section].header.sh_type : 0;

	return type == SHT_RELA ? sizeof(Elf64_Rela) : type == SHT_REL ? sizeof(Elf64_Rel) : 0;
}

bool gpf_relocation_at(const struct gpf_cubin *cubin, unsigned int section, size_t index,
		       Elf64_Rela *relocation)
{
	size_t size = gpf_relocation_size(cubin, section);

	relocation->r_addend = 0;
	return size &&
	       gpf_span_read(gpf_section_bytes(cubin, section), index * size, relocation, size);
}

bool gpf_attribute_next(const struct gpf_cubin *cubin, unsigned int section, size_t *at,
			uint8_t attribute, struct gpf_span *value)
{
	struct gpf_span info = gpf_section_bytes(cubin, section);
	struct {
		uint8_t form;
		uint8_t attribute;
		uint16_t size;
	} head;

	while (gpf_span_read(info, *at, &head, sizeof(head)) &&
	       cubin->sections[section].header.sh_type == SHT_CUDA_INFO) {
		size_t start = *at + sizeof(head), size = head.form == EIFMT_SVAL ? head.size : 0;

		*at = start + size;
		if (head.attribute == attribute && gpf_span_has(info, start, size)) {
			*value = (struct gpf_span){ info.data + start, size };
			return true;
		}
	}
	return false;
}
