/* SPDX-License-Identifier: MIT */
/* A reader's private copy of a flight recorder, which writers cannot overwrite as it is formatted. */
#ifndef GPF_READER_SNAPSHOT_H
#define GPF_READER_SNAPSHOT_H

#include <stdint.h>

struct gpf_reader;

struct gpf_snapshot {
	/* The positions of the whole records, in order. NULL if there is no snapshot. */
	uint64_t *whole;
	uint32_t count;
	uint32_t next; /* the first that the reader may not have passed */
	uint64_t run_end; /* of the records that were last delivered ahead of the cursor */
	/* What is missing before this position is lost. What is missing after it may yet come. */
	uint64_t settled;
};

/*
 * Points reader->records at a copy of the whole records from reader->read on, and adds the calls that
 * were overwritten to the reader's losses. Returns 0, -ENOMEM, or -EBUSY if it must wait for the
 * process's other snapshots to end.
 */
int gpf_snapshot_take(struct gpf_reader *reader);
/* Where to go on from the hole at reader->read; or that same position, if the hole may yet fill. */
uint64_t gpf_snapshot_skip(struct gpf_reader *reader);
void gpf_snapshot_free(struct gpf_reader *reader);

#endif
