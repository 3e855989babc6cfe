// SPDX-License-Identifier: MIT
#include <locale.h>
#include <math.h>
#include <stdio.h>

#include "decimal.h"
#include "field.h"

/* No double has a digit other than 0 this far along. */
#define MAX_LIBC_PRECISION 1100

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

static char *put_number(char *p, const char *limit, const struct gpf_spec *spec,
			const struct number *n)
{
	size_t pad = padding(spec, n->prefix_length + n->leading + n->body_length + n->trailing +
					   n->suffix_length);
	bool left = spec->flags & GPF_FLAG_LEFT;
	bool zeroes = !left && n->pad_with_zeroes && spec->flags & GPF_FLAG_ZERO;

	p = fill(p, limit, ' ', left || zeroes ? 0 : pad);
	p = gpf_field_bytes(p, limit, n->prefix, n->prefix_length);
	p = fill(p, limit, '0', n->leading + (zeroes ? pad : 0));
	p = gpf_field_bytes(p, limit, n->body, n->body_length);
	p = fill(p, limit, '0', n->trailing);
	p = gpf_field_bytes(p, limit, n->body + n->body_length, n->suffix_length);
	return fill(p, limit, ' ', left ? pad : 0);
}

static void add_sign(struct number *n, const struct gpf_spec *spec, bool negative)
{
	if (negative)
		n->prefix[n->prefix_length++] = '-';
	else if (spec->flags & GPF_FLAG_PLUS)
		n->prefix[n->prefix_length++] = '+';
	else if (spec->flags & GPF_FLAG_SPACE)
		n->prefix[n->prefix_length++] = ' ';
}

static void add_base(struct number *n, char letter)
{
	n->prefix[n->prefix_length++] = '0';
	n->prefix[n->prefix_length++] = letter;
}

/* @value in base 2^@bits */
static char *put_bits(char *p, uint64_t value, unsigned int bits, bool upper)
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

/* The rare cases. libc sees one conversion of our own making, with a bounded precision. */
static void convert_with_libc(struct number *n, char *text, size_t size,
			      const struct gpf_spec *spec, double magnitude)
{
	int precision = spec->precision < MAX_LIBC_PRECISION ? spec->precision : MAX_LIBC_PRECISION;
	int lower = spec->conversion | 0x20;
	bool alt = spec->flags & GPF_FLAG_ALT;
	char format[] = { '%', alt ? '#' : '-', '.', '*', 'l', spec->conversion, '\0' };
	/* Only %a tells the two types apart. */
	bool extended = spec->long_double && lower == 'a';
	/* A server in the user's process must not pick up its decimal point. */
	locale_t c_locale = newlocale(LC_ALL_MASK, "C", NULL), old = uselocale(c_locale);

	if (extended) {
		format[4] = 'L';
		snprintf(text, size, format, precision, (long double)magnitude);
	} else {
		snprintf(text, size, format, precision, magnitude);
	}
	uselocale(old);
	freelocale(c_locale);

	if (lower == 'a') {
		add_base(n, text[1]);
		n->body += 2;
	}
	if (lower != 'g' || alt)
		n->trailing = spec->precision - precision;
	n->body_length = strcspn(n->body, lower == 'a' ? "pP" : "eE");
	n->suffix_length = strlen(n->body + n->body_length);
}

static char *convert_exactly(char *p, const struct gpf_spec *spec, double value)
{
	unsigned int precision = spec->precision;
	char letter = spec->conversion & 0x20 ? 'e' : 'E';
	uint64_t bits;

	if (spec->flags & GPF_FLAG_ALT || precision > GPF_FIXED_MAX_PRECISION)
		return NULL;
	memcpy(&bits, &value, sizeof(bits));
	switch (spec->conversion | 0x20) {
	case 'f':
		return gpf_put_fixed(p, bits, precision);
	case 'e':
		return gpf_put_exponential(p, bits, precision, letter);
	case 'g':
		return gpf_put_general(p, bits, precision, letter);
	default:
		return NULL;
	}
}

char *gpf_field_float(char *p, const char *limit, const struct gpf_spec *spec, double value)
{
	char text[MAX_LIBC_PRECISION + 320];
	struct number n = { .body = text, .pad_with_zeroes = true };
	char *end = convert_exactly(text, spec, value);

	add_sign(&n, spec, signbit(value));
	if (end) {
		n.body_length = end - text;
	} else if (isfinite(value)) {
		convert_with_libc(&n, text, sizeof(text), spec, __builtin_fabs(value));
	} else {
		n.body = &(spec->conversion & 0x20 ? "infnan" : "INFNAN")[isnan(value) ? 3 : 0];
		n.body_length = 3;
		n.pad_with_zeroes = false;
	}
	return put_number(p, limit, spec, &n);
}
