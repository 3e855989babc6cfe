// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/record.h>

#include "cli/cli.h"
#include "cli/log/unpack.h"
#include "base/escape.h"

/* Far above what gpuprintfd writes. */
#define MAX_FIELD (1u << 20)
#define MAX_PIECES 8
/* Nothing marks a ring's end. One that is silent for this many of the others' lines is over. */
#define SWEEP_LINES (1u << 22)

/* The journal's fields, and ours less their prefix. */
/* clang-format off */
#define FIELDS(JOURNAL, OURS) \
	JOURNAL(MESSAGE) OURS(FILES) OURS(KERNELS) OURS(ORIGINS) \
	JOURNAL(PRIORITY) JOURNAL(_UID) JOURNAL(_BOOT_ID) JOURNAL(_HOSTNAME) \
	OURS(RING) OURS(UID) OURS(PID) OURS(INNER_PID) OURS(COMM) OURS(UNIT) OURS(USER_UNIT) \
	OURS(API) OURS(GPU) OURS(DEVICE) OURS(JOB) OURS(RANK) \
	OURS(POSITION) OURS(TIME) OURS(BLOCK) OURS(THREAD) OURS(LAUNCH) OURS(FILE) OURS(LINE) \
	OURS(KERNEL) OURS(EVENT) OURS(UNFINISHED) OURS(PIECE) OURS(LINES) OURS(LOSS) OURS(COUNT)
#define AS_INDEX(name) FIELD_##name,
#define AS_NAME(name) { #name "=", sizeof(#name) },
#define AS_OUR_NAME(name) AS_NAME(GPUPRINTF_##name)
/* clang-format on */

enum field {
	FIELDS(AS_INDEX, AS_INDEX) NFIELDS
};

/* The fields up to this one have several lines. */
#define LAST_LIST FIELD_ORIGINS

struct gpf_unpacker {
	struct gpf_stage *stage;
	void *rings; /* a tsearch() tree */
	size_t nrings;
	uint64_t nlines;

	/* The entry so far. */
	char *values[NFIELDS];
	bool malformed;
	bool several_kernels;
	struct gpf_log_line lines[GPF_ENTRY_LINES];

	/* A line that may have more pieces. */
	struct gpf_log_line *pieced;
	uint64_t pieces;
};

/* Escapes again, for a sender that did not. What was escaped stays as it is. */
static char *clean_copy(const char *text, size_t size, bool keep_newlines)
{
	char *copy = gpf_must(malloc(size * GPF_ESCAPE_FACTOR + 1)), *out = copy;
	const char *end = text + size, *newline;

	while (keep_newlines && (newline = memchr(text, '\n', (size_t)(end - text)))) {
		out = gpf_escape(out, text, (size_t)(newline - text));
		*out++ = '\n';
		text = newline + 1;
	}
	*gpf_escape(out, text, (size_t)(end - text)) = '\0';
	return copy;
}

void gpf_unpack_field(struct gpf_unpacker *unpacker, const char *field, size_t size)
{
	static const struct {
		const char *text;
		size_t length;
	} names[] = { FIELDS(AS_NAME, AS_OUR_NAME) };

	for (enum field i = 0; i < NFIELDS; i++) {
		size_t length = names[i].length;

		if (size < length || field[length - 1] != '=' ||
		    memcmp(field, names[i].text, length) != 0)
			continue;
		/* With two values, an entry could be selected by one and shown with the other. */
		if (unpacker->values[i] && i == FIELD_KERNEL)
			unpacker->several_kernels = true;
		else if (unpacker->values[i] || size > MAX_FIELD)
			unpacker->malformed = true;
		else
			unpacker->values[i] =
				clean_copy(field + length, size - length, i <= LAST_LIST);
		return;
	}
}

static const char *text_of(const struct gpf_unpacker *unpacker, enum field field)
{
	return unpacker->values[field] ?: "";
}

/* 0 if the entry has no such field. */
static uint64_t number_of(struct gpf_unpacker *unpacker, enum field field, uint64_t max)
{
	const char *at = unpacker->values[field];
	uint64_t number;

	if (at && gpf_take_number(&at, max, &number) && !*at)
		return number;
	unpacker->malformed |= at != NULL;
	return 0;
}

static uint32_t small_of(struct gpf_unpacker *unpacker, enum field field)
{
	return (uint32_t)number_of(unpacker, field, UINT32_MAX);
}

static void triple_of(struct gpf_unpacker *unpacker, enum field field, uint32_t xyz[3])
{
	const char *at = text_of(unpacker, field);

	unpacker->malformed |= !gpf_take_triple(&at, ',', xyz) || *at;
}

/* The user is part of a ring's name, so nobody can add to another's ring, or hide its lines. */
static int compare_rings(const void *left, const void *right)
{
	const struct gpf_log_ring *a = left, *b = right;

	return strcmp(a->id, b->id)		   ?:
		       gpf_compare(a->uid, b->uid) ?:
		       strcmp(a->boot, b->boot)	   ?:
						     strcmp(a->host, b->host);
}

