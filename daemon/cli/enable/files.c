// SPDX-License-Identifier: MIT
/* Changes files. A program that starts meanwhile sees one of ours old or new, but whole. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/enable/ledger.h"
#include "cli/enable/rocr.h"

#define MARK " # gpuprintf enable --user"
/* The line before had no newline until ours came. */
#define NEWLINE_MARK MARK ", after a newline"

/* Hidden, so that neither ldconfig nor systemd reads it. The ledger's lock keeps it ours. */
static char *draft_of(const char *path)
{
	const char *name = basename(path);
	char *draft = gpf_sprintf("%.*s.%s.gpuprintf-new", (int)(name - path), path, name);

	unlink(draft);
	return draft;
}

static bool publish(const char *draft, const char *path, bool whole)
{
	if (whole && !rename(draft, path))
		return true;
	gpf_keep_errno();
	unlink(draft);
	return false;
}

bool gpf_file_holds(const char *path, struct gpf_span contents)
{
	struct gpf_span old = gpf_map_file(path);
	bool same = old.size == contents.size && !memcmp(old.data, contents.data, old.size);

	gpf_unmap_file(old);
	return same;
}

bool gpf_replace_file(const char *path, struct gpf_span contents)
{
	gpf_scoped char *draft = draft_of(path);
	bool whole;
	FILE *out;

	if (gpf_file_holds(path, contents))
		return true;
	out = fopen(draft, "wxe");
	if (!out)
		return false;
	whole = fwrite(contents.data, 1, contents.size, out) == contents.size && !fflush(out) &&
		!fsync(fileno(out));
	return publish(draft, path, !fclose(out) && whole);
}

bool gpf_replace_link(const char *path, const char *target)
{
	gpf_scoped char *draft = draft_of(path);
	char old[PATH_MAX] = "";

	if (readlink(path, old, sizeof(old) - 1) > 0 && !strcmp(old, target))
		return true;
	return publish(draft, path, !symlink(target, draft));
}

bool gpf_remove_file(const char *path)
{
	struct stat file;

	free(draft_of(path));
	/* On a read-only file system, unlink() does not say that there is no such file. */
	if (lstat(path, &file))
		return errno == ENOENT;
	/* A folder that has taken its place is another's. */
	return S_ISDIR(file.st_mode) || !unlink(path);
}

/* Not nftw(), which takes every file on an overlay for part of another file system. */
bool gpf_remove_tree(const char *path)
{
	char *const roots[] = { (char *)path, NULL };
	FTS *walk = gpf_must(fts_open(roots, FTS_PHYSICAL | FTS_XDEV | FTS_NOCHDIR, NULL));
	const FTSENT *entry;
	int error = 0;

	while (!error && (entry = fts_read(walk)))
		if (entry->fts_info != FTS_D && entry->fts_errno != ENOENT &&
		    remove(entry->fts_path))
			error = errno;
	fts_close(walk);
	errno = error;
	return !error;
}

/* An editor may have changed the white space after it. */
static bool ends_with(const char *line, size_t length, const char *mark)
{
	while (length && strchr(" \t\r\n", line[length - 1]))
		length--;
	return length >= strlen(mark) && !memcmp(line + length - strlen(mark), mark, strlen(mark));
}

static bool is_line(const char *line, size_t length, const char *text)
{
	return ends_with(line, length, text) && !memcmp(line, text, strlen(text));
}

/* Copies the user's own lines to @to, and returns their size. */
static size_t own_lines(char *to, struct gpf_span script, bool is_pams)
{
	size_t size = 0, length, after_tools = SIZE_MAX;

	for (size_t at = 0; at < script.size; at += length) {
		const char *line = script.data + at, *end = memchr(line, '\n', script.size - at);

		length = end ? (size_t)(end + 1 - line) : script.size - at;
		if (ends_with(line, length, NEWLINE_MARK)) {
			size -= size && at + length == script.size;
		} else if (is_pams && is_line(line, length, GPF_TOOLS_SETTING)) {
			after_tools = at + length;
		} else if (!ends_with(line, length, MARK) &&
			   !(at == after_tools && is_line(line, length, GPF_QUIET_SETTING))) {
			memcpy(to + size, line, length);
			size += length;
		}
	}
	return size;
}

/* In place, so that it keeps its other names, its group and its attributes. */
static bool rewrite(const char *path, off_t old_size, struct gpf_span contents)
{
	off_t size = (off_t)contents.size;
	bool done;
	int fd;

	if (gpf_file_holds(path, contents))
		return true;
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0)
		return false;
	/* Room first, so that a full disk spoils nothing. */
	errno = size > old_size ? posix_fallocate(fd, old_size, size - old_size) : 0;
	done = !errno && write(fd, contents.data, contents.size) == size;
	done = !ftruncate(fd, done ? size : old_size) && done && !fsync(fd);
	close(fd);
	return done;
}

bool gpf_edit_script(const char *path, const char *line, bool first)
{
	gpf_scoped char *real = realpath(path, NULL), *own = NULL, *text = NULL;
	bool is_pams = !strcmp(path, GPF_PAM_FILE);
	struct gpf_span script;
	size_t own_size, size;
	struct stat file = { 0 };
	FILE *out;

	/* A link that leads nowhere, or to /dev/null, is no script. */
	if (!lstat(real ?: path, &file) && !S_ISREG(file.st_mode))
		return true;
	script = gpf_map_file(path);
	/* One that cannot be read must not be taken for empty. */
	if (file.st_size && !script.size)
		return false;
	own = gpf_must(malloc(script.size + 1));
	own_size = own_lines(own, script, is_pams);
	gpf_unmap_file(script);
	out = gpf_must(open_memstream(&text, &size));
	if (line && first)
		fprintf(out, "%s%s\n", line, is_pams ? "" : MARK);
	fwrite(own, 1, own_size, out);
	if (line && !first && own_size && own[own_size - 1] != '\n')
		fprintf(out, "\n%s" NEWLINE_MARK "\n", line);
	else if (line && !first)
		fprintf(out, "%s" MARK "\n", line);
	gpf_must(fclose(out) ? NULL : text);
	return rewrite(path, file.st_size, (struct gpf_span){ text, size });
}
