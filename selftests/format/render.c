// SPDX-License-Identifier: MIT
/* render c|opencl FORMAT [TYPE:VALUE[,VALUE]...]...: prints one call, as the case file spells it. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"

static uint8_t kind_of(const char *name)
{
	static const char *const names[] = {
		"i8",
		"i16",
		"i32",
		"i64",
		"u8",
		"u16",
		"u32",
		"u64",
		[GPF_ARG_F16] = "f16",
		"f32",
		"f64",
		[GPF_ARG_PTR] = "ptr",
		[GPF_ARG_STR] = "str",
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (names[i] && !strcmp(names[i], name))
			return i;
	errx(2, "unknown type %s", name);
}

static void parse_element(char *cell, uint8_t kind, const char *text)
{
	union {
		_Float16 f16;
		float f32;
		double f64;
		uint64_t integer;
	} value = { .integer = strtoull(text, NULL, 0) };

	if (kind == GPF_ARG_F16)
		value.f16 = (_Float16)strtof(text, NULL);
	else if (kind == GPF_ARG_F32)
		value.f32 = strtof(text, NULL);
	else if (kind == GPF_ARG_F64)
		value.f64 = strtod(text, NULL);
	memcpy(cell, &value, GPF_CELL_SIZE(kind));
}

static void add_argument(struct call *call, char *text)
{
	static const uint8_t widths[17] = {
		[2] = GPF_ARG_V2, GPF_ARG_V3, GPF_ARG_V4, [8] = GPF_ARG_V8, [16] = GPF_ARG_V16,
	};
	uint8_t kind = kind_of(strsep(&text, ":"));
	char cell[16 * 8];
	size_t n;

	if (kind == GPF_ARG_STR) {
		call_add_strings(call, (const char *[]){ text }, 0);
		return;
	}
	for (n = 0; text && n < 16; n++)
		parse_element(cell + n * GPF_CELL_SIZE(kind), kind, strsep(&text, ","));
	call_add(call, kind | widths[n], cell);
}

int main(int argc, char **argv)
{
	struct call call = {};

	if (argc < 3 || argc > 3 + (int)GPF_MAX_ARGS)
		errx(2, "usage: render c|opencl FORMAT [TYPE:VALUE]...");
	call.flags = strcmp(argv[1], "opencl") ? 0 : GPF_SITE_OPENCL;
	for (int i = 3; i < argc; i++)
		add_argument(&call, argv[i]);
	fputs(call_render(&call, argv[2]), stdout);
	call_free(&call);
	return 0;
}
