// SPDX-License-Identifier: MIT
/*
 * Asks the dynamic linker about loaded objects. From glibc 2.35 on, _dl_find_object() answers with
 * no lock, and knows only those that have been relocated. Before that, each answer has its own way.
 */
#include <dlfcn.h>

#include "hook/hook.h"
#include "hook/imports.h"
#include "hook/linker.h"

#pragma weak _dl_find_object

/* Another thread may load and unload objects for ever. */
#define MAX_PASSES 16

static const struct link_map *find_map(const void *address)
{
	struct dl_find_object found;
	void *map;
	Dl_info info;

	if (_dl_find_object)
		return _dl_find_object((void *)address, &found) ? NULL : found.dlfo_link_map;
	return dladdr1(address, &info, &map, RTLD_DL_LINKMAP) ? map : NULL;
}

bool gpf_object_is_last(const void *address)
{
	const struct link_map *map = find_map(address);

	return map && !map->l_next;
}

/* @data is the address at first, and then the answer. */
static int find_library(struct dl_phdr_info *object, size_t size, void *data)
{
	const void **address = data;

	(void)size;
	if (!gpf_object_holds(object, PT_LOAD, *address))
		return 0;
	*address = object->dlpi_name[0] ? object->dlpi_phdr : NULL;
	return 1;
}

const void *gpf_library_of(const void *address)
{
	const struct link_map *map;

	/* Launches ask, and dladdr1() would search all of the library's symbols each time. */
	if (!_dl_find_object)
		return gpf_hook_walk(find_library, &address) ? address : NULL;
	map = find_map(address);
	return map && map->l_name[0] ? map : NULL;
}

/* What a walk of the loaded objects counted. */
struct census {
	size_t objects;
	unsigned long long unloads;
};

struct pass {
	struct gpf_newcomers *newcomers;
	struct census seen, waited_for;
	bool incomplete;
};

/* An old glibc cannot say, so there it holds only for the objects of a walk that was waited for. */
static bool is_relocated(const struct dl_phdr_info *object, size_t index,
			 const struct census *waited_for)
{
	if (_dl_find_object)
		return find_map(object->dlpi_phdr);
	/* New objects join the end of the list, and move up one place for each that is unloaded. */
	return index + (object->dlpi_subs - waited_for->unloads) < waited_for->objects;
}

/* False, at once, where there is no need. */
static bool wait_for_relocation(void)
{
	Dl_info info;

	if (_dl_find_object)
		return false;
	/* It takes the lock that dlopen() holds from start to end. */
	dladdr(NULL, &info);
	return true;
}

static int meet_object(struct dl_phdr_info *object, size_t size, void *data)
{
	struct pass *pass = data;
	struct gpf_newcomers *newcomers = pass->newcomers;
	size_t index = pass->seen.objects++;

	(void)size;
	if (!index && !newcomers->has_changed(object, newcomers->incomplete))
		return 1;
	pass->seen.unloads = object->dlpi_subs;
	gpf_release(&newcomers->last, object->dlpi_phdr);
	/* Another thread may still be relocating it, and would undo or garble a change. */
	if (is_relocated(object, index, &pass->waited_for))
		newcomers->meet(object);
	else
		pass->incomplete = true;
	newcomers->incomplete = pass->incomplete;
	return 0;
}

void gpf_hook_meet(struct gpf_newcomers *newcomers)
{
	struct pass pass = { 0 };
	int passes = 0;

	do {
		pass = (struct pass){ newcomers, .waited_for = pass.seen };
		gpf_hook_walk(meet_object, &pass);
	} while (pass.incomplete && ++passes < MAX_PASSES && wait_for_relocation());
}
