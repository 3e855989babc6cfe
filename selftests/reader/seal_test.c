// SPDX-License-Identifier: GPL-2.0
/* Sealed records, whose commit word may arrive before the rest. */
#include <kselftest_harness.h>

#include "reader/reader.h"
#include "reader/rig.h"

#define SLOTS GPF_MIN_SLOTS
#define START (sizeof(struct gpf_record) + sizeof(struct gpf_seal))
#define LANES 32
#define WORDS ((START + 4ul * LANES) / 4)

static struct rig rig;
static struct rig_reader reader;
static uint32_t *late_word; /* arrives during the reader's next pause */

int __wrap_nanosleep(const struct timespec *time, struct timespec *left)
{
	(void)time;
	(void)left;
	if (late_word)
		*late_word ^= 1;
	late_word = NULL;
	return 0;
}

static uint64_t summed; /* slots */

bool __real_gpf_seal_holds(const struct gpf_reader *core, uint64_t pos, uint32_t slots);

bool __wrap_gpf_seal_holds(const struct gpf_reader *core, uint64_t pos, uint32_t slots)
{
	summed += slots;
	return __real_gpf_seal_holds(core, pos, slots);
}

FIXTURE(seal){};

/* The first record wraps around the ring's end. */
FIXTURE_SETUP(seal)
{
	const struct gpf_site site = { .format_length = 3, .nargs = 1, .level = GPF_LEVEL_INFO };
	char *table;

	rig_open(&rig, SLOTS, RIG_LOCAL, SLOTS - 1);
	table = (char *)rig.map + GPF_TABLE_OFFSET;
	memcpy(mempcpy(table, &site, sizeof(site)), (char[]){ GPF_ARG_I32, '%', 'd', '\n' }, 4);
	rig_start(&reader, &rig, GPF_READER_LOCAL, 0);
}

FIXTURE_TEARDOWN(seal)
{
	rig_kill(&reader);
	rig_close(&rig);
}

static uint32_t *word_at(uint64_t pos, size_t i)
{
	return (uint32_t *)rig_record(&rig, pos + 4 * i / GPF_SLOT_SIZE) + i % (GPF_SLOT_SIZE / 4);
}

static uint32_t mixed(uint32_t word, size_t i)
{
	GPF_SEAL_MIX(word, 4 * (uint32_t)i);
	return word;
}

/* A warp's call that prints the numbers from @first on. Returns its position. */
static uint64_t print(int first)
{
	struct {
		struct gpf_record header;
		struct gpf_seal seal;
		int cells[LANES];
	} record = { { .type = GPF_RECORD_CALL, .size = START, .lanes = UINT32_MAX },
		     { sizeof(record.cells), (uint32_t)rig.head },
		     { 0 } };
	uint64_t pos = rig.head;
	uint32_t words[WORDS];

	for (int lane = 0; lane < LANES; lane++)
		record.cells[lane] = first + lane;
	memcpy(words, &record, sizeof(words));
	for (size_t i = 0; i < WORDS; i++)
		if (i < sizeof(record.header) / 4 || i >= START / 4)
			words[START / 4 - 1] += mixed(words[i], i);
	for (size_t i = 0; i < WORDS; i++)
		*word_at(pos, i) = words[i];
	rig.head += 2;
	rig_commit(&rig, GPF_TAG(pos, 2 | GPF_TAG_SEALED));
	return pos;
}

TEST_F(seal, a_record_waits_for_each_of_its_words)
{
	for (size_t i = 0; i < WORDS; i++) {
		uint32_t *word;

		print(0);
		word = word_at(print(LANES), i);
		*word ^= 8;
		rig_serve(&reader);
		ASSERT_TRUE(rig_took_numbers(&reader.calls, 0, LANES));
		*word ^= 8;
		rig_serve(&reader);
		ASSERT_TRUE(rig_took_numbers(&reader.calls, LANES, 2 * LANES));
	}
	EXPECT_EQ(0, reader.losses[GPF_LOSS_CORRUPT]);
}

TEST_F(seal, the_last_laps_record_does_not_pass)
{
	for (int i = 0; i < (int)SLOTS / 2; i++)
		print(i * LANES);
	rig_serve(&reader);
	ASSERT_TRUE(rig_took_numbers(&reader.calls, 0, SLOTS / 2 * LANES));
	rig_commit(&rig, GPF_TAG(rig.head, 2 | GPF_TAG_SEALED));
	rig_flush(&reader, 0);
	EXPECT_STREQ("", rig_take(&reader.calls));
}

TEST_F(seal, a_call_that_overtakes_an_earlier_one_is_delivered_after_it)
{
	rig_begin(&rig, &(struct gpf_record){ .lanes = 1, .thread = 99 }, "%d\n", -1);
	late_word = word_at(print(0), WORDS - 1);
	*late_word ^= 1;
	print(LANES);
	rig_flush(&reader, 0);
	EXPECT_TRUE(rig_took_numbers(&reader.calls, 0, 2 * LANES));
}

TEST_F(seal, one_that_never_arrives_is_reported_at_the_end)
{
	*word_at(print(-LANES), WORDS - 1) = 7;
	print(0);
	rig_hang_up(&rig);
	rig_serve(&reader);
	rig_sleep(GPF_SECOND);
	rig_serve(&reader);
	EXPECT_TRUE(reader.finished);
	EXPECT_TRUE(rig_took_numbers(&reader.calls, 0, LANES));
	EXPECT_EQ(1, reader.losses[GPF_LOSS_UNFINISHED]);
}

/* Each claims half the ring. In one of 1 GiB, to sum them all would keep a worker for an hour. */
TEST_F(seal, records_that_overlap_take_no_longer_than_the_ring)
{
	for (uint64_t pos = rig.head; pos < rig.head + SLOTS; pos++)
		rig_commit(&rig, GPF_TAG(pos, GPF_MAX_RECORD_SLOTS(SLOTS) | GPF_TAG_SEALED));
	rig_flush(&reader, 0);
	EXPECT_GT(8 * SLOTS, summed);
	summed = 0;
	rig_hang_up(&rig);
	rig_serve(&reader);
	rig_sleep(GPF_SECOND);
	rig_serve(&reader);
	EXPECT_TRUE(reader.finished);
	EXPECT_GT(16 * SLOTS, summed);
}

/*
 * A stale sector of 8 words is much like the new one: a counter is behind, or a sign differs. If
 * the sum changes at random, its low or high 16 bits stay the same once in 65,536 times.
 */
TEST(stale_words_change_the_sum_at_random)
{
	static const uint32_t changes[] = { 1, 32, 1u << 18, 1u << 23, 1u << 31 };
	const uint32_t tries = 1 << 20;

	for (size_t kind = 0; kind < GPF_ARRAY_SIZE(changes); kind++) {
		uint32_t passed = 0;

		for (uint32_t n = 0; n < tries; n++) {
			uint32_t change = 0;

			for (uint32_t i = 32; i < 40; i++)
				change += mixed(8 * n + i, i) - mixed(8 * n + i + changes[kind], i);
			ASSERT_NE(0, change);
			passed += !(change & 0xffff) + !(change >> 16);
		}
		EXPECT_GT(4 * (tries >> 16), passed);
	}
}

TEST_HARNESS_MAIN
