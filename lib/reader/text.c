// SPDX-License-Identifier: MIT
/* The sinks of the local outputs, which the reader core calls. prefix.c and json.c render for them. */
#include <string.h>

#include "base/util.h"
#include "reader/output.h"

static bool is_stream(const struct gpf_output *output)
{
	return output->index < GPF_STREAMS;
}

static bool is_terminal(const struct gpf_output *output)
{
	return is_stream(output) && isatty(output->fileno(output->index));
}

/* Both streams may be the same terminal, so the other one's earlier text goes first. */
static struct gpf_output *output_of(struct gpf_sink *sink, bool to_stderr)
{
	struct gpf_output **outputs = ((struct gpf_local_sink *)sink)->outputs;

	if (outputs[0] != outputs[1])
		gpf_output_flush(outputs[!to_stderr]);
	return outputs[to_stderr];
}

static void write_text(struct gpf_sink *sink, const struct gpf_stream *stream, const char *text,
		       size_t length, bool to_stderr)
{
	gpf_output_add(output_of(sink, to_stderr), stream, text, length);
}

static void add_line(struct gpf_output *output, const struct gpf_stream *stream, const char *prefix,
		     const char *text, size_t length)
{
	gpf_output_add(output, stream, prefix, strlen(prefix));
	gpf_output_add(output, stream, text, length);
	gpf_output_add(output, stream, "\n", 1);
}

/* Ends a line that the program's text has left open, ahead of a line of ours. */
static void start_own_line(struct gpf_output *output, const struct gpf_stream *stream)
{
	struct gpf_output *out = &gpf_outputs[GPF_STDOUT];

	gpf_output_flush(out);
	gpf_output_flush(output);
	if ((output->mid_line && !output->torn) ||
	    (is_stream(output) && out->mid_line && is_terminal(out)))
		gpf_output_add(output, stream, "\n", 1);
}

/* Takes the result of rendering a line on the output's scratch page. */
static void add_scratch(struct gpf_output *output, const struct gpf_stream *stream, int err)
{
	struct gpf_text *text = &output->scratch.text;

	if (err)
		gpf_output_note(output, err);
	else
		gpf_output_add(output, stream, text->data, text->length);
	text->length = 0;
}

/*
 * The program's own streams stay as they are without us: the driver reports an assert itself, and
 * a fault is added only where a person reads along.
 */
static bool shows_event(const struct gpf_output *output, unsigned int event)
{
	return !is_stream(output) ||
	       (event == GPF_EVENT_FAULT && output->index == GPF_STDERR &&
		(gpf_client->flags & GPF_LOCAL_PREFIX || is_terminal(output)));
}

static void write_line(struct gpf_sink *sink, const struct gpf_stream *stream,
		       const struct gpf_line *line)
{
	const struct gpf_origin *origin = &line->origin;
	struct gpf_output *output = output_of(sink, origin->event || origin->to_stderr);

	if ((line->shown && is_stream(output)) ||
	    (origin->event && !shows_event(output, origin->event)))
		return;
	if (origin->event)
		start_own_line(output, stream);
	if (sink->render)
		add_scratch(output, stream, sink->render(&output->scratch, stream, line, NULL));
	else
		add_line(output, stream, origin->event && is_stream(output) ? "gpuprintf: " : "",
			 line->text, line->length);
}

static void write_lines(struct gpf_sink *sink, const struct gpf_stream *stream, const char *text,
			size_t length, unsigned int flags)
{
	struct gpf_output *output = output_of(sink, flags & GPF_SITE_STDERR);

	if (!(flags & GPF_SITE_SHOWN && is_stream(output)))
		gpf_output_add(output, stream, text, length);
}

static void write_json(struct gpf_sink *sink, const struct gpf_stream *stream,
		       const struct gpf_line *line)
{
	struct gpf_output *output = output_of(sink, false);

	add_scratch(output, stream, gpf_render_json(&output->scratch, stream, line, NULL));
}

static void write_json_loss(struct gpf_sink *sink, const struct gpf_stream *stream,
			    const struct gpf_loss *loss)
{
	struct gpf_output *output = output_of(sink, false);

	add_scratch(output, stream, gpf_render_json_loss(&output->scratch, stream, loss));
}

static void write_loss(struct gpf_sink *sink, const struct gpf_stream *stream,
		       const struct gpf_loss *loss)
{
	struct gpf_output *output = output_of(sink, false);

	start_own_line(output, stream);
	add_line(output, stream, "gpuprintf: ", loss->message, strlen(loss->message));
}

static void commit(struct gpf_sink *sink, const struct gpf_stream *stream, bool backlog)
{
	struct gpf_output *output = output_of(sink, false);

	gpf_output_flush(output);
	sink->failed = output->failed;
	/* The output has caught up without hiding anything, so there is no flood for Ctrl-C to stop. */
	if (!backlog && is_stream(output) && output->ring == (uintptr_t)stream->owner &&
	    gpf_acquire(&gpf_client->since_interrupt) != UINT32_MAX)
		gpf_forget_interrupts();
}

struct gpf_sink *gpf_local_sinks(struct gpf_sink **files)
{
	static struct gpf_local_sink sinks[GPF_OUTPUTS];
	uint32_t flags = gpf_client->flags;
	struct gpf_sink *list = NULL;

	for (unsigned int i = GPF_STREAMS + gpf_client->nfiles; i--;) {
		/* A call meant for stderr goes there in stdout's place, unless stderr gets them all. */
		unsigned int errors =
			i == GPF_STDOUT && !(flags & GPF_LOCAL_STDERR) ? GPF_STDERR : i;
		struct gpf_sink sink = {
			.loss = write_loss, .commit = commit, .next = list, .style = GPF_STYLE_PLAIN
		};

		gpf_outputs[i].index = i;
		if (i == GPF_STREAMS - 1)
			*files = list;
		if (i < GPF_STREAMS && !(flags & 1u << i))
			continue;
		if (i >= GPF_STREAMS && gpf_client->files[i - GPF_STREAMS].json) {
			sink.line = write_json;
			sink.lines = write_lines;
			sink.loss = write_json_loss;
			sink.style = GPF_STYLE_JSON;
			sink.render = gpf_render_json;
		} else if (flags & GPF_LOCAL_LINES) {
			sink.line = write_line;
			sink.lines = write_lines;
			if (flags & GPF_LOCAL_PREFIX) {
				sink.style = GPF_STYLE_PREFIX;
				sink.render = gpf_render_prefixed;
			}
		} else {
			sink.text = write_text;
			sink.event = write_line;
		}
		sinks[i] =
			(struct gpf_local_sink){ sink, { &gpf_outputs[i], &gpf_outputs[errors] } };
		list = &sinks[i].sink;
	}
	return list;
}
