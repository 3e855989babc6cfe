/* SPDX-License-Identifier: MIT */
/*
 * The paths that "gpuprintf log" was given, for files.c. A pattern that reaches us unexpanded, as
 * rank*.json does before the job has started, stands for all files that come to match it.
 */
#ifndef GPF_CLI_LOG_PATHS_H
#define GPF_CLI_LOG_PATHS_H

#include <stddef.h>
#include <sys/stat.h>

struct gpf_path {
	const char *name;
	struct stat file; /* that it led to at the last look */
};

/* It starts as zeroes. */
struct gpf_paths {
	struct gpf_path *items;
	size_t count;
	const char **patterns;
	size_t npatterns;
	void *names; /* a tsearch() tree */
};

/* A pattern that matches nothing is added as it stands, so that it is reported as missing. */
void gpf_paths_add(struct gpf_paths *paths, const char *argument);
/* Adds the files that have come to match a pattern. */
void gpf_paths_update(struct gpf_paths *paths);

#endif
