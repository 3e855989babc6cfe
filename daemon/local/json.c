// SPDX-License-Identifier: MIT
/* The JSON sink: one object a line. docs/output.md lists the keys, which are a stored format. */
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/util.h"
#include "local/local.h"

struct json_sink {
	struct gpf_sink sink;
	struct gpf_output *output;
};

/* JSON cannot hold bytes that are not UTF-8, so each of those becomes the text \xNN. */
static struct json_object *new_text(const char *text, size_t length)
{
	static char clean[4 * GPF_MAX_LINE + 1];
	const char *end = text + length;
	char *out = clean;

	while (text < end) {
		mbstate_t state = { 0 };
		wchar_t code = 0;
		size_t n = *text & 0x80 ? mbrtowc(&code, text, (size_t)(end - text), &state) : 1;

		if (n > 4 || code > 0x10ffff) {
			out += sprintf(out, "\\x%02x", (unsigned char)*text++);
			continue;
		}
		while (n--)
			*out++ = *text++;
	}
	return json_object_new_string_len(clean, (int)(out - clean));
}

static void add(struct json_object *object, const char *key, struct json_object *value)
{
	json_object_object_add_ex(object, key, value,
				  JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT);
}

static void add_text(struct json_object *object, const char *key, const char *text)
{
	if (*text)
		add(object, key, new_text(text, strlen(text)));
}

static void add_number(struct json_object *object, const char *key, uint64_t number)
{
	add(object, key, json_object_new_uint64(number));
}

static void add_xyz(struct json_object *object, const char *key, const uint32_t *xyz)
{
	struct json_object *array = json_object_new_array_ext(3);

	for (int axis = 0; array && axis < 3; axis++)
		json_object_array_add(array, json_object_new_uint64(xyz[axis]));
	add(object, key, array);
}

static struct json_object *new_entry(const struct gpf_stream *stream, const char *text,
				     size_t length)
{
	const struct gpf_ring_info *info = &stream->info;
	struct json_object *object = json_object_new_object();

	/* The library starts a new reader, which goes on from the cursor. */
	if (!object)
		exit(EXIT_FAILURE);
	add(object, "message", new_text(text, length));
	add_number(object, "pid", (uint64_t)gpf_client.pid);
	add_text(object, "command", gpf_client.command);
	add_text(object, "api", gpf_api_name(info->api));
	if (info->gpu >= 0)
		add_number(object, "gpu", (uint64_t)info->gpu);
	add_text(object, "device", info->device);
	add_text(object, "job", info->job);
	if (info->rank >= 0)
		add_number(object, "rank", (uint64_t)info->rank);
	return object;
}

static void put_entry(struct gpf_sink *sink, struct json_object *object)
{
	size_t length;
	const char *text = json_object_to_json_string_length(
		object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &length);

	if (!text)
		exit(EXIT_FAILURE);
	gpf_output_line(((struct json_sink *)sink)->output, "", text, length);
	json_object_put(object);
}

static void write_line(struct gpf_sink *sink, const struct gpf_stream *stream,
		       const struct gpf_line *line)
{
	struct json_object *object = new_entry(stream, line->text, line->length);
	const struct gpf_origin *origin = &line->origin;

	add_number(object, "time", origin->time);
	add_number(object, "priority", origin->level);
	add_text(object, "event", gpf_event_name(origin->event));
	add_text(object, "kernel", origin->kernel);
	if (origin->event != GPF_EVENT_FAULT) {
		add_xyz(object, "block", origin->block);
		add_xyz(object, "thread", origin->thread);
	}
	add_number(object, "launch", origin->launch);
	add_number(object, "position", origin->pos);
	add_number(object, "lane", origin->lane);
	add_number(object, "part", origin->part);
	add_text(object, "file", origin->file);
	if (origin->line)
		add_number(object, "line", origin->line);
	if (line->unfinished)
		add(object, "unfinished", json_object_new_boolean(1));
	put_entry(sink, object);
}

static void write_loss(struct gpf_sink *sink, const struct gpf_stream *stream,
		       const struct gpf_loss *loss)
{
	struct json_object *object = new_entry(stream, loss->message, strlen(loss->message));

	add_text(object, "loss", loss->name);
	add_number(object, "count", loss->count);
	put_entry(sink, object);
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
				    output };
	return &json->sink;
}
