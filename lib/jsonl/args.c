// SPDX-License-Identifier: MIT
/* Gives the values of a line's "args", which parse.c has found to be valid. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "jsonl/scan.h"

struct gpf_values gpf_values_begin(struct gpf_span args, char *strings)
{
	if (!args.data)
		return (struct gpf_values){ 0 };
	return (struct gpf_values){ args.data + 1, args.data + args.size, strings };
}

static double to_double(const struct gpf_scanned_number *number, const char *text)
{
	static const double powers[] = { 1e0,  1e1,  1e2,  1e3,	 1e4,  1e5,  1e6,  1e7,
					 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
					 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22 };
	double value = (double)number->digits;
	locale_t plain;

	/* A double holds both numbers exactly, so the one operation rounds correctly. */
	if (number->exact && number->digits <= 1ull << 53 &&
	    (size_t)llabs(number->exponent) < GPF_ARRAY_SIZE(powers)) {
		value = number->exponent < 0 ? value / powers[-number->exponent] :
					       value * powers[number->exponent];
		return number->negative ? -value : value;
	}
	/* This locale is built in: it takes no memory, and cannot fail. */
	plain = newlocale(LC_ALL_MASK, "C", NULL);
	value = strtod_l(text, NULL, plain);
	freelocale(plain);
	return value;
}

static const char *take_number(struct gpf_scanner *scanner, const char *at, struct gpf_value *value)
{
	struct gpf_scanned_number number;
	const char *end = gpf_scan_number(scanner, at, &number);

	/* jq writes -0.0 as -0, which is no integer. */
	if (!number.integer || number.exponent ||
	    (number.negative && number.digits - 1 > INT64_MAX)) {
		value->type = GPF_VALUE_DOUBLE;
		value->real = to_double(&number, at);
	} else {
		value->type = !number.negative && number.digits > INT64_MAX ? GPF_VALUE_UNSIGNED :
									      GPF_VALUE_SIGNED;
		value->large = number.negative ? -number.digits : number.digits;
	}
	return end;
}

/*
 * JSON has no numbers for these three, so they are in quotes, unless Python wrote them. A string
 * that reads the same is written with an escape. Returns NULL for any other value.
 */
static const char *take_special(struct gpf_scanner *scanner, const char *at,
				struct gpf_value *value)
{
	bool quoted = *at == '"', negative = at[quoted] == '-', nan = at[quoted] == 'N';

	at = gpf_scan_word(scanner, at + quoted + negative, nan ? "NaN" : "Infinity");
	if (!at || (quoted && *at != '"'))
		return NULL;
	value->type = GPF_VALUE_DOUBLE;
	value->real = nan ? NAN : negative ? -INFINITY : INFINITY;
	return at + quoted;
}

bool gpf_values_next(struct gpf_values *args, struct gpf_value *value)
{
	struct gpf_scanner scanner = { args->end, args->strings, NULL };
	const char *at = args->at ? gpf_scan_space(&scanner, args->at) : NULL;

	if (!at || *at == ']')
		return false;
	at = gpf_scan_space(&scanner, at + (*at == ','));
	args->at = take_special(&scanner, at, value);
	if (args->at)
		return true;
	if (*at == '"') {
		value->type = GPF_VALUE_STRING;
		args->at = gpf_scan_string(&scanner, at, &value->string);
	} else if (*at == '[' || *at == 'n') {
		value->type = *at == '[' ? GPF_VALUE_VECTOR : GPF_VALUE_NULL;
		value->vector = (struct gpf_values){ at + 1, args->end, args->strings };
		args->at = gpf_scan_value(&scanner, at, 1, true);
	} else {
		args->at = take_number(&scanner, at, value);
	}
	return true;
}
