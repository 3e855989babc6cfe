/* SPDX-License-Identifier: MIT */
/*
 * The interface between the reader core and its outputs (sinks): text.c and the daemon's
 * worker. A sink may block for as long as it likes, and writers then wait as they would for a pipe.
 */
#ifndef GPF_READER_SINK_H
#define GPF_READER_SINK_H

#include <gpuprintf/ring.h>

#include "base/origin.h"
#include "base/stencil.h"
#include "base/text.h"

/* One ring, as its sinks see it. Everything but owner is the producer's claim. */
struct gpf_stream {
	struct gpf_ring_info info; /* a copy, with its strings terminated */
	uint32_t flags; /* GPF_RING_*, as of this pass */
	void *owner; /* from struct gpf_source */
	/*
	 * Names the batch being delivered, if a reader that took over from the saved cursor would
	 * make the very same text: 1 + the batch's first position. Otherwise 0.
	 */
	uint64_t batch;
	bool skipped; /* this reader has passed over a hole in a flight recorder */
};

/* The format and arguments behind a line, as the insides of a JSON string and a JSON array. */
struct gpf_json_call {
	const char *format; /* NULL if they are unknown, or no sink wants them */
	const char *args;
	size_t format_length, args_length;
};

/* Each line of a call has the call's values. If they are longer than this, only the first does. */
#define GPF_REPEATED_VALUES 4096u

static inline bool gpf_values_repeat(const struct gpf_json_call *values)
{
	return values->format_length + values->args_length <= GPF_REPEATED_VALUES;
}

/* One thread's line, joined from its calls. It is valid during the callback. */
struct gpf_line {
	struct gpf_origin origin;
	const char *text; /* any bytes, without the newline */
	size_t length; /* under GPF_MAX_LINE */
	bool shown; /* see GPF_SITE_SHOWN */
	struct gpf_json_call values;
};

#define GPF_MAX_LINE (160u << 10)

enum gpf_loss_kind {
	GPF_LOSS_DROPPED, /* calls that found the ring full */
	GPF_LOSS_MISSED, /* calls freed before this reader came; the local outputs have them */
	GPF_LOSS_UNFINISHED, /* gaps left by writers that died in mid-record */
	GPF_LOSS_CORRUPT, /* records that made no sense */
	GPF_LOSS_CUT, /* unfinished lines whose start was lost with a killed reader */
	GPF_LOSS_OVERWRITTEN, /* calls that made way for newer ones */
	GPF_LOSS_KINDS,
};

struct gpf_loss {
	enum gpf_loss_kind kind;
	uint64_t count;
	const char *name; /* one word, such as "dropped": see loss.h */
	const char *message; /* a sentence with the count, for people */
};

/* What a sink adds to a line. */
enum gpf_style {
	GPF_STYLE_PREFIX,
	GPF_STYLE_JSON,
	GPF_PAGES, /* the styles above need one */
	GPF_STYLE_PLAIN = GPF_PAGES,
	GPF_STYLES,
};

/* Lines in one style. It starts as zeroes. */
struct gpf_page {
	struct gpf_text text;
	/* For the renderer: what every line says of the ring @owner, if that fits. */
	const void *owner;
	size_t labels_length;
	char labels[448];
};

/*
 * Appends @line and a newline to @page, and notes its holes unless @stencil is NULL. Any thread
 * may, and uses only the stream's info and owner. Returns 0 or -ENOMEM.
 */
typedef int gpf_render_fn(struct gpf_page *page, const struct gpf_stream *stream,
			  const struct gpf_line *line, struct gpf_stencil *stencil);

struct gpf_sink {
	/* A sink has one of these. The first takes the calls' bytes, with nothing added. */
	void (*text)(struct gpf_sink *sink, const struct gpf_stream *stream, const char *text,
		     size_t length, bool to_stderr);
	void (*line)(struct gpf_sink *sink, const struct gpf_stream *stream,
		     const struct gpf_line *line);
	/* For a sink with no line(): the lines that are events, which text() does not get. */
	void (*event)(struct gpf_sink *sink, const struct gpf_stream *stream,
		      const struct gpf_line *line);
	/* Or one sink of a ring has only this, which takes each call's own text, with no newline added. */
	void (*call)(struct gpf_sink *sink, const char *text, size_t length);
	void (*loss)(struct gpf_sink *sink, const struct gpf_stream *stream,
		     const struct gpf_loss *loss);
	/*
	 * Ends a batch, all of one stream. Returns once the text is out of this
	 * process's hands, for the cursor then moves past it. @backlog says
	 * that more records are already waiting.
	 */
	void (*commit)(struct gpf_sink *sink, const struct gpf_stream *stream, bool backlog);
	bool failed; /* the sink sets this once it has lost text */
	struct gpf_sink *next;

	/*
	 * If every sink with line() has lines() too, calls that are whole lines come this way: many at
	 * once, and rendered already. @flags are their GPF_SITE_STDERR and GPF_SITE_SHOWN.
	 */
	void (*lines)(struct gpf_sink *sink, const struct gpf_stream *stream, const char *text,
		      size_t length, unsigned int flags);
	enum gpf_style style;
	gpf_render_fn *render; /* NULL for GPF_STYLE_PLAIN */
};

#endif
