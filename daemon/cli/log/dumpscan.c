// SPDX-License-Identifier: MIT
/* <gpuprintf/dump.h> has the format. Nothing in the input is trusted. */
#include <stdlib.h>

#include "cli/log/dumpscan.h"
#include "cli/log/line.h"

#define MAGIC_SIZE (sizeof(GPF_DUMP_MAGIC) - 1)
#define MARK_SIZE (sizeof(GPF_DUMP_TEXT) - 1)
#define HEX_LINE (MARK_SIZE + 2 * (size_t)GPF_DUMP_TEXT_BYTES)
/* GPF_DUMP_MAGIC, as the first line of a dump in text has it. */
#define HEX_START GPF_DUMP_TEXT "894750464c4f470a"

/* The size of a dump whose header does not give a usable one. */
#define UNKNOWN_SIZE UINT64_MAX

/*
 * Finds the start of another dump within this one. Any user can put the magic into a task's name or
 * a line's text, and padding then completes the version. But padding cannot make the header's size.
 */
static const char *find_next_dump(const char *bytes, size_t size)
{
	static const char start[] = GPF_DUMP_MAGIC "\1\0\0";
	_Static_assert(GPF_DUMP_VERSION == 1, "start[] has the version");
	const char *end = bytes + size;

	for (; (bytes = memmem(bytes, (size_t)(end - bytes), start, sizeof(start))); bytes++) {
		const char *header_size = bytes + sizeof(start);

		if (end - header_size >= 2 && (header_size[0] || header_size[1]))
			return bytes;
	}
	return NULL;
}

static size_t waiting(const struct gpf_scan_queue *queue)
{
	return queue->text.length - queue->at;
}

static const char *front(const struct gpf_scan_queue *queue)
{
	return queue->text.data ? queue->text.data + queue->at : "";
}

/* Returns where @size more bytes go. */
static char *extend(struct gpf_scan_queue *queue, size_t size)
{
	if (queue->at > waiting(queue)) {
		queue->text.length = waiting(queue);
		memmove(queue->text.data, front(queue), queue->text.length);
		queue->at = 0;
	}
	return gpf_make_room(&queue->text, size + 1);
}

void gpf_dumpscan_feed(struct gpf_dump_scanner *scanner, const void *bytes, size_t size)
{
	memcpy(extend(&scanner->input, size), bytes, size);
	scanner->input.text.length += size;
}

void gpf_dumpscan_clear(struct gpf_dump_scanner *scanner)
{
	free(scanner->input.text.data);
	free(scanner->decoded.text.data);
	*scanner = (struct gpf_dump_scanner){ 0 };
}

static int digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

size_t gpf_from_hex(char *out, const char *text, size_t most)
{
	size_t size = 0;

	for (; size < most && digit(text[0]) >= 0 && digit(text[1]) >= 0; text += 2)
		out[size++] = (char)(digit(text[0]) * 16 + digit(text[1]));
	return size;
}

/* Drops the input, but for an end that may be the start of what is looked for. */
static void keep_end(struct gpf_scan_queue *input)
{
	input->at = input->text.length - gpf_clamp(waiting(input), 0, sizeof(HEX_START));
}

bool gpf_dumpscan_finds_dump(struct gpf_dump_scanner *scanner)
{
	struct gpf_scan_queue *input = &scanner->input;
	const char *at = front(input), *binary, *hex;

	if (scanner->place != GPF_SCAN_OUTSIDE)
		return true;
	binary = memmem(at, waiting(input), GPF_DUMP_MAGIC, MAGIC_SIZE);
	hex = memmem(at, binary ? (size_t)(binary - at) : waiting(input), HEX_START,
		     strlen(HEX_START));
	if (!binary && !hex) {
		keep_end(input);
		return false;
	}
	input->at += (size_t)((hex ?: binary) - at);
	scanner->place = GPF_SCAN_AT_HEADER;
	scanner->is_hex = hex;
	scanner->had_hex = scanner->starved = scanner->astray = false;
	scanner->decoded.at = scanner->decoded.text.length = 0;
	scanner->offset = scanner->damaged = 0;
	return true;
}

