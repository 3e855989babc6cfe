/* SPDX-License-Identifier: MIT */
/* A compiled format: steps that each copy a literal and then show one argument. */
#ifndef GPF_FORMAT_PROGRAM_H
#define GPF_FORMAT_PROGRAM_H

#include <string.h>

#include "format.h"
#include "spec.h"

/* Short literals are copied as one block of this size, so the pool is padded by as much. */
#define GPF_LITERAL_BLOCK 32u

/* Cells may be unaligned. */
#define GPF_LOAD(type, cell)                           \
	({                                             \
		type loaded;                           \
		memcpy(&loaded, cell, sizeof(loaded)); \
		loaded;                                \
	})

enum gpf_op {
	GPF_OP_END,
	GPF_OP_GENERAL,
	/* Hints for quick.h: a conversion, and the cell that it reads. */
	GPF_OP_SIGNED_32,
	GPF_OP_SIGNED_64,
	GPF_OP_UNSIGNED_32,
	GPF_OP_UNSIGNED_64,
	GPF_OP_HEX_32,
	GPF_OP_HEX_64,
	GPF_OP_SHORT, /* a decimal of 8 or 16 bits */
	GPF_OP_FIXED_32,
	GPF_OP_FIXED_64,
	GPF_OP_SCIENTIFIC_32,
	GPF_OP_SCIENTIFIC_64,
	GPF_OP_CHARACTER,
	GPF_OP_STRING,
	GPF_OP_VECTOR,
};

struct gpf_step {
	uint32_t literal; /* offset into the pool */
	uint32_t literal_length;
	struct gpf_spec spec;
	uint8_t op;
	/* For quick.h: */
	uint8_t element_op; /* of GPF_OP_VECTOR */
	uint8_t cell_size; /* or an element's */
	bool dressed; /* has a width, or a prefix other than a minus sign */
	uint8_t min_digits;
	uint8_t prefix_lengths[2]; /* indexed by the sign bit */
	char prefixes[2][2];
};

struct gpf_format {
	struct gpf_step *steps;
	char *pool;
	uint32_t conversions; /* the steps before GPF_OP_END */
	uint32_t literal_length; /* of all steps */
	uint32_t source, source_length; /* the format as it was given, in the pool */
	unsigned int nargs;
	bool ends_line;
	bool adds_newline;
	uint8_t types[GPF_MAX_ARGS];
	uint16_t cell_sizes[GPF_MAX_ARGS];
	uint32_t lone_columns[GPF_MAX_ARGS + 1]; /* gpf_find_columns() for one lane */
};

/* A record's columns, which are known to lie within it, and its strings, which are not. */
struct gpf_body {
	const struct gpf_format *format;
	const char *data;
	size_t size;
	const uint32_t *columns;
};

/* Gives the offset of each column, and then that of their end. */
void gpf_find_columns(const struct gpf_format *format, unsigned int lanes, uint32_t *columns);

/* Writes as the calls in field.h do. Returns NULL if a string lies outside @body. */
char *gpf_put_argument(char *p, const char *limit, const struct gpf_body *body,
		       const struct gpf_spec *spec, size_t lane);

/* Gives @step a quicker op than GPF_OP_GENERAL, if there is one. */
void gpf_quick_plan(struct gpf_step *step, uint8_t type);

/* Between a vector's elements. It writes two bytes. */
static inline char *gpf_put_comma(char *p, const struct gpf_spec *spec)
{
	p[0] = ',';
	p[1] = ' ';
	return p + 1 + spec->spaced;
}

static inline bool gpf_kind_is_float(unsigned int kind)
{
	return kind >= GPF_ARG_F16 && kind <= GPF_ARG_F64;
}

/* Vulkan shows a float's bits under an integer's conversion, and the other way round. */
static inline unsigned int gpf_kind_under(char conversion, unsigned int kind)
{
	if (gpf_conversion_is_float(conversion))
		return kind == GPF_ARG_I32 || kind == GPF_ARG_U32 ? GPF_ARG_F32 : kind;
	return kind == GPF_ARG_F32 ? GPF_ARG_U32 : kind == GPF_ARG_F64 ? GPF_ARG_U64 : kind;
}

static inline uint64_t gpf_load_integer(const char *cell, unsigned int kind)
{
	switch (kind) {
	case GPF_ARG_I8:
		return GPF_LOAD(int8_t, cell);
	case GPF_ARG_I16:
		return GPF_LOAD(int16_t, cell);
	case GPF_ARG_I32:
		return GPF_LOAD(int32_t, cell);
	case GPF_ARG_U8:
		return GPF_LOAD(uint8_t, cell);
	case GPF_ARG_U16:
		return GPF_LOAD(uint16_t, cell);
	case GPF_ARG_U32:
		return GPF_LOAD(uint32_t, cell);
	default:
		return GPF_LOAD(uint64_t, cell);
	}
}

static inline double gpf_widen_half(uint16_t half)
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

static inline double gpf_load_float(const char *cell, unsigned int kind)
{
	if (kind == GPF_ARG_F32)
		return GPF_LOAD(float, cell);
	return kind == GPF_ARG_F64 ? GPF_LOAD(double, cell) :
				     gpf_widen_half(GPF_LOAD(uint16_t, cell));
}

#endif
