/* SPDX-License-Identifier: MIT */
/*
 * The common conversions on x86-64. Each makes an integer of at most 16 digits,
 * splits it into bytes in a vector register, and puts those in order, around
 * the point, with one shuffle. Nothing branches on a number's length or sign,
 * since those differ at random between lanes. A value that this cannot show
 * exactly gives NULL, and takes the general path.
 */
#ifndef GPF_FORMAT_QUICK_H
#define GPF_FORMAT_QUICK_H

#include "decimal.h"
#include "program.h"

#define GPF_QUICK_DIGITS 16
#define GPF_QUICK_PRECISION 12 /* a float times 10^12 is still exact as a double */
#define GPF_QUICK_WIDTH 32
#define GPF_QUICK_STRING 192 /* with its padding, within GPF_FIELD_SLACK */

#ifdef __x86_64__
#include <immintrin.h>

#define GPF_QUICK_TARGET __attribute__((target("avx2,bmi,bmi2,lzcnt")))
#define QUICK GPF_INLINE GPF_QUICK_TARGET

static inline bool gpf_quick_supported(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

/* clang-format off */
/* Which digit stands @r places from the right when @f follow the point. The 16th is the point. */
#define PLACE(f, r) (!(f) || (r) < (f) ? (r) : (r) == (f) ? 15 : (r) - 1)
#define PLACES4(f, r) PLACE(f, (r) + 3), PLACE(f, (r) + 2), PLACE(f, (r) + 1), PLACE(f, r)
#define ORDER(f) PLACES4(f, 12), PLACES4(f, 8), PLACES4(f, 4), PLACES4(f, 0)
#define ORDERS4(f) ORDER(f), ORDER((f) + 1), ORDER((f) + 2), ORDER((f) + 3)
static const uint8_t quick_orders[16 * 16] = { ORDERS4(0), ORDERS4(4), ORDERS4(8), ORDERS4(12) };
/* clang-format on */

#define GPF_TENS_RANGE 64
static const double quick_tens[2 * GPF_TENS_RANGE + 1] = {
	1e-64, 1e-63, 1e-62, 1e-61, 1e-60, 1e-59, 1e-58, 1e-57, 1e-56, 1e-55, 1e-54, 1e-53, 1e-52,
	1e-51, 1e-50, 1e-49, 1e-48, 1e-47, 1e-46, 1e-45, 1e-44, 1e-43, 1e-42, 1e-41, 1e-40, 1e-39,
	1e-38, 1e-37, 1e-36, 1e-35, 1e-34, 1e-33, 1e-32, 1e-31, 1e-30, 1e-29, 1e-28, 1e-27, 1e-26,
	1e-25, 1e-24, 1e-23, 1e-22, 1e-21, 1e-20, 1e-19, 1e-18, 1e-17, 1e-16, 1e-15, 1e-14, 1e-13,
	1e-12, 1e-11, 1e-10, 1e-9,  1e-8,  1e-7,  1e-6,	 1e-5,	1e-4,  1e-3,  1e-2,  1e-1,  1e0,
	1e1,   1e2,   1e3,   1e4,   1e5,   1e6,	  1e7,	 1e8,	1e9,   1e10,  1e11,  1e12,  1e13,
	1e14,  1e15,  1e16,  1e17,  1e18,  1e19,  1e20,	 1e21,	1e22,  1e23,  1e24,  1e25,  1e26,
	1e27,  1e28,  1e29,  1e30,  1e31,  1e32,  1e33,	 1e34,	1e35,  1e36,  1e37,  1e38,  1e39,
	1e40,  1e41,  1e42,  1e43,  1e44,  1e45,  1e46,	 1e47,	1e48,  1e49,  1e50,  1e51,  1e52,
	1e53,  1e54,  1e55,  1e56,  1e57,  1e58,  1e59,	 1e60,	1e61,  1e62,  1e63,  1e64,
};
#define TEN_TO(n) quick_tens[(n) + GPF_TENS_RANGE]

/* Each word < 10^8 becomes its digits, one to a byte, units first. */
QUICK __m256i quick_split(__m256i x)
{
	/* Each round divides every lane, and moves the quotient into the lane's upper half. */
	__m256i q = _mm256_srli_epi64(_mm256_mul_epu32(x, _mm256_set1_epi64x(0xd1b71759)), 45);

	x = _mm256_add_epi64(x, _mm256_mul_epu32(q, _mm256_set1_epi64x((1ll << 32) - 10000)));
	q = _mm256_srli_epi16(_mm256_mulhi_epu16(x, _mm256_set1_epi64x(5243 * 0x100000001)), 3);
	x = _mm256_add_epi32(x, _mm256_mullo_epi32(q, _mm256_set1_epi32(65536 - 100)));
	q = _mm256_mulhi_epu16(x, _mm256_set1_epi16(6554));
	return _mm256_add_epi16(x, _mm256_maddubs_epi16(_mm256_set1_epi16(256 - 10), q));
}

/* @v < 10^16 */
QUICK __m128i quick_decimal(uint64_t v)
{
	uint64_t high = v / GPF_E8;
	__m128i x = _mm_set_epi64x((int64_t)high, (int64_t)(v - high * GPF_E8));

	return _mm256_castsi256_si128(quick_split(_mm256_castsi128_si256(x)));
}

/* A bit for each digit that is not 0 */
QUICK unsigned int quick_nonzero(__m128i digits)
{
	return _mm_movemask_epi8(_mm_cmpgt_epi8(digits, _mm_setzero_si128()));
}

QUICK unsigned int quick_count(__m128i digits, unsigned int at_least)
{
	return 32 - _lzcnt_u32(quick_nonzero(digits) | 1u << (at_least - 1));
}

/* The last @length characters, first one lowest */
QUICK __m128i quick_order(__m128i characters, size_t length, size_t fraction)
{
	const uint8_t *order = quick_orders + 16 * (fraction + 1) - length;

	return _mm_shuffle_epi8(characters, _mm_loadu_si128((const __m128i *)order));
}

QUICK char *quick_fill(char *p, char c, size_t count)
{
	memset(p, c, GPF_QUICK_WIDTH);
	return p + count;
}

/* @exponent is four characters, or 0. */
QUICK char *quick_put(char *p, const struct gpf_step *step, bool negative, __m128i text,
		      size_t length, uint32_t exponent)
{
	size_t exponent_length = exponent ? 4 : 0;
	ptrdiff_t pad = 0;

	if (__builtin_expect(step->dressed, 0)) {
		pad = step->spec.width -
		      (ptrdiff_t)(step->prefix_lengths[negative] + length + exponent_length);
		pad &= ~(pad >> 63);
		if (!(step->spec.flags & (GPF_FLAG_LEFT | GPF_FLAG_ZERO)))
			p = quick_fill(p, ' ', pad);
		memcpy(p, step->prefixes[negative], 2);
		p += step->prefix_lengths[negative];
		if ((step->spec.flags & (GPF_FLAG_LEFT | GPF_FLAG_ZERO)) == GPF_FLAG_ZERO)
			p = quick_fill(p, '0', pad);
	} else {
		*p = '-';
		p += negative;
	}

	_mm_storeu_si128((__m128i *)p, text);
	p += length;
	if (!__builtin_constant_p(exponent))
		memcpy(p, &exponent, 4);
	p += exponent_length;
	return step->dressed && step->spec.flags & GPF_FLAG_LEFT ? quick_fill(p, ' ', pad) : p;
}

QUICK char *quick_integer(char *p, const struct gpf_step *step, uint64_t v, bool negative)
{
	__m128i digits = quick_decimal(v);
	size_t length = quick_count(digits, step->min_digits);

	if (v >= (uint64_t)GPF_E8 * GPF_E8) {
		*p = '-';
		return step->dressed ? NULL : gpf_put_large(p + negative, v);
	}
	digits = _mm_or_si128(digits, _mm_set1_epi8('0'));
	return quick_put(p, step, negative, quick_order(digits, length, 0), length, 0);
}

QUICK char *quick_signed(char *p, const struct gpf_step *step, int64_t v)
{
	uint64_t sign = v >> 63;

	return quick_integer(p, step, (v ^ sign) - sign, v < 0);
}

QUICK char *quick_short(char *p, const struct gpf_step *step, const char *cell)
{
	bool is_signed = step->spec.conversion != 'u';

	if (step->spec.size == 1)
		return quick_signed(p, step,
				    is_signed ? GPF_LOAD(int8_t, cell) : GPF_LOAD(uint8_t, cell));
	return quick_signed(p, step,
			    is_signed ? GPF_LOAD(int16_t, cell) : GPF_LOAD(uint16_t, cell));
}

QUICK char *quick_hex(char *p, const struct gpf_step *step, uint64_t v)
{
	const char *alphabet =
		step->spec.conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	__m128i x = _mm_cvtsi64_si128((int64_t)v);
	size_t length;

	/* Zero has no "0x", or is "(nil)". */
	if (step->prefix_lengths[false] && !v)
		return NULL;
	x = _mm_and_si128(_mm_unpacklo_epi8(x, _mm_srli_epi64(x, 4)), _mm_set1_epi8(15));
	length = quick_count(x, step->min_digits);
	x = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)alphabet), x);
	return quick_put(p, step, false, quick_order(x, length, 0), length, 0);
}

