// SPDX-License-Identifier: MIT
/* Queues the text of the sinks in text.c, and writes it to a descriptor. */
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/fd.h"
#include "base/util.h"
#include "reader/output.h"

#define QUEUE_LIMIT (256u << 10)
/* Text this long is worth a write of its own, which saves copying it. */
#define DIRECT_SIZE (16u << 10)
/* A terminal takes a write a little at a time, and a kill in the middle repeats all of it. */
#define TERMINAL_PIECE 512u
/* After Ctrl-C a terminal still gets this much, so that a hung kernel's last lines show. */
#define AFTER_INTERRUPT (8u << 10)

struct gpf_client *gpf_client;
struct gpf_output gpf_outputs[GPF_OUTPUTS];

bool gpf_may_write_again(int fd, bool interruptible)
{
	if (errno != EAGAIN)
		return errno == EINTR && !interruptible;
	/* The descriptor is non-blocking, but the line must still arrive. */
	return syscall(SYS_ppoll, &(struct pollfd){ fd, POLLOUT, 0 }, 1, NULL, NULL, 0) >= 0 ||
	       errno == EINTR;
}

size_t gpf_whole_lines(const char *text, size_t length, size_t limit)
{
	const char *end;

	if (length <= limit)
		return length;
	end = memrchr(text, '\n', limit) ?: memchr(text + limit, '\n', length - limit);
	return end ? (size_t)(end + 1 - text) : length;
}

/* Is the byte at @at of @line in its time? A line with no clock is dated anew by each reader. */
static bool is_in_time(const struct gpf_output *output, const char *line, size_t at)
{
	static const char key[] = "\"time\":";

	if (output->index < GPF_STREAMS || !gpf_client->files[output->index - GPF_STREAMS].json)
		return gpf_client->flags & GPF_LOCAL_PREFIX && at < strlen("[12:00:01.000123");
	while (at && isdigit((unsigned char)line[at - 1]))
		at--;
	return at >= strlen(key) && !memcmp(line + at - strlen(key), key, strlen(key));
}

/* How much of @text is in the file at @offset: whole lines, or all up to the file's end. */
static size_t find_in_file(const struct gpf_output *output, int fd, uint64_t offset,
			   const char *text, size_t length)
{
	size_t same = 0, lines = 0;
	char path[32];
	FILE *file;
	int byte = 0;

	/* @fd itself is open only for writing. */
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	file = fopen(path, "r");
	if (!file)
		return 0;
	if (!fseeko(file, (off_t)offset, SEEK_SET))
		while (same < length && ((byte = getc(file)) == (unsigned char)text[same] ||
					 (isdigit(byte) && isdigit((unsigned char)text[same]) &&
					  is_in_time(output, text + lines, same - lines))))
			if (text[same++] == '\n')
				lines = same;
	fclose(file);
	return same == length || byte == EOF ? same : lines;
}

/* In the guardian: how much of @text the program had written before it died. */
static size_t already_written(struct gpf_output *output, int fd, const char *text, size_t length)
{
	struct gpf_progress *resume = &output->resume;
	uint64_t start = output->resumed;

	if (!resume->batch || !output->batch || output->ring != resume->ring)
		return 0;
	output->resumed += length;
	/* A kill can come in the middle of a write to a file, so only the file knows its fate. */
	if (resume->written < gpf_clamp(resume->attempted, 0, output->resumed)) {
		resume->written += find_in_file(output, fd, resume->origin + resume->written,
						text + (resume->written - start),
						gpf_clamp(resume->attempted, 0, output->resumed) -
							resume->written);
		if (resume->written < output->resumed)
			resume->attempted = 0;
	}
	return gpf_clamp(resume->written, start, output->resumed) - start;
}

/* In the guardian: does the file end with half a line that the next text will not complete? */
static bool was_left_torn(const struct gpf_output *output, int fd, uint64_t size)
{
	const struct gpf_progress *resume = &output->resume;

	return output->cut.start < size && size < output->cut.end &&
	       !(resume->batch && resume->origin + resume->written == size) &&
	       !find_in_file(output, fd, size - 1, "\n", 1);
}

/*
 * Ctrl-C makes a terminal discard its queue, and the ring's backlog is a longer queue of the same
 * kind. A program that survives the first press keeps its lines, until a second.
 */
static bool is_interrupted(struct gpf_output *output, int fd, size_t length)
{
	static const char notice[] = "gpuprintf: Ctrl-C: the remaining lines are not shown here\n";
	uint32_t *shown = &gpf_client->since_interrupt;
	/* A flight recorder shows its lines only now, and the last are the ones that matter. */
	bool stops_at_first =
		gpf_acquire(&gpf_client->ending) && !(gpf_client->flags & GPF_LOCAL_RECORDER);

	if (gpf_acquire(&gpf_client->interrupts) < (stops_at_first ? 1 : 2))
		return false;
	if (gpf_acquire(shown) < AFTER_INTERRUPT) {
		__atomic_fetch_add(shown, length, __ATOMIC_RELAXED);
		return false;
	}
	if (__atomic_exchange_n(shown, UINT32_MAX, __ATOMIC_RELAXED) != UINT32_MAX) {
		gpf_write_all(fd, "\n", output->mid_line, false);
		gpf_write_all(fd, notice, strlen(notice), false);
		output->mid_line = false;
	}
	return true;
}

