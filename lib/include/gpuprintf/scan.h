/* SPDX-License-Identifier: MIT */
/*
 * What a writer must know of a C format: which arguments it takes, and how far
 * a string may be read. All else is the formatter's. Include one of arch/ first.
 */
#ifndef GPUPRINTF_SCAN_H
#define GPUPRINTF_SCAN_H

#include <gpuprintf/hash.h>
#include <gpuprintf/record.h>

#define GPF_NO_PRECISION 0x7fffffffu
#define GPF_STAR_PRECISION 0x7ffffffeu /* the argument before the string gives it */
#define GPF_STAR_AT(n) (0x7f000000u + (n)) /* "*N$": argument N, from 1, gives it */

struct gpf_conversion {
	const gpf_char *start; /* its "%" */
	const gpf_char *flags; /* where they would be */
	__u32 width;
	__u32 position; /* N of "%N$", or 0 */
	__u32 stars; /* ints that come before its own argument */
	__u32 precision;
	__u32 type; /* GPF_ARG_* as C's varargs pass it; GPF_ARG_OTHER if it takes none */
	char length; /* the last length modifier, or 0 */
	char letter;
};

GPF_FN const gpf_char *gpf_scan_number(const gpf_char *at, __u32 *number)
{
	for (*number = 0; *at >= '0' && *at <= '9'; at++)
		if (*number <= GPF_MAX_TEXT)
			*number = *number * 10 + (__u32)(*at - '0');
	return at;
}

/* A width or a precision: digits, "*" or "*N$". */
GPF_FN const gpf_char *gpf_scan_amount(const gpf_char *at, struct gpf_conversion *conv,
				       __u32 *amount)
{
	if (*at != '*')
		return gpf_scan_number(at, amount);
	conv->stars++;
	at = gpf_scan_number(at + 1, amount);
	*amount = *at == '$' ? GPF_STAR_AT(*amount) : GPF_STAR_PRECISION;
	return at + (*at == '$');
}

GPF_FN __u32 gpf_scan_type(char letter, char length)
{
	int wide = length && length != 'h';

	if (letter == 'd' || letter == 'i')
		return wide ? GPF_ARG_I64 : GPF_ARG_I32;
	if (letter == 'u' || letter == 'o' || (letter | 32) == 'x' || (letter | 32) == 'b')
		return wide ? GPF_ARG_U64 : GPF_ARG_U32;
	if ((letter | 32) == 'a' || ((letter | 32) >= 'e' && (letter | 32) <= 'g'))
		return GPF_ARG_F64;
	if ((letter | 32) == 'c')
		return GPF_ARG_I32;
	if (letter == 's' && !wide)
		return GPF_ARG_STR;
	return (letter | 32) == 's' || letter == 'p' || letter == 'n' ? GPF_ARG_PTR : GPF_ARG_OTHER;
}

/* Reads the first conversion at or after @at. Returns what follows it, or NULL if there is none. */
GPF_FN const gpf_char *gpf_scan(const gpf_char *at, struct gpf_conversion *conv)
{
	const gpf_char *after;
	__u32 number;

	while (*at != '%')
		if (!*at++)
			return 0;
	conv->start = at;
	after = gpf_scan_number(++at, &number);
	conv->position = *after == '$' ? number : 0;
	if (conv->position)
		at = after + 1;
	conv->flags = at;
	while (*at == '-' || *at == '+' || *at == ' ' || *at == '#' || *at == '0' || *at == '\'' ||
	       *at == 'I')
		at++;
	conv->stars = 0;
	at = gpf_scan_amount(at, conv, &conv->width);
	conv->precision = GPF_NO_PRECISION;
	if (*at == '.')
		at = gpf_scan_amount(at + 1, conv, &conv->precision);
#ifdef __OPENCL_C_VERSION__
	if (*at == 'v')
		at = gpf_scan_number(at + 1, &number);
#endif
	for (conv->length = 0; (*at | 32) == 'l' || (*at | 32) == 'z' || *at == 'h' || *at == 'j' ||
			       *at == 't' || *at == 'q';
	     at++)
		conv->length = *at;
	conv->letter = *at;
	conv->type = gpf_scan_type(conv->letter, conv->length);
	return at + (*at != 0);
}

/* A numbered string may be shown again, and at greater length. Each is 0, or 1 + a precision. */
GPF_FN __u32 gpf_longer(__u32 found, __u32 wanted)
{
	if (found && found != wanted && (found | wanted) > GPF_STAR_AT(0))
		wanted = 1 + GPF_NO_PRECISION;
	return found > wanted ? found : wanted;
}

/* If argument @index of @format is a string, 1 + its precision; else 0. */
GPF_SLOW_FN __u32 gpf_string_precision(const gpf_char *format, __u32 index)
{
	struct gpf_conversion conv;
	__u32 next = 0, found = 0;

	while ((format = gpf_scan(format, &conv))) {
		__u32 wanted = 1 + conv.precision;

		next += conv.stars + (conv.type != GPF_ARG_OTHER);
		if (conv.type != GPF_ARG_STR || (conv.position ? conv.position : next) != index + 1)
			continue;
		if (!conv.position)
			return wanted;
		found = gpf_longer(found, wanted);
	}
	return found;
}

/* The most bytes of a string to read. @previous is the argument before it. */
GPF_FN __u32 gpf_scan_limit(__u32 precision, __u64 previous)
{
	if (precision != GPF_STAR_PRECISION)
		return precision;
	return (__s32)previous < 0 ? GPF_NO_PRECISION : (__u32)previous;
}

#endif
