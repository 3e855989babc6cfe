// SPDX-License-Identifier: MIT
/* Comparisons, which set SCC or a mask of lanes. */
#include <math.h>
#include <string.h>

#include "amdsim/isa/syntax.h"

/* A relation is the set of outcomes for which it holds. */
enum {
	LESS = 1,
	EQUAL = 2,
	GREATER = 4,
	UNORDERED = 8,
	ANY = 15
};

static unsigned int outcome(union value a, union value b, char kind)
{
	if (kind == 'f')
		return a.real < b.real	? LESS :
		       a.real > b.real	? GREATER :
		       a.real == b.real ? EQUAL :
					  UNORDERED;
	if (a.bits == b.bits)
		return EQUAL;
	return (kind == 'i' ? (int64_t)a.bits < (int64_t)b.bits : a.bits < b.bits) ? LESS : GREATER;
}

/* The bit of v_cmp_class's mask for a float, which is given by its @bits. */
static int class_of(uint64_t bits, int width)
{
	enum {
		SIGNALLING_NAN,
		QUIET_NAN,
		MINUS_ZERO = 5,
		PLUS_ZERO
	};
	int fraction_bits = width == 16 ? 10 : width == 32 ? 23 : 52;
	uint64_t size = low_bits(bits, width - 1), infinity = float_bits(INFINITY, width);
	/* From zero outwards: subnormal, normal, infinite. */
	int steps = !size ? 0 : !(size >> fraction_bits) ? 1 : size < infinity ? 2 : 3;

	if (size > infinity)
		return size >> (fraction_bits - 1) & 1 ? QUIET_NAN : SIGNALLING_NAN;
	return size == bits ? PLUS_ZERO + steps : MINUS_ZERO - steps;
}

static uint64_t compare(const struct wave *wave, const struct instruction *self, uint64_t lanes)
{
	struct type type = self->sources[0].type;
	int count = lanes ? 64 - __builtin_clzll(lanes) : 0;
	union value a[MAX_LANES], b[MAX_LANES];
	uint64_t holds = 0;

	read_values(wave, &self->sources[0], count, a);
	read_values(wave, &self->sources[1], count, b);
	for_each_lane(lane, lanes)
		if (self->compare.outcomes ?
			    self->compare.outcomes & outcome(a[lane], b[lane], type.kind) :
			    b[lane].bits >> class_of(a[lane].bits, type.bits) & 1)
			holds |= 1ull << lane;
	return holds;
}

static void run_scalar(struct wave *wave, const struct instruction *self)
{
	wave->scc = compare(wave, self, 1);
}

static void run_vector(struct wave *wave, const struct instruction *self)
{
	uint64_t holds = compare(wave, self, active_lanes(wave));

	write_raw(wave, &self->result, 0, holds);
	if (self->compare.sets_exec)
		set_active_lanes(wave, holds);
}

static void run_bit_test(struct wave *wave, const struct instruction *self)
{
	uint64_t bit = read_raw(wave, &self->sources[1], 0) % self->sources[0].type.bits;

	wave->scc = (int)(read_raw(wave, &self->sources[0], 0) >> bit & 1) == self->variant;
}

static unsigned int relation(const char *name)
{
	static const char *const names[] = { "", "lt", "eq", "le", "gt", "lg ne", "ge", "o", "u" };

	for (unsigned int outcomes = 0; outcomes < GPF_ARRAY_SIZE(names); outcomes++) {
		if (is_listed(name, names[outcomes]))
			return outcomes;
		if (*name == 'n' && is_listed(name + 1, names[outcomes]))
			return ANY & ~outcomes;
	}
	return 0;
}

bool bind_compare(struct instruction *self, struct syntax *syntax)
{
	const char *stem = syntax->stem, *name = strchr(stem, '_');
	bool is_bit_test = is_listed(stem, "bitcmp0 bitcmp1");
	bool is_class = name && !strcmp(name, "_class");
	int first = syntax->count - 2;

	if (!is_bit_test && (strncmp(stem, "cmp", 3) || !name || !(is_class || relation(name + 1))))
		return false;
	if (first)
		self->result = parse_operand(syntax, 0, syntax->to);
	self->sources[0] = parse_operand(syntax, first, syntax->from);
	self->sources[1] = parse_operand(syntax, first + 1,
					 is_class ? (struct type){ 'b', 32 } : syntax->from);
	if (is_bit_test) {
		self->run = run_bit_test;
		self->variant = !strcmp(stem, "bitcmp1");
		return true;
	}
	if (is_class)
		self->sources[0].type.kind = 'b';
	if (stem[3] == 'k' && syntax->from.kind == 'i')
		self->sources[1].constant = extend_sign(self->sources[1].constant, 16);
	select_parts(self, syntax, 2);
	self->run = *syntax->unit == 's' ? run_scalar : run_vector;
	self->compare.outcomes = relation(name + 1);
	self->compare.sets_exec = stem[3] == 'x';
	return true;
}
