/* SPDX-License-Identifier: MIT */
/* The functions of libelf that lib/vendor/ calls, as base/lazy.h describes. */
#ifndef GPF_WHEEL_LIBELF_CALLS_H
#define GPF_WHEEL_LIBELF_CALLS_H

/* clang-format off */
#define GPF_LIBELF_CALLS(X) \
	X(int, elf_end, 0, (Elf *elf), (elf)) \
	X(Elf_Data *, elf_getdata, NULL, (Elf_Scn *section, Elf_Data *last), (section, last)) \
	X(int, elf_getshdrstrndx, -1, (Elf *elf, size_t *index), (elf, index)) \
	X(Elf *, elf_memory, NULL, (char *image, size_t size), (image, size)) \
	X(Elf_Scn *, elf_nextscn, NULL, (Elf *elf, Elf_Scn *last), (elf, last)) \
	X(Elf_Data *, elf_rawdata, NULL, (Elf_Scn *section, Elf_Data *last), (section, last)) \
	X(char *, elf_strptr, NULL, (Elf *elf, size_t index, size_t offset), (elf, index, offset)) \
	X(unsigned int, elf_version, EV_NONE, (unsigned int version), (version)) \
	X(GElf_Ehdr *, gelf_getehdr, NULL, (Elf *elf, GElf_Ehdr *header), (elf, header)) \
	X(size_t, gelf_getnote, 0, (Elf_Data *data, size_t at, GElf_Nhdr *note, size_t *name, size_t *body), (data, at, note, name, body)) \
	X(GElf_Shdr *, gelf_getshdr, NULL, (Elf_Scn *section, GElf_Shdr *header), (section, header))
/* clang-format on */

#endif
