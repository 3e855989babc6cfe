// SPDX-License-Identifier: MIT
/*
 * A cubin reaches vprintf() and __assertfail() through relocations, which the driver fills in.
 * These are pointed at doors, which travel among the module's variables. No instruction of the
 * program's changes, nor anything that the driver knows of its kernels.
 */
#include <stdio.h>

#include "cuda/image/door.h"
#include "cuda/image/rebind.h"

static unsigned int data_section(struct gpf_cubin *cubin, const char *name, Elf64_Xword flags)
{
	return gpf_section_find(cubin, name) ?:
					       gpf_section_add(cubin, name,
							       (Elf64_Shdr){ .sh_type = SHT_PROGBITS, .sh_flags = flags });
}

/* Has the driver put the address of @symbol at @at in the section @bank. */
static void add_relocation(struct gpf_cubin *cubin, unsigned int bank, size_t at,
			   unsigned int symbol)
{
	const Elf64_Rela relocation = { at, ELF64_R_INFO(symbol, R_CUDA_64), 0 };
	unsigned int table = cubin->count - 1;
	/* As NVIDIA's compiler would write it. */
	bool addends = cubin->arch >= 90;

	while (table && (!gpf_relocation_size(cubin, table) ||
			 cubin->sections[table].header.sh_info != bank))
		table--;
	if (!table)
		table = gpf_section_add(cubin, addends ? ".rela.nv.constant4" : ".rel.nv.constant4",
					(Elf64_Shdr){ .sh_type = addends ? SHT_RELA : SHT_REL,
						      .sh_flags = SHF_INFO_LINK,
						      .sh_link = cubin->symtab,
						      .sh_info = bank,
						      .sh_entsize = addends ? sizeof(Elf64_Rela) :
									      sizeof(Elf64_Rel) });
	gpf_section_append(cubin, table, &relocation, gpf_relocation_size(cubin, table), 8);
}

static void retarget(struct gpf_cubin *cubin, unsigned int from, unsigned int to)
{
	for (unsigned int i = 1; i < cubin->count; i++) {
		unsigned int subject = cubin->sections[i].header.sh_info;
		size_t size = gpf_relocation_size(cubin, i);
		Elf64_Rela relocation;

		/* Debugging information goes on naming the driver's function. */
		if (subject >= cubin->count ||
		    !(cubin->sections[subject].header.sh_flags & SHF_ALLOC))
			continue;
		for (size_t n = 0; gpf_relocation_at(cubin, i, n, &relocation); n++) {
			if (ELF64_R_SYM(relocation.r_info) != from)
				continue;
			relocation.r_info = ELF64_R_INFO(to, ELF64_R_TYPE(relocation.r_info));
			gpf_section_write(cubin, i, n * size, &relocation, size);
		}
	}
}

/* Adds the door for the driver's function @native. Returns false if there is no room. */
static bool add_door(struct gpf_cubin *cubin, struct gpf_door_plan *plan, unsigned int native)
{
	unsigned int data = data_section(cubin, ".nv.global.init", SHF_ALLOC | SHF_WRITE);
	unsigned int bank = data_section(cubin, ".nv.constant4", SHF_ALLOC), entry, resume;
	size_t slots = gpf_section_append(cubin, bank, NULL, 16, 8), at, half;
	struct gpf_door door;

	if (slots + 16 > GPF_BANK_SIZE)
		return false;
	plan->native = (uint32_t)slots;
	plan->resume = (uint32_t)slots + 8;
	gpf_door_build(&door, plan);
	half = door.resume * sizeof(*door.code);
	at = gpf_section_append(cubin, data, door.code, sizeof(door.code), GPF_CODE_ALIGN);
	gpf_section_append(cubin, data, NULL, GPF_CODE_OVERRUN, 1);
	entry = gpf_symbol_add(cubin, plan->is_assert ? "gpuprintf_assert" : "gpuprintf_printf",
			       data, at, half);
	resume = gpf_symbol_add(
		cubin, plan->is_assert ? "gpuprintf_after_assert" : "gpuprintf_after_printf", data,
		at + half, sizeof(door.code) - half + GPF_CODE_OVERRUN);
	retarget(cubin, native, entry);
	add_relocation(cubin, bank, plan->native, native);
	add_relocation(cubin, bank, plan->resume, resume);
	return true;
}

static bool add_doors(struct gpf_cubin *cubin, unsigned int calls, int32_t number)
{
	unsigned int bank = data_section(cubin, ".nv.constant3", SHF_ALLOC);
	size_t at = gpf_section_append(cubin, bank, NULL, sizeof(struct gpf_doors), 8);
	struct gpf_door_plan plan = { .arch = cubin->arch,
				      .doors = (uint32_t)at,
				      .number = number };

	if (at + sizeof(struct gpf_doors) > GPF_BANK_SIZE)
		return false;
	gpf_symbol_add(cubin, GPF_DOORS_SYMBOL, bank, at, sizeof(struct gpf_doors));
	for (unsigned int kind = 0; 1u << kind & GPF_CALLS_NATIVE; kind++) {
		unsigned int native = gpf_symbol_find(cubin, gpf_call_symbols[kind]);

		plan.is_assert = 1u << kind == GPF_CALLS_ASSERT;
		if (calls >> kind & 1 && native && !gpf_symbol_at(cubin, native).st_shndx &&
		    !add_door(cubin, &plan, native))
			return false;
	}
	return true;
}

const char *gpf_rebind(struct gpf_cubin *cubin, const struct gpf_survey *survey)
{
	int32_t number;

	if (cubin->arch < GPF_OLDEST_ARCH)
		return "its GPU is older than compute capability 7.0";
	if (cubin->arch > GPF_NEWEST_ARCH)
		return "its GPU is newer than this version of gpuprintf";
	if (cubin->header.e_type != ET_EXEC)
		return "its code has not been linked";
	if (gpf_symbol_find(cubin, GPF_DOORS_SYMBOL))
		return "it has a symbol named " GPF_DOORS_SYMBOL;
	number = gpf_number_kernels(cubin, survey);
	if (survey->calls & GPF_CALLS_NATIVE && !add_doors(cubin, survey->calls, number))
		return "its constant memory is full";
	return cubin->failed ? "its machine code is laid out in an unknown way" : NULL;
}
