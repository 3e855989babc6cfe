// SPDX-License-Identifier: MIT
/*
 * Waits for gpuprintfd, when the journal was asked for by name. A ring is taken
 * for the program's if it is our user's, and both began and ended while we ran.
 */
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/daemon.h"
#include "cli/run/run.h"
#include "core/settings.h"

/* The daemon keeps what it has, so a stalled journal need not delay our exit longer. */
#define PATIENCE (5 * GPF_SECOND)

static struct gpf_rings before, at_end;
static bool watching;

void gpf_journal_watch(void)
{
	watching = gpf_settings()->journal_named && !gpf_daemon_rings(&before);
}

static bool is_ours(const struct gpf_ring_status *ring)
{
	size_t index = gpf_find_ring(&at_end, ring);

	return ring->identity.uid == geteuid() && gpf_find_ring(&before, ring) == before.count &&
	       index < at_end.count && at_end.items[index].identity.flags & GPF_IDENTITY_GONE;
}

bool gpf_journal_is_pending(void)
{
	static uint64_t last_lines, last_progress;
	uint64_t now = gpf_now(CLOCK_MONOTONIC), lines = 0;
	struct gpf_rings rings = { 0 };
	bool pending = false;

	if (!watching || (!last_progress && gpf_daemon_rings(&at_end)))
		return false;
	gpf_daemon_rings(&rings);
	for (const struct gpf_ring_status *ring = rings.items; rings.count--; ring++) {
		if (is_ours(ring)) {
			pending = true;
			lines += ring->lines + ring->suppressed;
		}
	}
	free(rings.items);
	if (!last_progress || lines != last_lines)
		last_progress = now;
	last_lines = lines;
	if (now - last_progress < PATIENCE)
		return pending;
	gpf_warn("the journal has stalled; gpuprintfd keeps the remaining lines for it");
	return false;
}
