/* SPDX-License-Identifier: MIT */
/*
 * Reads and changes a cubin: an ELF file of machine code. No byte of the original moves.
 * A section that grows is written again at the end, since much that NVIDIA keeps in a
 * cubin is unknown to us, and to libelf.
 */
#ifndef GPF_CUDA_IMAGE_CUBIN_H
#define GPF_CUDA_IMAGE_CUBIN_H

#include <elf.h>

#include "base/bytes.h"

#define SHT_CUDA_INFO SHT_LOPROC
/* In st_other: the function is a kernel. */
#define STO_CUDA_ENTRY 0x10
#define R_CUDA_64 2

/* Attributes in the sections of type SHT_CUDA_INFO. */
#define EIATTR_EXTERNS 0x0f /* the symbols of the driver's functions that a function calls */
#define EIATTR_FRAME_SIZE 0x11 /* a symbol, and a value */
#define EIATTR_REGCOUNT 0x2f /* likewise */

struct gpf_section {
	Elf64_Shdr header; /* its offset and size are the original's */
	struct gpf_bytes changed;
};

struct gpf_cubin {
	struct gpf_span image;
	Elf64_Ehdr header;
	unsigned int arch; /* 90 for sm_90 */
	unsigned int symtab;
	unsigned int count;
	struct gpf_section *sections;
	bool failed; /* a change could not be made */
};

bool gpf_is_cubin(struct gpf_span image);
/* Returns false if @image is not a sound cubin. It must outlive @cubin. */
bool gpf_cubin_open(struct gpf_cubin *cubin, struct gpf_span image);
void gpf_cubin_close(struct gpf_cubin *cubin);
#define gpf_scoped_cubin __attribute__((cleanup(gpf_cubin_close))) struct gpf_cubin

/* Any index may be asked for: one that names nothing gives no bytes, "", or zeroes. */
struct gpf_span gpf_section_bytes(const struct gpf_cubin *cubin, unsigned int section);
const char *gpf_section_name(const struct gpf_cubin *cubin, unsigned int section);
/* Returns 0 if there is none. */
unsigned int gpf_section_find(const struct gpf_cubin *cubin, const char *name);
unsigned int gpf_symbol_count(const struct gpf_cubin *cubin);
Elf64_Sym gpf_symbol_at(const struct gpf_cubin *cubin, unsigned int index);
const char *gpf_symbol_name(const struct gpf_cubin *cubin, const Elf64_Sym *symbol);
/* Returns 0 if there is none. */
unsigned int gpf_symbol_find(const struct gpf_cubin *cubin, const char *name);
/* The size of the section's entries, or 0 if they are not relocations. */
size_t gpf_relocation_size(const struct gpf_cubin *cubin, unsigned int section);
/* Returns false after the last. */
bool gpf_relocation_at(const struct gpf_cubin *cubin, unsigned int section, size_t index,
		       Elf64_Rela *relocation);
/* The value of the next @attribute from *@at on, which starts at 0. Returns false after the last. */
bool gpf_attribute_next(const struct gpf_cubin *cubin, unsigned int section, size_t *at,
			uint8_t attribute, struct gpf_span *value);

/* These note a failure in cubin->failed, and outdate the names and bytes that were handed out. */
void gpf_section_write(struct gpf_cubin *cubin, unsigned int section, size_t at, const void *data,
		       size_t size);
/* Returns where the bytes start. @data may be NULL, for zeroes. */
size_t gpf_section_append(struct gpf_cubin *cubin, unsigned int section, const void *data,
			  size_t size, size_t align);
/* Returns the index of a new, empty section. */
unsigned int gpf_section_add(struct gpf_cubin *cubin, const char *name, Elf64_Shdr header);
/* Returns the index of a new global variable. */
unsigned int gpf_symbol_add(struct gpf_cubin *cubin, const char *name, unsigned int section,
			    size_t at, size_t size);
/* The image with all the changes, or none if one failed. */
struct gpf_bytes gpf_cubin_write(const struct gpf_cubin *cubin);

#endif
