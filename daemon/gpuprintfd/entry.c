// SPDX-License-Identifier: MIT
/*
 * Builds journal entries for sender.c.
 *
 * Every name here is a constant, and every value is a number or has been
 * escaped, so nothing that a ring or a worker holds can add a field. No field is
 * over GPF_ENTRY_FIELD bytes.
 */
#include "entry.h"

#include <endian.h>
#include <stdio.h>
#include <string.h>

#include "base/digits.h"
#include "base/escape.h"
#include "base/util.h"
#include "reader/loss.h"

#define ROOM_AFTER(name) (GPF_ENTRY_FIELD - (sizeof(name "=") - 1))
#define MESSAGE_ROOM ROOM_AFTER("MESSAGE")
#define ORIGINS_ROOM ROOM_AFTER("GPUPRINTF_ORIGINS")
/* For one name, and for a list of them. */
#define NAMES_ROOM ROOM_AFTER("GPUPRINTF_KERNELS")

/* rsyslog cuts a message off at 8096 bytes, with its header, and spells a tab or newline in 4. */
#define MESSAGE_TABS 960u
_Static_assert(256 + MESSAGE_ROOM + (size_t)3 * (MESSAGE_TABS + GPF_ENTRY_LINES) <= 8096,
	       "rsyslog takes the largest message whole");

/* The fields of numbers, the labels, and the units twice. */
#define OTHER_ROOM (8u << 10)
/* The message, the origins, and each list both as a whole and with a field for each name. */
_Static_assert((size_t)(2 + 2 * GPF_LISTS) * GPF_ENTRY_FIELD +
			       GPF_ENTRY_LINES * sizeof("GPUPRINTF_KERNEL=") + OTHER_ROOM <=
		       sizeof(((struct gpfd_entry *)0)->data),
	       "the largest entry fits");

/* What is left of MESSAGE. */
struct room {
	size_t bytes;
	unsigned int tabs;
};

static const struct room empty_message = { MESSAGE_ROOM, MESSAGE_TABS };

/* The names that an entry's lines have. */
struct names {
	struct gpf_name_list lists[GPF_LISTS];
	size_t bytes[GPF_LISTS]; /* escaped, with a newline after each */
};

static char *put_name(char *out, const char *name)
{
	out = stpcpy(out, name);
	*out++ = '=';
	return out;
}

static char *end_field(char *out)
{
	*out++ = '\n';
	return out;
}

static char *put_number(char *out, const char *name, uint64_t number)
{
	return end_field(gpf_put_unsigned(put_name(out, name), number));
}

/* Only a name that is mostly control bytes is long enough to be cut here. */
static char *put_escaped(char *out, const char *text, size_t length)
{
	return gpf_escape(out, text, gpf_escape_fit(text, length, NAMES_ROOM));
}

/* Leaves the field out if @text is empty. */
static char *put_text(char *out, const char *name, const char *text, size_t size)
{
	if (!*text)
		return out;
	return end_field(put_escaped(put_name(out, name), text, strnlen(text, size)));
}

#define PUT_ARRAY(out, name, array) put_text(out, name, array, sizeof(array))

/* A value with newlines in it follows its length. Returns where the value goes. */
static char *begin_block(char *out, const char *name)
{
	return end_field(stpcpy(out, name)) + sizeof(uint64_t);
}

static char *end_block(char *value, char *end)
{
	uint64_t length = htole64(end - value);

	memcpy(value - sizeof(length), &length, sizeof(length));
	return end_field(end);
}

/* journald's rule for who has no journal of their own: system and dynamic users, and nobody. */
static bool is_system_user(uid_t uid)
{
	return uid < 1000 || (uid >= 61184 && uid <= 65519) || uid == 65534;
}

