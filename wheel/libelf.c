// SPDX-License-Identifier: MIT
/*
 * Loads the machine's libelf on demand. A manylinux wheel may not be linked with it, and a copy
 * would bring the LGPL's terms along. Only the decoding of AMD's and Intel's buffers needs it.
 */
#include <dlfcn.h>
#include <gelf.h>

#include "base/lazy.h"
#include "libelf-calls.h"

static void *find(const char *name)
{
	void *library = dlopen("libelf.so.1", RTLD_LAZY);

	if (!library)
		gpf_warn_once("a code object is read through libelf: %s", dlerror());
	return library ? dlsym(library, name) : NULL;
}

GPF_LIBELF_CALLS(GPF_LAZY_DEFINE)
