// SPDX-License-Identifier: GPL-2.0
/* A shader's records: their stage, their column of places, and the newline that ends each call. */
#include <kselftest_harness.h>

#include "reader/rig.h"

static struct rig rig;
static struct rig_reader reader;

/* Each line as "stage x,y,z text". */
static void take_line(struct gpf_sink *sink, const struct gpf_stream *stream,
		      const struct gpf_line *line)
{
	const uint32_t *thread = line->origin.thread;
	char text[256];

	(void)sink;
	(void)stream;
	snprintf(text, sizeof(text), "%s %u,%u,%u %.*s\n", gpf_stage_name(line->origin.stage),
		 thread[0], thread[1], thread[2], (int)line->length, line->text);
	gpf_text_append(&reader.lines, text, strlen(text));
}

static void start(uint32_t ring_flags, unsigned int stage)
{
	rig_open(&rig, GPF_MIN_SLOTS, RIG_LOCAL, 0);
	rig.map->info.api = GPF_API_VULKAN;
	rig.map->info.flags = ring_flags;
	rig.flags = stage << GPF_SITE_STAGE_SHIFT;
	rig_start(&reader, &rig, GPF_READER_LOCAL, 0);
	reader.sink.line = take_line;
}

static const char *finish(void)
{
	static char lines[8192];

	rig_flush(&reader, 0);
	snprintf(lines, sizeof(lines), "%s", rig_take(&reader.lines));
	rig_kill(&reader);
	rig_close(&rig);
	return lines;
}

static uint64_t begin(uint64_t lanes, uint16_t x_bits, uint16_t y_bits, const char *format)
{
	return rig_begin(&rig, &(struct gpf_record){ .lanes = lanes, .dim = { x_bits, y_bits } },
			 format, 0);
}

TEST(each_lane_has_its_own_place_in_a_ring_and_in_a_recorder)
{
	for (int recorder = 0; recorder < 2; recorder++) {
		start(recorder ? GPF_INFO_RECORDER : 0, GPF_STAGE_RAY_GENERATION);
		rig.place = 1 | 2 << 10 | 3 << 22;
		rig_commit(&rig, begin(1 | 1 << 4 | 1ull << 63, 10, 12, "%d\n"));
		EXPECT_STREQ("ray-generation 1,2,3 0\nray-generation 5,10,15 4\n"
			     "ray-generation 64,128,192 63\n",
			     finish());
	}
}

TEST(an_axis_may_have_all_32_bits_or_none)
{
	start(0, GPF_STAGE_VERTEX);
	rig.place = 0xfffffffeffffffff;
	rig_commit(&rig, begin(1, 32, 32, "a"));
	rig_commit(&rig, begin(1, 0, 32, "b"));
	EXPECT_STREQ("vertex 4294967295,4294967294,0 a\nvertex 0,4294967295,4294967294 b\n",
		     finish());
}

TEST(each_call_ends_a_line)
{
	start(0, GPF_STAGE_COMPUTE);
	rig_commit(&rig, begin(1, 0, 0, "a %d"));
	rig_commit(&rig, begin(1, 0, 0, ""));
	rig_commit(&rig, begin(1, 0, 0, "b\nc"));
	rig_commit(&rig, begin(1, 0, 0, "d\n"));
	rig_serve(&reader);
	EXPECT_STREQ("a 0\n\nb\nc\nd\n", rig_take(&reader.calls));
	EXPECT_STREQ("compute 0,0,0 a 0\ncompute 0,0,0 \ncompute 0,0,0 b\ncompute 0,0,0 c\n"
		     "compute 0,0,0 d\n",
		     finish());
}

/* Lone calls of a site in the table, with @nargs arguments. Call number @bad has 33 bits of x. */
static void print_lone_calls(uint8_t nargs, int count, int bad)
{
	const struct gpf_site site = { .format_length = 2, .nargs = nargs, .flags = rig.flags };
	char *types = mempcpy((char *)rig.map + GPF_TABLE_OFFSET, &site, sizeof(site));

	strcpy((char *)memset(types, GPF_ARG_I32, nargs) + nargs, "%d");
	for (int i = 0; i < count; i++) {
		struct gpf_record *record = rig_record(&rig, rig.head);
		uint64_t *cells = (uint64_t *)(record + 1);

		*record = (struct gpf_record){ GPF_RECORD_CALL, sizeof(*record), .lanes = 4,
					       .dim = { i == bad ? 33 : 32, 32 } };
		cells[0] = i;
		if (sizeof(*record) + 8ul * nargs < GPF_SLOT_SIZE)
			cells[nargs] = 7ull << 32 | (100 + i);
		rig_commit(&rig, GPF_TAG(rig.head++, 1));
	}
}

TEST(lone_calls_that_are_formatted_together_keep_their_places)
{
	char expected[4096], *end = expected;

	start(0, GPF_STAGE_FRAGMENT);
	print_lone_calls(9, 100, 40);
	for (int i = 0; i < 100; i++)
		if (i != 40)
			end += sprintf(end, "fragment %d,7,0 %d\n", 100 + i, i);
	EXPECT_STREQ(expected, finish());
	EXPECT_EQ(1, reader.losses[GPF_LOSS_CORRUPT]);
}

TEST(a_record_with_no_room_for_its_places_is_corrupt)
{
	start(0, GPF_STAGE_FRAGMENT);
	print_lone_calls(10, 64, -1);
	EXPECT_STREQ("", finish());
	EXPECT_EQ(64, reader.losses[GPF_LOSS_CORRUPT]);
}

TEST(an_unknown_stage_or_too_many_bits_are_corrupt)
{
	start(0, GPF_STAGE_MESH);
	rig_commit(&rig, begin(1, 0, 33, "a"));
	rig_commit(&rig, begin(1, 65535, 0, "b"));
	rig.flags = GPF_STAGES << GPF_SITE_STAGE_SHIFT;
	rig_commit(&rig, begin(1, 0, 0, "c"));
	EXPECT_STREQ("", finish());
	EXPECT_EQ(3, reader.losses[GPF_LOSS_CORRUPT]);
}

TEST_HARNESS_MAIN
