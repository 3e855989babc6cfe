// SPDX-License-Identifier: MIT
/* See paths.h. */
#include <glob.h>
#include <search.h>
#include <stdlib.h>

#include <gpuprintf/dump.h>

#include "cli/log/line.h"
#include "cli/log/paths.h"

/* The folder of a live log, or of a devcoredump, stands for the dump in it. NULL for any other name. */
static char *dump_in(const char *name)
{
	gpf_scoped char *failing_device = gpf_sprintf("%s/failing_device", name);
	gpf_scoped char *real = realpath(name, NULL);
	char *slash = real ? strrchr(real, '/') : NULL;

	if (!access(failing_device, F_OK))
		return gpf_sprintf("%s/data", name);
	if (slash)
		*slash = '\0';
	return slash && !strcmp(real, GPF_LOGS_PATH) ? gpf_sprintf("%s/" GPF_LOG_DUMP, name) : NULL;
}

static void add_name(struct gpf_paths *paths, const char *name)
{
	struct stat file;
	gpf_scoped char *dump = !stat(name, &file) && S_ISDIR(file.st_mode) ? dump_in(name) : NULL;

	name = dump ?: name;
	if (tfind(name, &paths->names, gpf_compare_strings))
		return;
	gpf_grow(&paths->items, paths->count, sizeof(*paths->items));
	paths->items[paths->count++] = (struct gpf_path){
		.name = gpf_intern(&paths->names, name, strlen(name) + 1, gpf_compare_strings),
	};
}

static void add_matches(struct gpf_paths *paths, const char *pattern, int flags)
{
	glob_t found;

	if (glob(pattern, flags, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		add_name(paths, found.gl_pathv[i]);
	globfree(&found);
}

void gpf_paths_add(struct gpf_paths *paths, const char *argument)
{
	if (!strpbrk(argument, "*?[") || !access(argument, F_OK)) {
		add_name(paths, argument);
		return;
	}
	gpf_grow(&paths->patterns, paths->npatterns, sizeof(*paths->patterns));
	paths->patterns[paths->npatterns++] = argument;
	add_matches(paths, argument, GLOB_NOCHECK);
}

void gpf_paths_update(struct gpf_paths *paths)
{
	for (size_t i = 0; i < paths->npatterns; i++)
		add_matches(paths, paths->patterns[i], 0);
}
