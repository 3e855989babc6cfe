// SPDX-License-Identifier: MIT
/* The variables that carry capture to the program and all that it starts. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <gpuprintf/hash.h>

#include "cli/cli.h"
#include "cli/run/run.h"

#define SPACE " \t\r\n"
/* The dynamic loader splits LD_PRELOAD at the first two, and expands the third. */
#define PLUGIN_SPECIALS " :$"

void gpf_set_variable(const char *name, const char *value)
{
	if (setenv(name, value, 1))
		gpf_must(NULL);
}

static bool make_own_dir(const char *path)
{
	struct stat dir;

	if ((mkdir(path, 0711) && errno != EEXIST) || lstat(path, &dir))
		return false;
	errno = EPERM;
	return S_ISDIR(dir.st_mode) && dir.st_uid == geteuid() && !(dir.st_mode & 022);
}

/*
 * A name for @dir with none of @specials, as no list here has a way to quote.
 * A link made for that stays, since processes may outlive this command.
 * Returns NULL having said why not.
 */
static char *plain_name(const char *dir, const char *specials)
{
	const char *tmp = getenv("TMPDIR");
	gpf_scoped char *links = NULL;
	char *link;

	if (!strpbrk(dir, specials))
		return gpf_sprintf("%s", dir);
	if (!tmp || *tmp != '/' || strpbrk(tmp, specials))
		tmp = P_tmpdir;
	links = gpf_sprintf("%s/gpuprintf-%u", tmp, geteuid());
	link = gpf_sprintf("%s/%016jx", links, (uintmax_t)gpf_hash_text(GPF_HASH_START, dir));
	if (make_own_dir(links) && (!symlink(dir, link) || errno == EEXIST))
		return link;
	gpf_warn("\"%s\" has a \"%c\" in its name, and no link to it can be made in %s: %s", dir,
		 *strpbrk(dir, specials), links, strerror(errno));
	free(link);
	return NULL;
}

static char *working_dir(void)
{
	gpf_scoped char *dir = getcwd(NULL, 0);

	if (dir)
		return plain_name(dir, ",");
	gpf_warn("cannot find the working directory: %s", strerror(errno));
	return NULL;
}

bool gpf_anchor_outputs(void)
{
	gpf_scoped char *list = gpf_sprintf("%s", getenv("GPUPRINTF_OUTPUT") ?: "");
	gpf_scoped char *result = NULL, *dir = NULL;

	for (char *rest = list, *item; (item = strsep(&rest, ","));) {
		gpf_scoped char *before = result;
		char *path = strchr(item, ':');

		result = NULL;
		if (path)
			path += 1 + strspn(path + 1, SPACE);
		if (!path || !*path || *path == '/')
			result = gpf_sprintf("%s,%s", before ?: "", item);
		else if (dir || (dir = working_dir()))
			result = gpf_sprintf("%s,%.*s%s/%s", before ?: "", (int)(path - item), item,
					     dir, path);
		else
			return false;
	}
	if (dir)
		gpf_set_variable("GPUPRINTF_OUTPUT", result + 1);
	return true;
}

/* By its last component: an outer run may belong to another installation. */
static bool is_listed(const char *list, const char *name, const char *separators)
{
	gpf_scoped char *copy = gpf_sprintf("%s", list);

	for (char *rest = copy, *item; (item = strsep(&rest, separators));)
		if (!strcmp(basename(item), name))
			return true;
	return false;
}

static void append(const char *variable, const char *item, const char *separators)
{
	const char *old = getenv(variable) ?: "";
	gpf_scoped char *list = gpf_sprintf("%s%s%s", old, *old ? ":" : "", item);

	if (!is_listed(old, basename(item), separators))
		gpf_set_variable(variable, list);
}

static void add_plugin(const char *variable, const char *dir, const char *name,
		       const char *separators)
{
	gpf_scoped char *path = gpf_sprintf("%s/%s", dir, name);

	if (access(path, R_OK))
		gpf_warn("%s: %s; carrying on without it", path, strerror(errno));
	else
		append(variable, path, separators);
}

void gpf_add_plugins(void)
{
	gpf_scoped char *dir = plain_name(gpf_private_dir(), PLUGIN_SPECIALS);

	if (!dir) {
		gpf_warn("kernels keep their native printf");
		return;
	}
	add_plugin("OPENCL_LAYERS", dir, GPF_OPENCL_PLUGIN, ":");
	/* The CUDA toolkit's loader knows no layers, but opens this one as a driver. */
	add_plugin("OCL_ICD_FILENAMES", dir, GPF_OPENCL_PLUGIN, ":");
	add_plugin("LD_PRELOAD", dir, GPF_CUDA_PLUGIN, ": ");
	/* A program built with ASan otherwise refuses to start behind a preloaded library. */
	append("ASAN_OPTIONS", "verify_asan_link_order=0", ":, ");
}
