/* SPDX-License-Identifier: MIT */
/* Images that we own: read from a file, unpacked, or being built. */
#ifndef GPF_BASE_BYTES_H
#define GPF_BASE_BYTES_H

#include "base/span.h"

/* From malloc(), with a NUL after the last byte. Data is NULL for none. */
struct gpf_bytes {
	char *data;
	size_t size;
};

static inline struct gpf_span gpf_span_of(struct gpf_bytes bytes)
{
	return (struct gpf_span){ bytes.data, bytes.size };
}

/* Adds @size bytes from @data, or zeroes if that is NULL. Returns false without memory. */
bool gpf_bytes_add(struct gpf_bytes *bytes, const void *data, size_t size);
/* Adds zeroes, up to a multiple of @align. */
bool gpf_bytes_pad(struct gpf_bytes *bytes, size_t align);
void gpf_bytes_free(struct gpf_bytes *bytes);
#define gpf_scoped_bytes __attribute__((cleanup(gpf_bytes_free))) struct gpf_bytes

/* The whole of the regular file @fd, which is closed. It may be -1. */
struct gpf_bytes gpf_bytes_from_file(int fd);

#endif
