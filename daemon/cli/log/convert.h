/* SPDX-License-Identifier: MIT */
/* Turns the lines of a JSON file into those of "gpuprintf log", as unpack.h does the journal's. */
#ifndef GPF_CLI_LOG_CONVERT_H
#define GPF_CLI_LOG_CONVERT_H

#include "cli/log/query.h"
#include "jsonl/jsonl.h"

#define GPF_CACHE_BITS 10

/* What all files share. Set the query, and leave the rest as zeroes. */
struct gpf_converter {
	const struct gpf_query *query;
	void *rings, *names; /* tsearch() trees */
	size_t nrings;
	const char *host; /* the first that was named */
	bool many_hosts;
	/* By hash, what was found last. */
	struct gpf_log_ring *ring_cache[1 << GPF_CACHE_BITS];
	const char *name_cache[1 << GPF_CACHE_BITS];
};

/* It starts as zeroes. */
struct gpf_converted {
	struct gpf_log_line line; /* its time is 0 if the file gave none */
	struct gpf_text strings; /* its own; free() the data */
};

/* Returns the ring of @json. It lasts until exit. */
const struct gpf_log_ring *gpf_convert_ring(struct gpf_converter *converter,
					    const struct gpf_jsonl_line *json);
/* Fills in all of @out's line but its ring. */
void gpf_convert_line(struct gpf_converter *converter, const struct gpf_jsonl_line *json,
		      struct gpf_converted *out);

/* recent.c: a file's latest lines. Set "bits", and leave the rest as zeroes. */
struct gpf_recent {
	unsigned int bits; /* it remembers at least half of 2^bits lines */
	uint64_t *tables[2]; /* the newer first; free() them */
	size_t room; /* in the newer */
};

/* Has the file had this very line before? Remembers it if not. */
bool gpf_is_recent(struct gpf_recent *recent, const struct gpf_log_line *line);

#endif