/* Other lines may stand between a dump's, as they do in the kernel's log. */
static bool decode_line(struct gpf_dump_scanner *scanner)
{
	struct gpf_scan_queue *input = &scanner->input;
	const char *line = memmem(front(input), waiting(input), GPF_DUMP_TEXT, MARK_SIZE);
	char *out = extend(&scanner->decoded, GPF_DUMP_TEXT_BYTES);
	size_t size;

	if (!line) {
		keep_end(input);
		return false;
	}
	input->at += (size_t)(line - front(input));
	if (waiting(input) < HEX_LINE && !scanner->ended && !memchr(line, '\n', waiting(input)))
		return false;
	size = gpf_from_hex(out, line + MARK_SIZE,
			    (gpf_clamp(waiting(input), 0, HEX_LINE) - MARK_SIZE) / 2);
	if (scanner->had_hex && find_next_dump(out, size) == out) {
		scanner->starved = true;
		return false;
	}
	scanner->had_hex = true;
	scanner->decoded.text.length += size;
	input->at += MARK_SIZE + 2 * size;
	return true;
}

static struct gpf_scan_queue *dump_bytes(struct gpf_dump_scanner *scanner)
{
	return scanner->is_hex ? &scanner->decoded : &scanner->input;
}

/* The dump's next @size bytes, which stay to be taken; or NULL. */
static const char *peek(struct gpf_dump_scanner *scanner, size_t size)
{
	struct gpf_scan_queue *bytes = dump_bytes(scanner);

	while (scanner->is_hex && waiting(bytes) < size && decode_line(scanner))
		;
	if (waiting(bytes) >= size)
		return front(bytes);
	scanner->starved |= scanner->ended;
	return NULL;
}

static void take(struct gpf_dump_scanner *scanner, size_t size)
{
	dump_bytes(scanner)->at += size;
	scanner->offset += size;
}

#define EXPLAIN(scanner, ...) snprintf((scanner)->problem, sizeof((scanner)->problem), __VA_ARGS__)
#define TERMINATE(array) ((array)[sizeof(array) - 1] = '\0')

static enum gpf_scan_status refuse(struct gpf_dump_scanner *scanner)
{
	if (!scanner->is_hex)
		take(scanner, MAGIC_SIZE);
	scanner->place = GPF_SCAN_OUTSIDE;
	return GPF_SCAN_REFUSED;
}

/* How far find_next_dump() reads past the first byte of a start. */
#define OVERHANG (offsetof(struct gpf_dump, header_size) + 1)

/* Whether a search of @size bytes must wait, so that where a read happens to end changes nothing. */
static bool awaits(const struct gpf_dump_scanner *scanner, size_t size)
{
	return !scanner->is_hex && !scanner->ended && waiting(&scanner->input) < size;
}

static enum gpf_scan_status take_header(struct gpf_dump_scanner *scanner)
{
	struct gpf_dump *header = &scanner->header;
	const char *bytes = peek(scanner, offsetof(struct gpf_dump, header_size));
	size_t size;

	if (bytes) {
		memcpy(header, bytes, offsetof(struct gpf_dump, header_size));
		if (header->version != GPF_DUMP_VERSION) {
			EXPLAIN(scanner,
				"a dump has version %u, and this gpuprintf reads only version %u; %s",
				header->version, GPF_DUMP_VERSION,
				header->version ? "use a newer release" : "it is damaged");
			return refuse(scanner);
		}
		bytes = peek(scanner, sizeof(*header));
	}
	if (bytes ? awaits(scanner, sizeof(*header) + OVERHANG) : !scanner->starved)
		return GPF_SCAN_MORE;
	size = gpf_clamp(waiting(&scanner->input), 0, sizeof(*header) + OVERHANG);
	if (!bytes || (!scanner->is_hex && find_next_dump(bytes + 1, size - 1))) {
		EXPLAIN(scanner, "a dump is cut short in its header");
		return refuse(scanner);
	}
	memcpy(header, bytes, sizeof(*header));
	take(scanner, sizeof(*header));
	TERMINATE(header->name);
	TERMINATE(header->kernel_subsystem);
	TERMINATE(header->kernel_device);
	TERMINATE(header->device);
	scanner->astray = header->header_size < sizeof(*header) || header->header_size % 8 ||
			  header->header_size > GPF_DUMP_MAX_RECORD ||
			  header->size < header->header_size || header->size % 8;
	if (scanner->astray) {
		header->header_size = sizeof(*header);
		header->size = UNKNOWN_SIZE;
	}
	scanner->place = GPF_SCAN_INSIDE;
	return GPF_SCAN_HEADER;
}

