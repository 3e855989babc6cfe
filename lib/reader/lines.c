// SPDX-License-Identifier: MIT
/*
 * Joins each thread's calls into lines. An unfinished line holds the cursor at
 * its first record, so a reader that is killed loses none of it. If that keeps
 * the ring full, the line comes loose and waits in this process alone.
 */
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/hash.h>

#include "reader/reader.h"

#define MIN_BUCKETS 64
#define MAX_BYTES (128u << 20)

struct gpf_partial {
	TAILQ_ENTRY(gpf_partial) link;
	struct gpf_partial *next; /* in its bucket */
	struct gpf_origin origin;
	uint64_t pos; /* the reader's position, calls and clock when the line began */
	uint64_t calls;
	uint64_t clock;
	bool loose;
	char *text;
	size_t length;
	size_t names_size;
	char names[]; /* copies of the file and the kernel, unless those last */
};

/* Where a device gives no launch, only the name tells the threads of two kernels apart. */
static bool same_thread(const struct gpf_origin *a, const struct gpf_origin *b)
{
	return !memcmp(a->thread, b->thread, sizeof(a->thread)) &&
	       !memcmp(a->block, b->block, sizeof(a->block)) && a->launch == b->launch &&
	       a->to_stderr == b->to_stderr &&
	       (a->kernel == b->kernel || !strcmp(a->kernel, b->kernel));
}

/* The link that points at the thread's line, or at NULL. */
static struct gpf_partial **find(const struct gpf_lines *lines, const struct gpf_origin *origin)
{
	uint64_t hash = gpf_hash_add(GPF_HASH_START, origin->launch);
	struct gpf_partial **link;

	for (int axis = 0; axis < 3; axis++)
		hash = gpf_hash_add(gpf_hash_add(hash, origin->block[axis]), origin->thread[axis]);
	link = &lines->buckets[(hash * 0x9e3779b97f4a7c15ull >> 40) & (lines->nbuckets - 1)];
	while (*link && !same_thread(&(*link)->origin, origin))
		link = &(*link)->next;
	return link;
}

static size_t footprint(const struct gpf_partial *partial)
{
	return sizeof(*partial) + partial->names_size + partial->length;
}

static void move_pin(struct gpf_lines *lines)
{
	do
		lines->pin = TAILQ_NEXT(lines->pin, link);
	while (lines->pin && lines->pin->loose);
}

static void discard(struct gpf_lines *lines, struct gpf_partial *partial)
{
	if (partial == lines->pin)
		move_pin(lines);
	lines->loose -= partial->loose;
	lines->count--;
	*find(lines, &partial->origin) = partial->next;
	TAILQ_REMOVE(&lines->queue, partial, link);
	lines->bytes -= footprint(partial);
	free(partial->text);
	free(partial);
}

static void finish(struct gpf_reader *reader, struct gpf_partial *partial, bool unfinished,
		   bool muted)
{
	struct gpf_line line = { partial->origin, partial->text, partial->length };

	line.origin.unfinished = unfinished;
	if (!muted)
		gpf_deliver_line(reader, &line);
	discard(&reader->lines, partial);
}

static bool append(struct gpf_lines *lines, struct gpf_partial *partial, const char *text,
		   size_t length)
{
	char *grown = realloc(partial->text, partial->length + length + 1);

	if (!grown)
		return false;
	memcpy(grown + partial->length, text, length);
	partial->text = grown;
	partial->length += length;
	lines->bytes += length;
	return true;
}

/* Every thread of a large GPU may be in mid-line, but a worker may also have a thousand rings. */
static bool make_room(struct gpf_lines *lines)
{
	size_t size = lines->nbuckets ? 4 * lines->nbuckets : MIN_BUCKETS;
	struct gpf_partial **buckets, *partial;

	if (lines->count < lines->nbuckets)
		return true;
	buckets = calloc(size, sizeof(struct gpf_partial *));
	if (!buckets)
		return false;
	free(lines->buckets);
	lines->buckets = buckets;
	lines->nbuckets = size;
	TAILQ_FOREACH(partial, &lines->queue, link) {
		partial->next = NULL;
		*find(lines, &partial->origin) = partial;
	}
	return true;
}

