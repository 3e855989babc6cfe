// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"

static void append(struct gpf_text *text, const void *bytes, size_t length)
{
	if (gpf_text_append(text, bytes, length))
		errx(1, "out of memory");
}

static unsigned int lanes_of(const struct call *call)
{
	return call->lanes ?: 1;
}

void call_add(struct call *call, uint8_t type, const void *cells)
{
	call->types[call->nargs++] = type;
	append(&call->columns, cells, (size_t)GPF_CELL_SIZE(type) * lanes_of(call));
	append(&call->columns, "padding", -call->columns.length % 8);
}

void call_add_strings(struct call *call, const char *const *strings, uint32_t cut)
{
	struct gpf_string cells[GPF_MAX_LANES];

	for (unsigned int i = 0; i < lanes_of(call); i++) {
		cells[i] = (struct gpf_string){ call->strings.length, GPF_STRING_NULL };
		if (strings[i]) {
			cells[i].length = strlen(strings[i]) | cut;
			append(&call->strings, strings[i], strlen(strings[i]));
		}
	}
	call_add(call, GPF_ARG_STR, cells);
}

/* Strings follow the columns, so their offsets are known only now. */
static void place_strings(const struct call *call, char *column)
{
	for (unsigned int i = 0; i < call->nargs; i++) {
		for (unsigned int lane = 0; lane < lanes_of(call); lane++)
			if (call->types[i] == GPF_ARG_STR)
				((struct gpf_string *)column)[lane].offset += call->columns.length;
		column += GPF_COLUMN_SIZE(call->types[i], lanes_of(call));
	}
}

struct gpf_text call_body(const struct call *call)
{
	size_t size = call->columns.length + call->strings.length;
	struct gpf_text body = { .data = malloc(size ?: 1), .capacity = size };

	if (!body.data)
		errx(1, "out of memory");
	append(&body, call->columns.data, call->columns.length);
	append(&body, call->strings.data, call->strings.length);
	place_strings(call, body.data);
	return body;
}

const char *call_render(struct call *call, const char *format)
{
	struct gpf_format *program =
		gpf_format_compile(format, strlen(format), call->types, call->nargs, call->flags);
	struct gpf_text body = call_body(call);

	if (!program)
		errx(1, "out of memory");
	call->text.length = 0;
	if (gpf_format_run(program, body.data, body.length, lanes_of(call), &call->text,
			   call->ends))
		errx(1, "the formatter refused a good record for \"%s\"", format);
	append(&call->text, "", 1);
	call->text.length--;

	free(body.data);
	gpf_format_free(program);
	return call->text.data;
}

void call_free(struct call *call)
{
	free(call->columns.data);
	free(call->strings.data);
	free(call->text.data);
	*call = (struct call){};
}
