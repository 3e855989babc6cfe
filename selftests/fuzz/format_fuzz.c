// SPDX-License-Identifier: MIT
/*
 * Input: lanes, flags, a count and that many types, a format up to a NUL, and
 * the body. Each lane's text must be bounded, and be the same as it is alone.
 * A shader's must end a line.
 */
#include <stdlib.h>
#include <string.h>

#include "format/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct input {
	unsigned int lanes, nargs;
	const uint8_t *types, *body;
	size_t size;
};

/* Moves the lane's cells to the front. Strings stay where they were, further back. */
static void check_alone(const struct gpf_format *format, const struct input *in, size_t lane,
			const char *expected, size_t length)
{
	static struct gpf_text body, out;
	const uint8_t *column = in->body;
	uint32_t shift = 0, end;

	for (unsigned int i = 0; i < in->nargs; i++)
		shift += GPF_COLUMN_SIZE(in->types[i], 1);
	body.length = 0;
	for (unsigned int i = 0; i < in->nargs; i++) {
		size_t size = GPF_CELL_SIZE(in->types[i]), at = body.length;

		gpf_text_append(&body, column + lane * size, size);
		gpf_text_append(&body, "padding", -size % 8);
		if (in->types[i] == GPF_ARG_STR)
			((struct gpf_string *)(body.data + at))->offset += shift;
		column += GPF_COLUMN_SIZE(in->types[i], in->lanes);
	}
	gpf_text_append(&body, in->body, in->size);

	out.length = 0;
	if (gpf_format_run(format, body.data ?: "", body.length, 1, &out, &end) || end != length ||
	    memcmp(out.data, expected, length) != 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct gpf_text out = {};
	uint32_t ends[GPF_MAX_LANES], start = 0;
	struct gpf_format *format;
	struct input in;
	const char *text;
	size_t length;
	uint32_t flags;

	if (size < 3 || data[2] > GPF_MAX_ARGS || size - 3 < data[2])
		return 0;
	in = (struct input){ data[0] % GPF_MAX_LANES + 1, data[2], data + 3, NULL, 0 };
	text = (const char *)in.types + in.nargs;
	size -= 3 + in.nargs;
	length = strnlen(text, size);
	in.body = (const uint8_t *)text + length + (length < size);
	in.size = size - length - (length < size);

	/* The formatter has no use for a caller, so that bit asks for a shader's grammar. */
	flags = data[1] |
		(data[1] & GPF_SITE_CALLER ? GPF_STAGE_COMPUTE << GPF_SITE_STAGE_SHIFT : 0);
	format = gpf_format_compile(text, length, in.types, in.nargs, flags);
	if (!gpf_format_run(format, in.body, in.size, in.lanes, &out, ends)) {
		for (size_t lane = 0; lane < in.lanes; start = ends[lane++]) {
			if (ends[lane] - start > GPF_MAX_TEXT + 64 ||
			    (GPF_SITE_STAGE(flags) &&
			     (ends[lane] == start || out.data[ends[lane] - 1] != '\n')))
				abort();
			check_alone(format, &in, lane, out.data + start, ends[lane] - start);
		}
		if (gpf_format_values(format, in.body, in.size, in.lanes, &out, &start, ends))
			abort();
	}
	free(out.data);
	gpf_format_free(format);
	return 0;
}
