/* SPDX-License-Identifier: MIT */
/*
 * Whether the filter's rules mute a call's site. Matching text is slow, so the answer, or verdict,
 * is kept in gpf_writer.verdicts until the rules change or another site needs that word. A site
 * needs no id for this, so it takes no room in the ring while it is muted.
 */
#ifndef GPUPRINTF_VERDICT_H
#define GPUPRINTF_VERDICT_H

#include <gpuprintf/rules.h>
#include <gpuprintf/site.h>

/* A verdict's low byte has this bit, and above it a note of its writer's. The rest names the site. */
#define GPF_VERDICT_MUTED 1u
#define GPF_VERDICT_NOTE(verdict) ((verdict) >> 1)
#define GPF_NO_VERDICT 0x100u

GPF_FN __u64 gpf_verdict_name(__u64 key, __u64 edition)
{
	return (key ^ edition) * 0x9e3779b97f4a7c15ul & ~(__u64)0xff;
}

GPF_FN GPF_GLOBAL __u64 *gpf_verdict_at(GPF_GLOBAL struct gpf_writer *w, __u64 name)
{
	return &w->verdicts[name >> (64 - GPF_VERDICT_BITS)];
}

/* Returns the low byte of the verdict on the site with that gpf_site_key(), or GPF_NO_VERDICT. */
GPF_FN __u32 gpf_recall_verdict(GPF_GLOBAL struct gpf_writer *w, __u64 key)
{
	__u64 name = gpf_verdict_name(key, gpf_cached(&w->rules.edition));
	__u64 rest = gpf_cached(gpf_verdict_at(w, name)) ^ name;

	return rest < GPF_NO_VERDICT ? (__u32)rest : GPF_NO_VERDICT;
}

/* Works that byte out, and keeps it. @note is below 128. Returns gpf_rules_mute_site(). */
GPF_FN __u32 gpf_reach_verdict(GPF_GLOBAL struct gpf_writer *w, const struct gpf_call *call,
			       __u32 note)
{
	/* First, so that rules which arrive meanwhile can only spoil an edition that is over. */
	__u64 name = gpf_verdict_name(gpf_site_key(w, call), gpf_rules_edition(&w->rules));
	__u32 kinds = gpf_rules_mute_site(&w->rules, GPF_KERNEL_NAME(w, call), call->format,
					  GPF_TO_NUL, call->file, call->line);

	*gpf_verdict_at(w, name) = name | note << 1 | (kinds ? GPF_VERDICT_MUTED : 0);
	return kinds;
}

/* @call->key must cover the format's text by now. */
GPF_FN int gpf_is_muted(GPF_GLOBAL struct gpf_writer *w, const struct gpf_call *call)
{
	__u32 verdict;

	if (__builtin_expect(!(w->filter.active & GPF_FILTER_SITE_RULES), 1))
		return 0;
	verdict = gpf_recall_verdict(w, gpf_site_key(w, call));
	return (verdict == GPF_NO_VERDICT ? gpf_reach_verdict(w, call, 0) :
					    verdict & GPF_VERDICT_MUTED) != 0;
}

#endif
