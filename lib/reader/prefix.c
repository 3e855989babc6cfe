// SPDX-License-Identifier: MIT
/* The lines of GPUPRINTF_PREFIX, for the sinks in text.c and for threads that write stdout. */
#include "base/digits.h"
#include "reader/output.h"

#define PREFIX_ROOM 192
#define CLOCK_BITS 18

#define put_words(out, literal) ((char *)mempcpy(out, literal, sizeof(literal) - 1))

/* The local time as the number HHMMSS. Any thread may ask, and a signal's handler. */
static uint32_t clock_at(uint64_t second)
{
	/* Each holds 1 + a second, and its clock. A backlog's lines are older than a host call's. */
	static uint64_t known[8];
	uint64_t *slot = &known[second % GPF_ARRAY_SIZE(known)], word = gpf_acquire(slot);
	struct tm parts;

	if (word >> CLOCK_BITS != second + 1) {
		word = (second + 1) << CLOCK_BITS;
		if (localtime_r(&(time_t){ (time_t)second }, &parts))
			word += parts.tm_hour * 10000 + parts.tm_min * 100 + parts.tm_sec;
		gpf_release(slot, word);
	}
	return word % (1u << CLOCK_BITS);
}

static char *put_time(char *out, uint64_t time)
{
	uint64_t digits = gpf_digits8(clock_at(time / GPF_SECOND)) >> 16;

	digits = (digits & 0xffff) | (digits >> 16 & 0xffff) << 24 | digits >> 32 << 48;
	digits |= (uint64_t)':' << 16 | (uint64_t)':' << 40;
	out = gpf_put_digits(out, digits, 8);
	*out++ = '.';
	return gpf_put_digits(out, gpf_digits8(time % GPF_SECOND / GPF_US), 6);
}

/* Needs PREFIX_ROOM at the end of @text. */
static void put_prefix(struct gpf_text *text, const struct gpf_ring_info *info,
		       const struct gpf_origin *origin, struct gpf_stencil *stencil)
{
	struct gpf_hole thread = { .member = offsetof(struct gpf_origin, thread) };
	char *data = text->data, *out = put_time(put_words(data + text->length, "["), origin->time);

	out = info->rank < 0 ? gpf_put_signed(put_words(out, " pid "), gpf_client->pid) :
			       gpf_put_short(put_words(out, " rank "), info->rank);
	if (info->api != GPF_API_HOST && info->gpu >= 0)
		out = gpf_put_short(put_words(out, " gpu "), info->gpu);
	if (origin->event == GPF_EVENT_FAULT) {
		out = put_words(out, " fault");
	} else if (origin->anonymous) {
		out = stpcpy(put_words(out, " "), gpf_api_name(info->api));
	} else {
		bool host = info->api == GPF_API_HOST;

		if (origin->stage)
			out = stpcpy(put_words(out, " "), gpf_stage_name(origin->stage));
		if (host)
			out = put_words(out, " host");
		else if (gpf_stage_has_blocks(origin->stage))
			out = gpf_put_triple(put_words(out, " block "), origin->block, ',');
		out = put_words(out, " thread ");
		thread.kind = host ? GPF_HOLE_NUMBER : GPF_HOLE_TRIPLE;
		thread.start = (size_t)(out - data);
		out = host ? gpf_put_unsigned(out, origin->thread[0]) :
			     gpf_put_triple(out, origin->thread, ',');
		thread.end = (size_t)(out - data);
		gpf_add_hole(stencil, thread);
	}
	text->length = (size_t)(put_words(out, "] ") - data);
}

int gpf_render_prefixed(struct gpf_page *page, const struct gpf_stream *stream,
			const struct gpf_line *line, struct gpf_stencil *stencil)
{
	struct gpf_text *text = &page->text;
	size_t start;

	if (gpf_text_reserve(text, PREFIX_ROOM + line->length + 1))
		return -ENOMEM;
	put_prefix(text, &stream->info, &line->origin, stencil);
	start = text->length;
	text->length += line->length + 1;
	*(char *)mempcpy(text->data + start, line->text, line->length) = '\n';
	gpf_add_hole(stencil, (struct gpf_hole){ start, start + line->length, GPF_HOLE_TEXT, 0 });
	return 0;
}

int gpf_add_prefixes(struct gpf_text *out, const struct gpf_ring_info *info,
		     const struct gpf_origin *origin, bool in_line, const char *text, size_t length)
{
	const char *end = text + length;

	for (bool begins = !in_line; text < end; begins = true) {
		const char *newline = memchr(text, '\n', (size_t)(end - text));

		length = (size_t)((newline ? newline + 1 : end) - text);
		if (gpf_text_reserve(out, PREFIX_ROOM + length))
			return -ENOMEM;
		if (begins)
			put_prefix(out, info, origin, NULL);
		memcpy(out->data + out->length, text, length);
		out->length += length;
		text += length;
	}
	return 0;
}
