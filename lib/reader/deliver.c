// SPDX-License-Identifier: MIT
/* For drain.c: hands a formatted batch, and any losses, to the sinks, and then saves the cursor. */
#include <inttypes.h>
#include <stdio.h>

#include "reader/loss.h"
#include "reader/reader.h"

void gpf_deliver_line(struct gpf_reader *reader, const struct gpf_line *line)
{
	struct gpf_line plain;

	/* A host thread's id, in "launch" on a CPU or in an anonymous "thread", only joins pieces. */
	if (gpf_is_cpu_device(reader) || line->origin.anonymous) {
		plain = *line;
		plain.origin.launch = 0;
		if (plain.origin.anonymous)
			memset(plain.origin.axes, 0, sizeof(plain.origin.axes));
		line = &plain;
	}
	for (struct gpf_sink *sink = reader->sinks; sink; sink = sink->next) {
		if (sink->line)
			sink->line(sink, &reader->stream, line);
		else if (sink->event && line->origin.event)
			sink->event(sink, &reader->stream, line);
	}
}

void gpf_deliver_text(struct gpf_reader *reader, const char *text, size_t length, bool to_stderr)
{
	for (struct gpf_sink *sink = reader->sinks; sink && length; sink = sink->next)
		if (sink->text)
			sink->text(sink, &reader->stream, text, length, to_stderr);
}

static uint64_t host_time(const struct gpf_reader *reader, uint64_t time)
{
	uint64_t scale = gpf_acquire(&reader->map->clock_scale);

	/* Without a clock, or without its epoch, a line is dated when it is read. */
	if (!time || !scale)
		return gpf_now(CLOCK_REALTIME);
	return (uint64_t)((unsigned __int128)time * scale >> 32) +
	       (uint64_t)gpf_acquire(&reader->map->clock_offset);
}

static uint8_t event_of(const struct gpf_site *site)
{
	if (site->flags & GPF_SITE_FAULT)
		return GPF_EVENT_FAULT;
	return site->flags & GPF_SITE_ASSERT ? GPF_EVENT_ASSERT : GPF_EVENT_NONE;
}

static void split_lines(struct gpf_reader *reader, const struct gpf_batch *batch,
			const struct gpf_item *item, uint32_t start, const uint32_t *ends)
{
	const struct gpf_record *header = &item->header;
	uint32_t x = header->dim[0], y = header->dim[1];
	const char *names = item->names ? item->names : batch->names.data + item->names_at;
	uint8_t event = event_of(&item->site);
	struct gpf_origin origin = {
		.pos = item->pos,
		.time = host_time(reader, header->time),
		.block = { header->block[0], header->block[1], header->block[2] },
		.launch = header->launch,
		.line = item->site.line,
		.file = names,
		.kernel = names + item->site.file_length + 1,
		.level = event ? GPF_LEVEL_ERROR : item->site.level & 7,
		.event = event,
		.anonymous = reader->stream.info.flags & GPF_INFO_ANONYMOUS,
		.to_stderr = !event && item->site.flags & GPF_SITE_STDERR,
		.names_last = item->names != NULL,
	};

	for (uint64_t lanes = header->lanes; lanes; lanes &= lanes - 1) {
		uint32_t thread;

		origin.lane = (uint32_t)__builtin_ctzll(lanes);
		thread = header->thread + origin.lane;
		origin.thread[0] = x ? thread % x : thread;
		origin.thread[1] = x && y ? thread / x % y : 0;
		origin.thread[2] = x && y ? thread / x / y : 0;
		gpf_lines_add(reader, &origin, batch->text.data + start, *ends - start,
			      item->site.flags & GPF_SITE_SHOWN, item->pos < reader->replay);
		start = *ends++;
	}
}

/* Consecutive whole lines of a batch's text, which go to the sinks in one call. */
struct run {
	const char *start;
	size_t length;
	bool to_stderr;
};

static void end_run(struct gpf_reader *reader, struct run *run)
{
	gpf_deliver_text(reader, run->start, run->length, run->to_stderr);
	run->length = 0;
}

