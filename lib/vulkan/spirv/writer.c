// SPDX-License-Identifier: MIT
/*
 * Emits the function that writes one call's record. Where the stage has subgroup operations, the
 * lanes that make a call together share a record, as in <gpuprintf/warp.h>.
 *
 * Old versions of lavapipe end all of a shader's loops after 65,535 turns in total. So on a CPU,
 * a writer that does not wait has no loop. Even one that no lane enters would take a turn.
 */
#include "base/util.h"
#include "vulkan/spirv/writer.h"

#define HEADER_WORDS (uint32_t)(sizeof(struct gpf_record) / 8)

/* A call's arguments, and the place after them. */
struct cells {
	uint8_t types[GPF_MAX_ARGS + 1];
	uint32_t count;
	spv_id *pieces;
};

struct record {
	struct gpf_spv_job *job;
	struct gpf_spv_group group;
	struct cells cells;
	spv_id gate, time;
	spv_id body, size; /* the bytes of its columns, and of its header */
	spv_id origin; /* its offset in the data area, before wrapping */
	spv_id sum; /* a variable with this lane's share of the seal; 0 if there is no seal */
};

#define SUBGROUP(b) spv_u32(b, SpvScopeSubgroup)

static bool seals(const struct gpf_spv_job *job)
{
	return job->target->full == GPF_SPV_OVERWRITE;
}

static spv_id ballot(struct spv_builder *b)
{
	return spv_value(b, SpvOpGroupNonUniformBallot, spv_type(b, SpvOpTypeVector, b->u32, 4),
			 SUBGROUP(b), spv_constant(b, b->boolean, true));
}

static spv_id count_lanes(struct spv_builder *b, SpvGroupOperation which, spv_id mask)
{
	return spv_value(b, SpvOpGroupNonUniformBallotBitCount, b->u32, SUBGROUP(b), which, mask);
}

static uint32_t least_header(const struct gpf_spv_job *job)
{
	return seals(job) ? GPF_RECORDER_HEADER : (uint32_t)sizeof(struct gpf_record);
}

/* Might the widest subgroup's record be too long for the ring? */
static bool is_too_long(const struct record *record)
{
	uint32_t size = least_header(record->job);

	for (uint32_t i = 0; i < record->cells.count; i++)
		size += GPF_COLUMN_SIZE(record->cells.types[i], GPF_MAX_LANES);
	return size > GPF_MAX_RECORD_SLOTS(record->job->target->slots) * GPF_SLOT_SIZE;
}

static void form_group(struct record *record)
{
	struct gpf_spv_group *group = &record->group;
	struct spv_builder *b = &record->job->b;

	group->alone = !record->job->has_subgroups || is_too_long(record);
	if (group->alone) {
		group->mask = spv_u64(b, 1);
		group->lanes = spv_u32(b, 1);
		group->rank = spv_u32(b, 0);
	} else {
		spv_id mask = ballot(b), low = spv_value(b, SpvOpCompositeExtract, b->u32, mask, 0);

		group->mask =
			spv_join(b, low, spv_value(b, SpvOpCompositeExtract, b->u32, mask, 1));
		group->lanes = count_lanes(b, SpvGroupOperationReduce, mask);
		group->rank = count_lanes(b, SpvGroupOperationExclusiveScan, mask);
	}
	group->leads = spv_op_n(b, SpvOpIEqual, group->rank, 0);
}

static spv_id column_size(struct record *record, uint8_t type)
{
	struct spv_builder *b = &record->job->b;
	spv_id size = spv_op_n(b, SpvOpIMul, record->group.lanes, GPF_CELL_SIZE(type));

	if (gpf_spv_piece_size(type) == 8)
		return size;
	return spv_op_n(b, SpvOpBitwiseAnd, spv_op_n(b, SpvOpIAdd, size, 7), ~7u);
}

