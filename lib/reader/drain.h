/* SPDX-License-Identifier: MIT */
/* What drain.c shares with recorder.c, which takes its turns at flight recorders. */
#ifndef GPF_READER_DRAIN_H
#define GPF_READER_DRAIN_H

#include "reader/reader.h"

/* A turn ends after about this long, so that other rings get theirs. */
#define GPF_TURN (5 * GPF_MS)
/* How often a busy ring is searched for drops and for records behind a gap. */
#define GPF_SEARCH_INTERVAL (100 * GPF_MS)

/* drain.c */
/* Delivers records in order from the cursor on. Returns true if it ran out of them. */
bool gpf_read_in_order(struct gpf_reader *reader, struct gpf_pool *pool, uint64_t now);
/*
 * Delivers the first of @count @records, as far as a batch or a hole, and leaves the cursor be.
 * Returns how many it took, with their end in *@end; or 0 if memory ran out.
 */
uint32_t gpf_read_early(struct gpf_reader *reader, struct gpf_pool *pool, const uint64_t *records,
			uint32_t count, uint64_t *end);
/* Adds new drops to the reader's losses. Returns whether there were any. */
bool gpf_count_drops(struct gpf_reader *reader);
void gpf_answer_flush(struct gpf_reader *reader);

/* recorder.c */
/* @asked is the producer's latest flush. Returns when the next turn is due. */
uint64_t gpf_serve_recorder(struct gpf_reader *reader, struct gpf_pool *pool, bool writers_are_gone,
			    uint64_t asked, uint64_t now);

#endif
