// SPDX-License-Identifier: GPL-2.0
/* What a journal that nobody named costs a process's writers, by the rig's clock. */
#include <kselftest_harness.h>

#include "reader/reader.h"
#include "reader/rig.h"

#define SLOTS 2048
#define LIMIT GPF_SECOND
#define STEP GPF_MS
/* Lines in a step, for a journal of a million a second and for one of twenty thousand. */
#define HEALTHY 1000
#define CRAWLING 20

/* The journal's reader is only a cursor here, so that it can have any pace. */
static struct ring {
	struct rig rig;
	struct gpf_reader local;
	int next;
} rings[2];
static struct gpf_patience patience = { .limit = LIMIT };
static struct gpf_pool *pool;

FIXTURE(patience){};

FIXTURE_SETUP(patience)
{
	pool = gpf_pool_new(0);
	for (struct ring *ring = rings; ring < rings + 2; ring++) {
		rig_open(&ring->rig, SLOTS, RIG_LOCAL | RIG_JOURNAL, 0);
		gpf_reader_init(&ring->local, ring->rig.map, SLOTS, GPF_READER_LOCAL);
		ring->local.patience = &patience;
	}
}

FIXTURE_TEARDOWN(patience)
{
	for (struct ring *ring = rings; ring < rings + 2; ring++) {
		gpf_reader_destroy(&ring->local);
		rig_close(&ring->rig);
	}
	gpf_pool_free(pool);
}

static uint64_t passed(const struct ring *ring)
{
	return gpf_mark_load(&ring->rig.map->passed).pos;
}

static void take(struct ring *ring, uint64_t lines)
{
	struct gpf_cursor *journal = &ring->rig.map->cursor[GPF_READER_JOURNAL];
	uint64_t pos = gpf_clamp(gpf_mark_load(&journal->at).pos, passed(ring), UINT64_MAX);

	pos = gpf_clamp(pos + lines, 0, ring->rig.head);
	if (lines)
		gpf_mark_store(&journal->at, &(struct gpf_mark){ pos, pos, pos, 0 });
	journal->beat++;
}

/*
 * Floods the first @count rings for @ns, while the journal takes @lines of each in a step. Returns
 * for how long it held back more than the batch that was just read.
 */
static uint64_t flood(int count, uint64_t ns, uint64_t lines)
{
	uint64_t waited = 0;

	for (; ns; ns -= STEP) {
		bool waits = false;

		for (struct ring *ring = rings; ring < rings + count; ring++) {
			rig_fill(&ring->rig, &ring->next);
			gpf_reader_serve(&ring->local, pool);
			waits |= ring->rig.head - ring->rig.map->tail > GPF_BATCH_SLOTS;
			take(ring, lines);
		}
		rig_sleep(STEP);
		waited += waits ? STEP : 0;
	}
	return waited;
}

/* The flood pauses, and the journal reads all that there is. */
static void recover(struct ring *ring)
{
	rig_print(&ring->rig, 0, "%d\n", ring->next++);
	gpf_reader_serve(&ring->local, pool);
	take(ring, SLOTS);
	gpf_reader_serve(&ring->local, pool);
}

TEST_F(patience, a_healthy_journal_is_waited_for_however_long_the_flood)
{
	EXPECT_LT(LIMIT, flood(1, 2 * LIMIT, HEALTHY));
	EXPECT_EQ(0, passed(rings));
}

TEST_F(patience, its_short_pauses_do_not_add_up)
{
	for (int i = 0; i < 10; i++) {
		flood(1, LIMIT / 5, 0);
		flood(1, LIMIT / 10, HEALTHY);
	}
	EXPECT_EQ(0, passed(rings));
}

TEST_F(patience, a_stall_costs_one_wait_and_not_one_for_each_lap_or_ring)
{
	EXPECT_EQ(LIMIT * 3 / 4, flood(1, LIMIT, 0));
	EXPECT_EQ(0, flood(2, LIMIT / 10, 0));
}

TEST_F(patience, rings_that_wait_together_count_once)
{
	EXPECT_EQ(LIMIT * 3 / 4, flood(2, LIMIT, 0));
}

TEST_F(patience, a_crawl_counts_as_a_stall)
{
	EXPECT_GT(LIMIT, flood(1, 2 * LIMIT, CRAWLING));
}

TEST_F(patience, long_pauses_add_up)
{
	for (int i = 0; i < 3; i++) {
		flood(1, LIMIT / 2, 0);
		flood(1, LIMIT / 10, HEALTHY);
		EXPECT_EQ(i > 0, passed(rings) > 0);
	}
}

TEST_F(patience, a_journal_that_has_caught_up_gets_every_line_again)
{
	uint64_t before;

	flood(1, LIMIT, 0);
	recover(rings);
	before = passed(rings);
	flood(1, LIMIT, HEALTHY);
	EXPECT_EQ(before, passed(rings));
}

TEST_F(patience, all_outages_together_stay_within_the_limit)
{
	uint64_t waited = flood(1, LIMIT, 0);

	for (int i = 0; i < 5; i++) {
		recover(rings);
		waited += flood(1, LIMIT / 5, 0);
	}
	EXPECT_GE(LIMIT, waited);
}

TEST_F(patience, a_stall_that_holds_no_writer_up_costs_nothing)
{
	rig_print(&rings->rig, 0, "%d\n", rings->next++);
	for (int i = 0; i < 10; i++) {
		gpf_reader_serve(&rings->local, pool);
		rig_sleep(LIMIT / 4);
	}
	EXPECT_EQ(LIMIT * 3 / 4 - GPF_MAX_LOCAL_POLL, flood(1, LIMIT, 0));
}

TEST_F(patience, a_wait_for_another_output_is_not_the_journal_s)
{
	flood(1, STEP, SLOTS);
	rig_sleep(10 * LIMIT);
	EXPECT_EQ(LIMIT * 3 / 4, flood(1, LIMIT, 0));
}

TEST_HARNESS_MAIN
