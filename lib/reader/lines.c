// SPDX-License-Identifier: MIT
/*
 * Holds unfinished lines back for deliver.c, until their newline comes. Such a line keeps the cursor
 * at its first record, so that the next reader can rebuild it if this one is killed. If that keeps
 * the ring full, the line comes "loose": the cursor moves on, and only this process has its start.
 */
#include <stdlib.h>
#include <string.h>

#include "reader/reader.h"

#define MIN_BUCKETS 64
#define SHORT_LINE 64
#define MAX_BYTES (128u << 20)
/* A line whose calls' values add up to more than this has none. */
#define MAX_VALUES (1u << 20)

struct gpf_partial {
	TAILQ_ENTRY(gpf_partial) link;
	struct gpf_partial *next; /* in its bucket */
	uint64_t hash;
	struct gpf_origin origin;
	uint64_t pos; /* the reader's position, calls and clock when the line began */
	uint64_t calls;
	uint64_t clock;
	bool loose;
	char *text; /* short_text, until it is too long for that */
	uint32_t length;
	uint32_t capacity;
	uint32_t names_size;
	bool has_values;
	struct gpf_text format, args; /* those of its calls, joined */
	char short_text[SHORT_LINE];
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

/* The products do not wait for each other, and the high bits depend on every number. */
static uint64_t hash_of(const struct gpf_origin *origin)
{
	static const uint64_t factors[GPF_AXES] = { 0xc2b2ae3d27d4eb4f, 0x165667b19e3779f9,
						    0x85ebca77c2b2ae63, 0x9e3779b97f4a7c15,
						    0x27d4eb2f165667c5, 0xd6e8feb86659fd93 };
	uint64_t hash = origin->launch * 0xbf58476d1ce4e5b9;

#pragma GCC unroll 6
	for (int axis = 0; axis < GPF_AXES; axis++)
		hash += origin->axes[axis] * factors[axis];
	return (hash ^ hash >> 32) * factors[0];
}

static struct gpf_partial **bucket_of(const struct gpf_lines *lines, uint64_t hash)
{
	return &lines->buckets[hash >> 40 & (lines->nbuckets - 1)];
}

/* The thread's line, or NULL. */
static struct gpf_partial *find(const struct gpf_lines *lines, const struct gpf_origin *origin)
{
	struct gpf_partial *partial;
	uint64_t hash;

