// SPDX-License-Identifier: MIT
/* Puts a front in the dynamic loader's cache, and takes it out. */
#include <glob.h>

#include "cli/enable/front.h"
#include "cli/enable/ledger.h"

#define CONFS "/etc/ld.so.conf.d/"

static bool lists_folder(const char *conf, const char *folder)
{
	char text[16 << 10], *rest = text, *line;

	gpf_read_text(AT_FDCWD, conf, text, sizeof(text));
	while ((line = strsep(&rest, "\n")))
		if (gpf_is_same_file(gpf_trim(strsep(&line, "#")), folder))
			return true;
	return false;
}

char *gpf_name_conf(const struct gpf_front *front, const char *folder)
{
	char *name = NULL;
	glob_t found;

	glob(CONFS "*.conf", 0, NULL, &found);
	for (size_t i = 0; !name && i < found.gl_pathc; i++) {
		const char *conf = found.gl_pathv[i];

		if (!strchr(conf, '\n') && lists_folder(conf, folder))
			name = gpf_sprintf("%.*s%s", (int)(strlen(conf) - strlen(".conf")), conf,
					   front->conf_end);
	}
	globfree(&found);
	return name ?: gpf_sprintf(CONFS "zz%s", front->conf_end);
}

char *gpf_folder_of(const char *path)
{
	return gpf_sprintf("%.*s", (int)(basename(path) - 1 - path), path);
}

bool gpf_cache_gives(const char *cache, enum gpf_cached which, const char *name, const char *file)
{
	gpf_scoped char *path = gpf_cached_library(cache, name, which);

	return path && gpf_is_same_file(path, file);
}

static char *copy_of(const struct gpf_front *front)
{
	return gpf_sprintf(GPF_FRONT_COPIES "%s", front->file);
}

static void want_choice(const struct gpf_front *front, int number, const char *driver)
{
	gpf_scoped char *path =
		gpf_sprintf("%s/" GPF_FRONT_CHOICE "/%s", front->door, number, front->driver);

	gpf_want_link(path, driver);
}

char *gpf_want_front(const struct gpf_front *front, const char *driver)
{
	gpf_scoped char *source = gpf_sprintf("%s/%s", gpf_private_dir(), front->file);
	gpf_scoped char *copy = copy_of(front), *usual = gpf_usual_driver(front);
	gpf_scoped char *link = gpf_sprintf("%s/%s", front->door, front->soname);
	struct gpf_span code = gpf_map_file(source);
	char *detour = gpf_detour(copy, driver);

	if (!code.size)
		gpf_ledger_fail(source);
	gpf_want_file(copy, code);
	gpf_unmap_file(code);
	want_choice(front, 1, driver);
	want_choice(front, 2, usual);
	gpf_want_link(link, detour);
	return detour;
}

bool gpf_cache_has_front(const char *cache, const struct gpf_front *front)
{
	gpf_scoped char *copy = copy_of(front);

	return gpf_cache_gives(cache, GPF_CACHED_LOADED, front->soname, copy);
}

const char *gpf_try_cache(const struct gpf_front *front, const char *driver)
{
	const char *why = NULL;

	gpf_want_text(GPF_TRIAL_CACHE, "");
	if (gpf_ledger_failed() || !gpf_make_cache(GPF_TRIAL_CACHE))
		why = "the loader's cache could not be made";
	else if (!gpf_cache_gives(GPF_TRIAL_CACHE, GPF_CACHED_NATIVE, front->soname, driver) ||
		 !gpf_cache_keeps_all(GPF_TRIAL_CACHE))
		why = "the loader's cache has libraries from folders that /etc/ld.so.conf lacks; "
		      "add those, and run ldconfig";
	else if (!gpf_cache_has_front(GPF_TRIAL_CACHE, front))
		why = "/etc/ld.so.conf names the driver's folder ahead of " CONFS;
	gpf_unwant(GPF_TRIAL_CACHE);
	return why;
}

void gpf_unwant_front(const struct gpf_front *front)
{
	struct gpf_span cache = gpf_map_file(GPF_LOADER_CACHE);
	bool listed = memmem(cache.data, cache.size, front->door, strlen(front->door));
	gpf_scoped char *copy = copy_of(front);

	gpf_unmap_file(cache);
	gpf_unwant(front->conf_end);
	gpf_sweep(front->conf_end);
	if (listed && !gpf_update_cache()) {
		/* The cache still leads to the front, so its files must stay. */
		gpf_warn("gpuprintf stays in " GPF_LOADER_CACHE);
		exit(EXIT_FAILURE);
	}
	gpf_unwant(front->door);
	gpf_unwant(copy);
}

char *gpf_explain_front(const struct gpf_front *front)
{
	const char *item;
	gpf_scoped char *driver =
		gpf_find_library(front->soname, NULL, getenv("LD_LIBRARY_PATH") ?: "", &item);

	return item ? gpf_sprintf("LD_LIBRARY_PATH leads straight to %s", driver) : NULL;
}
