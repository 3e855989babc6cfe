// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/mix.h"
#include "cli/cli.h"
#include "cli/log/source.h"

/* What a follower takes from a pipe before the other files get their turn. */
#define PIPE_TURN (4u << 20)
/* Enough to reach the time in the last line. */
#define ENDING 1024
/* Bad lines in a row past this many are named as one range. */
#define MAX_BAD_IN_A_ROW 20
/* A named pipe that has no writer yet must not hold up the other files. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

static void spare_fd(struct gpf_source *source)
{
	if (source->spares_fd)
		gpf_close(&source->fd);
}

int gpf_source_open(struct gpf_source *source)
{
	source->name = gpf_printable(source->path ?: "stdin", SIZE_MAX);
	source->fd = source->path ? open(source->path, OPEN_FLAGS) :
				    fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (source->fd < 0 || fstat(source->fd, &source->file))
		return -errno;
	if (S_ISDIR(source->file.st_mode))
		return -EISDIR;
	if (S_ISREG(source->file.st_mode))
		source->offset = (uint64_t)lseek(source->fd, 0, SEEK_CUR);
	source->limit = source->follow ? 0 : UINT64_MAX;
	source->spares_fd &= source->path && S_ISREG(source->file.st_mode);
	spare_fd(source);
	return 0;
}

void gpf_source_close(struct gpf_source *source)
{
	gpf_close(&source->fd);
	gpf_jsonl_clear(&source->reader);
	free(source->name);
}

static void fail(struct gpf_source *source, int error)
{
	gpf_warn("cannot read %s: %s", source->name, strerror(error));
	source->failed = source->reader.ended = true;
}

/* Returns false, having ended the source, if its name no longer leads to it. */
static bool regain_fd(struct gpf_source *source)
{
	struct stat file;

	if (source->fd >= 0)
		return true;
	source->fd = open(source->path, OPEN_FLAGS);
	if (source->fd < 0 || fstat(source->fd, &file))
		fail(source, errno);
	else if (!gpf_same_file(&file, &source->file))
		fail(source, ESTALE);
	else
		lseek(source->fd, (off_t)source->offset, SEEK_SET);
	return !source->reader.ended;
}

static uint64_t hash_ending(const struct gpf_source *source)
{
	size_t size = gpf_clamp(source->offset, 0, ENDING);
	char bytes[ENDING];
	ssize_t got = pread(source->fd, bytes, size, (off_t)(source->offset - size));

	return gpf_mix_bytes(0, bytes, got < 0 ? 0 : (size_t)got);
}

/* Its size alone would hide a file that was emptied, and has grown again since the look @before. */
static bool was_truncated(const struct gpf_source *source, const struct stat *before)
{
	const struct stat *now = &source->file;

	if ((uint64_t)now->st_size < source->offset)
		return true;
	if (now->st_size == before->st_size &&
	    !memcmp(&now->st_mtim, &before->st_mtim, sizeof(now->st_mtim)))
		return false;
	return source->ending && source->ending != hash_ending(source);
}

void gpf_source_look(struct gpf_source *source)
{
	struct stat before = source->file;

	if (!S_ISREG(source->file.st_mode)) {
		source->limit = source->offset + PIPE_TURN;
		return;
	}
	if (!regain_fd(source) || fstat(source->fd, &source->file))
		return;
	source->limit = (uint64_t)source->file.st_size;
	if (was_truncated(source, &before)) {
		gpf_warn("%s was truncated; reading it from its start", source->name);
		source->restarts = source->reader.ended = true;
	} else if (!source->file.st_nlink && source->offset >= source->limit) {
		source->reader.ended = true;
	}
	spare_fd(source);
}

/* Only a follower does without the bytes of a pipe that has none yet. */
static bool pipe_is_ready(const struct gpf_source *source)
{
	struct pollfd watch = { source->fd, POLLIN, 0 };

	if (poll(&watch, 1, 0) > 0)
		return true;
	if (source->follow)
		return false;
	fflush(stdout);
	poll(&watch, 1, -1);
	return true;
}

/* Returns false if a follower is to pause. */
static bool read_more(struct gpf_source *source)
{
	bool regular = S_ISREG(source->file.st_mode), grows = regular && source->follow;
	ssize_t got;

	if (source->offset >= source->limit || (!regular && !pipe_is_ready(source)))
		return false;
	if (!regain_fd(source))
		return true;
	got = gpf_jsonl_read(&source->reader, source->fd, source->read_size);
	if (got < 0)
		fail(source, (int)-got);
	else if (!got && !grows)
		source->reader.ended = true;
	source->offset += got > 0 ? (uint64_t)got : 0;
	if (grows && got > 0 && source->offset >= source->limit)
		source->ending = hash_ending(source);
	spare_fd(source);
	return got || !grows;
}

static void restart(struct gpf_source *source)
{
	gpf_jsonl_clear(&source->reader);
	source->offset = source->ending = 0;
	source->restarts = source->had_line = source->in_text = false;
	if (source->fd >= 0)
		lseek(source->fd, 0, SEEK_SET);
}

static void complain(const struct gpf_source *source, const char *reason)
{
	/* So that on a terminal, or with 2>&1, it stands between two whole lines. */
	fflush(stdout);
	gpf_warn("%s:%ju: %s", source->name, (uintmax_t)source->reader.number, reason);
}

static void note_bad_line(struct gpf_source *source)
{
	source->failed = true;
	if (source->in_text)
		return;
	source->in_text = !source->had_line && source->reader.error.is_text;
	if (source->in_text) {
		complain(source, "this is plain text, not JSON; record with \"-o json:PATH\"");
		return;
	}
	if (++source->bad_in_a_row <= MAX_BAD_IN_A_ROW) {
		complain(source, source->reader.error.reason);
		return;
	}
	source->first_bad = source->first_bad ?: source->reader.number;
	source->last_bad = source->reader.number;
}

static bool find_line(struct gpf_source *source, struct gpf_jsonl_line *line)
{
	for (;;) {
		switch (gpf_jsonl_next(&source->reader, line)) {
		case GPF_JSONL_LINE:
			source->had_line = true;
			source->in_text = false;
			return true;
		case GPF_JSONL_MORE:
			if (!read_more(source))
				return false;
			break;
		case GPF_JSONL_CUT:
			if (!source->in_text)
				complain(source, "skipped a line that was cut short, as by a kill");
			break;
		case GPF_JSONL_BAD:
			note_bad_line(source);
			break;
		case GPF_JSONL_END:
			source->ended = !source->restarts;
			if (source->ended)
				return false;
			restart(source);
		}
	}
}

bool gpf_source_next(struct gpf_source *source, struct gpf_jsonl_line *line)
{
	bool found = find_line(source, line);

	if (source->first_bad)
		gpf_warn("%s:%ju-%ju: these lines are not from a json: output either", source->name,
			 (uintmax_t)source->first_bad, (uintmax_t)source->last_bad);
	source->bad_in_a_row = source->first_bad = 0;
	return found;
}
