// SPDX-License-Identifier: MIT
/* The JSON sink: one object a line. docs/output.md lists the keys, which are a stored format. */
#include <stdlib.h>

#include "base/json.h"
#include "base/util.h"
#include "local/local.h"

struct json_sink {
	struct gpf_sink sink;
	struct gpf_output *output;
	struct gpf_text text; /* the object being written */
};

static struct gpf_json begin_object(struct gpf_sink *sink, const struct gpf_stream *stream,
				    const char *message, size_t length)
{
	struct gpf_json json = gpf_json_begin(&((struct json_sink *)sink)->text);
	const struct gpf_ring_info *info = &stream->info;

	gpf_json_string(&json, "message", message, length);
	gpf_json_number(&json, "pid", (uint64_t)gpf_client.pid);
	gpf_json_text(&json, "command", gpf_client.command);
	gpf_json_text(&json, "api", gpf_api_name(info->api));
	gpf_json_known(&json, "gpu", info->gpu);
	gpf_json_text(&json, "device", info->device);
	gpf_json_text(&json, "job", info->job);
	gpf_json_known(&json, "rank", info->rank);
	return json;
}

static void end_object(struct gpf_sink *sink, struct gpf_json *json)
{
	struct gpf_output *output = ((struct json_sink *)sink)->output;

	if (gpf_json_end(json)) {
		gpf_warn_once("out of memory; %s is missing lines", output->name);
		output->failing = true;
		return;
	}
	gpf_output_line(output, "", json->text->data, json->text->length);
	json->text->length = 0;
}

static void write_line(struct gpf_sink *sink, const struct gpf_stream *stream,
		       const struct gpf_line *line)
{
	struct gpf_json json = begin_object(sink, stream, line->text, line->length);

	gpf_json_origin(&json, &line->origin, 0);
	end_object(sink, &json);
}

static void write_loss(struct gpf_sink *sink, const struct gpf_stream *stream,
		       const struct gpf_loss *loss)
{
	struct gpf_json json = begin_object(sink, stream, loss->message, strlen(loss->message));

	gpf_json_text(&json, "loss", loss->name);
	gpf_json_number(&json, "count", loss->count);
	end_object(sink, &json);
}

static void commit(struct gpf_sink *sink, const struct gpf_stream *stream, bool backlog)
{
	struct gpf_output *output = ((struct json_sink *)sink)->output;

	(void)stream;
	(void)backlog;
	gpf_output_flush(output);
	sink->failed = output->failing;
}

struct gpf_sink *gpf_json_sink(struct gpf_output *output)
{
	struct json_sink *json = malloc(sizeof(*json));

	if (!json)
		return NULL;
	*json = (struct json_sink){ { .line = write_line, .loss = write_loss, .commit = commit },
				    .output = output };
	return &json->sink;
}
