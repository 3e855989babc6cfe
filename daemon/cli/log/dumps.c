// SPDX-License-Identifier: MIT
/*
 * A dump's records come in no order, so they first go through a store. Then the reader core decodes
 * each one as it would for the daemon, and the numbers that are missing tell what was lost.
 */
#include <stdlib.h>

#include "cli/log/dumps.h"
#include "reader/loss.h"
#include "reader/reader.h"

/* Room for the longest record. Each is put at the start of this ring in turn. */
#define SLOTS (GPF_DUMP_MAX_RECORD / GPF_SLOT_SIZE)
/* Decoding pauses once it has made this much JSON. */
#define JSON_BYTES (64u << 10)
/* A longer gap is not made of calls that are all being written at once. */
#define MAX_AT_ONCE 1024

struct gpf_dump_decoder {
	struct gpf_sink sink;
	struct gpf_dumps *dumps;
	struct gpf_reader reader;
	struct gpf_batch batch;
};

static struct gpf_json begin_line(struct gpf_dumps *dumps, const char *text, size_t length)
{
	const struct gpf_dump *header = &dumps->scanner.header;
	struct gpf_json json = gpf_json_begin(&dumps->json);
	char id[24];

	snprintf(id, sizeof(id), "%ju", (uintmax_t)header->id);
	gpf_json_message(&json, text, length);
	gpf_json_text(&json, "command", header->name);
	gpf_json_text(&json, "api", gpf_api_name(GPF_API_KERNEL));
	gpf_json_text(&json, "device", header->device);
	gpf_json_text(&json, "ring", id);
	gpf_json_number(&json, "uid", 0);
	gpf_json_text(&json, "kernel_subsystem", header->kernel_subsystem);
	gpf_json_text(&json, "kernel_device", header->kernel_device);
	return json;
}

static void end_line(struct gpf_json *json)
{
	if (gpf_json_end_line(json))
		gpf_must(NULL);
}

static void on_line(struct gpf_sink *sink, const struct gpf_stream *stream,
		    const struct gpf_line *line)
{
	struct gpf_json json =
		begin_line(((struct gpf_dump_decoder *)sink)->dumps, line->text, line->length);

	(void)stream;
	gpf_json_origin(&json, &line->origin, 0);
	end_line(&json);
}

/* With no @what, the words are the usual ones. */
static void report(struct gpf_dumps *dumps, enum gpf_loss_kind kind, uint64_t count,
		   const char *what)
{
	struct gpf_loss_words words = *gpf_loss_words(kind);
	char message[GPF_LOSS_MESSAGE];
	struct gpf_json json;

	if (!count)
		return;
	if (what)
		words = (struct gpf_loss_words){ words.name, "call", what };
	count = gpf_clamp(count, 0, INT64_MAX);
	gpf_word_loss(message, &words, count);
	json = begin_line(dumps, message, strlen(message));
	gpf_json_number(&json, "time", dumps->decoder->batch.read_at);
	gpf_json_text(&json, "loss", words.name);
	gpf_json_number(&json, "count", count);
	end_line(&json);
}

/* Reports the calls before @number that have no record. */
static void report_gap(struct gpf_dumps *dumps, uint64_t number, bool is_last)
{
	uint64_t count = gpf_clamp(number, dumps->number, UINT64_MAX) - dumps->number;

	if (*dumps->scanner.problem)
		report(dumps, GPF_LOSS_CORRUPT, count,
		       "overwritten, or lost with a part of the dump");
	else if (is_last)
		report(dumps, GPF_LOSS_UNFINISHED, count,
		       "still being written when the dump was made");
	else
		report(dumps, GPF_LOSS_OVERWRITTEN, count, NULL);
	dumps->number += count;
}

static struct gpf_dump_decoder *new_decoder(struct gpf_dumps *dumps)
{
	struct gpf_dump_decoder *decoder = gpf_must(calloc(1, sizeof(*decoder)));
	struct gpf_reader *reader = &decoder->reader;

	decoder->sink.line = on_line;
	decoder->dumps = dumps;
	gpf_reader_init(reader, gpf_must(calloc(1, GPF_MAP_SIZE(SLOTS))), SLOTS, GPF_READER_LOCAL);
	reader->sinks = &decoder->sink;
	reader->stream.info.api = GPF_API_KERNEL;
	decoder->batch.reader = reader;
	decoder->batch.clock_scale = 1ull << 32;
	return decoder;
}

static void decode(struct gpf_dumps *dumps, const struct gpf_log_line *stored)
{
	struct gpf_reader *reader = &dumps->decoder->reader;
	struct gpf_batch *batch = &dumps->decoder->batch;
	char *bytes = (char *)reader->map + GPF_DATA_OFFSET(SLOTS);
	const struct gpf_record *record = (const void *)bytes;
	size_t size = gpf_from_hex(bytes, stored->text, GPF_DUMP_MAX_RECORD);
	uint32_t slots = (uint32_t)((size + GPF_SLOT_SIZE - 1) / GPF_SLOT_SIZE);
	uint64_t number = stored->origin.pos;

	memset(bytes + size, 0, (size_t)slots * GPF_SLOT_SIZE - size);
	batch->count = 1;
	batch->formatted = 0;
	batch->items[0] = (struct gpf_item){
		.slots = slots,
		.corrupt = record->type != GPF_RECORD_CALL || record->site != GPF_SITE_INLINE,
	};
	gpf_batch_format(batch);
	if (batch->starved)
		gpf_must(NULL);
	/* A device may have no clock. Its lines, and losses, get the time of the nearest line. */
	if (batch->items->has_text && record->time)
		batch->read_at = record->time;
	report_gap(dumps, gpf_clamp(number, 0, dumps->scanner.header.calls), false);
	dumps->number += dumps->number == number;
	batch->items->pos = reader->read = number;
	gpf_deliver(reader, batch, false);
	report(dumps, GPF_LOSS_CORRUPT, batch->items->corrupt, NULL);
}

