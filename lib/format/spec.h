/* SPDX-License-Identifier: MIT */
/* printf's grammar, for the formatter and for decoders that must walk a format. */
#ifndef GPF_FORMAT_SPEC_H
#define GPF_FORMAT_SPEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A bit for each of these, in the order in which glibc repeats them. */
#define GPF_FLAG_CHARS "#'+ -0I"
#define GPF_FLAG_ALT (1u << 0)
#define GPF_FLAG_GROUP (1u << 1)
#define GPF_FLAG_PLUS (1u << 2)
#define GPF_FLAG_SPACE (1u << 3)
#define GPF_FLAG_LEFT (1u << 4)
#define GPF_FLAG_ZERO (1u << 5)
#define GPF_FLAG_I18N (1u << 6)

#define GPF_NO_ARG (-1)

struct gpf_spec {
	int width; /* 0 if none; numbers saturate at INT_MAX */
	int precision; /* negative if none */
	int arg, width_arg, precision_arg; /* counted from 0, or GPF_NO_ARG */
	uint8_t flags;
	uint8_t size; /* the bytes that the length modifier names; 0 if there is none */
	uint8_t vector; /* N of OpenCL's and Vulkan's vN; 0 for a scalar */
	bool spaced; /* a space follows each comma of a vector */
	bool long_double;
	char conversion; /* any byte; 0 if the format ends first */
};

struct gpf_scanner {
	const char *at;
	const char *end;
	int next_arg;
	bool opencl;
	bool vulkan;
};

static inline struct gpf_scanner gpf_scanner_of(const char *format, size_t length, bool opencl)
{
	return (struct gpf_scanner){ .at = format, .end = format + length, .opencl = opencl };
}

static inline bool gpf_conversion_is_float(char conversion)
{
	int lower = conversion | 0x20;

	return lower == 'a' || (lower >= 'e' && lower <= 'g');
}

/* Reads the specification whose '%' is just behind @scanner, and moves past it. */
void gpf_spec_scan(struct gpf_scanner *scanner, struct gpf_spec *spec);
/* Finds and reads the next one. Returns its '%', or NULL if there is none. */
const char *gpf_spec_next(struct gpf_scanner *scanner, struct gpf_spec *spec);

#endif
