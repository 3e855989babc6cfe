/* SPDX-License-Identifier: MIT */
/* What the files behind gpuprintf() on host threads share: print.c, sites.c and direct.c. */
#ifndef GPF_CORE_HOST_H
#define GPF_CORE_HOST_H

#include "core/producer.h"
#include "format/format.h"

/* How to read a format's arguments from a va_list. */
struct gpf_signature {
	unsigned int nargs;
	uint32_t flags; /* GPF_SITE_* */
	bool needs_libc; /* it has conversions whose arguments a ring cannot carry */
	bool has_floats; /* whose text depends on the rounding mode and the locale */
	bool has_strings;
	uint8_t types[GPF_MAX_ARGS];
	uint32_t precisions[GPF_MAX_ARGS];
};

/* What tells call sites apart. */
struct gpf_site_key {
	const char *format; /* NULL where formats are made at run time */
	const char *file;
	unsigned int line;
	int level;
};

/* A call site that has been seen before. It is never freed. */
struct gpf_host_site {
	struct gpf_site_key key;
	uint32_t file_hash;
	uint32_t id; /* in the table of ring */
	const struct gpf_producer *ring;
	bool is_scalar; /* its calls are one slot each in that ring, and need nothing else done */
	uint64_t calls, verdict; /* for judge.h */
	/* Where formats are made at run time: the site of the first, which is often the only one. */
	struct gpf_host_site *first_format;
	size_t literal_length; /* of a format that is its own text; otherwise 0 */
	struct gpf_format *compiled; /* made when first needed */
	struct gpf_signature signature;
	/* Copies of the key's strings: an unloaded library's addresses may be used again. */
	const char *file;
	char text[];
};

/* sites.c */
void gpf_read_signature(const char *format, struct gpf_signature *signature);
/* Returns 0 if the file is unknown. */
uint32_t gpf_hash_of_file(const struct gpf_site_key *key);
/* Adds the site if it is new. Returns NULL if there is no room or memory for it. */
struct gpf_host_site *gpf_find_site(const struct gpf_site_key *key);

/* direct.c */
/* One call, with its arguments read. */
struct gpf_host_call {
	struct gpf_site_desc desc;
	struct gpf_host_site *site; /* NULL unless desc is that site's own */
	const uint64_t *cells; /* NULL if there are strings */
	const struct gpf_value *values;
	bool has_floats;
};

/* Puts the call in @ring, with the site's flags and @flags. Returns 0 or a negative errno. */
int gpf_record_call(struct gpf_producer *ring, struct gpf_host_call *call, uint32_t flags);
/*
 * These two write a call to the streams, and to @ring if that is read; @ring may be NULL. The first
 * may leave *@text, which the second writes and frees. They return 0 or a negative errno.
 */
struct gpf_scratch;
int gpf_direct_format(struct gpf_producer *ring, struct gpf_host_call *call,
		      struct gpf_scratch **text);
int gpf_direct_write(struct gpf_producer *ring, struct gpf_scratch *text);

#endif
