/* SPDX-License-Identifier: MIT */
/* What the arithmetic instructions compute, apart from their units, types and encodings. */
#ifndef AMDSIM_OPERATIONS_H
#define AMDSIM_OPERATIONS_H

#include "amdsim/isa/wave.h"

enum {
	/* The kinds of number that it takes and gives. Integers, without these. */
	FROM_FLOAT = 1 << 0,
	TO_FLOAT = 1 << 1,
	FLOAT = FROM_FLOAT | TO_FLOAT,

	/* What the scalar form leaves in SCC. */
	SCC_NONZERO = 1 << 2,
	SCC_OVERFLOW = 1 << 3,
	SCC_CHOSE_FIRST = 1 << 4,

	/* The last source is SCC in the scalar form, and a mask of lanes in the vector one. */
	TAKES_CONDITION = 1 << 5,
	/* The old result is the last source. */
	TAKES_RESULT = 1 << 6,
	/* The last source is a 32-bit integer, or is of the result's type. */
	LAST_IS_INTEGER = 1 << 7,
	LAST_AS_RESULT = 1 << 8,
	/* Its constant has 16 bits. */
	SHORT_CONSTANT = 1 << 9,
	/* Its sources are read whole, whatever their type. */
	WHOLE_SOURCES = 1 << 10,
};

struct batch {
	int count;
	struct type from;
	union value sources[MAX_SOURCES][MAX_LANES], results[MAX_LANES];
};

struct operation {
	const char *stems;
	unsigned int flags;
	void (*compute)(struct batch *batch);
};

/* @kinds has FROM_FLOAT and TO_FLOAT. */
const struct operation *find_operation(const char *stem, unsigned int kinds);

#endif
