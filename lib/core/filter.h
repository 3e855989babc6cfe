/* SPDX-License-Identifier: MIT */
/* Filters as text, and the page through which "gpuprintf filter" changes a process's own. */
#ifndef GPF_CORE_FILTER_H
#define GPF_CORE_FILTER_H

#include <stddef.h>
#include <stdint.h>

#include <gpuprintf/state.h>

#define GPF_FILTER_MAX_TEXT 1024

struct gpf_filter_error {
	size_t column; /* from 1 */
	const char *reason;
};

/*
 * Returns 0, or -EINVAL having filled in @error. Blank text keeps everything. @rank is the
 * process's, or -1; where the terms mute it, every level is off. Leaves @rules with no edition.
 */
int gpf_filter_parse(const char *text, int rank, struct gpf_filter *filter, struct gpf_rules *rules,
		     struct gpf_filter_error *error);
/* The same, for a caller that only asks whether @text is well formed. */
int gpf_filter_check(const char *text, struct gpf_filter_error *error);

/*
 * Every process that has printed holds a memfd of this name. Opening it
 * through /proc leaves it to the kernel to decide who may change the filter.
 */
#define GPF_FILTER_MEMFD "gpuprintf-filter"

/* The command, holding flock(), makes seq odd, writes the text, and makes seq even. */
struct gpf_filter_page {
	uint32_t seq;
	uint32_t reserved;
	char text[GPF_FILTER_MAX_TEXT + 1];
};

#endif