static bool begin(struct gpf_reader *reader, const struct gpf_line *line)
{
	const struct gpf_origin *origin = &line->origin;
	size_t size = origin->names_last ? 0 : strlen(origin->file) + strlen(origin->kernel) + 2;
	struct gpf_lines *lines = &reader->lines;
	struct gpf_partial *partial;

	if (!make_room(lines))
		return false;
	partial = calloc(1, sizeof(*partial) + size);
	if (!partial)
		return false;
	partial->origin = *origin;
	partial->names_size = size;
	if (size) {
		char *kernel = stpcpy(partial->names, origin->file) + 1;

		partial->origin.file = partial->names;
		partial->origin.kernel = memcpy(kernel, origin->kernel, strlen(origin->kernel) + 1);
	}
	partial->pos = reader->read;
	partial->calls = reader->calls;
	partial->clock = reader->clock;
	/* A successor would not read a record from behind a gap again. */
	partial->loose = origin->pos != reader->read;
	lines->loose += partial->loose;
	if (!lines->pin && !partial->loose)
		lines->pin = partial;
	*find(lines, origin) = partial;
	TAILQ_INSERT_TAIL(&lines->queue, partial, link);
	lines->count++;
	lines->bytes += footprint(partial);
	if (append(lines, partial, line->text, line->length))
		return true;
	discard(lines, partial);
	return false;
}

/* What an event interrupts comes before it: its thread's line, or every line for a fault. */
static void interrupt(struct gpf_reader *reader, const struct gpf_origin *origin, bool muted)
{
	struct gpf_lines *lines = &reader->lines;
	struct gpf_partial *partial;

	while (!TAILQ_EMPTY(&lines->queue)) {
		partial = origin->event == GPF_EVENT_FAULT ? TAILQ_FIRST(&lines->queue) :
							     *find(lines, origin);
		if (!partial)
			return;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): TAILQ_REMOVE() has moved the head on */
		finish(reader, partial, true, muted);
	}
}

void gpf_lines_add(struct gpf_reader *reader, struct gpf_origin *origin, const char *text,
		   size_t length, bool muted)
{
	struct gpf_lines *lines = &reader->lines;
	const char *end = text + length;
	struct gpf_partial *partial;

	if (origin->event)
		interrupt(reader, origin, muted);
	partial = TAILQ_EMPTY(&lines->queue) ? NULL : *find(lines, origin);
	for (origin->part = 0; text < end; partial = NULL) {
		const char *newline = memchr(text, '\n', (size_t)(end - text));
		struct gpf_line line = { *origin, text,
					 (size_t)((newline ? newline : end) - text) };

		line.origin.unfinished = !newline && !origin->event;
		text = newline ? newline + 1 : end;
		if (partial && append(lines, partial, line.text, line.length)) {
			if (newline || partial->length >= GPF_MAX_TEXT)
				finish(reader, partial, !newline, muted);
			continue;
		}
		/* Without memory, pieces go out as they are. */
		if (partial)
			finish(reader, partial, true, muted);
		if ((!line.origin.unfinished || !begin(reader, &line)) && !muted)
			gpf_deliver_line(reader, &line);
		origin->part++;
	}
	while (lines->bytes > MAX_BYTES) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): TAILQ_REMOVE() has moved the head on */
		finish(reader, TAILQ_FIRST(&lines->queue), true, muted);
	}
}

bool gpf_lines_force(struct gpf_reader *reader, uint64_t pos, uint64_t clock)
{
	struct gpf_partial *oldest;
	bool any = false;

	while ((oldest = TAILQ_FIRST(&reader->lines.queue)) && oldest->pos <= pos &&
	       oldest->clock < clock) {
		finish(reader, oldest, true, false);
		any = true;
	}
	return any;
}

bool gpf_lines_loosen(struct gpf_lines *lines, uint64_t pos)
{
	uint64_t before = lines->loose;

	for (; lines->pin && lines->pin->pos < pos; move_pin(lines)) {
		lines->pin->loose = true;
		lines->loose++;
	}
	return lines->loose != before;
}

struct gpf_mark gpf_lines_mark(const struct gpf_reader *reader)
{
	const struct gpf_partial *oldest = reader->lines.pin;

	if (oldest)
		return (struct gpf_mark){ .pos = oldest->pos, .calls = oldest->calls };
	return (struct gpf_mark){ .pos = reader->read, .calls = reader->calls };
}

void gpf_lines_free(struct gpf_lines *lines)
{
	for (struct gpf_partial *partial = TAILQ_FIRST(&lines->queue), *next; partial;
	     partial = next) {
		next = TAILQ_NEXT(partial, link);
		discard(lines, partial);
	}
	free(lines->buckets);
}
