// SPDX-License-Identifier: MIT
/*
 * See printed.h. The runtime's thread writes stdout itself, as it does natively, so the text keeps
 * its place among the program's own. Other outputs get it through a ring, one for each API.
 */
#include "core/printed.h"

#include <stdlib.h>
#include <string.h>

#include "core/judge.h"
#include "core/producer.h"

struct source {
	struct gpf_producer *ring;
	bool tried;
	bool mid_line[GPF_STREAMS]; /* for prefixes */
};

static struct source sources[GPF_APIS];
static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;

void gpf_printed_forget(void)
{
	pthread_mutex_init(&open_lock, NULL);
	memset(sources, 0, sizeof(sources));
}

static struct gpf_producer *ring_of(uint32_t api)
{
	const struct gpf_device_info info = { .api = api, .gpu = -1 };
	struct source *source = &sources[api];

	if (!gpf_acquire(&source->tried)) {
		pthread_mutex_lock(&open_lock);
		gpf_refuse_recorder("the printf of HIP's, OpenMP's or Intel's runtime",
				    "the runtime formats that text itself");
		if (!source->tried)
			gpf_release(&source->ring, gpf_open(&info, true));
		gpf_release(&source->tried, true);
		pthread_mutex_unlock(&open_lock);
	}
	return source->ring;
}

/* Has the filter a term that cannot be tested on text, given the GPF_RULE_* that are @known? */
static bool asks_too_much(const struct gpf_judge *judge, uint32_t known)
{
	for (unsigned int i = 0; i < judge->rules.count && i < GPF_MAX_RULES; i++)
		if (!(judge->rules.list[i].kind & known))
			return true;
	return judge->filter.active & (GPF_FILTER_PLACE | GPF_FILTER_THREADS | GPF_FILTER_COUNT);
}

static bool is_wanted(const struct gpf_text *format)
{
	const struct gpf_subject subject = gpf_printf_subject(format);
	const struct gpf_judge *judge = gpf_judge_now();

	if (!judge->filter.active)
		return true;
	if (!gpf_judge_keeps(judge, &subject, NULL))
		return false;
	if (asks_too_much(judge, format ? GPF_RULE_FORMAT : 0))
		gpf_warn_once("a runtime's own printf names no kernel, thread or call site, "
			      "so of the filter only %s apply to it",
			      format ? "level=, rank= and format=" : "level= and rank=");
	return true;
}

static void record(struct gpf_producer *ring, uint32_t thread, uint32_t flags, const char *text,
		   size_t length)
{
	static const uint8_t type = GPF_ARG_STR;
	const struct gpf_site_desc site = { .format = "%s",
					    .format_length = 2,
					    .flags = flags,
					    .level = GPF_LEVEL_INFO,
					    .nargs = 1,
					    .types = &type };
	struct gpf_record header = { .site = GPF_SITE_INLINE };

	gpf_stamp(&header, ring->timed);
	header.thread = thread;
	gpf_ring_write_text(ring, &header, &site, text, length);
}

static void show(uint32_t api, unsigned int stream, const char *text, size_t length)
{
	const struct gpf_ring_info info = { .api = api, .gpu = -1, .rank = gpf_settings()->rank };
	struct gpf_origin origin = { .anonymous = true };
	struct gpf_producer *ring = sources[api].ring;
	struct gpf_text prefixed = { 0 };
	size_t taken;

	if (gpf_client->flags & GPF_LOCAL_PREFIX) {
		bool mid_line = __atomic_exchange_n(&sources[api].mid_line[stream],
						    text[length - 1] != '\n', __ATOMIC_RELAXED);

		origin.time = gpf_now(CLOCK_REALTIME);
		if (!gpf_add_prefixes(&prefixed, &info, &origin, mid_line, text, length)) {
			text = prefixed.data;
			length = prefixed.length;
		}
	}
	taken = gpf_tap_text(text, length);
	if (taken < length)
		gpf_note_direct(ring, gpf_stream_print(stream, text + taken, length - taken,
						       gpf_direct_calls(ring)));
	free(prefixed.data);
}

void gpf_printed(uint32_t api, uint32_t thread, uint32_t flags, const char *text, size_t length,
		 const struct gpf_text *format)
{
	gpf_keep_errno();
	struct gpf_producer *ring = ring_of(api);
	/* Without a ring, stdout stands in for the outputs that need one. */
	uint32_t streams = ring && !ring->direct		 ? 0 :
			   gpf_client->flags & GPF_LOCAL_STREAMS ?:
								   GPF_LOCAL_STDOUT;
	bool is_assert = flags & GPF_SITE_ASSERT;
	unsigned int tap = gpf_tap_flags();

	if (!is_assert && !is_wanted(format))
		return;
	if (ring && tap & GPF_TAP_JSON)
		gpf_start_reading(ring);
	if (ring && tap & GPF_TAP_QUIET && gpf_acquire(&ring->is_read))
		streams = 0;
	if (ring && gpf_acquire(&ring->is_read))
		record(ring, thread, flags | (is_assert ? GPF_SITE_SHOWN : 0), text, length);
	if (is_assert)
		gpf_stream_print(GPF_STDERR, text, length, NULL);
	else if (streams & GPF_LOCAL_STDOUT && !(flags & GPF_SITE_STDERR))
		show(api, GPF_STDOUT, text, length);
	if (!is_assert && streams && (streams & GPF_LOCAL_STDERR || flags & GPF_SITE_STDERR))
		show(api, GPF_STDERR, text, length);
}

void gpf_printed_drain(uint32_t api, bool running)
{
	gpf_keep_errno();
	struct gpf_producer *ring = gpf_acquire(&sources[api].ring);

	if (ring)
		gpf_drain(ring, running ? GPF_OMIT_UNFINISHED : GPF_OMIT_SEARCH);
}

void gpf_printed_catch_up(void)
{
	for (unsigned int api = 0; api < GPF_APIS; api++) {
		struct gpf_producer *ring = gpf_acquire(&sources[api].ring);

		if (ring && !gpf_settings()->drop)
			gpf_drain(ring, GPF_OMIT_SEARCH | GPF_OMIT_UNFINISHED);
	}
}