	if (!lines->count)
		return NULL;
	hash = hash_of(origin);
	partial = *bucket_of(lines, hash);
	while (partial && (partial->hash != hash || !same_thread(&partial->origin, origin)))
		partial = partial->next;
	return partial;
}

static void put_in_bucket(struct gpf_lines *lines, struct gpf_partial *partial)
{
	struct gpf_partial **bucket = bucket_of(lines, partial->hash);

	partial->next = *bucket;
	*bucket = partial;
}

static size_t footprint(const struct gpf_partial *partial)
{
	return sizeof(*partial) + partial->names_size + partial->length + partial->format.length +
	       partial->args.length;
}

static void move_pin(struct gpf_lines *lines)
{
	do
		lines->pin = TAILQ_NEXT(lines->pin, link);
	while (lines->pin && lines->pin->loose);
}

static void discard(struct gpf_lines *lines, struct gpf_partial *partial)
{
	struct gpf_partial **link = bucket_of(lines, partial->hash);

	if (partial == lines->pin)
		move_pin(lines);
	lines->loose -= partial->loose;
	lines->count--;
	while (*link != partial)
		link = &(*link)->next;
	*link = partial->next;
	TAILQ_REMOVE(&lines->queue, partial, link);
	lines->bytes -= footprint(partial);
	if (partial->text != partial->short_text)
		free(partial->text);
	free(partial->format.data);
	free(partial->args.data);
	free(partial);
}

static void finish(struct gpf_reader *reader, struct gpf_lines *lines, struct gpf_partial *partial,
		   bool unfinished, bool muted)
{
	struct gpf_line line = { partial->origin, partial->text, partial->length, false, { 0 } };

	if (partial->has_values)
		line.values =
			(struct gpf_json_call){ partial->format.data ?: "",
						partial->args.data ?: "", partial->format.length,
						partial->args.length };
	line.origin.unfinished = unfinished;
	if (!muted && lines == &reader->unfinished[GPF_ROWS])
		gpf_deliver_text(reader, line.text, line.length, line.origin.to_stderr);
	else if (!muted)
		gpf_deliver_line(reader, &line);
	discard(lines, partial);
}

static bool append(struct gpf_lines *lines, struct gpf_partial *partial, const char *text,
		   size_t length)
{
	size_t size = partial->length + length;

	if (size > partial->capacity) {
		bool is_short = partial->text == partial->short_text;
		char *grown;

		size += size / 8 + SHORT_LINE;
		grown = realloc(is_short ? NULL : partial->text, size);
		if (!grown)
			return false;
		partial->text = is_short ? memcpy(grown, partial->text, SHORT_LINE) : grown;
		partial->capacity = (uint32_t)size;
	}
	memcpy(partial->text + partial->length, text, length);
	partial->length += (uint32_t)length;
	lines->bytes += length;
	return true;
}

static void join_values(struct gpf_lines *lines, struct gpf_partial *partial,
			const struct gpf_json_call *values)
{
	struct gpf_text *format = &partial->format, *args = &partial->args;
	size_t before = format->length + args->length;

	if (!partial->has_values)
		return;
	partial->has_values = values->format && before < MAX_VALUES &&
			      !gpf_text_append(format, values->format, values->format_length) &&
			      !gpf_text_append(args, ",", args->length && values->args_length) &&
			      !gpf_text_append(args, values->args, values->args_length);
	lines->bytes += format->length + args->length - before;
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
	TAILQ_FOREACH(partial, &lines->queue, link)
		put_in_bucket(lines, partial);
	return true;
}

static bool begin(struct gpf_reader *reader, struct gpf_lines *lines, const struct gpf_line *line)
{
	const struct gpf_origin *origin = &line->origin;
	size_t size = origin->names_last ? 0 : strlen(origin->file) + strlen(origin->kernel) + 2;
	struct gpf_partial *partial;

	if (!make_room(lines))
		return false;
	/* Not calloc(), which glibc does not serve from the thread's cache. */
	partial = malloc(sizeof(*partial) + size);
	if (!partial)
		return false;
	partial->origin = *origin;
	partial->hash = hash_of(origin);
	partial->text = partial->short_text;
	partial->length = 0;
	partial->capacity = SHORT_LINE;
	partial->names_size = (uint32_t)size;
	partial->has_values = true;
	partial->format = partial->args = (struct gpf_text){ 0 };
	if (size) {
		char *kernel = stpcpy(partial->names, origin->file) + 1;

		partial->origin.file = partial->names;
		partial->origin.kernel = memcpy(kernel, origin->kernel, strlen(origin->kernel) + 1);
	}
	partial->pos = reader->read;
	partial->calls = reader->calls;
	partial->clock = reader->clock;
	/* The next reader would not read a record from behind a gap again. */
	partial->loose = origin->pos != reader->read;
	lines->loose += partial->loose;
	if (!lines->pin && !partial->loose)
		lines->pin = partial;
	put_in_bucket(lines, partial);
	TAILQ_INSERT_TAIL(&lines->queue, partial, link);
	lines->count++;
	lines->bytes += footprint(partial);
	join_values(lines, partial, &line->values);
	if (append(lines, partial, line->text, line->length))
		return true;
	discard(lines, partial);
	return false;
}

/* What an event interrupts comes before it: its thread's line, or every line for a fault. */
static void interrupt(struct gpf_reader *reader, const struct gpf_origin *origin, bool muted)
{
	struct gpf_lines *lines = &reader->unfinished[GPF_LINES];
	struct gpf_partial *partial;

	while (!TAILQ_EMPTY(&lines->queue)) {
		partial = origin->event == GPF_EVENT_FAULT ? TAILQ_FIRST(&lines->queue) :
							     find(lines, origin);
		if (!partial)
			return;
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): TAILQ_REMOVE() has moved the head on */
		finish(reader, lines, partial, true, muted);
	}
}

bool gpf_lines_has(const struct gpf_reader *reader, const struct gpf_origin *origin)
{
	return find(&reader->unfinished[GPF_LINES], origin);
}

void gpf_lines_add(struct gpf_reader *reader, const struct gpf_line *call, bool muted)
{
	struct gpf_lines *lines = &reader->unfinished[GPF_LINES];
	const char *text = call->text, *end = text + call->length;
	const struct gpf_origin *origin = &call->origin;
	/* A driver's call is a line of its own, with or without a newline. */
	bool whole = gpf_is_from_driver(origin);
	struct gpf_partial *partial;

	if (origin->event)
		interrupt(reader, origin, muted);
	partial = whole ? NULL : find(lines, origin);
	for (uint32_t part = 0; text < end; partial = NULL) {
		const char *newline = memchr(text, '\n', (size_t)(end - text));
		struct gpf_line line = *call;

		if (text != call->text && !gpf_values_repeat(&line.values))
			line.values.format = NULL;
		line.text = text;
		line.length = (size_t)((newline ?: end) - text);
		line.origin.part = part;
		line.origin.unfinished = !newline && !origin->event && !whole;
		text = newline ? newline + 1 : end;
		if (partial && append(lines, partial, line.text, line.length)) {
			join_values(lines, partial, &line.values);
			if (newline || partial->length >= GPF_MAX_TEXT)
				finish(reader, lines, partial, !newline, muted);
			continue;
		}
		/* Without memory, pieces go out as they are. */
		if (partial)
			finish(reader, lines, partial, true, muted);
		if ((!line.origin.unfinished || !begin(reader, lines, &line)) && !muted)
			gpf_deliver_line(reader, &line);
		part++;
	}
	while (lines->bytes > MAX_BYTES) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): TAILQ_REMOVE() has moved the head on */
		finish(reader, lines, TAILQ_FIRST(&lines->queue), true, muted);
	}
}

