// SPDX-License-Identifier: MIT
/* Each user's counters for gpuprintf status. They only rise, and last as long as the daemon. */
#include "daemon.h"

#include <stdlib.h>

#include "base/util.h"

struct gpf_user_totals *gpfd_totals_get(struct gpfd *daemon, uid_t uid)
{
	struct gpfd_totals **at = &daemon->totals, *totals;

	while (*at && (*at)->counts.uid < uid)
		at = &(*at)->next;
	if (*at && (*at)->counts.uid == uid)
		return &(*at)->counts;
	totals = malloc(sizeof(*totals));
	if (!totals)
		return NULL;
	*totals = (struct gpfd_totals){ .next = *at, .counts.uid = uid };
	*at = totals;
	return &totals->counts;
}

/* A ring can claim any number, and a counter that wrapped would read as a restart. */
static void add(__u64 *counter, uint64_t more)
{
	if (__builtin_add_overflow(*counter, more, counter))
		*counter = UINT64_MAX;
}

void gpfd_totals_add_losses(const struct gpfd_ring *ring, const uint64_t loss[GPF_LOSS_KINDS])
{
	struct gpfd_user *user = ring->user;

	/* A program asks for its calls to be overwritten, but a driver's are lost to a full log. */
	if (gpfd_is_driver(&ring->author.owner))
		add(&user->totals->dropped, loss[GPF_LOSS_OVERWRITTEN]);
	add(&user->totals->dropped, loss[GPF_LOSS_DROPPED]);
	add(&user->totals->missed, loss[GPF_LOSS_MISSED]);
}

void gpfd_totals_add_waits(struct gpfd_ring *ring)
{
	uint64_t waited = ring->head ? gpf_acquire(&ring->head->waited) : 0;

	/* Writers' stores race, so the word can go back. */
	if (waited <= ring->waited)
		return;
	add(&ring->user->totals->waited, waited - ring->waited);
	ring->waited = waited;
}

static void fill(struct gpfd *daemon, const struct gpf_user_totals *counts,
		 struct gpf_user_totals *totals)
{
	struct gpfd_user *user = gpfd_user_find(daemon, counts->uid);
	double left = (double)daemon->config.user.journal_budget;
	struct gpfd_ring *ring;
	uint32_t rings = 0;

	/* A user is freed only with no rings and a full budget. */
	if (user) {
		left = gpfd_bucket_level(&user->budget.bytes, gpfd_now());
		TAILQ_FOREACH(ring, &user->rings, link) {
			gpfd_totals_add_waits(ring);
			rings += !ring->duplicate;
		}
	}
	*totals = *counts;
	totals->rings = rings;
	totals->budget = daemon->config.user.journal_budget;
	totals->budget_left = left > 0 ? (uint64_t)left : 0;
}

bool gpfd_totals_next(struct gpfd_user *asker, bool all, uint64_t from,
		      struct gpf_user_totals *totals)
{
	for (struct gpfd_totals *at = asker->daemon->totals; at; at = at->next) {
		if (at->counts.uid >= from && (all || &at->counts == asker->totals)) {
			fill(asker->daemon, &at->counts, totals);
			return true;
		}
	}
	return false;
}
