// SPDX-License-Identifier: MIT
/* gpuprintf() on host threads. */
#include <errno.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf.h>
#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/filter.h>
#include <gpuprintf/hash.h>
#include <gpuprintf/scan.h>

#include "core/copies.h"
#include "core/producer.h"

#define SITE_BITS 16
#define SITE_PROBES 32
/* After a want of descriptors or memory. It doubles, since each failure is reported. */
#define FIRST_RETRY (500 * GPF_MS)

/* How to read a format's arguments from a va_list. */
struct signature {
	unsigned int nargs;
	uint32_t flags;
	bool needs_libc; /* it has conversions whose arguments a ring cannot carry */
	uint8_t types[GPF_MAX_ARGS];
	uint32_t precisions[GPF_MAX_ARGS];
};

/* What tells call sites apart. */
struct key {
	const char *format; /* NULL where formats are made at run time */
	const char *file;
	unsigned int line;
	int level;
};

/* A call site that has been seen before. Only calls changes once it is in the table. */
struct site {
	struct key key;
	uint32_t file_hash;
	uint32_t id;
	bool is_scalar; /* gpf_write_scalars() can write its calls */
	uint64_t calls;
	struct signature signature;
	/* Copies of the key's strings: an unloaded library's addresses may be used again. */
	const char *file;
	char text[];
};

struct gpf_producer *gpf_host_ring;
static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t open_at, retry_interval, calls_missed;
static struct site *sites[1 << SITE_BITS];

void gpf_print_forget(void)
{
	pthread_mutex_init(&open_lock, NULL);
	open_at = retry_interval = calls_missed = 0;
	/* The table is large, and most programs have never touched it. */
	if (!gpf_host_ring)
		return;
	gpf_host_ring = NULL;
	for (size_t i = 0; i < GPF_ARRAY_SIZE(sites); i++) {
		if (sites[i]) {
			free(sites[i]);
			sites[i] = NULL;
		}
	}
}

static void plan_retry(int error)
{
	bool may_pass = error == EMFILE || error == ENFILE || error == ENOMEM || error == EAGAIN;

	retry_interval = retry_interval ? 2 * retry_interval : FIRST_RETRY;
	open_at = may_pass ? gpf_now(CLOCK_MONOTONIC) + retry_interval : UINT64_MAX;
}

static struct gpf_producer *open_ring(void)
{
	const struct gpf_device_info info = { .api = GPF_API_HOST, .gpu = -1 };
	struct gpf_producer *ring;

	pthread_mutex_lock(&open_lock);
	ring = gpf_host_ring;
	if (!ring && gpf_now(CLOCK_MONOTONIC) >= open_at) {
		ring = gpf_ring_open(&info);
		if (ring)
			gpf_ring_count_drops(ring, calls_missed);
		else
			plan_retry(errno);
		gpf_release(&gpf_host_ring, ring);
	}
	calls_missed += !ring;
	pthread_mutex_unlock(&open_lock);
	return ring;
}

/* The conversion ends just before @end. */
static bool needs_libc(const struct gpf_conversion *conv, const char *end)
{
	bool is_long_double = conv->length == 'L' || conv->length == 'q' ||
			      (conv->length == 'l' && conv->letter && end[-3] == 'l');

	return conv->position || (conv->letter && strchr("mCS", conv->letter)) ||
	       (conv->length == 'l' && (conv->letter == 'c' || conv->letter == 's')) ||
	       (conv->type == GPF_ARG_F64 && is_long_double);
}

static void read_signature(const char *format, struct signature *signature)
{
	struct gpf_conversion conv;
	bool stores = false;

	signature->nargs = signature->flags = 0;
	signature->needs_libc = false;
	while ((format = gpf_scan(format, &conv))) {
		stores |= conv.letter == 'n';
		signature->needs_libc |= needs_libc(&conv, format);
		for (unsigned int i = 0;
		     !signature->needs_libc && i < conv.stars + (conv.type != GPF_ARG_OTHER); i++) {
			if (signature->nargs == GPF_MAX_ARGS) {
				signature->flags = GPF_SITE_EXCESS;
				break;
			}
			signature->precisions[signature->nargs] = conv.precision;
			signature->types[signature->nargs++] =
				i < conv.stars ? GPF_ARG_I32 : conv.type;
		}
	}
	/* libc would obey a %n. The formatter marks it, and the arguments that were not read. */
	if (stores)
		signature->needs_libc = false;
}

