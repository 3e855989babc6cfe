/* SPDX-License-Identifier: MIT */
/* What names a call's site, and the steps that filter a call. */
#ifndef GPF_CUDA_DEVICE_KEYS_H
#define GPF_CUDA_DEVICE_KEYS_H

#include "job.h"

/*
 * By whole words, each of which lies in a page with some of the text. The result depends on
 * where in a word the text starts, which at worst gives one format several sites.
 */
GPF_FN __u64 hash_format(const char *text)
{
	const __u64 *at = (const __u64 *)((__u64)text & ~7ul), ones = 0x0101010101010101;
	__u64 hash = GPF_HASH_START, word = *at | ((1ul << (__u64)text % 8 * 8) - 1), ends;

	GPF_NO_UNROLL
	for (; !(ends = (word - ones) & ~word & ones << 7); word = *++at) {
		hash = gpf_hash_add(hash, word);
		hash ^= hash >> 29;
	}
	/* Up to the first NUL. */
	hash = gpf_hash_add(hash, word & (ends ^ (ends - 1)));
	return gpf_hash_add(hash ^ hash >> 29, 0);
}

/*
 * Addresses will do for a module's strings, as a site's key also holds that of its kernel's
 * name, which no other module is given. The products do not wait for each other.
 */
GPF_FN __u64 typed_key(__u64 format, __u64 file, __u64 place, __u64 types)
{
	return format * 0xd6e8feb86659fd92 + file * 0xa3b195354a39b70e +
	       place * 0x8cb92ba72f3d8dd6 + (types ^ types >> 32) * 0xe7037ed1a0b428da;
}

GPF_FN __u64 key_of(const char *text, const void *block, __u32 mark)
{
	const struct gpf_typed *typed = typed_part(block, mark);
	__u64 format, types;

	format = mark && typed->flags & GPF_TYPED_LITERAL ? (__u64)text : hash_format(text);
	if (!mark)
		return format + 2 * !block;
	types = typed->types[0];
	GPF_NO_UNROLL
	for (__u32 i = 1; i * GPF_TYPES_PER_WORD < typed->count; i++)
		types = gpf_hash_add(types ^ types >> 29, typed->types[i]);
	return typed_key(format, typed->file, ((const __u64 *)typed)[1], types);
}

/* Looks only in what the L1 cache has, so it may miss a slot that is new. */
GPF_FN struct gpf_site_slot *cached_slot(struct gpf_writer *w, __u64 key)
{
	GPF_NO_UNROLL
	for (__u32 i = 0; i < GPF_SITE_PROBES; i++) {
		struct gpf_site_slot *slot = gpf_site_probe(w, key, i);

		if (slot->key == (key | 1))
			return slot;
		if (!slot->key)
			break;
	}
	return 0;
}

/* Is @id, from a slot, neither new, pending nor inline? */
GPF_FN int is_settled(__u32 id)
{
	return id % 8 == 1;
}

GPF_FN __u64 own_key(const struct job ON_STACK *job)
{
	return GPF_SITE_KEY(job, (__u64)(job->names + job->number));
}

GPF_FN struct gpf_site_slot *own_slot(const struct job ON_STACK *job)
{
	return cached_slot(writer_of(job), own_key(job));
}

STEP void set_assert_key(struct job ON_STACK *job)
{
	__u64 key = gpf_hash_add(GPF_HASH_START, job->assertion->line);

	key = gpf_hash_add(gpf_hash_add(key, (__u64)job->text), (__u64)job->assertion->file);
	job->key = gpf_hash_add(key, (__u64)job->assertion->function);
}

/* Hashing a path would take longer than printing, so each file has a slot that keeps its hash. */
GPF_FN __u64 file_key(__u64 file, struct gpf_writer *const *names)
{
	return (file + ((__u64)names << 24)) * 0xa3b195354a39b70e;
}

GPF_FN __u32 file_hash(const struct job ON_STACK *job)
{
	__u64 key = file_key(typed_of(job)->file, job->names);
	struct gpf_site_slot *slot = cached_slot(writer_of(job), key);
	__u32 hash = slot ? (__u32)slot->calls : 0;

	if (hash)
		return hash;
	hash = gpf_file_hash((const char *)typed_of(job)->file);
	slot = gpf_site_find(writer_of(job), key);
	if (slot)
		slot->calls = hash;
	return hash;
}

STEP int is_wanted(const struct job ON_STACK *job)
{
	struct gpf_call call = call_of(job);

	if (job->mark && writer_of(job)->filter.active & GPF_FILTER_PLACE)
		call.file_hash = file_hash(job);
	return gpf_wanted(writer_of(job), &call);
}

/* The filter's terms as they are for these rules, or 0 while the host is replacing them. */
STEP __u32 settled_terms(const struct job ON_STACK *job)
{
	const struct gpf_rules *rules = &writer_of(job)->rules;
	__u32 serial = rules->serial;

	return gpf_rules_edition(rules) == rules->edition ?
		       serial << GPF_FILTER_SERIAL_SHIFT | GPF_FILTER_SITE_RULES :
		       0;
}

/* The verdict notes the call's result, so that quick.h can turn the next one away with no site. */
STEP __u32 reach_verdict(const struct job ON_STACK *job)
{
	struct gpf_call call = call_of(job);

	return gpf_reach_verdict(writer_of(job), &call, job->layout.count);
}

/* For is_off() in as-printf.h. */
STEP void note_format(const struct job ON_STACK *job, __u32 terms, __u32 is_muted)
{
	__u64 format = (__u64)job->text;

	if (terms && is_muted && job->mark && typed_of(job)->flags & GPF_TYPED_LITERAL)
		writer_of(job)->verdicts[GPF_MUTED_FORMAT_AT(format)] =
			GPF_MUTED_FORMAT(format, terms);
}

GPF_FN int is_muted(struct job ON_STACK *job)
{
	__u32 verdict = gpf_recall_verdict(writer_of(job), own_key(job));

	if (verdict != GPF_NO_VERDICT)
		return verdict & GPF_VERDICT_MUTED;
	job->mine = settled_terms(job);
	verdict = reach_verdict(job);
	note_format(job, job->mine, verdict & GPF_RULE_FORMAT);
	return verdict != 0;
}

/* Returns the lanes of @mask that "first" and "every" keep. */
STEP gpf_mask count_calls(const struct job ON_STACK *job, gpf_mask mask)
{
	struct gpf_call call = call_of(job);

	/* No filter hides an assert. */
	if (is_assert(job) || !gpf_ballot(mask, writer_of(job)->filter.active & GPF_FILTER_COUNT))
		return mask;
	/* A call in a header is one site, though each module has it at other addresses. */
	if (job->mark) {
		call.file_hash = file_hash(job);
		call.key = gpf_hash_text(
			gpf_hash_add(gpf_hash_add(call.file_hash, call.line << 3 | call.level),
				     typed_of(job)->types[0]),
			job->text);
	}
	return gpf_counted(writer_of(job), mask, &call);
}

#endif
