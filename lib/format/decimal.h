/* SPDX-License-Identifier: MIT */
/*
 * Exact decimal conversion. Each call writes at @p and returns the end of its
 * text, but stores whole words: it may touch GPF_NUMBER_ROOM bytes.
 */
#ifndef GPF_FORMAT_DECIMAL_H
#define GPF_FORMAT_DECIMAL_H

#include <stdbool.h>

#include "base/digits.h"

#define GPF_NUMBER_ROOM 72
#define GPF_FIXED_MAX_PRECISION 19
#define GPF_MAX_SIGNIFICANT 18

typedef unsigned __int128 gpf_u128;

extern const uint64_t gpf_pow10[20] __attribute__((visibility("hidden")));

/* Exactly @count digits, of a @v that has no more. */
GPF_INLINE char *gpf_put_padded(char *p, uint64_t v, unsigned int count)
{
	if (__builtin_expect(count <= 8, 1))
		return gpf_put_digits(p, gpf_digits8(v), count);
	if (count > 16) {
		p = gpf_put_digits(p, gpf_digits8(v / GPF_E8 / GPF_E8), count - 16);
		v %= (uint64_t)GPF_E8 * GPF_E8;
		count = 16;
	}
	p = gpf_put_digits(p, gpf_digits8(v / GPF_E8), count - 8);
	return gpf_put_digits(p, gpf_digits8(v % GPF_E8), 8);
}

/*
 * The floating-point calls take the bits of a double, ignore its sign, and
 * round to nearest, ties to even. They use no floating-point arithmetic. They
 * return NULL for infinities, NaNs and magnitudes far beyond those of a float.
 */

/* %f, for @precision <= GPF_FIXED_MAX_PRECISION */
char *gpf_put_fixed(char *p, uint64_t bits, unsigned int precision);
/* %e or %E */
char *gpf_put_exponential(char *p, uint64_t bits, unsigned int precision, char letter);
/* %g or %G; @letter is that of the exponent */
char *gpf_put_general(char *p, uint64_t bits, unsigned int precision, char letter);

#endif
