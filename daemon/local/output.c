// SPDX-License-Identifier: MIT
/* Writing to a descriptor that other processes may be writing to as well. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/util.h"
#include "local/local.h"

#define QUEUE_LIMIT (256u << 10)

void gpf_output_set(struct gpf_output *output, int fd)
{
	struct stat file;

	gpf_close(&output->fd);
	output->fd = fd;
	output->in_pieces =
		fd >= 0 && !fstat(fd, &file) && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode));
}

static void fail(struct gpf_output *output, int error)
{
	gpf_update_streams();
	/* What the program would have met, had it written the line itself. */
	if (error == EPIPE && gpf_is_stream(output))
		gpf_raise_sigpipe();
	else if (!output->failing && gpf_streams[1].fd >= 0)
		dprintf(gpf_streams[1].fd,
			"gpuprintf: cannot write to %s: %s; it is missing lines\n", output->name,
			strerror(error));
	output->failing = true;
}

static bool write_all(struct gpf_output *output, const char *text, size_t length)
{
	while (length) {
		ssize_t written = write(output->fd, text, length);

		if (written > 0) {
			output->mid_line = text[written - 1] != '\n';
			text += written;
			length -= (size_t)written;
		} else if (written < 0 && errno == EAGAIN) {
			poll(&(struct pollfd){ output->fd, POLLOUT, 0 }, 1, -1);
		} else if (!written || errno != EINTR) {
			output->torn = output->mid_line;
			fail(output, written ? errno : ENOSPC);
			return false;
		}
	}
	return true;
}

/* How many calls from @first on fit in one atomic write; best if the last of them ends a line. */
static size_t piece(const struct gpf_calls *calls, size_t first, uint32_t start)
{
	size_t count = 1, whole = 0;

	for (size_t i = first; i < calls->count && calls->ends[i] - start <= PIPE_BUF; i++) {
		count = i - first + 1;
		if (i + 1 == calls->count ||
		    (calls->ends[i] > start && calls->text[calls->ends[i] - 1] == '\n'))
			whole = count;
	}
	return whole ? whole : count;
}

void gpf_output_write(struct gpf_output *output, const struct gpf_calls *calls)
{
	uint32_t start = calls->start;

	if (gpf_is_stream(output))
		gpf_update_streams();
	/* What comes after a full disk must not be joined to half of an earlier line. */
	if (output->torn && output->fd >= 0 && !write_all(output, "\n", 1))
		return;
	output->torn = false;
	for (size_t done = 0; done < calls->count && output->fd >= 0;) {
		uint32_t end;

		done += output->in_pieces ? piece(calls, done, start) : calls->count;
		end = calls->ends[done - 1];
		if (!write_all(output, calls->text + start, end - start))
			return;
		start = end;
	}
}

void gpf_output_flush(struct gpf_output *output)
{
	struct gpf_calls lines = {
		.text = output->text.data,
		.ends = (const uint32_t *)output->ends.data,
		.count = output->ends.length / sizeof(uint32_t),
	};

	if (lines.count)
		gpf_output_write(output, &lines);
	output->text.length = output->ends.length = 0;
}

void gpf_output_line(struct gpf_output *output, const char *prefix, const char *text, size_t length)
{
	size_t before = strlen(prefix);
	uint32_t end = (uint32_t)(output->text.length + before + length + 1);

	if (gpf_text_reserve(&output->text, before + length + 1) ||
	    gpf_text_append(&output->ends, &end, sizeof(end))) {
		fail(output, ENOMEM);
		return;
	}
	gpf_text_append(&output->text, prefix, before);
	gpf_text_append(&output->text, text, length);
	output->text.data[output->text.length++] = '\n';
	if (end > QUEUE_LIMIT)
		gpf_output_flush(output);
}
