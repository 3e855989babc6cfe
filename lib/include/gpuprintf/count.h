/* SPDX-License-Identifier: MIT */
/*
 * The length of a call's text, which HIP's printf returns. It has the host count, and waits. Here
 * the text is made later, so the device works it out. It is in steps for the reasons in steps.h.
 */
#ifndef GPUPRINTF_COUNT_H
#define GPUPRINTF_COUNT_H

#include <gpuprintf/cells.h>
#include <gpuprintf/decimal.h>

namespace gpf
{

/* A count in progress, and the conversion that it has come to. */
struct tally {
	const char *rest;
	__u32 taken; /* arguments */
	int total;
	__u64 value;
	int width;
	int precision; /* negative if there is none */
	char letter; /* 0 if it takes no argument */
	__u8 bits; /* that an integer is cut to */
	bool sign; /* is shown, even for a number that is not negative */
	bool alternate;
};

GPF_FN int larger(int a, int b)
{
	return a > b ? a : b;
}

/* Arguments are numbered from 1. */
GPF_FN __u64 argument(GPF_STACK const __u64 *values, __u32 count, __u32 number)
{
	return number - 1 < count ? values[number - 1] : 0;
}

GPF_FN int amount(GPF_STACK tally *t, __u32 given, GPF_STACK const __u64 *values, __u32 count)
{
	if (given == GPF_NO_PRECISION)
		return -1;
	if (given < GPF_STAR_AT(0))
		return (int)given;
	t->taken++;
	return (int)argument(values, count,
			     given == GPF_STAR_PRECISION ? t->taken : given - GPF_STAR_AT(0));
}

/* Counts the text up to the next conversion, and reads that, if there is one. */
GPF_SLOW_FN bool count_to_conversion(GPF_STACK tally *t, GPF_STACK const __u64 *values, __u32 count)
{
	gpf_conversion conv;
	const char *end = gpf_scan(t->rest, &conv);

	if (!end) {
		t->total += (int)gpf_text_length(t->rest, GPF_MAX_TEXT);
		return false;
	}
	t->total += (int)(conv.start - t->rest);
	t->rest = end;
	t->width = amount(t, conv.width, values, count);
	t->precision = amount(t, conv.precision, values, count);
	t->letter = conv.letter;
	if (conv.type == GPF_ARG_OTHER) {
		t->letter = 0;
		t->width = conv.letter == '%' ? 1 : (int)(end - conv.start);
		return true;
	}
	t->taken++;
	t->value = argument(values, count, conv.position ? conv.position : t->taken);
	t->bits = conv.length != 'h' ? (__u8)(8 * gpf_cell_size(conv.type)) :
		  end[-3] == 'h'     ? 8 :
				       16;
	t->sign = t->alternate = false;
	GPF_NO_UNROLL
	for (const char *at = conv.flags; at != end; at++) {
		t->sign |= *at == '+' || *at == ' ';
		t->alternate |= *at == '#';
	}
	return true;
}

GPF_FN int string_length(GPF_STACK const tally *t)
{
	__u32 most = t->precision < 0 ? GPF_MAX_TEXT : (__u32)t->precision;

	if (t->value)
		return (int)gpf_text_length((const char *)t->value, most);
	return most < sizeof("(null)") - 1 ? 0 : sizeof("(null)") - 1;
}

GPF_FN int integer_length(GPF_STACK const tally *t)
{
	bool is_signed = t->letter == 'd' || t->letter == 'i', pointer = t->letter == 'p';
	__u64 value = t->value << (64 - t->bits);
	bool negative = is_signed && value >> 63;
	int digits = 0, prefix = 0;

	value = (negative ? -value : value) >> (64 - t->bits);
	if (pointer && !value)
		return sizeof("(nil)") - 1;
	if (is_signed || t->letter == 'u') {
		GPF_NO_UNROLL
		for (; value; value /= 10)
			digits++;
	} else {
		int step = t->letter == 'o' ? 3 : (t->letter | 32) == 'b' ? 1 : 4;

		digits = value ? (63 - __builtin_clzll(value)) / step + 1 : 0;
		if (t->letter == 'o')
			digits += t->alternate;
		else if (pointer || (t->alternate && value))
			prefix = 2;
	}
	return (negative || ((is_signed || pointer) && t->sign)) + prefix +
	       larger(digits, t->precision < 0 ? 1 : t->precision);
}

/* A point, if it is shown, and @digits after it. */
GPF_FN int fraction_length(GPF_STACK const tally *t, int digits)
{
	return (digits || t->alternate) + digits;
}

/* As "0x1.8p+3". @bits have no sign. */
GPF_FN int hex_float_length(GPF_STACK const tally *t, __u64 bits)
{
	int exponent = bits ? larger((int)(bits >> 52), 1) - 1023 : 0, digits = t->precision;

	if (digits < 0)
		digits = 13 - __builtin_ctzll(bits | 1ull << 52) / 4;
	return 5 + fraction_length(t, digits) +
	       larger(digits_of((__u32)larger(exponent, -exponent)), 1);
}

/* The digits that %e, %f or %g rounds to. */
GPF_FN int digits_kept(GPF_STACK const tally *t)
{
	int precision = t->precision < 0 ? 6 : t->precision;

	return (t->letter | 32) == 'g' ? larger(precision, 1) :
					 precision + ((t->letter | 32) == 'e');
}

GPF_FN int decimal_float_length(GPF_STACK const tally *t, rounded size)
{
	int style = t->letter | 32, digits = digits_kept(t);

	if (style == 'g') {
		style = size.exponent < -4 || size.exponent >= digits ? 'e' : 'f';
		digits = t->alternate ? digits : size.digits;
		if (style == 'f')
			digits = larger(digits - 1 - size.exponent, 0);
	}
	if (style == 'f')
		return larger(size.exponent, 0) + 1 + fraction_length(t, digits);
	/* As "1e+00". */
	return 5 + fraction_length(t, digits - 1) + (larger(size.exponent, -size.exponent) >= 100);
}

GPF_FN bool is_finite(__u64 bits)
{
	return ~bits << 1 >> 53;
}

GPF_FN bool needs_rounding(GPF_STACK const tally *t)
{
	return (t->letter | 32) >= 'e' && (t->letter | 32) <= 'g' && is_finite(t->value);
}

/* @size is set if needs_rounding(). */
GPF_SLOW_FN void count_conversion(GPF_STACK tally *t, rounded size)
{
	int length = 0;

	if (t->letter == 's') {
		length = string_length(t);
	} else if (t->letter == 'c') {
		length = 1;
	} else if (gpf_scan_type(t->letter, 0) == GPF_ARG_F64) {
		length = t->sign || t->value >> 63;
		if (needs_rounding(t))
			length += decimal_float_length(t, size);
		else
			length += is_finite(t->value) ? hex_float_length(t, t->value << 1 >> 1) : 3;
	} else if (t->letter && t->letter != 'n') {
		length = integer_length(t);
	}
	t->total += larger(length, larger(t->width, -t->width));
}

/* Being pure, it is left out wherever its result is not used. */
__attribute__((pure)) GPF_SLOW_FN int count_bytes(const char *format, GPF_STACK const __u64 *values,
						  __u32 count)
{
	tally state = {};
	decimal room;
	GPF_STACK tally *t = (GPF_STACK tally *)&state;

	t->rest = format;
	while (count_to_conversion(t, values, count)) {
		rounded size = {};

		if (needs_rounding(t))
			size = round_decimal((GPF_STACK decimal *)&room, t->value << 1 >> 1,
					     digits_kept(t), (t->letter | 32) == 'f');
		count_conversion(t, size);
	}
	return t->total;
}

/* Each argument as 64 bits, with a float as a double. */
template <__u32 Type> GPF_FN __u64 widen(cell<Type> value)
{
	if (Type == GPF_ARG_F32)
		return same_bits<__u64>((double)same_bits<float>(value.bits));
	return Type == GPF_ARG_I32 ? (__u64)(__s32)value.bits : value.bits;
}

template <__u32... Types> GPF_FN int text_length(const char *format, cell<Types>... cells)
{
	const __u64 values[] = { widen(cells)..., 0 };

	return count_bytes(format, (GPF_STACK const __u64 *)values, sizeof...(Types));
}

} // namespace gpf

#endif
