// SPDX-License-Identifier: GPL-2.0
/* Following a driver's live log, whose dumps lack the calls that are still being written. */
#include <kselftest_harness.h>

#include "cli/log/dumps.h"
#include "jsonl/jsonl.h"

static struct gpf_dumps dumps;

FIXTURE(live){};

FIXTURE_SETUP(live)
{
	dumps.is_live = true;
}

FIXTURE_TEARDOWN(live)
{
	gpf_dumps_clear(&dumps);
}

/* Each character of @calls is a call's text, or "." for one that the dump lacks. */
static void feed(uint64_t id, const char *calls)
{
	struct {
		struct gpf_dump_entry entry;
		struct gpf_record record;
		struct gpf_site site;
		char format[8];
	} call = {
		{ .size = sizeof(call) - sizeof(call.entry) },
		{ .type = GPF_RECORD_CALL,
		  .size = sizeof(call.record),
		  .site = GPF_SITE_INLINE,
		  .lanes = 1 },
		{ .format_length = 2 },
		"?\n",
	};
	struct gpf_dump header = { .version = GPF_DUMP_VERSION,
				   .header_size = sizeof(header),
				   .size = sizeof(header),
				   .id = id,
				   .calls = strlen(calls) };

	memcpy(header.magic, GPF_DUMP_MAGIC, sizeof(header.magic));
	for (const char *at = calls; *at; at++)
		header.size += *at == '.' ? 0 : sizeof(call);
	gpf_dumpscan_feed(&dumps.scanner, &header, sizeof(header));
	for (; (call.format[0] = calls[call.entry.number]); call.entry.number++)
		if (call.format[0] != '.')
			gpf_dumpscan_feed(&dumps.scanner, &call, sizeof(call));
}

/* What the next dump shows, with a count in place of each loss. */
static const char *look(uint64_t id, const char *calls)
{
	struct gpf_jsonl_reader reader = { .ended = true };
	struct gpf_jsonl_line line;
	static char shown[64];
	char *out = shown;

	feed(id, calls);
	while (gpf_dumps_next(&dumps) == GPF_DUMPS_LINES)
		gpf_jsonl_feed(&reader, dumps.json.data, dumps.json.length);
	while (gpf_jsonl_next(&reader, &line) == GPF_JSONL_LINE)
		*out++ = *line.message.data;
	*out = '\0';
	gpf_jsonl_clear(&reader);
	return shown;
}

TEST_F(live, a_call_that_is_being_written_is_waited_for)
{
	EXPECT_STREQ("2cd", look(1, "..cd."));
	EXPECT_STREQ("e", look(1, "...de.g"));
	EXPECT_STREQ("fgh", look(1, "....efgh"));
	EXPECT_STREQ("", look(1, "....efgh"));
}

TEST_F(live, a_gap_that_stays_is_a_loss)
{
	EXPECT_STREQ("a", look(1, "a"));
	EXPECT_STREQ("", look(1, "a...e"));
	EXPECT_STREQ("3e", look(1, "a...e"));
}

TEST_F(live, a_new_log_of_the_same_name_is_read_from_its_start)
{
	EXPECT_STREQ("abc", look(1, "abc"));
	EXPECT_STREQ("xy", look(2, "xy"));
}

TEST_HARNESS_MAIN
