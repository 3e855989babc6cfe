/* SPDX-License-Identifier: MIT */
/*
 * Writes integers in decimal, for the formatter, JSON and journal entries. Each call writes at @p
 * and returns the end of its text, but stores whole words: it may touch up to 7 bytes more.
 */
#ifndef GPF_BASE_DIGITS_H
#define GPF_BASE_DIGITS_H

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are laid out in words");

/* The most that gpf_put_unsigned() and gpf_put_triple() touch. */
#define GPF_UNSIGNED_ROOM 20
#define GPF_TRIPLE_ROOM 32

#define GPF_INLINE static inline __attribute__((always_inline))
#define GPF_ZEROES 0x3030303030303030ull
#define GPF_E8 100000000u

/* The eight digits of @v < 10^8, one to a byte, first digit lowest. Halves are split in step. */
GPF_INLINE uint64_t gpf_digits8(uint32_t v)
{
	uint64_t high = v / 10000;
	uint64_t x = ((uint64_t)v << 32) - high * ((10000ull << 32) - 1);

	high = (x * 10486 >> 20) & 0x0000007f0000007full;
	x = (x << 16) - high * ((100u << 16) - 1);
	high = (x * 103 >> 10) & 0x000f000f000f000full;
	return (x << 8) - high * ((10u << 8) - 1);
}

/* The last @count of the eight @digits. */
GPF_INLINE char *gpf_put_digits(char *p, uint64_t digits, unsigned int count)
{
	digits = (digits | GPF_ZEROES) >> (64 - 8 * count) % 64;
	memcpy(p, &digits, 8);
	return p + count;
}

/* @v < 10^8. Its length is no branch, since neighbouring lanes' lengths differ at random. */
GPF_INLINE char *gpf_put_small(char *p, uint32_t v)
{
	uint64_t digits = gpf_digits8(v);
	unsigned int skip = __builtin_ctzll(digits | 1ull << 56) & 56;

	digits = (digits | GPF_ZEROES) >> skip;
	memcpy(p, &digits, 8);
	return p + 8 - skip / 8;
}

char *gpf_put_large(char *p, uint64_t v);

GPF_INLINE char *gpf_put_unsigned(char *p, uint64_t v)
{
	return __builtin_expect(v < GPF_E8, 1) ? gpf_put_small(p, v) : gpf_put_large(p, v);
}

GPF_INLINE char *gpf_put_signed(char *p, int64_t v)
{
	uint64_t sign = v >> 63;

	*p = '-';
	return gpf_put_unsigned(p + (v < 0), (v ^ sign) - sign);
}

/* For a number that mostly has one digit, as coordinates do. */
GPF_INLINE char *gpf_put_short(char *p, uint64_t v)
{
	*p = (char)('0' + v);
	return v < 10 ? p + 1 : gpf_put_unsigned(p, v);
}

GPF_INLINE char *gpf_put_triple(char *p, const uint32_t xyz[3], char separator)
{
	uint32_t y = xyz[1], z = xyz[2];

	p = gpf_put_unsigned(p, xyz[0]);
	*p = separator;
	p = gpf_put_short(p + 1, y);
	*p = separator;
	return gpf_put_short(p + 1, z);
}

#endif
