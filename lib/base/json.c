// SPDX-License-Identifier: MIT
#include "base/json.h"

#include <errno.h>

#include "base/digits.h"
#include "base/escape.h"

/* A comma, quotes and a colon. */
#define KEY_ROOM 4

/* Returns where the next @size bytes go, or NULL without memory. */
GPF_INLINE char *reserve(struct gpf_json *json, size_t size)
{
	struct gpf_text *text = json->text;

	if (gpf_text_reserve(text, size))
		json->failed = true;
	return json->failed ? NULL : text->data + text->length;
}

GPF_INLINE size_t offset_of(const struct gpf_json *json, const char *at)
{
	return (size_t)(at - json->text->data);
}

GPF_INLINE void advance(struct gpf_json *json, const char *end)
{
	json->text->length = offset_of(json, end);
}

GPF_INLINE void add_bytes(struct gpf_json *json, const char *bytes, size_t length)
{
	char *out = reserve(json, length);

	if (out)
		advance(json, mempcpy(out, bytes, length));
}

GPF_INLINE char *put_key(char *out, const char *key, bool first)
{
	*out = ',';
	out += !first;
	*out++ = '"';
	return mempcpy(mempcpy(out, key, strlen(key)), "\":", 2);
}

GPF_INLINE char *put_string(char *out, const char *text, size_t length)
{
	*out++ = '"';
	out = gpf_escape_json(out, text, length);
	*out++ = '"';
	return out;
}

GPF_INLINE char *put_triple(char *out, const uint32_t xyz[3])
{
	*out++ = '[';
	out = gpf_put_triple(out, xyz, ',');
	*out++ = ']';
	return out;
}

/* Writes the key, and returns where a value of up to @size bytes goes; or NULL. */
GPF_INLINE char *add_key(struct gpf_json *json, const char *key, size_t size)
{
	char *out = reserve(json, KEY_ROOM + strlen(key) + size);

	return out ? put_key(out, key, out[-1] == '{') : NULL;
}

/* Returns where the value starts, or NULL. */
GPF_INLINE char *add_string(struct gpf_json *json, const char *key, const char *text, size_t length)
{
	char *out = add_key(json, key, length * GPF_ESCAPE_JSON_FACTOR + 2);

	if (out)
		advance(json, put_string(out, text, length));
	return out;
}

GPF_INLINE int end_with(struct gpf_json *json, const char *end)
{
	add_bytes(json, end, strlen(end));
	if (!json->failed)
		return 0;
	json->text->length = json->start;
	return -ENOMEM;
}

int gpf_json_end(struct gpf_json *json)
{
	return end_with(json, "}");
}

int gpf_json_end_line(struct gpf_json *json)
{
	return end_with(json, "}\n");
}

void gpf_json_open(struct gpf_json *json, const char *key)
{
	gpf_json_literal(json, key, "{");
}

void gpf_json_close(struct gpf_json *json)
{
	add_bytes(json, "}", 1);
}

void gpf_json_string(struct gpf_json *json, const char *key, const char *text, size_t length)
{
	add_string(json, key, text, length);
}

void gpf_json_text(struct gpf_json *json, const char *key, const char *text)
{
	if (*text)
		gpf_json_string(json, key, text, strlen(text));
}

void gpf_json_number(struct gpf_json *json, const char *key, uint64_t number)
{
	char *out = add_key(json, key, GPF_UNSIGNED_ROOM);

	if (out)
		advance(json, gpf_put_unsigned(out, number));
}

void gpf_json_known(struct gpf_json *json, const char *key, int64_t number)
{
	if (number >= 0)
		gpf_json_number(json, key, (uint64_t)number);
}

void gpf_json_triple(struct gpf_json *json, const char *key, const uint32_t xyz[3])
{
	char *out = add_key(json, key, GPF_TRIPLE_ROOM + 2);

	if (out)
		advance(json, put_triple(out, xyz));
}

void gpf_json_literal(struct gpf_json *json, const char *key, const char *value)
{
	char *out = add_key(json, key, strlen(value) + 1);

	if (out)
		advance(json, stpcpy(out, value));
}

void gpf_json_members(struct gpf_json *json, const char *members, size_t length)
{
	add_bytes(json, members, length);
}

void gpf_json_message(struct gpf_json *json, const char *text, size_t length)
{
	const char *value = add_string(json, "message", text, length);

	if (value)
		gpf_add_hole(json->stencil,
			     (struct gpf_hole){ offset_of(json, value + 1), json->text->length - 1,
						GPF_HOLE_JSON_TEXT, 0 });
}

GPF_INLINE bool has_field(const struct gpf_origin *origin, const struct gpf_origin_field *field)
{
	switch (field->type) {
	case GPF_ORIGIN_NUMBER:
		if (field->flags & GPF_ORIGIN_OF_DRIVER)
			return gpf_is_from_driver(origin);
		return gpf_origin_get(origin, field) || !(field->flags & GPF_ORIGIN_OPTIONAL);
	case GPF_ORIGIN_EVENT:
	case GPF_ORIGIN_STAGE:
		return gpf_origin_get(origin, field) && *gpf_origin_word(origin, field);
	case GPF_ORIGIN_TRIPLE:
		return gpf_has_coordinates(origin);
	case GPF_ORIGIN_NAME:
		return **gpf_origin_name(origin, field);
	default:
		return gpf_origin_get(origin, field);
	}
}

/* @lengths are those of the names. */
GPF_INLINE char *put_field(char *out, const struct gpf_origin *origin,
			   const struct gpf_origin_field *field, const size_t *lengths)
{
	uint64_t value = gpf_origin_get(origin, field);

	switch (field->type) {
	case GPF_ORIGIN_NUMBER:
		return gpf_put_short(out, value);
	case GPF_ORIGIN_EVENT:
	case GPF_ORIGIN_STAGE:
		return put_string(out, gpf_origin_word(origin, field),
				  strlen(gpf_origin_word(origin, field)));
	case GPF_ORIGIN_TRIPLE:
		return put_triple(out, gpf_origin_at(origin, field));
	case GPF_ORIGIN_NAME:
		return put_string(out, *gpf_origin_name(origin, field), lengths[field->list]);
	default:
		return mempcpy(out, "true", strlen("true"));
	}
}

void gpf_json_origin(struct gpf_json *json, const struct gpf_origin *origin, unsigned int skip)
{
	size_t room = 0, lengths[GPF_LISTS];
	char *out;
	bool first;

	gpf_for_each_field(field)
		room += KEY_ROOM + strlen(field->key) + GPF_TRIPLE_ROOM + 2;
	gpf_for_each_name(field) {
		lengths[field->list] = strlen(*gpf_origin_name(origin, field));
		room += lengths[field->list] * GPF_ESCAPE_JSON_FACTOR;
	}
	out = reserve(json, room);
	if (!out)
		return;
	first = out[-1] == '{';
	skip |= origin->anonymous ? GPF_ORIGIN_OF_THREAD : 0;
	gpf_for_each_field(field) {
		bool bracket = field->type == GPF_ORIGIN_TRIPLE;
		char *value;

		if (field->flags & skip || !has_field(origin, field))
			continue;
		value = put_key(out, field->key, first);
		out = put_field(value, origin, field, lengths);
		first = false;
		if (field->flags & GPF_ORIGIN_OF_LINE)
			gpf_add_hole(json->stencil,
				     (struct gpf_hole){ offset_of(json, value + bracket),
							offset_of(json, out - bracket),
							bracket ? GPF_HOLE_TRIPLE : GPF_HOLE_NUMBER,
							field->offset });
	}
	advance(json, out);
}
