// SPDX-License-Identifier: MIT
/* Any text is either refused at a column within it, or gives a filter that writers can trust. */
#include <stdlib.h>
#include <string.h>

#include "core/filter.h"
#include "core/judge.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int is_sound(const struct gpf_filter *filter)
{
	int sound = filter->every >= 1 && filter->nplaces <= GPF_FILTER_PLACES &&
		    !filter->nplaces == !(filter->active & GPF_FILTER_PLACE);

	for (int axis = 0; axis < 3; axis++)
		sound &= filter->block[axis].low <= filter->block[axis].high &&
			 filter->thread[axis].low <= filter->thread[axis].high;
	for (unsigned int i = 0; sound && i < filter->nplaces; i++)
		sound = filter->places[i].file &&
			filter->places[i].lines.low <= filter->places[i].lines.high;
	return sound;
}

static int are_sound(const struct gpf_rules *rules, uint32_t active)
{
	int sound = rules->count <= GPF_MAX_RULES &&
		    !rules->count == !(active & GPF_FILTER_RULES) &&
		    rules->used <= GPF_PATTERNS_SIZE && !rules->patterns[rules->used];

	for (const struct gpf_rule *rule = rules->list; sound && rule < rules->list + rules->count;
	     rule++) {
		sound = rule->range.low <= rule->range.high;
		if (rule->kind & (GPF_RULE_KERNEL | GPF_RULE_FORMAT))
			sound &= rule->value < rules->used && rules->patterns[rule->value];
		else if (rule->kind & (GPF_RULE_BLOCK | GPF_RULE_THREAD))
			sound &= rule->kind & GPF_RULE_NOT && rule->value < 3;
		else
			sound &= rule->kind & GPF_RULE_NOT && rule->value;
	}
	return sound;
}

/* The input is the call's format too, with no NUL, so a match that overruns it shows. */
static int judges_safely(const struct gpf_judge *judge, const char *text, const uint8_t *data,
			 size_t size)
{
	const struct gpf_subject known = { 6, (const char *)data, size, text, text, 1, 1 };
	const struct gpf_subject unknown = { .level = 6 };
	uint64_t calls = size;

	gpf_judge_keeps(judge, &known, NULL);
	gpf_judge_counts(judge, &calls);
	/* Only its level can mute a call of which nothing else is known. */
	return gpf_judge_keeps(judge, &unknown, NULL) ==
	       !(judge->filter.active & GPF_FILTER_LEVEL(6));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct gpf_filter_error error;
	struct gpf_judge judge;

	if (gpf_filter_parse(text, (int)(size % 4) - 1, &judge.filter, &judge.rules, &error) ?
		    !error.column || error.column > strlen(text) + 1 || !*error.reason :
		    !is_sound(&judge.filter) || !are_sound(&judge.rules, judge.filter.active) ||
			    !judges_safely(&judge, text, data, size))
		abort();
	free(text);
	return 0;
}
