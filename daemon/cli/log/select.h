/* SPDX-License-Identifier: MIT */
/* Which lines to show. A selector that is given twice takes either value. */
#ifndef GPF_CLI_LOG_SELECT_H
#define GPF_CLI_LOG_SELECT_H

#include <regex.h>

#include "cli/log/line.h"

/* Selectors that the journal's index serves. */
enum gpf_name {
	GPF_PID,
	GPF_COMMAND,
	GPF_USER,
	GPF_UNIT,
	GPF_JOB,
	GPF_HOST,
	GPF_API,
	GPF_DEVICE,
	GPF_BOOT,
	GPF_NAMES
};

/* The fields of which one must hold a name, as the journal calls them. */
extern const char *const gpf_name_fields[GPF_NAMES][2];

/* Selectors that are ranges. Those from GPF_AT_LAUNCH on are about lines, not rings. */
enum gpf_where {
	GPF_AT_RANK,
	GPF_AT_GPU,
	GPF_AT_LAUNCH,
	GPF_AT_BLOCK,
	GPF_AT_THREAD,
	GPF_AT_SITE,
	GPF_AT_CPU,
	GPF_PLACES
};

struct gpf_box {
	char *file; /* a site's */
	uint32_t low[3], high[3];
};

struct gpf_selection {
	struct gpf_names {
		char **items;
		size_t count;
	} names[GPF_NAMES];
	struct gpf_names kernels, tasks;
	struct gpf_boxes {
		struct gpf_box *items;
		size_t count;
	} places[GPF_PLACES];
	struct gpf_pattern {
		regex_t any;
		regex_t ascii; /* for such text it gives the same answers, far sooner */
		bool has_ascii;
	} * patterns;
	size_t npatterns;
	uint32_t stages; /* a bit for each stage of a shader; 0 takes every line */
	uint32_t level; /* the least severe one to show */
	uint64_t since, until;
};

/* These take an option's value, and end the program if it is bad. */
void gpf_select_name(struct gpf_selection *selection, enum gpf_name name, const char *text);
void gpf_select_place(struct gpf_selection *selection, enum gpf_where place, const char *option,
		      const char *text);
void gpf_select_kernel(struct gpf_selection *selection, const char *text);
void gpf_select_stage(struct gpf_selection *selection, const char *text);
void gpf_select_task(struct gpf_selection *selection, const char *text);
void gpf_select_level(struct gpf_selection *selection, const char *text);
void gpf_select_pattern(struct gpf_selection *selection, const char *text, bool ignore_case);
/* times.c: nanoseconds since the epoch. */
uint64_t gpf_parse_time(const char *option, const char *text);

/* Tests the names, where there is no journal to do that. */
bool gpf_has_names(const struct gpf_selection *selection, const struct gpf_log_ring *ring);
/* Leaves names aside. A loss passes what is about lines, as it may have been such lines. */
bool gpf_is_selected(const struct gpf_selection *selection, const struct gpf_log_line *line);
/* Does it tell apart the lines of one ring and time? */
bool gpf_selects_lines(const struct gpf_selection *selection);

#endif
