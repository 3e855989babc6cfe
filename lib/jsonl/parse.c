// SPDX-License-Identifier: MIT
/* Parses one line. Keys that stand as gpuprintf writes them take a short cut. */
#include <stdio.h>

#include "base/util.h"
#include "jsonl/scan.h"

/* For the values of keys that this release does not know. */
#define MAX_DEPTH 64

enum kind {
	STRING,
	LABEL, /* an int64_t that 32 bits can hold */
	COUNT,
	ARGS,
	LAST, /* a triple */
};

struct key {
	const char *name;
	enum kind kind;
	size_t offset;
};

#define AT(member) offsetof(struct gpf_jsonl_line, member)
/* clang-format off */
#define KEY(member, kind) { #member, kind, AT(member) }

/* In the order in which they are written. The origin's keys come after the first KEYS_AHEAD. */
static const struct key keys[] = {
	KEY(message, STRING), KEY(pid, LABEL), KEY(command, STRING), KEY(host, STRING),
	KEY(api, STRING), KEY(gpu, LABEL), KEY(device, STRING), KEY(job, STRING), KEY(rank, LABEL),

	KEY(format, STRING), KEY(args, ARGS),

	KEY(loss, STRING), KEY(count, COUNT), KEY(boot, STRING), KEY(ring, STRING), KEY(uid, LABEL),
	KEY(inner_pid, LABEL), KEY(unit, STRING), KEY(user_unit, STRING),
	KEY(kernel_subsystem, STRING), KEY(kernel_device, STRING),
	{ "last_block", LAST, AT(last[0]) }, { "last_thread", LAST, AT(last[3]) },
};

#define KEYS_AHEAD 9
#define USUAL_KEYS 11
/* clang-format on */

struct parser {
	struct gpf_scanner scanner;
	struct gpf_jsonl_line *line;
	bool has_last[2];
	/* The key whose value was wrong, and what that should have been. */
	const char *key, *wanted;
};

/* Other tools may write an integer as 3.0, or as 1.7e+18. */
static const char *scan_any_integer(struct gpf_scanner *scanner, const char *at, uint64_t *value)
{
	struct gpf_scanned_number number;
	const char *end = gpf_scan_number(scanner, at, &number);

	if (!end)
		return NULL;
	for (; number.digits && number.exponent < 0 && !(number.digits % 10); number.exponent++)
		number.digits /= 10;
	for (; number.exponent > 0 && number.digits <= UINT64_MAX / 10; number.exponent--)
		number.digits *= 10;
	*value = number.digits;
	if (number.exact && (!number.digits || (!number.exponent && !number.negative)))
		return end;
	/* At the end of the text, an exponent may have been cut off. */
	return gpf_scan_fail(scanner, end == scanner->end ? end : at);
}

GPF_INLINE const char *scan_integer(struct gpf_scanner *scanner, const char *start, uint64_t max,
				    uint64_t *value)
{
	const char *at = start, *end = scanner->end;
	uint64_t sum = 0;

	for (; at < end && (uint8_t)(*at - '0') < 10; at++)
		sum = sum * 10 + (uint8_t)(*at - '0');
	*value = sum;
	/* 19 digits cannot overflow. */
	if (at == start || at - start > 19 || at == end || *at == '.' || (*at | 0x20) == 'e')
		at = scan_any_integer(scanner, start, value);
	return at && *value > max ? gpf_scan_fail(scanner, start) : at;
}

GPF_INLINE const char *scan_triple(struct gpf_scanner *scanner, const char *at, uint32_t xyz[3])
{
#pragma GCC unroll 3
	for (int axis = 0; axis < 3; axis++) {
		uint64_t value;

		at = gpf_scan_sign(scanner, at, axis ? ',' : '[');
		if (!at || !(at = scan_integer(scanner, at, UINT32_MAX, &value)))
			return NULL;
		xyz[axis] = (uint32_t)value;
	}
	return gpf_scan_sign(scanner, at, ']');
}

GPF_INLINE const char *check(struct parser *parser, const char *at, const char *key,
			     const char *wanted)
{
	if (!at) {
		parser->key = key;
		parser->wanted = wanted;
	}
	return at;
}

#define A_STRING "a valid string"
#define A_NUMBER "a whole number in its range"
#define A_TRIPLE "a list of three whole numbers"

