// SPDX-License-Identifier: MIT
/* Hands formatted records, lines and losses to the sinks. */
#include <inttypes.h>
#include <stdio.h>

#include "reader/loss.h"
#include "reader/reader.h"

void gpf_deliver_line(struct gpf_reader *reader, const struct gpf_line *line)
{
	struct gpf_line plain;

	/* On a CPU, "launch" is the host thread that ran the work-item: it only joins pieces. */
	if (reader->stream.info.api == GPF_API_OPENCL && reader->stream.info.gpu < 0) {
		plain = *line;
		plain.origin.launch = 0;
		line = &plain;
	}
	for (struct gpf_sink *sink = reader->sinks; sink; sink = sink->next)
		if (sink->line)
			sink->line(sink, &reader->stream, line);
}

static void deliver_calls(struct gpf_reader *reader, const struct gpf_calls *calls)
{
	for (struct gpf_sink *sink = reader->sinks; sink; sink = sink->next)
		if (sink->calls && calls->count)
			sink->calls(sink, calls);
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
			      item->pos < reader->replay);
		start = *ends++;
	}
}

void gpf_deliver(struct gpf_reader *reader, const struct gpf_batch *batch, bool early)
{
	struct gpf_calls run = { .text = batch->text.data, .ends = batch->ends };
	const uint32_t *ends = batch->ends;
	bool wants_lines = false;
	uint32_t start = 0;

	for (struct gpf_sink *sink = reader->sinks; sink; sink = sink->next)
		wants_lines |= sink->line != NULL;
	for (unsigned int i = batch->first; i < batch->formatted; i++) {
		const struct gpf_item *item = &batch->items[i];
		bool repeated = item->pos < reader->replay;

		if (item->has_text) {
			bool to_stderr = item->site.flags & GPF_SITE_STDERR;
			uint8_t event = event_of(&item->site);

			if (!run.count || to_stderr != run.to_stderr || event != run.event) {
				deliver_calls(reader, &run);
				run =
					(struct gpf_calls){ run.text, start,	 ends,
							    0,	      to_stderr, event };
			}
			if (!repeated)
				run.count += item->lanes;
			if (wants_lines)
				split_lines(reader, batch, item, start, ends);
			ends += item->lanes;
			start = ends[-1];
		}
		if (!early) {
			reader->losses[GPF_LOSS_CORRUPT] += item->corrupt && !repeated;
			if (item->done)
				gpf_release(gpf_done_at(reader, item->pos), 0);
			reader->read = item->pos + item->slots;
			reader->calls += item->lanes;
		}
	}
	deliver_calls(reader, &run);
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
	gpf_release(&reader->cursor->loose, reader->lines.loose);
	gpf_mark_store(&reader->cursor->at, &mark);
	gpf_beat(reader);
}
