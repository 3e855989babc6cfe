// SPDX-License-Identifier: GPL-2.0
/* One reader: records, gaps, drops and damage, wherever the positions stand. */
#include <kselftest_harness.h>

#include "reader/rig.h"

#define SLOTS GPF_MIN_SLOTS

static struct rig rig;
static struct rig_reader reader;

FIXTURE(ring){};

FIXTURE_VARIANT(ring)
{
	uint64_t start;
};

FIXTURE_VARIANT_ADD(ring, fresh){ 0 };
FIXTURE_VARIANT_ADD(ring, wrapping_32_bits){ (1ull << 32) - 2 };
FIXTURE_VARIANT_ADD(ring, wrapping_32_bits_of_laps){ (1ull << 32) * SLOTS - 2 };
FIXTURE_VARIANT_ADD(ring, wrapping_48_bits){ (1ull << 48) - 2 };

FIXTURE_SETUP(ring)
{
	rig_open(&rig, SLOTS, RIG_LOCAL, variant->start);
	rig_start(&reader, &rig, GPF_READER_LOCAL, 0);
}

FIXTURE_TEARDOWN(ring)
{
	rig_kill(&reader);
	rig_close(&rig);
}

static uint64_t begin(uint32_t thread, int value)
{
	return rig_begin(&rig, &(struct gpf_record){ .lanes = 1, .thread = thread }, "%d\n", value);
}

static void restart(void)
{
	rig_kill(&reader);
	rig_start(&reader, &rig, GPF_READER_LOCAL, 0);
}

TEST_F(ring, lap_after_lap_arrives_once)
{
	int next = 0;

	for (int lap = 0; lap < 4; lap++) {
		rig_fill(&rig, &next);
		rig_flush(&reader, 0);
		ASSERT_EQ(rig.head, rig.map->tail);
	}
	EXPECT_TRUE(rig_took_numbers(&reader.calls, 0, 4 * SLOTS));
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 0, 4 * SLOTS));
	EXPECT_EQ(rig.map->flush, rig.map->cursor[GPF_READER_LOCAL].flushed);
}

TEST_F(ring, wide_records_may_wrap_around_the_end)
{
	const struct gpf_record header = { .lanes = UINT64_MAX };

	for (int i = 0; i < 400; i++) {
		rig_commit(&rig, rig_begin(&rig, &header, "%d\n", 64 * i));
		rig_serve(&reader);
	}
	EXPECT_TRUE(rig_took_numbers(&reader.calls, 0, 400 * 64));
}

TEST_F(ring, each_active_lane_has_its_own_origin)
{
	const struct gpf_record header = { .time = 1000,
					   .lanes = 1u << 1 | 1u << 29,
					   .block = { 4, 5, 6 },
					   .thread = 32,
					   .dim = { 8, 3 } };

	rig.map->clock_scale = 3ull << 31;
	rig.map->clock_offset = -100;
	rig_commit(&rig, rig_begin(&rig, &header, "a\n%d\n", 100));
	rig_serve(&reader);
	EXPECT_STREQ("a\n101\na\n129\n", rig_take(&reader.lines));
	EXPECT_EQ(variant->start, reader.origin.pos);
	EXPECT_EQ(29, reader.origin.lane);
	EXPECT_EQ(1, reader.origin.part);
	EXPECT_EQ(1400, reader.origin.time);
	EXPECT_EQ(0, memcmp((uint32_t[]){ 4, 5, 6 }, reader.origin.block, 12));
	EXPECT_EQ(0, memcmp((uint32_t[]){ 5, 1, 2 }, reader.origin.thread, 12));
}

