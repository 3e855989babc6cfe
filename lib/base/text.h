/* SPDX-License-Identifier: MIT */
/* A growing byte buffer, which the formatter, the sinks and the JSON emitter append to. */
#ifndef GPF_BASE_TEXT_H
#define GPF_BASE_TEXT_H

#include <stddef.h>

/* It starts as zeroes; free() its data. */
struct gpf_text {
	char *data;
	size_t length;
	size_t capacity;
};

/* These return 0 or -ENOMEM. */
int gpf_text_grow(struct gpf_text *text, size_t more);
int gpf_text_append(struct gpf_text *text, const void *bytes, size_t length);

static inline int gpf_text_reserve(struct gpf_text *text, size_t more)
{
	return more <= text->capacity - text->length ? 0 : gpf_text_grow(text, more);
}

#endif
