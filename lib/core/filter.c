// SPDX-License-Identifier: MIT
/* Parses a filter: terms of the form [!]NAME=VALUE, separated by commas or spaces. */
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
#define ALL_LEVELS 0xffu
#define NAMES "expected level, kernel, format, file, rank, block, thread, first or every"
#define COORDINATES "expected one range such as 0-3, or X,Y,Z after plain block= or thread="

_Static_assert(GPF_FILTER_MAX_TEXT <= GPF_PATTERNS_SIZE, "every filter's patterns must fit");

struct parser {
	const char *at;
	struct gpf_filter *filter;
	struct gpf_rules *rules;
	bool negated; /* this term */
	bool names_axis; /* this term, as block.y does */
	bool after_bare_text; /* the last value was a text with no quotes, which may have been cut */
	int rank;
	bool rank_asked, rank_found;
	uint32_t levels_below, levels_muted; /* that level= and !level= turn off */
};

/* Each parser moves parser.at past what it took, or leaves it at the fault and returns why. */

static bool take(struct parser *p, const char *word)
{
	size_t length = strlen(word);

	if (strncasecmp(p->at, word, length) != 0 ||
	    (isalpha((unsigned char)*word) && isalnum((unsigned char)p->at[length])))
		return false;
	p->at += length;
	return true;
}

static bool take_sign(struct parser *p, const char *sign)
{
	const char *after = p->at + strspn(p->at, SPACE);

	if (strncmp(after, sign, strlen(sign)) != 0)
		return false;
	after += strlen(sign);
	p->at = after + strspn(after, SPACE);
	return true;
}

static const char *refuse(struct parser *p, const char *at, const char *why)
{
	p->at = at;
	return why;
}

static const char *parse_number(struct parser *p, __u32 *number)
{
	unsigned long long value;
	char *end;

	if (!isdigit((unsigned char)*p->at))
		return "expected a number";
	value = strtoull(p->at, &end, 10);
	if (value > UINT32_MAX)
		return "the number is above 4294967295";
	*number = (__u32)value;
	p->at = end;
	return NULL;
}

static const char *parse_range(struct parser *p, struct gpf_range *range)
{
	const char *start = p->at, *fault = parse_number(p, &range->low);

	range->high = range->low;
	if (!fault && take_sign(p, "-"))
		fault = parse_number(p, &range->high);
	if (fault || range->low <= range->high)
		return fault;
	return refuse(p, start, "the range ends before it starts");
}

/* Takes one character of a text. Escapes let a format be pasted from its source or from JSON. */
static char take_character(const char **at)
{
	static const char letters[] = "ntr\\\"'", meanings[] = "\n\t\r\\\"'";
	const char *text = *at,
		   *letter = *text == '\\' && text[1] ? strchr(letters, text[1]) : NULL;

	*at += letter ? 2 : 1;
	return *(letter ? &meanings[letter - letters] : text);
}

/* Copies a text to @to: what is between quotes, or else what comes before any of @ends. */
static const char *parse_text(struct parser *p, const char *ends, char *to, const char *if_empty)
{
	const char quote[2] = { *p->at == '"' || *p->at == '\'' ? *p->at : '\0' };
	const char *at = p->at + !!*quote;
	size_t length = 0;

	while (*at && !strchr(*quote ? quote : ends, *at))
		to[length++] = take_character(&at);
	to[length] = '\0';
	if (*quote && !*at)
		return "this quote is never closed";
	if (!length)
		return if_empty;
	p->at = at + !!*quote;
	p->after_bare_text = !*quote;
	return NULL;
}

/* The parsers of values. A term that they leave in struct gpf_filter never gets a @rule. */

static const char *parse_level(struct parser *p, struct gpf_rule *rule)
{
	static const struct {
		const char *name;
		unsigned int level;
	} levels[] = {
		{ "debug", GPF_LEVEL_DEBUG }, { "info", GPF_LEVEL_INFO },
		{ "warn", GPF_LEVEL_WARN },   { "warning", GPF_LEVEL_WARN },
		{ "error", GPF_LEVEL_ERROR }, { "err", GPF_LEVEL_ERROR },
	};

	(void)rule;
	for (size_t i = 0; i < GPF_ARRAY_SIZE(levels); i++) {
		uint32_t as_urgent = 2 * GPF_FILTER_LEVEL(levels[i].level) - 1;

		if (!take(p, levels[i].name))
			continue;
		if (p->negated)
			p->levels_muted |= as_urgent;
		else
			p->levels_below = ALL_LEVELS & ~as_urgent;
		return NULL;
	}
	return "expected debug, info, warn or error";
}

