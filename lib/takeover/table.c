// SPDX-License-Identifier: MIT
/*
 * Finds the table's libraries, and points their imports at the stand-ins. The doors call it. The
 * dynamic linker's lock, which a walk holds, guards the statics.
 */
#include "core/copies.h"
#include "hook/hook.h"
#include "hook/imports.h"
#include "hook/linker.h"
#include "takeover/takeover.h"

static const struct gpf_takeover *const table[] = {
	&gpf_hip_takeover,
};

#define ROWS GPF_ARRAY_SIZE(table)
#define WHEEL_HASH 8

static bool is_library(const char *path, const char *library)
{
	const char *rest = basename(path);

	if (strncmp(rest, library, strlen(library)) != 0)
		return false;
	rest += strlen(library);
	while (*rest == '-' && strspn(rest + 1, "0123456789abcdef") == WHEEL_HASH)
		rest += 1 + WHEEL_HASH;
	return !strncmp(rest, ".so", 3);
}

/* Returns ROWS if the object has no row. */
static size_t row_of(const struct dl_phdr_info *object)
{
	size_t row = 0;

	while (row < ROWS && !is_library(object->dlpi_name, table[row]->library))
		row++;
	return row;
}

struct survey {
	const struct gpf_stand_in *imports;
	bool patching;
	unsigned int found, taken; /* of the imports that are not optional */
};

static void visit(const struct gpf_import *import, void *data)
{
	struct survey *survey = data;

	for (const struct gpf_stand_in *own = survey->imports; own && own->name; own++) {
		if (strcmp(own->name, import->name) != 0)
			continue;
		if (survey->patching)
			gpf_object_patch(import->object, import->slot, own->function);
		survey->found += !own->optional;
		survey->taken += !own->optional && *import->slot == own->function;
	}
}

static struct survey survey(const struct dl_phdr_info *object, size_t row, bool patching)
{
	struct survey result = { table[row]->imports, patching, 0, 0 };

	gpf_visit_imports(object, visit, &result);
	return result;
}

static void take_over(const struct dl_phdr_info *object)
{
	static bool named[ROWS];
	size_t row = row_of(object);

	if (row == ROWS || (survey(object, row, false).found && survey(object, row, true).taken) ||
	    named[row])
		return;
	named[row] = true;
	gpf_warn("%s does not print in a way that is known; its kernels' printf stays native",
		 object->dlpi_name);
}

static bool has_changed(const struct dl_phdr_info *first, bool retry)
{
	static unsigned long long adds;
	bool changed = retry || first->dlpi_adds != adds;

	adds = first->dlpi_adds;
	return changed;
}

void gpf_takeover_start(void)
{
	static struct gpf_newcomers newcomers = { .has_changed = has_changed, .meet = take_over };

	if (GPF_OWNER_HAS(takeover_start))
		gpf_owner->takeover_start();
	else
		gpf_hook_meet(&newcomers);
}

static int check_name(struct dl_phdr_info *object, size_t size, void *library)
{
	(void)size;
	return is_library(object->dlpi_name, library);
}

bool gpf_takeover_is_loaded(const struct gpf_takeover *row)
{
	return gpf_hook_walk(check_name, (void *)row->library);
}

static int check_holder(struct dl_phdr_info *object, size_t size, void *address)
{
	(void)size;
	if (!gpf_object_holds(object, PT_LOAD, address))
		return 0;
	return row_of(object) < ROWS && survey(object, row_of(object), false).taken ? 1 : -1;
}

bool gpf_is_taken_over(const void *address)
{
	if (GPF_OWNER_HAS(is_taken_over))
		return gpf_owner->is_taken_over(address);
	return gpf_hook_walk(check_holder, (void *)address) > 0;
}
