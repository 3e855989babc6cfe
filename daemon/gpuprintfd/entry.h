/* SPDX-License-Identifier: MIT */
/* Journal entries, in journald's native protocol: see gpuprintf.journal-fields(7). */
#ifndef GPFD_ENTRY_H
#define GPFD_ENTRY_H

#include "channel.h"
#include "identity.h"

/* The reader core's kinds, and one of the daemon's own. */
#define GPFD_LOSS_SUPPRESSED GPF_LOSS_KINDS
#define GPFD_LOSS_KINDS (GPF_LOSS_KINDS + 1)

struct gpfd_entry {
	uid_t uid; /* to be sent as */
	gid_t gid;
	size_t length;
	char data[64 << 10];
};

/* What all of a ring's entries have in common. */
struct gpfd_author {
	struct gpfd_owner owner;
	struct gpf_ring_info labels;
	bool stdout_journal;
};

/* How much of a chunk has been sent. */
struct gpfd_progress {
	unsigned int lines;
	unsigned int pieces; /* of the next line */
	unsigned int all_pieces;
	size_t piece_bytes;
	size_t text_bytes; /* in whole lines */
};

/*
 * Makes the next entry of @chunk, and moves @progress past it: a piece of a line, or as many lines
 * as belong together and fit, up to @most.
 */
void gpfd_entry_lines(struct gpfd_entry *entry, const struct gpfd_author *author,
		      const struct gpfd_chunk *chunk, struct gpfd_progress *progress,
		      unsigned int most);
void gpfd_entry_loss(struct gpfd_entry *entry, const struct gpfd_author *author, unsigned int kind,
		     uint64_t count);

#endif