static const char *parse_rank(struct parser *p, struct gpf_rule *rule)
{
	const char *fault = parse_range(p, &rule->range);
	bool found = (__u32)p->rank >= rule->range.low && (__u32)p->rank <= rule->range.high;

	if (p->rank >= 0 && p->negated) {
		p->levels_muted |= found ? ALL_LEVELS : 0;
	} else if (p->rank >= 0) {
		p->rank_asked = true;
		p->rank_found |= found;
	}
	return fault;
}

static const char *parse_pattern(struct parser *p, struct gpf_rule *rule)
{
	char *pattern = p->rules->patterns + p->rules->used;
	const char *fault = parse_text(p, "," SPACE, pattern, "expected a text to look for");

	rule->value = p->rules->used;
	p->rules->used += strlen(pattern) + 1;
	return fault;
}

static const char *parse_file(struct parser *p, struct gpf_rule *rule)
{
	char name[GPF_FILTER_MAX_TEXT + 1];
	const char *fault;

	if (!p->negated && p->filter->nplaces == GPF_FILTER_PLACES)
		return "there are more than 8 file terms";
	fault = parse_text(p, ":," SPACE, name, "expected a file name");
	if (fault)
		return fault;
	rule->value = gpf_file_hash(name);
	rule->range.high = UINT32_MAX;
	if (take_sign(p, ":"))
		fault = parse_range(p, &rule->range);
	if (!p->negated)
		p->filter->places[p->filter->nplaces++] =
			(struct gpf_place){ rule->value, rule->range };
	return fault;
}

/* No term starts with a digit, so such a comma is a part of the value. */
static bool take_comma_before_digit(struct parser *p)
{
	struct parser ahead = *p;

	if (!take_sign(&ahead, ",") || !isdigit((unsigned char)*ahead.at))
		return false;
	p->at = ahead.at;
	return true;
}

/* X,Y is refused, as whoever writes "thread=0,1" most likely means two threads. */
static const char *parse_coordinate(struct parser *p, struct gpf_rule *rule)
{
	struct gpf_range *axes = rule->kind & GPF_RULE_BLOCK ? p->filter->block : p->filter->thread;
	const char *start = p->at;
	const char *fault = parse_range(p, p->negated ? &rule->range : &axes[rule->value]);
	int count = 1;

	while (!fault && take_comma_before_digit(p)) {
		/* A rule holds one axis, and a rule for each would mute far more than was named. */
		if (p->negated)
			return refuse(p, start, "after \"!\", give one number or range, not X,Y,Z");
		if (p->names_axis || count == 3)
			return refuse(p, start, COORDINATES);
		fault = parse_range(p, &axes[count++]);
	}
	return !fault && count == 2 ? refuse(p, start, COORDINATES) : fault;
}

static const char *parse_count(struct parser *p, struct gpf_rule *rule)
{
	const char *start = p->at, *fault = parse_number(p, &rule->value);

	if (!fault && !rule->value)
		return refuse(p, start, "the count must be at least 1");
	if (!p->negated)
		*(rule->kind & GPF_RULE_FIRST ? &p->filter->first : &p->filter->every) =
			rule->value;
	return fault;
}

#define COUNT_RULES (GPF_FILTER_COUNT | GPF_FILTER_COUNT_RULES)

static const struct term {
	const char *name;
	const char *(*parse)(struct parser *p, struct gpf_rule *rule);
	uint32_t kind;
	uint32_t active[2]; /* what it sets in gpf_filter.active: plain, and negated */
} terms[] = {
	{ "level", parse_level, 0, { 0, 0 } },
	{ "rank", parse_rank, 0, { 0, 0 } },
	{ "kernel",
	  parse_pattern,
	  GPF_RULE_KERNEL,
	  { GPF_FILTER_SITE_RULES, GPF_FILTER_SITE_RULES } },
	{ "format",
	  parse_pattern,
	  GPF_RULE_FORMAT,
	  { GPF_FILTER_SITE_RULES, GPF_FILTER_SITE_RULES } },
	{ "file", parse_file, GPF_RULE_FILE, { GPF_FILTER_PLACE, GPF_FILTER_SITE_RULES } },
	{ "block",
	  parse_coordinate,
	  GPF_RULE_BLOCK,
	  { GPF_FILTER_THREADS, GPF_FILTER_THREAD_RULES } },
	{ "thread",
	  parse_coordinate,
	  GPF_RULE_THREAD,
	  { GPF_FILTER_THREADS, GPF_FILTER_THREAD_RULES } },
	{ "first", parse_count, GPF_RULE_FIRST, { GPF_FILTER_COUNT, COUNT_RULES } },
	{ "every", parse_count, GPF_RULE_EVERY, { GPF_FILTER_COUNT, COUNT_RULES } },
};