GPF_INLINE const char *take_key(struct parser *parser, const char *at, const struct key *key)
{
	struct gpf_scanner *scanner = &parser->scanner;
	void *member = (char *)parser->line + key->offset;
	const char *end;

	if (gpf_scan_sees(scanner, at, 'n'))
		return gpf_scan_word(scanner, at, "null");
	switch (key->kind) {
	case STRING:
		return check(parser, gpf_scan_string(scanner, at, member), key->name, A_STRING);
	case ARGS:
		end = gpf_scan_sees(scanner, at, '[') ? gpf_scan_value(scanner, at, 2, true) :
							gpf_scan_fail(scanner, at);
		parser->line->args = (struct gpf_span){ at, end ? (size_t)(end - at) : 0 };
		return check(parser, end, key->name, "a list of a call's values");
	case LAST:
		parser->has_last[key->offset != AT(last)] = true;
		return check(parser, scan_triple(scanner, at, member), key->name, A_TRIPLE);
	default:
		end = scan_integer(scanner, at, key->kind == LABEL ? UINT32_MAX : INT64_MAX,
				   member);
		return check(parser, end, key->name, A_NUMBER);
	}
}

GPF_INLINE const char *take_field(struct parser *parser, const char *at,
				  const struct gpf_origin_field *field)
{
	struct gpf_scanner *scanner = &parser->scanner;
	struct gpf_origin *origin = &parser->line->origin;
	struct gpf_span name = { "", 0 };
	uint64_t value = 0;

	if (gpf_scan_sees(scanner, at, 'n'))
		return gpf_scan_word(scanner, at, "null");
	parser->line->origin_keys |= 1u << (field - gpf_origin_fields);
	switch (field->type) {
	case GPF_ORIGIN_NUMBER:
		at = scan_integer(scanner, at, gpf_origin_max(field), &value);
		gpf_origin_set(origin, field, value);
		/* A lane is a bit of a 64-bit mask. */
		if (at && field->offset == offsetof(struct gpf_origin, lane) &&
		    value >= GPF_MAX_LANES)
			at = gpf_scan_fail(scanner, at - 1);
		return check(parser, at, field->key, A_NUMBER);
	case GPF_ORIGIN_FLAG:
		value = gpf_scan_sees(scanner, at, 't');
		gpf_origin_set(origin, field, value);
		return check(parser, gpf_scan_word(scanner, at, value ? "true" : "false"),
			     field->key, "true or false");
	case GPF_ORIGIN_TRIPLE:
		return check(parser, scan_triple(scanner, at, gpf_origin_at(origin, field)),
			     field->key, A_TRIPLE);
	case GPF_ORIGIN_EVENT:
		at = gpf_scan_string(scanner, at, &parser->line->event);
		return check(parser, at, field->key, A_STRING);
	case GPF_ORIGIN_STAGE:
		at = gpf_scan_string(scanner, at, &parser->line->stage);
		return check(parser, at, field->key, A_STRING);
	default:
		at = gpf_scan_string(scanner, at, &name);
		*gpf_origin_name(origin, field) = name.data;
		return check(parser, at, field->key, A_STRING);
	}
}

/* Returns where the value starts, if @name comes next, after @sign and with no white space. */
GPF_INLINE const char *sees_key(const struct parser *parser, const char *at, char sign,
				const char *name)
{
	size_t length = strlen(name);

	if (!at || (size_t)(parser->scanner.end - at) <= length + 4 ||
	    memcmp(at + 2, name, length) != 0 || memcmp(at, (char[]){ sign, '"' }, 2) != 0 ||
	    memcmp(at + 2 + length, "\":", 2) != 0 || at[length + 4] <= ' ')
		return NULL;
	return at + length + 4;
}

/* The loops are unrolled, so that each key costs a comparison or two with constants. */
static const char *take_usual_keys(struct parser *parser, const char *at)
{
	const char *value = sees_key(parser, at, '{', keys->name);

	if (!value)
		return at;
	at = take_key(parser, value, keys);
#pragma GCC unroll 32
	for (const struct key *key = keys + 1; key < keys + KEYS_AHEAD; key++)
		if ((value = sees_key(parser, at, ',', key->name)))
			at = take_key(parser, value, key);
	gpf_for_each_field(field)
		if ((value = sees_key(parser, at, ',', field->key)))
			at = take_field(parser, value, field);
#pragma GCC unroll 32
	for (const struct key *key = keys + KEYS_AHEAD; key < keys + USUAL_KEYS; key++)
		if ((value = sees_key(parser, at, ',', key->name)))
			at = take_key(parser, value, key);
	return at;
}

