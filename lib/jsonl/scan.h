/* SPDX-License-Identifier: MIT */
/*
 * JSON's tokens, for parse.c and args.c. Each function takes the token at @at and returns where it
 * ends. If the token is wrong it returns NULL, and notes in the scanner where it went wrong.
 */
#ifndef GPF_JSONL_SCAN_H
#define GPF_JSONL_SCAN_H

#include "base/digits.h"
#include "jsonl/jsonl.h"

struct gpf_scanner {
	const char *end;
	char *strings; /* where the next decoded string goes */
	const char *stop; /* where it went wrong */
};

/* Its value is digits * 10^exponent, if it is exact. */
struct gpf_scanned_number {
	uint64_t digits;
	int64_t exponent;
	bool negative;
	bool exact; /* 64 bits held all of its digits but trailing zeroes */
	bool integer; /* it has no point and no exponent */
};

GPF_INLINE const char *gpf_scan_fail(struct gpf_scanner *scanner, const char *at)
{
	scanner->stop = at;
	return NULL;
}

GPF_INLINE bool gpf_scan_sees(const struct gpf_scanner *scanner, const char *at, char sign)
{
	return at < scanner->end && *at == sign;
}

GPF_INLINE const char *gpf_scan_space(const struct gpf_scanner *scanner, const char *at)
{
	while (at < scanner->end && *at <= ' ' &&
	       (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n'))
		at++;
	return at;
}

/* Also takes the white space on both sides. @at may be NULL already. */
GPF_INLINE const char *gpf_scan_sign(struct gpf_scanner *scanner, const char *at, char sign)
{
	if (!at)
		return NULL;
	at = gpf_scan_space(scanner, at);
	return gpf_scan_sees(scanner, at, sign) ? gpf_scan_space(scanner, at + 1) :
						  gpf_scan_fail(scanner, at);
}

const char *gpf_scan_word(struct gpf_scanner *scanner, const char *at, const char *word);
const char *gpf_scan_string(struct gpf_scanner *scanner, const char *at, struct gpf_span *string);
const char *gpf_scan_number(struct gpf_scanner *scanner, const char *at,
			    struct gpf_scanned_number *number);
/* Takes any value that nests at most @depth deep; with @args, only what an argument can be. */
const char *gpf_scan_value(struct gpf_scanner *scanner, const char *at, int depth, bool args);

#endif
