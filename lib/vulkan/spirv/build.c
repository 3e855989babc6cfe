// SPDX-License-Identifier: MIT
/* See build.h. */
#include "vulkan/spirv/build.h"

#include <stdlib.h>

void spv_copy(struct spv_builder *b, struct gpf_text *to, const uint32_t *words, size_t count)
{
	b->failed |= gpf_text_append(to, words, count * sizeof(*words)) != 0;
}

static void emit_opcode(struct spv_builder *b, struct gpf_text *to, SpvOp op, size_t operands)
{
	b->failed |= operands >= UINT16_MAX;
	spv_copy(b, to, SPV_WORDS((uint32_t)(operands + 1) << SpvWordCountShift | op));
}

void spv_emit(struct spv_builder *b, struct gpf_text *to, SpvOp op, const uint32_t *operands,
	      size_t count)
{
	emit_opcode(b, to, op, count);
	spv_copy(b, to, operands, count);
}

spv_id spv_new_id(struct spv_builder *b, spv_id type)
{
	spv_copy(b, &b->types, &type, 1);
	b->failed |= b->bound >= GPF_SPV_MAX_BOUND;
	return b->bound++;
}

spv_id spv_type_of(const struct spv_builder *b, spv_id value)
{
	const uint32_t *old = gpf_spv_find(b->module, value);

	if (old)
		return old[1];
	return b->failed ? 0 : GPF_ITEMS(spv_id, b->types)[value - b->module->bound];
}

/* With no @type, it is itself a type. */
static spv_id define(struct spv_builder *b, struct gpf_text *to, SpvOp op, spv_id type,
		     const uint32_t *operands, size_t count)
{
	spv_id id = spv_new_id(b, type);

	emit_opcode(b, to, op, (type ? 2 : 1) + count);
	spv_copy(b, to, &type, type ? 1 : 0);
	spv_copy(b, to, &id, 1);
	spv_copy(b, to, operands, count);
	return id;
}

spv_id spv_emit_value(struct spv_builder *b, SpvOp op, spv_id type, const uint32_t *operands,
		      size_t count)
{
	return define(b, b->out, op, type, operands, count);
}

/* Looks among @length words at @code for what define() would emit. Returns its id, or 0. */
static spv_id find(const uint32_t *code, size_t length, SpvOp op, spv_id type,
		   const uint32_t *operands, size_t count)
{
	uint32_t result = type ? 2 : 1;
	uint32_t first = (uint32_t)(result + 1 + count) << SpvWordCountShift | op;

	for (size_t at = 0; at < length; at += gpf_spv_length(code + at))
		if (code[at] == first && (!type || code[at + 1] == type) &&
		    (!count || !memcmp(code + at + result + 1, operands, count * sizeof(*code))))
			return code[at + result];
	return 0;
}

static spv_id find_in(struct spv_builder *b, const struct gpf_text *text, SpvOp op, spv_id type,
		      const uint32_t *operands, size_t count)
{
	/* After a failure, the last instruction may not be whole. */
	return find(GPF_ITEMS(uint32_t, *text), b->failed ? 0 : GPF_COUNT(uint32_t, *text), op,
		    type, operands, count);
}

/* The module's own type, or 0. A module may be long, so it is searched once for each. */
static spv_id borrow(struct spv_builder *b, SpvOp op, const uint32_t *operands, size_t count)
{
	const struct gpf_spv_module *module = b->module;
	spv_id id = find_in(b, &b->borrowed, op, 0, operands, count);

	if (id || b->failed)
		return id;
	id = find(module->code + module->decorations_end,
		  module->globals_end - module->decorations_end, op, 0, operands, count);
	if (id)
		spv_copy(b, &b->borrowed, gpf_spv_find(module, id), 2 + count);
	return id;
}

spv_id spv_emit_type(struct spv_builder *b, SpvOp op, const uint32_t *operands, size_t count)
{
	spv_id id = find_in(b, &b->shared, op, 0, operands, count);

	/* Only pointers may be declared twice, and the module's may have decorations. */
	if (!id && op != SpvOpTypePointer)
		id = borrow(b, op, operands, count);
	return id ?: define(b, &b->shared, op, 0, operands, count);
}

