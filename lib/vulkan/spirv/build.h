/* SPDX-License-Identifier: MIT */
/*
 * Emits new SPIR-V for a module. Each function adds an instruction and returns its result's id, so
 * C that calls them reads much as the shader that it makes. A value's type follows its operands'.
 *
 * After an allocation fails, calls go on returning ids, and only "failed" shows it.
 */
#ifndef GPF_VULKAN_SPIRV_BUILD_H
#define GPF_VULKAN_SPIRV_BUILD_H

#include "vulkan/spirv/module.h"

typedef uint32_t spv_id;

struct spv_builder {
	const struct gpf_spv_module *module;
	spv_id bound;
	bool failed;
	spv_id none, boolean, u32, u64; /* the usual types */

	struct gpf_text *out; /* where values and statements go */
	struct gpf_text decorations;
	struct gpf_text shared; /* types and constants, each there once */
	struct gpf_text borrowed; /* copies of the module's types that have been asked for */
	struct gpf_text globals; /* what follows those */
	struct gpf_text functions; /* whole ones, and the start of the one that is open */
	struct gpf_text body; /* the rest of that one, as its variables must come first */
	struct gpf_text types; /* of each new id; for a pointer, of what it points to */
};

/* An array of words and their count, as two arguments. */
#define SPV_WORDS(...) \
	(const uint32_t[]){ __VA_ARGS__ }, sizeof((const uint32_t[]){ __VA_ARGS__ }) / 4

void spv_start(struct spv_builder *b, const struct gpf_spv_module *module);
void spv_free(struct spv_builder *b);
spv_id spv_new_id(struct spv_builder *b, spv_id type);
spv_id spv_type_of(const struct spv_builder *b, spv_id value);
void spv_copy(struct spv_builder *b, struct gpf_text *to, const uint32_t *words, size_t count);
void spv_emit(struct spv_builder *b, struct gpf_text *to, SpvOp op, const uint32_t *operands,
	      size_t count);
spv_id spv_emit_value(struct spv_builder *b, SpvOp op, spv_id type, const uint32_t *operands,
		      size_t count);
/* The module's own type, if it has one that is the same. */
spv_id spv_emit_type(struct spv_builder *b, SpvOp op, const uint32_t *operands, size_t count);

#define spv_do(b, op, ...) spv_emit(b, (b)->out, op, SPV_WORDS(__VA_ARGS__))
#define spv_value(b, op, type, ...) spv_emit_value(b, op, type, SPV_WORDS(__VA_ARGS__))
#define spv_type(b, op, ...) spv_emit_type(b, op, SPV_WORDS(__VA_ARGS__))

/* Of type boolean, u32 or u64. */
spv_id spv_constant(struct spv_builder *b, spv_id type, uint64_t value);
/* The same for a number that is used once. It does not slow the search for the others. */
spv_id spv_rare_constant(struct spv_builder *b, spv_id type, uint64_t value);
/* Arithmetic and comparisons. In the second, @y is a number. */
spv_id spv_op(struct spv_builder *b, SpvOp op, spv_id x, spv_id y);
spv_id spv_op_n(struct spv_builder *b, SpvOp op, spv_id x, uint64_t y);
spv_id spv_not(struct spv_builder *b, spv_id x);
spv_id spv_select(struct spv_builder *b, spv_id test, spv_id yes, spv_id no);
/* Between u32 and u64. */
spv_id spv_resize(struct spv_builder *b, spv_id type, spv_id x);
/* A u64 from two u32. */
spv_id spv_join(struct spv_builder *b, spv_id low, spv_id high);

/* Variables. A local one is set to @first where this is called. */
spv_id spv_global(struct spv_builder *b, SpvStorageClass storage, spv_id type);
spv_id spv_local(struct spv_builder *b, spv_id first);
spv_id spv_get(struct spv_builder *b, spv_id variable);
void spv_set(struct spv_builder *b, spv_id variable, spv_id value);

/* Memory, by a u64 address. All but spv_peek() are relaxed atomics, valid in both memory models. */
spv_id spv_peek(struct spv_builder *b, spv_id type, spv_id address);
spv_id spv_load(struct spv_builder *b, spv_id type, spv_id address);
void spv_store(struct spv_builder *b, spv_id address, spv_id value);
spv_id spv_atomic(struct spv_builder *b, SpvOp op, spv_id address, spv_id value);
#define spv_fetch_add(b, address, value) spv_atomic(b, SpvOpAtomicIAdd, address, value)

/* Each of @params is a type, and becomes that parameter. */
spv_id spv_function(struct spv_builder *b, spv_id type, SpvFunctionControlMask hint, spv_id *params,
		    size_t count);
/* @result is 0 if it returns nothing. */
void spv_end_function(struct spv_builder *b, spv_id result);
/* The first of @words is the function, and the rest are its arguments. */
spv_id spv_emit_call(struct spv_builder *b, const spv_id *words, size_t count);
#define spv_call(b, ...) spv_emit_call(b, SPV_WORDS(__VA_ARGS__))
/* Pass the result to spv_end_if(). */
spv_id spv_if(struct spv_builder *b, spv_id test);
void spv_end_if(struct spv_builder *b, spv_id end);

struct spv_loop {
	spv_id start, again, end;
};

/* As C's "do ... while (@test)". */
struct spv_loop spv_repeat(struct spv_builder *b);
void spv_while(struct spv_builder *b, const struct spv_loop *loop, spv_id test);

/* As C's "for (i = @first; i < @end; i += @step)". */
struct spv_count {
	spv_id i;
	spv_id variable, end, step, skip;
	struct spv_loop loop;
};

struct spv_count spv_for(struct spv_builder *b, spv_id first, spv_id end, spv_id step);
void spv_end_for(struct spv_builder *b, const struct spv_count *count);

static inline spv_id spv_u32(struct spv_builder *b, uint32_t value)
{
	return spv_constant(b, b->u32, value);
}

static inline spv_id spv_u64(struct spv_builder *b, uint64_t value)
{
	return spv_constant(b, b->u64, value);
}

static inline spv_id spv_subgroup(struct spv_builder *b)
{
	return spv_u32(b, SpvScopeSubgroup);
}

static inline spv_id spv_has_bit(struct spv_builder *b, spv_id word, uint32_t bit)
{
	return spv_op_n(b, SpvOpINotEqual, spv_op_n(b, SpvOpBitwiseAnd, word, bit), 0);
}

/* The address of element @index, a u32, in the array at @base. */
static inline spv_id spv_element(struct spv_builder *b, uint64_t base, spv_id index, size_t size)
{
	return spv_op_n(b, SpvOpIAdd, spv_resize(b, b->u64, spv_op_n(b, SpvOpIMul, index, size)),
			base);
}

#endif
