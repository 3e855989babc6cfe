// SPDX-License-Identifier: MIT
/*
 * Formats a warp's record a column at a time. Within a line, each number must
 * wait to learn where the one before it ends; down a column nothing waits, and
 * decimal numbers go four to a vector. The pieces are then joined into lines.
 */
#include <errno.h>

#include "field.h"
#include "quick.h"

#ifdef GPF_QUICK_TARGET

#define MAX_PIECES 1024u
#define ARENA_SIZE (GPF_MAX_TEXT / 2)
#define GROUP 4
#define BLOCK GPF_LITERAL_BLOCK

#define WORDS(v) _mm256_set1_epi64x((int64_t)(v))
#define REALS(v) _mm256_set1_pd(v)

/* One lane's text for one column */
struct piece {
	uint32_t start; /* in the arena */
	uint32_t length;
};

struct sheet {
	size_t first, lanes; /* a wide record is done in parts */
	struct piece pieces[MAX_PIECES];
	/* Past the limit there is room for one column of groups. */
	char arena[ARENA_SIZE + GPF_FIELD_SLACK + 16 * GPF_MAX_LANES];
};

/* A column's numbers stand at the right of 16 bytes: two words, [0] being the left one. */
struct style {
	__m256i forced[2]; /* the places that show even a leading zero */
	__m256i base[2]; /* '0', or '.' where the point goes */
	__m256i width;
	__m256i sign_misses; /* zero padding leaves a minus sign to the scalar path */
	bool narrow; /* the padding fits one word */
};

/* Four numbers. Those not in @valid are left to the scalar path. */
struct group {
	__m256i magnitude; /* an integer; with a 0 digit in place of the point */
	__m256i negative;
	__m256i valid;
};

QUICK void make_style(struct style *style, const struct gpf_step *step, size_t fraction)
{
	bool zeroes = step->spec.flags & GPF_FLAG_ZERO;
	size_t places = fraction ? fraction + 2 : step->min_digits;
	gpf_u128 forced, base = (gpf_u128)GPF_ZEROES << 64 | GPF_ZEROES;

	if (zeroes && (size_t)step->spec.width > places)
		places = step->spec.width;
	forced = ~(gpf_u128)0 << 8 * (16 - places);
	if (fraction)
		base ^= (gpf_u128)('0' ^ '.') << 8 * (15 - fraction);

	style->forced[0] = WORDS(forced);
	style->forced[1] = WORDS(forced >> 64);
	style->base[0] = WORDS(base);
	style->base[1] = WORDS(base >> 64);
	style->width = WORDS(step->spec.width);
	style->sign_misses = WORDS(zeroes || places == 16 ? -1 : 0);
	style->narrow = places < 8 && step->spec.width <= 8;
}

/* First digit lowest */
QUICK __m256i word_digits(__m256i words)
{
	const __m256i reverse = _mm256_set_epi64x(0x08090a0b0c0d0e0f, 0x0001020304050607,
						  0x08090a0b0c0d0e0f, 0x0001020304050607);

	return _mm256_shuffle_epi8(quick_split(words), reverse);
}

/* The bytes from the first one that must show */
QUICK __m256i word_shown(__m256i digits, __m256i forced)
{
	__m256i must = _mm256_cmpgt_epi8(digits, WORDS(0)) | forced;

	return must | _mm256_sub_epi64(WORDS(0), must);
}

/* @before is @shown moved one place left. What is not shown is a space, or the sign. */
QUICK __m256i word_text(__m256i characters, __m256i shown, __m256i before, __m256i negative)
{
	__m256i blank = WORDS(0x2020202020202020) | (before & negative & WORDS(0x0d0d0d0d0d0d0d0d));

	return _mm256_blendv_epi8(blank, characters, shown);
}

QUICK __m256i word_length(__m256i shown)
{
	return _mm256_sad_epu8(shown & WORDS(0x0101010101010101), WORDS(0));
}

QUICK void store_pieces(struct piece *pieces, const struct style *style, const struct group *g,
			__m256i length, __m256i ends)
{
	length = _mm256_max_epi32(_mm256_sub_epi64(length, g->negative), style->width);
	_mm256_storeu_si256((__m256i *)pieces,
			    _mm256_sub_epi64(ends, length) | _mm256_slli_epi64(length, 32));
}

/* Magnitudes under 10^7. Returns the arena's new length, as put_wide() does. */
QUICK size_t put_narrow(char *arena, size_t used, struct piece *pieces, const struct style *style,
			const struct group *g)
{
	__m256i digits = word_digits(g->magnitude), shown = word_shown(digits, style->forced[1]);

	_mm256_storeu_si256((__m256i *)(arena + used),
			    word_text(digits | style->base[1], shown, _mm256_srli_epi64(shown, 8),
				      g->negative));
	store_pieces(pieces, style, g, word_length(shown),
		     _mm256_add_epi64(WORDS(used), _mm256_setr_epi64x(8, 16, 24, 32)));
	return used + 32;
}

