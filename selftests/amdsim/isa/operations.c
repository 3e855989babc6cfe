// SPDX-License-Identifier: MIT
/*
 * The table of operations, by their mnemonics' stems. Each is an expression of the sources a, b and
 * c, in 64-bit integers or in doubles; its result is narrowed when it is written.
 */
#include <math.h>

#include "amdsim/isa/operations.h"
#include "amdsim/isa/syntax.h"

/* The linker gathers the entries, so that each can be one statement beside its function. */
#define ENTRY(id, stems, flags, type, in, out, expression)                                     \
	static void compute_##id(struct batch *batch)                                          \
	{                                                                                      \
		__attribute__((unused)) const uint64_t bits = batch->from.bits;                \
		for (int lane = 0; lane < batch->count; lane++) {                              \
			__attribute__((unused)) type a = batch->sources[0][lane].in,           \
						     b = batch->sources[1][lane].in,           \
						     c = batch->sources[2][lane].in;           \
			batch->results[lane].out = (expression);                               \
		}                                                                              \
	}                                                                                      \
	__attribute__((used, section("operations"),                                            \
		       aligned(8))) static const struct operation entry_##id = { stems, flags, \
										 compute_##id }
#define NUMBERED(id, ...) ENTRY(id, __VA_ARGS__)
#define INTEGER(stems, flags, expression) \
	NUMBERED(__COUNTER__, stems, flags, uint64_t, bits, bits, expression)
#define REAL(stems, flags, expression) \
	NUMBERED(__COUNTER__, stems, FLOAT | (flags), double, real, real, expression)
#define TO_INTEGER(stems, expression) \
	NUMBERED(__COUNTER__, stems, FROM_FLOAT, double, real, bits, expression)
#define TO_REAL(stems, expression) \
	NUMBERED(__COUNTER__, stems, TO_FLOAT, uint64_t, bits, real, expression)

extern const struct operation __start_operations[], __stop_operations[];

const struct operation *find_operation(const char *stem, unsigned int kinds)
{
	for (const struct operation *entry = __start_operations; entry != __stop_operations;
	     entry++)
		if ((entry->flags & FLOAT) == kinds && is_listed(stem, entry->stems))
			return entry;
	return NULL;
}

/* Moves */
INTEGER("mov movrels movreld sext cvt accvgpr_read accvgpr_write accvgpr_mov", 0, a);
INTEGER("movk", SHORT_CONSTANT, a);
INTEGER("cselect", TAKES_CONDITION, c ? a : b);
INTEGER("cndmask", TAKES_CONDITION, c ? b : a);
INTEGER("pack pack_ll", 0, a | b << 16);
INTEGER("pack_lh", WHOLE_SOURCES, (a & 0xffff) | (b & 0xffff0000));
INTEGER("pack_hl", WHOLE_SOURCES, a >> 16 | b << 16);
INTEGER("pack_hh", WHOLE_SOURCES, a >> 16 | (b & 0xffff0000));

/* Arithmetic. No minimum or maximum takes 64 bits, so all can be compared as signed. */
static uint64_t least(uint64_t a, uint64_t b)
{
	return (int64_t)a < (int64_t)b ? a : b;
}

static uint64_t most(uint64_t a, uint64_t b)
{
	return a + b - least(a, b);
}

