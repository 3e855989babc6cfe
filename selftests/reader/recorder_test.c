// SPDX-License-Identifier: GPL-2.0
/* Reading a flight recorder: what a snapshot delivers, and what it counts as overwritten. */
#include <sys/mman.h>

#include <kselftest_harness.h>

#include "reader/rig.h"

#define SLOTS ((int)GPF_MIN_SLOTS)

static struct rig rig;
static struct rig_reader reader;

FIXTURE(recorder){};

FIXTURE_VARIANT(recorder)
{
	uint64_t start;
};

FIXTURE_VARIANT_ADD(recorder, from_the_start){ 0 };
FIXTURE_VARIANT_ADD(recorder, where_commit_words_wrap){ (1ull << 48) - 100 };

FIXTURE_SETUP(recorder)
{
	rig_open(&rig, SLOTS, RIG_LOCAL | RIG_JOURNAL, variant->start);
	rig.map->info.flags = GPF_INFO_RECORDER;
	rig_start(&reader, &rig, GPF_READER_LOCAL, 0);
}

FIXTURE_TEARDOWN(recorder)
{
	rig_kill(&reader);
	rig_close(&rig);
}

static void print(int first, int end)
{
	for (int i = first; i < end; i++)
		rig_print(&rig, 0, "%d\n", i);
}

static uint64_t begin(int value)
{
	return rig_begin(&rig, &(struct gpf_record){ .lanes = 1, .thread = 1 }, "%d\n", value);
}

static void finish(void)
{
	rig.map->closed = 1;
	rig_serve(&reader);
}

static uint64_t overwritten(void)
{
	return reader.losses[GPF_LOSS_OVERWRITTEN];
}

TEST_F(recorder, nothing_is_read_until_a_flush)
{
	print(0, 10);
	rig_sleep(10 * GPF_SECOND);
	rig_serve(&reader);
	EXPECT_STREQ("", rig_take(&reader.lines));
	rig_flush(&reader, 0);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 0, 10));
	EXPECT_EQ(0, overwritten());
	EXPECT_EQ(rig.map->flush, rig.map->cursor[GPF_READER_LOCAL].flushed);
}

TEST_F(recorder, each_flush_has_the_newest_lap_and_counts_the_rest)
{
	print(0, 5000);
	rig_flush(&reader, 0);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 5000 - SLOTS, 5000));
	EXPECT_EQ(5000 - SLOTS, overwritten());
	rig_flush(&reader, 0);
	print(5000, 5010);
	rig_flush(&reader, 0);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 5000, 5010));
	print(5010, 5011 + SLOTS);
	finish();
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 5011, 5011 + SLOTS));
	EXPECT_EQ(5001 - SLOTS, overwritten());
	EXPECT_TRUE(reader.finished);
}

TEST_F(recorder, a_call_that_is_under_way_comes_with_the_next_flush)
{
	uint64_t slow = begin(99);

	print(0, 3);
	rig_flush(&reader, 0);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 0, 3));
	rig_commit(&rig, slow);
	rig_flush(&reader, 0);
	EXPECT_STREQ("99\n", rig_take(&reader.lines));
	finish();
	EXPECT_EQ(0, overwritten());
}

TEST_F(recorder, lines_from_behind_a_hole_are_not_counted_once_they_are_overwritten)
{
	begin(99);
	print(0, 3);
	rig_flush(&reader, 0);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 0, 3));
	print(3, 3 + SLOTS);
	rig_flush(&reader, 0);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 3, 3 + SLOTS));
	EXPECT_EQ(1, overwritten());
}

/* As when a writer that is a lap behind stores one word. */
TEST_F(recorder, a_change_to_any_word_loses_that_record_alone)
{
	const size_t words = (GPF_RECORDER_HEADER + GPF_SITE_SIZE(1, 0, 3) + 8) / 4;

	for (size_t word = 0; word < words; word++) {
		print(0, 1);
		((uint32_t *)rig_record(&rig, rig_print(&rig, 0, "%d\n", 77)))[word] ^= 8;
		print(1, 2);
		rig_flush(&reader, 0);
		ASSERT_TRUE(rig_took_numbers(&reader.lines, 0, 2));
	}
	finish();
	EXPECT_STREQ("", rig_take(&reader.lines));
	EXPECT_EQ(words, overwritten());
}

