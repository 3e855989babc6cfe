// SPDX-License-Identifier: MIT
/* Splits a file's bytes into lines for parse.c, and finds the good lines among damaged ones. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"
#include "jsonl/scan.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* Every line that gpuprintf writes starts so, and no JSON string can hold this. */
#define LINE_START "{\"message\":"

static int make_room(struct gpf_jsonl_reader *reader, size_t size)
{
	struct gpf_text *input = &reader->input;

	if (reader->at) {
		input->length -= reader->at;
		memmove(input->data, input->data + reader->at, input->length);
		reader->searched -= gpf_clamp(reader->at, 0, reader->searched);
		reader->at = 0;
	}
	return gpf_text_reserve(input, size) ?:
		       gpf_text_reserve(&reader->strings, input->length + size + GPF_JSONL_SLACK);
}

int gpf_jsonl_feed(struct gpf_jsonl_reader *reader, const void *bytes, size_t length)
{
	return make_room(reader, length) ?: gpf_text_append(&reader->input, bytes, length);
}

ssize_t gpf_jsonl_read(struct gpf_jsonl_reader *reader, int fd, size_t size)
{
	struct gpf_text *input = &reader->input;
	ssize_t got = make_room(reader, size);

	if (got)
		return got;
	got = read(fd, input->data + input->length, size);
	if (got < 0)
		return -errno;
	input->length += (size_t)got;
	return got;
}

void gpf_jsonl_clear(struct gpf_jsonl_reader *reader)
{
	free(reader->input.data);
	free(reader->strings.data);
	*reader = (struct gpf_jsonl_reader){ 0 };
}

static bool starts_with(const char *at, const char *end, const char *text)
{
	return (size_t)(end - at) >= strlen(text) && !memcmp(at, text, strlen(text));
}

static enum gpf_jsonl_status bad(struct gpf_jsonl_reader *reader, const char *reason)
{
	reader->number = reader->newlines + 1;
	reader->error.ends_early = reader->error.is_text = false;
	snprintf(reader->error.reason, sizeof(reader->error.reason), "%s", reason);
	return GPF_JSONL_BAD;
}

/* One reason for such a file is of more use than one for each of its "lines". */
static const char *why_not_lines(const char *at, const char *end)
{
	static const char *const kinds[][2] = {
		{ "\xff\xfe", "the file is UTF-16; convert it to UTF-8" },
		{ "\xfe\xff", "the file is UTF-16; convert it to UTF-8" },
		{ "\x1f\x8b", "the file is compressed; unpack it with zcat" },
		{ "\xfd\x37zXZ", "the file is compressed; unpack it with xzcat" },
		{ "\x28\xb5\x2f\xfd", "the file is compressed; unpack it with zstdcat" },
		{ "[{", "the file is one JSON array; unpack it with jq -c '.[]'" },
		{ "[\n", "the file is one JSON array; unpack it with jq -c '.[]'" },
		{ "LPKSHHRH", "the file is a journal; read its folder with \"gpuprintf log -D\"" },
	};

	for (size_t i = 0; i < GPF_ARRAY_SIZE(kinds); i++)
		if (starts_with(at, end, kinds[i][0]))
			return kinds[i][1];
	return NULL;
}

/*
 * Finds the newline that ends the object at @at, or NULL, and counts those that it passes. Without
 * -c, jq writes a "{" alone, then indented lines, and then a "}".
 */
static const char *find_newline(struct gpf_jsonl_reader *reader, const char *at, const char *end,
				unsigned int *passed)
{
	const char *from = reader->input.data + gpf_clamp(reader->searched, reader->at, SIZE_MAX);
	const char *newline = memchr(from, '\n', (size_t)(end - from));

	reader->searched = (size_t)((newline ?: end) - reader->input.data);
	*passed = 0;
	if (!starts_with(at, end, "{\n") && !starts_with(at, end, "{\r\n"))
		return newline;
	while (newline && newline + 1 < end) {
		at = newline + 1;
		if (*at != ' ' && *at != '\t' && *at != '}')
			return newline;
		++*passed;
		newline = memchr(at, '\n', (size_t)(end - at));
		if (*at == '}')
			return newline;
	}
	return NULL;
}

