// SPDX-License-Identifier: MIT
/* The sink for stdout, stderr and text files: the calls' bytes, or whole lines. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/util.h"
#include "local/local.h"

struct text_sink {
	struct gpf_sink sink;
	struct gpf_output *outputs[2]; /* by to_stderr */
};

static struct gpf_output *output_of(struct gpf_sink *sink, bool to_stderr)
{
	return ((struct text_sink *)sink)->outputs[to_stderr];
}

static void write_calls(struct gpf_sink *sink, const struct gpf_calls *calls)
{
	gpf_output_write(output_of(sink, calls->to_stderr), calls);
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
	if (info->api == GPF_API_HOST)
		snprintf(prefix + used, size - (size_t)used, "host thread %u] ", origin->thread[0]);
	else
		snprintf(prefix + used, size - (size_t)used, "block %u,%u,%u thread %u,%u,%u] ",
			 origin->block[0], origin->block[1], origin->block[2], origin->thread[0],
			 origin->thread[1], origin->thread[2]);
}

static void write_line(struct gpf_sink *sink, const struct gpf_stream *stream,
		       const struct gpf_line *line)
{
	char prefix[192];

	prefix[0] = '\0';
	if (gpf_client.flags & GPF_LOCAL_PREFIX)
		make_prefix(prefix, sizeof(prefix), stream, &line->origin);
	gpf_output_line(output_of(sink, line->origin.to_stderr), prefix, line->text, line->length);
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
