// SPDX-License-Identifier: MIT
/* Emits the last two steps of the ring protocol: a record's stores, and its commit. */
#include "base/util.h"
#include "vulkan/spirv/writer.h"

#define HEADER_WORDS (uint32_t)(sizeof(struct gpf_record) / 8)

/* Adds GPF_SEAL_MIX() of a u32 to the seal. */
static void mix(struct gpf_spv_record *record, spv_id at, spv_id word)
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

static spv_id address_of(struct gpf_spv_record *record, spv_id at)
{
	const struct gpf_spv_target *target = record->job->target;
	struct spv_builder *b = &record->job->b;
	spv_id offset = spv_op_n(b, SpvOpBitwiseAnd, spv_op(b, SpvOpIAdd, record->origin, at),
				 target->slots * GPF_SLOT_SIZE - 1);

	return spv_element(b, target->ring + GPF_DATA_OFFSET(target->slots), offset, 1);
}

static void add_to_seal(struct gpf_spv_record *record, spv_id at, spv_id value)
{
	struct spv_builder *b = &record->job->b;

	if (record->sum && spv_type_of(b, value) == b->u64) {
		mix(record, spv_op_n(b, SpvOpIAdd, at, 4),
		    spv_resize(b, b->u32, spv_op_n(b, SpvOpShiftRightLogical, value, 32)));
		value = spv_resize(b, b->u32, value);
	}
	if (record->sum)
		mix(record, at, value);
}

void gpf_spv_put(struct gpf_spv_record *record, spv_id at, spv_id value)
{
	spv_store(&record->job->b, address_of(record, at), value);
	add_to_seal(record, at, value);
}

/* A header lies within one slot, so it never wraps. */
static void put_words_by_leader(struct gpf_spv_record *record, const spv_id *words)
{
	struct spv_builder *b = &record->job->b;
	spv_id end = spv_if(b, spv_op_n(b, SpvOpIEqual, record->rank, 0));
	spv_id start = address_of(record, spv_u32(b, 0));

	for (uint32_t i = 0; i < HEADER_WORDS; i++) {
		spv_store(b, spv_op_n(b, SpvOpIAdd, start, 8ull * i), words[i]);
		add_to_seal(record, spv_u32(b, 8 * i), words[i]);
	}
	spv_end_if(b, end);
}

/* Each lane takes a word, so that they cross the bus together. */
static void put_words_together(struct gpf_spv_record *record, const spv_id *words)
{
	struct spv_builder *b = &record->job->b;
	struct spv_count each = spv_for(b, record->rank, spv_u32(b, HEADER_WORDS), record->lanes);
	spv_id word = words[0];

	for (uint32_t i = 1; i < HEADER_WORDS; i++)
		word = spv_select(b, spv_op_n(b, SpvOpIEqual, each.i, i), words[i], word);
	gpf_spv_put(record, spv_op_n(b, SpvOpIMul, each.i, 8), word);
	spv_end_for(b, &each);
}

/* Its parameters are the record's origin, lanes and rank, and its words. It returns its sum. */
spv_id gpf_spv_header(struct gpf_spv_job *job, bool alone)
{
	struct spv_builder *b = &job->b;
	spv_id params[3 + HEADER_WORDS], function;
	struct gpf_spv_record record = { .job = job, .alone = alone };

	for (uint32_t i = 0; i < GPF_ARRAY_SIZE(params); i++)
		params[i] = i < 3 ? b->u32 : b->u64;
	function = gpf_spv_function(job, b->u32, params, GPF_ARRAY_SIZE(params));
	record.origin = params[0];
	record.lanes = params[1];
	record.rank = params[2];
	record.sum = gpf_spv_seals(job) ? spv_local(b, spv_u32(b, 0)) : 0;
	if (alone || job->target->is_cpu)
		put_words_by_leader(&record, params + 3);
	else
		put_words_together(&record, params + 3);
	spv_end_function(b, record.sum ? spv_get(b, record.sum) : spv_u32(b, 0));
	return function;
}

