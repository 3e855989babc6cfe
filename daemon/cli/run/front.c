// SPDX-License-Identifier: MIT
/* Puts the front library on LD_LIBRARY_PATH, beside a link to the driver that it stands for. */
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdlib.h>

#include <gpuprintf/hash.h>

#include "cli/cli.h"
#include "cli/run/run.h"
#include "cuda/front/front.h"

#define VARIABLE "LD_LIBRARY_PATH"
#define FOLDER "/gpuprintf-cuda-"

/*
 * glibc's loader looks in this subfolder first, and nothing else looks there: a
 * linker, a script or musl finds on the path just what it would without us.
 */
static const char *subfolder(void)
{
	const char *glibc = gnu_get_libc_version();

#ifdef __x86_64__
	/* A tunable can tell the loader that the processor is older than it is. */
	if (strverscmp(glibc, "2.33") >= 0 && __builtin_cpu_supports("sse4.2") &&
	    __builtin_cpu_supports("popcnt") && !strstr(getenv("GLIBC_TUNABLES") ?: "", "hwcaps"))
		return "/glibc-hwcaps/x86-64-v2";
#endif
	return strverscmp(glibc, "2.37") < 0 ? "/tls" : "";
}

/* The path as it would be without an outer run, of this installation or another. */
static char *native_path(void)
{
	const char *at = getenv(VARIABLE) ?: "";
	char *list = gpf_must(calloc(1, strlen(at) + 1)), *end = list;

	while (*at) {
		size_t length = strcspn(at, GPF_PATH_SEPARATORS);
		const char *last = memrchr(at, '/', length);
		bool more = at[length];

		if (!last || strncmp(last, FOLDER, strlen(FOLDER)) != 0)
			end = mempcpy(end, at, length + more);
		else if (!more && end > list)
			end[-1] = '\0';
		at += length + more;
	}
	return list;
}

/*
 * A path to @front by way of the driver's folder. Where that is missing, as on
 * another node that shares our home, the loader then finds no front and goes on.
 */
static char *detour(const char *front, const char *driver)
{
	gpf_scoped char *dir = gpf_sprintf("%.*s", (int)(basename(driver) - driver), driver);
	gpf_scoped char *real = realpath(dir, NULL);

	for (const char *slash = real; slash; slash = strchr(slash + 1, '/')) {
		gpf_scoped char *shorter = dir;

		dir = gpf_sprintf("%s../", shorter);
	}
	return gpf_sprintf("%s%s", dir, front + 1);
}

/* A folder's name is a hash of its contents, so no run changes one that another is using. */
static char *make_folder(const char *front, const char *driver, bool linker_name)
{
	gpf_scoped char *key = gpf_sprintf("%s\n%s\n%s%d", front, driver, subfolder(), linker_name);
	gpf_scoped char *inner = NULL;
	const char *links = gpf_links_dir();
	bool made = true;
	char *dir;

	if (!links)
		return NULL;
	dir = gpf_sprintf("%s" FOLDER "%016jx", links,
			  (uintmax_t)gpf_hash_text(GPF_HASH_START, key));
	inner = gpf_sprintf("%s%s/", dir, subfolder());
	for (char *slash = inner + strlen(dir); made && slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		made = gpf_make_own_dir(inner);
		*slash = '/';
	}
	/* The driver first, as the front does not load without it. */
	if (made && gpf_make_link(driver, inner, GPF_FRONT_DRIVER) &&
	    gpf_make_link(front, inner, GPF_FRONT_SONAME) &&
	    (!linker_name || gpf_make_link(front, inner, GPF_FRONT_LINKER_NAME)))
		return dir;
	free(dir);
	return NULL;
}

/* Puts @dir before @item of @list, or last: a folder that came before the driver's still does. */
static void insert(const char *dir, const char *list, const char *item)
{
	gpf_scoped char *path =
		item ? gpf_sprintf("%.*s%s:%s", (int)(item - list), list, dir, item) :
		       gpf_sprintf("%s%s%s", list, *list ? ":" : "", dir);

	gpf_set_variable(VARIABLE, path);
}

void gpf_add_front(const char *command)
{
	gpf_scoped char *front = gpf_sprintf("%s/" GPF_FRONT_FILE, gpf_private_dir());
	gpf_scoped char *list = native_path(), *driver = NULL, *other = NULL;
	gpf_scoped char *target = NULL, *dir = NULL;
	const char *item, *other_item;
	bool linker_name;

	driver = gpf_find_library(GPF_FRONT_SONAME, command, list, &item);
	if (!driver)
		return;
	if (access(front, R_OK)) {
		gpf_warn("%s: %s; carrying on without it", front, strerror(errno));
		return;
	}
	/* That name may be missing, or be a toolkit's stub. */
	other = gpf_find_library(GPF_FRONT_LINKER_NAME, command, list, &other_item);
	linker_name = other && gpf_is_same_file(other, driver);
	if (linker_name && other_item && (!item || other_item < item))
		item = other_item;
	target = detour(front, driver);
	dir = make_folder(target, driver, linker_name);
	if (dir)
		insert(dir, list, item);
	else
		gpf_warn("CUDA kernels keep their native printf: " GPF_NO_LINKS);
}
