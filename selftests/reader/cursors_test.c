// SPDX-License-Identifier: GPL-2.0
/* Two readers: the slower frees space, until the journal's is passed over. */
#include <kselftest_harness.h>

#include "reader/rig.h"

/* More than a batch. */
#define SLOTS 2048

static struct rig rig;
static struct rig_reader local, journal;
static int next;

FIXTURE(cursors){};

FIXTURE_SETUP(cursors)
{
	rig_open(&rig, SLOTS, RIG_LOCAL | RIG_JOURNAL, 0);
	rig_start(&local, &rig, GPF_READER_LOCAL, 0);
	rig_start(&journal, &rig, GPF_READER_JOURNAL, 0);
}

FIXTURE_TEARDOWN(cursors)
{
	rig_kill(&local);
	rig_kill(&journal);
	rig_close(&rig);
}

/* Only the local reader runs for @seconds. A journal that is @alive is blocked in its sink. */
static void stall(int seconds, bool alive)
{
	rig_serve(&local);
	while (seconds--) {
		rig_sleep(GPF_SECOND);
		rig.map->cursor[GPF_READER_JOURNAL].beat += alive;
		rig_serve(&local);
	}
}

TEST_F(cursors, the_slower_reader_frees_space)
{
	rig_fill(&rig, &next);
	rig_serve(&local);
	EXPECT_EQ(0, rig.map->tail);
	rig_serve(&journal);
	rig_serve(&local);
	ASSERT_EQ(SLOTS, rig.map->tail);

	rig_fill(&rig, &next);
	rig_serve(&journal);
	EXPECT_EQ(SLOTS, rig.map->tail);
	rig_serve(&local);
	EXPECT_EQ(2 * SLOTS, rig.map->tail);
	EXPECT_TRUE(rig_took_numbers(&local.calls, 0, next));
	EXPECT_TRUE(rig_took_numbers(&journal.lines, 0, next));
}

TEST_F(cursors, writers_see_life_while_the_journal_holds_them_up)
{
	uint64_t beat;

	rig_fill(&rig, &next);
	stall(1, true);
	beat = rig.map->beat;
	stall(1, true);
	EXPECT_NE(beat, rig.map->beat);
}

TEST_F(cursors, an_outage_that_fits_the_ring_loses_nothing)
{
	while (next < SLOTS)
		rig_print(&rig, 0, "%d\n", next++);
	stall(100, false);
	rig_serve(&journal);
	EXPECT_TRUE(rig_took_numbers(&journal.lines, 0, SLOTS));
	EXPECT_EQ(0, journal.losses[GPF_LOSS_MISSED]);
}

TEST_F(cursors, a_journal_that_is_down_is_passed_over_and_told_the_count)
{
	int resumed;

	rig_print(&rig, 0, "%d\n", next++);
	rig_serve(&journal);
	rig_serve(&local);
	rig_commit(&rig, rig_begin(&rig, &(struct gpf_record){ .lanes = 0xff }, "%d\n", next));
	next += 8;
	rig_fill(&rig, &next);
	stall(4, false);
	ASSERT_EQ(1, rig.map->tail);
	stall(1, false);
	ASSERT_EQ(rig.head, rig.map->tail);
	/* The wait is not repeated for each lap. */
	rig_fill(&rig, &next);
	stall(0, false);
	ASSERT_GT(rig.map->tail, SLOTS + 1);

	resumed = next - (int)(rig.head - rig.map->tail);
	rig_print(&rig, 0, "%d\n", next++);
	EXPECT_STREQ("0\n", rig_take(&journal.lines));
	rig_serve(&journal);
	EXPECT_EQ(resumed - 1, journal.losses[GPF_LOSS_MISSED]);
	EXPECT_TRUE(rig_took_numbers(&journal.lines, resumed, next));

	/* Now that it is back, it is waited for again. */
	resumed = next;
	rig_serve(&local);
	rig_fill(&rig, &next);
	stall(4, false);
	rig_serve(&journal);
	EXPECT_TRUE(rig_took_numbers(&journal.lines, resumed, next));
	EXPECT_TRUE(rig_took_numbers(&local.calls, 0, next));
}

TEST_F(cursors, a_stalled_journal_is_passed_over_after_thirty_seconds)
{
	rig_fill(&rig, &next);
	stall(29, true);
	EXPECT_EQ(0, rig.map->tail);
	stall(1, true);
	EXPECT_EQ(SLOTS, rig.map->tail);
}

TEST_F(cursors, a_stalled_journal_is_waited_for_if_nothing_else_has_the_lines)
{
	rig.map->flags = 0;
	rig_fill(&rig, &next);
	stall(100, true);
	EXPECT_EQ(0, rig.map->tail);
}

static void lap_the_journal(struct rig_reader *reader)
{
	(void)reader;
	stall(30, true);
	rig_fill(&rig, &next);
}

TEST_F(cursors, a_journal_passed_over_in_mid_turn_delivers_nothing_overwritten)
{
	char *second_lap;

	rig_fill(&rig, &next);
	journal.on_commit = lap_the_journal;
	rig_serve(&journal);
	ASSERT_EQ(2 * SLOTS, next);
	ASSERT_EQ(SLOTS / 2, journal.losses[GPF_LOSS_MISSED]);

	second_lap = strstr(rig_take(&journal.lines), "\n1023\n");
	ASSERT_NE(NULL, second_lap);
	journal.calls.length = 0;
	gpf_text_append(&journal.calls, second_lap + 6, strlen(second_lap + 6));
	EXPECT_TRUE(rig_took_numbers(&journal.calls, SLOTS, 2 * SLOTS));
}

TEST_F(cursors, calls_that_it_read_from_behind_a_gap_are_not_counted_as_missed)
{
	uint64_t gap = rig_begin(&rig, &(struct gpf_record){ .lanes = 1 }, "%d\n", next++);

	rig_commit(&rig, rig_begin(&rig, &(struct gpf_record){ .lanes = 7 }, "%d\n", next));
	next += 3;
	rig_flush(&journal, 0);
	ASSERT_STREQ("1\n2\n3\n", rig_take(&journal.lines));
	rig_commit(&rig, gap);
	rig_fill(&rig, &next);
	stall(5, false);
	rig_serve(&journal);
	EXPECT_EQ(next - 3, journal.losses[GPF_LOSS_MISSED]);
}

TEST_F(cursors, the_journal_gets_what_a_dead_producer_left)
{
	rig_fill(&rig, &next);
	rig_hang_up(&rig);
	stall(100, false);
	EXPECT_TRUE(local.finished);
	rig_serve(&journal);
	rig_sleep(GPF_SECOND);
	rig_serve(&journal);
	EXPECT_TRUE(journal.finished);
	EXPECT_TRUE(rig_took_numbers(&journal.lines, 0, SLOTS));
}

TEST_F(cursors, a_journal_that_is_alone_leads)
{
	rig.map->info.readers = RIG_JOURNAL;
	rig_fill(&rig, &next);
	rig_serve(&journal);
	EXPECT_EQ(SLOTS, rig.map->tail);
}

TEST_HARNESS_MAIN
