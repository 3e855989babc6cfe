// SPDX-License-Identifier: MIT
/* A double is an integer times a power of two, so integer arithmetic converts it exactly. */
#include <stdlib.h>

#include "decimal.h"

#define POW5_STEP 28 /* the first that does not fit 64 bits */
#define MIN_STEPS (-11)

const uint64_t gpf_pow10[20] = {
	1ull,
	10ull,
	100ull,
	1000ull,
	10000ull,
	100000ull,
	1000000ull,
	10000000ull,
	100000000ull,
	1000000000ull,
	10000000000ull,
	100000000000ull,
	1000000000000ull,
	10000000000000ull,
	100000000000000ull,
	1000000000000000ull,
	10000000000000000ull,
	100000000000000000ull,
	1000000000000000000ull,
	10000000000000000000ull,
};

static const uint64_t pow5[POW5_STEP] = {
	1ull,
	5ull,
	25ull,
	125ull,
	625ull,
	3125ull,
	15625ull,
	78125ull,
	390625ull,
	1953125ull,
	9765625ull,
	48828125ull,
	244140625ull,
	1220703125ull,
	6103515625ull,
	30517578125ull,
	152587890625ull,
	762939453125ull,
	3814697265625ull,
	19073486328125ull,
	95367431640625ull,
	476837158203125ull,
	2384185791015625ull,
	11920928955078125ull,
	59604644775390625ull,
	298023223876953125ull,
	1490116119384765625ull,
	7450580596923828125ull,
};

/* 5^(POW5_STEP * n) from n = MIN_STEPS, as high:low * 2^exponent, rounded down */
static const struct {
	uint64_t high, low;
	int exponent;
} far_pow5[] = {
	{ 0xe61acf033d1a45df, 0x6fb92487298e33bd, -843 },
	{ 0xe858ad248f5c22c9, 0xd1b3400f8f9cff68, -778 },
	{ 0xea9c227723ee8bcb, 0x465e15a979c1cadc, -713 },
	{ 0xece53cec4a314ebd, 0xa4f8bf5635246428, -648 },
	{ 0xef340a98172aace4, 0x86fb897116c87c34, -583 },
	{ 0xf18899b1bc3f8ca1, 0xdc44e6c3cb279ac1, -518 },
	{ 0xf3e2f893dec3f126, 0x5a89dba3c3efccfa, -453 },
	{ 0xf64335bcf065d37d, 0x4d4617b5ff4a16d5, -388 },
	{ 0xf8a95fcf88747d94, 0x75a44c6397ce912a, -323 },
	{ 0xfb158592be068d2e, 0xeed6e2f0f0d56712, -258 },
	{ 0xfd87b5f28300ca0d, 0x8bca9d6e188853fc, -193 },
	{ 0x8000000000000000, 0x0000000000000000, -127 },
	{ 0x813f3978f8940984, 0x4000000000000000, -62 },
	{ 0x82818f1281ed449f, 0xbff8f10e7a8921a4, 3 },
	{ 0x83c7088e1aab65db, 0x792667c6da79e0fa, 68 },
	{ 0x850fadc09923329e, 0x03e2cf6bc604ddb0, 133 },
	{ 0x865b86925b9bc5c2, 0x0b8a2392ba45a9b2, 198 },
	{ 0x87aa9aff79042286, 0x90fb44d2f05d0842, 263 },
	{ 0x88fcf317f22241e2, 0x441fece3bdf81f03, 328 },
	{ 0x8a5296ffe33cc92f, 0x82bd6b70d99aaa6f, 393 },
	{ 0x8bab8eefb6409c1a, 0x1ad089b6c2f7548e, 458 },
	{ 0x8d07e33455637eb2, 0xdb0b487b6423e1e8, 523 },
	{ 0x8e679c2f5e44ff8f, 0x570f09eaa7ea7648, 588 },
};

/* mantissa * 2^exponent, with the mantissa's top bit set. Subnormals come out too small. */
struct binary {
	uint64_t mantissa;
	int exponent;
};

/* digits * 10^(exponent - count + 1), for the count of digits asked for */
struct decimal {
	uint64_t digits;
	int exponent;
};

