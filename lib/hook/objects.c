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
#include <sys/mman.h>

#include "base/util.h"
#include "core/process.h"
#include "cuda/front/front.h"
#include "hook/hook.h"
#include "hook/linker.h"

#if defined(__x86_64__)
#define R_JUMP_SLOT R_X86_64_JUMP_SLOT
#define R_GLOB_DAT R_X86_64_GLOB_DAT
#elif defined(__aarch64__)
#define R_JUMP_SLOT R_AARCH64_JUMP_SLOT
#define R_GLOB_DAT R_AARCH64_GLOB_DAT
#else
#error "import tables are known for x86-64 and arm64 only"
#endif

/* Another thread may load and unload objects for ever. */
#define MAX_PASSES 16

/* From glibc 2.32 on */
extern char __libc_single_threaded __attribute__((weak));

/* Objects that have been hooked, by their program headers. One that is displaced is done again. */
static const void *done[4093];
static const struct gpf_hook_set *done_sets;
static unsigned long long done_adds, done_subs;
/* The program headers of the object that was last in the dynamic linker's list. */
static const void *done_last;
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

static void patch(const struct dl_phdr_info *object, void **slot, void *value)
{
	size_t size = (size_t)getpagesize();
	char *page = (char *)((uintptr_t)slot & ~(size - 1));
	/* The dynamic linker leaves the last part of a page writable. */
	bool sealed = gpf_object_holds(object, PT_GNU_RELRO, slot) &&
		      gpf_object_holds(object, PT_GNU_RELRO, page + size - 1);

	if (*slot == value || (sealed && mprotect(page, size, PROT_READ | PROT_WRITE)))
		return;
	gpf_release(slot, value);
	if (sealed)
		mprotect(page, size, PROT_READ);
}

