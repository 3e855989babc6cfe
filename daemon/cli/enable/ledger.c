// SPDX-License-Identifier: MIT
/* See ledger.h. The manifest has a line for each thing: its kind, a space and its path. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "cli/enable/ledger.h"

enum kind {
	GONE = 0,
	FOLDER = 'd',
	OWN_FILE = 'f', /* or link */
	TREE = 't',
	SCRIPT = 's', /* another's, with lines of ours */
	NEW_SCRIPT = 'n', /* the same, but it goes if it has nothing else */
};

struct entry {
	enum kind kind;
	bool wanted;
	char *path;
};

static struct entry *entries;
static size_t count;
static const char *manifest_path;
static FILE *manifest;
static bool is_new, failed;

void gpf_ledger_fail(const char *path)
{
	if (path)
		gpf_warn("%s: %s", path, strerror(errno));
	failed = true;
}

bool gpf_ledger_failed(void)
{
	return failed;
}

bool gpf_ledger_is_new(void)
{
	return is_new;
}

static struct entry *find(const char *path)
{
	for (size_t i = 0; i < count; i++)
		if (entries[i].kind && !strcmp(entries[i].path, path))
			return &entries[i];
	return NULL;
}

static struct entry *add(enum kind kind, const char *path)
{
	gpf_grow(&entries, count, sizeof(*entries));
	entries[count] = (struct entry){ kind, false, gpf_sprintf("%s", path) };
	return &entries[count++];
}

static void write_entries(size_t first)
{
	for (size_t i = first; i < count; i++)
		if (entries[i].kind)
			fprintf(manifest, "%c %s\n", entries[i].kind, entries[i].path);
	if (fflush(manifest))
		gpf_ledger_fail(manifest_path);
}

static struct entry *record(enum kind kind, const char *path)
{
	struct entry *entry = find(path);

	if (entry)
		return entry;
	entry = add(kind, path);
	if (manifest)
		write_entries(count - 1);
	return entry;
}

static void make_parents(const char *path)
{
	gpf_scoped char *copy = gpf_sprintf("%s", path);

	for (char *slash = copy; !failed && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (!access(copy, F_OK))
			continue;
		record(FOLDER, copy);
		if (mkdir(copy, 0755) && errno != EEXIST)
			gpf_ledger_fail(copy);
	}
}

/* Returns false if the command that had the lock has removed the file. */
static bool lock(int fd)
{
	struct stat file;

	/* Some network file systems have no locks. */
	flock(fd, LOCK_EX);
	return fstat(fd, &file) || file.st_nlink;
}

static void read_entries(void)
{
	gpf_scoped char *line = NULL;
	size_t room = 0, made = count;
	ssize_t length;

	/* A line without its end was cut short, and so was never acted on. */
	while ((length = getline(&line, &room, manifest)) > 3 && line[length - 1] == '\n') {
		line[length - 1] = '\0';
		if (!find(line + 2))
			add((enum kind)line[0], line + 2);
	}
	is_new = count == made;
}

/* Rewrites it in place, since the lock belongs to this file. */
static void save(void)
{
	rewind(manifest);
	write_entries(0);
	if (ftruncate(fileno(manifest), ftell(manifest)))
		gpf_ledger_fail(manifest_path);
}

bool gpf_ledger_open(const char *path, bool create)
{
	int fd = -1;

	manifest_path = path;
	umask(022);
	do {
		gpf_close(&fd);
		if (create)
			make_parents(path);
		/* Whoever could read it could hold its lock. */
		fd = failed ? -1 : open(path, O_RDWR | O_CLOEXEC | (create ? O_CREAT : 0), 0600);
	} while (fd >= 0 && !lock(fd));
	if (fd < 0) {
		if (!failed && (create || errno != ENOENT))
			gpf_ledger_fail(path);
		return false;
	}
	manifest = gpf_must(fdopen(fd, "r+"));
	read_entries();
	save();
	return true;
}

/* Returns whether to go on and make it. */
static bool want(enum kind kind, const char *path)
{
	struct stat file;

	if (failed)
		return false;
	if (kind != SCRIPT && !find(path) && !lstat(path, &file)) {
		gpf_warn("%s is in the way, and is not gpuprintf's to replace", path);
		gpf_ledger_fail(NULL);
	}
	make_parents(path);
	if (!failed)
		record(kind, path)->wanted = true;
	return !failed;
}

void gpf_want_file(const char *path, struct gpf_span contents)
{
	if (want(OWN_FILE, path) && !gpf_replace_file(path, contents))
		gpf_ledger_fail(path);
}

void gpf_want_text(const char *path, const char *text)
{
	gpf_want_file(path, (struct gpf_span){ text, strlen(text) });
}

void gpf_want_link(const char *path, const char *target)
{
	if (want(OWN_FILE, path) && !gpf_replace_link(path, target))
		gpf_ledger_fail(path);
}

void gpf_want_tree(const char *path)
{
	if (want(TREE, path) && mkdir(path, 0755) && errno != EEXIST)
		gpf_ledger_fail(path);
}

void gpf_want_line(const char *path, const char *line, bool first)
{
	struct stat file;

	if (want(lstat(path, &file) ? NEW_SCRIPT : SCRIPT, path) &&
	    !gpf_edit_script(path, line, first))
		gpf_ledger_fail(path);
}

static bool matches(const struct entry *entry, const char *part)
{
	return entry->kind && strstr(entry->path, part);
}

void gpf_unwant(const char *part)
{
	for (size_t i = 0; i < count; i++)
		entries[i].wanted &= !matches(&entries[i], part);
}

static bool undo(const struct entry *entry)
{
	struct stat file;

	if (entry->kind == OWN_FILE)
		return gpf_remove_file(entry->path);
	if (entry->kind == TREE)
		return gpf_remove_tree(entry->path);
	if (!gpf_edit_script(entry->path, NULL, false))
		return false;
	return entry->kind != NEW_SCRIPT || lstat(entry->path, &file) || file.st_size ||
	       gpf_remove_file(entry->path);
}

/* A folder that still holds something, ours or another's, stays. Returns whether all else went. */
static bool sweep(const char *part)
{
	bool clean = true;

	for (size_t i = count; i--;) {
		struct entry *entry = &entries[i];

		if (entry->wanted || !matches(entry, part))
			continue;
		if (entry->kind == FOLDER ? !rmdir(entry->path) : undo(entry)) {
			entry->kind = GONE;
		} else if (entry->kind != FOLDER) {
			gpf_ledger_fail(entry->path);
			clean = false;
		}
	}
	return clean;
}

void gpf_sweep(const char *part)
{
	sweep(part);
}

bool gpf_ledger_close(void)
{
	bool keep = !sweep("/");

	for (size_t i = 0; i < count; i++)
		keep |= entries[i].wanted;
	if (keep)
		save();
	else if (!gpf_remove_file(manifest_path))
		gpf_ledger_fail(manifest_path);
	else
		sweep("/");
	fclose(manifest);
	manifest = NULL;
	return !failed;
}