static bool parse(struct gpf_jsonl_reader *reader, const char *at, const char *end,
		  struct gpf_jsonl_line *line)
{
	while (end > at && (end[-1] == '\r' || end[-1] == '\n'))
		end--;
	return gpf_jsonl_parse(at, (size_t)(end - at), reader->strings.data, line, &reader->error);
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* Has the input only blanks from @at on? It looks no further than the longest line. */
static bool only_blanks_follow(const struct gpf_jsonl_reader *reader, const char *at)
{
	const char *end = reader->input.data + reader->input.length;

	if (end - at > GPF_JSONL_MAX_LINE)
		return false;
	while (at < end && is_blank(*at))
		at++;
	return at == end;
}

/* Takes the object at @at, which ends at @newline or else with the input. */
static enum gpf_jsonl_status take(struct gpf_jsonl_reader *reader, const char *at,
				  const char *newline, unsigned int passed,
				  struct gpf_jsonl_line *line)
{
	const char *end = newline ? newline + 1 : reader->input.data + reader->input.length, *next;
	bool good = parse(reader, at, end, line), is_last;

	reader->number = reader->newlines + 1;
	/* A later run appends its first line straight after one that a kill cut short. */
	next = good || passed ?
		       NULL :
		       memmem(at + 1, (size_t)(end - at - 1), LINE_START, strlen(LINE_START));
	if (next) {
		good = parse(reader, at, next, line);
		end = next;
		newline = NULL;
	}
	/* A tool such as grep puts a newline after a last line that was cut. It is still the last. */
	is_last = !good && reader->error.ends_early && only_blanks_follow(reader, end);
	if (is_last && !reader->ended)
		return GPF_JSONL_MORE;
	reader->at = (size_t)(end - reader->input.data);
	reader->newlines += passed + !!newline;
	if (good)
		return GPF_JSONL_LINE;
	return is_last || (reader->error.ends_early && !newline) ? GPF_JSONL_CUT : GPF_JSONL_BAD;
}

/* Files that were joined with cat can have a byte-order mark before any line. */
static const char *skip_blanks(struct gpf_jsonl_reader *reader, const char *at, const char *end)
{
	for (; at < end; at++) {
		if (*at == '\n') {
			reader->newlines++;
			reader->skipping = false;
		} else if (starts_with(at, end, BYTE_ORDER_MARK)) {
			at += strlen(BYTE_ORDER_MARK) - 1;
		} else if (!reader->skipping && !is_blank(*at)) {
			break;
		}
	}
	reader->at = (size_t)(at - reader->input.data);
	return at;
}

enum gpf_jsonl_status gpf_jsonl_next(struct gpf_jsonl_reader *reader, struct gpf_jsonl_line *line)
{
	const char *at, *end, *newline, *reason;
	unsigned int passed;

	if (reader->refused)
		return GPF_JSONL_END;
	if (!reader->input.length)
		return reader->ended ? GPF_JSONL_END : GPF_JSONL_MORE;
	end = reader->input.data + reader->input.length;
	at = skip_blanks(reader, reader->input.data + reader->at, end);
	if (at == end)
		return reader->ended ? GPF_JSONL_END : GPF_JSONL_MORE;
	if (!reader->number && (reason = why_not_lines(at, end))) {
		reader->refused = true;
		return bad(reader, reason);
	}
	newline = find_newline(reader, at, end, &passed);
	if ((newline ?: end) - at > GPF_JSONL_MAX_LINE) {
		reader->skipping = true;
		return bad(reader, "the line is longer than 16 MiB");
	}
	return newline || reader->ended ? take(reader, at, newline, passed, line) : GPF_JSONL_MORE;
}
