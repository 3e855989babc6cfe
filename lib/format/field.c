// SPDX-License-Identifier: MIT
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "decimal.h"
#include "field.h"

#define BODY_BLOCK 32

/* A number's text: prefix, leading zeroes, body, trailing zeroes, suffix. */
struct number {
	char prefix[4];
	size_t prefix_length;
	size_t leading;
	const char *body;
	size_t body_length;
	size_t trailing;
	size_t suffix_length; /* the suffix follows the body in memory */
	bool pad_with_zeroes;
};

static size_t clamp(const char *p, const char *limit, size_t length)
{
	size_t room = p > limit ? 0 : limit - p + 1;

	return length < room ? length : room;
}

char *gpf_field_bytes(char *p, const char *limit, const char *bytes, size_t length)
{
	return length ? mempcpy(p, bytes, clamp(p, limit, length)) : p;
}

static char *fill(char *p, const char *limit, char c, size_t count)
{
	if (!count)
		return p;
	count = clamp(p, limit, count);
	memset(p, c, count);
	return p + count;
}

static size_t padding(const struct gpf_spec *spec, size_t length)
{
	return (size_t)spec->width > length ? spec->width - length : 0;
}

char *gpf_field_text(char *p, const char *limit, const struct gpf_spec *spec, const char *text,
		     size_t length)
{
	size_t pad = padding(spec, length);
	bool left = spec->flags & GPF_FLAG_LEFT;

	p = fill(p, limit, ' ', left ? 0 : pad);
	p = gpf_field_bytes(p, limit, text, length);
	return fill(p, limit, ' ', left ? pad : 0);
}

/* @bytes has @block to read. One block is copied with no call, and no branch on its length. */
GPF_INLINE char *put_short(char *p, const char *limit, const char *bytes, size_t length,
			   size_t block)
{
	if (length > block || p > limit)
		return gpf_field_bytes(p, limit, bytes, length);
	memcpy(p, bytes, block);
	return p + length;
}

static char *put_number(char *p, const char *limit, const struct gpf_spec *spec,
			const struct number *n)
{
	size_t pad = padding(spec, n->prefix_length + n->leading + n->body_length + n->trailing +
					   n->suffix_length);
	bool left = spec->flags & GPF_FLAG_LEFT;
	bool zeroes = !left && n->pad_with_zeroes && spec->flags & GPF_FLAG_ZERO;

	p = fill(p, limit, ' ', left || zeroes ? 0 : pad);
	p = put_short(p, limit, n->prefix, n->prefix_length, sizeof(n->prefix));
	p = fill(p, limit, '0', n->leading + (zeroes ? pad : 0));
	p = put_short(p, limit, n->body, n->body_length, BODY_BLOCK);
	p = fill(p, limit, '0', n->trailing);
	p = gpf_field_bytes(p, limit, n->body + n->body_length, n->suffix_length);
	return fill(p, limit, ' ', left ? pad : 0);
}

static void add_sign(struct number *n, const struct gpf_spec *spec, bool negative)
{
	n->prefix[0] = " +--"[2 * negative + !!(spec->flags & GPF_FLAG_PLUS)];
	n->prefix_length = negative | !!(spec->flags & (GPF_FLAG_PLUS | GPF_FLAG_SPACE));
}

static void add_base(struct number *n, char letter)
{
	n->prefix[n->prefix_length++] = '0';
	n->prefix[n->prefix_length++] = letter;
}

/* @value in base 2^@bits */
GPF_INLINE char *put_bits(char *p, uint64_t value, unsigned int bits, bool upper)
{
	const char *digits = upper ? "0123456789ABCDEF" : "0123456789abcdef";
	char *end = p + (63 - __builtin_clzll(value | 1)) / bits + 1;

	for (char *q = end; q > p; value >>= bits)
		*--q = digits[value & ((1u << bits) - 1)];
	return end;
}

char *gpf_field_integer(char *p, const char *limit, const struct gpf_spec *spec, uint64_t value)
{
	char digits[GPF_NUMBER_ROOM], *end;
	struct number n = { .body = digits, .pad_with_zeroes = spec->precision < 0 };
	unsigned int unused = 64 - 8 * spec->size;
	bool alt = spec->flags & GPF_FLAG_ALT;
	int64_t signed_value = (int64_t)(value << unused) >> unused;

	value = value << unused >> unused;
	switch (spec->conversion) {
	case 'd':
	case 'i':
		add_sign(&n, spec, signed_value < 0);
		end = gpf_put_unsigned(digits, signed_value < 0 ? -(uint64_t)signed_value : value);
		break;
	case 'u':
		end = gpf_put_unsigned(digits, value);
		break;
	case 'o':
		end = put_bits(digits, value, 3, false);
		break;
	case 'p':
		if (!value)
			return gpf_field_text(p, limit, spec, "(nil)", 5);
		add_sign(&n, spec, false);
		add_base(&n, 'x');
		end = put_bits(digits, value, 4, false);
		break;
	default:
		if (alt && value)
			add_base(&n, spec->conversion);
		end = put_bits(digits, value, (spec->conversion | 0x20) == 'x' ? 4 : 1,
			       spec->conversion == 'X');
	}

	n.body_length = value || spec->precision ? end - digits : 0;
	if (spec->precision > (int)n.body_length)
		n.leading = spec->precision - n.body_length;
	else if (alt && spec->conversion == 'o' && (value || !n.body_length))
		n.leading = 1;
	return put_number(p, limit, spec, &n);
}

