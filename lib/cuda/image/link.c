// SPDX-License-Identifier: MIT
/* Links the compiled writer for an address in device memory, for writer.c. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cuda/image/link.h"
#include "cuda/image/sass.h"

/* The entry, one of its steps, and a helper of the compiler's. */
#define MAX_CALLS 3

/* Shared memory that every kernel for sm_110 sets aside. */
#define SHT_CUDA_RESERVED_SHARED (SHT_LOPROC + 0x15)

#define R_CUDA_ABS32_LO_32 0x38
#define R_CUDA_ABS32_HI_32 0x39
#define R_CUDA_ABS47_34 0x3a /* a call's target, in words, before sm_90 */
#define R_CUDA_ABS55_16_34 0x4b /* and since, with its low byte apart */
/* With these two, the driver could remove a hint. */
#define R_CUDA_YIELD_OPCODE9_0 0x44
#define R_CUDA_YIELD_CLEAR_PRED4_87 0x45

/* By section. */
struct function {
	bool placed;
	size_t at;
	uint32_t frame;
	uint32_t stack; /* with what it calls */
};

struct linker {
	const struct gpf_cubin *cubin;
	struct function *functions;
	struct gpf_bytes *code;
	uint64_t address;
};

static struct function *function_at(const struct linker *linker, unsigned int section)
{
	return section < linker->cubin->count && linker->functions[section].placed ?
		       &linker->functions[section] :
		       NULL;
}

static struct function *function_of(const struct linker *linker, unsigned int symbol)
{
	return function_at(linker, gpf_symbol_at(linker->cubin, symbol).st_shndx);
}

/* The constant banks will be the other module's, so the writer can have no data at all. */
static bool place(struct linker *linker)
{
	for (unsigned int i = 1; i < linker->cubin->count; i++) {
		const Elf64_Shdr *header = &linker->cubin->sections[i].header;
		struct gpf_span text = gpf_section_bytes(linker->cubin, i);

		/* The flag for one processor marks Blackwell's second copy of everything. */
		if (!(header->sh_flags & SHF_ALLOC) || !header->sh_size ||
		    header->sh_type == SHT_NOBITS || header->sh_type == SHT_CUDA_RESERVED_SHARED ||
		    header->sh_flags & SHF_MASKPROC)
			continue;
		if (!(header->sh_flags & SHF_EXECINSTR) ||
		    !gpf_bytes_pad(linker->code, GPF_CODE_ALIGN))
			return false;
		linker->functions[i] =
			(struct function){ .placed = true, .at = linker->code->size };
		if (!text.data || !gpf_bytes_add(linker->code, text.data, text.size))
			return false;
	}
	return linker->code->size <= linker->cubin->image.size &&
	       gpf_bytes_add(linker->code, NULL, GPF_CODE_OVERRUN);
}

static bool read_needs(struct linker *linker)
{
	unsigned int info = gpf_section_find(linker->cubin, ".nv.info");
	struct function *function;
	struct gpf_span value;
	bool counted = false;
	uint32_t pair[2];

	for (size_t at = 0;
	     gpf_attribute_next(linker->cubin, info, &at, EIATTR_FRAME_SIZE, &value);)
		if (gpf_span_read(value, 0, pair, sizeof(pair)) &&
		    (function = function_of(linker, pair[0])))
			function->stack = function->frame =
				(uint32_t)gpf_clamp(pair[1], 0, UINT16_MAX);
	for (size_t at = 0;
	     gpf_attribute_next(linker->cubin, info, &at, EIATTR_REGCOUNT, &value);) {
		counted = gpf_span_read(value, 0, pair, sizeof(pair));
		if (!counted || pair[1] > GPF_WRITER_REGISTERS)
			return false;
	}
	return counted;
}

static bool relocate(struct linker *linker, unsigned int section, const Elf64_Rela *relocation)
{
	unsigned int type = ELF64_R_TYPE(relocation->r_info),
		     symbol = ELF64_R_SYM(relocation->r_info);
	struct function *caller = &linker->functions[section],
			*callee = function_of(linker, symbol);
	unsigned __int128 bits;
	uint64_t target;

	if (type == R_CUDA_YIELD_OPCODE9_0 || type == R_CUDA_YIELD_CLEAR_PRED4_87)
		return true;
	if (!callee || !gpf_span_read(gpf_section_bytes(linker->cubin, section),
				      relocation->r_offset, &bits, sizeof(bits)))
		return false;
	target = linker->address + callee->at + gpf_symbol_at(linker->cubin, symbol).st_value +
		 (uint64_t)relocation->r_addend;
	/* The fields start as zeroes. */
	if (type == R_CUDA_ABS32_LO_32)
		bits |= target << 32;
	else if (type == R_CUDA_ABS32_HI_32)
		bits |= target >> 32 << 32;
	else if (type == R_CUDA_ABS47_34)
		bits |= (unsigned __int128)(target >> 2) << 34;
	else if (type == R_CUDA_ABS55_16_34)
		bits |= (target >> 2 & 0xff) << 16 | (unsigned __int128)(target >> 10) << 34;
	else
		return false;
	memcpy(linker->code->data + caller->at + relocation->r_offset, &bits, sizeof(bits));
	if (callee != caller)
		caller->stack = (uint32_t)gpf_clamp(caller->stack, caller->frame + callee->stack,
						    UINT32_MAX);
	return true;
}

static bool relocate_all(struct linker *linker)
{
	for (unsigned int i = 1; i < linker->cubin->count; i++) {
		unsigned int subject = linker->cubin->sections[i].header.sh_info;
		Elf64_Rela relocation;

		for (size_t n = 0; gpf_relocation_at(linker->cubin, i, n, &relocation); n++)
			if (function_at(linker, subject) && !relocate(linker, subject, &relocation))
				return false;
	}
	return true;
}

bool gpf_link_writer(struct gpf_linked *linked, const struct gpf_cubin *cubin, uint64_t address)
{
	struct linker linker = { cubin, calloc(cubin->count, sizeof(struct function)),
				 &linked->code, address };
	static const char *const names[GPF_ENTRIES] = { GPF_ENTRY_NAMES };
	bool ok;

	*linked = (struct gpf_linked){ 0 };
	ok = linker.functions && place(&linker) && read_needs(&linker);
	/* Each pass carries the depth of the stack one call further up. */
	for (int pass = 1; ok && pass < MAX_CALLS; pass++)
		ok = relocate_all(&linker);
	for (int i = 0; ok && i < GPF_ENTRIES; i++) {
		const struct function *entry =
			function_of(&linker, gpf_symbol_find(cubin, names[i]));

		ok = entry;
		if (ok) {
			linked->entries[i] = address + entry->at;
			linked->stack =
				(uint32_t)gpf_clamp(linked->stack, entry->stack, UINT32_MAX);
		}
	}
	if (!ok)
		gpf_bytes_free(&linked->code);
	free(linker.functions);
	return ok;
}
