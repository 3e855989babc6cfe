/* SPDX-License-Identifier: MIT */
/* A ring written by hand, and the real reader core taking turns at it in the same thread. */
#ifndef GPF_SELFTESTS_READER_RIG_H
#define GPF_SELFTESTS_READER_RIG_H

#include "base/util.h"
#include "format/format.h"
#include "reader/loop.h"

#define RIG_LOCAL (1u << GPF_READER_LOCAL)
#define RIG_JOURNAL (1u << GPF_READER_JOURNAL)

struct rig {
	struct gpf_ring *map;
	uint32_t slots;
	uint64_t head;
	uint64_t calls; /* counted if the ring is a recorder, whose records are also sealed */
	const char *kernel; /* of the records that follow, as are the flags */
	uint16_t flags;
	uint64_t place; /* with a stage in the flags, each lane's is this times 1 + its number */
	int fd, kick, wake;
	int life[2]; /* the producer's end, and the readers' */
};

struct rig_reader {
	struct gpf_sink sink;
	struct rig *rig;
	struct gpf_loop *loop;
	struct gpf_text calls;
	struct gpf_text lines; /* an unfinished one ends in "...\n" */
	struct gpf_origin origin; /* of the last line, without its names */
	char kernel[32], task[32];
	uint64_t losses[GPF_LOSS_KINDS];
	unsigned int cursor;
	bool finished;
	/* Called once, in the sinks' next commit. */
	void (*on_commit)(struct rig_reader *reader);
};

/* An empty ring whose cursors, tail and head are at @start. */
void rig_open(struct rig *rig, uint32_t slots, uint32_t readers, uint64_t start);
void rig_close(struct rig *rig);
/* The producer's process ends. */
void rig_hang_up(struct rig *rig);
/* Moves the readers' clock on. */
void rig_sleep(uint64_t ns);

/* The record at @pos. Only its first slot is sure to be in one piece. */
struct gpf_record *rig_record(struct rig *rig, uint64_t pos);
/*
 * Writes a record at head without committing it, and returns its commit word.
 * @format has one %d, which each lane fills with @value plus its number.
 */
uint64_t rig_begin(struct rig *rig, const struct gpf_record *header, const char *format, int value);
void rig_commit(struct rig *rig, uint64_t tag);
/* A committed call from one thread. Returns its position. */
uint64_t rig_print(struct rig *rig, uint32_t thread, const char *format, int value);
/* Prints "%d\n" from *@next on, for as long as there is room, and then asks for more. */
void rig_fill(struct rig *rig, int *next);

void rig_start(struct rig_reader *reader, struct rig *rig, unsigned int cursor,
	       unsigned int threads);
/* Serves the ring until there is nothing more to do at once. */
void rig_serve(struct rig_reader *reader);
/* Asks for a flush, less GPF_OMIT_* in @omit, and serves it. */
void rig_flush(struct rig_reader *reader, unsigned int omit);
/* Ends the reader with no chance to save its cursor, as SIGKILL does. */
void rig_kill(struct rig_reader *reader);

/* Empties @text, and returns what it held. */
const char *rig_take(struct gpf_text *text);
/* Empties @text. Did it hold the lines @first to @end - 1, and nothing else? */
bool rig_took_numbers(struct gpf_text *text, int first, int end);

#endif
