/* SPDX-License-Identifier: MIT */
/* What the dynamic linker knows of loaded objects, on any glibc from 2.28 on. */
#ifndef GPF_HOOK_LINKER_H
#define GPF_HOOK_LINKER_H

#include <link.h>
#include <stdbool.h>

/* What a walk of the loaded objects counted. */
struct gpf_census {
	size_t objects;
	unsigned long long unloads;
};

/* Was nothing loaded after the object at @address? It takes no lock that dlsym() would not. */
bool gpf_object_is_last(const void *address);
/* A value that all addresses in one library share; NULL for the program itself. */
const void *gpf_library_of(const void *address);

/*
 * For the object at @index of a walk. An old glibc cannot say, so there it holds only for those of
 * @waited_for: an earlier walk, after which gpf_wait_for_relocation() was called.
 */
bool gpf_object_is_relocated(const struct dl_phdr_info *object, size_t index,
			     const struct gpf_census *waited_for);
/* Not within a walk. False, at once, where there is no need. */
bool gpf_wait_for_relocation(void);

#endif
