// SPDX-License-Identifier: MIT
/* Emits the tests of a filter's terms, which the host has put in the form that state.h gives. */
#include "base/origin.h"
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
static spv_id count_call(struct gpf_spv_job *job, spv_id gate)
{
	struct spv_builder *b = &job->b;
	spv_id site = spv_op_n(b, SpvOpUDiv, gate, sizeof(struct gpf_site));
	spv_id counter = spv_element(b, GPF_SPV_STATE(job, calls), site, sizeof(uint64_t));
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

spv_id gpf_spv_keeps(struct gpf_spv_job *job, spv_id gate)
{
	struct spv_builder *b = &job->b;
	spv_id muted = spv_get(b, job->privates[GPF_SPV_SILENT]);
	spv_id open = spv_not(
		b, spv_op(b, SpvOpLogicalOr, muted, spv_has_bit(b, gate, GPF_VK_GATE_MUTED)));
	spv_id keeps = spv_local(b, open);
	spv_id end = spv_if(
		b, spv_op(b, SpvOpLogicalAnd, open, spv_has_bit(b, gate, GPF_VK_GATE_COUNTED)));

	spv_set(b, keeps, count_call(job, gate));
	spv_end_if(b, end);
	return spv_get(b, keeps);
}
