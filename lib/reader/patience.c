// SPDX-License-Identifier: MIT
/* The arithmetic of patience.h, for space.c and for the wait at a ring's creation. */
#include "reader/patience.h"
#include "base/util.h"

/* A journal that takes longer than this over a line is crawling. */
#define LINE_TIME (5 * GPF_US)

static uint64_t less(uint64_t value, uint64_t amount)
{
	return value > amount ? value - amount : 0;
}

uint64_t gpf_patience_reserve(const struct gpf_patience *patience)
{
	if (gpf_acquire(&patience->outages))
		return 0;
	return less(gpf_acquire(&patience->limit) / 2, gpf_acquire(&patience->spent));
}

static uint64_t grace_of(const struct gpf_patience *patience)
{
	return gpf_acquire(&patience->limit) / 4 >>
	       gpf_clamp(gpf_acquire(&patience->outages), 0, 63);
}

/* After an outage, a daemon that is back but busy must not be taken for one that is still down. */
uint64_t gpf_patience_for_answer(const struct gpf_patience *patience)
{
	return gpf_acquire(&patience->given_up) ? grace_of(patience) / 4 :
						  gpf_patience_reserve(patience);
}

void gpf_patience_spend(struct gpf_patience *patience, uint64_t ns)
{
	__atomic_fetch_add(&patience->spent, ns, __ATOMIC_RELAXED);
}

void gpf_patience_give_up(struct gpf_patience *patience)
{
	if (!__atomic_exchange_n(&patience->given_up, true, __ATOMIC_RELAXED))
		__atomic_fetch_add(&patience->outages, 1, __ATOMIC_RELAXED);
}

bool gpf_patience_count(struct gpf_patience *patience, uint64_t since, uint64_t now, uint64_t lines)
{
	uint64_t grace = grace_of(patience);

	if (__atomic_exchange_n(&patience->renewed, false, __ATOMIC_RELAXED))
		gpf_patience_caught_up(patience);
	if (since < now) {
		patience->lag += less(now, gpf_clamp(since, patience->counted_to, UINT64_MAX));
		patience->counted_to = now;
	}
	patience->lag = less(patience->lag, gpf_clamp(lines, 0, UINT32_MAX) * LINE_TIME);
	gpf_patience_spend(patience, less(patience->lag, grace));
	patience->lag = gpf_clamp(patience->lag, 0, grace);
	return !gpf_acquire(&patience->given_up) &&
	       (patience->lag < grace || gpf_patience_reserve(patience));
}

void gpf_patience_caught_up(struct gpf_patience *patience)
{
	if (__atomic_exchange_n(&patience->given_up, false, __ATOMIC_RELAXED))
		patience->lag = 0;
}
