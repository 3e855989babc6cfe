// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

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
/* How long a pipe may bring plain text, and no dump, before the user is told. */
#define TEXT_PATIENCE_MS 2000
/* Each look at a live log copies all of it, so a follower rests this many times as long. */
#define LIVE_REST 10

static void spare_fd(struct gpf_source *source)
{
	if (source->spares_fd)
		gpf_close(&source->fd);
}

int gpf_source_open(struct gpf_source *source)
{
	struct statfs system = { 0 };

	source->name = gpf_printable(source->path ?: "stdin", SIZE_MAX);
	source->fd = source->path ? open(source->path, OPEN_FLAGS) :
				    fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (source->fd < 0 || fstat(source->fd, &source->file))
		return -errno;
	if (S_ISDIR(source->file.st_mode))
		return -EISDIR;
	if (S_ISREG(source->file.st_mode))
		source->offset = (uint64_t)lseek(source->fd, 0, SEEK_CUR);
	fstatfs(source->fd, &system);
	source->has_no_size = system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC;
	source->dumps.is_live = source->follow && source->path && system.f_type == PROC_SUPER_MAGIC;
	source->opened_at = gpf_now(CLOCK_MONOTONIC);
	source->limit = source->follow && !source->has_no_size ? 0 : UINT64_MAX;
	source->spares_fd &= source->path && S_ISREG(source->file.st_mode) && !source->has_no_size;
	spare_fd(source);
	return 0;
}

void gpf_source_close(struct gpf_source *source)
{
	gpf_close(&source->fd);
	gpf_jsonl_clear(&source->reader);
	gpf_dumps_clear(&source->dumps);
	free(source->name);
}

/* What has come of a dump is still to be decoded, so its lines end later. */
static void end_input(struct gpf_source *source)
{
	source->dumps.scanner.ended = true;
	source->reader.ended = source->kind != GPF_SOURCE_DUMPS;
}

static void fail(struct gpf_source *source, int error)
{
	gpf_warn("cannot read %s: %s", source->name, strerror(error));
	source->failed = true;
	end_input(source);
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
	return !source->dumps.scanner.ended;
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

/* Opening a live log makes a new dump. The source ends when the log is gone. */
static void reopen_log(struct gpf_source *source)
{
	uint64_t now = gpf_now(CLOCK_MONOTONIC);
	struct stat file;

	if (!source->reopen_at || now < source->reopen_at)
		return;
	source->opened_at = now;
	source->reopen_at = 0;
	source->fd = open(source->path, OPEN_FLAGS);
	if (source->fd < 0 && errno != ENOENT) {
		fail(source, errno);
	} else if (source->fd >= 0 && !fstat(source->fd, &file) &&
		   gpf_same_file(&file, &source->file)) {
		gpf_dumpscan_clear(&source->dumps.scanner);
		return;
	}
	source->file.st_nlink = 0;
	source->reader.ended = true;
}

void gpf_source_look(struct gpf_source *source)
{
	struct stat before = source->file;

	if (source->has_no_size) {
		reopen_log(source);
		return;
	}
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
		end_input(source);
	}
	spare_fd(source);
}

/* So that on a terminal, or with 2>&1, a message stands between two whole lines. */
static void complain_at(const struct gpf_source *source, uint64_t line, const char *reason)
{
	fflush(stdout);
	if (line)
		gpf_warn("%s:%ju: %s", source->name, (uintmax_t)line, reason);
	else
		gpf_warn("%s: %s", source->name, reason);
}

static void complain(const struct gpf_source *source, const char *reason)
{
	complain_at(source, source->reader.number, reason);
}

static void complain_of_text(struct gpf_source *source)
{
	if (source->text_line)
		complain_at(
			source, source->text_line,
			"this is plain text, not JSON or a driver's dump; record with \"-o json:PATH\"");
	source->text_line = 0;
}

/* Only a follower does without the bytes of a pipe that has none yet. */
static bool pipe_is_ready(struct gpf_source *source)
{
	struct pollfd watch = { source->fd, POLLIN, 0 };

	if (source->text_line &&
	    gpf_now(CLOCK_MONOTONIC) - source->text_since > TEXT_PATIENCE_MS * GPF_MS)
		complain_of_text(source);
	if (poll(&watch, 1, 0) > 0)
		return true;
	if (source->follow)
		return false;
	fflush(stdout);
	if (source->text_line && !poll(&watch, 1, TEXT_PATIENCE_MS))
		complain_of_text(source);
	poll(&watch, 1, -1);
	return true;
}

/* A JSON file is never searched, since its lines' text may quote a dump. */
static void choose_kind(struct gpf_source *source, const char *bytes)
{
	bytes += strspn(bytes, " \t\r\n\xef\xbb\xbf");
	source->kind = *bytes == '{' ? GPF_SOURCE_JSON : GPF_SOURCE_OTHER;
}