static void measure(struct record *record)
{
	struct spv_builder *b = &record->job->b;
	uint32_t least = least_header(record->job);
	spv_id spare;

	record->body = spv_u32(b, 0);
	for (uint32_t i = 0; i < record->cells.count; i++)
		record->body = spv_op(b, SpvOpIAdd, record->body,
				      column_size(record, record->cells.types[i]));
	record->group.slots = spv_op_n(
		b, SpvOpUDiv, spv_op_n(b, SpvOpIAdd, record->body, least + GPF_SLOT_SIZE - 1),
		GPF_SLOT_SIZE);
	record->size = spv_u32(b, least);
	if (record->group.alone || record->job->target->is_cpu)
		return;
	/* Where it costs no slot, start the columns on a bus transaction's boundary. */
	spare = spv_op(b, SpvOpISub, spv_op_n(b, SpvOpIMul, record->group.slots, GPF_SLOT_SIZE),
		       record->body);
	record->size = spv_select(b, spv_op_n(b, SpvOpUGreaterThanEqual, spare, GPF_SLOT_SIZE),
				  spv_u32(b, GPF_SLOT_SIZE), record->size);
}

/* Adds GPF_SEAL_MIX() of a u32 to the seal. */
static void mix(struct record *record, spv_id at, spv_id word)
{
	struct spv_builder *b = &record->job->b;
	spv_id x = spv_op(b, SpvOpIAdd, word, spv_op_n(b, SpvOpIMul, at, GPF_SEAL_STEP));

	x = spv_op(b, SpvOpBitwiseXor, x, spv_op_n(b, SpvOpShiftRightLogical, x, 16));
	x = spv_op_n(b, SpvOpIMul, x, GPF_SEAL_FIRST_FACTOR);
	x = spv_op(b, SpvOpBitwiseXor, x, spv_op_n(b, SpvOpShiftRightLogical, x, 13));
	x = spv_op_n(b, SpvOpIMul, x, GPF_SEAL_SECOND_FACTOR);
	x = spv_op(b, SpvOpBitwiseXor, x, spv_op_n(b, SpvOpShiftRightLogical, x, 16));
	spv_set(b, record->sum, spv_op(b, SpvOpIAdd, x, spv_get(b, record->sum)));
}

/* Stores a u32 or a u64, @at bytes into the record. */
static void store(struct record *record, spv_id at, spv_id value)
{
	const struct gpf_spv_target *target = record->job->target;
	struct spv_builder *b = &record->job->b;
	spv_id offset = spv_op_n(b, SpvOpBitwiseAnd, spv_op(b, SpvOpIAdd, record->origin, at),
				 target->slots * GPF_SLOT_SIZE - 1);

	spv_store(b, spv_element(b, target->ring + GPF_DATA_OFFSET(target->slots), offset, 1),
		  value);
}

/* The same, under the seal if there is one. */
static void put(struct record *record, spv_id at, spv_id value)
{
	struct spv_builder *b = &record->job->b;

	store(record, at, value);
	if (record->sum && spv_type_of(b, value) == b->u64) {
		mix(record, spv_op_n(b, SpvOpIAdd, at, 4),
		    spv_resize(b, b->u32, spv_op_n(b, SpvOpShiftRightLogical, value, 32)));
		value = spv_resize(b, b->u32, value);
	}
	if (record->sum)
		mix(record, at, value);
}

static void header_words(struct record *record, spv_id *words)
{
	const spv_id *privates = record->job->privates;
	struct spv_builder *b = &record->job->b;
	spv_id type =
		spv_op_n(b, SpvOpBitwiseOr, spv_op_n(b, SpvOpShiftLeftLogical, record->size, 16),
			 GPF_RECORD_CALL);
	spv_id x = spv_get(b, privates[GPF_SPV_BLOCK]);

	words[0] = spv_join(b, type, spv_op_n(b, SpvOpBitwiseAnd, record->gate, ~GPF_VK_GATE_BITS));
	words[1] = record->time;
	words[2] = record->group.mask;
	words[3] = spv_join(b, x, spv_get(b, privates[GPF_SPV_BLOCK + 1]));
	words[4] = spv_resize(b, b->u64, spv_get(b, privates[GPF_SPV_BLOCK + 2]));
	words[5] = spv_resize(b, b->u64, spv_get(b, privates[GPF_SPV_DIM]));
}