GPF_INLINE bool is_named(struct gpf_span name, const char *text)
{
	return name.size == strlen(text) && !memcmp(name.data, text, strlen(text));
}

static const char *take_any_key(struct parser *parser, const char *at)
{
	struct gpf_scanner *scanner = &parser->scanner;
	struct gpf_span name = { "", 0 };

	at = gpf_scan_sign(scanner, gpf_scan_string(scanner, at, &name), ':');
	if (!at)
		return NULL;
	gpf_for_each_field(field)
		if (is_named(name, field->key))
			return take_field(parser, at, field);
#pragma GCC unroll 32
	for (const struct key *key = keys; key < keys + GPF_ARRAY_SIZE(keys); key++)
		if (is_named(name, key->name))
			return take_key(parser, at, key);
	return gpf_scan_value(scanner, at, MAX_DEPTH, false);
}

static const char *take_object(struct parser *parser, const char *start)
{
	struct gpf_scanner *scanner = &parser->scanner;
	const char *at = take_usual_keys(parser, start);

	if (at == start) {
		at = gpf_scan_sign(scanner, at, '{');
		if (at && !gpf_scan_sees(scanner, at, '}'))
			at = take_any_key(parser, at);
	}
	while (at && gpf_scan_sees(scanner, at = gpf_scan_space(scanner, at), ','))
		at = take_any_key(parser, gpf_scan_space(scanner, at + 1));
	at = gpf_scan_sign(scanner, at, '}');
	return at && at < scanner->end ? gpf_scan_fail(scanner, at) : at;
}

static void explain(const struct parser *parser, const char *text, struct gpf_jsonl_error *error)
{
	const struct gpf_scanner *scanner = &parser->scanner;

	error->ends_early = scanner->stop == scanner->end;
	error->is_text = !error->ends_early && !parser->key &&
			 scanner->stop == gpf_scan_space(scanner, text);
	if (error->ends_early)
		snprintf(error->reason, sizeof(error->reason), "the line is cut short");
	else if (parser->key)
		snprintf(error->reason, sizeof(error->reason), "\"%s\" is not %s", parser->key,
			 parser->wanted);
	else if (error->is_text)
		snprintf(error->reason, sizeof(error->reason), "the line is not a JSON object");
	else
		snprintf(error->reason, sizeof(error->reason), "the JSON is not valid at byte %zu",
			 (size_t)(scanner->stop - text) + 1);
}

/* Fills in what follows from the keys. */
static void complete(const struct parser *parser, struct gpf_jsonl_line *line)
{
	struct gpf_origin *origin = &line->origin;

	for (uint8_t event = 1; line->event.data && event < GPF_EVENTS; event++)
		if (is_named(line->event, gpf_event_name(event)))
			origin->event = event;
	if (line->stage.data)
		origin->stage = gpf_stage_named(line->stage.data);
	origin->anonymous = !gpf_jsonl_has(line, block) && !gpf_jsonl_has(line, thread) &&
			    origin->event != GPF_EVENT_FAULT;
	if (!parser->has_last[0])
		memcpy(line->last, origin->block, sizeof(origin->block));
	if (!parser->has_last[1])
		memcpy(line->last + 3, origin->thread, sizeof(origin->thread));
}

bool gpf_jsonl_parse(const char *text, size_t length, char *strings, struct gpf_jsonl_line *line,
		     struct gpf_jsonl_error *error)
{
	static const struct gpf_jsonl_line blank = {
		.origin = { .file = "", .kernel = "", .task = "", .level = GPF_LEVEL_INFO },
		.pid = -1,
		.gpu = -1,
		.rank = -1,
		.count = -1,
		.uid = -1,
		.inner_pid = -1,
	};
	struct parser parser = { .scanner = { text + length, strings, NULL }, .line = line };

	*line = blank;
	if (!take_object(&parser, text)) {
		explain(&parser, text, error);
		return false;
	}
	if (!line->message.data) {
		*error = (struct gpf_jsonl_error){ .reason = "the line has no \"message\"" };
		return false;
	}
	complete(&parser, line);
	return true;
}
