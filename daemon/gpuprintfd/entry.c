// SPDX-License-Identifier: MIT
/*
 * Builds journal entries for sender.c.
 *
 * Every name here is a constant, and every value is a number or has been
 * escaped, so nothing that a ring or a worker holds can add a field.
 */
#include "entry.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/digits.h"
#include "base/escape.h"
#include "base/util.h"
#include "reader/loss.h"

#define MESSAGE_ROOM ((size_t)GPFD_CHUNK_TEXT * GPF_ESCAPE_FACTOR)
/* All other fields: mostly one file's name, and the units twice. */
#define OTHER_ROOM (12u << 10)
/* The list of files, that of kernels, and a field for each kernel. */
#define NAMES_ROOM                                                        \
	((size_t)(GPF_LISTS + 1) * GPFD_CHUNK_NAMES * GPF_ESCAPE_FACTOR + \
	 GPFD_CHUNK_LINES * sizeof("GPUPRINTF_KERNEL="))

_Static_assert(MESSAGE_ROOM + NAMES_ROOM + GPFD_CHUNK_LINES * (GPF_ORIGINS_ROW + 2) + OTHER_ROOM <=
		       sizeof(((struct gpfd_entry *)0)->data),
	       "the largest entry fits");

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

/* Leaves the field out if @text is empty. */
static char *put_text(char *out, const char *name, const char *text, size_t size)
{
	if (!*text)
		return out;
	return end_field(gpf_escape(put_name(out, name), text, strnlen(text, size)));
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
	out = PUT_ARRAY(out, "GPUPRINTF_UNIT", owner->unit);
	return PUT_ARRAY(out, "GPUPRINTF_USER_UNIT", owner->user_unit);
}

static char *put_labels(char *out, const struct gpf_ring_info *labels)
{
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
	return put_labels(out, &author->labels);
}

/* GPUPRINTF_FILES or GPUPRINTF_KERNELS: the field's name in the plural. */
static char *put_list(char *out, const char *name, const struct gpf_name_list *list)
{
	char *value;

	if (!list->count)
		return out;
	out = value = begin_block(stpcpy(out, name), "S");
	for (unsigned int i = 1; i <= list->count; i++)
		out = end_field(gpf_escape(out, list->names[i], strlen(list->names[i])));
	return end_block(value, out - 1);
}

/* journald matches any value of a repeated field, but keeps them in no order: hence the list. */
static char *put_names(char *out, const struct gpf_origin_field *field,
		       const struct gpf_name_list *list, const struct gpf_origin *origins,
		       unsigned int count)
{
	bool searchable = field->flags & GPF_ORIGIN_SEARCHABLE;
	const char *written[GPFD_CHUNK_LINES];
	unsigned int distinct = 0;

	for (unsigned int i = 0; i < (searchable ? count : 1); i++) {
		const char *name = *gpf_origin_name(&origins[i], field);
		unsigned int at = distinct;

		while (at && written[at - 1] != name)
			at--;
		if (!at)
			out = put_text(out, field->journal, written[distinct++] = name, field->max);
	}
	return (searchable ? distinct : count) > 1 ? put_list(out, field->journal, list) : out;
}

/* The fields that describe the first of @count lines, and the names of all. */
static char *put_origin(char *out, const struct gpfd_chunk *chunk, const struct gpf_origin *origin,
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
			out = put_names(out, field, &chunk->lists[field->list], origin, count);
		else if (field->type == GPF_ORIGIN_EVENT)
			out = value ? end_field(stpcpy(put_name(out, field->journal),
						       gpf_event_name(value))) :
				      out;
		else if (field->type != GPF_ORIGIN_TRIPLE)
			out = value ? put_number(out, field->journal, value) : out;
		else if (origin->event != GPF_EVENT_FAULT)
			out = end_field(gpf_put_triple(put_name(out, field->journal),
						       gpf_origin_at(origin, field), ','));
	}
	return out;
}

static char *put_single(char *out, const struct gpfd_chunk *chunk, struct gpfd_progress *progress)
{
	size_t whole = chunk->lengths[progress->lines];
	const char *text = chunk->text + progress->text_bytes + progress->piece_bytes;
	size_t left = whole - progress->piece_bytes;
	size_t length = gpf_escape_fit(text, left, MESSAGE_ROOM);

	out = end_field(gpf_escape(put_name(out, "MESSAGE"), text, length));
	if (length < whole)
		out = put_number(out, "GPUPRINTF_PIECE", ++progress->pieces);
	progress->piece_bytes += length;
	if (length == left)
		*progress = (struct gpfd_progress){
			.lines = progress->lines + 1,
			.text_bytes = progress->text_bytes + whole,
		};
	return out;
}

static char *put_shared(char *out, const struct gpfd_chunk *chunk, struct gpfd_progress *progress,
			unsigned int count)
{
	const struct gpf_origin *origins = &chunk->origins[progress->lines];
	char *value;

	out = value = begin_block(out, "MESSAGE");
	for (unsigned int i = 0; i < count; i++) {
		size_t length = chunk->lengths[progress->lines++];

		out = end_field(gpf_escape(out, chunk->text + progress->text_bytes, length));
		progress->text_bytes += length;
	}
	value = begin_block(end_block(value, out - 1), "GPUPRINTF_ORIGINS");
	out = end_block(value, gpf_put_origins(value, origins, count, chunk->lists));
	return put_number(out, "GPUPRINTF_LINES", count);
}

/* How many of @count lines in a row have the first one's kernel. */
static unsigned int kernel_run(const struct gpf_origin *origins, unsigned int count)
{
	unsigned int run = 1;

	while (run < count && origins[run].kernel == origins->kernel)
		run++;
	return run;
}

/*
 * Where one kernel follows another, each gets its own entry, so that journalctl finds
 * just its lines. Where they take turns, that would cost an entry for every few lines.
 */
static unsigned int count_shared(const struct gpf_origin *origins, unsigned int left)
{
	unsigned int run = kernel_run(origins, left);

	return run < left && kernel_run(origins + run, left - run) == left - run ? run : left;
}

void gpfd_entry_lines(struct gpfd_entry *entry, const struct gpfd_author *author,
		      const struct gpfd_chunk *chunk, struct gpfd_progress *progress, bool share)
{
	const struct gpf_origin *origins = &chunk->origins[progress->lines];
	unsigned int count =
		share ? count_shared(origins, chunk->header->lines - progress->lines) : 1;
	unsigned int priority = origins->level;
	char *out;

	for (unsigned int i = 1; i < count; i++)
		if (origins[i].level < priority)
			priority = origins[i].level;
	out = put_origin(begin_entry(entry, author, priority), chunk, origins, count);
	out = count > 1 ? put_shared(out, chunk, progress, count) :
			  put_single(out, chunk, progress);
	entry->length = out - entry->data;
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
	_Static_assert(GPFD_LOSS_KINDS == 6,
		       "a new kind needs its words, and a place in the manual");
	char *out = begin_entry(entry, author, GPF_LEVEL_WARN);

	out += sprintf(out, "MESSAGE=gpuprintf: %" PRIu64 " %s%s %s\nGPUPRINTF_LOSS=%s\n", count,
		       words->unit, count == 1 ? "" : "s", words->what, words->name);
	entry->length = put_number(out, "GPUPRINTF_COUNT", count) - entry->data;
}
