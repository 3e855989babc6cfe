// SPDX-License-Identifier: MIT
/*
 * Points the import tables of loaded objects at the thunks, for the CUDA and HIP back ends and
 * for dlsym.c. All of it happens inside gpf_hook_walk(), where the dynamic linker's lock keeps
 * objects mapped and these statics safe.
 */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "core/process.h"
#include "cuda/front/front.h"
#include "hook/hook.h"
#include "hook/imports.h"
#include "hook/linker.h"

/* From glibc 2.32 on */
extern char __libc_single_threaded __attribute__((weak));

/* Objects that have been hooked, by their program headers. One that is displaced is done again. */
static const void *done[4093];
static const struct gpf_hook_set *done_sets;
static unsigned long long done_adds, done_subs;
static bool is_forked;

static bool is_named(const struct dl_phdr_info *object, const char *library)
{
	return !strncmp(basename(object->dlpi_name), library, strlen(library));
}

/*
 * Not the hooked libraries, nor their profiler, nor any copy of this library. One of 0.1.0 hooks
 * our dlsym(), so hooking its dlsym() in return would make an endless loop.
 */
static bool is_client(const struct dl_phdr_info *object)
{
	for (const struct gpf_hook_set *set = gpf_hook_sets; set; set = set->next)
		if (is_named(object, set->library))
			return false;
	return !gpf_object_holds(object, PT_LOAD, done) && !is_named(object, GPF_FRONT_DRIVER) &&
	       !is_named(object, "libcupti.so") && !is_named(object, "libgpuprintf.") &&
	       !is_named(object, "libgpuprintf-");
}

/* The library that the symbol's version belongs to; "" if it has none. */
static const char *soname_of(const struct dl_phdr_info *object, size_t symbol)
{
	const ElfW(Versym) *versions = gpf_dynamic_address(object, DT_VERSYM);
	const char *next = versions ? gpf_dynamic_address(object, DT_VERNEED) : NULL;

	while (next) {
		const ElfW(Verneed) *library = (const void *)next;
		const char *at = next + library->vn_aux;

		for (unsigned int i = 0; i < library->vn_cnt; i++) {
			const ElfW(Vernaux) *version = (const void *)at;

			if (version->vna_other == (versions[symbol] & 0x7fff))
				return (const char *)gpf_dynamic_address(object, DT_STRTAB) +
				       library->vn_file;
			at += version->vna_next;
		}
		next = library->vn_next ? next + library->vn_next : NULL;
	}
	return "";
}

static void hook_import(const struct gpf_import *import, void *unused)
{
	const char *name = import->name;
	void *thunk = NULL;

	(void)unused;
	/* Of C++ names, only two of HIP's launches are hooked. */
	if (name[0] == '_' && name[1] == 'Z' && strncmp(name, "_Z24hip", strlen("_Z24hip")) != 0)
		return;
	if (!strcmp(name, "dlsym"))
		thunk = (void *)gpf_hook_dlsym;
	else if (gpf_hook_find(name, NULL))
		thunk = gpf_hook_import(name, soname_of(import->object, import->symbol));
	if (thunk)
		gpf_object_patch(import->object, import->slot, thunk);
}

static bool has_changed(const struct dl_phdr_info *first, bool retry)
{
	/* An unloaded object's address may have been used again. */
	if (first->dlpi_subs != done_subs || gpf_hook_sets != done_sets)
		memset(done, 0, sizeof(done));
	else if (first->dlpi_adds == done_adds && !retry)
		return false;
	done_adds = first->dlpi_adds;
	done_subs = first->dlpi_subs;
	done_sets = gpf_hook_sets;
	return true;
}

static void hook_object(const struct dl_phdr_info *object)
{
	const void **mark = &done[(uintptr_t)object->dlpi_phdr % GPF_ARRAY_SIZE(done)];

	if (*mark == object->dlpi_phdr || !is_client(object))
		return;
	gpf_visit_imports(object, hook_import, NULL);
	*mark = object->dlpi_phdr;
}

static struct gpf_newcomers newcomers = { .has_changed = has_changed, .meet = hook_object };

/*
 * One of the program's own threads may have been in dl_iterate_phdr() when it forked, and the
 * child's dlsym() must not wait for that lock. A child that has loaded something has got past it.
 */
void gpf_hook_refresh(void)
{
	gpf_process_check();
	if (gpf_acquire(&is_forked) && gpf_object_is_last(gpf_acquire(&newcomers.last)))
		return;
	gpf_hook_meet(&newcomers);
	gpf_release(&is_forked, false);
}

static void note_fork(void)
{
	is_forked = !&__libc_single_threaded || !__libc_single_threaded;
}

__attribute__((constructor)) static void watch_forks(void)
{
	gpf_on_fork(note_fork);
}

static int add_set(struct dl_phdr_info *object, size_t size, void *data)
{
	struct gpf_hook_set *set = data;

	(void)object;
	(void)size;
	for (const struct gpf_hook_set *known = gpf_hook_sets; known; known = known->next)
		if (known == set)
			return 1;
	set->next = gpf_hook_sets;
	gpf_release(&gpf_hook_sets, set);
	return 1;
}

void gpf_hook_declare(struct gpf_hook_set *set)
{
	/* Without the dynamic linker's lock, if it can be helped. */
	if (gpf_acquire(&gpf_hook_sets) != set)
		gpf_hook_walk(add_set, set);
}

void gpf_hook_install(struct gpf_hook_set *set)
{
	gpf_hook_declare(set);
	gpf_hook_meet(&newcomers);
}

struct search {
	const char *library;
	const void *address;
	char path[PATH_MAX];
};

static bool is_sought(const struct dl_phdr_info *object, const struct search *search)
{
	return (search->library && is_named(object, search->library)) ||
	       gpf_object_holds(object, PT_LOAD, search->address);
}

/* The sanitizers would object to a look at the gaps that they keep between variables. */
__attribute__((no_sanitize("address", "thread"))) static int
retrofit_object(struct dl_phdr_info *object, size_t size, void *data)
{
	uintptr_t low, high;

	(void)size;
	if (!is_sought(object, data) || !is_client(object))
		return 0;
	gpf_hook_bounds(&low, &high);
	for (const ElfW(Phdr) *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++) {
		uintptr_t start = object->dlpi_addr + part->p_vaddr;
		void **end = (void **)((start + part->p_memsz) & ~7ul);

		if (part->p_type != PT_LOAD || !(part->p_flags & PF_W))
			continue;
		for (void **slot = (void **)((start + 7) & ~7ul); slot < end; slot++) {
			uintptr_t word = (uintptr_t)*slot;
			void *thunk = word - low <= high - low ? gpf_hook_thunk_of(*slot) : NULL;

			if (thunk)
				gpf_object_patch(object, slot, thunk);
		}
	}
	return 0;
}

void gpf_hook_retrofit(const char *library, const void *address)
{
	gpf_hook_walk(retrofit_object, &(struct search){ library, address, "" });
}

static int find_path(struct dl_phdr_info *object, size_t size, void *data)
{
	struct search *search = data;

	(void)size;
	return is_sought(object, search) &&
	       snprintf(search->path, sizeof(search->path), "%s", object->dlpi_name);
}

/* The handle is kept, so that the symbol stays. */
void *gpf_hook_symbol(const char *library, const char *name)
{
	struct search search = { .library = library };
	void *handle = NULL;

	if (gpf_hook_walk(find_path, &search))
		handle = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
	return handle ? dlsym(handle, name) : NULL;
}