/* To nearest, ties to even, whatever mode the process has set */
QUICK double quick_round(double v)
{
	__m128d x = _mm_set_sd(v);

	return _mm_cvtsd_f64(_mm_round_sd(x, x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC));
}

QUICK __m128i quick_pointed(__m128i digits, size_t length, size_t fraction)
{
	__m128i base = _mm_set_epi64x((int64_t)(GPF_ZEROES >> 8 | (uint64_t)'.' << 56), GPF_ZEROES);

	return quick_order(_mm_or_si128(digits, base), length, fraction);
}

QUICK char *quick_fixed(char *p, const struct gpf_step *step, double v, bool is_float)
{
	size_t fraction = step->spec.precision, length;
	double scaled = __builtin_fabs(v) * TEN_TO(fraction), rounded = quick_round(scaled);
	__m128i digits;

	/*
	 * A double's product is rounded, but that cannot carry it past a half,
	 * which is a double too. It can only land on one.
	 */
	if (!(rounded < 1e15) || (!is_float && __builtin_fabs(scaled - rounded) == 0.5))
		return NULL;
	digits = quick_decimal((int64_t)rounded);
	length = quick_count(digits, fraction + 1) + !!fraction;
	return quick_put(p, step, GPF_LOAD(uint64_t, &v) >> 63,
			 quick_pointed(digits, length, fraction), length, 0);
}

