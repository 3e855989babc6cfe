// SPDX-License-Identifier: MIT
/* For drain.c: hands a formatted batch, and any losses, to the sinks, and then saves the cursor. */
#include "reader/loss.h"
#include "reader/origins.h"

void gpf_deliver_line(struct gpf_reader *reader, const struct gpf_line *line)
{
	struct gpf_line plain;

	if (gpf_is_cpu_device(reader) || line->origin.anonymous) {
		plain = *line;
		gpf_hide_joins(&plain.origin, reader);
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

static void split_lines(struct gpf_reader *reader, const struct gpf_batch *batch,
			const struct gpf_item *item, uint32_t start, const uint32_t *ends)
{
	struct gpf_line call;

	gpf_record_origin(&call.origin, batch, item);
	call.shown = item->site.flags & GPF_SITE_SHOWN;
	for (uint64_t lanes = item->header.lanes, i = 0; lanes; lanes &= lanes - 1, i++) {
		gpf_set_lane(&call.origin, batch, item, lanes, i);
		call.text = batch->text.data + start;
		call.length = *ends - start;
		call.values = gpf_call_values(batch, item, ends, lanes == item->header.lanes);
		gpf_lines_add(reader, &call, item->pos < reader->replay);
		start = *ends++;
	}
}

/* Does one of the item's calls go on with a line that an earlier record began? */
static bool joins_a_line(const struct gpf_reader *reader, const struct gpf_batch *batch,
			 const struct gpf_item *item)
{
	struct gpf_origin origin;

	gpf_record_origin(&origin, batch, item);
	for (uint64_t lanes = item->header.lanes, i = 0; lanes; lanes &= lanes - 1, i++) {
		gpf_set_lane(&origin, batch, item, lanes, i);
		if (gpf_lines_has(reader, &origin))
			return true;
	}
	return false;
}

/* Consecutive rendered items, which go to the sinks in one call. */
struct passage {
	const uint32_t *starts, *ends; /* for each style */
	unsigned int flags;
};

/* The next passage starts where this one ends. */
static void end_passage(struct gpf_reader *reader, const struct gpf_batch *batch,
			struct passage *passage)
{
	for (struct gpf_sink *sink = reader->sinks; sink; sink = sink->next) {
		enum gpf_style style = sink->style;
		const char *data = sink->render ? batch->pages[style].text.data : batch->text.data;
		uint32_t start = passage->starts[style], length = passage->ends[style] - start;

		if (sink->lines && length)
			sink->lines(sink, &reader->stream, data + start, length, passage->flags);
	}
	passage->starts = passage->ends;
}

/* Returns false if the sinks must take the item's lines one by one. */
static bool add_rendered(struct gpf_reader *reader, const struct gpf_batch *batch,
			 struct passage *passage, const struct gpf_item *item)
{
	unsigned int flags = item->site.flags & (GPF_SITE_STDERR | GPF_SITE_SHOWN);
	bool usable = item->rendered && item->pos >= reader->replay &&
		      !(reader->unfinished[GPF_LINES].count && joins_a_line(reader, batch, item));

	if (passage->starts != passage->ends && (!usable || flags != passage->flags))
		end_passage(reader, batch, passage);
	passage->flags = flags;
	passage->ends = item->ends;
	if (!usable)
		passage->starts = item->ends;
	return usable;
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
	bool is_event = gpf_event_of(&item->site);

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

static void pass_calls(struct gpf_sink *sink, const struct gpf_batch *batch,
		       const struct gpf_item *item, uint32_t start, const uint32_t *ends)
{
	for (const uint32_t *last = ends + item->lanes; ends < last; start = *ends++)
		sink->call(sink, batch->text.data + start, *ends - start - item->adds_newline);
}

static void report(struct gpf_reader *reader, enum gpf_loss_kind kind)
{
	const struct gpf_loss_words *words = gpf_loss_words(kind);
	char message[GPF_LOSS_MESSAGE];
	struct gpf_loss loss = { kind, reader->losses[kind], words->name, message };

	gpf_word_loss(message, words, loss.count);
	for (struct gpf_sink *sink = reader->sinks; sink; sink = sink->next)
		sink->loss(sink, &reader->stream, &loss);
	reader->losses[kind] = 0;
}

void gpf_deliver(struct gpf_reader *reader, const struct gpf_batch *batch, bool early)
{
	static const uint32_t zeroes[GPF_STYLES];
	struct passage passage = { zeroes, zeroes, 0 };
	bool wants_lines = false, wants_text = false;
	const uint32_t *ends = batch->ends;
	struct gpf_sink *wants_calls = NULL;
	struct run run = { 0 };
	uint32_t start = 0;

	for (struct gpf_sink *sink = reader->sinks; sink; sink = sink->next) {
		wants_lines |= sink->line != NULL;
		wants_text |= sink->text != NULL;
		wants_calls = sink->call ? sink : wants_calls;
	}
	reader->stream.batch = early || gpf_lines_loose(reader) ? 0 : 1 + reader->read;
	for (unsigned int i = batch->first; i < batch->formatted; i++) {
		const struct gpf_item *item = &batch->items[i];
		bool repeated = item->pos < reader->replay;

		if (item->has_text) {
			uint32_t end = item->ends[GPF_STYLE_PLAIN];

			if (wants_calls && !repeated)
				pass_calls(wants_calls, batch, item, start, ends);
			if (wants_text)
				add_text(reader, &run, item, batch->text.data + start, end - start);
			if (batch->renders ? !add_rendered(reader, batch, &passage, item) :
					     wants_lines || gpf_event_of(&item->site))
				split_lines(reader, batch, item, start, ends);
			ends += item->lanes;
			start = end;
		}
		/* At once, so that the count stands where the lines are missing. */
		if (item->overwritten && !early && !repeated) {
			end_run(reader, &run);
			end_passage(reader, batch, &passage);
			reader->losses[GPF_LOSS_OVERWRITTEN] += item->overwritten;
			report(reader, GPF_LOSS_OVERWRITTEN);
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
	end_passage(reader, batch, &passage);
	reader->stream.batch = 0;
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
