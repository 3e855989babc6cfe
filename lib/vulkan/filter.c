// SPDX-License-Identifier: MIT
/* See filter.h. The host knows every site of a shader, so it settles the terms about those. */
#include "vulkan/filter.h"

#include <string.h>

#include <gpuprintf/hash.h>

#include "base/util.h"
#include "core/judge.h"

static void add_range(struct gpf_vk_filter *filter, uint32_t axis, const struct gpf_range *range,
		      bool inside)
{
	if (!inside || range->low || range->high != UINT32_MAX)
		filter->ranges[filter->nranges++] =
			(struct gpf_vk_range){ axis, range->low, range->high, inside };
}

static uint64_t factor_of(uint32_t every)
{
	return every > 1 ? UINT64_MAX / every + 1 : 0;
}

static void add_rule(struct gpf_vk_filter *filter, const struct gpf_rule *rule, uint64_t every,
		     uint32_t *skips)
{
	if (rule->kind == (GPF_RULE_NOT | GPF_RULE_BLOCK))
		add_range(filter, rule->value, &rule->range, false);
	if (rule->kind == (GPF_RULE_NOT | GPF_RULE_THREAD))
		add_range(filter, 3 + rule->value, &rule->range, false);
	if (rule->kind == (GPF_RULE_NOT | GPF_RULE_FIRST))
		filter->first = gpf_clamp(rule->value * every, filter->first, UINT64_MAX);
	if (rule->kind == (GPF_RULE_NOT | GPF_RULE_EVERY) && rule->value > 1)
		filter->factors[++*skips] = factor_of(rule->value);
	/* Every number is a multiple of 1, which has no factor. */
	if (rule->kind == (GPF_RULE_NOT | GPF_RULE_EVERY) && rule->value == 1)
		filter->first = UINT64_MAX;
}

uint32_t gpf_vk_filter_update(struct gpf_vk_filter *filter)
{
	const struct gpf_judge *judge = gpf_judge_now();
	const struct gpf_filter *terms = &judge->filter;
	struct gpf_vk_filter next = { .last = UINT64_MAX, .factors = { factor_of(terms->every) } };
	uint32_t skips = 0;

	for (uint32_t i = 0; terms->active & GPF_FILTER_THREADS && i < 3; i++) {
		add_range(&next, i, &terms->block[i], true);
		add_range(&next, 3 + i, &terms->thread[i], true);
	}
	if (terms->first)
		next.last = (uint64_t)(terms->first - 1) * terms->every;
	for (uint32_t i = 0; terms->active & GPF_FILTER_RULES && i < judge->rules.count; i++)
		add_rule(&next, &judge->rules.list[i], terms->every, &skips);
	*filter = next;
	return skips;
}

uint32_t gpf_vk_filter_gate(const struct gpf_site_desc *site)
{
	const struct gpf_judge *judge = gpf_judge_now();
	const struct gpf_subject subject = {
		.level = site->level,
		.format = site->format,
		.format_length = site->format_length,
		.kernel = site->kernel,
		.file = site->file,
		.file_hash = site->file ? gpf_file_hash(site->file) : 0,
		.line = site->line,
	};

	if (!gpf_judge_keeps(judge, &subject, NULL))
		return GPF_VK_GATE_MUTED;
	return judge->filter.active & GPF_FILTER_COUNT ? GPF_VK_GATE_COUNTED : 0;
}
