// SPDX-License-Identifier: MIT
/* The sink for stdout, stderr and text files: the calls' bytes, or whole lines. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "local/local.h"

struct text_sink {
	struct gpf_sink sink;
	struct gpf_output *outputs[2]; /* by to_stderr */
};

static struct gpf_output *output_of(struct gpf_sink *sink, bool to_stderr)
{
	return ((struct text_sink *)sink)->outputs[to_stderr];
}

/*
 * Where an event goes, or NULL. The program's own streams stay as they are without us: the
 * driver reports an assert itself, and a fault is added only where a person reads along.
 */
static struct gpf_output *output_for_event(struct gpf_sink *sink, unsigned int event)
{
	/* With both streams as outputs, only one of their sinks has stderr here. */
	struct gpf_output *output = output_of(sink, true);

	if (!gpf_is_stream(output))
		return output;
	if (event != GPF_EVENT_FAULT || output != &gpf_streams[1])
		return NULL;
	gpf_update_streams();
	return gpf_client.flags & GPF_LOCAL_PREFIX || isatty(output->fd) ? output : NULL;
}

/* Each call becomes a line of its own, whatever comes before and after it. */
static void write_events(struct gpf_output *output, const struct gpf_calls *calls)
{
	const char *prefix = gpf_is_stream(output) ? "gpuprintf: " : "";
	uint32_t start = calls->start;

	gpf_output_flush(output);
	if ((output->mid_line && !output->torn) ||
	    (gpf_is_stream(output) && gpf_streams[0].mid_line && isatty(gpf_streams[0].fd)))
		gpf_output_line(output, "", "", 0);
	for (size_t i = 0; i < calls->count; start = calls->ends[i++]) {
		size_t length = calls->ends[i] - start;

		if (length)
			gpf_output_line(output, prefix, calls->text + start,
					length - (calls->text[start + length - 1] == '\n'));
	}
	gpf_output_flush(output);
}

static void write_calls(struct gpf_sink *sink, const struct gpf_calls *calls)
{
	struct gpf_output *output;

	if (!calls->event)
		gpf_output_write(output_of(sink, calls->to_stderr), calls);
	else if ((output = output_for_event(sink, calls->event)))
		write_events(output, calls);
}

/* "[12:00:01.000123 rank 3 gpu 0 block 7,0,0 thread 31,0,0] " */
static void make_prefix(char *prefix, size_t size, const struct gpf_stream *stream,
			const struct gpf_origin *origin)
{
	static time_t second = -1;
	static char clock[16];
	const struct gpf_ring_info *info = &stream->info;
	struct timespec time = gpf_timespec(origin->time);
	struct tm parts;
	int used;

	if (time.tv_sec != second && localtime_r(&time.tv_sec, &parts)) {
		strftime(clock, sizeof(clock), "%T", &parts);
		second = time.tv_sec;
	}
	used = snprintf(prefix, size, "[%s.%06ld %s %d ", clock, time.tv_nsec / 1000,
			info->rank < 0 ? "pid" : "rank",
			info->rank < 0 ? gpf_client.pid : info->rank);
	if (info->api != GPF_API_HOST && info->gpu >= 0)
		used += snprintf(prefix + used, size - (size_t)used, "gpu %d ", info->gpu);
	if (origin->event == GPF_EVENT_FAULT)
		snprintf(prefix + used, size - (size_t)used, "fault] ");
	else if (info->api == GPF_API_HOST)
		snprintf(prefix + used, size - (size_t)used, "host thread %u] ", origin->thread[0]);
	else
		snprintf(prefix + used, size - (size_t)used, "block %u,%u,%u thread %u,%u,%u] ",
			 origin->block[0], origin->block[1], origin->block[2], origin->thread[0],
			 origin->thread[1], origin->thread[2]);
}

static void write_line(struct gpf_sink *sink, const struct gpf_stream *stream,
		       const struct gpf_line *line)
{
	const struct gpf_origin *origin = &line->origin;
	struct gpf_output *output = origin->event ? output_for_event(sink, origin->event) :
						    output_of(sink, origin->to_stderr);
	char prefix[192];

	if (!output)
		return;
	prefix[0] = '\0';
	if (origin->event && gpf_is_stream(output)) {
		/* The lines before it may be bound for the same terminal. */
		gpf_output_flush(&gpf_streams[0]);
		strcpy(prefix, "gpuprintf: ");
	}
	if (gpf_client.flags & GPF_LOCAL_PREFIX)
		make_prefix(prefix, sizeof(prefix), stream, origin);
	gpf_output_line(output, prefix, line->text, line->length);
}

static void write_loss(struct gpf_sink *sink, const struct gpf_stream *stream,
		       const struct gpf_loss *loss)
{
	struct gpf_output *output = output_of(sink, false);

	(void)stream;
	gpf_output_flush(output);
	gpf_output_line(output, output->mid_line ? "\ngpuprintf: " : "gpuprintf: ", loss->message,
			strlen(loss->message));
}

static void commit(struct gpf_sink *sink, const struct gpf_stream *stream, bool backlog)
{
	(void)stream;
	(void)backlog;
	gpf_output_flush(output_of(sink, false));
	gpf_output_flush(output_of(sink, true));
	sink->failed = output_of(sink, false)->failing;
}

struct gpf_sink *gpf_text_sink(struct gpf_output *output, struct gpf_output *errors)
{
	struct text_sink *text = malloc(sizeof(*text));

	if (!text)
		return NULL;
	*text = (struct text_sink){ { .loss = write_loss, .commit = commit }, { output, errors } };
	if (gpf_client.flags & GPF_LOCAL_LINES)
		text->sink.line = write_line;
	else
		text->sink.calls = write_calls;
	return &text->sink;
}
