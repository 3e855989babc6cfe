// SPDX-License-Identifier: MIT
/* Arithmetic instructions, scalar and vector: ties an operation to its operands, and runs it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "amdsim/isa/operations.h"
#include "amdsim/isa/syntax.h"

static const struct type WORD = { 'b', 32 };

static uint64_t clamp_integer(uint64_t value, struct type type)
{
	int64_t high = (int64_t)low_bits(~0ull, type.bits - (type.kind == 'i'));
	int64_t low = type.kind == 'i' ? -high - 1 : 0;

	return (int64_t)value < low ? low : (int64_t)value > high ? high : (int64_t)value;
}

static bool overflows(uint64_t value, struct type type)
{
	return type.bits < 64 && clamp_integer(value, type) != value;
}

static void compute(const struct wave *wave, const struct instruction *self, uint64_t lanes,
		    struct batch *batch)
{
	batch->count = lanes ? 64 - __builtin_clzll(lanes) : 0;
	batch->from = self->sources[0].type;
	for (int i = 0; i < MAX_SOURCES && self->sources[i].kind != ABSENT; i++)
		read_values(wave, &self->sources[i], batch->count, batch->sources[i]);
	self->alu.operation->compute(batch);
}

static void adjust(const struct instruction *self, union value *result)
{
	if (self->result.type.kind == 'f')
		result->real *= self->alu.scale ?: 1;
	if (self->alu.clamp && self->result.type.kind == 'f')
		result->real = fmin(fmax(result->real, 0), 1);
	else if (self->alu.clamp)
		result->bits = clamp_integer(result->bits, self->result.type);
}

static void finish(struct wave *wave, const struct instruction *self, uint64_t lanes,
		   struct batch *batch)
{
	uint64_t carries = 0;

	if (self->carry.kind == SCALAR && self->result.type.kind != 'f')
		for_each_lane(lane, lanes)
			if (overflows(batch->results[lane].bits, self->result.type))
				carries |= 1ull << lane;
	if (self->alu.clamp || self->alu.scale)
		for_each_lane(lane, lanes)
			adjust(self, &batch->results[lane]);
	write_values(wave, &self->result, lanes, batch->results);
	write_raw(wave, &self->carry, 0, carries);
}

/* An array in registers is reached by adding M0 to their numbers. */
static const struct instruction *apply_index(const struct wave *wave, unsigned int which,
					     const struct instruction *self,
					     struct instruction *copy)
{
	if (!which)
		return self;
	*copy = *self;
	for (int i = 0; i <= MAX_SOURCES; i++) {
		struct operand *operand = i < MAX_SOURCES ? &copy->sources[i] : &copy->result;

		if (which >> i & 1 && operand->kind == (self->alu.scalar ? SCALAR : VECTOR))
			operand->first = (operand->first + (uint8_t)wave->s[M0]) %
					 (self->alu.scalar ? SCALAR_REGISTERS : ACCUMULATORS);
	}
	return copy;
}

static void run_vector(struct wave *wave, const struct instruction *self)
{
	uint64_t lanes = active_lanes(wave);
	struct instruction copy;
	struct batch batch, other;

	self = apply_index(wave, self->alu.indexed | wave->indexed, self, &copy);
	compute(wave, self, lanes, &batch);
	if (self->pair) {
		compute(wave, self->pair, lanes, &other);
		finish(wave, self->pair, lanes, &other);
	}
	finish(wave, self, lanes, &batch);
}

static void run_scalar(struct wave *wave, const struct instruction *self)
{
	unsigned int flags = self->alu.operation->flags;
	struct batch batch;
	struct instruction copy;
	uint64_t result;

	self = apply_index(wave, self->alu.indexed, self, &copy);
	compute(wave, self, 1, &batch);
	result = batch.results[0].bits;
	if (flags & SCC_NONZERO)
		wave->scc = low_bits(result, self->result.type.bits);
	else if (flags & SCC_OVERFLOW)
		wave->scc = overflows(result, self->result.type);
	else if (flags & SCC_CHOSE_FIRST)
		wave->scc = result != batch.sources[1][0].bits;
	finish(wave, self, 1, &batch);
}

/* s_and_saveexec and its kin: the result goes to EXEC, whose old value is kept. */
static void run_saveexec(struct wave *wave, const struct instruction *self)
{
	uint64_t old = active_lanes(wave);
	struct batch batch;

	compute(wave, self, 1, &batch);
	write_raw(wave, &self->result, 0, old);
	set_active_lanes(wave, batch.results[0].bits);
	wave->scc = active_lanes(wave);
}