static void free_ring(void *data)
{
	struct gpf_log_ring *ring = data;
	void *parts[] = { ring->boot,	   ring->host, ring->id,     ring->command, ring->unit,
			  ring->user_unit, ring->api,  ring->device, ring->job,	    ring->seen };

	for (size_t i = 0; i < GPF_ARRAY_SIZE(parts); i++)
		free(parts[i]);
	free(ring);
}

static void learn_text(struct gpf_unpacker *unpacker, enum field field, char **text)
{
	if (*text && (**text || !unpacker->values[field]))
		return;
	free(*text);
	*text = gpf_must(strdup(text_of(unpacker, field)));
}

static void learn_number(struct gpf_unpacker *unpacker, enum field field, int64_t *number)
{
	if (*number < 0 && unpacker->values[field])
		*number = small_of(unpacker, field);
}

static struct gpf_log_ring *find_ring(struct gpf_unpacker *unpacker, uint32_t uid)
{
	struct gpf_log_ring key = { .boot = (char *)text_of(unpacker, FIELD__BOOT_ID),
				    .host = (char *)text_of(unpacker, FIELD__HOSTNAME),
				    .id = (char *)text_of(unpacker, FIELD_RING),
				    .uid = uid };
	struct gpf_log_ring **slot = gpf_must(tsearch(&key, &unpacker->rings, compare_rings));
	struct gpf_log_ring *ring = *slot;

	if (ring == &key) {
		ring = *slot = gpf_must(malloc(sizeof(*ring)));
		*ring = (struct gpf_log_ring){ .uid = uid, .index = unpacker->nrings++ };
		ring->pid = ring->inner_pid = ring->gpu = ring->rank = -1;
		learn_text(unpacker, FIELD__BOOT_ID, &ring->boot);
		learn_text(unpacker, FIELD__HOSTNAME, &ring->host);
		learn_text(unpacker, FIELD_RING, &ring->id);
	}
	/* A ring's first entry may come before the daemon knows its labels. */
	learn_text(unpacker, FIELD_COMM, &ring->command);
	learn_text(unpacker, FIELD_UNIT, &ring->unit);
	learn_text(unpacker, FIELD_USER_UNIT, &ring->user_unit);
	learn_text(unpacker, FIELD_API, &ring->api);
	learn_text(unpacker, FIELD_DEVICE, &ring->device);
	learn_text(unpacker, FIELD_JOB, &ring->job);
	learn_number(unpacker, FIELD_PID, &ring->pid);
	learn_number(unpacker, FIELD_INNER_PID, &ring->inner_pid);
	learn_number(unpacker, FIELD_GPU, &ring->gpu);
	learn_number(unpacker, FIELD_RANK, &ring->rank);
	ring->on_host = !strcmp(ring->api, "host");
	return ring;
}

static void read_single(struct gpf_unpacker *unpacker, struct gpf_log_line *line)
{
	const char *at = text_of(unpacker, FIELD_POSITION);
	uint64_t lane = 0, part = 0;

	*line = (struct gpf_log_line){
		.file = text_of(unpacker, FIELD_FILE),
		.event = text_of(unpacker, FIELD_EVENT),
		.time = number_of(unpacker, FIELD_TIME, UINT64_MAX),
		.count = number_of(unpacker, FIELD_COUNT, UINT64_MAX),
		.launch = small_of(unpacker, FIELD_LAUNCH),
		.line = small_of(unpacker, FIELD_LINE),
		.level = small_of(unpacker, FIELD_PRIORITY),
		.unfinished = small_of(unpacker, FIELD_UNFINISHED),
	};
	if (*text_of(unpacker, FIELD_LOSS))
		return;
	unpacker->malformed |= !gpf_take_number(&at, UINT64_MAX, &line->pos) || *at++ != '.' ||
			       !gpf_take_number(&at, UINT32_MAX, &lane) || *at++ != '.' ||
			       !gpf_take_number(&at, UINT32_MAX, &part) || *at;
	line->lane = (uint32_t)lane;
	line->part = (uint32_t)part;
	if (gpf_is_fault(line))
		return;
	triple_of(unpacker, FIELD_BLOCK, &line->first[GPF_BLOCK]);
	triple_of(unpacker, FIELD_THREAD, &line->first[GPF_THREAD]);
}

static void split_list(char *rest, struct gpf_log_list *list)
{
	list->names[0] = "";
	for (list->count = 1; rest && list->count < GPF_ARRAY_SIZE(list->names); list->count++)
		list->names[list->count] = strsep(&rest, "\n");
}

static void read_shared(struct gpf_unpacker *unpacker, size_t count)
{
	struct gpf_log_list files, kernels;

	split_list(unpacker->values[FIELD_FILES], &files);
	split_list(unpacker->values[FIELD_KERNELS], &kernels);
	unpacker->malformed |=
		!gpf_read_origins(text_of(unpacker, FIELD_ORIGINS), &files,
				  kernels.count > 1 ? &kernels : NULL, unpacker->lines, count);
}

