// SPDX-License-Identifier: MIT
/*
 * Runs a compiled format over a record's lanes. Room for the longest call is
 * reserved before each one, so a step only has to stop once past the limit.
 */
#include <errno.h>
#include <limits.h>

#include "decimal.h"
#include "field.h"
#include "program.h"

#define CALL_ROOM (GPF_MAX_TEXT + GPF_FIELD_SLACK)
#define PUT_MARKER(p, limit, text) \
	gpf_field_bytes(p, limit, GPF_MARKER(text), sizeof(GPF_MARKER(text)) - 1)

#define LOAD(type, cell)                               \
	({                                             \
		type loaded;                           \
		memcpy(&loaded, cell, sizeof(loaded)); \
		loaded;                                \
	})

struct record {
	const struct gpf_format *format;
	const char *body;
	size_t size;
	const char *columns[GPF_MAX_ARGS];
};

static const char *cell_of(const struct record *r, int arg, size_t lane)
{
	return r->columns[arg] + lane * r->format->cell_sizes[arg];
}

static uint64_t load_integer(const char *cell, unsigned int kind)
{
	switch (kind) {
	case GPF_ARG_I8:
		return LOAD(int8_t, cell);
	case GPF_ARG_I16:
		return LOAD(int16_t, cell);
	case GPF_ARG_I32:
		return LOAD(int32_t, cell);
	case GPF_ARG_U8:
		return LOAD(uint8_t, cell);
	case GPF_ARG_U16:
		return LOAD(uint16_t, cell);
	case GPF_ARG_U32:
		return LOAD(uint32_t, cell);
	default:
		return LOAD(uint64_t, cell);
	}
}

static double widen_half(uint16_t half)
{
	unsigned int exponent = half >> 10 & 31, fraction = half & 1023;
	double magnitude;

	if (exponent == 31)
		magnitude = fraction ? __builtin_nan("") : __builtin_inf();
	else if (exponent)
		magnitude = (double)((uint64_t)(fraction | 1024) << exponent) * 0x1p-25;
	else
		magnitude = fraction * 0x1p-24;
	return half >> 15 ? -magnitude : magnitude;
}

static double load_float(const char *cell, unsigned int kind)
{
	if (kind == GPF_ARG_F32)
		return LOAD(float, cell);
	return kind == GPF_ARG_F64 ? LOAD(double, cell) : widen_half(LOAD(uint16_t, cell));
}

/* Returns NULL if the string lies outside the record. */
static char *put_string(char *p, const char *limit, const struct record *r,
			const struct gpf_spec *spec, struct gpf_string string)
{
	size_t most = spec->precision < 0 ? SIZE_MAX : (size_t)spec->precision;
	size_t length = string.length & ~GPF_STRING_CUT;

	if (string.length == GPF_STRING_NULL)
		return gpf_field_text(p, limit, spec, "(null)", most < 6 ? 0 : 6);
	if (length && string.offset + (uint64_t)length > r->size)
		return NULL;

	p = gpf_field_text(p, limit, spec, r->body + (length ? string.offset : 0),
			   length < most ? length : most);
	if (string.length & GPF_STRING_CUT && length < most)
		p = PUT_MARKER(p, limit, "string cut");
	return p;
}

static char *put_value(char *p, const char *limit, const struct record *r,
		       const struct gpf_spec *spec, const char *cell, unsigned int kind)
{
	uint64_t value;

	if (gpf_kind_is_float(kind))
		return gpf_field_float(p, limit, spec, load_float(cell, kind));
	if (kind == GPF_ARG_STR)
		return put_string(p, limit, r, spec, LOAD(struct gpf_string, cell));

	value = load_integer(cell, kind);
	if (spec->conversion == 's') {
		if (value)
			return PUT_MARKER(p, limit, "%s given a pointer");
		return put_string(p, limit, r, spec, (struct gpf_string){ 0, GPF_STRING_NULL });
	}
	if (spec->conversion == 'c') {
		/* The C locale has no encoding for it. */
		if (spec->size == 8 && (uint32_t)value > 127)
			return PUT_MARKER(p, limit, "%lc given a character outside ASCII");
		return gpf_field_text(p, limit, spec, cell, 1);
	}
	return gpf_field_integer(p, limit, spec, value);
}

static int load_star(const struct record *r, int arg, size_t lane)
{
	return (int)load_integer(cell_of(r, arg, lane), r->format->types[arg]);
}

static void resolve_stars(const struct record *r, struct gpf_spec *spec, size_t lane)
{
	if (spec->width_arg != GPF_NO_ARG) {
		spec->width = load_star(r, spec->width_arg, lane);
		if (spec->width < 0) {
			spec->flags |= GPF_FLAG_LEFT;
			spec->width = spec->width == INT_MIN ? INT_MAX : -spec->width;
		}
	}
	if (spec->precision_arg != GPF_NO_ARG) {
		spec->precision = load_star(r, spec->precision_arg, lane);
		if (spec->precision < 0)
			spec->precision = strchr("eEfFgG", spec->conversion) ? 6 : -1;
	}
}

