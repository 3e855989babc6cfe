// SPDX-License-Identifier: MIT
/* Lets code find out which kernel it is running in. gpuprintf/kernels.h says how. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/kernels.h>

#include "base/util.h"
#include "cuda/image/rebind.h"
#include "cuda/image/sass.h"

#define BANK_NAME ".nv.constant2"

/* Fills in @banks, by the section of their kernel's code. Returns the size of the largest. */
static size_t find_banks(const struct gpf_cubin *cubin, unsigned int *banks)
{
	size_t largest = 0;

	for (unsigned int i = 1; i < cubin->count; i++) {
		const Elf64_Shdr *header = &cubin->sections[i].header;
		const char *name = gpf_section_name(cubin, i);

		if (strncmp(name, BANK_NAME, strlen(BANK_NAME)) != 0)
			continue;
		/* A bank that the kernels share cannot tell them apart. */
		if (!header->sh_info || header->sh_info >= cubin->count ||
		    header->sh_type != SHT_PROGBITS)
			return GPF_BANK_SIZE;
		banks[header->sh_info] = i;
		largest = gpf_clamp(largest, header->sh_size, SIZE_MAX);
	}
	return largest;
}

static unsigned int add_bank(struct gpf_cubin *cubin, const Elf64_Sym *kernel)
{
	gpf_scoped char *name = NULL;

	if (asprintf(&name, BANK_NAME ".%s", gpf_symbol_name(cubin, kernel)) < 0)
		return 0;
	return gpf_section_add(cubin, name,
			       (Elf64_Shdr){ .sh_type = SHT_PROGBITS,
					     .sh_flags = SHF_ALLOC | SHF_INFO_LINK,
					     .sh_info = kernel->st_shndx });
}

#define FIELD(instruction, at) ((instruction).low >> (at)&0xff)

static bool is_addition(struct gpf_sass code)
{
	return SASS_OPCODE(code) == SASS_IADD3_NUMBER || SASS_OPCODE(code) == SASS_IADD_NUMBER ||
	       SASS_OPCODE(code) == SASS_VIADD_NUMBER;
}

/*
 * What the load in @code[2] adds to its own offset, or -1 if that is not known. In a debug
 * build, the two instructions before it put the address in a register.
 */
static int64_t base_of(const struct gpf_sass *code)
{
	unsigned int base = FIELD(code[2], SASS_FIRST);

	if (SASS_OPCODE(code[2]) == SASS_ULDC || base == SASS_RZ)
		return 0;
	if (SASS_OPCODE(code[2]) != SASS_LDC || SASS_OPCODE(code[0]) != SASS_MOV_NUMBER ||
	    !is_addition(code[1]) || FIELD(code[0], SASS_RESULT) != FIELD(code[1], SASS_FIRST) ||
	    FIELD(code[1], SASS_RESULT) != base)
		return -1;
	return (int64_t)((code[0].low >> SASS_SECOND) + (code[1].low >> SASS_SECOND));
}

/* Points the loads of the stand-in, at @from in the user's bank, at @to in the kernel's. */
static void redirect(struct gpf_cubin *cubin, unsigned int section, uint64_t from, uint64_t to)
{
	struct gpf_sass code[3] = { 0 }, *load = &code[2];

	for (size_t at = 0;
	     gpf_span_read(gpf_section_bytes(cubin, section), at, load, sizeof(*load));
	     at += sizeof(*load), code[0] = code[1], code[1] = code[2]) {
		unsigned int opcode = SASS_OPCODE(*load);
		unsigned int shift = opcode == SASS_LDCU ? SASS_LDCU_OFFSET : SASS_CONSTANT_OFFSET;
		uint64_t field = (1ull << (SASS_BANK + 5)) - (1ull << shift);
		int64_t base = base_of(code);

		if ((opcode != SASS_LDC && opcode != SASS_ULDC && opcode != SASS_LDCU) ||
		    base < 0 || (uint64_t)base > from ||
		    (load->low & field) !=
			    ((uint64_t)GPF_USER_BANK << SASS_BANK | (from - base) << shift))
			continue;
		load->low =
			(load->low & ~field) | (uint64_t)GPF_KERNEL_BANK << SASS_BANK | to << shift;
		if (base)
			load->low |= (uint64_t)SASS_RZ << SASS_FIRST;
		gpf_section_write(cubin, section, at, load, sizeof(*load));
	}
}

int32_t gpf_number_kernels(struct gpf_cubin *cubin, const struct gpf_survey *survey)
{
	unsigned int sections = cubin->count, *banks = calloc(sections, sizeof(*banks));
	/* The same place in every bank, since kernels may share the code that reads it. */
	size_t at = banks ? find_banks(cubin, banks) : GPF_BANK_SIZE;
	Elf64_Sym stand_in = gpf_symbol_at(cubin, gpf_symbol_find(cubin, GPF_KERNELS_SYMBOL));

	if (at > GPF_BANK_SIZE - 8 || survey->count > UINT16_MAX ||
	    sections + survey->count > SHN_LORESERVE - 8) {
		free(banks);
		return -1;
	}
	at = (at + 3) & ~3ul;
	for (unsigned int i = 1, count = gpf_symbol_count(cubin); i < count; i++) {
		Elf64_Sym symbol = gpf_symbol_at(cubin, i);
		uint32_t number = gpf_survey_number(survey, gpf_symbol_name(cubin, &symbol));
		unsigned int bank;
		size_t size;

		if (!gpf_is_kernel(&symbol) || !number || symbol.st_shndx >= sections)
			continue;
		bank = banks[symbol.st_shndx] ?: add_bank(cubin, &symbol);
		size = gpf_section_bytes(cubin, bank).size;
		cubin->failed |= size > at;
		gpf_section_append(cubin, bank, NULL, at - size, 1);
		gpf_section_append(cubin, bank, &number, sizeof(number), sizeof(number));
	}
	free(banks);
	for (unsigned int i = 1; survey->has_stand_in && stand_in.st_shndx && i < sections; i++)
		if (cubin->sections[i].header.sh_flags & SHF_EXECINSTR)
			redirect(cubin, i, stand_in.st_value + offsetof(struct gpf_kernels, number),
				 at);
	return (int32_t)at;
}