static struct binary unpack(uint64_t bits)
{
	return (struct binary){ bits << 11 | 1ull << 63, (int)(bits >> 52 & 0x7ff) - 1023 - 63 };
}

/* Does @rest, a fraction of 2^64, carry into @last? A tie does if that makes it even. */
static bool rounds_up(uint64_t rest, uint64_t last)
{
	return (rest | (last & 1)) > 1ull << 63;
}

/* @v / 2^@shift, rounded; 0 < @shift < 128 */
static uint64_t shift_rounded(gpf_u128 v, unsigned int shift)
{
	uint64_t quotient = v >> shift;
	gpf_u128 rest = v << (128 - shift);

	return quotient + rounds_up((uint64_t)(rest >> 64) | !!(uint64_t)rest, quotient);
}

char *gpf_put_fixed(char *p, uint64_t bits, unsigned int precision)
{
	struct binary x = unpack(bits);
	uint64_t unit = gpf_pow10[precision], whole = 0, fraction = 0;
	int shift = -x.exponent;

	if (shift <= 0)
		return NULL;
	if (shift < 64) {
		gpf_u128 scaled = (gpf_u128)(x.mantissa << (64 - shift)) * unit;

		whole = x.mantissa >> shift;
		fraction = scaled >> 64;
		fraction += rounds_up(scaled, precision ? fraction : whole);
	} else if (shift < 128 + 11) {
		fraction = shift_rounded((gpf_u128)(x.mantissa >> 11) * unit, shift - 11);
	}
	if (fraction == unit) {
		fraction = 0;
		whole++;
	}

	p = gpf_put_unsigned(p, whole);
	*p = '.';
	return gpf_put_padded(p + !!precision, fraction, precision);
}

/* The upper 128 bits of the product */
static gpf_u128 multiply(gpf_u128 a, uint64_t b)
{
	return (a >> 64) * b + ((gpf_u128)(uint64_t)a * b >> 64);
}

/* @x * 10^@power, rounded, which must lie in [1, 2^61]; 0 if it is too near a tie to tell. */
static uint64_t scale(struct binary x, int power)
{
	unsigned int fives = power - MIN_STEPS * POW5_STEP, far = fives / POW5_STEP;
	uint64_t near = pow5[fives % POW5_STEP], rest;
	int zeroes = __builtin_clzll(near), shift;
	gpf_u128 n;

	if (power >= 0 && power < POW5_STEP)
		return shift_rounded((gpf_u128)x.mantissa * near, -x.exponent - power);
	n = (gpf_u128)far_pow5[far].high << 64 | far_pow5[far].low;
	n = multiply(multiply(n, near << zeroes), x.mantissa);
	shift = zeroes - 128 - far_pow5[far].exponent - x.exponent - power;
	/* Three roundings leave n short by less than 3, and the shift is at least 64. */
	if (shift >= 128)
		return 0;
	rest = n << (128 - shift) >> 64;
	if (rest - ((1ull << 63) - 4) <= 4)
		return 0;
	return (uint64_t)(n >> shift) + (rest >> 63);
}

static bool to_decimal(uint64_t bits, unsigned int count, struct decimal *d)
{
	struct binary x = unpack(bits);

	*d = (struct decimal){};
	if (count > GPF_MAX_SIGNIFICANT)
		return false;
	if (!(bits << 1))
		return true;
	if (!(bits << 1 >> 53))
		return false;

	/* 78913 / 2^18 is log10(2). The guess is right or one short. */
	d->exponent = (x.exponent + 63) * 78913 >> 18;
	d->digits = scale(x, (int)count - 1 - d->exponent);
	if (d->digits > gpf_pow10[count]) {
		d->exponent++;
		d->digits = scale(x, (int)count - 1 - d->exponent);
	} else if (d->digits == gpf_pow10[count]) {
		d->exponent++;
		d->digits = gpf_pow10[count - 1];
	}
	return d->digits;
}

/* @count digits, with a point after the first @whole */
static char *put_pointed(char *p, uint64_t digits, unsigned int count, unsigned int whole)
{
	gpf_put_padded(p + 1, digits, count);
	for (unsigned int i = 0; i < whole; i++)
		p[i] = p[i + 1];
	p[whole] = '.';
	return p + count + 1;
}

