// SPDX-License-Identifier: MIT
/* Turns journal entries into lines, for journal.c: see unpack.h. */
#include <search.h>
#include <stdlib.h>

#include "base/escape.h"
#include "cli/log/pieces.h"
#include "cli/log/unpack.h"

/* Far above what gpuprintfd writes. */
#define MAX_FIELD (1u << 20)
/* No entry marks a ring's end, so its duplicate list is freed once this many lines pass it by. */
#define SWEEP_LINES (1u << 22)
/* After each this many lines, the lists of all rings are cut to this many records in all. */
#define MAX_SEEN (1u << 18)

/* The journal fields that are read. */
enum field {
	/* These may hold several lines. */
	FIELD_LISTS, /* one for each enum gpf_list */
	FIELD_MESSAGE = FIELD_LISTS + GPF_LISTS,
	FIELD_ORIGINS,

	FIELD_SENDER,
	FIELD_PRIORITY,
	FIELD_POSITION,
	FIELD_PIECE,
	FIELD_PIECES,
	FIELD_LINES,
	FIELD_LOSS,
	FIELD_COUNT,
	FIELDS_OF_RING, /* one for each of gpf_log_ring_fields[] */
	FIELDS_OF_ORIGIN = FIELDS_OF_RING + GPF_RING_FIELDS, /* and of gpf_origin_fields[] */
	NFIELDS = FIELDS_OF_ORIGIN + GPF_ORIGIN_FIELDS,
};

static const char *const own_names[FIELDS_OF_RING] = {
	[FIELD_MESSAGE] = "MESSAGE",
	[FIELD_ORIGINS] = "GPUPRINTF_ORIGINS",
	[FIELD_SENDER] = "_UID",
	[FIELD_PRIORITY] = "PRIORITY",
	[FIELD_POSITION] = "GPUPRINTF_POSITION",
	[FIELD_PIECE] = "GPUPRINTF_PIECE",
	[FIELD_PIECES] = "GPUPRINTF_PIECES",
	[FIELD_LINES] = "GPUPRINTF_LINES",
	[FIELD_LOSS] = "GPUPRINTF_LOSS",
	[FIELD_COUNT] = "GPUPRINTF_COUNT",
};

struct gpf_unpacker {
	struct gpf_joiner joiner;
	void *rings, *strings; /* tsearch() trees */
	size_t nrings;
	uint64_t nlines;
	struct {
		char text[40]; /* with its "=" */
		size_t length; /* 0 for an origin's field that has no name of its own */
	} names[NFIELDS];

	/* The entry so far. */
	char *values[NFIELDS];
	bool repeated[NFIELDS];
	bool malformed;
	struct gpf_origin origins[GPF_ENTRY_LINES];
	const char *texts[GPF_ENTRY_LINES];
};

/* Escapes a value, in case gpuprintfd did not write it. Escaped text stays as it is. */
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

static bool may_repeat(enum field field)
{
	return field >= FIELDS_OF_ORIGIN &&
	       gpf_origin_fields[field - FIELDS_OF_ORIGIN].flags & GPF_ORIGIN_SEARCHABLE;
}

void gpf_unpack_field(struct gpf_unpacker *unpacker, const char *field, size_t size)
{
	const char *sign = memchr(field, '=', gpf_clamp(size, 0, sizeof(unpacker->names->text)));
	size_t length = sign ? (size_t)(sign + 1 - field) : 0;

	for (enum field i = 0; length && i < NFIELDS; i++) {
		if (unpacker->names[i].length != length ||
		    memcmp(field, unpacker->names[i].text, length) != 0)
			continue;
		/* With two values, an entry could be selected by one and shown with the other. */
		if (unpacker->values[i] && may_repeat(i))
			unpacker->repeated[i] = true;
		else if (unpacker->values[i] || size > MAX_FIELD)
			unpacker->malformed = true;
		else
			unpacker->values[i] =
				clean_copy(field + length, size - length, i <= FIELD_ORIGINS);
		return;
	}
}

