// SPDX-License-Identifier: MIT
/*
 * The user's folder of symbolic links. They stay, since processes may outlive
 * this command. Programs load code through them, so nobody else may be able to
 * change the folder or one above it.
 */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "cli/run/run.h"

static const char *links;

static bool is_safe(const struct stat *part, uid_t root, bool for_all)
{
	mode_t mode = part->st_mode;

	if (part->st_uid && part->st_uid != root && part->st_uid != geteuid())
		return false;
	/* What is in a folder such as /tmp is safe only until it is cleaned away. */
	if (!for_all)
		return !(mode & 022) || mode & S_ISVTX;
	return !(mode & 022) && mode & (S_ISDIR(mode) ? S_IXOTH : S_IROTH);
}

char *gpf_unsafe_part(const char *path, bool for_all)
{
	gpf_scoped char *copy = gpf_sprintf("%s", path);
	struct stat top, part;

	/* A user namespace may show root as another user. */
	if (stat("/", &top))
		return gpf_sprintf("/");
	for (char *at = copy; strcmp(at, "/") != 0; at = dirname(at))
		if (stat(at, &part) || !is_safe(&part, top.st_uid, for_all))
			return gpf_sprintf("%s", at);
	return NULL;
}

bool gpf_make_own_dir(const char *path)
{
	/* Open to all, for a program that changes user. */
	mode_t mask = umask(0);
	bool there = !mkdir(path, 0755) || errno == EEXIST;
	struct stat dir;

	umask(mask);
	return there && !lstat(path, &dir) && S_ISDIR(dir.st_mode) && dir.st_uid == geteuid() &&
	       !(dir.st_mode & 022);
}

bool gpf_make_link(const char *target, const char *dir, const char *name)
{
	gpf_scoped char *path = gpf_sprintf("%s/%s", dir, name);
	char found[PATH_MAX] = "";

	if (!symlink(target, path))
		return true;
	/* Refresh its time, since cleaners of temporary files remove old ones. */
	utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
	return readlink(path, found, sizeof(found) - 1) > 0 && !strcmp(found, target);
}

static char *links_in(const char *place)
{
	gpf_scoped char *real = place && *place == '/' ? realpath(place, NULL) : NULL;
	gpf_scoped char *unsafe = real ? gpf_unsafe_part(real, false) : NULL;
	char *dir;

	if (!real || unsafe || strpbrk(real, GPF_LIST_SPECIALS))
		return NULL;
	dir = gpf_sprintf("%s/gpuprintf-%u", real, geteuid());
	if (gpf_make_own_dir(dir) && !access(dir, W_OK))
		return dir;
	free(dir);
	return NULL;
}

static char *links_in_home(void)
{
	const char *home = getenv("HOME") ?: "";
	gpf_scoped char *cache = gpf_sprintf("%s/.cache", home);
	struct stat dir;

	if (*home != '/' || stat(home, &dir) || dir.st_uid != geteuid())
		return NULL;
	mkdir(cache, 0700);
	return links_in(cache);
}

bool gpf_use_links_dir(const char *dir)
{
	if (*dir != '/' || strpbrk(dir, GPF_LIST_SPECIALS))
		gpf_warn("%s must be a full path, with none of \"" GPF_LIST_SPECIALS "\"", dir);
	else if (access(dir, W_OK))
		gpf_warn("%s: %s", dir, strerror(errno));
	else
		links = dir;
	return links;
}

const char *gpf_links_dir(bool lasting)
{
	/* Root's home is closed to the users that its programs may become. */
	links = links ?: links_in(getenv("XDG_CACHE_HOME"));
	links = links ?: links_in(lasting ? "/var/cache" : "/run") ?: links_in_home();
	if (lasting)
		return links;
	/* This folder is removed at logout. */
	links = links ?: links_in(getenv("XDG_RUNTIME_DIR"));
	/* The last resort: if the folder is ever removed from these, anyone can take its name. */
	links = links ?: links_in(getenv("TMPDIR")) ?: links_in(P_tmpdir) ?: links_in("/dev/shm");
	return links;
}
