// SPDX-License-Identifier: GPL-2.0
/* Joining each thread's pieces into lines. */
#include <kselftest_harness.h>

#include "reader/rig.h"

#define SLOTS GPF_MIN_SLOTS

static struct rig rig;
static struct rig_reader reader;
static int next;

FIXTURE(lines){};

FIXTURE_SETUP(lines)
{
	rig_open(&rig, SLOTS, RIG_LOCAL, 0);
	rig_start(&reader, &rig, GPF_READER_LOCAL, 0);
}

FIXTURE_TEARDOWN(lines)
{
	rig_kill(&reader);
	rig_close(&rig);
}

static void restart(void)
{
	rig_kill(&reader);
	rig_start(&reader, &rig, GPF_READER_LOCAL, 0);
}

static void flood(int laps)
{
	while (laps--) {
		rig_fill(&rig, &next);
		rig_serve(&reader);
	}
}

/* NOLINTBEGIN(bugprone-suspicious-semicolon): within the harness's macros */
TEST_F(lines, kernels_do_not_mix_and_a_line_keeps_its_name)
{
	rig.kernel = "one";
	rig_print(&rig, 0, "a%d ", 1);
	rig.kernel = "two";
	rig_print(&rig, 0, "b%d\n", 2);
	rig_serve(&reader);
	EXPECT_STREQ("two", reader.kernel);
	rig.kernel = "one";
	rig_print(&rig, 0, "c%d\n", 3);
	rig_serve(&reader);
	EXPECT_STREQ("b2\na1 c3\n", rig_take(&reader.lines));
	EXPECT_STREQ("one", reader.kernel);
}

TEST_F(lines, an_assert_ends_its_thread_s_line_and_a_fault_ends_all)
{
	rig_print(&rig, 1, "a%d", 1);
	rig_print(&rig, 2, "b%d", 2);
	rig.flags = GPF_SITE_ASSERT;
	rig_print(&rig, 2, "assert %d", 2);
	rig_serve(&reader);
	EXPECT_STREQ("b2...\nassert 2\n", rig_take(&reader.lines));
	EXPECT_EQ(GPF_EVENT_ASSERT, reader.origin.event);
	EXPECT_EQ(GPF_LEVEL_ERROR, reader.origin.level);
	/* The first line still holds the cursor, so a successor goes over the assert again. */
	restart();
	rig.flags = GPF_SITE_FAULT;
	rig_print(&rig, 0, "fault %d\n", 700);
	rig_serve(&reader);
	EXPECT_STREQ("a1...\nfault 700\n", rig_take(&reader.lines));
	EXPECT_EQ(GPF_EVENT_FAULT, reader.origin.event);
}

TEST_F(lines, threads_blocks_and_launches_do_not_mix)
{
	const struct gpf_record warps[] = {
		{ .lanes = 3 },
		{ .lanes = 1, .thread = 32 },
		{ .lanes = 1, .block = { 0, 0, 1 } },
		{ .lanes = 1, .launch = 1 },
	};

	for (int i = 0; i < 4; i++)
		rig_commit(&rig, rig_begin(&rig, &warps[i], "%d=", 10 * i));
	for (int i = 4; i--;)
		rig_commit(&rig, rig_begin(&rig, &warps[i], "%d\n", 10 * i));
	rig_serve(&reader);
	EXPECT_STREQ("30=30\n20=20\n10=10\n0=0\n1=1\n", rig_take(&reader.lines));
	EXPECT_EQ(0, reader.origin.pos);
}

TEST_F(lines, an_unfinished_line_waits_half_a_second)
{
	rig_print(&rig, 1, "%d", 1);
	rig_serve(&reader);
	rig_sleep(400 * GPF_MS);
	rig_serve(&reader);
	EXPECT_STREQ("", rig_take(&reader.lines));
	rig_sleep(200 * GPF_MS);
	rig_serve(&reader);
	EXPECT_STREQ("1...\n", rig_take(&reader.lines));
	EXPECT_EQ(rig.head, rig.map->tail);
}

TEST_F(lines, only_a_flush_that_asks_for_it_cuts_a_line)
{
	rig_print(&rig, 1, "%d", 1);
	rig_flush(&reader, GPF_OMIT_UNFINISHED);
	EXPECT_STREQ("", rig_take(&reader.lines));
	rig_flush(&reader, GPF_OMIT_SEARCH);
	EXPECT_STREQ("1...\n", rig_take(&reader.lines));
}

static void block_for_a_minute(struct rig_reader *blocked)
{
	(void)blocked;
	rig_sleep(60 * GPF_SECOND);
}

