// SPDX-License-Identifier: MIT
/*
 * A worker's chunk, made into entries. They are then read as journald would read
 * them: only the daemon's fields, once each but for the kernel's, with no control
 * bytes in a value, and none too long for journalctl or rsyslog.
 */
#include <stdlib.h>
#include <string.h>

#include "gpuprintfd/entry.h"

static void require(bool condition)
{
	if (!condition)
		abort();
}

/* Returns the number of lines in MESSAGE. */
static unsigned int check_entry(const struct gpfd_entry *entry)
{
	const char *at = entry->data, *end = at + entry->length, *names[32];
	unsigned int count = 0, lines = 0, in_syslog = 0;

	require(entry->length <= sizeof(entry->data) && entry->uid == 1001);
	while (at < end) {
		size_t name = strspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
		const char *value = at + name + 1;
		bool message = name == 7 && !memcmp(at, "MESSAGE", 7);
		uint64_t length;

		require(message || !strncmp(at, "GPUPRINTF_", 10) || !strncmp(at, "PRIORITY=", 9) ||
			!strncmp(at, "SYSLOG_IDENTIFIER=", 18));
		for (unsigned int i = 0; i < count; i++)
			require(memcmp(names[i], at, name + 1) != 0);
		if (strncmp(at, "GPUPRINTF_KERNEL=", 17) != 0)
			names[count++] = at;
		if (at[name] == '\n') {
			memcpy(&length, value, sizeof(length));
			value += sizeof(length);
		} else {
			require(at[name] == '=');
			length = (char *)memchr(value, '\n', end - value) - value;
		}
		require(length < (uint64_t)(end - value) && value[length] == '\n');
		require(name + 1 + length < 4096);
		for (at = value; at <= value + length; at++) {
			require((uint8_t)*at >= ' ' || *at == '\t' || *at == '\n');
			lines += message && *at == '\n';
			in_syslog += !message ? 0 : (uint8_t)*at < ' ' ? 4 : 1;
		}
	}
	require(in_syslog < 7900);
	return lines;
}

static void try_chunk(const void *message, size_t size, unsigned int most)
{
	static struct gpfd_entry entry;
	struct gpfd_author author = { .owner.identity = { .uid = 1001, .pid = 1 } };
	struct gpfd_progress progress = { 0 };
	struct gpfd_chunk chunk;

	/* So that a member which the parser does not set shows. */
	memset(&chunk, 0xff, sizeof(chunk));
	if (gpfd_chunk_parse(&chunk, message, size))
		return;
	author.labels = chunk.header->labels;
	while (progress.lines < chunk.header->lines) {
		unsigned int before = progress.lines;

		gpfd_entry_lines(&entry, &author, &chunk, &progress, most);
		require(check_entry(&entry) == (progress.pieces ? 1 : progress.lines - before));
		require(progress.lines - before <= most);
		for (unsigned int i = before; i < progress.lines; i++)
			require(chunk.origins[i].level == chunk.origins[before].level);
	}
	gpfd_entry_loss(&entry, &author, size % GPFD_LOSS_KINDS, chunk.header->loss[0]);
	require(check_entry(&entry) == 1);
}

/* Chance rarely makes lengths add up, or a chunk large, so repeat the input to fit its header. */
static void try_mended(const uint8_t *data, size_t size)
{
	struct gpfd_chunk_header header;
	struct gpfd_line *lines;
	size_t total, left;
	char *message;

	memcpy(&header, data, sizeof(header));
	header.flags = 0;
	header.lines %= GPFD_CHUNK_LINES + 2;
	header.text_length %= GPF_MAX_LINE + 2;
	total = sizeof(header) + header.lines * sizeof(*lines) + header.text_length;
	for (int list = 0; list < GPF_LISTS; list++)
		total += header.names_length[list] %= GPFD_CHUNK_NAMES + 2;
	message = malloc(total);
	lines = mempcpy(message, &header, sizeof(header));
	for (size_t i = sizeof(header); i < total; i++)
		message[i] =
			(char)data[sizeof(header) + (i - sizeof(header)) % (size - sizeof(header))];

	left = header.text_length;
	for (unsigned int i = 0; i < header.lines; i++) {
		lines[i].length = i + 1 < header.lines ? lines[i].length % (left + 1) : left;
		left -= lines[i].length;
		gpf_for_each_field(field) {
			uint64_t value = gpf_origin_get(&lines[i].origin, field);

			if (field->type == GPF_ORIGIN_NAME)
				gpf_origin_set(&lines[i].origin, field, value % 3);
			else if (field->max)
				gpf_origin_set(&lines[i].origin, field, value % (field->max + 1));
		}
		lines[i].origin.event = lines->origin.event;
		lines[i].origin.stage = lines->origin.stage;
		if (data[1] & 1)
			lines[i].origin.level = lines->origin.level;
	}
	try_chunk(message, total, data[0] & 1 ? GPF_ENTRY_LINES : 1u + data[0] / 2);
	free(message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	try_chunk(data, size, size & 1 ? GPF_ENTRY_LINES : 1);
	if (size > sizeof(struct gpfd_chunk_header))
		try_mended(data, size);
	return 0;
}
