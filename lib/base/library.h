/* SPDX-License-Identifier: MIT */
/* How a door (see door.h) finds libgpuprintf, which it is not linked with. */
#ifndef GPF_BASE_LIBRARY_H
#define GPF_BASE_LIBRARY_H

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/door.h"
#include "base/util.h"

#define GPF_LIBRARY "libgpuprintf.so.0"

/*
 * @door is the path of a file in the private folder. A copy that the program has loaded comes
 * first, as only one can own the process.
 */
static inline void *gpf_open_library(const char *door)
{
	void *library = dlopen(GPF_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
	gpf_scoped char *self = library ? NULL : realpath(door, NULL), *path = NULL, *real = NULL;

	if (!self || asprintf(&path, "%.*s../" GPF_LIBRARY, (int)(basename(self) - self), self) < 0)
		return library;
	/* The library finds its other parts from the name that it is loaded by. */
	real = realpath(path, NULL);
	return real ? dlopen(real, RTLD_NOW | RTLD_LOCAL) : NULL;
}

/*
 * The library's function @name, or NULL if the program is not captured. @door is an address in the
 * door, and @whose says whose printf that leaves native.
 */
static inline void *gpf_door_entry(const void *door, const char *name, const char *whose)
{
	void *library, *entry;
	Dl_info self;

	if (!gpf_may_capture() || !dladdr(door, &self))
		return NULL;
	library = gpf_open_library(self.dli_fname);
	entry = library ? dlsym(library, name) : NULL;
	if (library && !entry)
		gpf_warn_once("the program's libgpuprintf is older than %s, so %s printf stays "
			      "native. Upgrade it",
			      self.dli_fname, whose);
	dlerror();
	return entry;
}

#endif
