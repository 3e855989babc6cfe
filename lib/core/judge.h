/* SPDX-License-Identifier: MIT */
/* Applies the process's filter to the calls that the host writes: its own, and those it decodes. */
#ifndef GPF_CORE_JUDGE_H
#define GPF_CORE_JUDGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <gpuprintf/record.h>
#include <gpuprintf/state.h>

#include "base/text.h"

struct gpf_judge {
	struct gpf_filter filter;
	struct gpf_rules rules;
};

/* What is known of a call. A term that asks about anything else keeps it. */
struct gpf_subject {
	int level;
	const char *format; /* may be NULL, as may the others */
	size_t format_length; /* or SIZE_MAX, if it ends with a NUL */
	const char *kernel;
	const char *file;
	uint32_t file_hash;
	uint32_t line;
};

/* A printf that a runtime has formatted, of which at most the @format is known. It may be NULL. */
static inline struct gpf_subject gpf_printf_subject(const struct gpf_text *format)
{
	return (struct gpf_subject){ .level = GPF_LEVEL_INFO,
				     .format = format ? format->data : NULL,
				     .format_length = format ? format->length : 0 };
}

/* live-filter.c: the filter in force. Its filter.active is 0 if it keeps everything. */
const struct gpf_judge *gpf_judge_now(void);

/*
 * By all the terms but first and every. @verdict, which starts as 0, saves the next call with the
 * same subject some time. It may be NULL.
 */
bool gpf_judge_keeps(const struct gpf_judge *judge, const struct gpf_subject *subject,
		     uint64_t *verdict);
/* By those two, for a call that has passed the rest. @calls is its site's count. */
bool gpf_judge_counts(const struct gpf_judge *judge, uint64_t *calls);

#endif