/* Integers under 2^52 differ from doubles only by a constant. */
QUICK __m256d to_real(__m256i v)
{
	return _mm256_castsi256_pd(v | _mm256_castpd_si256(REALS(0x1p52))) - REALS(0x1p52);
}

QUICK __m256i to_integer(__m256d v)
{
	return _mm256_castpd_si256(v + REALS(0x1p52)) & WORDS((1ull << 52) - 1);
}

/* Of an integer under 10^15. The added half outweighs the error of the reciprocal. */
QUICK __m256d divide(__m256d v, int power)
{
	return _mm256_floor_pd((v + REALS(0.5)) * REALS(TEN_TO(-power)));
}

/* Magnitudes under 10^15 */
QUICK size_t put_wide(char *arena, size_t used, struct piece *pieces, const struct style *style,
		      const struct group *g)
{
	__m256i high = to_integer(divide(to_real(g->magnitude), 8));
	__m256i low = _mm256_sub_epi64(g->magnitude, _mm256_mul_epu32(high, WORDS(GPF_E8)));
	__m256i left = word_digits(high), right = word_digits(low);
	__m256i left_shown = word_shown(left, style->forced[0]);
	__m256i right_shown =
		word_shown(right, style->forced[1]) | _mm256_cmpgt_epi64(WORDS(0), left_shown);

	left = word_text(left | style->base[0], left_shown,
			 _mm256_srli_epi64(left_shown, 8) | _mm256_slli_epi64(right_shown, 56),
			 g->negative);
	right = word_text(right | style->base[1], right_shown, _mm256_srli_epi64(right_shown, 8),
			  g->negative);
	_mm256_storeu_si256((__m256i *)(arena + used), _mm256_unpacklo_epi64(left, right));
	_mm256_storeu_si256((__m256i *)(arena + used + 32), _mm256_unpackhi_epi64(left, right));
	store_pieces(pieces, style, g,
		     _mm256_add_epi64(word_length(left_shown), word_length(right_shown)),
		     _mm256_add_epi64(WORDS(used), _mm256_setr_epi64x(16, 48, 32, 64)));
	return used + 64;
}

QUICK struct group integer_group(__m256i v, bool is_signed)
{
	struct group g = { .negative = is_signed ? _mm256_cmpgt_epi64(WORDS(0), v) : WORDS(0) };

	g.magnitude = _mm256_sub_epi64(v ^ g.negative, g.negative);
	g.valid = _mm256_cmpeq_epi64(_mm256_srli_epi64(g.magnitude, 49), WORDS(0));
	return g;
}

