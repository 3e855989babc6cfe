// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "cli/log/pieces.h"

/* Far above any line of gpuprintfd's. Pieces past it start another. */
#define MAX_JOINED (8u << 20)

/* A line that may have more pieces. */
struct gpf_partial {
	TAILQ_ENTRY(gpf_partial) link;
	struct gpf_log_ring *ring;
	struct gpf_log_line *line;
	struct gpf_text text; /* followed by a NUL */
	uint32_t piece; /* the last so far */
};

void gpf_joiner_init(struct gpf_joiner *joiner, struct gpf_stage *stage)
{
	*joiner = (struct gpf_joiner){ .stage = stage };
	TAILQ_INIT(&joiner->partials);
}

static void discard(struct gpf_joiner *joiner, struct gpf_partial *partial)
{
	if (joiner->uncounted == partial)
		joiner->uncounted = NULL;
	TAILQ_REMOVE(&joiner->partials, partial, link);
	partial->ring->partial = NULL;
	free(partial->line);
	free(partial->text.data);
	free(partial);
}

static void finish(struct gpf_joiner *joiner, struct gpf_partial *partial)
{
	if (!partial)
		return;
	partial->line->text = partial->text.data;
	joiner->stage->put(joiner->stage, partial->line);
	discard(joiner, partial);
}

static bool continues(const struct gpf_partial *partial, const struct gpf_origin *origin,
		      uint32_t piece)
{
	return partial && piece == partial->piece + 1 && partial->text.length < MAX_JOINED &&
	       partial->line->origin.pos == origin->pos &&
	       partial->line->origin.lane == origin->lane &&
	       partial->line->origin.part == origin->part;
}

void gpf_joiner_put(struct gpf_joiner *joiner, struct gpf_log_ring *ring,
		    const struct gpf_log_line *line, uint32_t piece, uint32_t total)
{
	struct gpf_partial *partial = ring->partial;

	if (!continues(partial, &line->origin, piece)) {
		finish(joiner, joiner->uncounted);
		/* A count of losses can be sent between two pieces. */
		if (piece || !*line->loss)
			finish(joiner, ring->partial);
		if (!piece) {
			joiner->stage->put(joiner->stage, line);
			return;
		}
		joiner->headless |= piece > 1;
		ring->partial = partial = gpf_must(calloc(1, sizeof(*partial)));
		partial->ring = ring;
		TAILQ_INSERT_TAIL(&joiner->partials, partial, link);
		if (!total)
			joiner->uncounted = partial;
	}
	/* The last piece says whether the line was finished. */
	free(partial->line);
	partial->line = gpf_line_copy(line);
	partial->piece = piece;
	if (gpf_text_append(&partial->text, line->text, strlen(line->text) + 1))
		gpf_must(NULL);
	partial->text.length--;
	if (piece == total)
		finish(joiner, partial);
}

static void end_all(struct gpf_joiner *joiner,
		    void (*end)(struct gpf_joiner *joiner, struct gpf_partial *partial))
{
	struct gpf_partial *next;

	for (struct gpf_partial *at = TAILQ_FIRST(&joiner->partials); at; at = next) {
		next = TAILQ_NEXT(at, link);
		end(joiner, at);
	}
}

void gpf_joiner_flush(struct gpf_joiner *joiner, bool more)
{
	if (more)
		finish(joiner, joiner->uncounted);
	else
		end_all(joiner, finish);
}

void gpf_joiner_clear(struct gpf_joiner *joiner)
{
	end_all(joiner, discard);
}
