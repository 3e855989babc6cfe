// SPDX-License-Identifier: MIT
/*
 * Emits the function that writes one call's record. Where the stage has subgroup operations, the
 * lanes that make a call together share a record, as in <gpuprintf/warp.h>.
 *
 * Old versions of lavapipe end all of a shader's loops after 65,535 turns in total. So on a CPU,
 * a writer that does not wait has no loop. Even one that no lane enters would take a turn.
 */
#include "vulkan/spirv/writer.h"

#include <stdlib.h>

/* No record starts at this offset. */
#define NO_ORIGIN 1u

struct call {
	struct gpf_spv_record record;
	uint8_t types[GPF_MAX_ARGS + 1]; /* of its arguments, and then of the place */
	uint32_t count;
	const spv_id *privates, *pieces;
	struct gpf_spv_carried carried;
	spv_id site, carried_size, time;
};

static spv_id ballot(struct spv_builder *b)
{
	return spv_value(b, SpvOpGroupNonUniformBallot, spv_type(b, SpvOpTypeVector, b->u32, 4),
			 spv_subgroup(b), spv_constant(b, b->boolean, true));
}

static spv_id count_lanes(struct spv_builder *b, SpvGroupOperation which, spv_id mask)
{
	return spv_value(b, SpvOpGroupNonUniformBallotBitCount, b->u32, spv_subgroup(b), which,
			 mask);
}

static uint32_t least_header(const struct gpf_spv_job *job)
{
	return gpf_spv_seals(job) ? GPF_RECORDER_HEADER : (uint32_t)sizeof(struct gpf_record);
}

/* Might the widest subgroup's record be too long for the ring? */
static bool is_too_long(const struct call *call)
{
	uint32_t size = least_header(call->record.job) + call->carried.longest;

	for (uint32_t i = 0; i < call->count; i++)
		size += GPF_COLUMN_SIZE(call->types[i], GPF_MAX_LANES);
	return size > GPF_MAX_RECORD_SLOTS(call->record.job->target->slots) * GPF_SLOT_SIZE;
}

static void form_group(struct gpf_spv_record *record)
{
	struct spv_builder *b = &record->job->b;

	if (record->alone) {
		record->mask = spv_u64(b, 1);
		record->lanes = spv_u32(b, 1);
		record->rank = spv_u32(b, 0);
	} else {
		spv_id mask = ballot(b), low = spv_value(b, SpvOpCompositeExtract, b->u32, mask, 0);

		record->mask =
			spv_join(b, low, spv_value(b, SpvOpCompositeExtract, b->u32, mask, 1));
		record->lanes = count_lanes(b, SpvGroupOperationReduce, mask);
		record->rank = count_lanes(b, SpvGroupOperationExclusiveScan, mask);
	}
	record->leads = spv_op_n(b, SpvOpIEqual, record->rank, 0);
	record->even = spv_op_n(b, SpvOpBitwiseAnd, spv_op_n(b, SpvOpIAdd, record->lanes, 1), ~1u);
}

/* The bytes of columns that have @cells bytes for each lane, of which @odd may need padding. */
static spv_id columns_size(struct gpf_spv_record *record, uint32_t cells, uint32_t odd)
{
	struct spv_builder *b = &record->job->b;
	spv_id padded = odd ? spv_op_n(b, SpvOpIMul, record->even, 4ull * odd) : 0;
	spv_id rest = cells > 4 * odd ? spv_op_n(b, SpvOpIMul, record->lanes, cells - 4 * odd) : 0;

	return padded && rest ? spv_op(b, SpvOpIAdd, padded, rest) : padded ?: rest;
}

static bool is_odd(uint8_t type)
{
	return gpf_spv_piece_size(type) == 4;
}

static void measure(struct call *call)
{
	struct gpf_spv_record *record = &call->record;
	struct spv_builder *b = &record->job->b;
	uint32_t least = least_header(record->job), cells = 0, odd = 0;
	spv_id spare;

	for (uint32_t i = 0; i < call->count; i++) {
		cells += GPF_CELL_SIZE(call->types[i]);
		odd += is_odd(call->types[i]);
	}
	record->body = columns_size(record, cells, odd);
	if (call->carried.longest) {
		call->site = spv_u32(b, GPF_SITE_INLINE);
		call->carried_size = gpf_spv_carried_size(record->job, &call->carried,
							  call->privates[GPF_SPV_GATES]);
		record->body = spv_op(b, SpvOpIAdd, record->body, call->carried_size);
	}
	record->slots = spv_op_n(b, SpvOpUDiv,
				 spv_op_n(b, SpvOpIAdd, record->body, least + GPF_SLOT_SIZE - 1),
				 GPF_SLOT_SIZE);
	record->size = spv_u32(b, least);
	if (record->alone || record->job->target->is_cpu)
		return;
	/* Where it costs no slot, start the columns on a bus transaction's boundary. */
	spare = spv_op(b, SpvOpISub, spv_op_n(b, SpvOpIMul, record->slots, GPF_SLOT_SIZE),
		       record->body);
	record->size = spv_select(b, spv_op_n(b, SpvOpUGreaterThanEqual, spare, GPF_SLOT_SIZE),
				  spv_u32(b, GPF_SLOT_SIZE), record->size);
}

/* A seal covers the padding that an odd number of lanes leaves before @end. */
static void put_padding(struct gpf_spv_record *record, spv_id end)
{
	struct spv_builder *b = &record->job->b;
	spv_id skip = spv_if(
		b, spv_op(b, SpvOpLogicalAnd, record->leads, spv_has_bit(b, record->lanes, 1)));

	gpf_spv_put(record, spv_op_n(b, SpvOpISub, end, 4), spv_u32(b, 0));
	spv_end_if(b, skip);
}

