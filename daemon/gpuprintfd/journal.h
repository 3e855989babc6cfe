/* SPDX-License-Identifier: MIT */
/* The connection to journald. It never blocks, and comes back when journald does. */
#ifndef GPFD_JOURNAL_H
#define GPFD_JOURNAL_H

#include "entry.h"
#include "events.h"

struct gpfd_journal {
	int fd;
	sd_event_source *writable;
	sd_event_source *retry;
	bool wanted;
	bool resting; /* after an error, until the retry timer */
	bool failing; /* and until an entry gets through */
	uint64_t waiting_since;
	uint64_t behind_until;
	/* Called while there is room, from gpfd_journal_want() until it returns false. */
	bool (*ready)(void *context);
	void *context;
};

int gpfd_journal_open(struct gpfd_journal *journal, sd_event *event, bool (*ready)(void *context),
		      void *context);
void gpfd_journal_want(struct gpfd_journal *journal);
/* Returns false if the entry must be offered again, at the next call of ready(). */
bool gpfd_journal_send(struct gpfd_journal *journal, const struct gpfd_entry *entry);
bool gpfd_journal_keeps_up(const struct gpfd_journal *journal, uint64_t now);
/* Has journald read all that was sent? */
bool gpfd_journal_is_drained(const struct gpfd_journal *journal);

#endif
