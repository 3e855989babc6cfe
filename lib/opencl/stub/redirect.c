// SPDX-License-Identifier: MIT
/* Changes one of an ICD loader's own imports. The program's calls to that function are untouched. */
#include "hook/imports.h"
#include "opencl/stub/private.h"
#include "opencl/stub/stub.h"

bool gpf_stub_is_loader(const char *path)
{
	return !strncmp(basename(path), GPF_CL_LOADER_PREFIX, strlen(GPF_CL_LOADER_PREFIX));
}

static int swap_in_loader(struct dl_phdr_info *object, size_t size, void *data)
{
	(void)size;
	if (gpf_stub_is_loader(object->dlpi_name))
		gpf_visit_imports(object, gpf_swap_import, data);
	return 0;
}

void *gpf_stub_redirect(const void *loader, const char *name, void *function)
{
	struct gpf_swap swap = { loader, name, function, NULL };

	dl_iterate_phdr(loader ? gpf_swap_in_object : swap_in_loader, &swap);
	return swap.before;
}