/* %a, less its "0x". Returns the end of the digits, and gives the power of two. */
static char *put_hexadecimal(char *p, const struct gpf_spec *spec, uint64_t bits, int *exponent)
{
	int field = (int)(bits >> 52 & 0x7ff), places;
	/* The point follows the first of its sixteen digits. */
	uint64_t v = bits << 12 >> 4 | (uint64_t) !!field << 60;
	const char *alphabet = spec->conversion == 'A' ? "0123456789ABCDEF" : "0123456789abcdef";

	*exponent = v ? (field ?: 1) - 1023 : 0;
	if (spec->long_double && v) {
		/* No double is subnormal there, and glibc shows four of x87's bits before the point. */
		int shift = __builtin_clzll(v) - (LDBL_MANT_DIG == 64 ? 0 : 3);

		v <<= shift;
		*exponent -= shift;
	}
	places = spec->precision < 0 ? 15 - __builtin_ctzll(v | 1ull << 60) / 4 : spec->precision;
	if (places < 15) {
		int unused = 60 - 4 * places;

		if (__builtin_add_overflow(v, (1ull << (unused - 1)) - 1 + (v >> unused & 1), &v)) {
			v = 1ull << 60;
			*exponent += 4;
		}
	}
	*p++ = alphabet[v >> 60];
	*p = '.';
	p += places || spec->flags & GPF_FLAG_ALT;
	for (int i = 0; i < 15; i++)
		p[i] = alphabet[v >> (56 - 4 * i) & 15];
	return p + (places < 15 ? places : 15);
}

static void convert_hexadecimal(struct number *n, char *text, const struct gpf_spec *spec,
				uint64_t bits)
{
	int exponent;
	char *end = put_hexadecimal(text, spec, bits, &exponent);

	add_base(n, (char)('X' | (spec->conversion & 0x20)));
	n->body_length = end - text;
	n->trailing = spec->precision > 15 ? spec->precision - 15 : 0;
	end[0] = (char)('P' | (spec->conversion & 0x20));
	end[1] = exponent < 0 ? '-' : '+';
	n->suffix_length = gpf_put_small(end + 2, abs(exponent)) - end;
}

static char *convert_briefly(char *p, const struct gpf_spec *spec, uint64_t bits)
{
	unsigned int precision = spec->precision;
	char letter = spec->conversion & 0x20 ? 'e' : 'E';

	if (spec->flags & GPF_FLAG_ALT || precision > GPF_FIXED_MAX_PRECISION)
		return NULL;
	switch (spec->conversion | 0x20) {
	case 'f':
		return gpf_put_fixed(p, bits, precision);
	case 'e':
		return gpf_put_exponential(p, bits, precision, letter);
	default:
		return gpf_put_general(p, bits, precision, letter);
	}
}

static void convert_decimal(struct number *n, char *text, const struct gpf_spec *spec,
			    uint64_t bits)
{
	int precision = spec->precision < GPF_MAX_PRECISION ? spec->precision : GPF_MAX_PRECISION;
	bool alt = spec->flags & GPF_FLAG_ALT;
	char *end = convert_briefly(text, spec, bits) ?:
			    gpf_put_expanded(text, bits, precision, spec->conversion, alt);

	n->body_length = end - text;
	if (precision < spec->precision && ((spec->conversion | 0x20) != 'g' || alt)) {
		*end = '\0';
		n->trailing = spec->precision - precision;
		n->body_length = strcspn(text, "eE");
		n->suffix_length = end - text - n->body_length;
	}
}

char *gpf_field_float(char *p, const char *limit, const struct gpf_spec *spec, double value)
{
	char text[GPF_EXPANDED_ROOM];
	struct number n = { .body = text, .pad_with_zeroes = isfinite(value) };
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	add_sign(&n, spec, signbit(value));
	if (!isfinite(value)) {
		memcpy(text, &(spec->conversion & 0x20 ? "infnan" : "INFNAN")[isnan(value) ? 3 : 0],
		       3);
		n.body_length = 3;
	} else if ((spec->conversion | 0x20) == 'a') {
		convert_hexadecimal(&n, text, spec, bits);
	} else {
		convert_decimal(&n, text, spec, bits);
	}
	return put_number(p, limit, spec, &n);
}
