// SPDX-License-Identifier: MIT
/* Changes one import of one loaded object. */
#include "hook/hook.h"
#include "hook/imports.h"

struct swap {
	const void *address;
	const char *name;
	void *value;
};

static void swap_import(const struct gpf_import *import, void *data)
{
	const struct swap *swap = data;

	if (!strcmp(import->name, swap->name))
		gpf_object_patch(import->object, import->slot, swap->value);
}

static int swap_in_object(struct dl_phdr_info *object, size_t size, void *data)
{
	const struct swap *swap = data;

	(void)size;
	if (gpf_object_holds(object, PT_LOAD, swap->address))
		gpf_visit_imports(object, swap_import, data);
	return 0;
}

void gpf_hook_replace(const void *address, const char *name, void *value)
{
	gpf_hook_walk(swap_in_object, &(struct swap){ address, name, value });
}
