// SPDX-License-Identifier: MIT
/* Puts a front library on LD_LIBRARY_PATH, beside a link to the driver that it stands for. */
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdlib.h>

#include <gpuprintf/hash.h>

#include "cli/cli.h"
#include "cli/run/front.h"
#include "cli/run/run.h"

#define VARIABLE "LD_LIBRARY_PATH"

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

char *gpf_native_path(const struct gpf_front *front)
{
	const char *at = getenv(VARIABLE) ?: "";
	char *list = gpf_must(calloc(1, strlen(at) + 1)), *end = list;

	while (*at) {
		size_t length = strcspn(at, GPF_PATH_SEPARATORS);
		const char *last = memrchr(at, '/', length);
		bool more = at[length];

		if (!last || strncmp(last, front->folder, strlen(front->folder)) != 0)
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

char *gpf_usual_driver(const struct gpf_front *front)
{
	Dl_info libc = { .dli_fname = "/" };

	dladdr((void *)gnu_get_libc_version, &libc);
	return gpf_sprintf("%.*s%s", (int)(basename(libc.dli_fname) - libc.dli_fname),
			   libc.dli_fname, front->soname);
}

static bool make_choice(const struct gpf_links *links, const char *inner, int number)
{
	const char *driver = links->choices[number - 1];
	gpf_scoped char *dir = gpf_sprintf("%s" GPF_FRONT_CHOICE, inner, number);

	return !driver ||
	       (gpf_make_own_dir(dir) && gpf_make_link(driver, dir, links->front->driver));
}

/* A folder's name is a hash of its contents, so no run changes one that another is using. */
static char *make_folder(const struct gpf_links *links, bool lasting)
{
	uint64_t hash = gpf_hash_text(GPF_HASH_START + !!links->alias, links->path);
	const char *parent = gpf_links_dir(lasting);
	gpf_scoped char *inner = NULL;
	bool made = true;
	char *dir;

	if (!parent)
		return NULL;
	for (int i = 0; i < GPF_FRONT_CHOICES; i++)
		hash = gpf_hash_text(hash, links->choices[i] ?: "");
	dir = gpf_sprintf("%s%s%016jx", parent, links->front->folder,
			  (uintmax_t)gpf_hash_text(hash, subfolder()));
	inner = gpf_sprintf("%s%s/", dir, subfolder());
	for (char *slash = inner + strlen(dir); made && slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		made = gpf_make_own_dir(inner);
		*slash = '/';
	}
	/* The driver first, as the front does not load without it. */
	for (int i = 0; made && i < GPF_FRONT_CHOICES; i++)
		made = make_choice(links, inner, i + 1);
	if (made && gpf_make_link(links->path, inner, links->front->soname) &&
	    (!links->alias || gpf_make_link(links->path, inner, links->alias)))
		return dir;
	free(dir);
	return NULL;
}

static void insert(const char *dir, const char *list, const char *item)
{
	gpf_scoped char *path =
		item ? gpf_sprintf("%.*s%s:%s", (int)(item - list), list, dir, item) :
		       gpf_sprintf("%s%s%s", list, *list ? ":" : "", dir);

	gpf_set_variable(VARIABLE, path);
}

char *gpf_front_path(const struct gpf_front *front)
{
	char *path = gpf_sprintf("%s/%s", gpf_private_dir(), front->file);

	if (!access(path, R_OK))
		return path;
	gpf_warn("%s: %s; carrying on without it", path, strerror(errno));
	free(path);
	return NULL;
}

bool gpf_put_on_path(struct gpf_links *links, const char *list, const char *item, bool lasting)
{
	gpf_scoped char *dir = make_folder(links, lasting);

	free(links->path);
	for (int i = 0; i < GPF_FRONT_CHOICES; i++)
		free(links->choices[i]);
	if (dir)
		insert(dir, list, item);
	else
		gpf_warn("%s kernels keep their native printf: " GPF_NO_LINKS, links->front->api);
	return dir;
}
