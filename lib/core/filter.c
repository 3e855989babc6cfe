// SPDX-License-Identifier: MIT
/* Parses a filter: KEY=VALUE terms, separated by commas or spaces. */
#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/hash.h>
#include <gpuprintf/record.h>

#include "core/filter.h"
#include "base/util.h"

#define SPACE " \t\r\n"

/* Each parser moves @at past what it took, or leaves it at the fault and returns why. */

static bool take(const char **at, const char *word)
{
	size_t length = strlen(word);

	if (strncasecmp(*at, word, length) != 0 ||
	    (isalpha((unsigned char)*word) && isalnum((unsigned char)(*at)[length])))
		return false;
	*at += length;
	return true;
}

static bool take_sign(const char **at, const char *sign)
{
	const char *after = *at + strspn(*at, SPACE);

	if (!take(&after, sign))
		return false;
	*at = after + strspn(after, SPACE);
	return true;
}

static const char *parse_number(const char **at, __u32 *number)
{
	unsigned long long value;
	char *end;

	if (!isdigit((unsigned char)**at))
		return "expected a number";
	value = strtoull(*at, &end, 10);
	if (value > UINT32_MAX)
		return "the number is above 4294967295";
	*number = (__u32)value;
	*at = end;
	return NULL;
}

static const char *parse_range(const char **at, struct gpf_range *range)
{
	const char *start = *at, *fault = parse_number(at, &range->low);

	range->high = range->low;
	if (!fault && take_sign(at, "-"))
		fault = parse_number(at, &range->high);
	if (fault || range->low <= range->high)
		return fault;
	*at = start;
	return "the range ends before it starts";
}

static const char *parse_count(const char **at, __u32 *count)
{
	const char *start = *at, *fault = parse_number(at, count);

	if (fault || *count)
		return fault;
	*at = start;
	return "the count must be at least 1";
}

static const char *parse_level(const char **at, struct gpf_filter *filter)
{
	static const struct {
		const char *name;
		unsigned int level;
	} levels[] = {
		{ "debug", GPF_LEVEL_DEBUG }, { "info", GPF_LEVEL_INFO },
		{ "warn", GPF_LEVEL_WARN },   { "warning", GPF_LEVEL_WARN },
		{ "error", GPF_LEVEL_ERROR }, { "err", GPF_LEVEL_ERROR },
	};

	for (size_t i = 0; i < GPF_ARRAY_SIZE(levels); i++) {
		if (take(at, levels[i].name)) {
			filter->active &= ~0xffu;
			filter->active |= 0xffu & ~(2 * GPF_FILTER_LEVEL(levels[i].level) - 1);
			return NULL;
		}
	}
	return "expected debug, info, warn or error";
}

static const char *parse_place(const char **at, struct gpf_filter *filter)
{
	size_t length = strcspn(*at, ":," SPACE);
	char name[GPF_FILTER_MAX_TEXT + 1];
	struct gpf_place *place;

	if (!length)
		return "expected a file name";
	if (filter->nplaces == GPF_FILTER_PLACES)
		return "there are more than 8 file terms";
	memcpy(name, *at, length);
	name[length] = '\0';
	*at += length;
	filter->active |= GPF_FILTER_PLACE;
	place = &filter->places[filter->nplaces++];
	*place = (struct gpf_place){ gpf_file_hash(name), { 0, UINT32_MAX } };
	return take_sign(at, ":") ? parse_range(at, &place->lines) : NULL;
}

static struct gpf_range *take_axis(const char **at, struct gpf_range *axes)
{
	if (take(at, ".y"))
		return &axes[1];
	if (take(at, ".z"))
		return &axes[2];
	take(at, ".x");
	return &axes[0];
}

static const char *parse_term(const char **at, struct gpf_filter *filter)
{
	struct gpf_range *range = NULL;
	bool level = false;
	__u32 *count = NULL;

	if (take(at, "block"))
		range = take_axis(at, filter->block);
	else if (take(at, "thread"))
		range = take_axis(at, filter->thread);
	else if (take(at, "first"))
		count = &filter->first;
	else if (take(at, "every"))
		count = &filter->every;
	else if (take(at, "level"))
		level = true;
	else if (!take(at, "file"))
		return "expected level, file, block, thread, first or every";
	if (!take_sign(at, "=") && !(level && take_sign(at, ">=")))
		return "expected \"=\"";

	if (range) {
		filter->active |= GPF_FILTER_THREADS;
		return parse_range(at, range);
	}
	if (count) {
		filter->active |= GPF_FILTER_COUNT;
		return parse_count(at, count);
	}
	return level ? parse_level(at, filter) : parse_place(at, filter);
}

int gpf_filter_parse(const char *text, struct gpf_filter *filter, struct gpf_filter_error *error)
{
	const char *at = text, *fault = NULL;

	*filter = (struct gpf_filter){ .every = 1 };
	for (int axis = 0; axis < 3; axis++)
		filter->block[axis].high = filter->thread[axis].high = UINT32_MAX;
	if (strnlen(text, GPF_FILTER_MAX_TEXT + 1) > GPF_FILTER_MAX_TEXT) {
		at += GPF_FILTER_MAX_TEXT;
		fault = "the filter is longer than 1024 bytes";
	}
	while (!fault && *(at += strspn(at, "," SPACE))) {
		fault = parse_term(&at, filter);
		if (!fault && *at && !strchr("," SPACE, *at))
			fault = "expected a comma";
	}
	if (!fault)
		return 0;
	*error = (struct gpf_filter_error){ (size_t)(at - text) + 1, fault };
	return -EINVAL;
}
