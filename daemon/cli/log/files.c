// SPDX-License-Identifier: MIT
/*
 * Each file offers its next line, and the earliest of those goes first, so a file's lines keep their
 * order. A follower does this in rounds, each with what the files hold when it starts. It looks at
 * them by the clock, since inotify does not see what other machines write to a shared file system.
 */
#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "cli/log/convert.h"
#include "cli/log/files.h"
#include "cli/log/heap.h"
#include "cli/log/paths.h"
#include "cli/log/source.h"

#define LOOK_MS 100
/* Descriptors for the output and for temporary files. */
#define SPARE_FDS 32
/* The files share these. */
#define READ_MEMORY (16u << 20)
#define RECENT_SLOTS (1u << 21)

struct file {
	struct gpf_source source;
	size_t index;
	struct gpf_recent recent;
	struct gpf_converted next;
	struct gpf_stage *stage; /* that takes the next line */
	uint64_t time; /* of the latest line that had one */
};

struct gpf_files {
	const struct gpf_query *query;
	struct gpf_converter converter;
	struct gpf_paths paths;
	struct file **files;
	size_t count, opened, max_open;
	struct gpf_stage *lines; /* the query's, or a tail ahead of that */
	uint64_t nread, nselected; /* lines, leaving losses aside */
	bool failed;
};

bool gpf_files_include(const struct gpf_files *files, const struct stat *file)
{
	for (size_t i = 0; i < files->count; i++)
		if (gpf_same_file(&files->files[i]->source.file, file))
			return true;
	return false;
}

static void close_file(struct file *file)
{
	gpf_source_close(&file->source);
	free(file->recent.tables[0]);
	free(file->recent.tables[1]);
	free(file->next.strings.data);
	free(file);
}

/* A file that has two of the names is read once. Returns 0, or -errno having said so. */
static int open_file(struct gpf_files *files, struct gpf_path *path)
{
	struct file *file = gpf_must(calloc(1, sizeof(*file)));
	struct gpf_source *source = &file->source;
	int err;

	source->path = strcmp(path->name, "-") ? path->name : NULL;
	source->follow = files->query->follow;
	source->read_size = gpf_clamp(READ_MEMORY / files->paths.count, 1u << 10, 64u << 10);
	source->spares_fd = files->count >= files->max_open;
	err = gpf_source_open(source);
	if (err == -ENOENT && source->follow)
		gpf_warn("waiting for %s, which does not exist yet", source->name);
	else if (err)
		gpf_warn("cannot read %s: %s", source->name, strerror(-err));
	else
		path->file = source->file;
	if (err || gpf_files_include(files, &source->file)) {
		close_file(file);
		return err == -ENOENT && files->query->follow ? 0 : err;
	}
	file->index = files->opened++;
	file->recent.bits =
		63 - __builtin_clzll(gpf_clamp(RECENT_SLOTS / files->paths.count, 256, 1 << 17));
	gpf_grow(&files->files, files->count, sizeof(struct file *));
	files->files[files->count++] = file;
	return 0;
}

/* Returns how many files can be kept open. */
static size_t raise_fd_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	getrlimit(RLIMIT_NOFILE, &limit);
	return gpf_clamp(limit.rlim_cur, SPARE_FDS, SIZE_MAX) - SPARE_FDS;
}

struct gpf_files *gpf_files_open(const struct gpf_query *query, char *const *paths, size_t count)
{
	static struct gpf_files files;

	files.query = files.converter.query = query;
	files.max_open = raise_fd_limit();
	for (size_t i = 0; i < count; i++)
		gpf_paths_add(&files.paths, paths[i]);
	for (size_t i = 0; i < files.paths.count; i++)
		files.failed |= open_file(&files, &files.paths.items[i]) != 0;
	return files.failed ? NULL : &files;
}

/* To pass over such lines would look as if the process had printed none. */
static void check_answerable(const struct gpf_selection *selection, const struct file *file,
			     const struct gpf_log_ring *ring)
{
	const struct gpf_names *names = selection->names;
	const char *option = NULL;

	if (names[GPF_HOST].count && !*ring->host)
		option = "host";
	else if (names[GPF_USER].count && ring->uid < 0)
		option = "user";
	else if (names[GPF_BOOT].count && !*ring->boot)
		option = "boot";
	/* Only the journal knows a ring's id, and the unit if there is one. */
	else if (names[GPF_UNIT].count && !*ring->id)
		option = "unit";
	if (option)
		gpf_usage_error(
			"--%s cannot be used on %s, whose line %ju does not say which %s it is from",
			option, file->source.name, (uintmax_t)file->source.reader.number, option);
}

/* A loss has no time of its own. It gets that of the line before, or else that of the file. */
static void fill_gaps(struct file *file, const struct gpf_jsonl_line *json)
{
	struct gpf_origin *origin = &file->next.line.origin;

	file->time = origin->time ?: file->time;
	origin->time = file->time ?: (uint64_t)file->source.file.st_mtime * GPF_SECOND;
	if (!gpf_jsonl_has(json, pos))
		origin->pos = file->source.reader.number;
}

