// SPDX-License-Identifier: MIT
/* The text of a json: output, for the sinks in text.c. docs/output.md lists the keys. */
#include "base/json.h"
#include "base/util.h"
#include "reader/output.h"

static struct gpf_json begin_object(struct gpf_sink *sink, const struct gpf_stream *stream,
				    const char *message, size_t length)
{
	struct gpf_json json =
		gpf_json_begin(&((struct gpf_local_sink *)sink)->outputs[0]->scratch);
	const struct gpf_ring_info *info = &stream->info;

	gpf_json_string(&json, "message", message, length);
	gpf_json_number(&json, "pid", (uint64_t)gpf_client->pid);
	gpf_json_text(&json, "command", gpf_client->command);
	gpf_json_text(&json, "api", gpf_api_name(info->api));
	gpf_json_known(&json, "gpu", info->gpu);
	gpf_json_text(&json, "device", info->device);
	gpf_json_text(&json, "job", info->job);
	gpf_json_known(&json, "rank", info->rank);
	return json;
}

static void end_object(struct gpf_sink *sink, const struct gpf_stream *stream,
		       struct gpf_json *json)
{
	struct gpf_output *output = ((struct gpf_local_sink *)sink)->outputs[0];

	if (gpf_json_end(json) || gpf_text_append(json->text, "\n", 1))
		gpf_output_note(output, -ENOMEM);
	else
		gpf_output_add(output, stream, json->text->data, json->text->length);
	json->text->length = 0;
}

void gpf_json_sink_line(struct gpf_sink *sink, const struct gpf_stream *stream,
			const struct gpf_line *line)
{
	struct gpf_json json = begin_object(sink, stream, line->text, line->length);

	gpf_json_origin(&json, &line->origin, 0);
	end_object(sink, stream, &json);
}

void gpf_json_sink_loss(struct gpf_sink *sink, const struct gpf_stream *stream,
			const struct gpf_loss *loss)
{
	struct gpf_json json = begin_object(sink, stream, loss->message, strlen(loss->message));

	gpf_json_text(&json, "loss", loss->name);
	gpf_json_number(&json, "count", loss->count);
	end_object(sink, stream, &json);
}
