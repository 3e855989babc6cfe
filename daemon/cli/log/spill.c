// SPDX-License-Identifier: MIT
/*
 * Only this process reads the file, so pointers to rings and names are stored as they are.
 * Neighbouring lines differ little: each is stored as the words of its structure that differ from
 * those of the line before, followed by its own strings.
 */
#include <fcntl.h>
#include <stdlib.h>

#include "cli/log/spill.h"

#define WRITE_SIZE (64u << 10)
/* For the buffers of all batches together. */
#define READ_MEMORY (4u << 20)

/* A line's own strings are its last members. */
#define WORDS (offsetof(struct gpf_log_line, own) / sizeof(uint64_t))

struct header {
	uint32_t size; /* of all that is stored for the line */
	uint32_t members; /* a bit for each word that follows, and then for each string */
};

_Static_assert(WORDS + GPF_OWN_STRINGS <= 32, "each has a bit");

static _Noreturn void fail(const struct gpf_spill *spill)
{
	gpf_warn("cannot keep lines in a temporary file in %s: %s; set TMPDIR to another folder",
		 spill->folder, strerror(errno));
	exit(EXIT_FAILURE);
}

/* /var/tmp comes before /tmp, which is often kept in memory. */
static void create(struct gpf_spill *spill)
{
	gpf_scoped char *path = NULL;

	spill->folder = getenv("TMPDIR");
	if (!spill->folder || !*spill->folder)
		spill->folder = access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
	path = gpf_sprintf("%s/gpuprintf-XXXXXX", spill->folder);
	spill->fd = mkostemp(path, O_CLOEXEC);
	if (spill->fd < 0)
		fail(spill);
	unlink(path);
}

static void write_pending(struct gpf_spill *spill)
{
	struct gpf_text *pending = &spill->pending;

	if (!spill->folder)
		create(spill);
	for (size_t at = 0; at < pending->length;) {
		ssize_t done = write(spill->fd, pending->data + at, pending->length - at);

		if (done < 0)
			fail(spill);
		at += (size_t)done;
	}
	spill->size += pending->length;
	pending->length = 0;
}

void gpf_spill_add(struct gpf_spill *spill, const struct gpf_log_line *line)
{
	char *start = gpf_make_room(&spill->pending, sizeof(struct header) + gpf_line_size(line));
	char *out = start + sizeof(struct header);
	struct header header = { 0 };

#pragma GCC unroll 32
	for (size_t i = 0; i < WORDS; i++) {
		const char *word = (const char *)line + 8 * i;
		bool differs = memcmp(word, (char *)&spill->previous + 8 * i, 8) != 0;

		memcpy(out, word, 8);
		out += 8 * differs;
		header.members |= (uint32_t)differs << i;
	}
	for (size_t i = 0; i < GPF_OWN_STRINGS; i++) {
		if (line->own[i]) {
			out = stpcpy(out, line->own[i]) + 1;
			header.members |= 1u << (WORDS + i);
		}
	}
	header.size = (uint32_t)(out - start);
	memcpy(start, &header, sizeof(header));
	spill->previous = *line;
	spill->pending.length += header.size;
	if (spill->pending.length >= WRITE_SIZE)
		write_pending(spill);
}

void gpf_spill_end_batch(struct gpf_spill *spill)
{
	write_pending(spill);
	gpf_grow(&spill->ends, spill->batches, sizeof(*spill->ends));
	spill->ends[spill->batches++] = spill->size;
	memset(&spill->previous, 0, sizeof(spill->previous));
}

void gpf_spill_clear(struct gpf_spill *spill)
{
	if (!spill->folder)
		return;
	close(spill->fd);
	free(spill->ends);
	free(spill->pending.data);
	*spill = (struct gpf_spill){ 0 };
}

struct gpf_spill_reader gpf_spill_read(const struct gpf_spill *spill, size_t batch)
{
	return (struct gpf_spill_reader){
		.spill = spill,
		.offset = batch ? spill->ends[batch - 1] : 0,
		.end = spill->ends[batch],
		.read_size = gpf_clamp(READ_MEMORY / spill->batches, 4096, WRITE_SIZE),
	};
}

/* Returns the next @size bytes, and leaves them to be taken. */
static const char *peek(struct gpf_spill_reader *reader, size_t size)
{
	struct gpf_text *buffer = &reader->buffer;
	size_t left = buffer->length - reader->at, more;

	if (left >= size)
		return buffer->data + reader->at;
	if (left)
		memmove(buffer->data, buffer->data + reader->at, left);
	buffer->length = left;
	reader->at = 0;
	more = gpf_clamp(size + reader->read_size, 0, reader->end - reader->offset);
	errno = EIO;
	if (pread(reader->spill->fd, gpf_make_room(buffer, more), more, (off_t)reader->offset) !=
	    (ssize_t)more)
		fail(reader->spill);
	buffer->length += more;
	reader->offset += more;
	return buffer->data;
}

bool gpf_spill_next(struct gpf_spill_reader *reader)
{
	struct gpf_log_line *line = &reader->line;
	struct header header;
	const char *at;

	if (reader->at == reader->buffer.length && reader->offset == reader->end)
		return false;
	memcpy(&header, peek(reader, sizeof(header)), sizeof(header));
	at = peek(reader, header.size) + sizeof(header);
	reader->at += header.size;
	for (uint32_t words = header.members & ((1u << WORDS) - 1); words; words &= words - 1) {
		memcpy((char *)line + 8 * __builtin_ctz(words), at, 8);
		at += 8;
	}
	for (uint32_t i = 0, strings = header.members >> WORDS; i < GPF_OWN_STRINGS; i++) {
		line->own[i] = strings >> i & 1 ? at : NULL;
		if (line->own[i] && strings >> i > 1)
			at += strlen(at) + 1;
	}
	return true;
}
