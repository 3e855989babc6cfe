/* SPDX-License-Identifier: MIT */
/*
 * The lines of one record differ only in their text, thread, lane, part and arguments. Whoever writes the first
 * notes where those went, and reader/render.c copies the rest of it for the others.
 */
#ifndef GPF_BASE_STENCIL_H
#define GPF_BASE_STENCIL_H

#include <stddef.h>

#include "base/origin.h"

enum gpf_hole_kind {
	GPF_HOLE_TEXT,
	GPF_HOLE_JSON_TEXT,
	GPF_HOLE_ARGS,
	GPF_HOLE_NUMBER, /* a uint32_t of the origin */
	GPF_HOLE_TRIPLE, /* three, with commas between them */
};

struct gpf_hole {
	size_t start, end; /* in the struct gpf_text */
	enum gpf_hole_kind kind;
	unsigned int member; /* an offset in struct gpf_origin */
};

struct gpf_stencil {
	unsigned int count;
	struct gpf_hole holes[2 + GPF_ORIGIN_FIELDS]; /* in order */
};

/* @stencil may be NULL. */
static inline void gpf_add_hole(struct gpf_stencil *stencil, struct gpf_hole hole)
{
	if (stencil)
		stencil->holes[stencil->count++] = hole;
}

#endif
