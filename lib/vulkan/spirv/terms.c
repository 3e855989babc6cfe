// SPDX-License-Identifier: MIT
/* Emits the tests of a filter's terms, which the host has put in the form that state.h gives. */
#include "base/origin.h"
#include "base/util.h"
#include "vulkan/spirv/writer.h"

/* The loads are plain, since a helper invocation's atomics may return anything. */
void gpf_spv_test_ranges(struct gpf_spv_job *job, const spv_id *axes)
{
	struct spv_builder *b = &job->b;
	spv_id count = spv_peek(b, b->u32, spv_u64(b, GPF_SPV_STATE(job, filter.nranges)));
	struct spv_count each = spv_for(b, spv_u32(b, 0), count, spv_u32(b, 1));
	spv_id at = spv_element(b, GPF_SPV_STATE(job, filter.ranges), each.i,
				sizeof(struct gpf_vk_range));
#define FIELD(name) \
	spv_peek(b, b->u32, spv_op_n(b, SpvOpIAdd, at, offsetof(struct gpf_vk_range, name)))
	spv_id axis = FIELD(axis), low = FIELD(low), high = FIELD(high), inside = FIELD(inside);
#undef FIELD
	spv_id value = axes[0], is_inside, fails;

	for (uint32_t i = 1; i < GPF_AXES; i++)
		value = spv_select(b, spv_op_n(b, SpvOpIEqual, axis, i), axes[i], value);
	is_inside = spv_op(b, SpvOpUGreaterThanEqual, value, low);
	is_inside =
		spv_op(b, SpvOpLogicalAnd, is_inside, spv_op(b, SpvOpULessThanEqual, value, high));
	fails = spv_op(b, SpvOpLogicalEqual, is_inside, spv_op_n(b, SpvOpIEqual, inside, 0));
	spv_set(b, job->privates[GPF_SPV_SILENT],
		spv_op(b, SpvOpLogicalOr, fails, spv_get(b, job->privates[GPF_SPV_SILENT])));
	spv_end_for(b, &each);
}

static spv_id term(struct gpf_spv_job *job, size_t offset)
{
	struct spv_builder *b = &job->b;

	return spv_peek(b, b->u64, spv_u64(b, GPF_SPV_STATE(job, filter) + offset));
}

/* Numbers the call, and returns whether it passes the terms that count. */
static spv_id count_call(struct gpf_spv_job *job, spv_id site)
{
	struct spv_builder *b = &job->b;
	spv_id index = spv_op_n(b, SpvOpUDiv, site, sizeof(struct gpf_site));
	spv_id counter = spv_element(b, GPF_SPV_STATE(job, calls), index, sizeof(uint64_t));
	spv_id number = spv_fetch_add(b, counter, spv_u64(b, 1));
	spv_id keeps = spv_op(b, SpvOpUGreaterThanEqual, number,
			      term(job, offsetof(struct gpf_vk_filter, first)));
	spv_id passes = spv_op(b, SpvOpULessThanEqual, number,
			       term(job, offsetof(struct gpf_vk_filter, last)));

	keeps = spv_op(b, SpvOpLogicalAnd, keeps, passes);
	for (size_t i = 0; i < 1 + job->target->skips; i++) {
		spv_id factor =
			term(job, offsetof(struct gpf_vk_filter, factors) + i * sizeof(uint64_t));
		spv_id product = spv_op(b, SpvOpIMul, number, factor);

		passes = i ? spv_op(b, SpvOpUGreaterThanEqual, product, factor) :
			     spv_op(b, SpvOpULessThanEqual, product,
				    spv_op_n(b, SpvOpISub, factor, 1));
		keeps = spv_op(b, SpvOpLogicalAnd, keeps, passes);
	}
	return keeps;
}

spv_id gpf_spv_filter(struct gpf_spv_job *job)
{
	struct spv_builder *b = &job->b;
	spv_id params[] = { b->u32, b->boolean }, muted = spv_u32(b, GPF_VK_GATE_MUTED);
	spv_id function = gpf_spv_function(job, b->u32, params, GPF_ARRAY_SIZE(params));
	spv_id at = spv_element(b, GPF_SPV_STATE(job, gates), params[0], sizeof(uint32_t));
	spv_id gate = spv_select(b, params[1], muted, spv_load(b, b->u32, at));
	spv_id result = spv_local(b, gate),
	       end = spv_if(b, spv_has_bit(b, gate, GPF_VK_GATE_COUNTED));
	spv_id site = spv_op_n(b, SpvOpISub, gate, GPF_VK_GATE_COUNTED);

	spv_set(b, result, spv_select(b, count_call(job, site), site, muted));
	spv_end_if(b, end);
	spv_end_function(b, spv_get(b, result));
	return function;
}
