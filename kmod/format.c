// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * vsnprintf(), but faster for the conversions that most lines have: plain strings, DMA addresses,
 * and integers with at most a "#", a "0" and a width. At the first other one, vsnprintf() takes
 * over the rest.
 */
#include <linux/ctype.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/string.h>

#include "format.h"

#define GPF_MAX_WIDTH 32

struct gpf_spec {
	unsigned int width;
	unsigned int longs; /* how many times "l" */
	bool prefix;
	bool zeroes;
	bool dma; /* "%pad" */
	char conversion;
};

/* Reads what follows a "%". Returns its end. */
static const char *gpf_parse(const char *at, struct gpf_spec *spec)
{
	spec->prefix = *at == '#';
	at += spec->prefix;
	spec->zeroes = *at == '0';
	for (spec->width = 0; *at >= '0' && *at <= '9' && spec->width <= GPF_MAX_WIDTH; at++)
		spec->width = spec->width * 10 + *at - '0';
	for (spec->longs = 0; *at == 'l' && spec->longs < 2; at++)
		spec->longs++;
	if (!spec->longs && *at == 'z') {
		spec->longs = 1;
		at++;
	}
	spec->conversion = spec->width <= GPF_MAX_WIDTH ? *at : '\0';
	/* All the letters and digits after a "p" belong to it. */
	spec->dma = at[0] == 'p' && at[1] == 'a' && at[2] == 'd' && !isalnum(at[3]);
	return at + (spec->dma ? 3 : 1);
}

static char *gpf_fill(char *out, char with, int count)
{
	while (count-- > 0)
		*out++ = with;
	return out;
}

/* Writes what comes before a number's @digits digits, and returns where they end. */
static char *gpf_lead(char *out, const struct gpf_spec *spec, int digits, bool negative)
{
	int padding = spec->width - digits - negative - 2 * spec->prefix;

	if (!spec->zeroes)
		out = gpf_fill(out, ' ', padding);
	if (negative)
		*out++ = '-';
	/* Unlike C's printf(), the kernel's gives 0 a prefix too. */
	if (spec->prefix) {
		*out++ = '0';
		*out++ = 'x';
	}
	if (spec->zeroes)
		out = gpf_fill(out, '0', padding);
	return out + digits;
}

static char *gpf_hexadecimal(char *out, const struct gpf_spec *spec, u64 value)
{
	char *end = gpf_lead(out, spec, (fls64(value | 1) + 3) / 4, false);

	out = end;
	do
		*--out = "0123456789abcdef"[value & 0xf];
	while (value >>= 4);
	return end;
}

static char *gpf_decimal(char *out, const struct gpf_spec *spec, u64 value, bool negative)
{
	int digits = 1;
	char *end;
	u64 power;

	if (negative)
		value = -value;
	for (power = 10; digits < 20 && value >= power; power *= 10)
		digits++;
	out = end = gpf_lead(out, spec, digits, negative);
	do
		*--out = '0' + do_div(value, 10);
	while (value);
	return end;
}

static u64 gpf_unsigned(const struct gpf_spec *spec, va_list *args)
{
	if (!spec->longs)
		return va_arg(*args, unsigned int);
	return spec->longs == 1 ? va_arg(*args, unsigned long) : va_arg(*args, unsigned long long);
}

static s64 gpf_signed(const struct gpf_spec *spec, va_list *args)
{
	if (!spec->longs)
		return va_arg(*args, int);
	return spec->longs == 1 ? va_arg(*args, long) : va_arg(*args, long long);
}

/* The kernel has words for pointers that cannot be right. */
static bool gpf_is_wild(const void *pointer)
{
	return unlikely((unsigned long)pointer < PAGE_SIZE || IS_ERR(pointer));
}

static char *gpf_dma_address(char *out, char *end, const dma_addr_t *address)
{
	static const struct gpf_spec whole = {
		.width = 2 + 2 * sizeof(*address),
		.prefix = true,
		.zeroes = true,
	};

	if (gpf_is_wild(address))
		return out + snprintf(out, end - out, "%pad", address);
	return gpf_hexadecimal(out, &whole, *address);
}

/* Returns the end of the text, which may be past @end, though nothing is written there. */
static char *gpf_string(char *out, char *end, const char *string)
{
	if (gpf_is_wild(string))
		return out + snprintf(out, end - out, "%s", string);
	while (*string && out < end)
		*out++ = *string++;
	return *string ? out + strlen(string) : out;
}

/* Returns NULL, and takes no argument, if this is not one of the usual conversions. */
static char *gpf_convert(char *out, char *end, const struct gpf_spec *spec, va_list *args)
{
	s64 value;

	if (spec->conversion == 'x')
		return gpf_hexadecimal(out, spec, gpf_unsigned(spec, args));
	if (spec->prefix)
		return NULL;
	if (spec->conversion == 'u')
		return gpf_decimal(out, spec, gpf_unsigned(spec, args), false);
	if (spec->conversion == 'd') {
		value = gpf_signed(spec, args);
		return gpf_decimal(out, spec, value, value < 0);
	}
	if (spec->width || spec->longs)
		return NULL;
	if (spec->conversion == 's')
		return gpf_string(out, end, va_arg(*args, const char *));
	if (spec->dma)
		return gpf_dma_address(out, end, va_arg(*args, const dma_addr_t *));
	return NULL;
}

/* Returns the length that the whole text has. What fits in @size - 1 bytes is written. */
size_t gpf_format(char *buffer, size_t size, const char *format, va_list *args)
{
	char *out = buffer, *end = buffer + size, *next;
	struct gpf_spec spec;
	const char *rest;

	/* A number then needs no checks for room. */
	while (end - out > GPF_MAX_WIDTH) {
		char c = *format;

		if (!c)
			return out - buffer;
		if (c != '%') {
			*out++ = c;
			format++;
			continue;
		}
		rest = gpf_parse(format + 1, &spec);
		next = gpf_convert(out, end, &spec, args);
		if (!next)
			break;
		out = next;
		format = rest;
	}
	return out - buffer + vsnprintf(out, out < end ? end - out : 0, format, *args);
}