static void put_header(struct record *record)
{
	const struct gpf_spv_target *target = record->job->target;
	const struct gpf_spv_group *group = &record->group;
	struct spv_builder *b = &record->job->b;
	spv_id words[HEADER_WORDS], word;
	struct spv_count each;

	header_words(record, words);
	if (group->alone || (target->is_cpu && target->full != GPF_SPV_WAIT)) {
		spv_id end = spv_if(b, group->leads);

		for (uint32_t i = 0; i < HEADER_WORDS; i++)
			put(record, spv_u32(b, 8 * i), words[i]);
		spv_end_if(b, end);
		return;
	}
	/* Each lane takes a word, so that they cross the bus together. */
	each = spv_for(b, group->rank, spv_u32(b, HEADER_WORDS), group->lanes);
	word = words[0];
	for (uint32_t i = 1; i < HEADER_WORDS; i++)
		word = spv_select(b, spv_op_n(b, SpvOpIEqual, each.i, i), words[i], word);
	put(record, spv_op_n(b, SpvOpIMul, each.i, 8), word);
	spv_end_for(b, &each);
}

/* A seal covers the padding that an odd number of lanes leaves before @end. */
static void put_padding(struct record *record, spv_id end)
{
	struct spv_builder *b = &record->job->b;
	spv_id skip = spv_if(b, spv_op(b, SpvOpLogicalAnd, record->group.leads,
				       spv_has_bit(b, record->group.lanes, 1)));

	put(record, spv_op_n(b, SpvOpISub, end, 4), spv_u32(b, 0));
	spv_end_if(b, skip);
}

static void put_columns(struct record *record)
{
	struct spv_builder *b = &record->job->b;
	const spv_id *piece = record->cells.pieces;
	spv_id column = record->size;

	for (uint32_t i = 0; i < record->cells.count; i++) {
		uint8_t type = record->cells.types[i];
		spv_id cell =
			spv_op(b, SpvOpIAdd, column,
			       spv_op_n(b, SpvOpIMul, record->group.rank, GPF_CELL_SIZE(type)));

		for (uint32_t at = 0; at < GPF_CELL_SIZE(type); at += gpf_spv_piece_size(type))
			put(record, spv_op_n(b, SpvOpIAdd, cell, at), *piece++);
		column = spv_op(b, SpvOpIAdd, column, column_size(record, type));
		if (record->sum && gpf_spv_piece_size(type) == 4)
			put_padding(record, column);
	}
}

/* Numbers a recorder's calls, and seals the record at @pos. */
static void put_seal(struct record *record, spv_id pos)
{
	const struct gpf_spv_group *group = &record->group;
	struct spv_builder *b = &record->job->b;
	spv_id end = spv_if(b, group->leads), sum;

	put(record, spv_u32(b, GPF_RECORDER_HEADER - 8),
	    spv_fetch_add(b, GPF_SPV_WORD(record->job, used), spv_resize(b, b->u64, group->lanes)));
	spv_end_if(b, end);
	sum = spv_get(b, record->sum);
	if (!group->alone)
		sum = spv_value(b, SpvOpGroupNonUniformIAdd, b->u32, SUBGROUP(b),
				SpvGroupOperationReduce, sum);
	sum = spv_op(b, SpvOpIAdd, sum, spv_resize(b, b->u32, pos));
	end = spv_if(b, group->leads);
	store(record, spv_u32(b, sizeof(struct gpf_record)), spv_join(b, record->body, sum));
	spv_end_if(b, end);
}

/* Returns whether this lane leads, once every lane's stores are on their way. */
static spv_id fence(struct record *record)
{
	struct spv_builder *b = &record->job->b;

	spv_do(b, SpvOpMemoryBarrier, spv_u32(b, SpvScopeDevice),
	       spv_u32(b, SpvMemorySemanticsReleaseMask | SpvMemorySemanticsUniformMemoryMask));
	/* Choosing the leader again makes it wait for the other lanes' fences. */
	return record->group.alone ?
		       record->group.leads :
		       spv_value(b, SpvOpGroupNonUniformElect, b->boolean, SUBGROUP(b));
}

/*
 * At any barrier, lavapipe may switch to another subgroup, and old versions then lose the rest of
 * the workgroup. Its lanes are one thread, whose atomic exchange is fence enough.
 */