TEST_F(lines, time_spent_blocked_in_a_sink_does_not_count)
{
	rig_print(&rig, 1, "%d", 1);
	reader.on_commit = block_for_a_minute;
	rig_serve(&reader);
	rig_print(&rig, 1, "%d\n", 2);
	rig_serve(&reader);
	EXPECT_STREQ("12\n", rig_take(&reader.lines));
}

TEST_F(lines, a_line_stays_whole_while_other_threads_lap_the_ring)
{
	rig_print(&rig, 1, "%d", 1);
	flood(5);
	EXPECT_GT(next, 4 * SLOTS);
	EXPECT_TRUE(rig_took_numbers(&reader.lines, 0, next));
	rig_print(&rig, 1, "%d\n", 2);
	rig_serve(&reader);
	EXPECT_STREQ("12\n", rig_take(&reader.lines));
	EXPECT_EQ(0, reader.origin.pos);
}

static void work_for_a_while(struct rig_reader *busy)
{
	(void)busy;
	rig_sleep(4 * GPF_MS);
}

TEST_F(lines, a_hung_threads_last_words_show_during_a_flood)
{
	rig_print(&rig, 1, "hung %d", 1);
	for (int lap = 0; lap < 200; lap++) {
		rig_fill(&rig, &next);
		/* The reader never gets ahead of the writers. */
		rig.map->wanted = UINT64_MAX;
		reader.on_commit = work_for_a_while;
		rig_serve(&reader);
		if (lap == 100) {
			EXPECT_EQ(NULL, strstr(rig_take(&reader.lines), "hung"));
		}
	}
	EXPECT_NE(NULL, strstr(rig_take(&reader.lines), "\nhung 1...\n"));
}

TEST_F(lines, a_new_reader_rebuilds_unfinished_lines_and_repeats_nothing)
{
	rig_print(&rig, 1, "%d", 1);
	rig_print(&rig, 2, "%d\n", 7);
	rig_print(&rig, 1, "%d", 2);
	rig_serve(&reader);
	restart();
	rig_print(&rig, 1, "%d\n", 3);
	rig_serve(&reader);
	EXPECT_STREQ("123\n", rig_take(&reader.lines));
	EXPECT_STREQ("23\n", rig_take(&reader.calls));
	EXPECT_EQ(0, reader.losses[GPF_LOSS_CUT]);
}

TEST_F(lines, a_gpu_s_text_keeps_its_order_and_is_held_from_its_last_newline)
{
	rig_print(&rig, 1, "row %d:", 1);
	rig_print(&rig, 2, " %d", 2);
	rig_print(&rig, 1, "\nrow %d:", 3);
	rig_serve(&reader);
	EXPECT_STREQ("row 1: 2\n", rig_take(&reader.calls));
	rig_flush(&reader, GPF_OMIT_UNFINISHED);
	EXPECT_STREQ("row 3:", rig_take(&reader.calls));
}

static void print_on_cpu(uint32_t worker, uint32_t launch, const char *format)
{
	const struct gpf_record header = { .lanes = 1,
					   .launch = worker * (GPF_CPU_LAUNCH_MASK + 1) + launch };

	rig_commit(&rig, rig_begin(&rig, &header, format, (int)worker));
}

TEST_F(lines, a_cpu_s_workers_keep_their_rows_whole_and_launches_their_order)
{
	rig.map->info.api = GPF_API_OPENCL;
	rig.map->info.gpu = -1;
	restart();
	print_on_cpu(1, 1, "a%d");
	print_on_cpu(2, 1, "b%d");
	print_on_cpu(3, 0, "c%d");
	print_on_cpu(1, 1, " end\n");
	print_on_cpu(1, 2, " next\n");
	print_on_cpu(3, 0, " end\n");
	rig_serve(&reader);
	EXPECT_STREQ("a1 end\nb2 next\nc3 end\n", rig_take(&reader.calls));
}

TEST_F(lines, a_new_reader_reports_the_lines_that_it_cannot_rebuild)
{
	rig_print(&rig, 1, "%d", 1);
	flood(2);
	restart();
	rig_serve(&reader);
	EXPECT_EQ(1, reader.losses[GPF_LOSS_CUT]);
	restart();
	rig_serve(&reader);
	EXPECT_EQ(0, reader.losses[GPF_LOSS_CUT]);
}

TEST_F(lines, an_endless_line_is_delivered_in_parts)
{
	for (int i = 0; i < 4; i++)
		rig_print(&rig, 1, "%40000d", i);
	rig_serve(&reader);
	EXPECT_EQ(4 * 40000 + 2 * strlen("...\n"), reader.lines.length);
}
/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