/* Rounds @v >= 0 to @count digits, of which the first is worth 10^@exponent. */
QUICK bool quick_significant(double v, int count, __m128i *digits, int *exponent)
{
	/* 78913 / 2^18 is log10(2). */
	int e = v == 0 ? 0 : ((int)(GPF_LOAD(uint64_t, &v) >> 52) - 1023) * 78913 >> 18;
	double scaled, rounded;

	if (e < GPF_QUICK_PRECISION - GPF_TENS_RANGE || e >= GPF_TENS_RANGE)
		return false;
	e += v >= TEN_TO(e + 1);
	scaled = v * TEN_TO(count - 1 - e);
	rounded = quick_round(scaled);
	/* The power and the product are each off by less than one part in 2^52. */
	if (__builtin_fabs(scaled - rounded) >= 0.5 - scaled * 0x1p-50)
		return false;
	if (__builtin_expect(rounded == TEN_TO(count), 0)) {
		rounded = TEN_TO(count - 1);
		e++;
	}
	*digits = quick_decimal((int64_t)rounded);
	*exponent = e;
	return true;
}

QUICK uint32_t quick_exponent(int exponent, char conversion)
{
	uint32_t size = __builtin_abs(exponent), tens = size * 103 >> 10;

	return ('E' | (conversion & 0x20)) | ('+' + 2 * (exponent < 0)) << 8 | ('0' + tens) << 16 |
	       ('0' + size - 10 * tens) << 24;
}

