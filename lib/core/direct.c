// SPDX-License-Identifier: MIT
/*
 * Delivers a host call for print.c. The calling thread formats it and writes it to stdout or stderr
 * itself, which needs no ring, thread or descriptor of ours. Other outputs get it through the ring.
 */
#include <stdlib.h>
#include <string.h>

#include "core/host.h"

#define USUAL_SIZE 8192

/* A thread's buffers, and the formats that it has made at run time. */
struct gpf_scratch {
	struct gpf_text body, text, prefixed;
	struct gpf_format_cache formats;
};

static __thread struct gpf_scratch *spare __attribute__((tls_model("initial-exec")));
/* Under GPUPRINTF_LINES: this thread's last call did not end its line. */
static __thread bool mid_line;
static pthread_key_t scratch_key;

static void free_scratch(struct gpf_scratch *scratch)
{
	if (!scratch)
		return;
	gpf_format_cache_free(&scratch->formats);
	free(scratch->body.data);
	free(scratch->text.data);
	free(scratch->prefixed.data);
	free(scratch);
}

static void end_thread(void *unused)
{
	(void)unused;
	free_scratch(spare);
	spare = NULL;
}

static void make_key(void)
{
	pthread_key_create(&scratch_key, end_thread);
}

__attribute__((noinline)) static struct gpf_scratch *new_scratch(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	gpf_hold_signals();
	struct gpf_scratch *scratch = calloc(1, sizeof(*scratch));

	pthread_once(&once, make_key);
	pthread_setspecific(scratch_key, &scratch_key);
	/* All that most calls will need. Pages that they do not touch cost nothing. */
	if (scratch) {
		gpf_text_reserve(&scratch->text, GPF_MAX_TEXT + USUAL_SIZE);
		gpf_text_reserve(&scratch->body, USUAL_SIZE);
	}
	return scratch;
}

/* It is taken out of spare, so a signal's handler that prints meanwhile gets another. */
static struct gpf_scratch *take_scratch(void)
{
	struct gpf_scratch *scratch = spare;

	spare = NULL;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return scratch ?: new_scratch();
}

static void return_scratch(struct gpf_scratch *scratch)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (spare)
		free_scratch(scratch);
	else
		spare = scratch;
}

/* Returns the flags for the first *@length bytes of the format, which are all that can show. */
static uint32_t measure(const struct gpf_site_desc *desc, size_t *length)
{
	size_t whole = strnlen(desc->format, GPF_MAX_TEXT + 1);

	*length = gpf_clamp(whole, 0, GPF_MAX_TEXT);
	return desc->flags | (whole > GPF_MAX_TEXT ? GPF_SITE_CUT : 0);
}