/* Fills in all of each line but its ring, and returns how many there are. */
static size_t read_lines(struct gpf_unpacker *unpacker, uint64_t time)
{
	size_t count = number_of(unpacker, FIELD_LINES, GPF_ENTRY_LINES);
	char *rest = unpacker->values[FIELD_MESSAGE];

	if (count)
		read_shared(unpacker, count);
	else
		read_single(unpacker, &unpacker->lines[count++]);
	for (size_t i = 0; i < count; i++) {
		struct gpf_log_line *line = &unpacker->lines[i];

		line->text = strsep(&rest, "\n");
		unpacker->malformed |= !line->kernel && unpacker->several_kernels;
		line->kernel = line->kernel ?: text_of(unpacker, FIELD_KERNEL);
		line->event = text_of(unpacker, FIELD_EVENT);
		line->loss = text_of(unpacker, FIELD_LOSS);
		line->time = line->time ?: time;
		memcpy(line->last, line->first, sizeof(line->last));
		unpacker->malformed |=
			!line->text || line->lane >= GPF_MAX_LANES || line->level > GPF_LEVEL_DEBUG;
	}
	unpacker->malformed |= rest != NULL;
	return count;
}

static void end_pieces(struct gpf_unpacker *unpacker)
{
	if (!unpacker->pieced)
		return;
	unpacker->stage->put(unpacker->stage, unpacker->pieced);
	free(unpacker->pieced);
	unpacker->pieced = NULL;
}

static void add_piece(struct gpf_unpacker *unpacker, struct gpf_log_line line, uint64_t piece)
{
	const struct gpf_log_line *head = unpacker->pieced;
	gpf_scoped char *text = NULL;

	if (head && head->ring == line.ring && head->pos == line.pos && head->lane == line.lane &&
	    head->part == line.part && piece == unpacker->pieces + 1) {
		text = gpf_sprintf("%s%s", head->text, line.text);
		line.text = text;
		free(unpacker->pieced);
	} else {
		end_pieces(unpacker);
	}
	unpacker->pieced = gpf_line_copy(&line);
	unpacker->pieces = piece;
}

static void sweep(const void *node, VISIT visit, int depth)
{
	(void)depth;
	if (visit == postorder || visit == leaf)
		gpf_sweep_repeats(*(struct gpf_log_ring *const *)node);
}

static enum gpf_verdict unpack(struct gpf_unpacker *unpacker, uint64_t time)
{
	uint32_t uid = small_of(unpacker, FIELD_UID), sender = small_of(unpacker, FIELD__UID);
	uint32_t piece = (uint32_t)number_of(unpacker, FIELD_PIECE, MAX_PIECES);
	struct gpf_log_ring *ring;
	size_t count;

	if (!unpacker->values[FIELD__UID] || (sender && sender != uid))
		return GPF_ENTRY_FORGED;
	count = read_lines(unpacker, time);
	if (unpacker->malformed || !unpacker->values[FIELD_UID] || !*text_of(unpacker, FIELD_RING))
		return GPF_ENTRY_MALFORMED;
	ring = find_ring(unpacker, uid);
	if (unpacker->malformed)
		return GPF_ENTRY_MALFORMED;

	for (struct gpf_log_line *line = unpacker->lines; count--; line++) {
		line->ring = ring;
		if (!(++unpacker->nlines % SWEEP_LINES))
			twalk(unpacker->rings, sweep);
		if (!*line->loss && gpf_is_repeat(ring, line, piece))
			continue;
		if (piece) {
			add_piece(unpacker, *line, piece);
			continue;
		}
		end_pieces(unpacker);
		unpacker->stage->put(unpacker->stage, line);
	}
	return GPF_ENTRY_GOOD;
}

static void clear_entry(struct gpf_unpacker *unpacker)
{
	for (enum field i = 0; i < NFIELDS; i++) {
		free(unpacker->values[i]);
		unpacker->values[i] = NULL;
	}
	unpacker->malformed = unpacker->several_kernels = false;
}

enum gpf_verdict gpf_unpack_entry(struct gpf_unpacker *unpacker, uint64_t time)
{
	enum gpf_verdict verdict = unpack(unpacker, time);

	clear_entry(unpacker);
	return verdict;
}

void gpf_unpack_flush(struct gpf_unpacker *unpacker)
{
	end_pieces(unpacker);
	unpacker->stage->flush(unpacker->stage);
}

struct gpf_unpacker *gpf_unpacker_new(struct gpf_stage *stage)
{
	struct gpf_unpacker *unpacker = gpf_must(calloc(1, sizeof(*unpacker)));

	unpacker->stage = stage;
	return unpacker;
}

void gpf_unpacker_free(struct gpf_unpacker *unpacker)
{
	clear_entry(unpacker);
	tdestroy(unpacker->rings, free_ring);
	free(unpacker->pieced);
	free(unpacker);
}
