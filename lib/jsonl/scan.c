// SPDX-License-Identifier: MIT
#include "jsonl/scan.h"

#define BLOCK GPF_JSONL_SLACK
#define REPLACEMENT 0xfffd

typedef uint8_t block __attribute__((vector_size(BLOCK)));
typedef uint64_t words __attribute__((vector_size(BLOCK)));

const char *gpf_scan_word(struct gpf_scanner *scanner, const char *at, const char *word)
{
	for (; *word; word++, at++)
		if (!gpf_scan_sees(scanner, at, *word))
			return gpf_scan_fail(scanner, at);
	return at;
}

/* Copies the bytes that stand for themselves, and some more. Returns how many of them do. */
GPF_INLINE size_t copy_plain(char *out, const char *at, const char *end)
{
	size_t left = (size_t)(end - at), done = 0;

	for (; done + BLOCK <= left; done += BLOCK) {
		words special;
		block bytes;

		memcpy(&bytes, at + done, BLOCK);
		memcpy(out + done, &bytes, BLOCK);
		special = (words)((bytes < ' ') | (bytes == '"') | (bytes == '\\'));
		if (special[0])
			return done + __builtin_ctzll(special[0]) / 8;
		if (special[1])
			return done + 8 + __builtin_ctzll(special[1]) / 8;
	}
	for (; done < left && (uint8_t)at[done] >= ' ' && at[done] != '"' && at[done] != '\\';
	     done++)
		out[done] = at[done];
	return done;
}

/* Takes \uXXXX. */
static const char *scan_unit(struct gpf_scanner *scanner, const char *at, uint32_t *unit)
{
	at = gpf_scan_word(scanner, at, "\\u");
	*unit = 0;
	for (int i = 0; at && i < 4; i++, at++) {
		int c = at < scanner->end ? *at : 0;

		if (c >= '0' && c <= '9')
			*unit = *unit << 4 | (c - '0');
		else if ((c | 0x20) >= 'a' && (c | 0x20) <= 'f')
			*unit = *unit << 4 | ((c | 0x20) - 'a' + 10);
		else
			return gpf_scan_fail(scanner, at);
	}
	return at;
}

static char *put_utf8(char *out, uint32_t code)
{
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
	while (more--)
		*out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return out;
}