/* %e and %g */
QUICK char *quick_scientific(char *p, const struct gpf_step *step, double v)
{
	bool general = (step->spec.conversion | 0x20) == 'g';
	int count = general ? step->spec.precision ?: 1 : step->spec.precision + 1, e;
	size_t fraction = count - 1, length;
	uint32_t exponent = 0;
	__m128i digits, text;

	if (!quick_significant(__builtin_fabs(v), count, &digits, &e))
		return NULL;
	if (general && e >= -4 && e < count)
		fraction -= e;
	else
		exponent = quick_exponent(e, step->spec.conversion);
	if (fraction >= 15)
		return NULL;

	length = quick_count(digits, fraction + 1) + !!fraction;
	text = quick_pointed(digits, length, fraction);
	if (general) {
		size_t zeroes = _tzcnt_u32(quick_nonzero(digits) | 1u << fraction);

		length -= zeroes + (!!fraction & (zeroes == fraction));
	}
	return quick_put(p, step, GPF_LOAD(uint64_t, &v) >> 63, text, length, exponent);
}

/* Short strings only. The flags in a length make it too long. */
QUICK char *quick_string(char *p, const struct gpf_step *step, const struct gpf_body *body,
			 struct gpf_string string)
{
	size_t most = (unsigned int)step->spec.precision;
	size_t length = string.length < most ? string.length : most;
	ptrdiff_t pad = step->spec.width - (ptrdiff_t)length;
	const char *text = body->data + string.offset;
	bool left = step->spec.flags & GPF_FLAG_LEFT;

	if (string.length > GPF_QUICK_STRING ||
	    string.offset + (uint64_t)string.length > body->size)
		return NULL;
	pad &= ~(pad >> 63);
	if (step->spec.width && !left)
		p = quick_fill(p, ' ', pad);
	if (length <= GPF_LITERAL_BLOCK && body->size - string.offset >= GPF_LITERAL_BLOCK)
		memcpy(p, text, GPF_LITERAL_BLOCK);
	else
		memcpy(p, text, length);
	return left ? quick_fill(p + length, ' ', pad) : p + length;
}

#define CELL(type) GPF_LOAD(type, column + lane * sizeof(type))

/* NOLINTBEGIN(misc-no-recursion): no element is a vector */
/* vector.c. Stops, and gives NULL, once past @limit. */
char *gpf_quick_vector(char *p, const char *limit, const struct gpf_step *step,
		       const struct gpf_body *body, const char *column, size_t lane);

QUICK char *gpf_quick_put(char *p, const char *limit, enum gpf_op op, const struct gpf_step *step,
			  const struct gpf_body *body, const char *column, size_t lane)
{
	switch (op) {
	case GPF_OP_SIGNED_32:
		return quick_signed(p, step, CELL(int32_t));
	case GPF_OP_SIGNED_64:
		return quick_signed(p, step, CELL(int64_t));
	case GPF_OP_UNSIGNED_32:
		return quick_integer(p, step, CELL(uint32_t), false);
	case GPF_OP_UNSIGNED_64:
		return quick_integer(p, step, CELL(uint64_t), false);
	case GPF_OP_HEX_32:
		return quick_hex(p, step, CELL(uint32_t));
	case GPF_OP_HEX_64:
		return quick_hex(p, step, CELL(uint64_t));
	case GPF_OP_SHORT:
		return quick_short(p, step, column + lane * step->cell_size);
	case GPF_OP_FIXED_32:
		return quick_fixed(p, step, CELL(float), true);
	case GPF_OP_FIXED_64:
		return quick_fixed(p, step, CELL(double), false);
	case GPF_OP_SCIENTIFIC_32:
		return quick_scientific(p, step, CELL(float));
	case GPF_OP_SCIENTIFIC_64:
		return quick_scientific(p, step, CELL(double));
	case GPF_OP_CHARACTER:
		*p = (char)CELL(uint32_t);
		return p + 1;
	case GPF_OP_STRING:
		return quick_string(p, step, body, CELL(struct gpf_string));
	case GPF_OP_VECTOR:
		return gpf_quick_vector(p, limit, step, body, column, lane);
	default:
		return NULL;
	}
}
/* NOLINTEND(misc-no-recursion) */

/* gpf_format_run() for a checked body. Returns -E2BIG, having done nothing, for a large one. */
int gpf_put_columns(const struct gpf_body *body, unsigned int lanes, struct gpf_text *out,
		    uint32_t *ends);

#endif /* __x86_64__ */
#endif
