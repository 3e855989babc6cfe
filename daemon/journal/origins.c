// SPDX-License-Identifier: MIT
/*
 * GPUPRINTF_ORIGINS has a row for each run of neighbouring lanes. A row has a word for each field
 * that has changed: a letter, and the new value or, for 64-bit numbers, the difference.
 */
#include "journal/origins.h"

#include "base/digits.h"
#include "base/parse.h"

GPF_INLINE const struct gpf_origin_field *field_of(char letter)
{
	gpf_for_each_field(field)
		if (field->letter == letter)
			return field;
	return NULL;
}

static bool is_difference(const struct gpf_origin_field *field)
{
	return field->type == GPF_ORIGIN_NUMBER && field->size == sizeof(uint64_t);
}

/* What the first row changes. */
static struct gpf_origin blank_origin(const struct gpf_name_list *lists)
{
	struct gpf_origin origin = { 0 };

	gpf_for_each_name(field)
		*gpf_origin_name(&origin, field) = lists[field->list].names[0];
	return origin;
}

GPF_INLINE char *put_word(char *out, const struct gpf_origin_field *field,
			  const struct gpf_origin *was, const struct gpf_origin *is,
			  const struct gpf_name_list *list)
{
	uint64_t value = gpf_origin_get(is, field);

	*out++ = (char)field->letter;
	if (field->type == GPF_ORIGIN_TRIPLE)
		return gpf_put_triple(out, gpf_origin_at(is, field), ',');
	if (is_difference(field))
		return gpf_put_signed(out, (int64_t)(value - gpf_origin_get(was, field)));
	if (field->type == GPF_ORIGIN_NAME)
		for (value = list->count;
		     value && list->names[value] != *gpf_origin_name(is, field);)
			value--;
	return gpf_put_unsigned(out, value);
}

static char *put_row(char *row, const struct gpf_origin *was, const struct gpf_origin *is,
		     unsigned int lines, const struct gpf_name_list *lists)
{
	char *out = row;

#pragma GCC unroll 32
	for (size_t i = 0; i < strlen(GPF_ORIGIN_LETTERS); i++) {
		const struct gpf_origin_field *field = field_of(GPF_ORIGIN_LETTERS[i]);

		if (gpf_origin_same(was, is, field))
			continue;
		out = put_word(out, field, was, is, &lists[field->list]);
		*out++ = ' ';
	}
	if (lines == 1)
		return out > row ? out - 1 : out;
	*out++ = 'n';
	return gpf_put_unsigned(out, lines);
}

static bool is_next_lane(const struct gpf_origin *a, const struct gpf_origin *b)
{
	if (b->lane != a->lane + UINT64_C(1) || b->thread[0] != a->thread[0] + UINT64_C(1) ||
	    b->thread[1] != a->thread[1] || b->thread[2] != a->thread[2])
		return false;
	gpf_for_each_field(field)
		if (field->letter != 'l' && field->letter != 'h' && !gpf_origin_same(a, b, field))
			return false;
	return true;
}

char *gpf_put_origins(char *out, size_t room, const struct gpf_origin *origins, unsigned int *count,
		      const struct gpf_name_list lists[GPF_LISTS])
{
	const struct gpf_origin blank = blank_origin(lists);
	const char *start = out;
	unsigned int run;

	for (unsigned int i = 0; i < *count; i += run) {
		char *row = out;

		run = 1;
		while (i + run < *count && is_next_lane(&origins[i + run - 1], &origins[i + run]))
			run++;
		if (i)
			*row++ = '\n';
		row = put_row(row, i ? &origins[i - 1] : &blank, &origins[i], run, lists);
		if ((size_t)(row - start) > room)
			*count = i;
		else
			out = row;
	}
	return out;
}

bool gpf_take_triple(const char **at, char separator, uint64_t max, uint64_t numbers[3])
{
	for (int i = 0; i < 3; i++, max = UINT32_MAX)
		if ((i && *(*at)++ != separator) || !gpf_take_number(at, max, &numbers[i]))
			return false;
	return true;
}

bool gpf_take_value(const char **at, const struct gpf_origin_field *field,
		    struct gpf_origin *origin)
{
	uint64_t n[3];

	if (field->type == GPF_ORIGIN_TRIPLE && gpf_take_triple(at, ',', UINT32_MAX, n))
		memcpy(gpf_origin_at(origin, field), (uint32_t[]){ n[0], n[1], n[2] }, field->size);
	else if (field->type != GPF_ORIGIN_TRIPLE && gpf_take_number(at, gpf_origin_max(field), n))
		gpf_origin_set(origin, field, n[0]);
	else
		return false;
	return true;
}

static bool take_word(const char **at, struct gpf_origin *origin, const struct gpf_name_list *lists,
		      uint64_t *lines)
{
	char letter = *(*at)++;
	const struct gpf_origin_field *field = field_of(letter);
	uint64_t value;

	if (letter == 'n')
		return gpf_take_number(at, GPF_ENTRY_LINES, lines);
	if (!field || (field->type == GPF_ORIGIN_NAME && !lists[field->list].names[0])) {
		/* A later release's letter, or a number that does not count. */
		*at += strcspn(*at, " \n");
	} else if (field->type == GPF_ORIGIN_NAME) {
		if (!gpf_take_number(at, lists[field->list].count, &value))
			return false;
		*gpf_origin_name(origin, field) = lists[field->list].names[value];
	} else if (is_difference(field)) {
		bool down = **at == '-';

		*at += down;
		if (!gpf_take_number(at, UINT64_MAX, &value))
			return false;
		gpf_origin_set(origin, field,
			       gpf_origin_get(origin, field) + (down ? -value : value));
	} else {
		return gpf_take_value(at, field, origin);
	}
	return true;
}

bool gpf_take_origins(const char *text, struct gpf_origin *origins, unsigned int count,
		      const struct gpf_name_list lists[GPF_LISTS])
{
	struct gpf_origin origin = blank_origin(lists);

	do {
		uint64_t lines = 1;

		while (*text && *text != '\n') {
			if (*text == ' ')
				text++;
			else if (!take_word(&text, &origin, lists, &lines) || !strchr(" \n", *text))
				return false;
		}
		if (!lines || lines > count)
			return false;
		count -= lines;
		for (*origins++ = origin; --lines; *origins++ = origin) {
			origin.lane++;
			origin.thread[0]++;
		}
	} while (*text++);
	return !count;
}