static void commit(struct record *record, spv_id pos)
{
	const struct gpf_spv_target *target = record->job->target;
	struct spv_builder *b = &record->job->b;
	spv_id end = spv_if(b, target->is_cpu ? record->group.leads : fence(record));
	spv_id slot = spv_op_n(b, SpvOpBitwiseAnd, spv_resize(b, b->u32, pos), target->slots - 1);
	spv_id at = spv_element(b, target->ring + GPF_TAGS_OFFSET, slot, sizeof(uint64_t));
	spv_id length =
		spv_op_n(b, SpvOpBitwiseOr, record->group.slots, record->sum ? GPF_TAG_SEALED : 0);
	spv_id tag = spv_op_n(b, SpvOpIMul, pos, GPF_TAG(1, 0));

	tag = spv_op(b, SpvOpBitwiseOr, tag, spv_resize(b, b->u64, length));
	if (target->is_cpu)
		spv_atomic(b, SpvOpAtomicExchange, at, tag);
	else
		spv_store(b, at, tag);
	spv_end_if(b, end);
}

/* Writes the record, if @pos is a position. */
static void write_at(struct record *record, spv_id pos)
{
	struct spv_builder *b = &record->job->b;
	spv_id end = spv_if(b, spv_op_n(b, SpvOpULessThan, pos, GPF_SPV_DROPPED));

	record->origin = spv_op_n(b, SpvOpIMul, spv_resize(b, b->u32, pos), GPF_SLOT_SIZE);
	record->sum = seals(record->job) ? spv_local(b, spv_u32(b, 0)) : 0;
	put_header(record);
	put_columns(record);
	if (record->sum)
		put_seal(record, pos);
	commit(record, pos);
	spv_end_if(b, end);
}

/*
 * For the leader. A lane that is alone also writes its record before it leaves the loop: there it
 * would wait for the lanes beside it, which may be waiting for its room.
 */
static spv_id reserve(struct record *record)
{
	struct spv_builder *b = &record->job->b;
	bool waits = record->job->target->full == GPF_SPV_WAIT;
	struct spv_loop loop = waits ? spv_repeat(b) : (struct spv_loop){ 0 };
	spv_id pos = gpf_spv_reserve(record->job, &record->group, record->time);

	if (record->group.alone)
		write_at(record, pos);
	if (waits)
		spv_while(b, &loop, spv_op_n(b, SpvOpIEqual, pos, GPF_SPV_AGAIN));
	return pos;
}

/* Of the leader's u64. Subgroup operations on 64 bits are a feature of their own. */
static spv_id broadcast(struct spv_builder *b, spv_id value)
{
	spv_id pair = spv_type(b, SpvOpTypeVector, b->u32, 2);

	value = spv_value(b, SpvOpBitcast, pair, value);
	value = spv_value(b, SpvOpGroupNonUniformBroadcastFirst, pair, SUBGROUP(b), value);
	return spv_value(b, SpvOpBitcast, b->u64, value);
}

static void write_call(struct record *record)
{
	struct spv_builder *b = &record->job->b;
	spv_id pos, end;

	form_group(record);
	measure(record);
	record->time = gpf_spv_now(record->job);
	if (record->group.alone) {
		reserve(record);
		return;
	}
	pos = spv_local(b, spv_u64(b, GPF_SPV_DROPPED));
	end = spv_if(b, record->group.leads);
	spv_set(b, pos, reserve(record));
	spv_end_if(b, end);
	write_at(record, broadcast(b, spv_get(b, pos)));
}

spv_id gpf_spv_writer(struct gpf_spv_job *job, const struct gpf_spv_call *call)
{
	struct spv_builder *b = &job->b;
	spv_id params[1 + GPF_SPV_MAX_PIECES + 1] = { b->u32 }, function, gate, end;
	struct record record = { .job = job, .cells = { .count = call->nargs + 1u, params + 1 } };
	size_t count = 1;

	for (uint32_t i = 0; i < call->nargs; i++) {
		record.cells.types[i] = call->types[i];
		for (uint32_t n = gpf_spv_pieces(call->types[i]); n; n--)
			params[count++] = gpf_spv_piece_size(call->types[i]) == 8 ? b->u64 : b->u32;
	}
	function = spv_function(b, params, count);
	record.cells.types[call->nargs] = GPF_ARG_U64;
	params[count] = spv_get(b, job->privates[GPF_SPV_PLACE]);

	gate = spv_op(b, SpvOpIAdd, params[0], spv_get(b, job->privates[GPF_SPV_GATES]));
	record.gate = spv_load(b, b->u32,
			       spv_element(b, GPF_SPV_STATE(job, gates), gate, sizeof(uint32_t)));
	end = spv_if(b, gpf_spv_keeps(job, record.gate));
	write_call(&record);
	spv_end_if(b, end);
	spv_end_function(b);
	return function;
}
