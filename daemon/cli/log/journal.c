// SPDX-License-Identifier: MIT
/* Reads the journal through sd-journal, and passes each matching entry to unpack.c. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <systemd/sd-journal.h>

#include "cli/log/journal.h"
#include "cli/log/unpack.h"

/* An entry is younger than its lines, but for the error in a device's clock. */
#define CLOCK_SLACK (60 * GPF_SECOND)

/* A longer range of numbers is not worth a match for each. */
#define MAX_MATCHES 64

/* After reading this much, the journal's pages are given back. */
#define RELEASE_BYTES (16u << 20)
/* What an entry takes in the journal's file for each field, besides its text. */
#define FIELD_BYTES 80

struct walk {
	struct gpf_stage stage;
	const struct gpf_query *query;
	sd_journal *journal;
	struct gpf_unpacker *unpacker;
	/* The selected lines are counted, and those from first up to end are shown. */
	uint64_t count, first, end;
	bool counting;
	size_t bytes; /* read since pages were last given back */
	uint64_t verdicts[GPF_VERDICTS];
};

static void put(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	struct walk *walk = (struct walk *)stage;
	const struct gpf_query *query = walk->query;
	struct gpf_stage *next = gpf_query_stage(query, line);

	if (!next)
		return;
	if (!walk->counting && walk->count >= walk->first && walk->count < walk->end)
		next->put(next, line);
	walk->count += next == query->lines;
}

static void pass_over(const struct walk *walk, enum gpf_verdict verdict, const char *what)
{
	uint64_t count = walk->verdicts[verdict];

	if (count && !walk->query->quiet)
		gpf_warn("passed over %ju %s %s", (uintmax_t)count,
			 count == 1 ? "entry" : "entries", what);
}

static void flush(struct gpf_stage *stage)
{
	struct walk *walk = (struct walk *)stage;

	if (!walk->counting) {
		walk->query->lines->flush(walk->query->lines);
		pass_over(walk, GPF_ENTRY_FORGED, "sent in another user's name");
		pass_over(walk, GPF_ENTRY_MALFORMED, "that gpuprintfd cannot have written");
	}
	memset(walk->verdicts, 0, sizeof(walk->verdicts));
}

/* Leaves the entries whose @field is in one of @boxes, if that makes few enough matches. */
static int match_numbers(sd_journal *journal, const char *field, const struct gpf_boxes *boxes)
{
	const struct gpf_box *box;
	uint64_t count = 0;
	int err;

	for (size_t i = 0; i < boxes->count; i++)
		count += boxes->items[i].high[0] - boxes->items[i].low[0] + 1ull;
	if (!count || count > MAX_MATCHES)
		return 0;
	err = sd_journal_add_conjunction(journal);
	for (box = boxes->items; box < boxes->items + boxes->count; box++) {
		for (uint64_t n = box->low[0]; n <= box->high[0]; n++) {
			gpf_scoped char *match = gpf_sprintf("%s=%ju", field, (uintmax_t)n);

			err = err ?: sd_journal_add_match(journal, match, 0);
		}
	}
	return err;
}

/* Spares unpacking entries that gpf_is_selected() would take nothing from. */
static int narrow(sd_journal *journal, const struct gpf_query *query)
{
	const struct gpf_selection *selection = &query->selection;
	/* An entry has the priority of its most severe line, and a loss has that of a warning. */
	struct gpf_box levels = { .high = { GPF_LEVEL_WARN } };
	bool by_level = selection->level <= GPF_LEVEL_WARN && !query->orders_rings;

	return match_numbers(journal, "GPUPRINTF_RANK", &selection->places[GPF_AT_RANK])       ?:
		       match_numbers(journal, "GPUPRINTF_GPU", &selection->places[GPF_AT_GPU]) ?:
		       match_numbers(journal, "PRIORITY", &(struct gpf_boxes){ &levels, by_level });
}

static int add_matches(sd_journal *journal, const struct gpf_selection *selection)
{
	int err = sd_journal_add_match(journal, "GPUPRINTF_FORMAT=1", 0);

	for (enum gpf_name name = 0; name < GPF_NAMES; name++) {
		const struct gpf_names *names = &selection->names[name];

		err = err ?: sd_journal_add_conjunction(journal);
		for (int k = 0; k < 2 && gpf_name_fields[name][k]; k++) {
			for (size_t i = 0; i < names->count; i++) {
				gpf_scoped char *match = gpf_sprintf(
					"%s=%s", gpf_name_fields[name][k], names->items[i]);

				err = err ?: sd_journal_add_match(journal, match, 0);
			}
			err = err ?: sd_journal_add_disjunction(journal);
		}
	}
	return err;
}

/*
 * sd-journal keeps up to 512 MiB of its files mapped, and the pages that were read count as our
 * memory. They are our only shared mappings, and one that is needed again comes from the page cache.
 */
static void release_pages(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char *start, *end, mode[5];

	if (!maps)
		return;
	while (fscanf(maps, "%p-%p %4s%*[^\n]", (void **)&start, (void **)&end, mode) == 3)
		if (!strcmp(mode, "r--s"))
			madvise(start, (size_t)(end - start), MADV_DONTNEED);
	fclose(maps);
}

static int read_entry(struct walk *walk)
{
	const void *field;
	uint64_t usec = 0;
	size_t size;
	int err;

	while ((err = sd_journal_enumerate_available_data(walk->journal, &field, &size)) > 0) {
		gpf_unpack_field(walk->unpacker, field, size);
		walk->bytes += size + FIELD_BYTES;
	}
	if (walk->bytes > RELEASE_BYTES) {
		release_pages();
		walk->bytes = 0;
	}
	sd_journal_get_realtime_usec(walk->journal, &usec);
	walk->verdicts[gpf_unpack_entry(walk->unpacker, usec * GPF_US)]++;
	/* One damaged entry, as a crash leaves, need not hide the rest. */
	return err == -EBADMSG || err == -EADDRNOTAVAIL ? 0 : err;
}

