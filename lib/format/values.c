// SPDX-License-Identifier: MIT
/* Writes a call's format and arguments as JSON. docs/output.md says how each type looks. */
#include <errno.h>
#include <math.h>

#include "base/escape.h"
#include "base/util.h"
#include "decimal.h"
#include "program.h"

/* The widest vector that a type's byte can name, with its brackets and commas. */
#define ARGUMENT_ROOM (128 * 32 + GPF_EXPANDED_ROOM)

static char *put_float(char *p, double value)
{
	uint64_t bits = GPF_LOAD(uint64_t, &value);

	if (isnan(value))
		return stpcpy(p, "\"NaN\"");
	if (isinf(value))
		return stpcpy(p, value < 0 ? "\"-Infinity\"" : "\"Infinity\"");
	*p = '-';
	return gpf_put_exact(p + (bits >> 63), bits);
}

static bool spells(const char *text, size_t length, const char *word)
{
	return length == strlen(word) && !memcmp(text, word, length);
}

static char *put_string(char *p, const char *text, size_t length)
{
	*p++ = '"';
	/* An escape keeps the string "NaN" apart from the float, for readers that look at the bytes. */
	if (spells(text, length, "NaN") || spells(text, length, "Infinity") ||
	    spells(text, length, "-Infinity")) {
		p = stpcpy(p, *text == 'N' ? "\\u004e" : *text == 'I' ? "\\u0049" : "\\u002d");
		text++;
		length--;
	}
	p = gpf_escape_json(p, text, length);
	*p++ = '"';
	return p;
}

GPF_INLINE char *put_scalar(char *p, const char *cell, unsigned int kind)
{
	if (kind <= GPF_ARG_I64)
		return gpf_put_signed(p, (int64_t)gpf_load_integer(cell, kind));
	if (kind <= GPF_ARG_U64 || kind == GPF_ARG_PTR)
		return gpf_put_unsigned(p, gpf_load_integer(cell, kind));
	if (gpf_kind_is_float(kind))
		return put_float(p, gpf_load_float(cell, kind));
	return stpcpy(p, "null");
}

static char *put_vector(char *p, const char *cell, uint8_t type)
{
	unsigned int kind = GPF_ARG_KIND(type);

	for (unsigned int i = 0; i < GPF_ARG_WIDTH(type); i++, cell += GPF_CELL_SIZE(kind)) {
		*p++ = i ? ',' : '[';
		p = put_scalar(p, cell, kind);
	}
	*p++ = ']';
	return p;
}

/* A call's strings are cut at the same length as its text. */
static int add_call(const struct gpf_body *body, size_t lane, struct gpf_text *out)
{
	const struct gpf_format *format = body->format;
	size_t room = GPF_MAX_TEXT;

	for (unsigned int i = 0; i < format->nargs; i++) {
		const char *cell = body->data + body->columns[i] + lane * format->cell_sizes[i];
		uint8_t type = format->types[i];
		struct gpf_string string = { 0, GPF_STRING_NULL };
		size_t length = 0;
		char *p;

		if (type == GPF_ARG_STR)
			string = GPF_LOAD(struct gpf_string, cell);
		if (string.length != GPF_STRING_NULL)
			length = gpf_clamp(string.length & ~GPF_STRING_CUT, 0, room);
		if (gpf_text_reserve(out, ARGUMENT_ROOM + length * GPF_ESCAPE_JSON_FACTOR))
			return -ENOMEM;
		room -= length;
		p = out->data + out->length;
		*p = ',';
		p += !!i;
		if (string.length != GPF_STRING_NULL &&
		    (!length || string.offset + (uint64_t)length <= body->size))
			p = put_string(p, body->data + (length ? string.offset : 0), length);
		else if (GPF_ARG_WIDTH(type) > 1)
			p = put_vector(p, cell, type);
		else
			p = put_scalar(p, cell, type);
		out->length = (size_t)(p - out->data);
	}
	return 0;
}

int gpf_format_values(const struct gpf_format *format, const void *data, size_t size,
		      unsigned int lanes, struct gpf_text *out, uint32_t *format_end,
		      uint32_t *ends)
{
	uint32_t columns[GPF_MAX_ARGS + 1];
	const struct gpf_body body = { format, data, size, columns };

	gpf_find_columns(format, lanes, columns);
	if (gpf_text_reserve(out, (size_t)format->source_length * GPF_ESCAPE_JSON_FACTOR + 1))
		return -ENOMEM;
	out->length =
		(size_t)(gpf_escape_json(out->data + out->length, format->pool + format->source,
					 format->source_length) -
			 out->data);
	*format_end = (uint32_t)out->length;
	for (size_t lane = 0; lane < lanes; lane++) {
		if (add_call(&body, lane, out))
			return -ENOMEM;
		ends[lane] = (uint32_t)out->length;
	}
	return 0;
}
