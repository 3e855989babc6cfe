// SPDX-License-Identifier: GPL-2.0
/* The records that only a driver's ring has. */
#include <kselftest_harness.h>

#include "reader/rig.h"

static struct rig rig;
static struct rig_reader reader;

FIXTURE(driver){};

FIXTURE_SETUP(driver)
{
	rig_open(&rig, GPF_MIN_SLOTS, RIG_JOURNAL, 0);
	rig.map->info.api = GPF_API_KERNEL;
	rig_start(&reader, &rig, GPF_READER_JOURNAL, 0);
}

FIXTURE_TEARDOWN(driver)
{
	rig_kill(&reader);
	rig_close(&rig);
}

static void call(struct gpf_caller caller, const char *format, int value)
{
	struct gpf_record *record;

	rig.flags = GPF_SITE_CALLER;
	record = rig_record(&rig, rig_print(&rig, 0, format, value));
	rig.flags = 0;
	memmove((char *)(record + 1) + sizeof(caller), record + 1,
		GPF_SLOT_SIZE - sizeof(*record) - sizeof(caller));
	memcpy(record + 1, &caller, sizeof(caller));
	record->size += sizeof(caller);
}

static void overwrite(uint64_t calls)
{
	*(struct gpf_overwritten *)rig_record(&rig, rig_print(&rig, 0, "", 0)) =
		(struct gpf_overwritten){ { .type = GPF_RECORD_OVERWRITTEN }, calls };
}

TEST_F(driver, a_call_is_a_line_and_ends_no_other)
{
	rig_print(&rig, 0, "device %d", 1);
	call((struct gpf_caller){ 3, GPF_CONTEXT_NMI, "" }, "driver %d", 2);
	rig_serve(&reader);
	EXPECT_STREQ("driver 2\n", rig_take(&reader.lines));
	EXPECT_STREQ("nmi", reader.task);
	EXPECT_EQ(3, reader.origin.cpu);
	rig_print(&rig, 0, " and %d\n", 3);
	rig_serve(&reader);
	EXPECT_STREQ("device 1 and 3\n", rig_take(&reader.lines));
	EXPECT_STREQ("", reader.task);
}

TEST_F(driver, a_caller_is_checked)
{
	struct gpf_caller caller = { .context = GPF_CONTEXT_NMI + 1 };

	call(caller, "%d\n", 1);
	rig.flags = GPF_SITE_CALLER;
	rig_print(&rig, 0, "no room for it %d\n", 2);
	caller.context = GPF_CONTEXT_TASK;
	memset(caller.comm, 'x', sizeof(caller.comm));
	call(caller, "%d\n", 3);
	rig_serve(&reader);
	EXPECT_STREQ("3\n", rig_take(&reader.lines));
	EXPECT_STREQ("xxxxxxxxxxxxxxx", reader.task);
	EXPECT_EQ(2u, reader.losses[GPF_LOSS_CORRUPT]);
}

TEST_F(driver, overwritten_calls_are_counted_once_behind_a_gap_and_after_a_kill)
{
	uint64_t held;

	rig_print(&rig, 0, "unfinished %d", 1);
	overwrite(40);
	held = rig_begin(&rig, &(struct gpf_record){ .lanes = 1, .thread = 1 }, "%d\n", 2);
	overwrite(2);
	rig_flush(&reader, GPF_OMIT_UNFINISHED);
	rig_commit(&rig, held);
	rig_serve(&reader);
	EXPECT_EQ(42u, reader.losses[GPF_LOSS_OVERWRITTEN]);
	rig_kill(&reader);
	rig_start(&reader, &rig, GPF_READER_JOURNAL, 0);
	overwrite(5);
	rig_serve(&reader);
	EXPECT_EQ(5u, reader.losses[GPF_LOSS_OVERWRITTEN]);
}

TEST_F(driver, a_programs_ring_has_neither)
{
	rig.map->info.api = GPF_API_CUDA;
	overwrite(7);
	call((struct gpf_caller){ 3, GPF_CONTEXT_TASK, "init" }, "%d\n", 1);
	rig_serve(&reader);
	EXPECT_STREQ("1\n", rig_take(&reader.lines));
	EXPECT_STREQ("", reader.task);
	EXPECT_EQ(0u, reader.losses[GPF_LOSS_OVERWRITTEN]);
}

TEST_HARNESS_MAIN
