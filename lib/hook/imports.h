/* SPDX-License-Identifier: MIT */
/* Reading a loaded object's import table, and changing an entry in it. */
#ifndef GPF_HOOK_IMPORTS_H
#define GPF_HOOK_IMPORTS_H

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"

#if defined(__x86_64__)
#define GPF_R_JUMP_SLOT R_X86_64_JUMP_SLOT
#define GPF_R_GLOB_DAT R_X86_64_GLOB_DAT
#elif defined(__aarch64__)
#define GPF_R_JUMP_SLOT R_AARCH64_JUMP_SLOT
#define GPF_R_GLOB_DAT R_AARCH64_GLOB_DAT
#else
#error "import tables are known for x86-64 and arm64 only"
#endif

struct gpf_import {
	const struct dl_phdr_info *object;
	const char *name;
	size_t symbol; /* its index */
	void **slot;
};

/* Is @address in one of the object's segments of @type? */
static inline bool gpf_object_holds(const struct dl_phdr_info *object, ElfW(Word) type,
				    const void *address)
{
	for (const ElfW(Phdr) *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++)
		if (part->p_type == type &&
		    (uintptr_t)address - (object->dlpi_addr + part->p_vaddr) < part->p_memsz)
			return true;
	return false;
}

/* Returns false if the slot could not be made writable. */
static inline bool gpf_object_patch(const struct dl_phdr_info *object, void **slot, void *value)
{
	size_t size = (size_t)getpagesize();
	char *page = (char *)((uintptr_t)slot & ~(size - 1));
	/* The dynamic linker leaves the last part of a page writable. */
	bool sealed = gpf_object_holds(object, PT_GNU_RELRO, slot) &&
		      gpf_object_holds(object, PT_GNU_RELRO, page + size - 1);

	if (*slot == value || (sealed && mprotect(page, size, PROT_READ | PROT_WRITE)))
		return *slot == value;
	gpf_release(slot, value);
	if (sealed)
		mprotect(page, size, PROT_READ);
	return true;
}

/* The value of a dynamic entry, or 0. */
static inline uintptr_t gpf_dynamic(const struct dl_phdr_info *object, ElfW(Sxword) tag)
{
	const ElfW(Dyn) *entry = NULL;

	for (size_t i = 0; i < object->dlpi_phnum; i++)
		if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
			entry = (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
	for (; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* Addresses have been relocated in place, unless the section is read-only. */
static inline const void *gpf_dynamic_address(const struct dl_phdr_info *object, ElfW(Sxword) tag)
{
	uintptr_t address = gpf_dynamic(object, tag), base = object->dlpi_addr;

	return (const void *)(address && address < base ? address + base : address);
}

/* Leaves out a weak import that was not found, which must stay null. */
static inline void gpf_visit_imports(const struct dl_phdr_info *object,
				     void (*visit)(const struct gpf_import *import, void *data),
				     void *data)
{
	const ElfW(Sym) *symbols = gpf_dynamic_address(object, DT_SYMTAB);
	const char *names = gpf_dynamic_address(object, DT_STRTAB);

	for (int plt = 1; symbols && names && plt >= 0; plt--) {
		const ElfW(Rela) *table = gpf_dynamic_address(object, plt ? DT_JMPREL : DT_RELA);
		size_t count = gpf_dynamic(object, plt ? DT_PLTRELSZ : DT_RELASZ) / sizeof(*table);

		for (size_t i = plt ? 0 : gpf_dynamic(object, DT_RELACOUNT); table && i < count;
		     i++) {
			size_t symbol = ELF64_R_SYM(table[i].r_info);
			size_t type = ELF64_R_TYPE(table[i].r_info);
			void **slot = (void **)(object->dlpi_addr + table[i].r_offset);

			if ((type == GPF_R_JUMP_SLOT || type == GPF_R_GLOB_DAT) &&
			    symbols[symbol].st_shndx == SHN_UNDEF && *slot)
				visit(&(struct gpf_import){ object, names + symbols[symbol].st_name,
							    symbol, slot },
				      data);
		}
	}
}

/* One import to replace, a function or a variable, in the object that holds an address. */
struct gpf_swap {
	const void *address;
	const char *name;
	void *value;
	void *before; /* stays NULL if nothing was changed */
};

static inline void gpf_swap_import(const struct gpf_import *import, void *data)
{
	struct gpf_swap *swap = data;
	void *before = *import->slot;

	if (!strcmp(import->name, swap->name) &&
	    gpf_object_patch(import->object, import->slot, swap->value))
		swap->before = before;
}

/* For a walk of the loaded objects, with a struct gpf_swap as its @data. */
static inline int gpf_swap_in_object(struct dl_phdr_info *object, size_t size, void *data)
{
	const struct gpf_swap *swap = data;

	(void)size;
	if (gpf_object_holds(object, PT_LOAD, swap->address))
		gpf_visit_imports(object, gpf_swap_import, data);
	return 0;
}

#endif
