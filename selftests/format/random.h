/* SPDX-License-Identifier: MIT */
/* Seeded values that favour the edges of each type. */
#ifndef SELFTESTS_FORMAT_RANDOM_H
#define SELFTESTS_FORMAT_RANDOM_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static inline uint64_t random_bits(void)
{
	return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
}

static inline int below(int n)
{
	return (int)(lrand48() % n);
}

static inline uint64_t random_integer(void)
{
	uint64_t v = 1;

	if (below(3)) {
		v = random_bits() >> below(64);
	} else {
		for (int base = below(2) ? 10 : 16, n = below(20); n; n--)
			v *= base;
		v += below(3) - 1;
	}
	return below(4) ? v : -v;
}

static inline double random_magnitude(void)
{
	static const double special[] = { 0, INFINITY, NAN, 0x1p-1074, 0x1p-149, 0x1p63, 0x1p64 };
	uint64_t bits = random_bits() >> 1;
	double v;

	switch (below(16)) {
	case 0:
		return special[below(sizeof(special) / sizeof(*special))];
	case 1:
		memcpy(&v, &bits, sizeof(v));
		return v;
	case 2 ... 4: /* exact ties, at some precision */
		return ldexp((double)(bits >> below(63)), -below(24));
	case 5 ... 6: /* near ties */
		return (double)((bits >> (8 + below(55))) * 10 + 5) * pow(10, below(60) - 40);
	case 7 ... 8: /* about to gain a digit */
		return pow(10, below(120) - 60) * (1 - 5 * pow(10, -1 - below(19)));
	case 9 ... 11:
		return ldexp((double)bits, below(420) - 270);
	default:
		return ldexp((double)bits, below(56) - 88);
	}
}

static inline double random_double(void)
{
	double v = random_magnitude();

	if (!below(8))
		v = nextafter(v, below(2) ? 0 : INFINITY);
	return below(3) ? v : -v;
}

#endif
