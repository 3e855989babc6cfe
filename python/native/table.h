/* SPDX-License-Identifier: MIT */
/*
 * Lines on their way from JSON to Python, a column for each key. It has no Python objects, so the
 * library's thread can fill one while the program holds the GIL, and it takes a quarter of the room.
 */
#ifndef GPF_PYTHON_TABLE_H
#define GPF_PYTHON_TABLE_H

#include "jsonl/jsonl.h"

#define GPF_COLUMNS 24

enum gpf_column_kind {
	GPF_COLUMN_MESSAGE, /* text that seldom repeats */
	GPF_COLUMN_ARGS, /* a JSON array */
	GPF_COLUMN_TEXT,
	GPF_COLUMN_NAME, /* text, from the origin */
	GPF_COLUMN_NUMBER,
	GPF_COLUMN_COUNT, /* a number, from the origin */
	GPF_COLUMN_TRIPLE,
	GPF_COLUMN_FLAG,
};

struct gpf_column {
	const char *name;
	enum gpf_column_kind kind;
	size_t offset, size; /* in struct gpf_jsonl_line */
};

extern const struct gpf_column gpf_columns[GPF_COLUMNS];

#define GPF_RUN_ABSENT UINT32_MAX

/* Consecutive lines with the same value. Its bytes follow it, padded to four. */
struct gpf_run {
	uint32_t lines;
	uint32_t size; /* or GPF_RUN_ABSENT */
	char bytes[];
};

static inline size_t gpf_run_size(uint32_t size)
{
	return sizeof(struct gpf_run) + (size == GPF_RUN_ABSENT ? 0 : (size + 3) & ~3u);
}

/* It starts as zeroes. */
struct gpf_table {
	size_t lines;
	struct gpf_text runs[GPF_COLUMNS];
	size_t last[GPF_COLUMNS]; /* where the last run starts */
	struct gpf_text notices; /* of losses and cut lines, with a NUL after each */
};

/*
 * Adds the lines that @reader has. Returns 0, -ENOMEM, or -EBADMSG for a line that the reader's
 * number and error describe.
 */
int gpf_table_add(struct gpf_table *table, struct gpf_jsonl_reader *reader);
void gpf_table_free(struct gpf_table *table);

#endif