static const char *scan_escape(struct gpf_scanner *scanner, const char *at, char **out)
{
	static const char meanings[] = { ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
					 ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t' };
	uint8_t letter = at + 1 < scanner->end ? at[1] : 0;
	uint32_t code, low;
	const char *pair;

	if (letter < sizeof(meanings) && meanings[letter]) {
		*(*out)++ = meanings[letter];
		return at + 2;
	}
	at = scan_unit(scanner, at, &code);
	if (!at)
		return NULL;
	if (code >> 10 == 0xd800 >> 10 && (pair = scan_unit(scanner, at, &low)) &&
	    low >> 10 == 0xdc00 >> 10) {
		code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
		at = pair;
	}
	/* UTF-8 has no way to write half of a pair. */
	*out = put_utf8(*out, code >= 0xd800 && code <= 0xdfff ? REPLACEMENT : code);
	return at;
}

const char *gpf_scan_string(struct gpf_scanner *scanner, const char *at, struct gpf_span *string)
{
	char *out = scanner->strings;

	if (!gpf_scan_sees(scanner, at, '"'))
		return gpf_scan_fail(scanner, at);
	for (at++; at; at = scan_escape(scanner, at, &out)) {
		size_t plain = copy_plain(out, at, scanner->end);

		out += plain;
		at += plain;
		if (gpf_scan_sees(scanner, at, '"')) {
			*out = '\0';
			*string = (struct gpf_span){ scanner->strings,
						     (size_t)(out - scanner->strings) };
			scanner->strings = out + 1;
			return at + 1;
		}
	}
	return NULL;
}

static bool sees_digit(const struct gpf_scanner *scanner, const char *at)
{
	return at < scanner->end && *at >= '0' && *at <= '9';
}

/* Adds one digit or more to @number. Each lowers its exponent by @step. */
static const char *scan_digits(struct gpf_scanner *scanner, const char *at,
			       struct gpf_scanned_number *number, int step)
{
	uint64_t digits = number->digits, more;
	int64_t exponent = number->exponent;

	if (!sees_digit(scanner, at))
		return gpf_scan_fail(scanner, at);
	for (; sees_digit(scanner, at); at++, exponent -= step) {
		if (__builtin_mul_overflow(digits, 10, &more) ||
		    __builtin_add_overflow(more, *at - '0', &more)) {
			number->exact &= *at == '0';
			exponent++;
		} else {
			digits = more;
		}
	}
	number->digits = digits;
	number->exponent = exponent;
	return at;
}

static const char *scan_exponent(struct gpf_scanner *scanner, const char *at,
				 struct gpf_scanned_number *number)
{
	bool negative = gpf_scan_sees(scanner, at, '-');
	struct gpf_scanned_number power = { 0 };

	at = scan_digits(scanner, at + (negative || gpf_scan_sees(scanner, at, '+')), &power, 0);
	number->exact &= power.digits <= INT16_MAX;
	if (number->exact)
		number->exponent += negative ? -(int64_t)power.digits : (int64_t)power.digits;
	return at;
}

const char *gpf_scan_number(struct gpf_scanner *scanner, const char *at,
			    struct gpf_scanned_number *number)
{
	const char *whole;

	*number = (struct gpf_scanned_number){ .negative = gpf_scan_sees(scanner, at, '-'),
					       .exact = true };
	at += number->negative;
	whole = at = gpf_scan_sees(scanner, at, '0') ? at + 1 : scan_digits(scanner, at, number, 0);
	if (at && gpf_scan_sees(scanner, at, '.'))
		at = scan_digits(scanner, at + 1, number, 1);
	if (at && at < scanner->end && (*at | 0x20) == 'e')
		at = scan_exponent(scanner, at + 1, number);
	number->integer = at == whole;
	return at;
}

/* NOLINTBEGIN(misc-no-recursion): @depth bounds it */
static const char *scan_items(struct gpf_scanner *scanner, const char *at, int depth, bool args)
{
	char close = *at == '[' ? ']' : '}';
	struct gpf_span key;

	at = gpf_scan_space(scanner, at + 1);
	for (bool first = true; !gpf_scan_sees(scanner, at, close); first = false) {
		if (!first)
			at = gpf_scan_sign(scanner, at, ',');
		if (at && close == '}')
			at = gpf_scan_sign(scanner, gpf_scan_string(scanner, at, &key), ':');
		if (!at || !(at = gpf_scan_value(scanner, at, depth - 1, args)))
			return NULL;
		at = gpf_scan_space(scanner, at);
	}
	return at + 1;
}

const char *gpf_scan_value(struct gpf_scanner *scanner, const char *at, int depth, bool args)
{
	int first = at < scanner->end ? *at : 0;
	struct gpf_scanned_number number;
	struct gpf_span string;

	if (first == '"')
		return gpf_scan_string(scanner, at, &string);
	if (first == 'n')
		return gpf_scan_word(scanner, at, "null");
	if (!args && (first == 't' || first == 'f'))
		return gpf_scan_word(scanner, at, first == 't' ? "true" : "false");
	/* These are not JSON, but Python's json.dumps() writes them. */
	if (first == 'N')
		return gpf_scan_word(scanner, at, "NaN");
	if (first == 'I' || (first == '-' && gpf_scan_sees(scanner, at + 1, 'I')))
		return gpf_scan_word(scanner, at + (first == '-'), "Infinity");
	if (depth && (first == '[' || (!args && first == '{')))
		return scan_items(scanner, at, depth, args);
	return gpf_scan_number(scanner, at, &number);
}
/* NOLINTEND(misc-no-recursion) */