void gpf_spv_put_header(struct gpf_spv_record *record, spv_id site, spv_id time,
			const spv_id *privates)
{
	struct spv_builder *b = &record->job->b;
	const spv_id *rest = privates + GPF_SPV_HEADER;
	spv_id size = spv_op_n(b, SpvOpShiftLeftLogical, record->size, 16);
	spv_id first = spv_join(b, spv_op_n(b, SpvOpBitwiseOr, size, GPF_RECORD_CALL), site);
	spv_id sum = spv_call(b, record->job->header[record->alone], record->origin, record->lanes,
			      record->rank, first, time, record->mask, rest[0], rest[1], rest[2]);

	record->sum = gpf_spv_seals(record->job) ? spv_local(b, sum) : 0;
}

static void number_calls(struct gpf_spv_record *record)
{
	struct spv_builder *b = &record->job->b;
	spv_id end = spv_if(b, record->leads), calls = spv_resize(b, b->u64, record->lanes);

	calls = spv_fetch_add(b, GPF_SPV_WORD(record->job, used), calls);
	gpf_spv_put(record, spv_u32(b, GPF_RECORDER_HEADER - 8), calls);
	spv_end_if(b, end);
}

static void put_seal(struct gpf_spv_record *record, spv_id pos)
{
	struct spv_builder *b = &record->job->b;
	spv_id sum = spv_get(b, record->sum), end, at;

	if (!record->alone)
		sum = spv_value(b, SpvOpGroupNonUniformIAdd, b->u32, spv_subgroup(b),
				SpvGroupOperationReduce, sum);
	sum = spv_op(b, SpvOpIAdd, sum, spv_resize(b, b->u32, pos));
	end = spv_if(b, record->leads);
	at = address_of(record, spv_u32(b, sizeof(struct gpf_record)));
	spv_store(b, at, spv_join(b, record->body, sum));
	spv_end_if(b, end);
}

/* Returns whether this lane leads, once every lane's stores are on their way. */
static spv_id fence(struct gpf_spv_record *record)
{
	struct spv_builder *b = &record->job->b;

	spv_do(b, SpvOpMemoryBarrier, spv_u32(b, SpvScopeDevice),
	       spv_u32(b, SpvMemorySemanticsReleaseMask | SpvMemorySemanticsUniformMemoryMask));
	if (record->alone)
		return record->leads;
	/* Choosing the leader again makes it wait for the other lanes' fences. */
	return spv_op(b, SpvOpLogicalAnd, record->leads,
		      spv_value(b, SpvOpGroupNonUniformElect, b->boolean, spv_subgroup(b)));
}

/*
 * At any barrier, lavapipe may switch to another subgroup, and old versions then lose the rest of
 * the workgroup. Its lanes are one thread, whose atomic exchange is fence enough.
 */
static void put_tag(struct gpf_spv_record *record, spv_id pos)
{
	const struct gpf_spv_target *target = record->job->target;
	struct spv_builder *b = &record->job->b;
	spv_id end = spv_if(b, target->is_cpu ? record->leads : fence(record));
	spv_id slot = spv_op_n(b, SpvOpBitwiseAnd, spv_resize(b, b->u32, pos), target->slots - 1);
	spv_id at = spv_element(b, target->ring + GPF_TAGS_OFFSET, slot, sizeof(uint64_t));
	spv_id length =
		spv_op_n(b, SpvOpBitwiseOr, record->slots, record->sum ? GPF_TAG_SEALED : 0);
	spv_id tag = spv_op_n(b, SpvOpIMul, pos, GPF_TAG(1, 0));

	tag = spv_op(b, SpvOpBitwiseOr, tag, spv_resize(b, b->u64, length));
	if (target->is_cpu)
		spv_atomic(b, SpvOpAtomicExchange, at, tag);
	else
		spv_store(b, at, tag);
	spv_end_if(b, end);
}

void gpf_spv_commit(struct gpf_spv_record *record, spv_id pos)
{
	if (record->job->target->full == GPF_SPV_OVERWRITE)
		number_calls(record);
	if (record->sum)
		put_seal(record, pos);
	put_tag(record, pos);
}
