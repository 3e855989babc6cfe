// SPDX-License-Identifier: GPL-2.0
/* What gpuprintf log remembers to spot repeats stays bounded, and right. */
#include <kselftest_harness.h>

#include <gpuprintf/ring.h>

#include "cli/log/unpack.h"

static bool is_repeat(struct gpf_log_ring *ring, uint64_t pos, uint32_t lane)
{
	return gpf_is_repeat(ring, &(struct gpf_log_line){ .origin = { .pos = pos, .lane = lane } },
			     0);
}

TEST(lines_in_any_order_are_new_exactly_once)
{
	static bool had[500][64];
	struct gpf_log_ring ring = { 0 };
	unsigned int seed = 1, wrong = 0;

	for (int i = 0; i < 50000; i++) {
		int pos = rand_r(&seed) % 500, lane = rand_r(&seed) % 64;

		wrong += had[pos][lane] != is_repeat(&ring, pos, lane);
		had[pos][lane] = true;
	}
	EXPECT_EQ(0, wrong);
	free(ring.seen);
}

TEST(memory_reaches_back_one_largest_ring_and_no_more_than_two)
{
	const uint64_t step = 1024, per_ring = GPF_MAX_SLOTS / step;
	struct gpf_log_ring ring = { 0 };
	size_t wrong = 0, most = 0;

	for (uint64_t i = 0; i < 10 * per_ring; i++) {
		wrong += is_repeat(&ring, i * step, 0);
		wrong += i >= per_ring && !is_repeat(&ring, (i - per_ring) * step, 0);
		most = ring.nseen > most ? ring.nseen : most;
	}
	EXPECT_EQ(0, wrong);
	EXPECT_LE(most, 2 * per_ring + 4);
	free(ring.seen);
}

TEST(a_trimmed_ring_remembers_its_latest_and_goes_on)
{
	struct gpf_log_ring ring = { 0 };
	size_t repeats = 0;

	for (uint64_t pos = 0; pos < 100; pos++)
		is_repeat(&ring, pos, 0);
	gpf_trim_repeats(&ring, 5);
	for (uint64_t pos = 95; pos < 200; pos++)
		repeats += is_repeat(&ring, pos, 0);
	EXPECT_EQ(5, repeats);
	EXPECT_EQ(105, ring.nseen);
	free(ring.seen);
}

TEST(only_a_silent_ring_is_forgotten)
{
	struct gpf_log_ring ring = { 0 };

	ASSERT_FALSE(is_repeat(&ring, 1, 0));
	gpf_sweep_repeats(&ring);
	ASSERT_TRUE(is_repeat(&ring, 1, 0));
	gpf_sweep_repeats(&ring);
	gpf_sweep_repeats(&ring);
	ASSERT_EQ(0, ring.nseen);
}

TEST_HARNESS_MAIN