static void put_columns(struct call *call)
{
	struct gpf_spv_record *record = &call->record;
	struct spv_builder *b = &record->job->b;
	const spv_id *piece = call->pieces;
	spv_id column = record->size;

	if (call->carried.longest)
		column = spv_op(b, SpvOpIAdd, column, call->carried_size);
	for (uint32_t i = 0; i < call->count; i++) {
		uint8_t type = call->types[i];
		spv_id cell = spv_op(b, SpvOpIAdd, column,
				     spv_op_n(b, SpvOpIMul, record->rank, GPF_CELL_SIZE(type)));

		for (uint32_t at = 0; at < GPF_CELL_SIZE(type); at += gpf_spv_piece_size(type))
			gpf_spv_put(record, spv_op_n(b, SpvOpIAdd, cell, at), *piece++);
		column = spv_op(b, SpvOpIAdd, column,
				columns_size(record, GPF_CELL_SIZE(type), is_odd(type)));
		if (record->sum && is_odd(type))
			put_padding(record, column);
	}
}

/* Writes the record, if the leader's @pos is a position. */
static void write_at(struct call *call, spv_id pos)
{
	struct spv_builder *b = &call->record.job->b;
	spv_id origin = spv_op_n(b, SpvOpIMul, spv_resize(b, b->u32, pos), GPF_SLOT_SIZE), end;

	origin = spv_select(b, spv_op_n(b, SpvOpULessThan, pos, GPF_SPV_DROPPED), origin,
			    spv_u32(b, NO_ORIGIN));
	if (!call->record.alone)
		origin = spv_value(b, SpvOpGroupNonUniformBroadcastFirst, b->u32, spv_subgroup(b),
				   origin);
	end = spv_if(b, spv_op_n(b, SpvOpINotEqual, origin, NO_ORIGIN));
	call->record.origin = origin;
	gpf_spv_put_header(&call->record, call->site, call->time, call->privates);
	gpf_spv_put_carried(&call->record, &call->carried, call->privates[GPF_SPV_GATES]);
	put_columns(call);
	gpf_spv_commit(&call->record, pos);
	spv_end_if(b, end);
}

static spv_id reserve(struct call *call)
{
	const struct gpf_spv_record *record = &call->record;

	return spv_call(&record->job->b, record->job->reserve[record->alone], record->slots,
			record->lanes, call->time);
}

/* It writes within the loop. After that it would wait for other lanes, which may need its room. */
static void write_alone(struct call *call)
{
	struct spv_builder *b = &call->record.job->b;
	bool waits = call->record.job->target->full == GPF_SPV_WAIT;
	struct spv_loop loop = waits ? spv_repeat(b) : (struct spv_loop){ 0 };
	spv_id pos = reserve(call);

	write_at(call, pos);
	if (waits)
		spv_while(b, &loop, spv_op_n(b, SpvOpIEqual, pos, GPF_SPV_AGAIN));
}

static void write_together(struct call *call)
{
	struct spv_builder *b = &call->record.job->b;
	spv_id pos = spv_local(b, spv_u64(b, GPF_SPV_DROPPED)), end = spv_if(b, call->record.leads);

	spv_set(b, pos, reserve(call));
	spv_end_if(b, end);
	write_at(call, spv_get(b, pos));
}

static void write_call(struct call *call)
{
	struct gpf_spv_job *job = call->record.job;
	struct spv_builder *b = &job->b;
	spv_id end;

	call->site = spv_call(b, job->filter, call->privates[GPF_SPV_GATES],
			      call->privates[GPF_SPV_SILENT]);
	end = spv_if(b, spv_not(b, spv_has_bit(b, call->site, GPF_VK_GATE_MUTED)));
	form_group(&call->record);
	measure(call);
	call->time = gpf_spv_now(job);
	if (call->record.alone)
		write_alone(call);
	else
		write_together(call);
	spv_end_if(b, end);
}

static void make_helpers(struct gpf_spv_job *job, bool alone)
{
	job->filter = job->filter ?: gpf_spv_filter(job);
	job->reserve[alone] = job->reserve[alone] ?: gpf_spv_reserve(job, alone);
	job->header[alone] = job->header[alone] ?: gpf_spv_header(job, alone);
}

spv_id gpf_spv_writer(struct gpf_spv_job *job, const struct gpf_spv_call *from)
{
	struct spv_builder *b = &job->b;
	spv_id params[GPF_SPV_MAX_PARAMS + 1], function;
	struct call call = { .record.job = job,
			     .count = from->nargs + 1u,
			     .carried = gpf_spv_carry(job, from),
			     .privates = params,
			     .pieces = params + GPF_SPV_PRIVATES };
	size_t count = 0;

	for (; count < GPF_SPV_PRIVATES; count++)
		params[count] = spv_type_of(b, job->privates[count]);
	for (uint32_t i = 0; i < from->nargs; i++) {
		call.types[i] = from->types[i];
		for (uint32_t n = gpf_spv_pieces(from->types[i]); n; n--)
			params[count++] = is_odd(from->types[i]) ? b->u32 : b->u64;
	}
	call.types[from->nargs] = GPF_ARG_U64;
	call.record.alone = !job->has_subgroups || is_too_long(&call);
	make_helpers(job, call.record.alone);

	function = gpf_spv_function(job, b->none, params, count);
	params[count] = params[GPF_SPV_PLACE];
	write_call(&call);
	spv_end_function(b, 0);
	free(call.carried.bytes.data);
	free(call.carried.sites.data);
	return function;
}