char *gpf_put_exponent(char *p, int exponent, char letter)
{
	unsigned int size = abs(exponent);

	p[0] = letter;
	p[1] = exponent < 0 ? '-' : '+';
	return gpf_put_padded(p + 2, size, 2 + (size >= 100));
}

char *gpf_put_exponential(char *p, uint64_t bits, unsigned int precision, char letter)
{
	struct decimal d;

	if (!to_decimal(bits, precision + 1, &d))
		return NULL;
	p = put_pointed(p, d.digits, precision + 1, 1);
	return gpf_put_exponent(p - !precision, d.exponent, letter);
}

/* As %g lays @count digits out. From 10^@limit on, the number has an exponent. */
static char *put_trimmed(char *p, struct decimal d, unsigned int count, int limit, char letter)
{
	bool plain = d.exponent >= -4 && d.exponent < limit;

	if (plain && d.exponent < 0) {
		memcpy(p, "0.00000", 8);
		p = gpf_put_padded(p + 1 - d.exponent, d.digits, count);
	} else {
		p = put_pointed(p, d.digits, count, plain ? d.exponent + 1 : 1);
	}
	while (p[-1] == '0')
		p--;
	p -= p[-1] == '.';
	return plain ? p : gpf_put_exponent(p, d.exponent, letter);
}

char *gpf_put_general(char *p, uint64_t bits, unsigned int precision, char letter)
{
	unsigned int count = precision ?: 1;
	struct decimal d;

	return to_decimal(bits, count, &d) ? put_trimmed(p, d, count, (int)count, letter) : NULL;
}

/* The text has no point, so no locale changes its meaning. */
static bool reads_back(uint64_t digits, int power, uint64_t bits)
{
	char text[2 * GPF_NUMBER_ROOM];
	uint64_t found;
	double value;

	*gpf_put_exponent(gpf_put_unsigned(text, digits), power, 'e') = '\0';
	value = strtod(text, NULL);
	memcpy(&found, &value, sizeof(found));
	return found << 1 == bits << 1;
}

/*
 * Rounds the 18 digits @d of a double to a multiple of @unit. Returns 0 unless the result is within
 * half a step of the double; a step is the double divided by its mantissa.
 */
GPF_INLINE uint64_t round_within(struct decimal d, uint64_t unit, uint64_t bits)
{
	uint64_t mantissa = unpack(bits).mantissa >> 11,
		 rounded = (d.digits + unit / 2) / unit * unit;
	uint64_t off = rounded > d.digits ? rounded - d.digits : d.digits - rounded;

	/* Below a power of two, the steps are half as long. */
	if (mantissa == 1ull << 52 && rounded < d.digits)
		mantissa *= 2;
	/* The 18 digits are themselves up to a half off, so they cannot always tell. */
	if ((2 * off + 1) * mantissa < d.digits || (2 * off * mantissa <= d.digits + mantissa &&
						    reads_back(rounded, d.exponent - 17, bits)))
		return rounded / unit;
	return 0;
}

char *gpf_put_exact(char *p, uint64_t bits)
{
	uint64_t mantissa = unpack(bits).mantissa >> 11, power = (bits << 1 >> 53) - 1023, digits;
	unsigned int count = 15;
	struct decimal d;

	if (!(bits << 1))
		return stpcpy(p, "0.0");
	/* This takes every whole number that would have no exponent. */
	if (power < 50 && !(mantissa << (12 + power)))
		return stpcpy(gpf_put_unsigned(p, mantissa >> (52 - power)), ".0");
	if (!to_decimal(bits, 18, &d))
		return gpf_put_expanded(p, bits, 16, 'e', false);
	digits = round_within(d, 1000, bits);
	if (!digits) {
		digits = round_within(d, 100, bits);
		count = digits ? 16 : 17;
	}
	/* Seventeen digits are always enough. */
	digits = digits ?: (d.digits + 5) / 10;
	if (digits == gpf_pow10[count]) {
		digits /= 10;
		d.exponent++;
	}
	d.digits = digits;
	/* Most of a short number's digits are zeroes, which are slow to trim one by one. */
	if (digits % GPF_E8 == 0 && d.exponent < (int)count - 8) {
		d.digits /= GPF_E8;
		count -= 8;
	}
	return put_trimmed(p, d, count, 15, 'e');
}