static int by_number(const struct gpf_log_line *a, const struct gpf_log_line *b)
{
	return gpf_compare(a->origin.pos, b->origin.pos);
}

static void begin_dump(struct gpf_dumps *dumps)
{
	const struct gpf_dump *header = &dumps->scanner.header;

	dumps->decoder = dumps->decoder ?: new_decoder(dumps);
	dumps->store.compare = by_number;
	if (dumps->is_live && header->id == dumps->id)
		return;
	dumps->id = header->id;
	dumps->number = dumps->dropped = 0;
	dumps->earlier_calls = header->calls;
	dumps->decoder->batch.read_at = header->time;
}

/* A store holds only text. */
static void store_record(struct gpf_dumps *dumps)
{
	const struct gpf_dump_scanner *scanner = &dumps->scanner;
	struct gpf_log_line line = { .origin.pos = scanner->entry.number };
	struct gpf_batch *batch = &dumps->decoder->batch;
	struct gpf_record record;
	char *out;

	if (scanner->entry.number < dumps->number)
		return;
	memcpy(&record, scanner->record, sizeof(record));
	if (!dumps->number && record.time && record.time - 1 < batch->read_at - 1)
		batch->read_at = record.time;
	line.text = out = gpf_make_room(&dumps->hex, 2 * (size_t)scanner->entry.size + 1);
	for (size_t i = 0; i < scanner->entry.size; i++) {
		*out++ = "0123456789abcdef"[(uint8_t)scanner->record[i] >> 4];
		*out++ = "0123456789abcdef"[scanner->record[i] & 15];
	}
	*out = '\0';
	gpf_store_add(&dumps->store, &line);
}

/* In a live log, a new gap before @number may be calls that the next dump will have. */
static bool may_yet_come(const struct gpf_dumps *dumps, uint64_t number)
{
	return dumps->is_live && number > dumps->number && number > dumps->earlier_calls &&
	       number - dumps->number <= MAX_AT_ONCE;
}

static void end_dump(struct gpf_dumps *dumps)
{
	const struct gpf_dump *header = &dumps->scanner.header;

	/* A device that is still logging may yet end its line. */
	if (!dumps->is_live || header->calls == dumps->earlier_calls)
		gpf_lines_force(&dumps->decoder->reader, GPF_NEVER, GPF_NEVER);
	if (!dumps->is_live)
		report_gap(dumps, header->calls, true);
	report(dumps, GPF_LOSS_DROPPED, header->dropped - dumps->dropped, NULL);
	dumps->dropped = header->dropped;
	dumps->earlier_calls = header->calls;
	gpf_store_clear(&dumps->store);
	dumps->step = GPF_DUMPS_DECODED;
}

static void decode_some(struct gpf_dumps *dumps)
{
	while (dumps->json.length < JSON_BYTES) {
		if (!dumps->stored || may_yet_come(dumps, dumps->stored->origin.pos)) {
			end_dump(dumps);
			return;
		}
		decode(dumps, dumps->stored);
		dumps->stored = gpf_store_next(&dumps->store);
	}
}

enum gpf_dumps_status gpf_dumps_next(struct gpf_dumps *dumps)
{
	dumps->json.length = 0;
	if (dumps->step == GPF_DUMPS_DECODED) {
		dumps->step = GPF_DUMPS_SCANNING;
		if (*dumps->scanner.problem)
			return GPF_DUMPS_PROBLEM;
	}
	while (dumps->step == GPF_DUMPS_SCANNING) {
		switch (gpf_dumpscan_next(&dumps->scanner)) {
		case GPF_SCAN_MORE:
			return GPF_DUMPS_MORE;
		case GPF_SCAN_END:
			return GPF_DUMPS_END;
		case GPF_SCAN_REFUSED:
			return GPF_DUMPS_PROBLEM;
		case GPF_SCAN_HEADER:
			begin_dump(dumps);
			break;
		case GPF_SCAN_RECORD:
			store_record(dumps);
			break;
		case GPF_SCAN_DONE:
			dumps->stored = gpf_store_first(&dumps->store);
			dumps->step = GPF_DUMPS_DECODING;
		}
	}
	decode_some(dumps);
	return GPF_DUMPS_LINES;
}

void gpf_dumps_clear(struct gpf_dumps *dumps)
{
	struct gpf_dump_decoder *decoder = dumps->decoder;

	if (decoder) {
		gpf_batch_free(&decoder->batch);
		gpf_reader_destroy(&decoder->reader);
		free(decoder->reader.map);
		free(decoder);
	}
	gpf_dumpscan_clear(&dumps->scanner);
	gpf_store_free(&dumps->store);
	free(dumps->json.data);
	free(dumps->hex.data);
	*dumps = (struct gpf_dumps){ 0 };
}