static struct gpf_site_desc describe(const struct site *site, const char *format,
				     const struct signature *signature)
{
	return (struct gpf_site_desc){
		.format = format,
		.file = site->key.file,
		.line = site->key.line,
		.flags = signature->flags,
		.level = (uint8_t)site->key.level,
		.nargs = signature->nargs,
		.types = signature->types,
	};
}

static void init_site(struct site *site, struct key key)
{
	site->key = key;
	site->file_hash = key.file ? gpf_file_hash(key.file) : 0;
	site->id = GPF_SITE_INLINE;
	site->is_scalar = false;
	site->calls = 0;
}

static struct site *new_site(struct gpf_producer *ring, struct key key)
{
	size_t length = key.format ? strlen(key.format) : 0;
	struct site *site = calloc(1, sizeof(*site) + length + strlen(key.file ?: "") + 2);
	struct gpf_site_desc desc;

	if (!site)
		return NULL;
	init_site(site, key);
	site->file = site->text + length + 1;
	stpcpy(site->text + length + 1, key.file ?: "");
	if (!key.format)
		return site;
	memcpy(site->text, key.format, length);
	read_signature(site->text, &site->signature);
	desc = describe(site, site->text, &site->signature);
	desc.format_length = length;
	if (!site->signature.needs_libc)
		site->id = gpf_ring_add_site(ring, &desc);
	site->is_scalar = site->id != GPF_SITE_INLINE && desc.nargs <= GPF_SLOT_ARGS &&
			  !memchr(desc.types, GPF_ARG_STR, desc.nargs);
	return site;
}

/* Without a @ring to add it to, only looks. Returns NULL if it is not there, or has no room. */
__attribute__((always_inline)) static inline struct site *find_site(struct gpf_producer *ring,
								    struct key key)
{
	uint64_t hash = ((uintptr_t)key.format ^ (uintptr_t)key.file << 7) + key.line;

	hash = hash * 0x9e3779b97f4a7c15ull >> (64 - SITE_BITS);
	for (unsigned int i = 0; i < SITE_PROBES; i++) {
		struct site **slot = &sites[(hash + i) % GPF_ARRAY_SIZE(sites)];
		struct site *site = gpf_acquire(slot);

		if (!site) {
			struct site *made = ring ? new_site(ring, key) : NULL;

			if (!made ||
			    __atomic_compare_exchange_n(slot, &site, made, false, __ATOMIC_ACQ_REL,
							__ATOMIC_ACQUIRE))
				return made;
			free(made);
		}
		if (site->key.format == key.format && site->key.file == key.file &&
		    site->key.line == key.line && site->key.level == key.level &&
		    (!key.format || !strcmp(site->text, key.format)) &&
		    (!key.file || !strcmp(site->file, key.file)))
			return site;
	}
	return NULL;
}

/* Host threads have no block or thread index, so those terms do not apply. */
static bool is_wanted(const struct gpf_filter *filter, struct site *site)
{
	uint32_t active = filter->active;

	return !(active & GPF_FILTER_LEVEL(site->key.level)) &&
	       (!(active & GPF_FILTER_PLACE) ||
		gpf_filter_place(filter, site->file_hash, site->key.line)) &&
	       (!(active & GPF_FILTER_COUNT) ||
		gpf_filter_count(filter, __atomic_fetch_add(&site->calls, 1, __ATOMIC_RELAXED)));
}

static int write_call(struct gpf_producer *ring, uint32_t id, struct gpf_site_desc *desc,
		      const struct gpf_value *values)
{
	struct gpf_record header = { .site = id };

	gpf_stamp(ring, &header);
	if (id == GPF_SITE_INLINE)
		desc->format_length = strnlen(desc->format, GPF_MAX_TEXT + 1);
	return gpf_ring_write(ring, &header, desc, values);
}

static int write_args(struct gpf_producer *ring, const struct site *site, const char *format,
		      const struct signature *signature, va_list args)
{
	struct gpf_site_desc desc = describe(site, format, signature);
	struct gpf_value values[GPF_MAX_ARGS];
	union {
		uint64_t integer;
		double real;
	} cells[GPF_MAX_ARGS];

	for (unsigned int i = 0; i < signature->nargs; i++) {
		uint8_t type = signature->types[i];
		const char *text;
		uint32_t limit;

		values[i].data = &cells[i];
		if (type == GPF_ARG_F64) {
			cells[i].real = va_arg(args, double);
		} else if (GPF_CELL_SIZE(type) == 4) {
			cells[i].integer = va_arg(args, unsigned int);
		} else if (type != GPF_ARG_STR) {
			cells[i].integer = va_arg(args, uint64_t);
		} else {
			text = va_arg(args, const char *);
			limit = gpf_scan_limit(signature->precisions[i],
					       i ? cells[i - 1].integer : 0);
			cells[i].integer = 0;
			values[i].data = text;
			values[i].length =
				text ? strnlen(text, gpf_clamp(limit, 0, GPF_MAX_TEXT + 1)) : 0;
		}
	}
	return write_call(ring, site->id, &desc, values);
}

