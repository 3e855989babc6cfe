/* SPDX-License-Identifier: MIT */
/* Bounds-checked reads of untrusted bytes, such as ELF files and the images given to a driver. */
#ifndef GPF_BASE_SPAN_H
#define GPF_BASE_SPAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The size of an image that a program passes by address alone. Each page is then probed. */
#define GPF_UNKNOWN_SIZE SIZE_MAX
/* No image is larger. */
#define GPF_MAX_IMAGE (2ull << 30)

/* Borrowed, and not to be trusted. */
struct gpf_span {
	const char *data;
	size_t size;
};

/* Can @size bytes at @offset be read? A truncated image may end at the edge of its mapping. */
bool gpf_span_has(struct gpf_span span, uint64_t offset, uint64_t size);
/* Copies them, if so. */
bool gpf_span_read(struct gpf_span span, uint64_t offset, void *to, size_t size);
/* The length of the text that @span starts with; 0 if it runs into memory that cannot be read. */
size_t gpf_span_text_length(struct gpf_span span);

#endif