static const struct term *take_name(struct parser *p)
{
	for (size_t i = 0; i < GPF_ARRAY_SIZE(terms); i++)
		if (take(p, terms[i].name))
			return &terms[i];
	return NULL;
}

static uint32_t take_axis(struct parser *p)
{
	p->names_axis = *p->at == '.';
	if (take(p, ".y"))
		return 1;
	if (take(p, ".z"))
		return 2;
	take(p, ".x");
	return 0;
}

/* As in "format=$EMPTY block=0", where the next term would otherwise be taken for the text. */
static bool sees_next_term(struct parser ahead)
{
	if (!isspace((unsigned char)ahead.at[-1]))
		return false;
	take_sign(&ahead, "!");
	if (!take_name(&ahead))
		return false;
	take_axis(&ahead);
	return take_sign(&ahead, "=") || take_sign(&ahead, ">=");
}

static const char *parse_term(struct parser *p)
{
	const char *start = p->at, *fault;
	struct gpf_rule rule = { 0 };
	const struct term *term;

	p->negated = take_sign(p, "!");
	term = take_name(p);
	if (!term)
		return p->after_bare_text ? NAMES "; a value with spaces or commas needs quotes" :
					    NAMES;
	p->after_bare_text = false;
	rule.kind = term->kind | (p->negated ? GPF_RULE_NOT : 0);
	if (term->parse == parse_coordinate)
		rule.value = take_axis(p);
	if (!take_sign(p, "=") && !(term->parse == parse_level && take_sign(p, ">=")))
		return take_sign(p, "!=") ? refuse(p, start, "put the \"!\" before the name") :
					    "expected \"=\"";
	if (sees_next_term(*p))
		return refuse(p, start, "this term has no value");
	fault = term->parse(p, &rule);
	p->filter->active |= term->active[p->negated];
	if (fault || !(term->active[p->negated] & GPF_FILTER_RULES))
		return fault;
	if (p->rules->count == GPF_MAX_RULES)
		return refuse(p, start, "there are more than 64 kernel, format and negated terms");
	p->rules->list[p->rules->count++] = rule;
	return NULL;
}

int gpf_filter_parse(const char *text, int rank, struct gpf_filter *filter, struct gpf_rules *rules,
		     struct gpf_filter_error *error)
{
	struct parser p = { .at = text, .filter = filter, .rules = rules, .rank = rank };
	const char *fault = NULL;

	memset(rules, 0, sizeof(*rules));
	*filter = (struct gpf_filter){ .every = 1 };
	for (int axis = 0; axis < 3; axis++)
		filter->block[axis].high = filter->thread[axis].high = UINT32_MAX;
	if (strnlen(text, GPF_FILTER_MAX_TEXT + 1) > GPF_FILTER_MAX_TEXT)
		fault = refuse(&p, text + GPF_FILTER_MAX_TEXT,
			       "the filter is longer than 1024 bytes");
	while (!fault && *(p.at += strspn(p.at, "," SPACE))) {
		fault = parse_term(&p);
		if (!fault && *p.at && !strchr("," SPACE, *p.at))
			fault = "expected a comma";
	}
	filter->active |= p.levels_below | p.levels_muted;
	if (p.rank_asked && !p.rank_found)
		filter->active |= ALL_LEVELS;
	if (!fault)
		return 0;
	*error = (struct gpf_filter_error){ (size_t)(p.at - text) + 1, fault };
	return -EINVAL;
}

int gpf_filter_check(const char *text, struct gpf_filter_error *error)
{
	struct gpf_filter filter;
	struct gpf_rules rules;

	return gpf_filter_parse(text, -1, &filter, &rules, error);
}
