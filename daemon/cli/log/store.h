/* SPDX-License-Identifier: MIT */
/* Holds any number of lines in a fixed amount of memory, and gives them back in order. */
#ifndef GPF_CLI_LOG_STORE_H
#define GPF_CLI_LOG_STORE_H

#include "cli/log/heap.h"
#include "cli/log/spill.h"

/* Set "compare", and leave the rest as zeroes. Lines that compare equal keep their order. */
struct gpf_store {
	int (*compare)(const struct gpf_log_line *line,
		       const struct gpf_log_line *other); /* or NULL */

	struct gpf_text memory; /* the latest lines, one after another */
	struct gpf_stretch *stretches;
	size_t nstretches;
	struct gpf_spill spill; /* the earlier ones, in sorted batches */

	/* Where the next line to be given back is: in the memory, or else in the batches. */
	size_t stretch, offset;
	struct gpf_store_batch *batches;
	struct gpf_heap heap;
};

void gpf_store_add(struct gpf_store *store, const struct gpf_log_line *line);
/* Puts every line to @stage. It can be called again, but no lines can be added after it. */
void gpf_store_replay(struct gpf_store *store, struct gpf_stage *stage);
/* The same, a line at a time. Each is valid until the next call, and NULL follows the last. */
const struct gpf_log_line *gpf_store_first(struct gpf_store *store);
const struct gpf_log_line *gpf_store_next(struct gpf_store *store);
/* Drops the lines, and keeps the memory for the next. */
void gpf_store_clear(struct gpf_store *store);
void gpf_store_free(struct gpf_store *store);

#endif
