/* SPDX-License-Identifier: MIT */
/* What lib/vendor/ uses of libelf's header of this name, which PyPI does not have. */
#ifndef GPF_WHEEL_GELF_H
#define GPF_WHEEL_GELF_H

#include <elf.h>
#include <stddef.h>

#include "../libelf-calls.h"
#include "base/lazy.h"

typedef struct Elf Elf;
typedef struct Elf_Scn Elf_Scn;
typedef Elf64_Ehdr GElf_Ehdr;
typedef Elf64_Nhdr GElf_Nhdr;
typedef Elf64_Shdr GElf_Shdr;

/* Only its first members. libelf allocates these, so their size does not matter here. */
typedef struct {
	void *d_buf;
	int d_type;
	unsigned int d_version;
	size_t d_size;
} Elf_Data;

GPF_LIBELF_CALLS(GPF_LAZY_DECLARE)

#endif