/* Long doubles, wide text, %m and positional arguments are formatted here and sent as text. */
__attribute__((format(printf, 3, 0))) static int write_formatted(struct gpf_producer *ring,
								 const struct site *site,
								 const char *format, va_list args)
{
	static const struct signature strings = { .nargs = 1,
						  .types = { GPF_ARG_STR, GPF_ARG_STR } };
	struct gpf_site_desc desc = describe(site, "%s", &strings);
	char *text = malloc(GPF_MAX_TEXT + 2);
	int length = text ? vsnprintf(text, GPF_MAX_TEXT + 2, format, args) : -1, result;
	struct gpf_value values[2] = { { text, gpf_clamp((size_t)length, 0, GPF_MAX_TEXT + 1) } };
	bool ends_line = format[strlen(format) - 1] == '\n';

	if (length < 0) {
		/* As printf does, show the text up to the fault. */
		values[0] =
			(struct gpf_value){ text ?: "", text ? strnlen(text, GPF_MAX_TEXT) : 0 };
		values[1].data = strerror(errno);
		values[1].length = strlen(values[1].data);
		desc.format = ends_line ? "%s<gpuprintf: %s>\n" : "%s<gpuprintf: %s>";
		desc.nargs = 2;
	} else if (ends_line) {
		/* So that a line that is cut short still ends. */
		desc.format = "%s\n";
		values[0].length -= length <= (int)GPF_MAX_TEXT;
	}
	result = write_call(ring, GPF_SITE_INLINE, &desc, values);
	free(text);
	return result;
}

__attribute__((noinline, format(printf, 5, 0))) static int
print_slowly(int level, const char *file, unsigned int line, int constant, const char *format,
	     va_list args)
{
	struct key key = { constant ? format : NULL, file, line, level };
	struct gpf_producer *ring = gpf_acquire(&gpf_host_ring);
	const struct signature *signature;
	int saved = errno, result = -1;
	struct site passing, *site;

	if (!format || (!ring && !(ring = open_ring())))
		goto out;
	site = find_site(ring, key);
	if (!site) {
		key.format = NULL;
		site = &passing;
		init_site(site, key);
	}
	/* While nothing passes the ring stays idle, and nobody else looks for a new filter. */
	gpf_filter_apply(ring);
	result = 0;
	if (!is_wanted(&ring->writer.filter, site))
		goto out;
	if (__fpending(stdout) || gpf_acquire(&gpf_stdout_has_changed))
		gpf_flush_host();

	signature = &site->signature;
	if (!key.format) {
		read_signature(format, &passing.signature);
		signature = &passing.signature;
	}
	errno = saved;
	if (site->is_scalar)
		result =
			gpf_write_scalars(ring, site->id, signature->types, signature->nargs, args);
	else if (signature->needs_libc)
		result = write_formatted(ring, site, format, args);
	else
		result = write_args(ring, site, format, signature, args);
	if (gpf_acquire(&gpf_stdout_is_prompt))
		gpf_keep_pace(ring);
out:
	errno = saved;
	return result;
}

int gpuprintf_vprint(int level, const char *file, unsigned int line, int constant,
		     const char *format, va_list args)
{
	struct gpf_producer *ring = gpf_acquire(&gpf_host_ring);

	if (gpf_owner)
		return gpf_owner->vprint(level, file, line, constant, format, args);
	if (constant && ring && gpf_acquire(&ring->ready) && !ring->writer.filter.active &&
	    !gpf_acquire(&gpf_stdout_is_prompt) && !gpf_acquire(&gpf_stdout_has_changed) &&
	    !__fpending(stdout)) {
		const struct site *site =
			find_site(NULL, (struct key){ format, file, line, level & 7 });

		if (site && site->is_scalar)
			return gpf_write_scalars(ring, site->id, site->signature.types,
						 site->signature.nargs, args);
	}
	return print_slowly(level & 7, file, line, constant, format, args);
}

int gpuprintf_print(int level, const char *file, unsigned int line, int constant,
		    const char *format, ...)
{
	va_list args;
	int result;

	va_start(args, format);
	result = gpuprintf_vprint(level, file, line, constant, format, args);
	va_end(args);
	return result;
}
