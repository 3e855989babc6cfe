// SPDX-License-Identifier: MIT
#include "base/json.h"

#include <errno.h>

#include "base/digits.h"
#include "base/escape.h"

/* Returns where the next @size bytes go, or NULL without memory. */
GPF_INLINE char *reserve(struct gpf_json *json, size_t size)
{
	struct gpf_text *text = json->text;

	if (size > text->capacity - text->length && gpf_text_reserve(text, size))
		json->failed = true;
	return json->failed ? NULL : text->data + text->length;
}

GPF_INLINE void advance(struct gpf_json *json, const char *end)
{
	json->text->length = (size_t)(end - json->text->data);
}

/* Writes the key, and returns where a value of up to @size bytes goes; or NULL. */
GPF_INLINE char *put_key(struct gpf_json *json, const char *key, size_t size)
{
	size_t length = strlen(key);
	char *out = reserve(json, strlen(",\"\":") + length + size);

	if (!out)
		return NULL;
	if (out[-1] != '{')
		*out++ = ',';
	*out++ = '"';
	return mempcpy(mempcpy(out, key, length), "\":", 2);
}

GPF_INLINE void put_number(struct gpf_json *json, const char *key, uint64_t number)
{
	char *out = put_key(json, key, GPF_UNSIGNED_ROOM);

	if (out)
		advance(json, gpf_put_unsigned(out, number));
}

struct gpf_json gpf_json_begin(struct gpf_text *text)
{
	struct gpf_json json = { text, text->length, false };

	json.failed = gpf_text_append(text, "{", 1);
	return json;
}

int gpf_json_end(struct gpf_json *json)
{
	gpf_json_close(json);
	if (!json->failed)
		return 0;
	json->text->length = json->start;
	return -ENOMEM;
}

void gpf_json_open(struct gpf_json *json, const char *key)
{
	gpf_json_literal(json, key, "{");
}

void gpf_json_close(struct gpf_json *json)
{
	json->failed |= gpf_text_append(json->text, "}", 1) != 0;
}

void gpf_json_string(struct gpf_json *json, const char *key, const char *text, size_t length)
{
	char *out = put_key(json, key, length * GPF_ESCAPE_JSON_FACTOR + 2);

	if (!out)
		return;
	*out++ = '"';
	out = gpf_escape_json(out, text, length);
	*out++ = '"';
	advance(json, out);
}

void gpf_json_text(struct gpf_json *json, const char *key, const char *text)
{
	if (*text)
		gpf_json_string(json, key, text, strlen(text));
}

void gpf_json_number(struct gpf_json *json, const char *key, uint64_t number)
{
	put_number(json, key, number);
}

void gpf_json_known(struct gpf_json *json, const char *key, int64_t number)
{
	if (number >= 0)
		gpf_json_number(json, key, (uint64_t)number);
}

void gpf_json_triple(struct gpf_json *json, const char *key, const uint32_t xyz[3])
{
	char *out = put_key(json, key, GPF_TRIPLE_ROOM + 2);

	if (!out)
		return;
	*out++ = '[';
	out = gpf_put_triple(out, xyz, ',');
	*out++ = ']';
	advance(json, out);
}

void gpf_json_literal(struct gpf_json *json, const char *key, const char *value)
{
	char *out = put_key(json, key, strlen(value) + 1);

	if (out)
		advance(json, stpcpy(out, value));
}

void gpf_json_origin(struct gpf_json *json, const struct gpf_origin *origin, unsigned int skip)
{
	gpf_for_each_field(field) {
		uint64_t value = gpf_origin_get(origin, field);

		if (field->flags & (skip | (origin->anonymous ? GPF_ORIGIN_OF_THREAD : 0)))
			continue;
		switch (field->type) {
		case GPF_ORIGIN_NUMBER:
			if (value || !(field->flags & GPF_ORIGIN_OPTIONAL))
				put_number(json, field->key, value);
			break;
		case GPF_ORIGIN_FLAG:
			if (value)
				gpf_json_literal(json, field->key, "true");
			break;
		case GPF_ORIGIN_EVENT:
			gpf_json_text(json, field->key, gpf_event_name(value));
			break;
		case GPF_ORIGIN_TRIPLE:
			if (gpf_has_coordinates(origin))
				gpf_json_triple(json, field->key, gpf_origin_at(origin, field));
			break;
		case GPF_ORIGIN_NAME:
			gpf_json_text(json, field->key, *gpf_origin_name(origin, field));
		}
	}
}
