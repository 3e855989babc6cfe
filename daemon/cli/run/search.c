// SPDX-License-Identifier: MIT
/*
 * Finds a library as glibc's dynamic loader would for another program, without
 * loading it. DT_RPATH is left out: it comes before
 * LD_LIBRARY_PATH, so what it finds is loaded whatever we do.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "base/span.h"
#include "cli/cli.h"
#include "cli/run/run.h"
#include "cuda/front/front.h"

const char *gpf_string_at(struct gpf_span file, uint64_t offset)
{
	if (offset >= file.size || !memchr(file.data + offset, 0, file.size - offset))
		return "";
	return file.data + offset;
}

/* The first segment of @type; for PT_LOAD, the one that holds @address. */
static bool find_segment(struct gpf_span file, uint32_t type, uint64_t address, ElfW(Phdr) * part)
{
	ElfW(Ehdr) header;

	if (!gpf_span_read(file, 0, &header, sizeof(header)) || !gpf_is_our_machine(&header))
		return false;
	for (size_t i = 0; i < header.e_phnum; i++)
		if (gpf_span_read(file, header.e_phoff + i * sizeof(*part), part, sizeof(*part)) &&
		    part->p_type == type &&
		    (type != PT_LOAD || address - part->p_vaddr < part->p_filesz))
			return true;
	return false;
}

static const char *runpath_of(struct gpf_span file)
{
	uint64_t strings = 0, runpath = 0;
	ElfW(Phdr) part;
	ElfW(Dyn) entry;

	if (!find_segment(file, PT_DYNAMIC, 0, &part))
		return "";
	for (uint64_t at = part.p_offset;
	     gpf_span_read(file, at, &entry, sizeof(entry)) && entry.d_tag; at += sizeof(entry)) {
		if (entry.d_tag == DT_STRTAB)
			strings = entry.d_un.d_val;
		if (entry.d_tag == DT_RUNPATH)
			runpath = entry.d_un.d_val;
	}
	if (!runpath || !find_segment(file, PT_LOAD, strings, &part))
		return "";
	return gpf_string_at(file, strings - part.p_vaddr + part.p_offset + runpath);
}

/* As execvp() does, with links followed. */
static char *find_program(const char *name)
{
	gpf_scoped char *list = gpf_sprintf("%s", getenv("PATH") ?: "/bin:/usr/bin");

	if (strchr(name, '/'))
		return realpath(name, NULL);
	for (char *rest = list, *dir; (dir = strsep(&rest, ":"));) {
		gpf_scoped char *path = gpf_sprintf("%s/%s", *dir ? dir : ".", name);
		struct stat file;

		if (!stat(path, &file) && S_ISREG(file.st_mode) && !access(path, X_OK))
			return realpath(path, NULL);
	}
	return NULL;
}

/* Only the folder's links are followed: a driver's own link changes when it is upgraded. */
static char *in_folder(const char *dir, const char *name)
{
	gpf_scoped char *path = gpf_sprintf("%s/%s", dir, name), *real = NULL;

	if (!gpf_ends_search(path) || gpf_is_front(path))
		return NULL;
	real = realpath(dir, NULL);
	return real ? gpf_sprintf("%s/%s", real, name) : NULL;
}

static char *expand(const char *item, size_t length, const char *program)
{
	static const char *const tokens[] = { "$ORIGIN", "${ORIGIN}" };

	for (size_t i = 0; program && i < GPF_ARRAY_SIZE(tokens); i++) {
		size_t size = strlen(tokens[i]);

		if (!strncmp(item, tokens[i], size))
			return gpf_sprintf("%.*s%.*s", (int)(strrchr(program, '/') - program),
					   program, (int)(length - size), item + size);
	}
	return length ? gpf_sprintf("%.*s", (int)length, item) : gpf_sprintf(".");
}

/* Searches a list of folders. Leaves *@list at the one that has the library. */
static char *in_list(const char **list, const char *separators, const char *name,
		     const char *program)
{
	const char *at = *list;

	while (**list) {
		size_t length = strcspn(at, separators);
		gpf_scoped char *dir = expand(at, length, program);
		char *path = in_folder(dir, name);

		if (path) {
			*list = at;
			return path;
		}
		if (!at[length])
			break;
		at += length + 1;
	}
	return NULL;
}

/* DT_RUNPATH applies only to what the program itself loads, so the program must mention @name. */
static char *in_runpath(const char *name, const char *program)
{
	struct gpf_span file = gpf_map_file(program);
	const char *list = runpath_of(file);
	char *path = in_list(&list, ":", name, program);

	if (path && !memmem(file.data, file.size, name, strlen(name))) {
		free(path);
		path = NULL;
	}
	gpf_unmap_file(file);
	return path;
}

/* The loader's default folders are the end of this program's own search path. */
static char *in_default_folders(const char *name)
{
	gpf_scoped Dl_serinfo *list = gpf_search_path(dlopen(NULL, RTLD_LAZY));
	char *path = NULL;

	if (!list)
		return NULL;
	for (const Dl_serpath *dir = list->dls_serpath; !path && list->dls_cnt--; dir++)
		path = in_folder(dir->dls_name, name);
	return path;
}

char *gpf_find_library(const char *name, const char *command, const char *list, const char **item)
{
	gpf_scoped char *program = command ? find_program(command) : NULL;
	char *path = in_list(&list, GPF_PATH_SEPARATORS, name, program);

	*item = path ? list : NULL;
	if (!path && program)
		path = in_runpath(name, program);
	return path								     ?:
		       gpf_cached_library(GPF_LOADER_CACHE, name, GPF_CACHED_NATIVE) ?:
		       in_default_folders(name);
}