INTEGER("add add_co", SCC_OVERFLOW, a + b);
INTEGER("add_nc", 0, a + b);
INTEGER("addk addk_co", SCC_OVERFLOW | SHORT_CONSTANT | TAKES_RESULT, a + b);
INTEGER("addc addc_co add_co_ci", SCC_OVERFLOW | TAKES_CONDITION, a + b + c);
INTEGER("add3", 0, a + b + c);
INTEGER("sub sub_co", SCC_OVERFLOW, a - b);
INTEGER("sub_nc", 0, a - b);
INTEGER("subb subb_co sub_co_ci", SCC_OVERFLOW | TAKES_CONDITION, a - b - c);
INTEGER("subrev subrev_co subrev_nc", 0, b - a);
INTEGER("subbrev_co subrev_co_ci", TAKES_CONDITION, b - a - c);
INTEGER("mul mul_lo", 0, (a * b));
INTEGER("mulk", SHORT_CONSTANT | TAKES_RESULT, (a * b));
INTEGER("mul_hi", 0, (a * b) >> 32);
INTEGER("mad mad_co mad_legacy", LAST_AS_RESULT, (a * b) + c);
INTEGER("abs", SCC_NONZERO, most(a, -a));
INTEGER("min", SCC_CHOSE_FIRST, least(a, b));
INTEGER("max", SCC_CHOSE_FIRST, most(a, b));
INTEGER("min3", 0, least(least(a, b), c));
INTEGER("max3", 0, most(most(a, b), c));
INTEGER("minmax", 0, most(least(a, b), c));
INTEGER("maxmin", 0, least(most(a, b), c));
INTEGER("med3", 0, most(least(a, b), least(most(a, b), c)));

/* Logic */
INTEGER("not", SCC_NONZERO, ~a);
INTEGER("and", SCC_NONZERO, (a & b));
INTEGER("or", SCC_NONZERO, a | b);
INTEGER("xor", SCC_NONZERO, a ^ b);
INTEGER("nand", SCC_NONZERO, ~(a &b));
INTEGER("nor", SCC_NONZERO, ~(a | b));
INTEGER("xnor", SCC_NONZERO, ~(a ^ b));
INTEGER("andn2 and_not1", SCC_NONZERO, (a & ~b));
INTEGER("orn2 or_not1", SCC_NONZERO, a | ~b);
INTEGER("or3", 0, a | b | c);
INTEGER("xor3", 0, a ^ b ^ c);
INTEGER("and_or", 0, (a & b) | c);
INTEGER("xad", 0, (a ^ b) + c);
INTEGER("bfi", 0, (a & b) | (~a & c));

/* Shifts */
INTEGER("lshl", SCC_NONZERO, a << b % bits);
INTEGER("lshr", SCC_NONZERO, a >> b % bits);
INTEGER("ashr", SCC_NONZERO, (int64_t)a >> b % bits);
INTEGER("lshlrev", 0, b << (a & (bits - 1)));
INTEGER("lshrrev", 0, b >> (a & (bits - 1)));
INTEGER("ashrrev", 0, (int64_t)b >> (a & (bits - 1)));
INTEGER("lshl_add", 0, (a << b % 32) + c);
INTEGER("add_lshl", 0, (a + b) << c % 32);
INTEGER("lshl_or", 0, a << b % 32 | c);
INTEGER("lshl1_add", SCC_OVERFLOW, (a << 1) + b);
INTEGER("lshl2_add", SCC_OVERFLOW, (a << 2) + b);
INTEGER("lshl3_add", SCC_OVERFLOW, (a << 3) + b);
INTEGER("lshl4_add", SCC_OVERFLOW, (a << 4) + b);
INTEGER("alignbit", 0, (a << 32 | b) >> c % 32);
INTEGER("alignbyte", 0, (a << 32 | b) >> c % 4 * 8);

/* Fields and single bits */
static uint64_t field(const struct batch *batch, uint64_t value, uint64_t start, uint64_t width)
{
	start %= batch->from.bits;
	return batch->from.kind == 'i' ? extend_sign((int64_t)value >> start, width) :
					 low_bits(value >> start, width);
}

static uint64_t reverse(uint64_t value, uint64_t bits)
{
	uint64_t result = 0;

	for (; bits; bits--, value >>= 1)
		result = result << 1 | (value & 1);
	return result;
}

/* Of a signed value, it counts the copies of the sign. */
static uint64_t leading_zeros(const struct batch *batch, uint64_t value)
{
	if (batch->from.kind == 'i' && (int64_t)value < 0)
		value = ~value;
	return value ? (uint64_t)(__builtin_clzll(value) - 64 + batch->from.bits) : ~0ull;
}

