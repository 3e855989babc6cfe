// SPDX-License-Identifier: MIT
/*
 * The reader core, as a hostile producer sees it. The input is a script that
 * prints, scribbles on any part of the ring, and lets the reader take turns.
 * The rig checks what reaches the sinks, and the ring must end with its producer.
 */
#include <stdlib.h>
#include <string.h>

#include "reader/reader.h"
#include "reader/rig.h"

#define SLOTS GPF_MIN_SLOTS
/* A few bytes can ask for megabytes of text, which is slow but no fault. */
#define MAX_STEPS 48

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct rig rig;
static struct rig_reader reader;
static const uint8_t *input;
static size_t left;

static void take(void *to, size_t size)
{
	size = gpf_clamp(size, 0, left);
	memcpy(to, input, size);
	input += size;
	left -= size;
}

static uint64_t number(size_t size)
{
	uint64_t value = 0;

	take(&value, size);
	return value;
}

static void scribble(size_t start, size_t size)
{
	size_t at = start + number(2) % size;

	take((char *)rig.map + at, gpf_clamp(number(1) % 64, 0, GPF_MAP_SIZE(SLOTS) - at));
}

static uint32_t *word_at(uint64_t pos, size_t at)
{
	return (uint32_t *)rig_record(&rig, pos + at / GPF_SLOT_SIZE) + at % GPF_SLOT_SIZE / 4;
}

/* Gives the last record a seal, which no input would hit upon. Returns its new commit word. */
static uint64_t seal(uint32_t slots)
{
	static struct gpf_reader core = { .slots = SLOTS };
	const uint32_t header = sizeof(struct gpf_record), start = header + sizeof(struct gpf_seal);
	uint32_t length = slots * GPF_SLOT_SIZE - header;
	uint64_t pos = rig.head++ - slots;
	uint32_t sum = (uint32_t)pos;

	for (uint32_t at = length; at; at -= 4)
		*word_at(pos, start + at - 4) = *word_at(pos, header + at - 4);
	rig_record(&rig, pos)->size = start;
	for (uint32_t at = 0; at < start + length; at += 4) {
		uint32_t word = *word_at(pos, at);

		GPF_SEAL_MIX(word, at);
		sum += at < header || at >= start ? word : 0;
	}
	memcpy(word_at(pos, header), &(struct gpf_seal){ length, sum }, sizeof(struct gpf_seal));
	core.records = rig.map;
	if (!gpf_seal_holds(&core, pos, slots + 1))
		abort();
	return GPF_TAG(pos, (slots + 1) | GPF_TAG_SEALED);
}

static void print(void)
{
	struct gpf_record header = { .lanes = number(1) };
	char format[32] = "";
	uint64_t choice = number(1), tag;

	header.thread = choice % 4;
	rig.kernel = choice & 4 ? "k" : "";
	rig.flags = choice & (GPF_SITE_STDERR | GPF_SITE_ASSERT | GPF_SITE_FAULT);
	take(format, number(1) % sizeof(format));
	if (choice & 0x40) {
		rig.flags |= number(1) << GPF_SITE_STAGE_SHIFT;
		rig.place = number(8);
		header.dim[0] = number(1) % 34;
		header.dim[1] = number(1) % 34;
	}
	tag = rig_begin(&rig, &header, format, 1);
	rig_commit(&rig, choice & 0x80 && !(tag & GPF_TAG_SEALED) ? seal(GPF_TAG_SLOTS(tag)) : tag);
}

/* A run of lone calls, which the reader formats together. */
static void print_from_table(void)
{
	uint32_t site = (uint32_t)number(1);

	for (uint64_t count = number(1) % 80; count; count--)
		rig_record(&rig, rig_print(&rig, 0, "", 0))->site = site;
}

static void step(void)
{
	uint64_t pos;

	switch (number(1) % 12) {
	case 0:
		print();
		break;
	case 1:
		rig.head += number(2);
		break;
	case 2:
		pos = rig.head - number(1);
		rig_commit(&rig, GPF_TAG(pos, number(2)));
		break;
	case 3:
		scribble(0, sizeof(struct gpf_ring));
		break;
	case 4:
		scribble(GPF_TABLE_OFFSET - 64, 256);
		break;
	case 5:
		pos = rig.head - 1 - number(1) % 3;
		scribble((size_t)((char *)rig_record(&rig, pos) - (char *)rig.map), GPF_SLOT_SIZE);
		break;
	case 6:
		scribble(GPF_TAGS_OFFSET - 64, 64 + SLOTS * 8);
		break;
	case 7:
		scribble(GPF_DONE_OFFSET(SLOTS), SLOTS * 4ul * GPF_READERS);
		break;
	case 8:
		print_from_table();
		break;
	case 9:
		rig_flush(&reader, number(1) % GPF_FLUSH_STEP);
		break;
	case 10:
		rig_sleep(number(1) * 50 * GPF_MS);
		rig_serve(&reader);
		break;
	default:
		rig_kill(&reader);
		rig_start(&reader, &rig, number(1) % GPF_READERS, 0);
	}
	reader.calls.length = reader.lines.length = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint64_t kind;

	input = data;
	left = size;
	kind = number(1);
	rig_open(&rig, SLOTS, RIG_LOCAL | RIG_JOURNAL, kind % 2 ? (1ull << 48) - 2 : 0);
	rig.map->info.flags = kind & GPF_INFO_RECORDER;
	if (size % 2)
		rig.map->info.api = GPF_API_KERNEL;
	rig_start(&reader, &rig, number(1) % GPF_READERS, 0);
	for (int i = 0; i < MAX_STEPS && left; i++)
		step();
	rig_hang_up(&rig);
	for (int i = 0; i < 2 * (int)SLOTS && !reader.finished; i++) {
		rig_serve(&reader);
		rig_sleep(GPF_SECOND);
	}
	if (!reader.finished)
		abort();
	rig_kill(&reader);
	rig_close(&rig);
	return 0;
}