TEST_F(ring, a_stopped_writer_hides_nothing_and_keeps_its_slots)
{
	uint64_t stopped;

	rig_print(&rig, 0, "%d\n", 1);
	stopped = begin(1, 2);
	rig_print(&rig, 0, "%d\n", 3);
	rig_print(&rig, 0, "%d\n", 4);
	for (int i = 0; i < 3; i++) {
		rig_sleep(10 * GPF_SECOND);
		rig_serve(&reader);
	}
	EXPECT_STREQ("1\n3\n4\n", rig_take(&reader.calls));
	EXPECT_EQ(variant->start + 1, rig.map->tail);

	/* Nor does a new reader repeat what came early. */
	restart();
	rig_flush(&reader, 0);
	rig_commit(&rig, stopped);
	rig_serve(&reader);
	EXPECT_STREQ("2\n", rig_take(&reader.calls));
	EXPECT_EQ(rig.head, rig.map->tail);
}

TEST_F(ring, a_flush_reaches_behind_a_gap)
{
	begin(1, 1);
	rig_print(&rig, 0, "%d\n", 2);
	rig_flush(&reader, GPF_OMIT_UNFINISHED);
	EXPECT_STREQ("2\n", rig_take(&reader.calls));
}

TEST_F(ring, a_ring_full_behind_a_gap_shows_no_life)
{
	uint64_t beat;
	int next = 0;

	begin(1, -1);
	rig_fill(&rig, &next);
	rig_flush(&reader, 0);
	beat = rig.map->beat;
	rig_sleep(GPF_SECOND);
	rig_serve(&reader);
	EXPECT_EQ(beat, rig.map->beat);
	EXPECT_TRUE(rig_took_numbers(&reader.calls, 0, SLOTS - 1));
}

TEST_F(ring, dead_writers_gaps_are_reported_at_the_end)
{
	begin(1, -1);
	rig_print(&rig, 0, "%d\n", 1);
	rig_flush(&reader, 0);
	begin(2, -1);
	rig_print(&rig, 0, "%d\n", 2);
	rig_hang_up(&rig);
	rig_serve(&reader);
	/* A killed process's GPU may run on for a moment. */
	EXPECT_FALSE(reader.finished);
	rig_print(&rig, 0, "%d\n", 3);
	rig_sleep(GPF_SECOND);
	rig_serve(&reader);
	EXPECT_TRUE(reader.finished);
	EXPECT_STREQ("1\n2\n3\n", rig_take(&reader.calls));
	EXPECT_EQ(2, reader.losses[GPF_LOSS_UNFINISHED]);
}

TEST_F(ring, drops_are_reported_once_across_restarts)
{
	__u64 *cells = (__u64 *)((char *)rig.map + GPF_DROPS_OFFSET);

	cells[0] = 3;
	cells[GPF_DROP_CELLS - 1] = 1ull << 33;
	rig_flush(&reader, GPF_OMIT_SEARCH);
	EXPECT_EQ((1ull << 33) + 3, reader.losses[GPF_LOSS_DROPPED]);
	restart();
	cells[0] = 8;
	rig.map->closed = 1;
	rig_serve(&reader);
	EXPECT_EQ(5, reader.losses[GPF_LOSS_DROPPED]);
	EXPECT_TRUE(reader.finished);
}

/* Commits a good record, and then one for the caller to damage. */
static struct gpf_record *victim(int *next)
{
	rig_print(&rig, 0, "%d\n", (*next)++);
	return rig_record(&rig, rig_print(&rig, 0, "%d\n", -1));
}

static struct gpf_site *site_of(struct gpf_record *record)
{
	return (struct gpf_site *)(record + 1);
}

TEST_F(ring, a_corrupt_record_behind_a_gap_is_counted_once)
{
	uint64_t stopped = begin(1, 1);

	rig_record(&rig, rig_print(&rig, 0, "%d\n", 2))->lanes = 0;
	rig_flush(&reader, 0);
	rig_flush(&reader, 0);
	rig_commit(&rig, stopped);
	rig_serve(&reader);
	EXPECT_STREQ("1\n", rig_take(&reader.calls));
	EXPECT_EQ(1, reader.losses[GPF_LOSS_CORRUPT]);
}