TEST_F(recorder, a_commit_word_does_not_vouch_for_the_lap_before)
{
	print(0, SLOTS);
	rig_flush(&reader, 0);
	rig_take(&reader.lines);
	rig_commit(&rig, GPF_TAG(rig.head, 1 | GPF_TAG_SEALED));
	finish();
	EXPECT_STREQ("", rig_take(&reader.lines));
}

static void go_round(struct rig_reader *unused)
{
	(void)unused;
	print(10000, 10000 + SLOTS);
}

TEST_F(recorder, writers_cannot_change_what_is_being_delivered)
{
	print(0, 100);
	begin(99);
	print(100, 200);
	reader.on_commit = go_round;
	rig_flush(&reader, 0);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 0, 200));
	finish();
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 10000, 10000 + SLOTS));
	EXPECT_EQ(1, overwritten());
}

TEST_F(recorder, a_line_is_not_joined_across_a_lost_piece)
{
	rig_print(&rig, 0, "%d ", 1);
	rig_record(&rig, rig_print(&rig, 0, "%d ", 2))->time++;
	rig_print(&rig, 0, "%d\n", 3);
	rig_flush(&reader, 0);
	EXPECT_STREQ("1 ...\n3\n", rig_take(&reader.lines));
}

TEST_F(recorder, the_producers_count_covers_lost_records_at_the_end)
{
	print(0, 3);
	begin(3);
	gpf_mark_store(&rig.map->passed, &(struct gpf_mark){ .pos = rig.head, .calls = 4 });
	rig_flush(&reader, 0);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 0, 3));
	EXPECT_EQ(1, overwritten());
}

TEST_F(recorder, the_next_reader_goes_on_after_a_kill_and_the_journal_has_its_own_count)
{
	print(0, 1000);
	rig_flush(&reader, 0);
	rig_kill(&reader);
	print(1000, 1002);
	rig_start(&reader, &rig, GPF_READER_LOCAL, 0);
	finish();
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 1000, 1002));
	EXPECT_EQ(0, overwritten());
	rig_kill(&reader);
	rig_start(&reader, &rig, GPF_READER_JOURNAL, 0);
	finish();
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 1002 - SLOTS, 1002));
	EXPECT_EQ(1002 - SLOTS, overwritten());
}

TEST_F(recorder, records_that_overlap_are_read_only_up_to_eight_laps)
{
	const int length = GPF_MAX_RECORD_SLOTS(SLOTS);

	begin(99);
	for (int i = 0; i < 50; i++)
		rig_commit(&rig, begin(i) - 1 + length);
	rig_flush(&reader, 0);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 0, 8 * SLOTS / length - 1));
}

static bool lacks_memory;

void *__real_mmap(void *at, size_t size, int access, int flags, int fd, off_t offset);
void *__wrap_mmap(void *at, size_t size, int access, int flags, int fd, off_t offset);
void *__wrap_mmap(void *at, size_t size, int access, int flags, int fd, off_t offset)
{
	return lacks_memory ? MAP_FAILED : __real_mmap(at, size, access, flags, fd, offset);
}

TEST_F(recorder, a_flush_is_served_once_there_is_memory)
{
	print(0, 3);
	lacks_memory = true;
	rig_flush(&reader, 0);
	rig_sleep(10 * GPF_SECOND);
	rig_serve(&reader);
	EXPECT_STREQ("", rig_take(&reader.lines));
	lacks_memory = false;
	rig_serve(&reader);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 0, 3));
}

TEST_F(recorder, memory_is_not_awaited_for_ever_after_the_programs_end)
{
	print(0, 3);
	lacks_memory = true;
	gpf_close(&rig.life[0]);
	rig_serve(&reader);
	rig_sleep(10 * GPF_SECOND);
	rig_serve(&reader);
	EXPECT_TRUE(reader.finished);
}

TEST_HARNESS_MAIN
