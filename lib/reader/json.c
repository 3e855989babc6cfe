// SPDX-License-Identifier: MIT
/* The text of a json: output, for the sinks in text.c. docs/output.md lists the keys. */
#include "base/json.h"
#include "base/util.h"
#include "reader/output.h"

static void add_labels(struct gpf_json *json, struct gpf_page *page,
		       const struct gpf_stream *stream)
{
	const struct gpf_ring_info *info = &stream->info;
	size_t start = page->text.length;

	if (page->labels_length && page->owner == stream->owner) {
		gpf_json_members(json, page->labels, page->labels_length);
		return;
	}
	gpf_json_number(json, "pid", (uint64_t)gpf_client->pid);
	gpf_json_text(json, "command", gpf_client->command);
	gpf_json_text(json, "host", gpf_client->host);
	gpf_json_text(json, "api", gpf_api_name(info->api));
	gpf_json_known(json, "gpu", info->gpu);
	gpf_json_text(json, "device", info->device);
	gpf_json_text(json, "job", info->job);
	gpf_json_known(json, "rank", info->rank);
	if (json->failed || page->text.length - start > sizeof(page->labels))
		return;
	page->owner = stream->owner;
	page->labels_length = page->text.length - start;
	memcpy(page->labels, page->text.data + start, page->labels_length);
}

static void add_values(struct gpf_json *json, const struct gpf_json_call *values)
{
	size_t start;

	gpf_json_literal(json, "format", "\"");
	gpf_json_members(json, values->format, values->format_length);
	gpf_json_members(json, "\"", 1);
	gpf_json_literal(json, "args", "[");
	start = json->text->length;
	gpf_json_members(json, values->args, values->args_length);
	gpf_add_hole(json->stencil,
		     (struct gpf_hole){ start, json->text->length, GPF_HOLE_ARGS, 0 });
	gpf_json_members(json, "]", 1);
}

int gpf_render_json(struct gpf_page *page, const struct gpf_stream *stream,
		    const struct gpf_line *line, struct gpf_stencil *stencil)
{
	struct gpf_json json = gpf_json_begin(&page->text);

	json.stencil = stencil;
	gpf_json_message(&json, line->text, line->length);
	add_labels(&json, page, stream);
	gpf_json_origin(&json, &line->origin, 0);
	if (line->values.format)
		add_values(&json, &line->values);
	return gpf_json_end_line(&json);
}

int gpf_render_json_loss(struct gpf_page *page, const struct gpf_stream *stream,
			 const struct gpf_loss *loss)
{
	struct gpf_json json = gpf_json_begin(&page->text);

	gpf_json_message(&json, loss->message, strlen(loss->message));
	add_labels(&json, page, stream);
	gpf_json_text(&json, "loss", loss->name);
	gpf_json_number(&json, "count", loss->count);
	return gpf_json_end_line(&json);
}
