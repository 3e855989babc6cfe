/* SPDX-License-Identifier: MIT */
/* What users may write to the journal. Times are CLOCK_MONOTONIC, in microseconds. */
#ifndef GPFD_BUDGET_H
#define GPFD_BUDGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "config.h"

/* Starts full. It may be overdrawn, so that any one entry fits. */
struct gpfd_bucket {
	double size;
	double rate; /* a second */
	double used;
	uint64_t stamp;
};

struct gpfd_budget {
	struct gpfd_bucket bytes;
	struct gpfd_bucket small_entries;
	struct gpfd_bucket *machine;
};

/* Refills @bucket, and returns what is left in it. */
double gpfd_bucket_level(struct gpfd_bucket *bucket, uint64_t now);

void gpfd_budget_init(struct gpfd_budget *budget, const struct gpfd_limits *limits,
		      struct gpfd_bucket *machine);
/* May the user send lines? */
bool gpfd_budget_allows(struct gpfd_budget *budget, uint64_t now);
/* May it say that lines were lost? This goes on a little past the budget. */
bool gpfd_budget_allows_report(struct gpfd_budget *budget, uint64_t now);
/* Can it afford an entry for each of @lines? If not even for none, it should gather lines. */
bool gpfd_budget_allows_singles(struct gpfd_budget *budget, size_t lines, uint64_t now);
void gpfd_budget_charge(struct gpfd_budget *budget, size_t bytes, size_t lines);
/* Is the budget unspent, so that freeing the user's record would not refill it? */
bool gpfd_budget_is_full(struct gpfd_budget *budget, uint64_t now);

#endif
