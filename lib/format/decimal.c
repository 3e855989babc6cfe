// SPDX-License-Identifier: MIT
/* A double is an integer times a power of two, so integer arithmetic converts it exactly. */
#include <stdlib.h>

#include "decimal.h"

#define MAX_POW5 27 /* the last that fits 64 bits */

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

static const uint64_t pow5[MAX_POW5 + 1] = {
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

/* Up to the largest float: such are the values of an overflow, or of unset memory. */
static char *put_huge(char *p, struct binary x)
{
	gpf_u128 v = (gpf_u128)x.mantissa << x.exponent, high = v / gpf_pow10[18];
	uint64_t top = high / gpf_pow10[18];

	if (top)
		p = gpf_put_padded(gpf_put_small(p, top), high - (gpf_u128)top * gpf_pow10[18], 18);
	else
		p = gpf_put_unsigned(p, high);
	return gpf_put_padded(p, v - high * gpf_pow10[18], 18);
}

char *gpf_put_fixed(char *p, uint64_t bits, unsigned int precision)
{
	struct binary x = unpack(bits);
	uint64_t unit = gpf_pow10[precision], whole = 0, fraction = 0;
	int shift = -x.exponent;

	if (shift < -64)
		return NULL;
	if (shift > 0 && shift < 64) {
		gpf_u128 scaled = (gpf_u128)(x.mantissa << (64 - shift)) * unit;

		whole = x.mantissa >> shift;
		fraction = scaled >> 64;
		fraction += rounds_up(scaled, precision ? fraction : whole);
	} else if (shift >= 64 && shift < 128 + 11) {
		fraction = shift_rounded((gpf_u128)(x.mantissa >> 11) * unit, shift - 11);
	}
	if (fraction == unit) {
		fraction = 0;
		whole++;
	}

	p = shift > 0 ? gpf_put_unsigned(p, whole) : put_huge(p, x);
	*p = '.';
	return gpf_put_padded(p + !!precision, fraction, precision);
}

/* @x * 10^@power, rounded, which must lie in [1, 2^61]; 0 if 128 bits cannot get there. */
static uint64_t scale(struct binary x, int power)
{
	int shift = x.exponent + power, fives = abs(power);
	uint64_t first = pow5[fives < MAX_POW5 ? fives : MAX_POW5], second, quotient;
	gpf_u128 n, divisor, twice_rest;

	if (fives > 2 * MAX_POW5 || shift >= 64)
		return 0;
	second = pow5[fives < MAX_POW5 ? 0 : fives - MAX_POW5];

	if (power >= 0) {
		gpf_u128 low;

		n = (gpf_u128)x.mantissa * first;
		if (second == 1)
			return shift_rounded(n, -shift);
		/* Of the product's lowest word, rounding needs only to know if it is zero. */
		low = (gpf_u128)(uint64_t)n * second;
		n = (n >> 64) * second + (low >> 64);
		return shift_rounded(n | !!(uint64_t)low, -shift - 64);
	}

	n = (gpf_u128)x.mantissa << (shift > 0 ? shift : 0);
	divisor = (gpf_u128)first * second << (shift < 0 ? -shift : 0);
	quotient = n / divisor;
	twice_rest = (n - quotient * divisor) * 2;
	return quotient + (twice_rest + (quotient & 1) > divisor);
}

static bool to_decimal(uint64_t bits, unsigned int count, struct decimal *d)
{
	struct binary x = unpack(bits);

	*d = (struct decimal){};
	if (count > GPF_MAX_SIGNIFICANT)
		return false;
	if (!(bits << 1))
		return true;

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

/* scale() reaches no exponent of three digits. */
static char *put_exponent(char *p, int exponent, char letter)
{
	unsigned int size = abs(exponent);

	p[0] = letter;
	p[1] = exponent < 0 ? '-' : '+';
	p[2] = (char)('0' + size / 10);
	p[3] = (char)('0' + size % 10);
	return p + 4;
}

char *gpf_put_exponential(char *p, uint64_t bits, unsigned int precision, char letter)
{
	struct decimal d;

	if (!to_decimal(bits, precision + 1, &d))
		return NULL;
	p = put_pointed(p, d.digits, precision + 1, 1);
	return put_exponent(p - !precision, d.exponent, letter);
}

char *gpf_put_general(char *p, uint64_t bits, unsigned int precision, char letter)
{
	unsigned int count = precision ?: 1;
	struct decimal d;
	bool plain;

	if (!to_decimal(bits, count, &d))
		return NULL;

	plain = d.exponent >= -4 && d.exponent < (int)count;
	if (plain && d.exponent < 0) {
		memcpy(p, "0.00000", 8);
		p = gpf_put_padded(p + 1 - d.exponent, d.digits, count);
	} else {
		p = put_pointed(p, d.digits, count, plain ? d.exponent + 1 : 1);
	}
	while (p[-1] == '0')
		p--;
	p -= p[-1] == '.';
	return plain ? p : put_exponent(p, d.exponent, letter);
}
