/* SPDX-License-Identifier: MIT */
/*
 * Reads the JSON lines that a json: output and "gpuprintf log --json" write, also after another
 * tool has written them again. docs/output.md lists the keys. Nothing here uses static memory or
 * the user's locale, so threads need only keep to their own readers.
 *
 * It is not built on a JSON library, since the Python package must build with only a C compiler.
 * Of Debian 12's libraries simdjson is C++, cJSON rounds integers to doubles, Jansson stops
 * at 63 bits, and json-c allocates memory for every value.
 */
#ifndef GPF_JSONL_JSONL_H
#define GPF_JSONL_JSONL_H

#include <sys/types.h>

#include "base/origin.h"
#include "base/span.h"
#include "base/text.h"

/*
 * A string has been decoded, and has a NUL after it. It may also hold NULs, and any bytes that were
 * not UTF-8 in the file. A key that is absent or null leaves a string's data NULL, and a signed
 * number -1.
 */
struct gpf_jsonl_line {
	struct gpf_span message;
	struct gpf_span command, host, api, device, job;
	int64_t pid, gpu, rank;
	/* Absent members are 0 or "", but for the level, which is then info. */
	struct gpf_origin origin;
	uint32_t origin_keys; /* see gpf_jsonl_has() */
	struct gpf_span event; /* the name of origin.event, or of one from a later release */
	struct gpf_span stage; /* likewise, of origin.stage */
	struct gpf_span format;
	struct gpf_span args; /* valid JSON, where it lies in the input: see gpf_values_begin() */
	struct gpf_span loss;
	int64_t count;

	/* Only "gpuprintf log --json" writes these. */
	struct gpf_span boot, ring, unit, user_unit, kernel_subsystem, kernel_device;
	int64_t uid, inner_pid;
	uint32_t last[GPF_AXES]; /* as origin.axes, unless the line stands for a box of threads */
};

/* Did the line have the key for this member of struct gpf_origin? */
#define gpf_jsonl_has(line, member) gpf_jsonl_has_at(line, offsetof(struct gpf_origin, member))

static inline bool gpf_jsonl_has_at(const struct gpf_jsonl_line *line, size_t offset)
{
	gpf_for_each_field(field)
		if (field->offset == offset)
			return line->origin_keys >> (field - gpf_origin_fields) & 1;
	return false;
}

struct gpf_jsonl_error {
	bool ends_early; /* nothing was wrong before the text ran out */
	bool is_text; /* it does not even begin as an object */
	char reason[96];
};

/* The room that decoded strings need, beyond the length of the JSON that they come from. */
#define GPF_JSONL_SLACK 16

/*
 * parse.c: parses one object. Its strings go to @strings, which must have room for @length +
 * GPF_JSONL_SLACK bytes. Returns false, having filled in @error, if it is not a line.
 */
bool gpf_jsonl_parse(const char *text, size_t length, char *strings, struct gpf_jsonl_line *line,
		     struct gpf_jsonl_error *error);

/* args.c: the values in a line's "args". */

enum gpf_value_type {
	GPF_VALUE_SIGNED,
	GPF_VALUE_UNSIGNED, /* only above INT64_MAX */
	GPF_VALUE_DOUBLE,
	GPF_VALUE_STRING,
	GPF_VALUE_NULL,
	GPF_VALUE_VECTOR,
};

struct gpf_values {
	const char *at, *end;
	char *strings;
};

struct gpf_value {
	enum gpf_value_type type;
	union {
		int64_t integer;
		uint64_t large;
		double real;
		struct gpf_span string; /* valid until the next value is taken */
		struct gpf_values vector; /* for gpf_values_next(); it holds no further vectors */
	};
};

/* @args is a parsed line's, and may be absent. @strings has room for its size + GPF_JSONL_SLACK. */
struct gpf_values gpf_values_begin(struct gpf_span args, char *strings);
/* Returns false after the last value. */
bool gpf_values_next(struct gpf_values *args, struct gpf_value *value);

/* reader.c: a file's lines. Its user adds bytes whenever gpf_jsonl_next() asks for more. */

/* Far above the longest line that gpuprintf writes. */
#define GPF_JSONL_MAX_LINE (16u << 20)

enum gpf_jsonl_status {
	GPF_JSONL_LINE,
	GPF_JSONL_MORE, /* add bytes, or set "ended" */
	GPF_JSONL_END,
	GPF_JSONL_CUT, /* a writer died in mid-line; another's lines may follow */
	GPF_JSONL_BAD, /* "error" says why; the lines after it can still be read */
};

/* It starts as zeroes. */
struct gpf_jsonl_reader {
	bool ended; /* no more bytes will be added */
	uint64_t number; /* of the line that the last status was about, from 1 */
	struct gpf_jsonl_error error;
	bool skipping; /* the rest of a line that is too long */

	/* The rest is private. */
	struct gpf_text input, strings;
	size_t at; /* the first byte of the input that is yet to be taken */
	size_t searched; /* there is no newline from there up to here */
	uint64_t newlines;
	bool refused; /* the whole file, which is of another kind */
};

/* Adds @length bytes. Returns 0 or -ENOMEM. */
int gpf_jsonl_feed(struct gpf_jsonl_reader *reader, const void *bytes, size_t length);
/* Adds what one read() of up to @size bytes gives. Returns their count, or -errno. */
ssize_t gpf_jsonl_read(struct gpf_jsonl_reader *reader, int fd, size_t size);
/* *@line is valid until the next call on @reader. Blank lines and byte-order marks are skipped. */
enum gpf_jsonl_status gpf_jsonl_next(struct gpf_jsonl_reader *reader, struct gpf_jsonl_line *line);
/* Leaves @reader as new. */
void gpf_jsonl_clear(struct gpf_jsonl_reader *reader);

#endif