/* The dump's last @rest bytes are there, but are no whole entry. */
static enum gpf_scan_status finish(struct gpf_dump_scanner *scanner, size_t rest)
{
	const struct gpf_dump *header = &scanner->header;

	if (header->size == UNKNOWN_SIZE)
		EXPLAIN(scanner, "the dump's header is damaged");
	else if (scanner->offset < header->size)
		EXPLAIN(scanner, "the dump is cut short, after %ju of its %ju bytes",
			(uintmax_t)(scanner->offset + rest), (uintmax_t)header->size);
	else if (scanner->damaged)
		EXPLAIN(scanner, "%ju of the dump's %ju bytes are damaged",
			(uintmax_t)scanner->damaged, (uintmax_t)header->size);
	else
		*scanner->problem = '\0';
	scanner->place = GPF_SCAN_OUTSIDE;
	return GPF_SCAN_DONE;
}

static enum gpf_scan_status lack_bytes(struct gpf_dump_scanner *scanner)
{
	return scanner->starved ? finish(scanner, waiting(dump_bytes(scanner))) : GPF_SCAN_MORE;
}

/* What every entry begins with. */
struct entry_start {
	struct gpf_dump_entry entry;
	struct gpf_record record;
};

/* A device's record may hold anything, but after damage only one that makes sense is believed. */
static bool is_entry(const struct gpf_dump_scanner *scanner, const struct entry_start *start)
{
	uint32_t size = start->entry.size;

	if (size < sizeof(start->record) || size > GPF_DUMP_MAX_RECORD ||
	    sizeof(start->entry) + GPF_ALIGN8(size) > scanner->header.size - scanner->offset)
		return false;
	if (start->record.type == GPF_RECORD_CALL && start->record.site == GPF_SITE_INLINE)
		return !start->entry.reserved;
	return !scanner->astray && !start->entry.reserved &&
	       start->entry.number < scanner->header.calls;
}

/*
 * Files that were joined can have a whole dump after one that was cut. This finds its start in the
 * next @size bytes. The start may reach past them, unless another entry follows.
 */
static const char *find_join(const struct gpf_dump_scanner *scanner, size_t size)
{
	const char *bytes = front(&scanner->input);
	struct entry_start after;

	if (scanner->is_hex)
		return NULL;
	if (scanner->header.size - scanner->offset >= size + sizeof(after) &&
	    waiting(&scanner->input) >= size + sizeof(after)) {
		memcpy(&after, bytes + size, sizeof(after));
		size += is_entry(scanner, &after) ? 0 : OVERHANG;
	}
	return find_next_dump(bytes, size);
}

static enum gpf_scan_status take_entry(struct gpf_dump_scanner *scanner)
{
	const struct gpf_dump *header = &scanner->header;

	while (scanner->offset < header->size) {
		size_t size =
			gpf_clamp(header->size - scanner->offset, 0, sizeof(struct entry_start));
		bool in_header = scanner->offset < header->header_size;
		const char *bytes = peek(scanner, size), *next;
		struct entry_start start = { 0 };
		bool good;

		if (!bytes)
			return lack_bytes(scanner);
		memcpy(&start, bytes, size);
		good = !in_header && is_entry(scanner, &start);
		if (good) {
			size = sizeof(start.entry) + GPF_ALIGN8(start.entry.size);
			bytes = peek(scanner, size);
			if (!bytes)
				return lack_bytes(scanner);
		}
		if (awaits(scanner,
			   gpf_clamp(header->size - scanner->offset, 0, size + sizeof(start))))
			return GPF_SCAN_MORE;
		next = find_join(scanner, size);
		if (next)
			return finish(scanner, (size_t)(next - bytes));
		take(scanner, good ? size : 1);
		if (in_header)
			continue;
		scanner->astray = !good;
		scanner->damaged += !good;
		if (good) {
			scanner->entry = start.entry;
			scanner->record = bytes + sizeof(start.entry);
			return GPF_SCAN_RECORD;
		}
	}
	return finish(scanner, 0);
}

enum gpf_scan_status gpf_dumpscan_next(struct gpf_dump_scanner *scanner)
{
	if (!gpf_dumpscan_finds_dump(scanner))
		return scanner->ended ? GPF_SCAN_END : GPF_SCAN_MORE;
	return scanner->place == GPF_SCAN_AT_HEADER ? take_header(scanner) : take_entry(scanner);
}
