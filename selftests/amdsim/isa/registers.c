// SPDX-License-Identifier: MIT
/*
 * Moves values between registers and operations. Types, parts of registers and signs are all dealt
 * with here, so that one operation serves every type and encoding.
 */
#include <math.h>
#include <string.h>

#include "amdsim/isa/wave.h"

#define HALF_SIGN 0x8000
#define HALF_INFINITY 0x7c00
#define HALF_NAN 0x7e00
#define HALF_FRACTION_BITS 10
#define HALF_ONE (1 << HALF_FRACTION_BITS)
/* Of the last bit of the smallest halves. */
#define HALF_LEAST_EXPONENT (-24)

static double half_value(uint16_t half)
{
	int exponent = (half & HALF_INFINITY) >> HALF_FRACTION_BITS, fraction = half % HALF_ONE;
	double size;

	if ((half & HALF_INFINITY) == HALF_INFINITY)
		size = fraction ? NAN : INFINITY;
	else if (exponent)
		size = ldexp(HALF_ONE + fraction, HALF_LEAST_EXPONENT + exponent - 1);
	else
		size = ldexp(fraction, HALF_LEAST_EXPONENT);
	return half & HALF_SIGN ? -size : size;
}

static uint16_t half_bits(double real)
{
	uint16_t sign = signbit(real) ? HALF_SIGN : 0;
	int steps;

	if (!isfinite(real) || real == 0)
		return sign | (isnan(real) ? HALF_NAN : isinf(real) ? HALF_INFINITY : 0);
	steps = (int)fmax(ilogb(real) - HALF_FRACTION_BITS - HALF_LEAST_EXPONENT, 0);
	/* A fraction that rounds up carries into the exponent. */
	return sign | (uint16_t)fmin(steps * HALF_ONE +
					     rint(ldexp(fabs(real), -HALF_LEAST_EXPONENT - steps)),
				     HALF_INFINITY);
}

union single {
	uint32_t bits;
	float real;
};

double float_value(uint64_t bits, int width)
{
	if (width == 16)
		return half_value(bits);
	return width == 32 ? (union single){ .bits = bits }.real : (union value){ bits }.real;
}

uint64_t float_bits(double real, int bits)
{
	if (bits == 16)
		return half_bits(real);
	return bits == 32 ? (union single){ .real = (float)real }.bits :
			    (union value){ .real = real }.bits;
}

uint64_t read_raw(const struct wave *wave, const struct operand *operand, uint64_t lane)
{
	int first = operand->first;

	switch (operand->kind) {
	case SCALAR:
		return wave->s[first] |
		       (operand->count > 1 ? (uint64_t)wave->s[first + 1] << 32 : 0);
	case VECTOR:
		return wave->v[first][lane] |
		       (operand->count > 1 ? (uint64_t)wave->v[first + 1][lane] << 32 : 0);
	case SCC:
		return wave->scc;
	case LANE_MASK:
		return lane_mask(wave, first) >> lane & 1;
	default:
		return operand->constant;
	}
}

void write_raw(struct wave *wave, const struct operand *operand, uint64_t lane, uint64_t bits)
{
	for (int i = 0; i < operand->count; i++, bits >>= 32)
		if (operand->kind == VECTOR)
			wave->v[operand->first + i][lane] = bits;
		else if (operand->kind == SCALAR)
			wave->s[operand->first + i] = bits;
}

/* Each step goes over all lanes in a loop of its own, which the compiler makes fast. */
#define each_value(expression)                  \
	for (int i = 0; i < count; i++) {       \
		uint64_t bits = values[i].bits; \
		values[i].bits = (expression);  \
	}

static void interpret(const struct operand *operand, int count, union value *values)
{
	struct type type = operand->type;
	uint64_t sign = 1ull << (type.bits - 1);

	if (operand->width && operand->extend_sign)
		each_value(extend_sign(bits >> operand->shift, operand->width));
	if (operand->width && !operand->extend_sign)
		each_value(low_bits(bits >> operand->shift, operand->width));
	if (operand->absolute)
		each_value(bits & ~sign);
	if (operand->negate)
		each_value(bits ^ sign);
	if (type.kind == 'f')
		each_value(((union value){ .real = float_value(bits, type.bits) }).bits);
	if (type.kind == 'i')
		each_value(extend_sign(bits, type.bits));
	if (type.kind == 'u' || type.kind == 'b')
		each_value(bits & (sign | (sign - 1)));
}

void read_values(const struct wave *wave, const struct operand *operand, int count,
		 union value *values)
{
	bool varies = operand->kind == VECTOR || operand->kind == LANE_MASK;

	if (operand->kind == VECTOR && operand->count == 1)
		for (int i = 0; i < count; i++)
			values[i].bits = wave->v[operand->first][i];
	else
		for (int i = 0; i < (varies ? count : 1); i++)
			values[i].bits = read_raw(wave, operand, i);
	if (operand->type.kind)
		interpret(operand, varies ? count : 1, values);
	for (int i = 1; i < count && !varies; i++)
		values[i] = values[0];
}

void write_values(struct wave *wave, const struct operand *operand, uint64_t lanes,
		  const union value *values)
{
	uint64_t part = low_bits(~0ull, operand->width) << operand->shift;
	struct type type = operand->type;

	if (operand->kind == VECTOR && type.kind != 'f' && type.bits == 32 && !part) {
		for_each_lane(lane, lanes)
			wave->v[operand->first][lane] = values[lane].bits;
		return;
	}
	for_each_lane(lane, lanes) {
		uint64_t bits = type.kind == 'f' ? float_bits(values[lane].real, type.bits) :
						   low_bits(values[lane].bits, type.bits);

		if (part)
			bits = (bits << operand->shift & part) |
			       (operand->keep_rest ? read_raw(wave, operand, lane) & ~part : 0);
		write_raw(wave, operand, lane, bits);
	}
}