/*
 * A row is the end of a writer's text, after its last newline. Holding it keeps other output from
 * landing inside it. A GPU is one writer, so its calls keep the order that its own printf gives
 * them. On a CPU device each of the runtime's threads is one, as each has a buffer natively.
 */
static struct gpf_origin row_origin(uint64_t pos, uint32_t writer, bool to_stderr)
{
	return (struct gpf_origin){ .pos = pos,
				    .launch = writer,
				    .kernel = "",
				    .to_stderr = to_stderr,
				    .names_last = true };
}

bool gpf_rows_has(const struct gpf_reader *reader, uint32_t writer, bool to_stderr)
{
	struct gpf_origin origin = row_origin(0, writer, to_stderr);

	return find(&reader->unfinished[GPF_ROWS], &origin);
}

void gpf_rows_add(struct gpf_reader *reader, uint64_t pos, uint32_t writer, bool to_stderr,
		  const char *text, size_t length, bool muted)
{
	const char *newline = memrchr(text, '\n', length), *rest = newline ? newline + 1 : text;
	struct gpf_line tail = { row_origin(pos, writer, to_stderr),
				 rest,
				 (size_t)(text + length - rest),
				 false,
				 { 0 } };
	struct gpf_lines *rows = &reader->unfinished[GPF_ROWS];
	struct gpf_partial *row = find(rows, &tail.origin);

	if (row && !newline && row->length + length <= GPF_MAX_TEXT &&
	    append(rows, row, text, length))
		return;
	if (row)
		finish(reader, rows, row, true, muted);
	/* Without memory, the tail goes out as it is. */
	if (tail.length && rows->bytes < MAX_BYTES && begin(reader, rows, &tail))
		length -= tail.length;
	if (!muted)
		gpf_deliver_text(reader, text, length, to_stderr);
}

bool gpf_rows_end(struct gpf_reader *reader, uint32_t mask, bool muted)
{
	struct gpf_lines *rows = &reader->unfinished[GPF_ROWS];
	size_t before = rows->count;

	for (struct gpf_partial *row = TAILQ_FIRST(&rows->queue), *next; row; row = next) {
		next = TAILQ_NEXT(row, link);
		if (!mask || row->origin.launch & mask)
			finish(reader, rows, row, true, muted);
	}
	return rows->count != before;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define for_each_table(lines, reader)                                       \
	for (typeof(&(reader)->unfinished[0]) lines = (reader)->unfinished; \
	     lines < (reader)->unfinished + GPF_TABLES; lines++)
/* NOLINTEND(bugprone-macro-parentheses) */

bool gpf_lines_pending(const struct gpf_reader *reader)
{
	return reader->unfinished[GPF_LINES].count || reader->unfinished[GPF_ROWS].count;
}

uint64_t gpf_lines_loose(const struct gpf_reader *reader)
{
	/* One line may be in both tables, and must be counted once. */
	return gpf_clamp(reader->unfinished[GPF_LINES].loose, reader->unfinished[GPF_ROWS].loose,
			 UINT64_MAX);
}

bool gpf_lines_force(struct gpf_reader *reader, uint64_t pos, uint64_t clock)
{
	struct gpf_partial *oldest;
	bool any = false;

	for_each_table(lines, reader)
	{
		while ((oldest = TAILQ_FIRST(&lines->queue)) && oldest->pos <= pos &&
		       oldest->clock < clock) {
			finish(reader, lines, oldest, true, false);
			any = true;
		}
	}
	return any;
}

bool gpf_lines_loosen(struct gpf_reader *reader, uint64_t pos)
{
	bool any = false;

	for_each_table(lines, reader)
	{
		for (; lines->pin && lines->pin->pos < pos; move_pin(lines)) {
			any = lines->pin->loose = true;
			lines->loose++;
		}
	}
	return any;
}

struct gpf_mark gpf_lines_mark(const struct gpf_reader *reader)
{
	struct gpf_mark mark = { .pos = reader->read, .calls = reader->calls };

	for_each_table(lines, reader) if (lines->pin && lines->pin->pos < mark.pos) mark =
		(struct gpf_mark){ .pos = lines->pin->pos, .calls = lines->pin->calls };
	return mark;
}

void gpf_lines_free(struct gpf_reader *reader)
{
	for_each_table(lines, reader)
	{
		for (struct gpf_partial *partial = TAILQ_FIRST(&lines->queue), *next; partial;
		     partial = next) {
			next = TAILQ_NEXT(partial, link);
			discard(lines, partial);
		}
		free(lines->buckets);
	}
}
