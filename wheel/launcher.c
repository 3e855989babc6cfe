// SPDX-License-Identifier: MIT
/*
 * What pip installs as bin/gpuprintf. It becomes the real command, which is in the Python package
 * beside the libraries. A script could not do this: Python and the shells change signals and
 * variables, and "gpuprintf run" would pass those changes on to the program.
 */
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/self.h"
#include "base/util.h"

/* As a shell's, for a command that it cannot find or run. */
#define EXIT_NOT_FOUND 127
#define EXIT_CANNOT_RUN 126

/* The command's folder, from the top of the environment. The last is that of "pip --target". */
#define FOLDERS "/{lib{,64}/python{3*/{site,dist}-packages,}/,}gpuprintf/bin/"

static bool is_later(struct timespec a, struct timespec b)
{
	return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Several Pythons share ~/.local/bin. The last to install the package also wrote this program. */
static const char *find_folder(const char *top)
{
	char pattern[2 * PATH_MAX + sizeof(FOLDERS)], *end = pattern;
	struct timespec latest = { .tv_sec = -1 };
	const char *folder = NULL;
	static glob_t found;
	struct stat info;

	for (; *top; *end++ = *top++)
		if (strchr("\\*?[]{},", *top))
			*end++ = '\\';
	memcpy(end, FOLDERS, sizeof(FOLDERS));
	if (glob(pattern, GLOB_BRACE, NULL, &found))
		return NULL;
	for (char **path = found.gl_pathv; *path; path++) {
		if (!stat(*path, &info) && is_later(info.st_mtim, latest)) {
			latest = info.st_mtim;
			folder = *path;
		}
	}
	return folder;
}

int main(int argc, char **argv)
{
	char self[PATH_MAX] = "", command[PATH_MAX];
	const char *top, *folder;

	(void)argc;
	if (!gpf_own_path(self)) {
		gpf_warn("cannot find my own file: %s", strerror(errno));
		return EXIT_NOT_FOUND;
	}
	top = dirname(dirname(self));
	folder = find_folder(top);
	if (!folder) {
		gpf_warn("%s has no Python package gpuprintf, which holds this command; install it "
			 "again with pip",
			 top);
		return EXIT_NOT_FOUND;
	}
	snprintf(command, sizeof(command), "%sgpuprintf", folder);
	execv(command, argv);
	gpf_warn("cannot run %s: %s", command, strerror(errno));
	return EXIT_CANNOT_RUN;
}
