// SPDX-License-Identifier: GPL-2.0
/* The default budgets, against a simulated clock. */
#include "kselftest_harness.h"

#include "gpuprintfd/budget.h"

#define MIB (UINT64_C(1) << 20)
#define SECOND UINT64_C(1000000)
#define USERS 16
/* A full entry of 40-byte lines, with its other fields */
#define LINES 99
#define ENTRY (LINES * 41 + 600)

FIXTURE(budget)
{
	struct gpfd_bucket machine;
	struct gpfd_budget users[USERS + 1];
	uint64_t now;
};

FIXTURE_SETUP(budget)
{
	struct gpfd_config config;

	gpfd_config_defaults(&config);
	self->machine.size = (double)config.machine.journal_budget;
	self->machine.rate = (double)config.machine.journal_rate;
	for (int i = 0; i <= USERS; i++)
		gpfd_budget_init(&self->users[i], &config.user, &self->machine);
}

FIXTURE_TEARDOWN(budget)
{
}

/* Returns the bytes that @count users get through, at any speed, in @seconds. */
static uint64_t flood(FIXTURE_DATA(budget) * self, int count, uint64_t seconds)
{
	uint64_t bytes = 0, end = self->now + seconds * SECOND;

	while (self->now < end) {
		uint64_t before = bytes;

		for (int i = 0; i < count; i++) {
			if (gpfd_budget_allows(&self->users[i], self->now)) {
				gpfd_budget_charge(&self->users[i], ENTRY, LINES);
				bytes += ENTRY;
			}
		}
		if (bytes == before)
			self->now += SECOND / 50;
	}
	return bytes;
}

TEST_F(budget, four_bursts_of_a_million_short_lines_fit)
{
	for (int i = 0; i < 4 * 1048576 / LINES; i++) {
		ASSERT_TRUE(gpfd_budget_allows(self->users, 0));
		gpfd_budget_charge(self->users, ENTRY, LINES);
	}
}

TEST_F(budget, a_minute_s_flood_writes_the_budget_and_the_refill)
{
	uint64_t bytes = flood(self, 1, 60);

	EXPECT_LE(bytes, (256 + 60) * MIB);
	/* A quarter goes to journald's own overhead. */
	EXPECT_GE(bytes, (256 + 60) * MIB * 7 / 10);
}

TEST_F(budget, many_flooders_stay_under_the_machine_s_cap)
{
	EXPECT_LE(flood(self, USERS, 60), (1024 + 4 * 60) * MIB);
}

TEST_F(budget, a_quiet_user_gets_through_when_flooders_have_the_cap)
{
	flood(self, USERS, 10);
	while (gpfd_budget_allows(self->users, self->now))
		gpfd_budget_charge(self->users, ENTRY, LINES);
	for (int i = 0; i < 400; i++) {
		ASSERT_TRUE(gpfd_budget_allows(&self->users[USERS], self->now));
		gpfd_budget_charge(&self->users[USERS], 400, 1);
	}
}

TEST_F(budget, lines_share_entries_long_before_the_budget_ends)
{
	int singles = 0;

	for (; gpfd_budget_allows_singles(self->users, 1, 0); singles++)
		gpfd_budget_charge(self->users, 400, 1);
	EXPECT_EQ(4096, singles);
	EXPECT_LT(self->users->bytes.used, 16.0 * MIB);
	EXPECT_TRUE(gpfd_budget_allows_singles(self->users, 100, SECOND));
}

TEST_F(budget, full_entries_of_a_few_long_lines_are_not_small)
{
	for (int i = 0; i < 5000; i++)
		gpfd_budget_charge(self->users, ENTRY, 4);
	EXPECT_TRUE(gpfd_budget_allows_singles(self->users, 4096, 0));
}

TEST_F(budget, reports_of_loss_go_past_the_budget_but_not_far)
{
	int reports = 0;

	gpfd_budget_charge(self->users, 256 * MIB, 256);
	ASSERT_FALSE(gpfd_budget_allows(self->users, 0));
	for (; gpfd_budget_allows_report(self->users, 0); reports++)
		gpfd_budget_charge(self->users, 400, 0);
	EXPECT_LT(100, reports);
	EXPECT_GT(1000, reports);
}

TEST_HARNESS_MAIN
