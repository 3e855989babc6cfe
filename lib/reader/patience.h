/* SPDX-License-Identifier: MIT */
/*
 * How long a process still waits for a journal that nobody named. All its rings share the account.
 *
 * A flood outruns even a healthy journal, so a wait is free as far as the lines taken meanwhile pay
 * for it. The journal may lag behind that pace by a grace, which it can make up. Any more comes out
 * of a reserve that is never refilled. The reserve is half of the limit, and the grace is a quarter
 * that halves with each outage, so all outages together stay within the limit.
 */
#ifndef GPF_READER_PATIENCE_H
#define GPF_READER_PATIENCE_H

#include <stdbool.h>
#include <stdint.h>

/* Times are in ns. It starts as zeroes. */
struct gpf_patience {
	/* Any thread may use these. */
	uint64_t limit;
	uint64_t spent; /* of the reserve */
	uint32_t outages;
	bool given_up; /* until the journal has caught up */
	bool renewed; /* there is a new ring, on which it is not behind */

	/* The reader's. */
	uint64_t lag;
	uint64_t counted_to; /* rings that wait at the same time count once */
};

/* Any thread may call these four. */
uint64_t gpf_patience_reserve(const struct gpf_patience *patience);
/* How long the daemon may take to accept a new ring. */
uint64_t gpf_patience_for_answer(const struct gpf_patience *patience);
void gpf_patience_spend(struct gpf_patience *patience, uint64_t ns);
void gpf_patience_give_up(struct gpf_patience *patience);

/* Writers waited from @since to @now, and the journal took @lines. Returns whether to go on. */
bool gpf_patience_count(struct gpf_patience *patience, uint64_t since, uint64_t now,
			uint64_t lines);
void gpf_patience_caught_up(struct gpf_patience *patience);

#endif