/* The value of a dynamic entry, or 0. */
static uintptr_t dynamic(const struct link_map *map, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* Addresses have been relocated in place, unless the section is read-only. */
static const void *dynamic_address(const struct link_map *map, ElfW(Sxword) tag)
{
	uintptr_t address = dynamic(map, tag);

	return (const void *)(address && address < map->l_addr ? address + map->l_addr : address);
}

/* The library that the symbol's version belongs to; "" if it has none. */
static const char *soname_of(const struct link_map *map, size_t symbol)
{
	const ElfW(Versym) *versions = dynamic_address(map, DT_VERSYM);
	const char *next = versions ? dynamic_address(map, DT_VERNEED) : NULL;

	while (next) {
		const ElfW(Verneed) *library = (const void *)next;
		const char *at = next + library->vn_aux;

		for (unsigned int i = 0; i < library->vn_cnt; i++) {
			const ElfW(Vernaux) *version = (const void *)at;

			if (version->vna_other == (versions[symbol] & 0x7fff))
				return (const char *)dynamic_address(map, DT_STRTAB) +
				       library->vn_file;
			at += version->vna_next;
		}
		next = library->vn_next ? next + library->vn_next : NULL;
	}
	return "";
}

static void hook_table(const struct dl_phdr_info *object, const struct link_map *map,
		       const ElfW(Rela) * table, size_t first, size_t size)
{
	const ElfW(Sym) *symbols = dynamic_address(map, DT_SYMTAB);
	const char *names = dynamic_address(map, DT_STRTAB);

	for (size_t i = first; table && i < size / sizeof(*table); i++) {
		size_t index = ELF64_R_SYM(table[i].r_info);
		const ElfW(Sym) *symbol = &symbols[index];
		void **slot = (void **)(object->dlpi_addr + table[i].r_offset);
		size_t type = ELF64_R_TYPE(table[i].r_info);
		const char *name = names + symbol->st_name;
		void *thunk = NULL;

		/* A weak import that was not found must stay null. */
		if ((type != R_JUMP_SLOT && type != R_GLOB_DAT) || symbol->st_shndx != SHN_UNDEF ||
		    !*slot || (name[0] == '_' && name[1] == 'Z'))
			continue;
		if (!strcmp(name, "dlsym"))
			thunk = (void *)gpf_hook_dlsym;
		else if (gpf_hook_find(name, NULL))
			thunk = gpf_hook_import(name, soname_of(map, index));
		if (thunk)
			patch(object, slot, thunk);
	}
}

static bool has_changed(const struct dl_phdr_info *first)
{
	/* An unloaded object's address may have been used again. */
	if (first->dlpi_subs != done_subs || gpf_hook_sets != done_sets)
		memset(done, 0, sizeof(done));
	else if (first->dlpi_adds == done_adds)
		return false;
	done_adds = first->dlpi_adds;
	done_subs = first->dlpi_subs;
	done_sets = gpf_hook_sets;
	return true;
}

struct pass {
	struct gpf_census seen, waited_for;
	bool incomplete;
};

static struct link_map map_of(const struct dl_phdr_info *object)
{
	struct link_map map = { .l_addr = object->dlpi_addr };

	for (const ElfW(Phdr) *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++)
		if (part->p_type == PT_DYNAMIC)
			map.l_ld = (void *)(object->dlpi_addr + part->p_vaddr);
	return map;
}

static int hook_object(struct dl_phdr_info *object, size_t size, void *data)
{
	const void **mark = &done[(uintptr_t)object->dlpi_phdr % GPF_ARRAY_SIZE(done)];
	struct pass *pass = data;
	size_t index = pass->seen.objects++;
	struct link_map map;

	(void)size;
	if (!index && !has_changed(object))
		return 1;
	pass->seen.unloads = object->dlpi_subs;
	gpf_release(&done_last, object->dlpi_phdr);
	if (*mark == object->dlpi_phdr || !is_client(object))
		return 0;
	/* Another thread may still be relocating it, and would undo or garble the change. */
	if (!gpf_object_is_relocated(object, index, &pass->waited_for)) {
		done_adds = 0;
		pass->incomplete = true;
		return 0;
	}
	map = map_of(object);
	hook_table(object, &map, dynamic_address(&map, DT_JMPREL), 0, dynamic(&map, DT_PLTRELSZ));
	hook_table(object, &map, dynamic_address(&map, DT_RELA), dynamic(&map, DT_RELACOUNT),
		   dynamic(&map, DT_RELASZ));
	*mark = object->dlpi_phdr;
	return 0;
}

static void hook_new_objects(void)
{
	struct pass pass = { 0 };
	int passes = 0;

	do {
		pass = (struct pass){ .waited_for = pass.seen };
		gpf_hook_walk(hook_object, &pass);
	} while (pass.incomplete && ++passes < MAX_PASSES && gpf_wait_for_relocation());
}

/*
 * One of the program's own threads may have been in dl_iterate_phdr() when it forked, and the
 * child's dlsym() must not wait for that lock. A child that has loaded something has got past it.
 */
void gpf_hook_refresh(void)
{
	gpf_process_check();
	if (gpf_acquire(&is_forked) && gpf_object_is_last(gpf_acquire(&done_last)))
		return;
	hook_new_objects();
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
	hook_new_objects();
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
	(void)size;
	if (!is_sought(object, data) || !is_client(object))
		return 0;
	for (const ElfW(Phdr) *part = object->dlpi_phdr;
	     part < object->dlpi_phdr + object->dlpi_phnum; part++) {
		uintptr_t start = object->dlpi_addr + part->p_vaddr;
		void **end = (void **)((start + part->p_memsz) & ~7ul);

		if (part->p_type != PT_LOAD || !(part->p_flags & PF_W))
			continue;
		for (void **slot = (void **)((start + 7) & ~7ul); slot < end; slot++) {
			void *thunk = *slot ? gpf_hook_thunk_of(*slot) : NULL;

			if (thunk)
				patch(object, slot, thunk);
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
