/* SPDX-License-Identifier: MIT */
/* Every kind of device that the rewriter emits different code for. */
#ifndef GPF_SELFTESTS_SPIRV_TARGET_H
#define GPF_SELFTESTS_SPIRV_TARGET_H

#include <stdio.h>
#include <string.h>

#include "vulkan/spirv/rewrite.h"

#define TARGETS 24u

/* The rewriter does not look into a site's bytes, so the texts will do. */
static inline int pack_site(uint32_t slots, const struct gpf_site_desc *site, struct gpf_text *to)
{
	char bytes[256] = { 0 };

	(void)slots;
	snprintf(bytes, sizeof(bytes), "%s %s", site->kernel, site->format);
	return gpf_text_append(to, bytes, GPF_ALIGN8(strlen(bytes)));
}

static inline struct gpf_spv_target target_of(unsigned int number)
{
	unsigned int kind = number / 6 % 4;

	return (struct gpf_spv_target){
		.storing_stages = ~0u,
		.subgroup_stages = number % 2 ? 0 : ~0u,
		.ring = 0x7f0000000000,
		.state = 0x100000000,
		.slots = GPF_MIN_SLOTS,
		.full = number / 2 % 3,
		.skips = 1 + kind,
		.seals = kind % 3 == 0,
		.is_cpu = kind == 1,
		.calling_stages = kind == 2 ? ~0u : 0,
		.has_clock = kind == 2,
		.patience = 1000000000,
		.pack_site = kind == 3 ? pack_site : NULL,
	};
}

#endif
