/* SPDX-License-Identifier: MIT */
/* Tests a call against a filter's rules, on a device or the host. Include one of arch/ first. */
#ifndef GPUPRINTF_RULES_H
#define GPUPRINTF_RULES_H

#include <gpuprintf/filter.h>
#include <gpuprintf/hash.h>

/* The host may be replacing the rules, so no count or offset in them is trusted. */
#define gpf_for_each_rule(i, rules) \
	GPF_NO_UNROLL for ((i) = 0; (i) < (rules)->count && (i) < GPF_MAX_RULES; (i)++)

/* The length of a text that ends with a NUL. */
#define GPF_TO_NUL 0xffffffffu

/*
 * Is @pattern, in which * stands for any text, a part of @name, or without that of @format? They
 * are two parameters because OpenCL C keeps them in different address spaces.
 */
GPF_FN int gpf_matches(GPF_GLOBAL const char *pattern, GPF_GLOBAL const char *name,
		       const gpf_char *format, __u32 length)
{
	/* The piece of the pattern up to the next star has matched for @taken bytes before @at. */
	__u32 at = 0, taken = 0;

	GPF_NO_UNROLL
	for (;;) {
		char wanted = pattern[taken], found;

		if (!wanted)
			return 1;
		if (wanted == '*') {
			pattern += taken + 1;
			taken = 0;
			continue;
		}
		found = name ? name[at] : at < length ? format[at] : 0;
		if (!found)
			return 0;
		at += found == wanted ? 1 : 1 - taken;
		taken = found == wanted ? taken + 1 : 0;
	}
}

/*
 * Returns the kinds of rule that mute a site: GPF_RULE_KERNEL, _FORMAT or _FILE. A rule is passed
 * over if what it asks about is unknown: a NULL @format or @file, or a NULL or empty kernel's @name.
 */
GPF_FN __u32 gpf_rules_mute_site(GPF_GLOBAL const struct gpf_rules *rules,
				 GPF_GLOBAL const char *name, const gpf_char *format, __u32 length,
				 const gpf_char *file, __u32 line)
{
	__u32 known = (name && *name ? GPF_RULE_KERNEL : 0) | (format ? GPF_RULE_FORMAT : 0);
	/* The kinds that some rule asks for; and 8 bits up, those found; 16 up, those found negated. */
	__u32 kinds = 0, i;

	gpf_for_each_rule(i, rules)
	{
		GPF_GLOBAL const struct gpf_rule *rule = &rules->list[i];
		__u32 kind = rule->kind;

		if (kind == (GPF_RULE_NOT | GPF_RULE_FILE) && file &&
		    gpf_in_range(&rule->range, line) && gpf_file_hash(file) == rule->value)
			kinds |= GPF_RULE_FILE << 16;
		if (!(kind & known))
			continue;
		if (!(kind & GPF_RULE_NOT))
			kinds |= kind;
		if (gpf_matches(rules->patterns + rule->value % GPF_PATTERNS_SIZE,
				kind & GPF_RULE_KERNEL ? name : 0, format, length))
			kinds |= (kind & known) << (kind & GPF_RULE_NOT ? 16 : 8);
	}
	return (kinds & ~(kinds >> 8) & known) | kinds >> 16;
}

/* Is @rule a !block or !thread, as @kind says, that mutes these coordinates? */
GPF_FN int gpf_rule_mutes_xyz(GPF_GLOBAL const struct gpf_rule *rule, __u32 kind, __u32 x, __u32 y,
			      __u32 z)
{
	__u32 value = rule->value == 0 ? x : rule->value == 1 ? y : z;

	return rule->kind == (GPF_RULE_NOT | kind) && gpf_in_range(&rule->range, value);
}

/* As gpf_filter_count(), and by !first and !every too. */
GPF_FN int gpf_count_keeps(GPF_GLOBAL const struct gpf_filter *filter,
			   GPF_GLOBAL const struct gpf_rules *rules, __u64 index)
{
	__u32 i;

	if (!gpf_filter_count(filter, index))
		return 0;
	if (!(filter->active & GPF_FILTER_COUNT_RULES))
		return 1;
	gpf_for_each_rule(i, rules)
	{
		__u32 kind = rules->list[i].kind, value = rules->list[i].value;

		if (kind == (GPF_RULE_NOT | GPF_RULE_FIRST) && index < (__u64)value * filter->every)
			return 0;
		if (kind == (GPF_RULE_NOT | GPF_RULE_EVERY) && value &&
		    !gpf_remainder(index, value))
			return 0;
	}
	return 1;
}

/*
 * What gpf_rules.edition is once all of @rules has arrived. A verdict is kept under this, and looked
 * for under that. So one that was reached from half-copied rules is never found again.
 */
GPF_FN __u64 gpf_rules_edition(GPF_GLOBAL const struct gpf_rules *rules)
{
	__u64 hash = gpf_hash_add(GPF_HASH_START, rules->serial);
	__u32 i;

	gpf_for_each_rule(i, rules)
	{
		GPF_GLOBAL const struct gpf_rule *rule = &rules->list[i];

		hash = gpf_hash_add(gpf_hash_add(hash, rule->kind), rule->value);
		hash = gpf_hash_add(gpf_hash_add(hash, rule->range.low), rule->range.high);
	}
	GPF_NO_UNROLL
	for (i = 0; i < rules->used && i < GPF_PATTERNS_SIZE; i++)
		hash = gpf_hash_add(hash, (__u8)rules->patterns[i]);
	return hash;
}

#endif
