/* SPDX-License-Identifier: MIT */
/*
 * The formatter: turns a format and a record's columns into text, byte for
 * byte as glibc's printf would. It trusts neither, and uses nothing of the
 * project's but lib/base. What cannot be shown leaves a "<gpuprintf: ...>" marker.
 */
#ifndef GPF_FORMAT_H
#define GPF_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <gpuprintf/record.h>

#include "base/text.h"

#define GPF_MARKER(text) "<gpuprintf: " text ">"

/* A format compiled for one list of argument types. Threads may share it. */
struct gpf_format;

/* @flags are GPF_SITE_*. Any text and types compile; NULL means out of memory. */
struct gpf_format *gpf_format_compile(const char *text, size_t length, const uint8_t *types,
				      unsigned int nargs, uint32_t flags);
void gpf_format_free(struct gpf_format *format);

/* For formats that come with each call. It starts as zeroes, and is for one thread at a time. */
struct gpf_format_cache {
	struct gpf_cached **slots;
	size_t count, bytes;
};

/* As gpf_format_compile(), but the result is the cache's, and lasts until the next call. */
const struct gpf_format *gpf_format_find(struct gpf_format_cache *cache, const char *text,
					 size_t length, const uint8_t *types, unsigned int nargs,
					 uint32_t flags);
/* Leaves it empty. */
void gpf_format_cache_free(struct gpf_format_cache *cache);

/*
 * Appends the text of @lanes calls, whose columns and strings are the @size
 * bytes at @body. ends[i] becomes out->length as it is after call i.
 *
 * Returns 0, -ENOMEM, or -EBADMSG if a column or a string lies outside @body, or
 * @lanes is over GPF_MAX_LANES.
 * On failure out->length is as it was.
 */
int gpf_format_run(const struct gpf_format *format, const void *body, size_t size,
		   unsigned int lanes, struct gpf_text *out, uint32_t *ends);

/* Is it a shader's, whose own text does not end the line? */
bool gpf_format_adds_newline(const struct gpf_format *format);
/* The bytes that the columns of @lanes calls take. */
size_t gpf_format_columns_size(const struct gpf_format *format, unsigned int lanes);

/*
 * @body must hold the calls' columns. Appends the format as the inside of a JSON string,
 * up to *@format_end, and then each call's arguments as the inside of an array, up to its ends[i].
 * Returns 0 or -ENOMEM.
 */
int gpf_format_values(const struct gpf_format *format, const void *body, size_t size,
		      unsigned int lanes, struct gpf_text *out, uint32_t *format_end,
		      uint32_t *ends);

#endif
