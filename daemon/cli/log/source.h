/* SPDX-License-Identifier: MIT */
/* One file or pipe of JSON lines or of drivers' dumps, for files.c. */
#ifndef GPF_CLI_LOG_SOURCE_H
#define GPF_CLI_LOG_SOURCE_H

#include <sys/stat.h>

#include "cli/log/dumps.h"
#include "jsonl/jsonl.h"

struct gpf_source {
	const char *path; /* NULL for stdin */
	char *name; /* for messages */
	int fd; /* -1 while it is closed to spare descriptors */
	bool spares_fd;
	struct stat file; /* as it was at the last look */
	bool follow;
	size_t read_size;
	uint64_t offset, limit; /* how much has been read, and where a follower pauses */
	uint64_t ending; /* a hash of the bytes before the offset, as of the last pause */
	bool restarts; /* it is to be read again from its start */
	bool ended, failed;
	bool had_line; /* a good one */
	bool in_text; /* it starts with plain text, which gets one complaint */
	uint64_t bad_in_a_row, first_bad, last_bad; /* the range of lines that is yet to be named */
	struct gpf_jsonl_reader reader;

	enum {
		GPF_SOURCE_NEW,
		GPF_SOURCE_JSON,
		GPF_SOURCE_OTHER, /* so far it has had neither a good line nor a dump */
		GPF_SOURCE_DUMPS,
	} kind;
	struct gpf_dumps dumps;
	/* Plain text may yet lead to a dump, so the complaint about this line of it waits. */
	uint64_t text_line, text_since;
	bool has_no_size; /* Linux makes it up as it is read */
	uint64_t opened_at, reopen_at; /* of a live log that is followed; CLOCK_MONOTONIC */
};

/* Set the path, "follow", "read_size" and "spares_fd" first. Returns 0 or -errno. */
int gpf_source_open(struct gpf_source *source);
void gpf_source_close(struct gpf_source *source);
/* A follower calls this to go on after a pause. It then reads what the file has now, and no more. */
void gpf_source_look(struct gpf_source *source);
/* Returns false at the end, or at a follower's pause. It tells the user of cut and bad lines. */
bool gpf_source_next(struct gpf_source *source, struct gpf_jsonl_line *line);

static inline bool gpf_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

#endif