static void select_half(struct operand *operand, bool high)
{
	operand->shift = 16 * high;
	operand->width = 16;
}

/* BYTE_0 to BYTE_3, WORD_0, WORD_1 or DWORD. */
static void select_named(struct operand *operand, const char *part)
{
	if (!part)
		return;
	operand->width = *part == 'B' ? 8 : *part == 'W' ? 16 : 0;
	operand->shift = operand->width * (part[strlen(part) - 1] - '0');
}

void select_parts(struct instruction *self, struct syntax *syntax, int count)
{
	unsigned int high = take_flags(syntax, "op_sel", 0);
	const char *rest = take_modifier(syntax, "dst_unused");

	for (int i = 0; i < count; i++)
		if (high >> i & 1)
			select_half(&self->sources[i], true);
	if (high >> count & 1)
		select_half(&self->result, true);
	select_named(&self->sources[0], take_modifier(syntax, "src0_sel"));
	select_named(&self->sources[1], take_modifier(syntax, "src1_sel"));
	select_named(&self->result, take_modifier(syntax, "dst_sel"));
	if (rest && !is_listed(rest, "UNUSED_PAD UNUSED_PRESERVE"))
		unknown_instruction(syntax);
	if (rest)
		self->result.keep_rest = !strcmp(rest, "UNUSED_PRESERVE");
}

/* Makes a packed operand stand for one of its two elements. */
static void select_element(struct operand *operand, bool high)
{
	if (operand->type.bits == 16) {
		select_half(operand, high);
	} else if (operand->kind == CONSTANT) {
		operand->constant >>= 32 * high;
	} else {
		operand->first += high;
		operand->count = 1;
	}
}

/* A packed instruction becomes a pair of plain ones. */
static void unpack(struct instruction *self, struct syntax *syntax, int count)
{
	unsigned int picks[] = { take_flags(syntax, "op_sel", 0),
				 take_flags(syntax, "op_sel_hi", ~0u) };
	unsigned int signs[] = { take_flags(syntax, "neg_lo", 0), take_flags(syntax, "neg_hi", 0) };
	struct instruction *halves[] = { self, must_allocate(sizeof(*self)) };

	*halves[1] = *self;
	self->pair = halves[1];
	/* Its high half comes from the second source. */
	if (!strcmp(syntax->name, "v_pk_mov_b32")) {
		halves[1]->sources[0] = self->sources[1];
		picks[1] = picks[0] >> 1;
	}
	for (int half = 0; half < 2; half++) {
		select_element(&halves[half]->result, half);
		for (int i = 0; i < count; i++) {
			select_element(&halves[half]->sources[i], picks[half] >> i & 1);
			halves[half]->sources[i].negate = signs[half] >> i & 1;
		}
	}
}

/* v_fma_mix: each source is a float, or either half. */
static void mix(struct instruction *self, struct syntax *syntax)
{
	unsigned int high = take_flags(syntax, "op_sel", 0);
	unsigned int halves = take_flags(syntax, "op_sel_hi", 0);

	for (int i = 0; i < MAX_SOURCES; i++) {
		self->sources[i] = parse_operand(syntax, i + 1,
						 (struct type){ 'f', halves >> i & 1 ? 16 : 32 });
		if (halves >> i & 1)
			select_half(&self->sources[i], high >> i & 1);
	}
	if (syntax->to.bits == 16)
		select_half(&self->result, strstr(syntax->stem, "hi"));
}

/* Parses the sources from operand @first on, adds those that are implied, and counts the former. */
static int bind_sources(struct instruction *self, const struct syntax *syntax, int first)
{
	unsigned int flags = self->alu.operation->flags;
	int count = syntax->count - first;
	struct operand *condition = &self->sources[MAX_SOURCES - 1];

	if (count < 1 || count + !!(flags & TAKES_RESULT) > MAX_SOURCES)
		unknown_instruction(syntax);
	for (int i = 0; i < count; i++) {
		struct type type = flags & WHOLE_SOURCES ? WORD : syntax->from;

		if (i == count - 1 && flags & LAST_AS_RESULT)
			type = syntax->to;
		if (i == count - 1 && flags & LAST_IS_INTEGER)
			type = (struct type){ 'i', type.bits == 16 ? 16 : 32 };
		self->sources[i] = parse_operand(syntax, first + i, type);
	}
	if (flags & SHORT_CONSTANT)
		self->sources[0].constant = extend_sign(self->sources[0].constant, 16);
	if (flags & TAKES_RESULT)
		self->sources[count] = self->result;
	if (!(flags & TAKES_CONDITION))
		return count;
	if (self->alu.scalar)
		*condition = (struct operand){ .kind = SCC };
	else if (condition->kind == ABSENT)
		*condition = (struct operand){ LANE_MASK, .first = VCC };
	else if (condition->kind == SCALAR)
		*condition = (struct operand){ LANE_MASK, .first = condition->first };
	else if (condition->constant)
		unknown_instruction(syntax);
	return count;
}

