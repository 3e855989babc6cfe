/* SPDX-License-Identifier: MIT */
/* Runs of bytes: those that a program hands to the driver, and our own. */
#ifndef GPF_CUDA_IMAGE_BYTES_H
#define GPF_CUDA_IMAGE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The size of an image in memory: the driver's calls give none. */
#define GPF_UNKNOWN_SIZE SIZE_MAX
/* No image is larger. */
#define GPF_MAX_IMAGE (2ull << 30)

/* Borrowed, and not to be trusted. */
struct gpf_span {
	const char *data;
	size_t size;
};

/* From malloc(), with a NUL after the last byte. Data is NULL for none. */
struct gpf_bytes {
	char *data;
	size_t size;
};

static inline struct gpf_span gpf_span_of(struct gpf_bytes bytes)
{
	return (struct gpf_span){ bytes.data, bytes.size };
}

/* Can @size bytes at @offset be read? A truncated image may end at the edge of its mapping. */
bool gpf_span_has(struct gpf_span span, uint64_t offset, uint64_t size);
/* Copies them, if so. */
bool gpf_span_read(struct gpf_span span, uint64_t offset, void *to, size_t size);
/* The length of the text that @span starts with; 0 if it runs into memory that cannot be read. */
size_t gpf_span_text_length(struct gpf_span span);
/* Adds @size bytes from @data, or zeroes if that is NULL. Returns false without memory. */
bool gpf_bytes_add(struct gpf_bytes *bytes, const void *data, size_t size);
/* Adds zeroes, up to a multiple of @align. */
bool gpf_bytes_pad(struct gpf_bytes *bytes, size_t align);
void gpf_bytes_free(struct gpf_bytes *bytes);
#define gpf_scoped_bytes __attribute__((cleanup(gpf_bytes_free))) struct gpf_bytes

/* The whole of the regular file @fd, which is closed. It may be -1. */
struct gpf_bytes gpf_bytes_from_file(int fd);

#endif
