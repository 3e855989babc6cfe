// SPDX-License-Identifier: MIT
/* gpuprintf() on host threads: filters a call, reads its arguments, and passes it to direct.c. */
#include <fpu_control.h>
#include <langinfo.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/scan.h>

#include "core/copies.h"
#include "core/host.h"
#include "core/judge.h"

/* After a lack of threads or memory. It doubles, since each failure may be reported. */
#define FIRST_RETRY (500 * GPF_MS)

/* A longer format made at run time is not worth its room in the ring's table. */
#define MAX_KEPT_FORMAT 1024

/* The bits of the control word that choose a rounding mode other than to nearest. */
#ifdef __x86_64__
#define ROUNDING_BITS _FPU_RC_ZERO
#else
#define ROUNDING_BITS _FPU_FPCR_RM_MASK
#endif

struct gpf_producer *gpf_host_ring;
static pthread_mutex_t open_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static uint64_t open_at, retry_interval, calls_missed;

void gpf_print_forget(void)
{
	open_lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	open_at = retry_interval = calls_missed = 0;
	gpf_host_ring = NULL;
}

static void plan_retry(int error)
{
	retry_interval = retry_interval ? 2 * retry_interval : FIRST_RETRY;
	gpf_release(&open_at, error == ENOMEM || error == EAGAIN ?
				      gpf_now(CLOCK_MONOTONIC_COARSE) + retry_interval :
				      UINT64_MAX);
}

__attribute__((noinline)) static struct gpf_producer *open_ring(void)
{
	const struct gpf_device_info info = { .api = GPF_API_HOST,
					      .gpu = -1,
					      .recorder = gpf_wants_recorder() };
	uint64_t now = gpf_now(CLOCK_MONOTONIC_COARSE);
	struct gpf_producer *ring;
	gpf_keep_errno();

	/* The lock fails in a signal's handler that has interrupted the first call. */
	if (now < gpf_acquire(&open_at) || pthread_mutex_lock(&open_lock))
		return NULL;
	/* Before signals are held, as it lets them through while it opens a FIFO. */
	gpf_process_start();
	ring = gpf_host_ring;
	if (!ring && now >= open_at) {
		gpf_hold_signals();

		ring = gpf_open(&info, true);
		if (!ring)
			plan_retry(errno);
		else if (ring->is_read)
			gpf_ring_count_drops(ring, gpf_acquire(&calls_missed));
		gpf_release(&gpf_host_ring, ring);
	}
	pthread_mutex_unlock(&open_lock);
	return ring;
}

/* @site is NULL if there was no room for it. @own is the site that has @format's text, or NULL. */
static bool is_wanted(const struct gpf_judge *judge, const struct gpf_site_key *key,
		      struct gpf_host_site *site, struct gpf_host_site *own, const char *format)
{
	const struct gpf_subject subject = {
		.level = key->level,
		.format = format,
		.format_length = SIZE_MAX,
		.file = key->file,
		.file_hash = site ? site->file_hash : gpf_hash_of_file(key),
		.line = key->line,
	};

	return gpf_judge_keeps(judge, &subject, own ? &own->verdict : NULL) &&
	       (!site || gpf_judge_counts(judge, &site->calls));
}

static struct gpf_site_desc describe(const struct gpf_host_site *site, const char *format,
				     const struct gpf_signature *signature)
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

/* Gives the site a place in the ring's table. A forked child has a new ring, and new counts. */
__attribute__((noinline)) static void enter_site(struct gpf_producer *ring,
						 struct gpf_host_site *site)
{
	struct gpf_site_desc desc = describe(site, site->text, &site->signature);
	const struct gpf_producer *before = gpf_acquire(&site->ring);

	if (before && before != ring)
		gpf_release(&site->calls, 0);
	desc.format_length = strlen(site->text);
	desc.flags |= ring->direct ? GPF_SITE_SHOWN : 0;
	gpf_release(&site->id, site->key.format && !site->signature.needs_libc ?
				       gpf_ring_add_site(ring, &desc) :
				       GPF_SITE_INLINE);
	gpf_release(&site->is_scalar, gpf_acquire(&site->id) != GPF_SITE_INLINE && !ring->direct &&
					      !site->signature.has_strings &&
					      desc.nargs <= GPF_SLOT_ARGS);
	gpf_release(&site->ring, ring);
}