int gpf_output_put(struct gpf_output *output, int fd, const char *text, size_t length)
{
	struct gpf_progress unsaved = { 0 };
	struct gpf_progress *progress =
		output->batch ? &gpf_client->progress[output->index] : &unsaved;
	struct gpf_extent *extent = &gpf_client->progress[output->index].write;
	size_t done = already_written(output, fd, text, length), limit = SIZE_MAX;
	struct stat file;

	if (fstat(fd, &file))
		return -errno;
	if (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode))
		limit = PIPE_BUF; /* longer writes can mix with those of other processes */
	else if (S_ISCHR(file.st_mode) && isatty(fd))
		limit = TERMINAL_PIECE;
	if (done < length) {
		output->torn |= was_left_torn(output, fd, (uint64_t)file.st_size);
		output->cut.end = 0;
	}
	/* What comes after a full disk or a kill must not be joined to half of an earlier line. */
	if (output->torn && !gpf_write_all(fd, "\n", 1, false))
		return -errno;
	output->torn = false;
	if (S_ISREG(file.st_mode)) {
		gpf_release(&progress->origin, (uint64_t)file.st_size - progress->written);
		gpf_release(&progress->attempted, progress->written + length);
		gpf_release(&extent->start, (uint64_t)file.st_size);
		gpf_release(&extent->end, (uint64_t)file.st_size + length);
	}
	while (done < length) {
		size_t size = gpf_whole_lines(text + done, length - done, limit), written = size;

		if (limit != TERMINAL_PIECE || !is_interrupted(output, fd, size)) {
			written = gpf_write_all(fd, text + done, size, false);
			if (written)
				output->mid_line = text[done + written - 1] != '\n';
		}
		gpf_release(&progress->written, progress->written + written);
		gpf_release(&extent->end, 0);
		if (written < size) {
			output->torn = output->mid_line;
			return -errno;
		}
		done += size;
	}
	return 0;
}

void gpf_output_note(struct gpf_output *output, int error)
{
	/*
	 * A stream that is closed at either end is the program's business, as with printf. But a flight
	 * recorder has lines from long before the program closed it.
	 */
	bool is_expected =
		output->index < GPF_STREAMS &&
		(error == -EPIPE || (error == -EBADF && !(gpf_client->flags & GPF_LOCAL_RECORDER)));

	if (error && !output->failed && !is_expected)
		gpf_release(&output->unreported, error);
	output->failed |= error != 0;
}

void gpf_outputs_report(void)
{
	static const char *const streams[] = { "stdout", "stderr" };

	for (unsigned int i = 0; i < GPF_STREAMS + gpf_client->nfiles; i++) {
		int error = gpf_acquire(&gpf_outputs[i].unreported);

		if (error && __atomic_exchange_n(&gpf_outputs[i].unreported, 0, __ATOMIC_RELAXED))
			gpf_warn("cannot write to %s: %s; it is missing lines",
				 i < GPF_STREAMS ? streams[i] :
						   gpf_client->files[i - GPF_STREAMS].name,
				 strerror(-error));
	}
}

void gpf_output_flush(struct gpf_output *output)
{
	if (output->queue.length)
		gpf_output_note(output,
				output->write(output, output->queue.data, output->queue.length));
	output->queue.length = 0;
}

static void start_batch(struct gpf_output *output, uint64_t ring, uint64_t batch)
{
	struct gpf_progress *progress = &gpf_client->progress[output->index];

	gpf_output_flush(output);
	output->ring = ring;
	output->batch = batch;
	if (!batch)
		return;
	/* In this order, a kill never leaves one batch's counts under another's name. */
	gpf_release(&progress->batch, 0);
	gpf_release(&progress->written, 0);
	gpf_release(&progress->attempted, 0);
	gpf_release(&progress->ring, ring);
	gpf_release(&progress->batch, batch);
}

void gpf_output_add(struct gpf_output *output, const struct gpf_stream *stream, const char *text,
		    size_t length)
{
	bool ends_line = length && text[length - 1] == '\n';

	if (stream->batch != output->batch || (uintptr_t)stream->owner != output->ring)
		start_batch(output, (uintptr_t)stream->owner, stream->batch);
	/* The batch that the program died in has been overwritten, so this is other text. */
	if (stream->skipped && output->ring == output->resume.ring)
		output->resume.batch = 0;
	if ((ends_line && length >= DIRECT_SIZE && !output->queue.length) ||
	    gpf_text_append(&output->queue, text, length)) {
		/* Without memory too, it goes out as it is. */
		gpf_output_flush(output);
		gpf_output_note(output, output->write(output, text, length));
	} else if (ends_line && output->queue.length > QUEUE_LIMIT) {
		gpf_output_flush(output);
	}
}