static void bind_result(struct instruction *self, struct syntax *syntax)
{
	const char *times = take_modifier(syntax, "mul"), *over = take_modifier(syntax, "div");

	self->result = parse_operand(syntax, 0, syntax->to);
	/* gfx9 clears the high half, except in its newer three-source instructions. */
	if (syntax->to.bits == 16 && !self->alu.scalar && !self->result.width &&
	    (syntax->gpu->generation > 9 ||
	     is_listed(syntax->stem, "mad fma div_fixup min3 max3 med3")))
		select_half(&self->result, false);
	self->alu.clamp = take_modifier(syntax, "clamp") ||
			  (syntax->from.kind == 'f' && syntax->to.kind != 'f');
	self->alu.scale = times ? atof(times) : over ? 1 / atof(over) : 0;
}

static bool writes_carry(const struct syntax *syntax)
{
	return strstr(syntax->stem, "_co") || !strcmp(syntax->stem, "div_scale") ||
	       (!strcmp(syntax->stem, "mad") && syntax->to.bits == 64);
}

/* Removes @part from the stem, if it is there. */
static bool cut(struct syntax *syntax, const char *part)
{
	char *at = strstr(syntax->stem, part);

	if (at)
		memmove(at, at + strlen(part), strlen(at + strlen(part)) + 1);
	return at;
}

static const struct operation *operation_of(struct syntax *syntax)
{
	char with_unit[sizeof(syntax->stem) + 2] = { *syntax->unit, '_' };
	unsigned int kinds;

	if (!strcmp(syntax->stem, "pack"))
		syntax->from.kind = 'b';
	kinds = (syntax->from.kind == 'f' ? FROM_FLOAT : 0) |
		(syntax->to.kind == 'f' ? TO_FLOAT : 0);
	strcpy(with_unit + 2, syntax->stem);
	return find_operation(syntax->stem, kinds) ?: find_operation(with_unit, kinds);
}

bool bind_alu(struct instruction *self, struct syntax *syntax)
{
	bool packed = !strncmp(syntax->stem, "pk_", 3) && cut(syntax, "pk_");
	bool saves_exec = cut(syntax, "_saveexec"), from_byte = cut(syntax, "_f32_ubyte");
	int count, byte = syntax->stem[strlen("cvt")] - '0';

	/* gfx12's v_s_* are scalar in all but name. */
	self->alu.scalar = !strcmp(syntax->unit, "s") ||
			   (!strncmp(syntax->stem, "s_", 2) && cut(syntax, "s_"));
	if (from_byte) {
		strcpy(syntax->stem, "cvt");
		syntax->to = (struct type){ 'f', 32 };
		syntax->from = (struct type){ 'u', 8 };
	}
	self->alu.operation = operation_of(syntax);
	if (!is_listed(syntax->unit, "s v") || !syntax->to.kind || !self->alu.operation)
		return false;

	self->run = saves_exec ? run_saveexec : self->alu.scalar ? run_scalar : run_vector;
	if (is_listed(syntax->stem, "movrels movreld"))
		self->alu.indexed =
			strchr(syntax->stem, 'd') ? INDEXED_RESULT : INDEXED_FIRST_SOURCE;
	bind_result(self, syntax);
	if (!self->alu.scalar && writes_carry(syntax)) {
		self->carry = parse_operand(syntax, 1, WORD);
		count = bind_sources(self, syntax, 2);
	} else {
		count = bind_sources(self, syntax, 1);
	}
	if (saves_exec)
		self->sources[1] = (struct operand){ SCALAR, EXEC, syntax->to.bits / 32 };
	if (packed)
		unpack(self, syntax, count);
	else if (!strncmp(syntax->stem, "fma_mix", strlen("fma_mix")))
		mix(self, syntax);
	else
		select_parts(self, syntax, count);
	if (from_byte && byte) {
		self->sources[0].shift = 8 * byte;
		self->sources[0].width = 8;
	}
	return true;
}
