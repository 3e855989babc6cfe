/* SPDX-License-Identifier: MIT */
/* A temporary file of lines, for store.c. It has no name, so nothing of it outlives the command. */
#ifndef GPF_CLI_LOG_SPILL_H
#define GPF_CLI_LOG_SPILL_H

#include "cli/log/line.h"

/* It starts as zeroes. A batch is lines that are written, and read back, one after another. */
struct gpf_spill {
	const char *folder; /* NULL until the file is made */
	int fd;
	uint64_t size, *ends; /* of the file, and of each batch */
	size_t batches;
	struct gpf_text pending;
	struct gpf_log_line previous;
};

/* free() its buffer. */
struct gpf_spill_reader {
	const struct gpf_spill *spill;
	uint64_t offset, end;
	struct gpf_text buffer;
	size_t at, read_size;
	struct gpf_log_line line;
};

/* These end the program if the file fails. */
void gpf_spill_add(struct gpf_spill *spill, const struct gpf_log_line *line);
void gpf_spill_end_batch(struct gpf_spill *spill);
/* Leaves @spill as new. */
void gpf_spill_clear(struct gpf_spill *spill);

struct gpf_spill_reader gpf_spill_read(const struct gpf_spill *spill, size_t batch);
/* Puts the batch's next line in @reader->line. Returns false after its last. */
bool gpf_spill_next(struct gpf_spill_reader *reader);

#endif