TEST_F(ring, a_corrupt_record_costs_only_itself)
{
	int next = 0;

	victim(&next)->type = 0;
	victim(&next)->size = 8;
	victim(&next)->size = 52;
	victim(&next)->size = 2 * GPF_SLOT_SIZE;
	victim(&next)->lanes = 0;
	victim(&next)->lanes = UINT64_MAX;
	victim(&next)->site = GPF_TABLE_SIZE - 8;
	victim(&next)->site = GPF_TABLE_SIZE;
	site_of(victim(&next))->nargs = GPF_MAX_ARGS + 1;
	site_of(victim(&next))->file_length = 1000;
	site_of(victim(&next))->kernel_length = 1000;
	site_of(victim(&next))->format_length = UINT32_MAX;
	victim(&next);
	rig_commit(&rig, GPF_TAG(rig.head - 1, SLOTS));
	/* A type from a later version is not damage. */
	victim(&next)->type = GPF_RECORD_CALL + 1;
	rig_serve(&reader);
	EXPECT_TRUE(rig_took_numbers(&reader.calls, 0, next));
	EXPECT_EQ(next - 1, reader.losses[GPF_LOSS_CORRUPT]);
	EXPECT_EQ(rig.head, rig.map->tail);
}

TEST_F(ring, lone_calls_from_one_site_keep_their_own_values_and_origins)
{
	uint64_t stopped = begin(0, -1);

	/* An inline site is also a good entry for the table. */
	memcpy((char *)rig.map + GPF_TABLE_OFFSET, site_of(rig_record(&rig, variant->start)), 24);
	for (int i = 0; i < 300; i++) {
		struct gpf_record *record = rig_record(&rig, rig_print(&rig, i, "", 0));

		record->site = 0;
		record->lanes = 1ull << i % 64;
		memcpy(record + 1, &i, sizeof(i));
		/* These come early, and must not come again. */
		if (i == 99)
			rig_flush(&reader, 0);
	}
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 0, 100));
	rig_record(&rig, variant->start)->type = GPF_RECORD_CALL + 1;
	rig_commit(&rig, stopped);
	rig_serve(&reader);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 100, 300));
	EXPECT_EQ(299 + 299 % 64, reader.origin.thread[0]);
}

TEST_F(ring, another_version_is_reported_and_left_alone)
{
	rig.map->info.version++;
	rig_print(&rig, 0, "%d\n", 1);
	rig_serve(&reader);
	EXPECT_STREQ("", rig_take(&reader.calls));
	EXPECT_EQ(1, reader.losses[GPF_LOSS_CORRUPT]);
	EXPECT_TRUE(reader.finished);
}

TEST(helper_threads_keep_the_order)
{
	int next = 0;

	rig_open(&rig, 1u << 15, RIG_LOCAL, 0);
	rig_start(&reader, &rig, GPF_READER_LOCAL, 3);
	for (int lap = 0; lap < 3; lap++) {
		rig_fill(&rig, &next);
		rig_serve(&reader);
	}
	EXPECT_TRUE(rig_took_numbers(&reader.calls, 0, 3 << 15));
	rig_kill(&reader);
}

TEST(a_batch_of_long_text_is_delivered_in_parts)
{
	const char *text;

	rig_open(&rig, SLOTS, RIG_LOCAL, 0);
	rig_start(&reader, &rig, GPF_READER_LOCAL, 0);
	for (int i = 0; i < 100; i++)
		rig_print(&rig, 0, "%-19999d\n", i);
	rig_serve(&reader);
	ASSERT_EQ(100 * 20000, reader.calls.length);
	text = rig_take(&reader.calls);
	for (long i = 0; i < 100; i++)
		EXPECT_EQ(i, strtol(text + i * 20000, NULL, 10));
	rig_kill(&reader);
}

TEST_HARNESS_MAIN
