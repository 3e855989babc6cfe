// SPDX-License-Identifier: MIT
/*
 * Emits a shader's side of the ring protocol: the first three of the steps in docs/architecture.md.
 * Most drivers copy this code into every call, so whatever can be left to the host is: see state.h.
 */
#include "base/util.h"
#include "vulkan/spirv/writer.h"

spv_id gpf_spv_now(struct gpf_spv_job *job)
{
	struct spv_builder *b = &job->b;

	if (!job->target->has_clock)
		return spv_u64(b, 0);
	return spv_value(b, SpvOpReadClockKHR, b->u64, spv_u32(b, SpvScopeDevice));
}

/* Looks, debits and reserves. Sets the variable @pos if that worked. */
static void try_reserve(struct gpf_spv_job *job, spv_id slots, spv_id tail, spv_id pos)
{
	struct spv_builder *b = &job->b;
	spv_id used = GPF_SPV_WORD(job, used), n = spv_resize(b, b->u64, slots);
	spv_id limit = spv_op(b, SpvOpISub, spv_op_n(b, SpvOpIAdd, tail, job->target->slots), n);
	spv_id end = spv_if(b, spv_op(b, SpvOpULessThanEqual, spv_load(b, b->u64, used), limit));
	spv_id won = spv_op(b, SpvOpULessThanEqual, spv_fetch_add(b, used, n), limit);
	/* One instruction either reserves or refunds. */
	spv_id word = spv_select(b, won, GPF_SPV_WORD(job, head), used);
	spv_id change = spv_select(b, won, n, spv_value(b, SpvOpSNegate, b->u64, n));

	spv_set(b, pos,
		spv_select(b, won, spv_fetch_add(b, word, change), spv_u64(b, GPF_SPV_AGAIN)));
	spv_end_if(b, end);
}

static spv_id must_drop(struct gpf_spv_job *job, spv_id start)
{
	const struct gpf_spv_target *target = job->target;
	struct spv_builder *b = &job->b;

	if (target->full == GPF_SPV_DROP)
		return spv_constant(b, b->boolean, true);
	/* The host cannot end the wait while the program is stopped. */
	if (target->has_clock && target->patience) {
		spv_id waited = spv_op(b, SpvOpISub, gpf_spv_now(job), start);
		spv_id end = spv_if(b, spv_op_n(b, SpvOpSGreaterThan, waited, target->patience));

		spv_store(b, GPF_SPV_WORD(job, silent), spv_u64(b, 1));
		spv_end_if(b, end);
	}
	return spv_op_n(b, SpvOpINotEqual, spv_load(b, b->u64, GPF_SPV_WORD(job, silent)), 0);
}

static void count_drops(struct gpf_spv_job *job, spv_id lanes)
{
	struct spv_builder *b = &job->b;
	spv_id calls = spv_resize(b, b->u64, lanes);
	spv_id before = spv_fetch_add(b, GPF_SPV_WORD(job, drops), calls);

	spv_store(b, spv_u64(b, job->target->ring + GPF_DROPS_OFFSET),
		  spv_op(b, SpvOpIAdd, before, calls));
}

static spv_id reserve_once(struct gpf_spv_job *job, spv_id slots, spv_id lanes, spv_id start)
{
	struct spv_builder *b = &job->b;
	spv_id pos, tail, full, drop;

	if (job->target->full == GPF_SPV_OVERWRITE)
		return spv_fetch_add(b, GPF_SPV_WORD(job, head), spv_resize(b, b->u64, slots));
	pos = spv_local(b, spv_u64(b, GPF_SPV_AGAIN));
	tail = spv_load(b, b->u64, GPF_SPV_WORD(job, tail));
	try_reserve(job, slots, tail, pos);
	full = spv_if(b, spv_op_n(b, SpvOpIEqual, spv_get(b, pos), GPF_SPV_AGAIN));
	spv_store(b, GPF_SPV_WORD(job, polling), spv_op_n(b, SpvOpIAdd, tail, 1));
	drop = spv_if(b, must_drop(job, start));
	count_drops(job, lanes);
	spv_set(b, pos, spv_u64(b, GPF_SPV_DROPPED));
	spv_end_if(b, drop);
	spv_end_if(b, full);
	return spv_get(b, pos);
}

spv_id gpf_spv_reserve(struct gpf_spv_job *job, bool alone)
{
	struct spv_builder *b = &job->b;
	bool loops = !alone && job->target->full == GPF_SPV_WAIT;
	spv_id params[] = { b->u32, b->u32, b->u64 };
	spv_id function = gpf_spv_function(job, b->u64, params, GPF_ARRAY_SIZE(params));
	struct spv_loop loop = loops ? spv_repeat(b) : (struct spv_loop){ 0 };
	spv_id pos = reserve_once(job, params[0], params[1], params[2]);

	if (loops)
		spv_while(b, &loop, spv_op_n(b, SpvOpIEqual, pos, GPF_SPV_AGAIN));
	spv_end_function(b, pos);
	return function;
}
