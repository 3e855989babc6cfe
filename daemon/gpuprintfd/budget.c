// SPDX-License-Identifier: MIT
#include "budget.h"

/* What journald spends on an entry's objects and indices, beyond the bytes sent. */
#define ENTRY_OVERHEAD 1536
#define REPORT_OVERDRAFT (1 << 20)

/*
 * Entries of a few short lines are mostly overhead, and have a bucket of their own. At
 * about 2 KiB each they can take a 32nd of the budget and a quarter of its rate.
 */
#define SMALL_ENTRY_LINES 64
#define SMALL_ENTRY_BYTES 3072
#define BUDGET_PER_SMALL_ENTRY 65536.0
#define RATE_PER_SMALL_ENTRY 8192.0

double gpfd_bucket_level(struct gpfd_bucket *bucket, uint64_t now)
{
	bucket->used -= bucket->rate * (double)(now - bucket->stamp) / 1e6;
	if (bucket->used < 0)
		bucket->used = 0;
	bucket->stamp = now;
	return bucket->size - bucket->used;
}

void gpfd_budget_init(struct gpfd_budget *budget, const struct gpfd_limits *limits,
		      struct gpfd_bucket *machine)
{
	double size = (double)limits->journal_budget, rate = (double)limits->journal_rate;

	*budget = (struct gpfd_budget){
		.bytes = { .size = size, .rate = rate },
		.small_entries = { .size = size / BUDGET_PER_SMALL_ENTRY,
				   .rate = rate / RATE_PER_SMALL_ENTRY },
		.machine = machine,
	};
}

static bool allows(struct gpfd_budget *budget, double overdraft, uint64_t now)
{
	/* The last 16th of the machine's is for those who have written little, whoever floods. */
	double reserve = budget->machine->size / 16;

	if (gpfd_bucket_level(&budget->bytes, now) + overdraft <= 0)
		return false;
	if (budget->bytes.used < reserve / 64)
		reserve = 0;
	return gpfd_bucket_level(budget->machine, now) + overdraft > reserve;
}

bool gpfd_budget_allows(struct gpfd_budget *budget, uint64_t now)
{
	return allows(budget, 0, now);
}

bool gpfd_budget_allows_report(struct gpfd_budget *budget, uint64_t now)
{
	return allows(budget, REPORT_OVERDRAFT, now);
}

bool gpfd_budget_allows_singles(struct gpfd_budget *budget, size_t lines, uint64_t now)
{
	return gpfd_bucket_level(&budget->small_entries, now) >= (double)lines;
}

void gpfd_budget_charge(struct gpfd_budget *budget, size_t bytes, size_t lines)
{
	struct gpfd_bucket *small = &budget->small_entries;
	double cost = (double)(bytes + ENTRY_OVERHEAD);

	budget->bytes.used += cost;
	budget->machine->used += cost;
	/* A second's debt at most, so that lines have their own entries soon after a stream. */
	if (lines < SMALL_ENTRY_LINES && bytes < SMALL_ENTRY_BYTES &&
	    small->used < small->size + small->rate)
		small->used++;
}

bool gpfd_budget_is_full(struct gpfd_budget *budget, uint64_t now)
{
	return gpfd_bucket_level(&budget->bytes, now) >= budget->bytes.size &&
	       gpfd_bucket_level(&budget->small_entries, now) >= budget->small_entries.size;
}
