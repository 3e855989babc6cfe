/* SPDX-License-Identifier: MIT */
/* What the dynamic linker knows of loaded objects, on any glibc from 2.28 on. */
#ifndef GPF_HOOK_LINKER_H
#define GPF_HOOK_LINKER_H

#include <link.h>
#include <stdbool.h>

/* Was nothing loaded after the object at @address? It takes no lock that dlsym() would not. */
bool gpf_object_is_last(const void *address);
/* A value that all addresses in one library share; NULL for the program itself. */
const void *gpf_library_of(const void *address);

/* For code that changes objects as they appear. Both functions are called within a walk. */
struct gpf_newcomers {
	/* Is there work to do? There is on a @retry: the last walk had to leave an object out. */
	bool (*has_changed)(const struct dl_phdr_info *first, bool retry);
	void (*meet)(const struct dl_phdr_info *object);
	bool incomplete;
	const void *last; /* the program headers of the last object in the dynamic linker's list */
};

/* Meets each object, but for those that another thread is still relocating. */
void gpf_hook_meet(struct gpf_newcomers *newcomers);

#endif