static int read_on(struct walk *walk)
{
	int err = 0;

	for (unsigned int entries = 1; !ferror(stdout); entries++) {
		err = sd_journal_next(walk->journal);
		if (err <= 0 || (err = read_entry(walk)))
			break;
		/* A follower that never catches up must still let go of deleted files. */
		if (walk->query->follow && !(entries % 1024))
			sd_journal_process(walk->journal);
	}
	gpf_unpack_flush(walk->unpacker, walk->query->follow);
	return err;
}

static void start_over(struct walk *walk)
{
	if (walk->unpacker)
		gpf_unpacker_free(walk->unpacker);
	walk->unpacker = gpf_unpacker_new(&walk->stage);
	walk->count = 0;
}

/* To before the entry that @cursor names, or the first that may be selected. */
static int seek(struct walk *walk, const char *cursor)
{
	uint64_t since = walk->query->selection.since;

	start_over(walk);
	if (cursor)
		return sd_journal_seek_cursor(walk->journal, cursor);
	if (since > CLOCK_SLACK)
		return sd_journal_seek_realtime_usec(walk->journal, (since - CLOCK_SLACK) / GPF_US);
	return sd_journal_seek_head(walk->journal);
}

/* Only unpacking tells how many lines the last entries yield, so try ever more of them. */
static int seek_tail(struct walk *walk)
{
	uint64_t tail = walk->query->tail;

	walk->counting = true;
	for (uint64_t entries = 1 + tail / GPF_ENTRY_LINES;; entries *= 4) {
		gpf_scoped char *cursor = NULL;
		int err = sd_journal_seek_tail(walk->journal);

		if (err >= 0)
			err = sd_journal_previous_skip(walk->journal,
						       gpf_clamp(entries, 1, INT32_MAX));
		if (err > 0 && (uint64_t)err == entries)
			err = sd_journal_get_cursor(walk->journal, &cursor);
		if (err < 0 || (err = seek(walk, cursor)) < 0 || (err = read_on(walk)))
			return err;
		if (!cursor || (walk->count > tail && !gpf_unpack_missed_a_start(walk->unpacker))) {
			walk->counting = false;
			walk->first = walk->count - gpf_clamp(tail, 0, walk->count);
			if (!walk->query->follow)
				walk->end = walk->count;
			return seek(walk, cursor);
		}
	}
}

/* Returns 1 when there may be more, and 0 once nobody reads what we write. */
static int await_entries(sd_journal *journal)
{
	struct pollfd watch[] = { { sd_journal_get_fd(journal), POLLIN, 0 },
				  { STDOUT_FILENO, 0, 0 } };
	int err;

	/* inotify does not see what another machine writes to a network file system. */
	if (poll(watch, 2, sd_journal_reliable_fd(journal) > 0 ? -1 : 250) < 0 && errno != EINTR)
		return -errno;
	err = sd_journal_process(journal);
	return err < 0 ? err : !watch[1].revents && !ferror(stdout);
}

static int walk_journal(struct walk *walk)
{
	const struct gpf_query *query = walk->query;
	int err = sd_journal_set_data_threshold(walk->journal, 0);

	/* Watching starts with this call, and must start before reading does. */
	if (err >= 0 && query->follow)
		err = sd_journal_get_fd(walk->journal);
	if (err >= 0)
		err = add_matches(walk->journal, &query->selection) ?: narrow(walk->journal, query);
	if (err >= 0)
		err = query->tail == GPF_ALL_LINES ? seek(walk, NULL) : seek_tail(walk);
	if (err < 0)
		return err;
	do {
		err = read_on(walk);
	} while (!err && query->follow && (err = await_entries(walk->journal)) > 0);
	return err;
}

/* Files that cannot be opened are left out without an error. */
static bool has_files(sd_journal *journal, const struct gpf_query *query)
{
	uint64_t bytes;

	if (sd_journal_get_usage(journal, &bytes) < 0 || bytes)
		return true;
	/* journald makes a user's file with their first entry, and a collector does so for a host. */
	if (query->follow && (query->directory || !access(GPF_JOURNALD_SOCKET, F_OK))) {
		gpf_warn("waiting for a journal file that you may read");
		return true;
	}
	if (query->directory && !query->quiet)
		gpf_warn("%s has no journal file that you may read", query->directory);
	else if (!query->quiet)
		gpf_warn(
			"there is no journal file that you may read; name the file of a json: output, "
			"or see \"gpuprintf doctor\"");
	return false;
}

bool gpf_query_run(const struct gpf_query *query)
{
	struct walk walk = { .stage = { .put = put, .flush = flush },
			     .query = query,
			     .end = UINT64_MAX };
	bool done = false;
	int err;

	if (query->directory)
		err = sd_journal_open_directory(&walk.journal, query->directory, 0);
	else
		err = sd_journal_open(&walk.journal, SD_JOURNAL_LOCAL_ONLY);
	if (err >= 0 && has_files(walk.journal, query)) {
		err = walk_journal(&walk);
		done = err >= 0;
	}
	if (err < 0 && !query->quiet)
		gpf_warn("cannot read %s: %s", query->directory ?: "the journal", strerror(-err));
	if (walk.unpacker)
		gpf_unpacker_free(walk.unpacker);
	sd_journal_close(walk.journal);
	return done;
}