static const char *text_of(const struct gpf_unpacker *unpacker, enum field field)
{
	return unpacker->values[field] ?: "";
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* One copy serves all lines, so that those who keep a line need only copy its text. */
static const char *lasting(struct gpf_unpacker *unpacker, const char *text)
{
	return *text ? gpf_intern(&unpacker->strings, text, strlen(text) + 1, compare_strings) : "";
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

/* The uid is part of the key, so no user can add lines to another's ring, or hide them. */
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
	for (size_t i = 0; i < GPF_RING_FIELDS; i++)
		if (!gpf_log_ring_fields[i].is_number)
			free(*(char **)((char *)data + gpf_log_ring_fields[i].offset));
	free(((struct gpf_log_ring *)data)->seen);
	free(data);
}

/* The ring as this entry describes it. Its strings are the entry's. */
static struct gpf_log_ring read_ring(struct gpf_unpacker *unpacker)
{
	struct gpf_log_ring ring = { .index = unpacker->nrings };

	for (size_t i = 0; i < GPF_RING_FIELDS; i++) {
		void *member = (char *)&ring + gpf_log_ring_fields[i].offset;
		enum field field = FIELDS_OF_RING + i;

		if (!gpf_log_ring_fields[i].is_number)
			*(const char **)member = text_of(unpacker, field);
		else if (unpacker->values[field])
			*(int64_t *)member = (int64_t)number_of(unpacker, field, UINT32_MAX);
		else
			*(int64_t *)member = -1;
	}
	return ring;
}

/* A ring's first entry may come before the daemon knows its labels, so later ones fill gaps. */
static struct gpf_log_ring *find_ring(struct gpf_unpacker *unpacker, const struct gpf_log_ring *key)
{
	struct gpf_log_ring *ring = gpf_intern(&unpacker->rings, key, sizeof(*key), compare_rings);
	bool is_new = ring->index == unpacker->nrings;

	unpacker->nrings += is_new;
	for (size_t i = 0; i < GPF_RING_FIELDS; i++) {
		const struct gpf_ring_field *field = &gpf_log_ring_fields[i];
		const void *from = (const char *)key + field->offset;
		void *to = (char *)ring + field->offset;

		if (field->is_number) {
			if (*(int64_t *)to < 0 && *(const int64_t *)from >= 0) {
				*(int64_t *)to = *(const int64_t *)from;
				ring->revision++;
			}
		} else if (is_new || (!**(char **)to && **(char *const *)from)) {
			free(is_new ? NULL : *(char **)to);
			*(char **)to = gpf_must(strdup(*(char *const *)from));
			ring->revision++;
		}
	}
	gpf_classify_ring(ring);
	return ring;
}

/* Reads the origin of an entry's only line, but for its names, event and stage. */
static bool read_single(struct gpf_unpacker *unpacker, struct gpf_origin *origin)
{
	const char *at = text_of(unpacker, FIELD_POSITION);
	bool is_loss = *text_of(unpacker, FIELD_LOSS);
	uint64_t id[3] = { 0 };

	if (!is_loss && (!gpf_take_triple(&at, '.', UINT64_MAX, id) || *at))
		return false;
	origin->pos = id[0];
	origin->lane = (uint32_t)id[1];
	origin->part = (uint32_t)id[2];
	origin->level = (uint8_t)number_of(unpacker, FIELD_PRIORITY, GPF_LEVEL_DEBUG);
	gpf_for_each_field(field) {
		at = unpacker->values[FIELDS_OF_ORIGIN + (field - gpf_origin_fields)];
		if (field->type == GPF_ORIGIN_TRIPLE) {
			if (is_loss || !gpf_has_coordinates(origin))
				continue;
			at = at ?: "";
		} else if (field->type == GPF_ORIGIN_NAME || !field->letter) {
			continue;
		}
		if (at && (!gpf_take_value(&at, field, origin) || *at))
			return false;
	}
	return true;
}

static bool read_shared(struct gpf_unpacker *unpacker, unsigned int count)
{
	struct gpf_name_list lists[GPF_LISTS];

	gpf_for_each_name(field) {
		struct gpf_name_list *list = &lists[field->list];
		char *rest = unpacker->values[FIELD_LISTS + field->list];

		/* Without a list of kernels, all lines have the entry's one kernel. */
		list->names[0] = !rest && field->flags & GPF_ORIGIN_SEARCHABLE ? NULL : "";
		for (list->count = 0; rest && list->count < GPF_ENTRY_LINES;)
			list->names[++list->count] = lasting(unpacker, strsep(&rest, "\n"));
	}
	return gpf_take_origins(text_of(unpacker, FIELD_ORIGINS), unpacker->origins, count, lists);
}

/* Fills in the origins and texts, and *@line with what they share. Returns their count, or 0. */
static unsigned int read_lines(struct gpf_unpacker *unpacker, struct gpf_log_line *line)
{
	unsigned int count = (unsigned int)number_of(unpacker, FIELD_LINES, GPF_ENTRY_LINES);
	char *rest = unpacker->values[FIELD_MESSAGE];
	const char *own_name[GPF_LISTS] = { NULL };
	uint8_t event = GPF_EVENTS - 1, stage = 0;
	bool anonymous = true;

	gpf_for_each_field(field) {
		enum field own = FIELDS_OF_ORIGIN + (field - gpf_origin_fields);

		if (field->type == GPF_ORIGIN_EVENT)
			line->event = lasting(unpacker, text_of(unpacker, own));
		else if (field->type == GPF_ORIGIN_STAGE)
			stage = gpf_stage_named(text_of(unpacker, own));
		else if (field->type == GPF_ORIGIN_TRIPLE && unpacker->values[own])
			anonymous = false;
	}
	while (event && strcmp(line->event, gpf_event_name(event)) != 0)
		event--;
	anonymous &= event != GPF_EVENT_FAULT;
	line->loss = lasting(unpacker, text_of(unpacker, FIELD_LOSS));
	line->count = number_of(unpacker, FIELD_COUNT, UINT64_MAX);
	unpacker->origins[0] = (struct gpf_origin){ .event = event, .anonymous = anonymous };
	if (count ? !read_shared(unpacker, count) : !read_single(unpacker, unpacker->origins))
		return 0;
	count = count ?: 1;
	for (unsigned int i = 0; i < count; i++) {
		struct gpf_origin *origin = &unpacker->origins[i];

		origin->event = event;
		origin->stage = stage;
		origin->anonymous = anonymous;
		gpf_for_each_name(field) {
			enum field own = FIELDS_OF_ORIGIN + (field - gpf_origin_fields);
			const char **name = gpf_origin_name(origin, field);

			if (!*name && unpacker->repeated[own])
				return 0;
			if (!*name && !own_name[field->list])
				own_name[field->list] = lasting(unpacker, text_of(unpacker, own));
			*name = *name ?: own_name[field->list];
		}
		unpacker->texts[i] = strsep(&rest, "\n");
		if (!unpacker->texts[i] || origin->lane >= GPF_MAX_LANES)
			return 0;
	}
	return rest ? 0 : count;
}

static void sweep(const void *node, VISIT visit, int depth)
{
	(void)depth;
	if (visit == postorder || visit == leaf)
		gpf_sweep_repeats(*(struct gpf_log_ring *const *)node);
}

struct share {
	size_t each, total;
};

static void add_share(const void *node, VISIT visit, void *data)
{
	struct share *share = data;

	if (visit == postorder || visit == leaf)
		share->total +=
			gpf_clamp((*(struct gpf_log_ring *const *)node)->nseen, 0, share->each);
}

static void keep_share(const void *node, VISIT visit, void *data)
{
	if (visit == postorder || visit == leaf)
		gpf_trim_repeats(*(struct gpf_log_ring *const *)node, ((struct share *)data)->each);
}

/* The longest lists are the ones that are cut. */
static void trim(struct gpf_unpacker *unpacker)
{
	struct share share = { 2 * MAX_SEEN, SIZE_MAX };

	while (share.total > MAX_SEEN) {
		share = (struct share){ share.each / 2, 0 };
		twalk_r(unpacker->rings, add_share, &share);
	}
	twalk_r(unpacker->rings, keep_share, &share);
}

static bool has_callers(const struct gpf_unpacker *unpacker, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (gpf_is_from_driver(&unpacker->origins[i]))
			return true;
	return false;
}

static enum gpf_verdict unpack(struct gpf_unpacker *unpacker, uint64_t time)
{
	uint64_t sender = number_of(unpacker, FIELD_SENDER, UINT32_MAX);
	uint32_t piece = (uint32_t)number_of(unpacker, FIELD_PIECE, GPF_MAX_PIECES);
	uint32_t pieces = (uint32_t)number_of(unpacker, FIELD_PIECES, GPF_MAX_PIECES);
	struct gpf_log_ring key = read_ring(unpacker), *ring;
	struct gpf_log_line line = { 0 };
	unsigned int count;

	if (!unpacker->values[FIELD_SENDER] || (sender && (int64_t)sender != key.uid))
		return GPF_ENTRY_FORGED;
	count = read_lines(unpacker, &line);
	/* Only root's entries can speak for a driver. */
	if (sender &&
	    (*key.kernel_device || *key.kernel_subsystem ||
	     !strcmp(key.api, gpf_api_name(GPF_API_KERNEL)) || has_callers(unpacker, count)))
		return GPF_ENTRY_FORGED;
	if (!count || unpacker->malformed || key.uid < 0 || !*key.id)
		return GPF_ENTRY_MALFORMED;
	line.ring = ring = find_ring(unpacker, &key);

	for (unsigned int i = 0; i < count; i++) {
		line.text = unpacker->texts[i];
		line.origin = unpacker->origins[i];
		line.origin.time = line.origin.time ?: time;
		memcpy(line.last, line.origin.axes, sizeof(line.last));
		if (!(++unpacker->nlines % SWEEP_LINES))
			twalk(unpacker->rings, sweep);
		if (!(unpacker->nlines % MAX_SEEN))
			trim(unpacker);
		if (*line.loss || !gpf_is_repeat(ring, &line, piece))
			gpf_joiner_put(&unpacker->joiner, ring, &line, piece, pieces);
	}
	return GPF_ENTRY_GOOD;
}

static void clear_entry(struct gpf_unpacker *unpacker)
{
	for (enum field i = 0; i < NFIELDS; i++) {
		free(unpacker->values[i]);
		unpacker->values[i] = NULL;
		unpacker->repeated[i] = false;
	}
	unpacker->malformed = false;
}

enum gpf_verdict gpf_unpack_entry(struct gpf_unpacker *unpacker, uint64_t time)
{
	enum gpf_verdict verdict = unpack(unpacker, time);

	clear_entry(unpacker);
	return verdict;
}

void gpf_unpack_flush(struct gpf_unpacker *unpacker, bool more)
{
	gpf_joiner_flush(&unpacker->joiner, more);
	unpacker->joiner.stage->flush(unpacker->joiner.stage);
}

bool gpf_unpack_missed_a_start(const struct gpf_unpacker *unpacker)
{
	return unpacker->joiner.headless;
}

static void name_field(struct gpf_unpacker *unpacker, enum field i, const char *name,
		       const char *end)
{
	if (name)
		unpacker->names[i].length =
			(size_t)snprintf(unpacker->names[i].text, sizeof(unpacker->names[i].text),
					 "%s%s", name, end);
}

struct gpf_unpacker *gpf_unpacker_new(struct gpf_stage *stage)
{
	struct gpf_unpacker *unpacker = gpf_must(calloc(1, sizeof(*unpacker)));

	gpf_joiner_init(&unpacker->joiner, stage);
	for (enum field i = 0; i < NFIELDS; i++)
		name_field(unpacker, i,
			   i < FIELDS_OF_RING	? own_names[i] :
			   i < FIELDS_OF_ORIGIN ? gpf_log_ring_fields[i - FIELDS_OF_RING].journal :
						  gpf_origin_fields[i - FIELDS_OF_ORIGIN].journal,
			   "=");
	gpf_for_each_name(field)
		name_field(unpacker, FIELD_LISTS + field->list, field->journal, "S=");
	return unpacker;
}

void gpf_unpacker_free(struct gpf_unpacker *unpacker)
{
	clear_entry(unpacker);
	gpf_joiner_clear(&unpacker->joiner);
	tdestroy(unpacker->rings, free_ring);
	tdestroy(unpacker->strings, free);
	free(unpacker);
}