/* Reads a file that is not known to be JSON. Returns the count of bytes, or -errno. */
static ssize_t read_any(struct gpf_source *source)
{
	static char bytes[(64 << 10) + 1];
	ssize_t got = read(source->fd, bytes, gpf_clamp(source->read_size, 1, sizeof(bytes) - 1));

	if (got <= 0)
		return got ? -errno : 0;
	bytes[got] = '\0';
	if (source->kind == GPF_SOURCE_NEW)
		choose_kind(source, bytes);
	if (source->kind != GPF_SOURCE_JSON)
		gpf_dumpscan_feed(&source->dumps.scanner, bytes, (size_t)got);
	if (source->kind == GPF_SOURCE_OTHER && gpf_dumpscan_finds_dump(&source->dumps.scanner)) {
		gpf_jsonl_clear(&source->reader);
		source->kind = GPF_SOURCE_DUMPS;
		source->failed = source->in_text = false;
		source->text_line = 0;
	}
	if (source->kind == GPF_SOURCE_DUMPS)
		return got;
	return gpf_jsonl_feed(&source->reader, bytes, (size_t)got) ?: got;
}

/* Returns false if a follower is to pause. */
static bool read_more(struct gpf_source *source)
{
	bool regular = S_ISREG(source->file.st_mode),
	     grows = regular && source->follow && !source->has_no_size;
	ssize_t got;

	if (source->offset >= source->limit || (!regular && !pipe_is_ready(source)))
		return false;
	if (!regain_fd(source))
		return true;
	got = source->kind == GPF_SOURCE_JSON ?
		      gpf_jsonl_read(&source->reader, source->fd, source->read_size) :
		      read_any(source);
	if (got < 0)
		fail(source, (int)-got);
	else if (!got && !grows)
		end_input(source);
	source->offset += got > 0 ? (uint64_t)got : 0;
	if (grows && got > 0 && source->offset >= source->limit)
		source->ending = hash_ending(source);
	spare_fd(source);
	return got || !grows;
}

/* Returns false, as a follower is to pause until it is time for the next dump. */
static bool rest(struct gpf_source *source)
{
	uint64_t now = gpf_now(CLOCK_MONOTONIC);

	source->reopen_at = source->reopen_at ?: now + LIVE_REST * (now - source->opened_at);
	gpf_close(&source->fd);
	return false;
}

/* Gives the reader of JSON the next lines of the dumps. Returns false if a follower is to pause. */
static bool decode_more(struct gpf_source *source)
{
	struct gpf_dumps *dumps = &source->dumps;

	switch (gpf_dumps_next(dumps)) {
	case GPF_DUMPS_LINES:
		if (gpf_jsonl_feed(&source->reader, dumps->json.data, dumps->json.length))
			gpf_must(NULL);
		break;
	case GPF_DUMPS_MORE:
		return read_more(source);
	case GPF_DUMPS_PROBLEM:
		complain_at(source, 0, dumps->scanner.problem);
		source->failed = true;
		break;
	case GPF_DUMPS_END:
		if (dumps->is_live && !source->failed)
			return rest(source);
		source->reader.ended = true;
	}
	return true;
}

static void restart(struct gpf_source *source)
{
	gpf_jsonl_clear(&source->reader);
	gpf_dumps_clear(&source->dumps);
	source->kind = GPF_SOURCE_NEW;
	source->offset = source->ending = 0;
	source->restarts = source->had_line = source->in_text = false;
	if (source->fd >= 0)
		lseek(source->fd, 0, SEEK_SET);
}

static void note_bad_line(struct gpf_source *source)
{
	source->failed = true;
	if (source->in_text)
		return;
	/* A driver's own dump may begin with megabytes that have no newline. */
	source->in_text = !source->had_line &&
			  (source->reader.error.is_text ||
			   (source->kind == GPF_SOURCE_OTHER && source->reader.skipping));
	if (source->in_text) {
		source->text_line = source->reader.number;
		source->text_since = gpf_now(CLOCK_MONOTONIC);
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
			if (source->kind == GPF_SOURCE_OTHER)
				source->kind = GPF_SOURCE_JSON;
			return true;
		case GPF_JSONL_MORE:
			if (!(source->kind == GPF_SOURCE_DUMPS ? decode_more(source) :
								 read_more(source)))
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

	if (source->text_line && (found || source->ended || S_ISREG(source->file.st_mode)))
		complain_of_text(source);
	if (source->first_bad)
		gpf_warn("%s:%ju-%ju: these lines are not from a json: output either", source->name,
			 (uintmax_t)source->first_bad, (uintmax_t)source->last_bad);
	source->bad_in_a_row = source->first_bad = 0;
	return found;
}
