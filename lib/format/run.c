// SPDX-License-Identifier: MIT
/*
 * Runs a compiled format over a record's lanes. Room for the longest call is
 * reserved before each one, so a step only has to stop once past the limit.
 */
#include <errno.h>

#include "field.h"
#include "quick.h"

#define CALL_ROOM (GPF_MAX_TEXT + GPF_FIELD_SLACK)

typedef char *quick_fn(char *p, const char *limit, enum gpf_op op, const struct gpf_step *step,
		       const struct gpf_body *body, const char *column, size_t lane);

void gpf_find_columns(const struct gpf_format *format, unsigned int lanes, uint32_t *columns)
{
	uint32_t offset = 0;

	for (unsigned int i = 0; i < format->nargs; i++) {
		columns[i] = offset;
		offset += GPF_ALIGN8(format->cell_sizes[i] * lanes);
	}
	columns[format->nargs] = offset;
}

size_t gpf_format_columns_size(const struct gpf_format *format, unsigned int lanes)
{
	uint32_t columns[GPF_MAX_ARGS + 1];

	gpf_find_columns(format, lanes, columns);
	return columns[format->nargs];
}

static char *mark_cut(const struct gpf_format *format, char *limit)
{
	char *p = stpcpy(limit, GPF_MARKER("text cut at 65536 bytes"));

	_Static_assert(GPF_MAX_TEXT == 65536, "the marker names the limit");
	*p = '\n';
	return p + format->ends_line;
}

/* Returns the end of the call's text, or NULL for a bad string. */
GPF_INLINE char *put_call(char *p, const struct gpf_body *body, size_t lane, quick_fn *quick)
{
	const struct gpf_format *format = body->format;
	const char *pool = format->pool, *data = body->data;
	const uint32_t *columns = body->columns;
	char *limit = p + GPF_MAX_TEXT;

	for (const struct gpf_step *step = format->steps;; step++) {
		size_t length = step->literal_length;
		char *end;

		if (__builtin_expect(length <= GPF_LITERAL_BLOCK, 1)) {
			memcpy(p, pool + step->literal, GPF_LITERAL_BLOCK);
			p += length;
		} else {
			p = gpf_field_bytes(p, limit, pool + step->literal, length);
		}
		if (__builtin_expect(p > limit, 0))
			return mark_cut(format, limit);
		if (step->op == GPF_OP_END)
			return p;

		end = quick ? quick(p, limit, step->op, step, body, data + columns[step->spec.arg],
				    lane) :
			      NULL;
		if (__builtin_expect(!end, 0)) {
			end = gpf_put_argument(p, limit, body, &step->spec, lane);
			if (!end)
				return NULL;
		}
		p = end;
	}
}

GPF_INLINE int put_calls(const struct gpf_body *body, unsigned int lanes, struct gpf_text *out,
			 uint32_t *ends, quick_fn *quick)
{
	size_t start = out->length;

	for (size_t lane = 0; lane < lanes; lane++) {
		char *end;

		if (out->capacity - out->length < CALL_ROOM && gpf_text_reserve(out, CALL_ROOM)) {
			out->length = start;
			return -ENOMEM;
		}
		end = put_call(out->data + out->length, body, lane, quick);
		if (!end) {
			out->length = start;
			return -EBADMSG;
		}
		out->length = end - out->data;
		ends[lane] = out->length;
	}
	return 0;
}

#ifdef GPF_QUICK_TARGET
GPF_QUICK_TARGET static int put_calls_quickly(const struct gpf_body *body, unsigned int lanes,
					      struct gpf_text *out, uint32_t *ends)
{
	return put_calls(body, lanes, out, ends, gpf_quick_put);
}
#endif

int gpf_format_run(const struct gpf_format *format, const void *data, size_t size,
		   unsigned int lanes, struct gpf_text *out, uint32_t *ends)
{
	struct gpf_body body = { format, data, size, format->lone_columns };
	uint32_t columns[GPF_MAX_ARGS + 1];

	if (lanes > GPF_MAX_LANES)
		return -EBADMSG;
	if (lanes != 1) {
		gpf_find_columns(format, lanes, columns);
		body.columns = columns;
	}
	if (body.columns[format->nargs] > size)
		return -EBADMSG;

#ifdef GPF_QUICK_TARGET
	if (gpf_quick_supported()) {
		int r = lanes < 4 ? -E2BIG : gpf_put_columns(&body, lanes, out, ends);

		return r == -E2BIG ? put_calls_quickly(&body, lanes, out, ends) : r;
	}
#endif
	return put_calls(&body, lanes, out, ends, NULL);
}