/* Each selector picks one of eight bytes, the sign of an odd one, zeros or ones. */
static uint64_t permute(uint64_t bytes, uint64_t selectors)
{
	uint64_t result = 0;

	for (int shift = 0; shift < 32; shift += 8) {
		uint8_t pick = selectors >> shift, byte = pick == 12 ? 0 : 0xff;

		if (pick < 8)
			byte = bytes >> 8 * pick;
		else if (pick < 12)
			byte = -(bytes >> (16 * (pick - 8) + 15) & 1);
		result |= (uint64_t)byte << shift;
	}
	return result;
}

INTEGER("v_bfe", 0, field(batch, a, b, c % 32));
INTEGER("s_bfe", SCC_NONZERO, field(batch, a, b, b >> 16 & 0x7f));
INTEGER("bfm", 0, low_bits(~0ull, a % bits) << b % bits);
INTEGER("bitset0", TAKES_RESULT, (b & ~(1ull << a % bits)));
INTEGER("bitset1", TAKES_RESULT, b | 1ull << a % bits);
INTEGER("brev bfrev", 0, reverse(a, bits));
INTEGER("perm", 0, permute(a << 32 | b, c));
INTEGER("bcnt1", SCC_NONZERO, __builtin_popcountll(a));
INTEGER("bcnt", 0, __builtin_popcountll(a) + b);
INTEGER("mbcnt_lo", 0, __builtin_popcountll(low_bits(a, lane)) + b);
INTEGER("mbcnt_hi", 0, __builtin_popcountll(low_bits(a << 32, lane)) + b);
INTEGER("ff1 ffbl ctz", 0, a ? __builtin_ctzll(a) : -1);
INTEGER("flbit ffbh clz cls", 0, leading_zeros(batch, a));

/* Floats */
static double fused(double a, double b, double c, uint64_t bits)
{
	/* Rounding twice could give another float. */
	return bits == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

static int exponent_of(double value)
{
	int exponent = 0;

	if (isfinite(value))
		frexp(value, &exponent);
	return exponent;
}

REAL("cvt", 0, a);
REAL("add", 0, a + b);
REAL("sub", 0, a - b);
REAL("subrev", 0, b - a);
REAL("mul", 0, (a * b));
REAL("fma fmaak fmamk fma_mix fma_mixlo fma_mixhi", 0, fused(a, b, c, bits));
REAL("fmac", TAKES_RESULT, fused(a, b, c, bits));
REAL("mad madak madmk", 0, (float)(a *b) + c);
REAL("mac", TAKES_RESULT, (float)(a *b) + c);
REAL("min min_num", 0, fmin(a, b));
REAL("max max_num", 0, fmax(a, b));
REAL("min3 min3_num", 0, fmin(fmin(a, b), c));
REAL("max3 max3_num", 0, fmax(fmax(a, b), c));
REAL("med3 med3_num", 0, fmax(fmin(a, b), fmin(fmax(a, b), c)));
REAL("rcp rcp_iflag", 0, 1 / a);
REAL("sqrt", 0, sqrt(a));
REAL("rsq", 0, 1 / sqrt(a));
REAL("exp", 0, exp2(a));
REAL("log", 0, log2(a));
REAL("sin", 0, sin(2 * M_PI * a));
REAL("cos", 0, cos(2 * M_PI * a));
REAL("fract", 0, a - floor(a));
REAL("trunc", 0, trunc(a));
REAL("floor", 0, floor(a));
REAL("ceil", 0, ceil(a));
REAL("rndne", 0, rint(a));
REAL("frexp_mant", 0, ldexp(a, -exponent_of(a)));
REAL("ldexp", LAST_IS_INTEGER, ldexp(a, (int)batch->sources[1][lane].bits));
/* The last step of a division is given both operands, so the estimate before it is not needed. */
REAL("div_scale div_fmas", 0, a);
REAL("div_fixup", 0, c / b);

/* alu.c clamps it to the result's type. */
TO_INTEGER("cvt", isnan(a) ? 0 : (int64_t)fmin(fmax(a, -0x1p40), 0x1p40));
TO_INTEGER("frexp_exp", exponent_of(a));
TO_REAL("cvt", (double)(int64_t)a);
