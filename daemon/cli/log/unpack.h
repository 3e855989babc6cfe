/* SPDX-License-Identifier: MIT */
/*
 * Turns journal entries into lines, as gpuprintf.journal-fields(7) lays them
 * out. Any program can write such an entry, so nothing in one is trusted.
 */
#ifndef GPF_CLI_LOG_UNPACK_H
#define GPF_CLI_LOG_UNPACK_H

#include "cli/log/line.h"
#include "journal/origins.h"

enum gpf_verdict {
	GPF_ENTRY_GOOD,
	GPF_ENTRY_MALFORMED,
	GPF_ENTRY_FORGED, /* it claims a user other than its sender */
	GPF_VERDICTS,
};

struct gpf_unpacker;

/* Each line goes to @stage once, and its ring lasts as long as the unpacker. */
struct gpf_unpacker *gpf_unpacker_new(struct gpf_stage *stage);
void gpf_unpacker_free(struct gpf_unpacker *unpacker);
/* Takes one NAME=VALUE of the next entry. */
void gpf_unpack_field(struct gpf_unpacker *unpacker, const char *field, size_t size);
/* Ends the entry, which the journal took at @time. Only a good one yields lines. */
enum gpf_verdict gpf_unpack_entry(struct gpf_unpacker *unpacker, uint64_t time);
/* Flushes the stage. Unless @more entries may come, lines that lack pieces are passed on first. */
void gpf_unpack_flush(struct gpf_unpacker *unpacker, bool more);
/* Has a piece of a line come without those before it? */
bool gpf_unpack_missed_a_start(const struct gpf_unpacker *unpacker);

/* repeats.c */
/* Has @ring had this line, or this @piece of it, before? Remembers it if not. */
bool gpf_is_repeat(struct gpf_log_ring *ring, const struct gpf_log_line *line, uint32_t piece);
/* Forgets all but the last @count records of @ring. */
void gpf_trim_repeats(struct gpf_log_ring *ring, size_t count);
/* Frees what is remembered of a ring that has had no line since the last such call. */
void gpf_sweep_repeats(struct gpf_log_ring *ring);

#endif
