/* SPDX-License-Identifier: MIT */
/* Joins the pieces of long lines, for unpack.c. Other rings' entries may come between them. */
#ifndef GPF_CLI_LOG_PIECES_H
#define GPF_CLI_LOG_PIECES_H

#include <sys/queue.h>

#include "cli/log/line.h"

/* Far above what gpuprintfd writes, as the longest line takes a few hundred. */
#define GPF_PIECE_BITS 10
#define GPF_MAX_PIECES ((1u << GPF_PIECE_BITS) - 1)

struct gpf_joiner {
	struct gpf_stage *stage;
	TAILQ_HEAD(, gpf_partial) partials; /* one for each ring at most */
	struct gpf_partial *uncounted; /* one that only the next line ends: 0.1.0 gave no total */
	bool headless; /* a piece has come without the one before it */
};

void gpf_joiner_init(struct gpf_joiner *joiner, struct gpf_stage *stage);
/* Takes a @line of @ring: a whole one if @piece is 0. @total is 0 if unknown. */
void gpf_joiner_put(struct gpf_joiner *joiner, struct gpf_log_ring *ring,
		    const struct gpf_log_line *line, uint32_t piece, uint32_t total);
/* Passes on what is held. If @more may come, lines that are known to lack pieces wait for them. */
void gpf_joiner_flush(struct gpf_joiner *joiner, bool more);
/* Discards what is held. */
void gpf_joiner_clear(struct gpf_joiner *joiner);

#endif