static int deliver(struct gpf_producer *ring, struct gpf_host_call *call, struct gpf_scratch **text)
{
	if (!ring)
		__atomic_fetch_add(&calls_missed, 1, __ATOMIC_RELAXED);
	/* A failure of a file shows in the calls that follow it, as with a buffered printf. */
	if (!ring || ring->direct)
		return gpf_direct_format(ring, call, text) ?: gpf_outputs_error(~GPF_LOCAL_STREAMS);
	return gpf_record_call(ring, call, 0) ?: gpf_outputs_error(UINT32_MAX);
}

/* Any argument but a string. */
__attribute__((always_inline)) static inline uint64_t read_scalar(uint8_t type, va_list *args)
{
	uint64_t cell;

	if (type != GPF_ARG_F64)
		return GPF_CELL_SIZE(type) == 4 ? va_arg(*args, unsigned int) :
						  va_arg(*args, uint64_t);
	memcpy(&cell, &(double){ va_arg(*args, double) }, sizeof(cell));
	return cell;
}

static int print_args(struct gpf_producer *ring, struct gpf_host_call *call,
		      const struct gpf_signature *signature, va_list *args,
		      struct gpf_scratch **result)
{
	struct gpf_value values[GPF_MAX_ARGS];
	uint64_t cells[GPF_MAX_ARGS];

	for (unsigned int i = 0; i < signature->nargs; i++) {
		const char *text;
		uint32_t limit;

		values[i].data = &cells[i];
		if (signature->types[i] != GPF_ARG_STR) {
			cells[i] = read_scalar(signature->types[i], args);
			continue;
		}
		text = va_arg(*args, const char *);
		limit = gpf_scan_limit(signature->precisions[i], i ? cells[i - 1] : 0);
		cells[i] = 0;
		values[i].data = text;
		values[i].length = text ? strnlen(text, gpf_clamp(limit, 0, GPF_MAX_TEXT + 1)) : 0;
	}
	call->values = values;
	call->cells = signature->has_strings ? NULL : cells;
	call->has_floats = signature->has_floats;
	return deliver(ring, call, result);
}

/* What only libc can format, or only in this thread, is formatted here and passed on as text. */
__attribute__((noinline, format(printf, 3, 0))) static int
print_formatted(struct gpf_producer *ring, const struct gpf_host_site *site, const char *format,
		va_list args, struct gpf_scratch **result)
{
	static const struct gpf_signature strings = { .nargs = 1,
						      .types = { GPF_ARG_STR, GPF_ARG_STR } };
	char *text = malloc(GPF_MAX_TEXT + 2);
	int length = text ? vsnprintf(text, GPF_MAX_TEXT + 2, format, args) : -1, err;
	struct gpf_value values[2] = { { text, gpf_clamp((size_t)length, 0, GPF_MAX_TEXT + 1) } };
	struct gpf_host_call call = { .desc = describe(site, "%s", &strings), .values = values };
	bool ends_line = format[strlen(format) - 1] == '\n';

	if (length < 0) {
		/* As printf does, show the text up to the fault. */
		values[0] =
			(struct gpf_value){ text ?: "", text ? strnlen(text, GPF_MAX_TEXT) : 0 };
		values[1].data = strerror(errno);
		values[1].length = strlen(values[1].data);
		call.desc.format = ends_line ? "%s<gpuprintf: %s>\n" : "%s<gpuprintf: %s>";
		call.desc.nargs = 2;
	} else if (ends_line) {
		/* So that a line that is cut short still ends. */
		call.desc.format = "%s\n";
		values[0].length -= length <= (int)GPF_MAX_TEXT;
	}
	err = deliver(ring, &call, result);
	free(text);
	return err;
}

/* Our formatter rounds to nearest, and writes a decimal point. */
static bool has_default_numbers(void)
{
	fpu_control_t control;

	_FPU_GETCW(control);
	return !(control & ROUNDING_BITS) && *nl_langinfo(RADIXCHAR) == '.';
}

