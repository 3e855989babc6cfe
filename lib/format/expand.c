// SPDX-License-Identifier: MIT
/*
 * Any finite double at any precision, for what decimal.c cannot reach. Its whole part and its
 * fraction are long binary numbers, which yield 19 exact digits for each division or product.
 */
#include "decimal.h"

#define CHUNK 19
#define CHUNK_UNIT 10000000000000000000ull
#define MAX_WORDS 17 /* of 1,074 bits; also the chunks of 309 digits */

/* 0.TEXT * 10^point. Digits past the length are zeroes. */
struct expansion {
	int length;
	int point;
	bool grew; /* rounding moved the point */
	char text[GPF_EXPANDED_ROOM];
};

/* words[low] up to words[high] may be other than 0, and the point lies above words[count - 1]. */
struct fraction {
	int low, high, count;
	uint64_t words[MAX_WORDS + 1];
};

/* Divides @high:*@word by CHUNK_UNIT, with its reciprocal. Returns the remainder. */
static uint64_t divide(uint64_t high, uint64_t *word)
{
	const uint64_t reciprocal = (uint64_t)(~(gpf_u128)0 / CHUNK_UNIT);
	gpf_u128 guess = (gpf_u128)high * reciprocal + ((gpf_u128)high << 64 | *word);
	uint64_t quotient = (uint64_t)(guess >> 64) + 1, rest = *word - quotient * CHUNK_UNIT;
	uint64_t over = -(uint64_t)(rest > (uint64_t)guess);

	quotient += over;
	rest += over & CHUNK_UNIT;
	if (__builtin_expect(rest >= CHUNK_UNIT, 0)) {
		quotient++;
		rest -= CHUNK_UNIT;
	}
	*word = quotient;
	return rest;
}

static void place(uint64_t *words, uint64_t mantissa, int shift)
{
	words[0] = mantissa << shift;
	words[1] = mantissa >> 1 >> (63 - shift);
}

static char *put_whole(char *p, uint64_t mantissa, int exponent)
{
	uint64_t words[MAX_WORDS], chunks[MAX_WORDS];
	int top = exponent / 64, count = 0;

	memset(words, 0, top * sizeof(*words));
	place(words + top, mantissa, exponent % 64);
	for (top += !!words[top + 1]; top > 0; top -= !words[top]) {
		uint64_t rest = 0;

		for (int i = top; i >= 0; i--)
			rest = divide(rest, &words[i]);
		chunks[count++] = rest;
	}
	p = gpf_put_unsigned(p, words[0]);
	while (count)
		p = gpf_put_padded(p, chunks[--count], CHUNK);
	return p;
}

static bool is_spent(struct fraction *f)
{
	while (f->low < f->high && !f->words[f->low])
		f->low++;
	return f->low == f->high;
}

static uint64_t next_chunk(struct fraction *f)
{
	uint64_t carry = 0;

	for (int i = f->low; i < f->high; i++) {
		gpf_u128 product = (gpf_u128)f->words[i] * CHUNK_UNIT + carry;

		f->words[i] = (uint64_t)product;
		carry = product >> 64;
	}
	if (f->high == f->count)
		return carry;
	f->words[f->high++] = carry;
	return 0;
}

/* To @keep digits. @more says that a digit other than 0 follows the text. */
static void round_off(struct expansion *x, int keep, bool more)
{
	bool up = false;

	while (!more && x->length && x->text[x->length - 1] == '0')
		x->length--;
	if (keep >= 0 && x->length > keep) {
		more |= x->length > keep + 1 || (keep && x->text[keep - 1] & 1);
		up = x->text[keep] + more > '5';
	}
	if (x->length > keep)
		x->length = keep < 0 ? 0 : keep;
	while (x->length && x->text[x->length - 1] == (up ? '9' : '0'))
		x->length--;

	if (up && x->length) {
		x->text[x->length - 1]++;
	} else if (up) {
		x->text[x->length++] = '1';
		x->point++;
		x->grew = true;
	} else if (!x->length) {
		x->point = 1;
	}
}

/* Keeps @count digits: after the point if @fixed, and otherwise from the first. */
static void expand(struct expansion *x, uint64_t bits, bool fixed, int count)
{
	int field = (int)(bits >> 52 & 0x7ff), exponent = (field ?: 1) - 1075;
	uint64_t mantissa = (bits << 12 >> 12) | (uint64_t) !!field << 52;
	char *p = x->text;
	struct fraction f;

	f.low = f.high = f.count = 0;
	if (exponent >= 0) {
		p = put_whole(p, mantissa, exponent);
	} else {
		f.count = (63 - exponent) / 64;
		f.high = f.count > 1 ? 2 : 1;
		place(f.words, mantissa, exponent + 64 * f.count);
		if (f.count == 1 && f.words[1])
			p = gpf_put_unsigned(p, f.words[1]);
	}
	x->point = (int)(p - x->text);
	x->grew = false;
	while (!is_spent(&f) && p - x->text <= count + (fixed ? x->point : 0)) {
		uint64_t chunk = next_chunk(&f);

		if (p > x->text) {
			p = gpf_put_padded(p, chunk, CHUNK);
		} else {
			p = chunk ? gpf_put_unsigned(p, chunk) : p;
			x->point -= CHUNK - (int)(p - x->text);
		}
	}
	x->length = (int)(p - x->text);
	round_off(x, count + (fixed ? x->point : 0), !is_spent(&f));
}

/* @count digits from the one at @first, which may lie outside the text. */
static char *put_digits(char *p, const struct expansion *x, int first, int count)
{
	int from = first > 0 ? first : 0,
	    to = first + count < x->length ? first + count : x->length;

	if (to - from < count)
		memset(p, '0', count);
	if (to > from)
		memcpy(p + from - first, x->text + from, to - from);
	return p + count;
}

/* With the point after digit @point, and @places digits after that. */
static char *put_pointed(char *p, const struct expansion *x, int point, int places, bool alt)
{
	*p = '0';
	p = point > 0 ? put_digits(p, x, 0, point) : p + 1;
	*p = '.';
	return places > 0 ? put_digits(p + 1, x, point, places) : p + alt;
}

char *gpf_put_expanded(char *p, uint64_t bits, int precision, char conversion, bool alt)
{
	int lower = conversion | 0x20, count = lower == 'g' ? precision ?: 1 : precision + 1;
	struct expansion x;

	expand(&x, bits, lower == 'f', lower == 'f' ? precision : count);
	if (lower == 'f')
		return put_pointed(p, &x, x.point, precision, alt);
	if (lower == 'g' && x.point > -4 && x.point <= count)
		return put_pointed(p, &x, x.point, (alt ? count : x.length) - x.point, alt);
	/* glibc shows 999999.5 under %#g as 1.e+06, having chosen its places before rounding. */
	if (lower == 'g' && x.grew && x.point == count + 1)
		count = 1;
	p = put_pointed(p, &x, 1, (lower == 'g' && !alt ? x.length : count) - 1, alt);
	return gpf_put_exponent(p, x.point - 1, (char)('E' | (conversion & 0x20)));
}
