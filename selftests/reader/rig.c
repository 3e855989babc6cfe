// SPDX-License-Identifier: MIT
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "base/seal.h"
#include "reader/rig.h"

static uint64_t slept;

int __wrap_clock_gettime(clockid_t clock, struct timespec *now);

/* It stands still between calls of rig_sleep(), so no test depends on the machine's load. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	/* Far ahead of the real one, by which the heartbeat's thread would otherwise spin. */
	uint64_t start = clock == CLOCK_MONOTONIC ? 1ull << 60 : 0;

	*now = gpf_timespec(start + gpf_acquire(&slept));
	return 0;
}

void rig_sleep(uint64_t ns)
{
	__atomic_fetch_add(&slept, ns, __ATOMIC_RELAXED);
}

void rig_open(struct rig *rig, uint32_t slots, uint32_t readers, uint64_t start)
{
	const struct gpf_mark mark = { .pos = start, .read = start };

	*rig = (struct rig){ .slots = slots, .head = start, .kernel = "" };
	rig->fd = memfd_create("ring", 0);
	rig->kick = eventfd(0, EFD_NONBLOCK);
	rig->wake = eventfd(0, EFD_NONBLOCK);
	if (ftruncate(rig->fd, (off_t)GPF_MAP_SIZE(slots)) ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET, 0, rig->life))
		err(1, "cannot make a ring");
	rig->map = mmap(NULL, GPF_MAP_SIZE(slots), PROT_READ | PROT_WRITE, MAP_SHARED, rig->fd, 0);
	rig->map->info = (struct gpf_ring_info){ .magic = GPF_RING_MAGIC,
						 .version = GPF_RING_VERSION,
						 .slots = slots,
						 .readers = readers,
						 .api = GPF_API_CUDA };
	rig->map->busy = 1;
	rig->map->flags = GPF_RING_COVERED;
	rig->map->clock_scale = 1ull << 32;
	rig->map->tail = start;
	for (unsigned int i = 0; i < GPF_READERS; i++)
		gpf_mark_store(&rig->map->cursor[i].at, &mark);
}

void rig_hang_up(struct rig *rig)
{
	gpf_close(&rig->life[0]);
}

void rig_close(struct rig *rig)
{
	munmap(rig->map, GPF_MAP_SIZE(rig->slots));
	rig_hang_up(rig);
	close(rig->life[1]);
	close(rig->fd);
	close(rig->kick);
	close(rig->wake);
}

struct gpf_record *rig_record(struct rig *rig, uint64_t pos)
{
	return (struct gpf_record *)((char *)rig->map + GPF_DATA_OFFSET(rig->slots) +
				     pos % rig->slots * GPF_SLOT_SIZE);
}

uint64_t rig_begin(struct rig *rig, const struct gpf_record *header, const char *format, int value)
{
	const struct gpf_site site = { .format_length = (uint32_t)strlen(format),
				       .nargs = 1,
				       .level = GPF_LEVEL_INFO,
				       .flags = rig->flags,
				       .kernel_length = (uint16_t)strlen(rig->kernel) };
	union {
		struct gpf_record header;
		char bytes[8 * GPF_SLOT_SIZE];
	} record = { .bytes = { 0 } };
	bool records = rig->map->info.flags & GPF_INFO_RECORDER;
	size_t size = records ? GPF_RECORDER_HEADER : sizeof(*header), slots;

	record.header = *header;
	record.header.type = GPF_RECORD_CALL;
	record.header.size = size;
	record.header.site = GPF_SITE_INLINE;
	memcpy(record.bytes + size, &site, sizeof(site));
	record.bytes[size + sizeof(site)] = GPF_ARG_I32;
	memcpy(record.bytes + size + sizeof(site) + 1, format, site.format_length);
	memcpy(record.bytes + size + sizeof(site) + 1 + site.format_length, rig->kernel,
	       site.kernel_length);
	size += GPF_SITE_SIZE(1, 0, site.format_length + site.kernel_length);
	for (uint64_t lanes = header->lanes; lanes; lanes &= lanes - 1, size += sizeof(int))
		memcpy(record.bytes + size, &(int){ value + __builtin_ctzll(lanes) }, sizeof(int));
	for (uint64_t lanes = header->lanes; lanes && GPF_SITE_STAGE(rig->flags);
	     lanes &= lanes - 1) {
		memcpy(record.bytes + GPF_ALIGN8(size),
		       &(uint64_t){ rig->place * (1 + __builtin_ctzll(lanes)) }, 8);
		size = GPF_ALIGN8(size) + 8;
	}

	if (records) {
		struct gpf_seal seal = { GPF_ALIGN8(size) - GPF_RECORDER_HEADER,
					 (uint32_t)rig->head };
		const size_t after = sizeof(*header) + sizeof(seal);

		memcpy(record.bytes + after, &rig->calls, sizeof(rig->calls));
		rig->calls += __builtin_popcountll(header->lanes);
		seal.sum += gpf_seal_sum(&record, 0, sizeof(*header)) +
			    gpf_seal_sum(record.bytes + after, after, GPF_ALIGN8(size) - after);
		memcpy(record.bytes + sizeof(*header), &seal, sizeof(seal));
	}
	slots = (size + GPF_SLOT_SIZE - 1) / GPF_SLOT_SIZE;
	for (size_t i = 0; i < slots; i++)
		memcpy(rig_record(rig, rig->head++), record.bytes + i * GPF_SLOT_SIZE,
		       GPF_SLOT_SIZE);
	return GPF_TAG(rig->head - slots, slots | (records ? GPF_TAG_SEALED : 0));
}

