/* SPDX-License-Identifier: MIT */
/* A query of the journal, as "gpuprintf log" and "gpuprintf doctor" make it. */
#ifndef GPF_CLI_LOG_JOURNAL_H
#define GPF_CLI_LOG_JOURNAL_H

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
	struct gpf_stage *lines;
	struct gpf_stage *losses; /* may be the same */
};

/* A query for every line. */
#define GPF_QUERY_INIT                                                                  \
	{                                                                               \
		.selection = { .level = 7, .until = UINT64_MAX }, .tail = GPF_ALL_LINES \
	}

/* Sends the selected lines to the stages, and flushes those. Returns false having said why not. */
bool gpf_query_run(const struct gpf_query *query);

#endif