static char *put_identity(char *out, const struct gpfd_owner *owner)
{
	const struct gpf_identity *who = &owner->identity;
	const char *comm = *who->comm ? who->comm : "gpuprintf";

	out = gpf_escape(put_name(out, "SYSLOG_IDENTIFIER"), comm, strlen(comm));
	if (who->pid) {
		*out++ = '/';
		out = gpf_put_unsigned(out, who->pid);
	}
	out = end_field(out);
	out = put_number(out, "GPUPRINTF_RING", who->id);
	out = put_number(out, "GPUPRINTF_UID", who->uid);
	if (who->pid)
		out = put_number(out, "GPUPRINTF_PID", who->pid);
	if (who->inner_pid && who->inner_pid != who->pid)
		out = put_number(out, "GPUPRINTF_INNER_PID", who->inner_pid);
	out = PUT_ARRAY(out, "GPUPRINTF_COMM", who->comm);
	/* journald drops a sender's fields that start with "_", as the kernel's own two do. */
	out = PUT_ARRAY(out, "KERNEL_SUBSYSTEM", who->kernel_subsystem);
	out = PUT_ARRAY(out, "KERNEL_DEVICE", who->kernel_device);
	out = PUT_ARRAY(out, "GPUPRINTF_UNIT", owner->unit);
	return PUT_ARRAY(out, "GPUPRINTF_USER_UNIT", owner->user_unit);
}

static char *put_labels(char *out, const struct gpfd_author *author)
{
	const struct gpf_ring_info *labels = &author->labels;

	if (labels->api != GPF_API_KERNEL || gpfd_is_driver(&author->owner))
		out = put_text(out, "GPUPRINTF_API", gpf_api_name(labels->api), 16);
	if (labels->gpu >= 0)
		out = put_number(out, "GPUPRINTF_GPU", labels->gpu);
	if (labels->rank >= 0)
		out = put_number(out, "GPUPRINTF_RANK", labels->rank);
	out = PUT_ARRAY(out, "GPUPRINTF_DEVICE", labels->device);
	return PUT_ARRAY(out, "GPUPRINTF_JOB", labels->job);
}

static char *begin_entry(struct gpfd_entry *entry, const struct gpfd_author *author,
			 unsigned int priority)
{
	const struct gpfd_owner *owner = &author->owner;
	bool as_root = is_system_user(owner->identity.uid);
	bool in_unit = !author->stdout_journal;
	char *out = entry->data;

	entry->uid = as_root ? 0 : owner->identity.uid;
	entry->gid = as_root ? 0 : owner->identity.gid;
	out = put_number(out, "GPUPRINTF_FORMAT", 1);
	out = put_number(out, "PRIORITY", priority);
	out = put_identity(out, owner);
	if (in_unit && *owner->user_unit && entry->uid == owner->identity.uid)
		out = PUT_ARRAY(out, "OBJECT_SYSTEMD_USER_UNIT", owner->user_unit);
	else if (in_unit && as_root)
		out = PUT_ARRAY(out, "OBJECT_SYSTEMD_UNIT", owner->unit);
	return put_labels(out, author);
}

/* GPUPRINTF_FILES or GPUPRINTF_KERNELS: the field's name in the plural. */
static char *put_list(char *out, const char *name, const struct gpf_name_list *list)
{
	char *value;

	if (!list->count)
		return out;
	out = value = begin_block(stpcpy(out, name), "S");
	for (unsigned int i = 1; i <= list->count; i++)
		out = end_field(put_escaped(out, list->names[i], strlen(list->names[i])));
	return end_block(value, out - 1);
}

static bool is_listed(const struct gpf_name_list *list, const char *name)
{
	for (unsigned int i = list->count + 1; i--;)
		if (list->names[i] == name)
			return true;
	return false;
}

/* Adds the names of @origin. Returns false, having added none, if a list has no room. */
static bool add_names(struct names *names, const struct gpf_origin *origin)
{
	size_t more[GPF_LISTS] = { 0 };
	char escaped[NAMES_ROOM];

	gpf_for_each_name(field) {
		const char *name = *gpf_origin_name(origin, field);

		if (is_listed(&names->lists[field->list], name))
			continue;
		more[field->list] = put_escaped(escaped, name, strlen(name)) - escaped + 1;
		if (names->bytes[field->list] + more[field->list] - 1 > NAMES_ROOM)
			return false;
	}
	gpf_for_each_name(field) {
		struct gpf_name_list *list = &names->lists[field->list];

		if (more[field->list])
			list->names[++list->count] = *gpf_origin_name(origin, field);
		names->bytes[field->list] += more[field->list];
	}
	return true;
}

/* Lists the names of up to @count lines of @chunk. Returns how many lines that is, at least 1. */
static unsigned int list_names(struct names *names, const struct gpfd_chunk *chunk,
			       const struct gpf_origin *origins, unsigned int count)
{
	unsigned int listed = 0;

	for (int list = 0; list < GPF_LISTS; list++) {
		names->lists[list].count = names->bytes[list] = 0;
		names->lists[list].names[0] = chunk->lists[list].names[0];
	}
	while (listed < count && add_names(names, &origins[listed]))
		listed++;
	return listed;
}

