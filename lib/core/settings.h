/* SPDX-License-Identifier: MIT */
/* The GPUPRINTF_* environment, read once. A bad value is reported and its default used. */
#ifndef GPF_CORE_SETTINGS_H
#define GPF_CORE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "core/filter.h"

#define GPF_MAX_FILES 8

/* In the order in which they are tried. */
enum gpf_mode {
	GPF_IN_MODULE,
	GPF_IN_SOCKET,
	GPF_IN_PRIVATE,
};

struct gpf_file {
	int fd;
	bool json;
	const char *path;
	const char *full_path;
	struct stat opened;
};

struct gpf_settings {
	uint32_t local; /* GPF_LOCAL_* */
	bool journal;
	bool journal_named; /* asked for, and not just the default */
	bool drop;
	bool timed; /* a local output shows the time of each line */
	uint32_t slots; /* 0 for each kind of ring's default */
	enum gpf_mode first_mode;
	const char *socket;
	unsigned int nfiles;
	struct gpf_file files[GPF_MAX_FILES];
	int rank;
	char job[64];
	char filter[GPF_FILTER_MAX_TEXT + 1];
};

const struct gpf_settings *gpf_settings(void);
/* Opens again the files that the program has closed, as a forked child may. Hold gpf_lock. */
void gpf_settings_reopen(void);
/* For a command that refuses bad values: reports them, naming no default. Call it first. */
bool gpf_settings_valid(void);

#endif
