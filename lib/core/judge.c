// SPDX-License-Identifier: MIT
/* See judge.h. These calls have no block or thread, so those terms do not apply. */
#include "core/judge.h"

#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/rules.h>

#include "base/util.h"

static bool mutes(const struct gpf_rules *rules, const struct gpf_subject *subject)
{
	return gpf_rules_mute_site(rules, subject->kernel, subject->format,
				   (uint32_t)gpf_clamp(subject->format_length, 0, GPF_TO_NUL),
				   subject->file, subject->line);
}

/* A verdict is the edition of the rules, with the answer in its lowest bit. */
static bool is_muted(const struct gpf_rules *rules, const struct gpf_subject *subject,
		     uint64_t *verdict)
{
	uint64_t word = gpf_acquire(verdict);

	if ((word ^ rules->edition) > 1) {
		word = gpf_rules_edition(rules) & ~1ull;
		word |= mutes(rules, subject);
		gpf_release(verdict, word);
	}
	return word & 1;
}

bool gpf_judge_keeps(const struct gpf_judge *judge, const struct gpf_subject *subject,
		     uint64_t *verdict)
{
	uint32_t active = judge->filter.active;

	if (active & GPF_FILTER_LEVEL(subject->level) ||
	    (active & GPF_FILTER_PLACE &&
	     !gpf_filter_place(&judge->filter, subject->file_hash, subject->line)))
		return false;
	return !(active & GPF_FILTER_SITE_RULES) ||
	       !(verdict ? is_muted(&judge->rules, subject, verdict) :
			   mutes(&judge->rules, subject));
}

bool gpf_judge_counts(const struct gpf_judge *judge, uint64_t *calls)
{
	return !(judge->filter.active & GPF_FILTER_COUNT) ||
	       gpf_count_keeps(&judge->filter, &judge->rules,
			       __atomic_fetch_add(calls, 1, __ATOMIC_RELAXED));
}