/* journald matches any value of a repeated field, but keeps them in no order: hence the list. */
static char *put_names(char *out, const struct gpf_origin_field *field,
		       const struct gpf_name_list *list, const struct gpf_origin *origins,
		       unsigned int count)
{
	unsigned int same = 1;

	if (!(field->flags & GPF_ORIGIN_SEARCHABLE)) {
		out = put_text(out, field->journal, *gpf_origin_name(origins, field), field->max);
		return count > 1 ? put_list(out, field->journal, list) : out;
	}
	for (unsigned int i = 1; i <= list->count; i++)
		out = put_text(out, field->journal, list->names[i], field->max);
	while (same < count && gpf_origin_same(origins, &origins[same], field))
		same++;
	return same < count ? put_list(out, field->journal, list) : out;
}

/* The fields that describe the first of @count lines, and the names of all. */
static char *put_origin(char *out, const struct names *names, const struct gpf_origin *origin,
			unsigned int count)
{
	out = gpf_put_unsigned(put_name(out, "GPUPRINTF_POSITION"), origin->pos);
	*out++ = '.';
	out = gpf_put_unsigned(out, origin->lane);
	*out++ = '.';
	out = end_field(gpf_put_unsigned(out, origin->part));
	gpf_for_each_field(field) {
		uint64_t value = gpf_origin_get(origin, field);

		if (!field->journal || (field->type == GPF_ORIGIN_FLAG && count > 1))
			continue;
		if (field->type == GPF_ORIGIN_NAME)
			out = put_names(out, field, &names->lists[field->list], origin, count);
		else if (!field->letter)
			out = value ? end_field(stpcpy(put_name(out, field->journal),
						       gpf_origin_word(origin, field))) :
				      out;
		else if (field->type != GPF_ORIGIN_TRIPLE)
			out = value || (field->flags & GPF_ORIGIN_OF_DRIVER &&
					gpf_is_from_driver(origin)) ?
				      put_number(out, field->journal, value) :
				      out;
		else if (gpf_has_coordinates(origin))
			out = end_field(gpf_put_triple(put_name(out, field->journal),
						       gpf_origin_at(origin, field), ','));
	}
	return out;
}

/* How much of @text goes in @room, in whole characters. Takes its tabs from @room. */
static size_t fit(struct room *room, const char *text, size_t length)
{
	const char *end = text + gpf_escape_fit(text, length, room->bytes), *tab = text;

	for (; (tab = memchr(tab, '\t', end - tab)); tab++, room->tabs--)
		if (!room->tabs)
			return tab - text;
	return end - text;
}

static size_t next_piece(const char *text, size_t left)
{
	struct room room = empty_message;

	return fit(&room, text, left);
}

static unsigned int count_pieces(const char *text, size_t length)
{
	unsigned int count = 0;

	for (size_t at = 0; at < length; count++)
		at += next_piece(text + at, length - at);
	return count;
}

static char *put_single(char *out, const struct gpfd_chunk *chunk, struct gpfd_progress *progress)
{
	size_t whole = chunk->lengths[progress->lines];
	const char *text = chunk->text + progress->text_bytes + progress->piece_bytes;
	size_t left = whole - progress->piece_bytes;
	size_t length = next_piece(text, left);

	out = end_field(gpf_escape(put_name(out, "MESSAGE"), text, length));
	if (length < whole) {
		if (!progress->pieces)
			progress->all_pieces = count_pieces(text, whole);
		out = put_number(out, "GPUPRINTF_PIECE", ++progress->pieces);
		out = put_number(out, "GPUPRINTF_PIECES", progress->all_pieces);
	}
	progress->piece_bytes += length;
	if (length == left)
		*progress = (struct gpfd_progress){
			.lines = progress->lines + 1,
			.text_bytes = progress->text_bytes + whole,
		};
	return out;
}