/* Passes an item's @text to the sinks that take bytes. */
static void add_text(struct gpf_reader *reader, struct run *run, const struct gpf_item *item,
		     const char *text, size_t length)
{
	uint32_t writer = gpf_is_cpu_device(reader) ? item->header.launch : 0;
	uint32_t launch = writer & GPF_CPU_LAUNCH_MASK;
	bool to_stderr = item->site.flags & GPF_SITE_STDERR, muted = item->pos < reader->replay;
	bool is_event = event_of(&item->site);

	/* What an earlier launch left unfinished comes before this one's text. */
	if (is_event || (launch && launch != reader->cpu_launch)) {
		end_run(reader, run);
		gpf_rows_end(reader, is_event ? 0 : GPF_CPU_LAUNCH_MASK, muted);
		reader->cpu_launch = launch;
	}
	if (is_event || !length)
		return;
	if (muted || !item->ends_line ||
	    (reader->unfinished[GPF_ROWS].count && gpf_rows_has(reader, writer, to_stderr))) {
		end_run(reader, run);
		gpf_rows_add(reader, item->pos, writer, to_stderr, text, length, muted);
		return;
	}
	if (!run->length || to_stderr != run->to_stderr) {
		end_run(reader, run);
		*run = (struct run){ text, 0, to_stderr };
	}
	run->length += length;
}

void gpf_deliver(struct gpf_reader *reader, const struct gpf_batch *batch, bool early)
{
	bool wants_lines = false, wants_text = false;
	const uint32_t *ends = batch->ends;
	struct run run = { 0 };
	uint32_t start = 0;

	for (struct gpf_sink *sink = reader->sinks; sink; sink = sink->next) {
		wants_lines |= sink->line != NULL;
		wants_text |= sink->text != NULL;
	}
	reader->stream.batch = early || gpf_lines_loose(reader) ? 0 : 1 + reader->read;
	for (unsigned int i = batch->first; i < batch->formatted; i++) {
		const struct gpf_item *item = &batch->items[i];
		bool repeated = item->pos < reader->replay;

		if (item->has_text) {
			uint32_t end = item->text_end;

			if (wants_text)
				add_text(reader, &run, item, batch->text.data + start, end - start);
			if (wants_lines || event_of(&item->site))
				split_lines(reader, batch, item, start, ends);
			ends += item->lanes;
			start = end;
		}
		if (!early) {
			reader->losses[GPF_LOSS_CORRUPT] += item->corrupt && !repeated;
			if (item->done)
				gpf_release(gpf_done_at(reader, item->pos), 0);
			reader->read = item->pos + item->slots;
			reader->calls += item->lanes;
		}
	}
	end_run(reader, &run);
	reader->stream.batch = 0;
}

static void report(struct gpf_reader *reader, enum gpf_loss_kind kind)
{
	const struct gpf_loss_words *words = gpf_loss_words(kind);
	char message[128];
	struct gpf_loss loss = { kind, reader->losses[kind], words->name, message };

	snprintf(message, sizeof(message), "%" PRIu64 " %s%s %s", loss.count, words->unit,
		 loss.count == 1 ? "" : "s", words->what);
	for (struct gpf_sink *sink = reader->sinks; sink; sink = sink->next)
		sink->loss(sink, &reader->stream, &loss);
	reader->losses[kind] = 0;
}

void gpf_commit_batch(struct gpf_reader *reader, bool backlog)
{
	struct gpf_mark mark = gpf_lines_mark(reader);

	for (enum gpf_loss_kind kind = 0; kind < GPF_LOSS_KINDS; kind++)
		if (reader->losses[kind])
			report(reader, kind);
	for (struct gpf_sink *sink = reader->sinks; sink; sink = sink->next) {
		sink->commit(sink, &reader->stream, backlog);
		if (sink->failed)
			gpf_release(&reader->cursor->failed, 1);
	}
	mark.read = reader->read > reader->replay ? reader->read : reader->replay;
	mark.dropped = reader->dropped;
	gpf_release(&reader->cursor->loose, gpf_lines_loose(reader));
	gpf_mark_store(&reader->cursor->at, &mark);
	gpf_beat(reader);
}
