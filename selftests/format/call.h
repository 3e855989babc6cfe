/* SPDX-License-Identifier: MIT */
/* Lays out a record's body for the formatter, in a buffer with no byte to spare. */
#ifndef SELFTESTS_FORMAT_CALL_H
#define SELFTESTS_FORMAT_CALL_H

#include "format/format.h"

struct call {
	unsigned int lanes; /* 0 means 1 */
	uint32_t flags;
	unsigned int nargs;
	uint8_t types[GPF_MAX_ARGS];
	struct gpf_text columns, strings, text;
	uint32_t ends[GPF_MAX_LANES];
};

/* @cells holds one cell for each lane. */
void call_add(struct call *call, uint8_t type, const void *cells);
/* @strings holds one for each lane, which may be NULL. @cut is 0 or GPF_STRING_CUT. */
void call_add_strings(struct call *call, const char *const *strings, uint32_t cut);
/* The columns and strings, for free(). */
struct gpf_text call_body(const struct call *call);
/* The text of all lanes, with a NUL after it, until the next call or call_free(). */
const char *call_render(struct call *call, const char *format);
/* Leaves @call empty, and ready for use. */
void call_free(struct call *call);

#endif