/* Returns NULL unless @format is the one that @site, which has no constant format, had first. */
static struct gpf_host_site *find_first_format(struct gpf_host_site *site, const char *format)
{
	struct gpf_host_site *first = gpf_acquire(&site->first_format);
	struct gpf_site_key key = site->key;

	if (first)
		return strcmp(first->text, format) ? NULL : first;
	key.format = format;
	first = strnlen(format, MAX_KEPT_FORMAT) < MAX_KEPT_FORMAT ? gpf_find_site(&key) : NULL;
	gpf_release(&site->first_format, first);
	return first;
}

/* Does all but write to the streams: it may leave *@text for gpf_direct_write(). */
static int prepare(struct gpf_producer *ring, const struct gpf_judge *judge,
		   const struct gpf_site_key *key, struct gpf_host_site *site, const char *format,
		   va_list *args, struct gpf_scratch **text)
{
	struct gpf_host_site passing;
	const struct gpf_signature *signature = &passing.signature;
	struct gpf_host_call call;

	call.site = !site || key->format ? site : find_first_format(site, format);
	if (ring && site && gpf_acquire(&site->ring) != ring)
		enter_site(ring, site);
	if (ring && call.site && gpf_acquire(&call.site->ring) != ring)
		enter_site(ring, call.site);
	if (judge->filter.active && !is_wanted(judge, key, site, call.site, format))
		return 0;
	if (!site) {
		site = &passing;
		site->key = *key;
	}
	if (call.site)
		signature = &call.site->signature;
	else
		gpf_read_signature(format, &passing.signature);
	if (signature->needs_libc || (signature->has_floats && !has_default_numbers()))
		return print_formatted(ring, site, format, *args, text);
	call.desc = describe(site, format, signature);
	return print_args(ring, &call, signature, args, text);
}

/* The usual call to a file or the journal. */
__attribute__((always_inline)) static inline int
record_scalars(struct gpf_producer *ring, const struct gpf_host_site *site, va_list *args)
{
	uint64_t cells[GPF_SLOT_ARGS];

	for (unsigned int i = 0; i < site->signature.nargs; i++)
		cells[i] = read_scalar(site->signature.types[i], args);
	if (gpf_write_scalars(ring, gpf_acquire(&site->id), cells, site->signature.nargs))
		return -ENOBUFS;
	return gpf_outputs_error(UINT32_MAX);
}

/* The write comes last, with few frames open: each return after a system call is mispredicted. */
__attribute__((always_inline)) static inline int print(int level, const char *file,
						       unsigned int line, int constant,
						       const char *format, va_list *args)
{
	const struct gpf_site_key key = { constant ? format : NULL, file, line, level & 7 };
	struct gpf_scratch *text = NULL;
	const struct gpf_judge *judge;
	struct gpf_host_site *site;
	struct gpf_producer *ring;
	int saved, err = -EINVAL;

	if (gpf_owner)
		return gpf_owner->vprint(level, file, line, constant, format, *args);
	saved = errno;
	gpf_process_check();
	ring = gpf_acquire(&gpf_host_ring) ?: open_ring();
	site = gpf_find_site(&key);
	judge = gpf_judge_now();
	if (site && ring && gpf_acquire(&site->ring) == ring && gpf_acquire(&site->is_scalar) &&
	    !judge->filter.active && (!site->signature.has_floats || has_default_numbers()))
		err = record_scalars(ring, site, args);
	else if (format)
		err = prepare(ring, judge, &key, site, format, args, &text);
	if (text)
		err = gpf_direct_write(ring, text) ?: err;
	errno = -err ?: saved;
	return err ? -1 : 0;
}

int gpuprintf_vprint(int level, const char *file, unsigned int line, int constant,
		     const char *format, va_list args)
{
	va_list copy;
	int result;

	va_copy(copy, args);
	result = print(level, file, line, constant, format, &copy);
	va_end(copy);
	return result;
}

int gpuprintf_print(int level, const char *file, unsigned int line, int constant,
		    const char *format, ...)
{
	va_list args;
	int result;

	va_start(args, format);
	result = print(level, file, line, constant, format, &args);
	va_end(args);
	return result;
}