void rig_commit(struct rig *rig, uint64_t tag)
{
	gpf_release(gpf_tag_at(rig->map, rig->slots, tag >> 16), tag);
}

uint64_t rig_print(struct rig *rig, uint32_t thread, const char *format, int value)
{
	uint64_t pos = rig->head;

	rig_commit(rig, rig_begin(rig, &(struct gpf_record){ .lanes = 1, .thread = thread }, format,
				  value));
	return pos;
}

void rig_fill(struct rig *rig, int *next)
{
	while (rig->head < rig->map->tail + rig->slots)
		rig_print(rig, 0, "%d\n", (*next)++);
	rig->map->wanted = rig->map->tail + 1;
}

static void take_text(struct gpf_sink *sink, const struct gpf_stream *stream, const char *text,
		      size_t length, bool to_stderr)
{
	(void)stream;
	(void)to_stderr;
	gpf_text_append(&((struct rig_reader *)sink)->calls, text, length);
}

static void take_line(struct gpf_sink *sink, const struct gpf_stream *stream,
		      const struct gpf_line *line)
{
	struct rig_reader *reader = (struct rig_reader *)sink;
	const char *end = line->origin.unfinished ? "...\n" : "\n";

	/* What sink.h promises, whatever the ring holds. */
	if (line->length >= GPF_MAX_LINE || memchr(line->text, '\n', line->length) ||
	    line->origin.level > 7 || strlen(line->origin.file) > GPF_MAX_FILE ||
	    strlen(line->origin.kernel) > GPF_MAX_KERNEL || line->origin.event >= GPF_EVENTS ||
	    line->origin.stage >= GPF_STAGES || (line->origin.event && line->origin.unfinished) ||
	    strlen(line->origin.task) > GPF_MAX_TASK ||
	    strlen(stream->info.device) >= sizeof(stream->info.device) ||
	    strlen(stream->info.job) >= sizeof(stream->info.job))
		abort();
	gpf_text_append(&reader->lines, line->text, line->length);
	gpf_text_append(&reader->lines, end, strlen(end));
	reader->origin = line->origin;
	reader->origin.file = reader->origin.kernel = reader->origin.task = NULL;
	snprintf(reader->task, sizeof(reader->task), "%s", line->origin.task);
	snprintf(reader->kernel, sizeof(reader->kernel), "%s", line->origin.kernel);
}

static void take_loss(struct gpf_sink *sink, const struct gpf_stream *stream,
		      const struct gpf_loss *loss)
{
	(void)stream;
	((struct rig_reader *)sink)->losses[loss->kind] += loss->count;
}

static void commit(struct gpf_sink *sink, const struct gpf_stream *stream, bool backlog)
{
	struct rig_reader *reader = (struct rig_reader *)sink;
	void (*hook)(struct rig_reader * reader) = reader->on_commit;

	(void)stream;
	(void)backlog;
	reader->on_commit = NULL;
	if (hook)
		hook(reader);
}

static void finished(void *owner)
{
	((struct rig_reader *)owner)->finished = true;
}

void rig_start(struct rig_reader *reader, struct rig *rig, unsigned int cursor,
	       unsigned int threads)
{
	/* A readable control descriptor keeps gpf_loop_wait() from sleeping. */
	const struct gpf_loop_config config = { cursor, &reader->sink, rig->kick, threads,
						finished };
	const struct gpf_source source = { dup(rig->fd),      dup(rig->kick), dup(rig->wake),
					   dup(rig->life[1]), rig->slots,     reader };

	*reader = (struct rig_reader){
		{ .text = take_text, .line = take_line, .loss = take_loss, .commit = commit },
		rig,
		gpf_loop_new(&config),
		.cursor = cursor
	};
	if (!reader->loop || gpf_loop_add(reader->loop, &source))
		errx(1, "cannot start a reader");
}

void rig_serve(struct rig_reader *reader)
{
	const struct gpf_marks *marks = &reader->rig->map->cursor[reader->cursor].at;

	for (int quiet = 0; quiet < 2 && !reader->finished;) {
		uint64_t seq = marks->seq;

		eventfd_write(reader->rig->kick, 1);
		gpf_loop_wait(reader->loop);
		gpf_loop_serve(reader->loop);
		quiet = marks->seq == seq ? quiet + 1 : 0;
	}
}

void rig_flush(struct rig_reader *reader, unsigned int omit)
{
	struct gpf_ring *map = reader->rig->map;

	map->flush = (map->flush | (GPF_FLUSH_STEP - 1)) + 1 + omit;
	rig_serve(reader);
}

void rig_kill(struct rig_reader *reader)
{
	struct gpf_cursor *cursor = &reader->rig->map->cursor[reader->cursor], saved = *cursor;

	if (!reader->loop)
		return;
	gpf_loop_free(reader->loop);
	*cursor = saved;
	free(reader->calls.data);
	free(reader->lines.data);
	reader->loop = NULL;
}

const char *rig_take(struct gpf_text *text)
{
	gpf_text_append(text, "", 1);
	text->length = 0;
	return text->data;
}

bool rig_took_numbers(struct gpf_text *text, int first, int end)
{
	const char *at = rig_take(text);

	for (int i = first; i < end; i++) {
		char line[16];
		size_t length = (size_t)snprintf(line, sizeof(line), "%d\n", i);

		if (strncmp(at, line, length) != 0)
			return false;
		at += length;
	}
	return !*at;
}
