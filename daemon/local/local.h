/* SPDX-License-Identifier: MIT */
/* The local reader: one process's lines, to its own stdout, stderr and files. */
#ifndef GPF_LOCAL_LOCAL_H
#define GPF_LOCAL_LOCAL_H

#include <sys/types.h>

#include "core/local-protocol.h"
#include "format/format.h"
#include "reader/sink.h"

/* The process being served. */
struct gpf_client {
	pid_t pid;
	char command[64];
	uint32_t flags; /* GPF_LOCAL_* */
};

extern struct gpf_client gpf_client;

/* A descriptor that text goes to. */
struct gpf_output {
	int fd; /* -1 while it is not lent */
	bool in_pieces; /* a pipe or socket, where only short writes are atomic */
	bool failing; /* a write has failed, and the user has been told */
	bool mid_line;
	bool torn; /* a write failed in mid-line */
	const char *name;

	/* Lines waiting for gpf_output_flush(), and the uint32_t offset after each. */
	struct gpf_text text;
	struct gpf_text ends;
};

/* The client's stdout and stderr. */
extern struct gpf_output gpf_streams[2];

static inline bool gpf_is_stream(const struct gpf_output *output)
{
	return output == &gpf_streams[0] || output == &gpf_streams[1];
}

/* main.c */
/* Takes the client's latest loan of its streams. Call it after reading records, before writing. */
void gpf_update_streams(void);
void gpf_raise_sigpipe(void);

/* output.c */
/* Closes the output's descriptor, and takes @fd in its place. */
void gpf_output_set(struct gpf_output *output, int fd);
void gpf_output_write(struct gpf_output *output, const struct gpf_calls *calls);
/* Queues @prefix, @text and a newline. */
void gpf_output_line(struct gpf_output *output, const char *prefix, const char *text,
		     size_t length);
void gpf_output_flush(struct gpf_output *output);

/* Calls meant for stderr go to @errors, and the rest to @output. Both return NULL without memory. */
struct gpf_sink *gpf_text_sink(struct gpf_output *output, struct gpf_output *errors);
struct gpf_sink *gpf_json_sink(struct gpf_output *output);

#endif