__attribute__((noinline)) static const struct gpf_format *
compile_site(const struct gpf_host_call *call)
{
	gpf_hold_signals();
	gpf_hide_accesses();
	const struct gpf_site_desc *desc = &call->desc;
	size_t length;
	uint32_t flags = measure(desc, &length);
	struct gpf_format *first = NULL,
			  *format = gpf_format_compile(desc->format, length, desc->types,
						       desc->nargs, flags);

	if (__atomic_compare_exchange_n(&call->site->compiled, &first, format, false,
					__ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return format;
	gpf_format_free(format);
	return first;
}

/* Returns NULL without memory. */
static const struct gpf_format *find_format(struct gpf_scratch *scratch,
					    const struct gpf_host_call *call)
{
	const struct gpf_site_desc *desc = &call->desc;
	uint32_t flags;
	size_t length;

	if (call->site)
		return gpf_acquire(&call->site->compiled) ?: compile_site(call);
	flags = measure(desc, &length);
	return gpf_format_find(&scratch->formats, desc->format, length, desc->types, desc->nargs,
			       flags);
}

/* Leaves the call's text in scratch->text. */
static int format_call(struct gpf_scratch *scratch, const struct gpf_host_call *call)
{
	size_t literal = call->site ? call->site->literal_length : 0;
	const struct gpf_format *format = literal ? NULL : find_format(scratch, call);
	const void *body = call->cells;
	size_t size = call->desc.nargs * sizeof(*call->cells);
	__attribute__((unused)) unsigned int state = 0;
	uint32_t end;
	int err;

	scratch->text.length = 0;
	if (literal)
		return gpf_text_append(&scratch->text, call->desc.format, literal);
	if (!format || (!body && gpf_pack_body(&scratch->body, &call->desc, call->values)))
		return -ENOMEM;
	if (!body) {
		body = scratch->body.data;
		size = scratch->body.length;
	}
#ifdef __x86_64__
	/* The formatter's arithmetic must not set off the program's traps, or raise its flags. */
	if (call->has_floats) {
		state = __builtin_ia32_stmxcsr();
		if ((state & ~GPF_SSE_FLAGS) != GPF_SSE_DEFAULT)
			__builtin_ia32_ldmxcsr(GPF_SSE_DEFAULT);
	}
#endif
	err = gpf_format_run(format, body, size, 1, &scratch->text, &end);
#ifdef __x86_64__
	if (call->has_floats && __builtin_ia32_stmxcsr() != state)
		__builtin_ia32_ldmxcsr(state);
#endif
	return err;
}

/* From scratch->text to scratch->prefixed. */
static int add_prefixes(struct gpf_scratch *scratch)
{
	const struct gpf_ring_info info = { .api = GPF_API_HOST, .rank = gpf_settings()->rank };
	struct gpf_record header;

	gpf_stamp(&header, true);
	scratch->prefixed.length = 0;
	return gpf_add_prefixes(
		&scratch->prefixed, &info,
		&(struct gpf_origin){ .time = header.time, .thread = { header.thread } }, mid_line,
		scratch->text.data, scratch->text.length);
}

int gpf_record_call(struct gpf_producer *ring, struct gpf_host_call *call, uint32_t flags)
{
	/* A site in the table has GPF_SITE_SHOWN if the ring's calls are direct. */
	struct gpf_record header = { .site = call->site && (flags || !ring->direct) ?
						     gpf_acquire(&call->site->id) :
						     GPF_SITE_INLINE };

	if (header.site != GPF_SITE_INLINE && call->cells && call->desc.nargs <= GPF_SLOT_ARGS)
		return gpf_write_scalars(ring, header.site, call->cells, call->desc.nargs) ?
			       -ENOBUFS :
			       0;
	if (header.site == GPF_SITE_INLINE)
		call->desc.format_length = strnlen(call->desc.format, GPF_MAX_TEXT + 1);
	call->desc.flags |= flags;
	gpf_stamp(&header, ring->timed);
	return gpf_ring_write(ring, &header, &call->desc, call->values) ? -ENOBUFS : 0;
}

static bool has_other_outputs(const struct gpf_producer *ring)
{
	return ring && (gpf_client->nfiles || gpf_has_reader(ring, GPF_READER_JOURNAL));
}

/* Under GPUPRINTF_LINES. Returns true if the reader, and not this thread, is to write the call. */
static bool is_for_reader(const struct gpf_producer *ring, struct gpf_scratch *scratch, int *err)
{
	struct gpf_text text = scratch->text;
	bool ends_line = text.data[text.length - 1] == '\n';
	bool is_piece = ring && (mid_line || !ends_line);

	if (gpf_client->flags & GPF_LOCAL_PREFIX && !is_piece) {
		*err = add_prefixes(scratch);
		scratch->text = scratch->prefixed;
		scratch->prefixed = text;
	}
	mid_line = !ends_line;
	return is_piece;
}

int gpf_direct_format(struct gpf_producer *ring, struct gpf_host_call *call,
		      struct gpf_scratch **text)
{
	struct gpf_scratch *scratch = take_scratch();
	int err = scratch ? format_call(scratch, call) : -ENOMEM;

	if (!err && gpf_client->flags & GPF_LOCAL_LINES && scratch->text.length &&
	    is_for_reader(ring, scratch, &err)) {
		/* The reader joins the pieces of a line, and the call that ends it waits for that. */
		err = gpf_record_call(ring, call, 0);
		if (memchr(scratch->text.data, '\n', scratch->text.length))
			gpf_drain_host();
		return_scratch(scratch);
		return err ?: gpf_outputs_error(GPF_LOCAL_STREAMS);
	}
	if (err)
		return_scratch(scratch);
	else
		*text = scratch;
	return has_other_outputs(ring) ? gpf_record_call(ring, call, GPF_SITE_SHOWN) ?: err : err;
}

__u64 *gpf_direct_calls(struct gpf_producer *ring)
{
	return ring && !has_other_outputs(ring) ? &ring->map->direct_calls : NULL;
}

int gpf_note_direct(struct gpf_producer *ring, int err)
{
	if (err)
		gpf_note_error(err);
	/* The journal may then have the only copy, and must not skip it. */
	if (err && ring && gpf_is_ours(ring))
		gpf_release(&ring->map->cursor[GPF_READER_LOCAL].failed, 1);
	return err;
}

int gpf_direct_write(struct gpf_producer *ring, struct gpf_scratch *scratch)
{
	/* Without a ring, stdout stands in for the outputs that need one. */
	uint32_t streams = gpf_client->flags & GPF_LOCAL_STREAMS ?: GPF_LOCAL_STDOUT;
	__u64 *calls = gpf_direct_calls(ring);
	int err = 0;

	for (unsigned int i = 0; i < GPF_STREAMS; i++) {
		if (streams & 1u << i) {
			err = gpf_stream_print(i, scratch->text.data, scratch->text.length, calls) ?:
				      err;
			calls = NULL;
		}
	}
	return_scratch(scratch);
	return gpf_note_direct(ring, err);
}
