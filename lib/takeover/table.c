// SPDX-License-Identifier: MIT
/*
 * Finds the table's libraries, and points their imports at the stand-ins. The doors call it. The
 * dynamic linker's lock, which a walk holds, guards the statics.
 */
#include "core/copies.h"
#include "core/settings.h"
#include "hook/hook.h"
#include "hook/imports.h"
#include "hook/linker.h"
#include "takeover/takeover.h"

static const struct gpf_takeover *const table[] = {
	&gpf_hip_takeover,	  &gpf_sycl_takeover,	      &gpf_sycl_preview_takeover,
	&gpf_intel_cpu_takeover,  &gpf_neo_opencl_takeover,   &gpf_older_neo_opencl_takeover,
	&gpf_neo_ze_takeover,	  &gpf_older_neo_ze_takeover, &gpf_openmp_takeover,
	&gpf_gcc_openmp_takeover, &gpf_llvm_offload_takeover,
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

static int check_name(struct dl_phdr_info *object, size_t size, void *library)
{
	(void)size;
	return is_library(object->dlpi_name, library);
}

bool gpf_takeover_is_loaded(const char *library)
{
	return gpf_hook_walk(check_name, (void *)library);
}

/* A front of ours has its driver's name: see lib/ze/. */
static bool is_front(const struct dl_phdr_info *object)
{
	const char *names = gpf_dynamic_address(object, DT_STRTAB);

	return names && strstr(names + gpf_dynamic(object, DT_RUNPATH), "$ORIGIN/choice1");
}

/* Returns ROWS if the object has no row. */
static size_t row_of(const struct dl_phdr_info *object)
{
	size_t row = 0;

	while (row < ROWS && !is_library(object->dlpi_name, table[row]->library))
		row++;
	return row < ROWS && is_front(object) ? ROWS : row;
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

static void watch(const struct gpf_import *import, void *data)
{
	struct gpf_watch *own = data;

	if (strcmp(own->name, import->name) != 0 ||
	    gpf_object_holds(import->object, PT_LOAD, *import->slot))
		return;
	if (!own->original)
		gpf_release(&own->original, *import->slot);
	if (own->original == *import->slot)
		gpf_object_patch(import->object, import->slot, own->function);
}

struct late_watch {
	const void *address;
	struct gpf_watch *watch;
};

static int watch_holder(struct dl_phdr_info *object, size_t size, void *data)
{
	const struct late_watch *late = data;

	(void)size;
	if (gpf_object_holds(object, PT_LOAD, late->address))
		gpf_visit_imports(object, watch, late->watch);
	return 0;
}

void gpf_takeover_watch(const void *address, struct gpf_watch *import)
{
	gpf_keep_errno();

	gpf_hook_walk(watch_holder, &(struct late_watch){ address, import });
}

static void take_over(const struct dl_phdr_info *object)
{
	static bool named[ROWS];
	size_t row = row_of(object);

	if (row == ROWS)
		return;
	if (survey(object, row, false).found && survey(object, row, true).taken) {
		if (table[row]->watch)
			gpf_visit_imports(object, watch, table[row]->watch);
		return;
	}
	if (named[row] ||
	    (table[row]->named_under_rocr && !gpf_takeover_is_loaded("libgpuprintf-hsa")))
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

void gpf_takeover_scan(void)
{
	static struct gpf_newcomers newcomers = { .has_changed = has_changed, .meet = take_over };

	gpf_hook_meet(&newcomers);
}

void gpf_takeover_start(void)
{
	if (GPF_OWNER_HAS(takeover_start))
		return gpf_owner->takeover_start();
	gpf_note_capture();
	gpf_takeover_scan();
}

static int check_holder(struct dl_phdr_info *object, size_t size, void *address)
{
	size_t row;

	(void)size;
	if (!gpf_object_holds(object, PT_LOAD, address))
		return 0;
	row = row_of(object);
	return row < ROWS && survey(object, row, false).taken ? 1 : -1;
}

bool gpf_is_taken_over(const void *address)
{
	if (GPF_OWNER_HAS(is_taken_over))
		return gpf_owner->is_taken_over(address);
	return gpf_hook_walk(check_holder, (void *)address) > 0;
}
