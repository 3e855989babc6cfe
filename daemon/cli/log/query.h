/* SPDX-License-Identifier: MIT */
/* What "gpuprintf log" and "gpuprintf doctor" ask of the journal or of files. */
#ifndef GPF_CLI_LOG_QUERY_H
#define GPF_CLI_LOG_QUERY_H

#include "cli/log/select.h"

#define GPF_ALL_LINES UINT64_MAX

struct gpf_query {
	struct gpf_selection selection;
	const char *directory; /* or NULL for this machine's journal */
	uint64_t tail; /* show only this many of the lines so far */
	bool follow;
	bool quiet; /* about entries that are passed over */
	bool faults_aside; /* they go with the losses */
	bool orders_rings; /* by their first entries, selected or not */
	bool keeps_json; /* lines need the strings that only --json shows */
	struct gpf_stage *lines;
	struct gpf_stage *losses; /* may be the same */
};

/* A query for every line. */
#define GPF_QUERY_INIT                                                                  \
	{                                                                               \
		.selection = { .level = 7, .until = UINT64_MAX }, .tail = GPF_ALL_LINES \
	}

/* The stage that takes @line, or NULL if it is not selected. It leaves the selection's names aside. */
static inline struct gpf_stage *gpf_query_stage(const struct gpf_query *query,
						const struct gpf_log_line *line)
{
	if (!gpf_is_selected(&query->selection, line))
		return NULL;
	return *line->loss || (query->faults_aside && gpf_is_fault(line)) ? query->losses :
									    query->lines;
}

#endif
