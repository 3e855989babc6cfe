/* SPDX-License-Identifier: MIT */
/*
 * The rewriter: finds a SPIR-V module's calls of NonSemantic.DebugPrintf, and replaces each with
 * code that writes a record. It knows nothing of Vulkan's API, and trusts no word of a module.
 */
#ifndef GPF_VULKAN_SPIRV_REWRITE_H
#define GPF_VULKAN_SPIRV_REWRITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/ring.h"
#include "vulkan/state.h"

/* What a shader does when the ring is full. */
enum gpf_spv_full {
	GPF_SPV_DROP,
	GPF_SPV_WAIT, /* until gpf_writer.silent is set */
	GPF_SPV_OVERWRITE, /* the ring is a flight recorder */
};

/* The device that a module is rewritten for. */
struct gpf_spv_target {
	/* These have 1 << GPF_STAGE_* for each stage. */
	uint32_t storing_stages; /* may store to memory */
	uint32_t subgroup_stages; /* have basic, ballot and arithmetic ones, on up to 64 lanes */
	uint32_t calling_stages; /* need not copy a function into each of its callers */

	uint64_t ring, state; /* their addresses, as shaders see them */
	uint32_t slots;
	enum gpf_spv_full full;
	uint32_t skips; /* how many "!every" terms to test */
	bool seals; /* its stores may reach the host in any order. A recorder seals anyway */
	bool is_cpu;
	bool has_clock; /* in ns. Records then have a time */
	uint64_t patience; /* with a clock: the ns until one call stops waiting; 0 for never */
	/* gpf_pack_site() if the ring's table is full, so that each record must carry its site. */
	int (*pack_site)(uint32_t slots, const struct gpf_site_desc *site, struct gpf_text *to);
};

struct gpf_spv_module;

/* Does it import debug printf? This reads only the first few instructions. @size is in bytes. */
bool gpf_spv_may_print(const uint32_t *code, size_t size);
/*
 * @code must outlast the result. Returns NULL if the module is to be left alone, with *@why set
 * to a static text, or to NULL if that is only because no entry point prints.
 */
struct gpf_spv_module *gpf_spv_read(const uint32_t *code, size_t size,
				    const struct gpf_spv_target *target, const char **why);
void gpf_spv_free(struct gpf_spv_module *module);
/* How many consecutive gates it needs. */
uint32_t gpf_spv_gates(const struct gpf_spv_module *module);
/* Describes the site of one of them. Returns false if that gate is never used. */
bool gpf_spv_site(const struct gpf_spv_module *module, uint32_t gate, struct gpf_site_desc *site);
/* Returns the new code from malloc(), or NULL if it would be too large. */
uint32_t *gpf_spv_rewrite(const struct gpf_spv_module *module, const struct gpf_spv_target *target,
			  uint32_t first_gate, size_t *size);

#endif
