/* SPDX-License-Identifier: MIT */
/* A compiled format: steps that each copy a literal and then show one argument. */
#ifndef GPF_FORMAT_PROGRAM_H
#define GPF_FORMAT_PROGRAM_H

#include "format.h"
#include "spec.h"

#define GPF_MARKER(text) "<gpuprintf: " text ">"

/* Short literals are copied as one block of this size, so the pool is padded by as much. */
#define GPF_LITERAL_BLOCK 32u

enum gpf_op {
	GPF_OP_END,
	/* Any conversion, with any flags, of any type that it accepts. */
	GPF_OP_GENERAL,
	/* The common cases: a scalar of just this type, with no flag or width. */
	GPF_OP_I32,
	GPF_OP_U32,
	GPF_OP_I64,
	GPF_OP_U64,
	GPF_OP_FIXED_F32,
	GPF_OP_FIXED_F64,
};

struct gpf_step {
	uint32_t literal; /* offset into the pool */
	uint32_t literal_length;
	uint8_t op;
	struct gpf_spec spec;
};

struct gpf_format {
	struct gpf_step *steps;
	char *pool;
	unsigned int nargs;
	bool ends_line;
	uint8_t types[GPF_MAX_ARGS];
	uint16_t cell_sizes[GPF_MAX_ARGS];
};

static inline bool gpf_kind_is_float(unsigned int kind)
{
	return kind >= GPF_ARG_F16 && kind <= GPF_ARG_F64;
}

static inline bool gpf_conversion_is_float(char conversion)
{
	int lower = conversion | 0x20;

	return lower == 'a' || (lower >= 'e' && lower <= 'g');
}

#endif
