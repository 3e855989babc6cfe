// SPDX-License-Identifier: MIT
/* with-amdgpu --counts: what each kernel cost. */
#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "amdsim/driver/driver.h"

#define PAGE 4096
#define UNNAMED "?"

/* A code object is loaded with its headers. ROCr's own copying kernels have none. */
static const Elf64_Ehdr *image_of(const struct gpu *gpu, uint64_t address)
{
	const char *page;

	address &= -PAGE;
	while ((page = translate(gpu, address, PAGE).at) && memcmp(page, ELFMAG, SELFMAG))
		address -= PAGE;
	return (const Elf64_Ehdr *)page;
}

static const void *dynamic_table(const Elf64_Ehdr *image, Elf64_Sxword tag)
{
	const char *base = (const char *)image;
	const Elf64_Phdr *segment = (const Elf64_Phdr *)(base + image->e_phoff);
	const Elf64_Dyn *entry;

	while (segment->p_type != PT_DYNAMIC)
		segment++;
	for (entry = (const Elf64_Dyn *)(base + segment->p_vaddr); entry->d_tag; entry++)
		if (entry->d_tag == tag)
			return base + entry->d_un.d_ptr;
	halt("a code object has no dynamic entry %ld", tag);
}

/* That of the kernel's descriptor, which ends in ".kd". */
static const char *symbol_of(const struct gpu *gpu, uint64_t kernel)
{
	const Elf64_Ehdr *image = image_of(gpu, kernel);
	const Elf64_Sym *symbols;
	uint64_t offset;
	uint32_t count;

	if (!image)
		return UNNAMED;
	offset = (char *)must_translate(gpu, kernel, 1) - (const char *)image;
	symbols = dynamic_table(image, DT_SYMTAB);
	count = ((const uint32_t *)dynamic_table(image, DT_HASH))[1];
	for (uint32_t i = 0; i < count; i++)
		if (symbols[i].st_value == offset)
			return (const char *)dynamic_table(image, DT_STRTAB) + symbols[i].st_name;
	return UNNAMED;
}

void report_counts(const struct dispatch *dispatch)
{
	const char *symbol = symbol_of(dispatch->gpu, dispatch->packet.kernel_object);
	FILE *file = fopen(machine.counts, "ae");

	if (!file)
		halt("cannot write %s: %m", machine.counts);
	fprintf(file, "%lu %lu %lu %.*s\n", dispatch->instructions, dispatch->interrupts,
		dispatch->host_atomics, (int)strcspn(symbol, "."), symbol);
	fclose(file);
}
