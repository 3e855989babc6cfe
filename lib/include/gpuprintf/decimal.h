/* SPDX-License-Identifier: MIT */
/* How many decimal digits a double is printed with. It is exact, and makes no attempt at speed. */
#ifndef GPUPRINTF_DECIMAL_H
#define GPUPRINTF_DECIMAL_H

namespace gpf
{

constexpr __u32 limb_base = 1000000000;

/* A whole number times 10 to the power of -shift. No double has over 767 digits. */
struct decimal {
	__u32 limbs[86]; /* of nine digits, the lowest first */
	__u32 used;
	int shift;
};

/* A number's size, once rounded. */
struct rounded {
	int exponent; /* of its first digit */
	int digits; /* without the zeroes at its end */
};

GPF_FN int digits_of(__u32 value)
{
	int count = 0;

	GPF_NO_UNROLL
	for (; value; value /= 10)
		count++;
	return count;
}

GPF_FN void multiply(GPF_STACK decimal *number, __u32 factor)
{
	__u64 carry = 0;

	GPF_NO_UNROLL
	for (__u32 i = 0; i != number->used; i++, carry /= limb_base) {
		carry += (__u64)number->limbs[i] * factor;
		number->limbs[i] = (__u32)(carry % limb_base);
	}
	if (carry)
		number->limbs[number->used++] = (__u32)carry;
}

/* @bits are those of a finite double above 0. Halving is multiplying by 5, and shifting. */
GPF_FN void expand(GPF_STACK decimal *number, __u64 bits)
{
	__u64 whole = bits >> 52 ? (bits << 12 >> 12) | 1ull << 52 : bits;
	int power = (bits >> 52 ? (int)(bits >> 52) : 1) - 1075 + __builtin_ctzll(whole);

	whole >>= __builtin_ctzll(whole);
	number->limbs[0] = (__u32)(whole % limb_base);
	number->limbs[1] = (__u32)(whole / limb_base);
	number->used = whole < limb_base ? 1 : 2;
	number->shift = power < 0 ? -power : 0;
	GPF_NO_UNROLL
	for (int left = power < 0 ? -power : power; left;) {
		__u32 factor = 1;

		GPF_NO_UNROLL
		for (; left && factor < limb_base / 5; left--)
			factor *= power < 0 ? 5 : 2;
		multiply(number, factor);
	}
}

/* Keeps @keep digits in all, or with @fixed after the point. Ties go to even. */
GPF_SLOW_FN rounded round_decimal(GPF_STACK decimal *number, __u64 bits, int keep, bool fixed)
{
	if (!bits)
		return { 0, 1 };
	expand(number, bits);
	int count = 9 * ((int)number->used - 1) + digits_of(number->limbs[number->used - 1]);
	int dropped = (fixed ? number->shift : count) - keep, exponent = count - 1 - number->shift;
	/* Twice the last digit that was dropped, plus 1 if any before it was not 0. */
	__u32 rest = 0, limb = 0;
	bool up = false;

	GPF_NO_UNROLL
	for (int i = 0; i < count; i++, limb /= 10) {
		if (i % 9 == 0)
			limb = number->limbs[i / 9];
		if (i < dropped) {
			rest = 2 * (limb % 10) + (rest != 0);
			continue;
		}
		if (i == dropped)
			up = rest + limb % 2 > 10;
		if (limb % 10 != (up ? 9 : 0))
			return { exponent, count - i };
	}
	return { exponent + up, 1 };
}

} // namespace gpf

#endif