/* As quick_fixed() */
QUICK struct group fixed_group(__m256d v, int fraction, bool is_float)
{
	const __m256d sign = REALS(-0.0);
	__m256d scaled = _mm256_andnot_pd(sign, v) * REALS(TEN_TO(fraction));
	__m256d rounded = _mm256_round_pd(scaled, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
	__m256d valid = _mm256_cmp_pd(rounded, REALS(1e14), _CMP_LT_OQ);

	if (!is_float)
		valid = _mm256_and_pd(valid, _mm256_cmp_pd(_mm256_andnot_pd(sign, scaled - rounded),
							   REALS(0.5), _CMP_LT_OQ));
	if (fraction)
		rounded += divide(rounded, fraction) * REALS(9 * TEN_TO(fraction));
	return (struct group){
		.magnitude = to_integer(rounded),
		.negative = _mm256_cmpgt_epi64(WORDS(0), _mm256_castpd_si256(v)),
		.valid = _mm256_castpd_si256(valid),
	};
}

QUICK struct group load_group(enum gpf_op op, const char *column, size_t lane, int fraction)
{
	const void *small = column + 4 * lane, *large = column + 8 * lane;

	switch (op) {
	case GPF_OP_SIGNED_32:
		return integer_group(_mm256_cvtepi32_epi64(_mm_loadu_si128(small)), true);
	case GPF_OP_UNSIGNED_32:
		return integer_group(_mm256_cvtepu32_epi64(_mm_loadu_si128(small)), false);
	case GPF_OP_SIGNED_64:
		return integer_group(_mm256_loadu_si256(large), true);
	case GPF_OP_UNSIGNED_64:
		return integer_group(_mm256_loadu_si256(large), false);
	case GPF_OP_FIXED_32:
		return fixed_group(_mm256_cvtps_pd(_mm_loadu_ps(small)), fraction, true);
	default:
		return fixed_group(_mm256_loadu_pd(large), fraction, false);
	}
}

/* Returns the lanes that it has done. */
QUICK uint64_t put_groups_of(enum gpf_op op, char *arena, size_t *used, struct piece *pieces,
			     const struct gpf_step *step, const char *column, size_t lanes)
{
	bool fixed = op == GPF_OP_FIXED_32 || op == GPF_OP_FIXED_64;
	int fraction = fixed ? step->spec.precision : 0;
	size_t at = *used;
	struct style style;
	uint64_t done = 0;

	make_style(&style, step, fraction);
	for (size_t lane = 0; lane + GROUP <= lanes; lane += GROUP) {
		struct group g = load_group(op, column, lane, fraction);
		__m256i valid = _mm256_andnot_si256(g.negative & style.sign_misses, g.valid);

		done |= (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(valid)) << lane;
		/* Floats cross this bound too often for the branch to pay. */
		if (!fixed && style.narrow &&
		    !_mm256_movemask_epi8(_mm256_cmpgt_epi64(g.magnitude, WORDS(9999999))))
			at = put_narrow(arena, at, pieces + lane, &style, &g);
		else
			at = put_wide(arena, at, pieces + lane, &style, &g);
	}
	*used = at;
	return done;
}

QUICK uint64_t put_groups(char *arena, size_t *used, struct piece *pieces,
			  const struct gpf_step *step, const char *column, size_t lanes)
{
	if (step->spec.width > 16 || step->spec.flags & GPF_FLAG_LEFT ||
	    step->prefix_lengths[false])
		return 0;

#define CASE(op) \
	case op: \
		return put_groups_of(op, arena, used, pieces, step, column, lanes)
	switch (step->op) {
		CASE(GPF_OP_SIGNED_32);
		CASE(GPF_OP_SIGNED_64);
		CASE(GPF_OP_UNSIGNED_32);
		CASE(GPF_OP_UNSIGNED_64);
		CASE(GPF_OP_FIXED_32);
		CASE(GPF_OP_FIXED_64);
	default:
		return 0;
	}
}

/* Returns the arena's length, or a negative errno. */
GPF_QUICK_TARGET __attribute__((noinline)) static long fill_sheet(struct sheet *sheet,
								  const struct gpf_body *body)
{
	const char *limit = sheet->arena + ARENA_SIZE;
	size_t used = 0, first = sheet->first, lanes = sheet->lanes;

	for (size_t i = 0; i < body->format->conversions; i++) {
		const struct gpf_step *step = &body->format->steps[i];
		const char *column = body->data + body->columns[step->spec.arg] +
				     first * body->format->cell_sizes[step->spec.arg];
		struct piece *pieces = &sheet->pieces[i * lanes];
		uint64_t rest = _bzhi_u64(
			~put_groups(sheet->arena, &used, pieces, step, column, lanes), lanes);

		for (; rest && used <= ARENA_SIZE; rest &= rest - 1) {
			size_t lane = _tzcnt_u64(rest);
			char *p = sheet->arena + used;
			char *end =
				gpf_quick_put(p, limit, step->op, step, body, column, lane) ?:
					gpf_put_argument(p, limit, body, &step->spec, first + lane);

			if (!end)
				return -EBADMSG;
			pieces[lane] = (struct piece){ used, end - p };
			used += end - p;
		}
		if (used > ARENA_SIZE)
			return -E2BIG;
	}
	return (long)used;
}

/* Both sides have a block to spare. */
QUICK char *copy(char *p, const char *from, size_t length)
{
	for (size_t i = 0;; i += BLOCK) {
		_mm256_storeu_si256((__m256i *)(p + i),
				    _mm256_loadu_si256((const __m256i *)(from + i)));
		if (__builtin_expect(length <= i + BLOCK, 1))
			return p + length;
	}
}

QUICK int put_sheet(struct sheet *sheet, const struct gpf_body *body, struct gpf_text *out,
		    uint32_t *ends)
{
	const struct gpf_format *format = body->format;
	const struct gpf_step *steps = format->steps, *last = steps + format->conversions;
	long used = fill_sheet(sheet, body);
	const char *pool = format->pool;
	size_t lanes = sheet->lanes;
	char *data, *p;

	if (used < 0)
		return (int)used;
	if (gpf_text_reserve(out, used + lanes * format->literal_length + BLOCK))
		return -ENOMEM;

	data = out->data;
	p = data + out->length;
	for (size_t lane = 0; lane < lanes; lane++) {
		size_t at = lane;

		for (const struct gpf_step *step = steps; step < last; step++, at += lanes) {
			struct piece piece = sheet->pieces[at];

			p = copy(p, pool + step->literal, step->literal_length);
			/* NOLINTNEXTLINE(clang-analyzer-core.*): the sheet has every lane */
			p = copy(p, sheet->arena + piece.start, piece.length);
		}
		p = copy(p, pool + last->literal, last->literal_length);
		ends[lane] = p - data;
	}
	out->length = p - data;
	return 0;
}

GPF_QUICK_TARGET int gpf_put_columns(const struct gpf_body *body, unsigned int lanes,
				     struct gpf_text *out, uint32_t *ends)
{
	const struct gpf_format *format = body->format;
	size_t start = out->length, most = GPF_MAX_LANES;
	struct sheet sheet;
	int r = 0;

	while (most * format->conversions > MAX_PIECES)
		most /= 2;
	/* This bound on literals keeps every call under GPF_MAX_TEXT. */
	if (most < GROUP || format->literal_length > GPF_MAX_TEXT - ARENA_SIZE)
		return -E2BIG;
	for (size_t first = 0; !r && first < lanes; first += most) {
		sheet.first = first;
		sheet.lanes = lanes - first < most ? lanes - first : most;
		r = put_sheet(&sheet, body, out, ends + first);
	}
	if (r)
		out->length = start;
	return r;
}

#endif
