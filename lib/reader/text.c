// SPDX-License-Identifier: MIT
/* The sinks of the local outputs, which the reader core calls. json.c has the JSON one's text. */
#include <stdio.h>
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

void gpf_make_prefix(char *prefix, const struct gpf_ring_info *info,
		     const struct gpf_origin *origin)
{
	static __thread time_t second = -1;
	static __thread char clock[16];
	struct timespec time = gpf_timespec(origin->time);
	char *end = prefix + GPF_PREFIX_SIZE;
	struct tm parts;

	if (time.tv_sec != second && localtime_r(&time.tv_sec, &parts)) {
		strftime(clock, sizeof(clock), "%T", &parts);
		second = time.tv_sec;
	}
	prefix += snprintf(prefix, (size_t)(end - prefix), "[%s.%06ld %s %d ", clock,
			   time.tv_nsec / 1000, info->rank < 0 ? "pid" : "rank",
			   info->rank < 0 ? gpf_client->pid : info->rank);
	if (info->api != GPF_API_HOST && info->gpu >= 0)
		prefix += snprintf(prefix, (size_t)(end - prefix), "gpu %d ", info->gpu);
	if (origin->event == GPF_EVENT_FAULT)
		snprintf(prefix, (size_t)(end - prefix), "fault] ");
	else if (origin->anonymous)
		snprintf(prefix, (size_t)(end - prefix), "%s] ", gpf_api_name(info->api));
	else if (info->api == GPF_API_HOST)
		snprintf(prefix, (size_t)(end - prefix), "host thread %u] ", origin->thread[0]);
	else
		snprintf(prefix, (size_t)(end - prefix), "block %u,%u,%u thread %u,%u,%u] ",
			 origin->block[0], origin->block[1], origin->block[2], origin->thread[0],
			 origin->thread[1], origin->thread[2]);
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
	char prefix[GPF_PREFIX_SIZE];

	if ((line->shown && is_stream(output)) ||
	    (origin->event && !shows_event(output, origin->event)))
		return;
	if (origin->event)
		start_own_line(output, stream);
	if (gpf_client->flags & GPF_LOCAL_PREFIX)
		gpf_make_prefix(prefix, &stream->info, origin);
	else
		stpcpy(prefix, origin->event && is_stream(output) ? "gpuprintf: " : "");
	add_line(output, stream, prefix, line->text, line->length);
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
		struct gpf_sink sink = { .loss = write_loss, .commit = commit, .next = list };

		gpf_outputs[i].index = i;
		if (i == GPF_STREAMS - 1)
			*files = list;
		if (i < GPF_STREAMS && !(flags & 1u << i))
			continue;
		if (i >= GPF_STREAMS && gpf_client->files[i - GPF_STREAMS].json) {
			sink.line = gpf_json_sink_line;
			sink.loss = gpf_json_sink_loss;
		} else if (flags & GPF_LOCAL_LINES) {
			sink.line = write_line;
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