/* Writes whole lines, each with a newline, and lowers *@count to those that fit. */
static char *put_message(char *out, const char *text, const uint32_t *lengths, unsigned int *count)
{
	struct room room = empty_message;
	const char *start = out;
	unsigned int i;

	for (i = 0; i < *count && (size_t)(out - start) <= MESSAGE_ROOM; text += lengths[i++]) {
		room.bytes = MESSAGE_ROOM - (out - start);
		if (fit(&room, text, lengths[i]) < lengths[i])
			break;
		out = end_field(gpf_escape(out, text, lengths[i]));
	}
	*count = i;
	return out;
}

/* Writes the fields of a shared entry, or lowers *@count and returns NULL if one is too long. */
static char *try_shared(char *out, struct names *names, const struct gpfd_chunk *chunk,
			const struct gpfd_progress *progress, unsigned int *count)
{
	const struct gpf_origin *origins = &chunk->origins[progress->lines];
	char *value = begin_block(out, "MESSAGE");
	unsigned int lines;

	out = put_message(value, chunk->text + progress->text_bytes,
			  &chunk->lengths[progress->lines], count);
	lines = *count;
	*count = list_names(names, chunk, origins, lines);
	if (*count < lines || lines < 2)
		return NULL;
	value = begin_block(end_block(value, out - 1), "GPUPRINTF_ORIGINS");
	out = end_block(value, gpf_put_origins(value, ORIGINS_ROOM, origins, count, names->lists));
	return *count < lines ? NULL : put_number(out, "GPUPRINTF_LINES", lines);
}

/* How many of @count lines in a row have the first one's kernel. */
static unsigned int kernel_run(const struct gpf_origin *origins, unsigned int count)
{
	unsigned int run = 1;

	while (run < count && origins[run].kernel == origins->kernel)
		run++;
	return run;
}

/* Is all that people select entries by the same? "journalctl -p" and syslog go by PRIORITY alone. */
static bool can_share(const struct gpf_origin *a, const struct gpf_origin *b)
{
	return a->level == b->level && a->task == b->task &&
	       (!gpf_is_from_driver(a) || (a->cpu == b->cpu && a->thread[0] == b->thread[0]));
}

/*
 * Where one kernel follows another, each gets its own entry, so that journalctl finds
 * just its lines. Where they take turns, that would cost an entry for every few lines.
 */
static unsigned int count_shared(const struct gpf_origin *origins, unsigned int most)
{
	unsigned int count = 1, run;

	while (count < most && can_share(origins, &origins[count]))
		count++;
	run = kernel_run(origins, count);
	return run < count && kernel_run(origins + run, count - run) == count - run ? run : count;
}

void gpfd_entry_lines(struct gpfd_entry *entry, const struct gpfd_author *author,
		      const struct gpfd_chunk *chunk, struct gpfd_progress *progress,
		      unsigned int most)
{
	const struct gpf_origin *origins = &chunk->origins[progress->lines];
	unsigned int count =
		count_shared(origins, gpf_clamp(chunk->header->lines - progress->lines, 1, most));
	char *start = begin_entry(entry, author, origins->level), *out = NULL;
	struct names names;

	while (count > 1 && !out)
		out = try_shared(start, &names, chunk, progress, &count);
	if (out) {
		for (unsigned int i = 0; i < count; i++)
			progress->text_bytes += chunk->lengths[progress->lines++];
	} else {
		count = list_names(&names, chunk, origins, 1);
		out = put_single(start, chunk, progress);
	}
	entry->length = put_origin(out, &names, origins, count) - entry->data;
}

void gpfd_entry_loss(struct gpfd_entry *entry, const struct gpfd_author *author, unsigned int kind,
		     uint64_t count)
{
	static const struct gpf_loss_words suppressed = {
		"suppressed", "line",
		"past the journal budget (gpuprintfd.conf); see the program's other output"
	};
	const struct gpf_loss_words *words =
		kind == GPFD_LOSS_SUPPRESSED ? &suppressed : gpf_loss_words(kind);
	_Static_assert(GPFD_LOSS_KINDS == 7,
		       "a new kind needs its words, and a place in the manual");
	char *out = begin_entry(entry, author, GPF_LEVEL_WARN);
	char message[GPF_LOSS_MESSAGE];

	gpf_word_loss(message, words, count);
	out += sprintf(out, "MESSAGE=gpuprintf: %s\nGPUPRINTF_LOSS=%s\n", message, words->name);
	entry->length = put_number(out, "GPUPRINTF_COUNT", count) - entry->data;
}