__attribute__((noinline)) static char *put_general(char *p, const char *limit,
						   const struct record *r,
						   const struct gpf_spec *spec, size_t lane)
{
	unsigned int kind = GPF_ARG_KIND(r->format->types[spec->arg]);
	const char *cell = cell_of(r, spec->arg, lane);
	struct gpf_spec resolved;

	if (spec->width_arg != GPF_NO_ARG || spec->precision_arg != GPF_NO_ARG) {
		resolved = *spec;
		resolve_stars(r, &resolved, lane);
		spec = &resolved;
	}
	for (unsigned int i = 1;; i++, cell += GPF_CELL_SIZE(kind)) {
		p = put_value(p, limit, r, spec, cell, kind);
		if (i >= spec->vector || p > limit)
			return p;
		*p++ = ',';
		if (p > limit)
			return p;
	}
}

GPF_INLINE char *put_fixed(char *p, const char *limit, const struct gpf_spec *spec, double value)
{
	uint64_t bits = LOAD(uint64_t, &value);

	*p = '-';
	return gpf_put_fixed(p + (bits >> 63), bits, spec->precision) ?:
		       gpf_field_float(p, limit, spec, value);
}

static char *mark_cut(const struct gpf_format *format, char *limit)
{
	char *p = stpcpy(limit, GPF_MARKER("text cut at 65536 bytes"));

	_Static_assert(GPF_MAX_TEXT == 65536, "the marker names the limit");
	*p = '\n';
	return p + format->ends_line;
}

/* Returns the end of the call's text, or NULL for a bad string. */
GPF_INLINE char *put_call(char *p, const struct record *r, size_t lane)
{
	const struct gpf_format *format = r->format;
	const char *pool = format->pool;
	char *limit = p + GPF_MAX_TEXT;

	for (const struct gpf_step *step = format->steps;; step++) {
		const struct gpf_spec *spec = &step->spec;

		if (__builtin_expect(step->literal_length <= GPF_LITERAL_BLOCK, 1)) {
			memcpy(p, pool + step->literal, GPF_LITERAL_BLOCK);
			p += step->literal_length;
		} else {
			p = gpf_field_bytes(p, limit, pool + step->literal, step->literal_length);
		}
		if (__builtin_expect(p > limit, 0))
			return mark_cut(format, limit);

		switch (step->op) {
		case GPF_OP_END:
			return p;
		case GPF_OP_I32:
			p = gpf_put_signed(p, LOAD(int32_t, cell_of(r, spec->arg, lane)));
			break;
		case GPF_OP_U32:
			p = gpf_put_unsigned(p, LOAD(uint32_t, cell_of(r, spec->arg, lane)));
			break;
		case GPF_OP_I64:
			p = gpf_put_signed(p, LOAD(int64_t, cell_of(r, spec->arg, lane)));
			break;
		case GPF_OP_U64:
			p = gpf_put_unsigned(p, LOAD(uint64_t, cell_of(r, spec->arg, lane)));
			break;
		case GPF_OP_FIXED_F32:
			p = put_fixed(p, limit, spec, LOAD(float, cell_of(r, spec->arg, lane)));
			break;
		case GPF_OP_FIXED_F64:
			p = put_fixed(p, limit, spec, LOAD(double, cell_of(r, spec->arg, lane)));
			break;
		default:
			p = put_general(p, limit, r, spec, lane);
			if (!p)
				return NULL;
		}
	}
}

int gpf_format_run(const struct gpf_format *format, const void *body, size_t size,
		   unsigned int lanes, struct gpf_text *out, uint32_t *ends)
{
	size_t start = out->length, offset = 0;
	struct record r;

	r.format = format;
	r.body = body;
	r.size = size;
	for (unsigned int i = 0; i < format->nargs; i++) {
		size_t column = ((size_t)format->cell_sizes[i] * lanes + 7) & ~(size_t)7;

		if (column > size - offset)
			return -EBADMSG;
		r.columns[i] = r.body + offset;
		offset += column;
	}

	for (unsigned int lane = 0; lane < lanes; lane++) {
		char *end;

		if (out->capacity - out->length < CALL_ROOM && gpf_text_reserve(out, CALL_ROOM)) {
			out->length = start;
			return -ENOMEM;
		}
		end = put_call(out->data + out->length, &r, lane);
		if (!end) {
			out->length = start;
			return -EBADMSG;
		}
		out->length = end - out->data;
		ends[lane] = out->length;
	}
	return 0;
}