spv_id spv_constant(struct spv_builder *b, spv_id type, uint64_t value)
{
	const uint32_t words[] = { (uint32_t)value, (uint32_t)(value >> 32) };
	size_t count = type == b->boolean ? 0 : type == b->u64 ? 2 : 1;
	SpvOp op = count ? SpvOpConstant : value ? SpvOpConstantTrue : SpvOpConstantFalse;
	spv_id id = find_in(b, &b->shared, op, type, words, count);

	return id ?: define(b, &b->shared, op, type, words, count);
}

spv_id spv_rare_constant(struct spv_builder *b, spv_id type, uint64_t value)
{
	const uint32_t words[] = { (uint32_t)value, (uint32_t)(value >> 32) };

	return define(b, &b->globals, SpvOpConstant, type, words, type == b->u64 ? 2 : 1);
}

void spv_start(struct spv_builder *b, const struct gpf_spv_module *module)
{
	*b = (struct spv_builder){ .module = module, .bound = module->bound };
	b->none = spv_emit_type(b, SpvOpTypeVoid, NULL, 0);
	b->boolean = spv_emit_type(b, SpvOpTypeBool, NULL, 0);
	b->u32 = spv_type(b, SpvOpTypeInt, 32, 0);
	b->u64 = spv_type(b, SpvOpTypeInt, 64, 0);
}

void spv_free(struct spv_builder *b)
{
	free(b->decorations.data);
	free(b->shared.data);
	free(b->borrowed.data);
	free(b->globals.data);
	free(b->functions.data);
	free(b->body.data);
	free(b->types.data);
}

spv_id spv_op(struct spv_builder *b, SpvOp op, spv_id x, spv_id y)
{
	bool compares = op >= SpvOpIEqual && op <= SpvOpSLessThanEqual;

	return spv_value(b, op, compares ? b->boolean : spv_type_of(b, x), x, y);
}

spv_id spv_op_n(struct spv_builder *b, SpvOp op, spv_id x, uint64_t y)
{
	if ((op == SpvOpIAdd && y == 0) || (op == SpvOpIMul && y == 1))
		return x;
	return spv_op(b, op, x, spv_constant(b, spv_type_of(b, x), y));
}

spv_id spv_not(struct spv_builder *b, spv_id x)
{
	return spv_value(b, SpvOpLogicalNot, b->boolean, x);
}

spv_id spv_select(struct spv_builder *b, spv_id test, spv_id yes, spv_id no)
{
	return spv_value(b, SpvOpSelect, spv_type_of(b, yes), test, yes, no);
}

spv_id spv_resize(struct spv_builder *b, spv_id type, spv_id x)
{
	return spv_value(b, SpvOpUConvert, type, x);
}

spv_id spv_join(struct spv_builder *b, spv_id low, spv_id high)
{
	spv_id pair = spv_type(b, SpvOpTypeVector, b->u32, 2);

	return spv_value(b, SpvOpBitcast, b->u64,
			 spv_value(b, SpvOpCompositeConstruct, pair, low, high));
}

static spv_id variable(struct spv_builder *b, struct gpf_text *to, SpvStorageClass storage,
		       spv_id type)
{
	spv_id pointer = spv_type(b, SpvOpTypePointer, storage, type), id = spv_new_id(b, type);

	spv_emit(b, to, SpvOpVariable, SPV_WORDS(pointer, id, storage));
	return id;
}

spv_id spv_global(struct spv_builder *b, SpvStorageClass storage, spv_id type)
{
	return variable(b, &b->globals, storage, type);
}

spv_id spv_local(struct spv_builder *b, spv_id first)
{
	spv_id id = variable(b, &b->functions, SpvStorageClassFunction, spv_type_of(b, first));

	spv_set(b, id, first);
	return id;
}

spv_id spv_get(struct spv_builder *b, spv_id variable)
{
	return spv_value(b, SpvOpLoad, spv_type_of(b, variable), variable);
}

void spv_set(struct spv_builder *b, spv_id variable, spv_id value)
{
	spv_do(b, SpvOpStore, variable, value);
}

static spv_id pointer_to(struct spv_builder *b, spv_id type, spv_id address)
{
	return spv_value(b, SpvOpConvertUToPtr,
			 spv_type(b, SpvOpTypePointer, SpvStorageClassPhysicalStorageBuffer, type),
			 address);
}

#define RELAXED(b) spv_u32(b, SpvScopeDevice), spv_u32(b, SpvMemorySemanticsMaskNone)

spv_id spv_peek(struct spv_builder *b, spv_id type, spv_id address)
{
	return spv_value(b, SpvOpLoad, type, pointer_to(b, type, address),
			 SpvMemoryAccessAlignedMask, type == b->u64 ? 8 : 4);
}

