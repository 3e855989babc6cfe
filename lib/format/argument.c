// SPDX-License-Identifier: MIT
/* Shows an argument of any type under any conversion that accepts it. */
#include <limits.h>

#include "field.h"
#include "program.h"

#define PUT_MARKER(p, limit, text) \
	gpf_field_bytes(p, limit, GPF_MARKER(text), sizeof(GPF_MARKER(text)) - 1)

static const char *cell_of(const struct gpf_body *body, int arg, size_t lane)
{
	return body->data + body->columns[arg] + lane * GPF_CELL_SIZE(body->format->types[arg]);
}

/* Returns NULL if the string lies outside the record. */
static char *put_string(char *p, const char *limit, const struct gpf_body *body,
			const struct gpf_spec *spec, struct gpf_string string)
{
	size_t most = spec->precision < 0 ? SIZE_MAX : (size_t)spec->precision;
	size_t length = string.length & ~GPF_STRING_CUT;

	if (string.length == GPF_STRING_NULL)
		return gpf_field_text(p, limit, spec, "(null)", most < 6 ? 0 : 6);
	if (length && string.offset + (uint64_t)length > body->size)
		return NULL;

	p = gpf_field_text(p, limit, spec, body->data + (length ? string.offset : 0),
			   length < most ? length : most);
	if (string.length & GPF_STRING_CUT && length < most)
		p = PUT_MARKER(p, limit, "string cut");
	return p;
}

static char *put_value(char *p, const char *limit, const struct gpf_body *body,
		       const struct gpf_spec *spec, const char *cell, unsigned int kind)
{
	uint64_t value;

	if (gpf_kind_is_float(kind))
		return gpf_field_float(p, limit, spec, gpf_load_float(cell, kind));
	if (kind == GPF_ARG_STR)
		return put_string(p, limit, body, spec, GPF_LOAD(struct gpf_string, cell));

	value = gpf_load_integer(cell, kind);
	if (spec->conversion == 's') {
		if (value)
			return PUT_MARKER(p, limit, "%s given a pointer");
		return put_string(p, limit, body, spec, (struct gpf_string){ 0, GPF_STRING_NULL });
	}
	if (spec->conversion == 'c') {
		/* The C locale has no encoding for it. */
		if (spec->size == 8 && (uint32_t)value > 127)
			return PUT_MARKER(p, limit, "%lc given a character outside ASCII");
		return gpf_field_text(p, limit, spec, cell, 1);
	}
	return gpf_field_integer(p, limit, spec, value);
}

static int load_star(const struct gpf_body *body, int arg, size_t lane)
{
	return (int)gpf_load_integer(cell_of(body, arg, lane), body->format->types[arg]);
}

static void resolve_stars(const struct gpf_body *body, struct gpf_spec *spec, size_t lane)
{
	if (spec->width_arg != GPF_NO_ARG) {
		spec->width = load_star(body, spec->width_arg, lane);
		if (spec->width < 0) {
			spec->flags |= GPF_FLAG_LEFT;
			spec->width = spec->width == INT_MIN ? INT_MAX : -spec->width;
		}
	}
	if (spec->precision_arg != GPF_NO_ARG) {
		spec->precision = load_star(body, spec->precision_arg, lane);
		if (spec->precision < 0)
			spec->precision = strchr("eEfFgG", spec->conversion) ? 6 : -1;
	}
}

char *gpf_put_argument(char *p, const char *limit, const struct gpf_body *body,
		       const struct gpf_spec *spec, size_t lane)
{
	unsigned int kind =
		gpf_kind_under(spec->conversion, GPF_ARG_KIND(body->format->types[spec->arg]));
	const char *cell = cell_of(body, spec->arg, lane);
	struct gpf_spec resolved;

	if (spec->width_arg != GPF_NO_ARG || spec->precision_arg != GPF_NO_ARG) {
		resolved = *spec;
		resolve_stars(body, &resolved, lane);
		spec = &resolved;
	}
	for (unsigned int i = 1;; i++, cell += GPF_CELL_SIZE(kind)) {
		p = put_value(p, limit, body, spec, cell, kind);
		if (!p || i >= spec->vector || p > limit)
			return p;
		p = gpf_put_comma(p, spec);
		if (p > limit)
			return p;
	}
}
