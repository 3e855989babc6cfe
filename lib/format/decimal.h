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
/* No double has a digit other than 0 this far along. */
#define GPF_MAX_PRECISION 1100
#define GPF_EXPANDED_ROOM (GPF_MAX_PRECISION + 310 + GPF_NUMBER_ROOM)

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
 * The floating-point calls take the bits of a finite double, ignore its sign, and
 * round to nearest, ties to even. They use no floating-point arithmetic. The
 * first three return NULL for what only gpf_put_expanded() can show.
 */

/* %f, for @precision <= GPF_FIXED_MAX_PRECISION */
char *gpf_put_fixed(char *p, uint64_t bits, unsigned int precision);
/* %e or %E */
char *gpf_put_exponential(char *p, uint64_t bits, unsigned int precision, char letter);
/* %g or %G; @letter is that of the exponent */
char *gpf_put_general(char *p, uint64_t bits, unsigned int precision, char letter);
/* %f, %e or %g in either case, with '#' if @alt. It may touch GPF_EXPANDED_ROOM bytes. */
char *gpf_put_expanded(char *p, uint64_t bits, int precision, char conversion, bool alt);

/*
 * Digits that read back as the same double, and nearly always the fewest that do. There is a point
 * or an exponent among them. It may touch GPF_EXPANDED_ROOM bytes.
 */
char *gpf_put_exact(char *p, uint64_t bits);

/* As in %e */
char *gpf_put_exponent(char *p, int exponent, char letter);

#endif