spv_id spv_load(struct spv_builder *b, spv_id type, spv_id address)
{
	return spv_value(b, SpvOpAtomicLoad, type, pointer_to(b, type, address), RELAXED(b));
}

void spv_store(struct spv_builder *b, spv_id address, spv_id value)
{
	spv_do(b, SpvOpAtomicStore, pointer_to(b, spv_type_of(b, value), address), RELAXED(b),
	       value);
}

spv_id spv_atomic(struct spv_builder *b, SpvOp op, spv_id address, spv_id value)
{
	spv_id type = spv_type_of(b, value);

	return spv_value(b, op, type, pointer_to(b, type, address), RELAXED(b), value);
}

spv_id spv_function(struct spv_builder *b, spv_id type, SpvFunctionControlMask hint, spv_id *params,
		    size_t count)
{
	uint32_t types[1 + GPF_SPV_MAX_PARAMS] = { type };
	spv_id id;

	for (size_t i = 0; i < count; i++)
		types[1 + i] = params[i];
	b->out = &b->functions;
	id = spv_value(b, SpvOpFunction, type, hint,
		       spv_emit_type(b, SpvOpTypeFunction, types, 1 + count));
	for (size_t i = 0; i < count; i++)
		params[i] = spv_emit_value(b, SpvOpFunctionParameter, params[i], NULL, 0);
	spv_do(b, SpvOpLabel, spv_new_id(b, 0));
	b->out = &b->body;
	return id;
}

void spv_end_function(struct spv_builder *b, spv_id result)
{
	spv_emit(b, b->out, result ? SpvOpReturnValue : SpvOpReturn, &result, result ? 1 : 0);
	spv_emit(b, b->out, SpvOpFunctionEnd, NULL, 0);
	spv_copy(b, &b->functions, GPF_ITEMS(uint32_t, b->body), GPF_COUNT(uint32_t, b->body));
	b->body.length = 0;
}

spv_id spv_emit_call(struct spv_builder *b, const spv_id *words, size_t count)
{
	return spv_emit_value(b, SpvOpFunctionCall, spv_type_of(b, *words), words, count);
}

/* Ends the block, and starts the one with @label. */
static void go_to(struct spv_builder *b, spv_id label)
{
	spv_do(b, SpvOpBranch, label);
	spv_do(b, SpvOpLabel, label);
}

spv_id spv_if(struct spv_builder *b, spv_id test)
{
	spv_id then = spv_new_id(b, 0), end = spv_new_id(b, 0);

	spv_do(b, SpvOpSelectionMerge, end, SpvSelectionControlMaskNone);
	spv_do(b, SpvOpBranchConditional, test, then, end);
	spv_do(b, SpvOpLabel, then);
	return end;
}

void spv_end_if(struct spv_builder *b, spv_id end)
{
	go_to(b, end);
}

struct spv_loop spv_repeat(struct spv_builder *b)
{
	struct spv_loop loop;

	loop.start = spv_new_id(b, 0);
	loop.again = spv_new_id(b, 0);
	loop.end = spv_new_id(b, 0);
	go_to(b, loop.start);
	spv_do(b, SpvOpLoopMerge, loop.end, loop.again, SpvLoopControlDontUnrollMask);
	go_to(b, spv_new_id(b, 0));
	return loop;
}

void spv_while(struct spv_builder *b, const struct spv_loop *loop, spv_id test)
{
	go_to(b, loop->again);
	spv_do(b, SpvOpBranchConditional, test, loop->start, loop->end);
	spv_do(b, SpvOpLabel, loop->end);
}

struct spv_count spv_for(struct spv_builder *b, spv_id first, spv_id end, spv_id step)
{
	struct spv_count count = { .variable = spv_local(b, first), .end = end, .step = step };

	count.skip = spv_if(b, spv_op(b, SpvOpULessThan, first, end));
	count.loop = spv_repeat(b);
	count.i = spv_get(b, count.variable);
	return count;
}

void spv_end_for(struct spv_builder *b, const struct spv_count *count)
{
	spv_id next = spv_op(b, SpvOpIAdd, count->i, count->step);

	spv_set(b, count->variable, next);
	spv_while(b, &count->loop, spv_op(b, SpvOpULessThan, next, count->end));
	spv_end_if(b, count->skip);
}
