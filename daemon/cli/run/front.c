// SPDX-License-Identifier: MIT
/* Puts the front library on LD_LIBRARY_PATH, beside a link to the driver that it stands for. */
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdlib.h>

#include <gpuprintf/hash.h>

#include "cli/cli.h"
#include "cli/enable/enable.h"
#include "cli/run/run.h"
#include "cuda/front/front.h"

#define VARIABLE "LD_LIBRARY_PATH"
/* In NVIDIA's images. Its container toolkit may choose this driver in place of the host's. */
#define COMPAT "/usr/local/cuda/compat"

/* What a folder on the path is to hold. */
struct links {
	char *front;
	char *choices[GPF_FRONT_CHOICES]; /* of driver, or NULL */
	bool linker_name;
};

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

		if (!last || strncmp(last, GPF_FRONT_FOLDER, strlen(GPF_FRONT_FOLDER)) != 0)
			end = mempcpy(end, at, length + more);
		else if (!more && end > list)
			end[-1] = '\0';
		at += length + more;
	}
	return list;
}

char *gpf_detour(const char *front, const char *driver)
{
	gpf_scoped char *dir = gpf_sprintf("%.*s", (int)(basename(driver) - driver), driver);
	gpf_scoped char *real = realpath(dir, NULL);

	for (const char *slash = real; slash; slash = strchr(slash + 1, '/')) {
		gpf_scoped char *shorter = dir;

		dir = gpf_sprintf("%s../", shorter);
	}
	return gpf_sprintf("%s%s", dir, front + 1);
}

char *gpf_usual_driver(void)
{
	Dl_info libc = { .dli_fname = "/" };

	dladdr((void *)gnu_get_libc_version, &libc);
	return gpf_sprintf("%.*s" GPF_FRONT_SONAME,
			   (int)(basename(libc.dli_fname) - libc.dli_fname), libc.dli_fname);
}

static bool make_choice(const char *driver, const char *inner, int number)
{
	gpf_scoped char *dir = gpf_sprintf("%s" GPF_FRONT_CHOICE, inner, number);

	return !driver || (gpf_make_own_dir(dir) && gpf_make_link(driver, dir, GPF_FRONT_DRIVER));
}

/* A folder's name is a hash of its contents, so no run changes one that another is using. */
static char *make_folder(const struct links *links, bool lasting)
{
	uint64_t hash = gpf_hash_text(GPF_HASH_START + links->linker_name, links->front);
	const char *parent = gpf_links_dir(lasting);
	gpf_scoped char *inner = NULL;
	bool made = true;
	char *dir;

	if (!parent)
		return NULL;
	for (int i = 0; i < GPF_FRONT_CHOICES; i++)
		hash = gpf_hash_text(hash, links->choices[i] ?: "");
	dir = gpf_sprintf("%s" GPF_FRONT_FOLDER "%016jx", parent,
			  (uintmax_t)gpf_hash_text(hash, subfolder()));
	inner = gpf_sprintf("%s%s/", dir, subfolder());
	for (char *slash = inner + strlen(dir); made && slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		made = gpf_make_own_dir(inner);
		*slash = '/';
	}
	/* The driver first, as the front does not load without it. */
	for (int i = 0; made && i < GPF_FRONT_CHOICES; i++)
		made = make_choice(links->choices[i], inner, i + 1);
	if (made && gpf_make_link(links->front, inner, GPF_FRONT_SONAME) &&
	    (!links->linker_name || gpf_make_link(links->front, inner, GPF_FRONT_LINKER_NAME)))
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

/* For variables that will be used where there is a driver: in an image, or on a login node. */
static void guess_drivers(struct links *links)
{
	/* On a machine that is enabled, the finder would find that front and not the driver. */
	links->choices[0] = gpf_sprintf(GPF_DRIVER_LINKS "/" GPF_FRONT_SONAME);
	links->choices[1] = access(COMPAT, F_OK) ? gpf_usual_driver() : NULL;
	links->choices[2] = gpf_sprintf("%s/" GPF_FRONT_FINDER, gpf_private_dir());
}

bool gpf_add_front(const char *command)
{
	gpf_scoped char *front = gpf_sprintf("%s/" GPF_FRONT_FILE, gpf_private_dir());
	gpf_scoped char *list = native_path(), *driver = NULL, *other = NULL, *dir = NULL;
	const char *item, *other_item;
	struct links links = { 0 };

	driver = gpf_find_library(GPF_FRONT_SONAME, command, list, &item);
	if (!driver && command)
		return false;
	if (access(front, R_OK)) {
		gpf_warn("%s: %s; carrying on without it", front, strerror(errno));
		return false;
	}
	/* That name may be missing, or be a toolkit's stub. */
	other = gpf_find_library(GPF_FRONT_LINKER_NAME, command, list, &other_item);
	if (!driver && other) {
		gpf_warn("CUDA kernels keep their native printf: there is no driver here, and %s "
			 "would be taken for it",
			 other);
		return false;
	}
	links.linker_name = other && gpf_is_same_file(other, driver);
	if (links.linker_name && other_item && (!item || other_item < item))
		item = other_item;
	if (driver) {
		links.front = gpf_detour(front, driver);
		links.choices[0] = gpf_sprintf("%s", driver);
		links.choices[1] = gpf_usual_driver();
	} else {
		links.front = gpf_sprintf("%s", front);
		guess_drivers(&links);
	}
	dir = make_folder(&links, !command);
	free(links.front);
	for (int i = 0; i < GPF_FRONT_CHOICES; i++)
		free(links.choices[i]);
	if (dir)
		insert(dir, list, item);
	else
		gpf_warn("CUDA kernels keep their native printf: " GPF_NO_LINKS);
	return dir;
}
