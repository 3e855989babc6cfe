/* SPDX-License-Identifier: MIT */
/*
 * Writes JSON objects, for the JSON sink and the gpuprintf command. It uses no locale and no
 * static memory. Running out of memory is remembered, and gpf_json_end() reports it.
 *
 * Keys are written as they are, so they must need no escaping.
 */
#ifndef GPF_BASE_JSON_H
#define GPF_BASE_JSON_H

#include "base/origin.h"
#include "base/stencil.h"
#include "base/text.h"

struct gpf_json {
	struct gpf_text *text;
	size_t start;
	bool failed;
	struct gpf_stencil *stencil; /* if set, gets the holes of the message and the origin */
};

/* Starts an object at the end of @text. */
static inline struct gpf_json gpf_json_begin(struct gpf_text *text)
{
	struct gpf_json json = { text, text->length, gpf_text_reserve(text, 1) != 0, NULL };

	if (!json.failed)
		text->data[text->length++] = '{';
	return json;
}

/* Ends it. Returns 0, or -ENOMEM having taken the whole object out of the text again. */
int gpf_json_end(struct gpf_json *json);
/* The same, with a newline after it. */
int gpf_json_end_line(struct gpf_json *json);

/* Members added between these two go into a nested object. */
void gpf_json_open(struct gpf_json *json, const char *key);
void gpf_json_close(struct gpf_json *json);

/* Takes any bytes. One that is not UTF-8 becomes the four characters \xNN. */
void gpf_json_string(struct gpf_json *json, const char *key, const char *text, size_t length);
/* Likewise, but leaves the key out if @text is empty. */
void gpf_json_text(struct gpf_json *json, const char *key, const char *text);
void gpf_json_number(struct gpf_json *json, const char *key, uint64_t number);
/* Leaves the key out if @number is negative. */
void gpf_json_known(struct gpf_json *json, const char *key, int64_t number);
void gpf_json_triple(struct gpf_json *json, const char *key, const uint32_t xyz[3]);
/* @value is JSON already. */
void gpf_json_literal(struct gpf_json *json, const char *key, const char *value);
/* Adds JSON as it is: the rest of a value, or members that were written for another object. */
void gpf_json_members(struct gpf_json *json, const char *members, size_t length);
/* Adds a line's text, under "message". */
void gpf_json_message(struct gpf_json *json, const char *text, size_t length);
/* Adds the fields of @origin, but for those with one of the GPF_ORIGIN_* flags in @skip. */
void gpf_json_origin(struct gpf_json *json, const struct gpf_origin *origin, unsigned int skip);

#endif