/* With no position or no time, a line cannot be told from its twin in a later run. */
static bool is_repeat(struct file *file, const struct gpf_jsonl_line *json)
{
	return !*file->next.line.loss && gpf_jsonl_has(json, pos) && json->origin.time &&
	       gpf_is_recent(&file->recent, &file->next.line);
}

/* Moves on to the file's next selected line. Returns false if there is none for now. */
static bool advance(struct gpf_files *files, struct file *file)
{
	struct gpf_log_line *line = &file->next.line;
	struct gpf_jsonl_line json;

	while (gpf_source_next(&file->source, &json)) {
		files->nread += !json.loss.size;
		line->ring = gpf_convert_ring(&files->converter, &json);
		if (!line->ring->has_names) {
			check_answerable(&files->query->selection, file, line->ring);
			continue;
		}
		gpf_convert_line(&files->converter, &json, &file->next);
		fill_gaps(file, &json);
		file->stage = gpf_query_stage(files->query, line);
		files->nselected += file->stage && !json.loss.size;
		if (file->stage && !is_repeat(file, &json))
			return true;
	}
	return false;
}

static int compare_files(const void *left, const void *right)
{
	const struct file *a = left, *b = right;

	return gpf_compare(a->time, b->time) ?: gpf_compare(a->index, b->index);
}

/* Passes on the lines that the files have. Without @pipes it leaves those for the next round. */
static void merge(struct gpf_files *files, bool pipes)
{
	struct gpf_heap heap = { .compare = compare_files };

	for (size_t i = 0; i < files->count; i++) {
		struct file *file = files->files[i];

		if (!pipes && !S_ISREG(file->source.file.st_mode))
			continue;
		if (files->query->follow)
			gpf_source_look(&file->source);
		if (advance(files, file))
			gpf_heap_add(&heap, file);
	}
	while (heap.count && !ferror(stdout)) {
		struct file *file = heap.items[0];
		struct gpf_stage *stage =
			file->stage == files->query->lines ? files->lines : file->stage;

		stage->put(stage, &file->next.line);
		gpf_heap_update(&heap, advance(files, file));
	}
	free(heap.items);
	files->lines->flush(files->lines);
}

static void close_ended(struct gpf_files *files)
{
	size_t kept = 0;

	for (size_t i = 0; i < files->count; i++) {
		struct file *file = files->files[i];

		files->failed |= file->source.failed;
		if (!file->source.ended) {
			files->files[kept++] = file;
			continue;
		}
		/* A new file may be given the inode of one that was deleted. */
		for (size_t k = 0; !file->source.file.st_nlink && k < files->paths.count; k++)
			if (gpf_same_file(&files->paths.items[k].file, &file->source.file))
				files->paths.items[k].file.st_ino = 0;
		close_file(file);
	}
	files->count = kept;
}

/*
 * Opens the files that have taken a name. One that was renamed stays open until it is deleted,
 * since a program that is running goes on writing to it. Returns whether any name can change.
 */
static bool look_at_names(struct gpf_files *files)
{
	bool any = files->paths.npatterns;

	gpf_paths_update(&files->paths);
	for (size_t i = 0; i < files->paths.count; i++) {
		struct gpf_path *path = &files->paths.items[i];
		struct stat file;

		if (!strcmp(path->name, "-") ||
		    (path->file.st_mode && !S_ISREG(path->file.st_mode)))
			continue;
		any = true;
		if (stat(path->name, &file) || gpf_same_file(&file, &path->file))
			continue;
		path->file = file;
		files->failed |= open_file(files, path) != 0;
	}
	return any;
}

/* Returns false once no more lines can come, or nobody reads what we write. */
static bool await_lines(struct gpf_files *files)
{
	gpf_scoped struct pollfd *watch = NULL;
	nfds_t count = 1;

	if (!look_at_names(files) && !files->count)
		return false;
	watch = gpf_must(calloc(files->count + 1, sizeof(*watch)));
	watch[0].fd = STDOUT_FILENO;
	for (size_t i = 0; i < files->count; i++)
		if (!S_ISREG(files->files[i]->source.file.st_mode))
			watch[count++] = (struct pollfd){ files->files[i]->source.fd, POLLIN, 0 };
	poll(watch, count, LOOK_MS);
	return !watch[0].revents && !ferror(stdout);
}

/* To a person, silence would look like an empty file. A script is spared the noise. */
static void explain_silence(const struct gpf_files *files)
{
	if (!files->nread || files->nselected || files->query->follow || !isatty(STDERR_FILENO))
		return;
	if (files->nread == 1)
		gpf_warn("the only line was not selected");
	else
		gpf_warn("none of the %ju lines was selected", (uintmax_t)files->nread);
}

bool gpf_files_run(struct gpf_files *files)
{
	const struct gpf_query *query = files->query;

	files->lines = query->tail == GPF_ALL_LINES ? query->lines :
						      gpf_tail_stage(query->tail, query->lines);
	/* To a follower all that a pipe brings is new, so the tail leaves none of it out. */
	merge(files, !query->follow);
	close_ended(files);
	while (query->follow && await_lines(files)) {
		merge(files, true);
		close_ended(files);
	}
	explain_silence(files);
	return !files->failed;
}
