// SPDX-License-Identifier: MIT
/*
 * Emits the stores that put a call's site in its record. The ring's table of sites only grows, so a
 * program that keeps reloading its shaders fills it. Later shaders then hold their sites as constants.
 */
#include "vulkan/spirv/writer.h"

struct site {
	uint32_t gate;
	uint32_t at, size; /* in gpf_spv_carried.bytes */
};

struct gpf_spv_carried gpf_spv_carry(struct gpf_spv_job *job, const struct gpf_spv_call *call)
{
	const struct gpf_spv_target *target = job->target;
	const struct gpf_spv_module *module = job->b.module;
	struct gpf_spv_carried carried = { 0 };

	for (uint32_t gate = (uint32_t)(call - GPF_ITEMS(struct gpf_spv_call, module->calls));
	     target->pack_site && gate < gpf_spv_gates(module);
	     gate += GPF_COUNT(struct gpf_spv_call, module->calls)) {
		struct site site = { job->first_gate + gate, (uint32_t)carried.bytes.length, 0 };
		struct gpf_site_desc desc;

		if (job->b.failed || !gpf_spv_site(module, gate, &desc))
			continue;
		job->b.failed |= target->pack_site(target->slots, &desc, &carried.bytes) != 0;
		site.size = (uint32_t)carried.bytes.length - site.at;
		job->b.failed |= gpf_text_append(&carried.sites, &site, sizeof(site)) != 0;
		if (site.size > carried.longest)
			carried.longest = site.size;
	}
	return carried;
}

static spv_id is_for(struct spv_builder *b, const struct site *site, spv_id gate)
{
	return spv_op(b, SpvOpIEqual, gate, spv_rare_constant(b, b->u32, site->gate));
}

spv_id gpf_spv_carried_size(struct gpf_spv_job *job, const struct gpf_spv_carried *carried,
			    spv_id gate)
{
	const struct site *sites = (const void *)carried->sites.data;
	struct spv_builder *b = &job->b;
	spv_id size = spv_u32(b, carried->longest);

	for (uint32_t i = 0; i < GPF_COUNT(struct site, carried->sites); i++)
		if (sites[i].size < carried->longest)
			size = spv_select(b, is_for(b, &sites[i], gate), spv_u32(b, sites[i].size),
					  size);
	return size;
}

void gpf_spv_put_carried(struct gpf_spv_record *record, const struct gpf_spv_carried *carried,
			 spv_id gate)
{
	const struct site *sites = (const void *)carried->sites.data;
	struct spv_builder *b = &record->job->b;

	for (uint32_t i = 0; i < GPF_COUNT(struct site, carried->sites); i++) {
		const uint64_t *words = (const void *)(carried->bytes.data + sites[i].at);
		spv_id end = spv_if(
			b, spv_op(b, SpvOpLogicalAnd, record->leads, is_for(b, &sites[i], gate)));

		for (uint32_t at = 0; at < sites[i].size; at += 8)
			gpf_spv_put(record, spv_op_n(b, SpvOpIAdd, record->size, at),
				    spv_rare_constant(b, b->u64, words[at / 8]));
		spv_end_if(b, end);
	}
}
