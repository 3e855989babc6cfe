// SPDX-License-Identifier: MIT
/* Changes one of an ICD loader's own imports. The program's calls to that function are untouched. */
#include "hook/imports.h"
#include "opencl/stub/private.h"
#include "opencl/stub/stub.h"

struct redirect {
	const void *loader;
	const char *name;
	void *function;
	void *before;
};

bool gpf_stub_is_loader(const char *path)
{
	return !strncmp(basename(path), GPF_CL_LOADER_PREFIX, strlen(GPF_CL_LOADER_PREFIX));
}

static void redirect_import(const struct gpf_import *import, void *data)
{
	struct redirect *redirect = data;
	void *before = *import->slot;

	if (!strcmp(import->name, redirect->name) &&
	    gpf_object_patch(import->object, import->slot, redirect->function))
		redirect->before = before;
}

static int redirect_object(struct dl_phdr_info *object, size_t size, void *data)
{
	const struct redirect *redirect = data;

	(void)size;
	if (redirect->loader ? gpf_object_holds(object, PT_LOAD, redirect->loader) :
			       gpf_stub_is_loader(object->dlpi_name))
		gpf_visit_imports(object, redirect_import, data);
	return 0;
}

void *gpf_stub_redirect(const void *loader, const char *name, void *function)
{
	struct redirect redirect = { loader, name, function, NULL };

	dl_iterate_phdr(redirect_object, &redirect);
	return redirect.before;
}
