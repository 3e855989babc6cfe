// SPDX-License-Identifier: GPL-2.0
/* The filter's grammar. */
#include <errno.h>

#include <gpuprintf/hash.h>
#include <gpuprintf/record.h>
#include <kselftest_harness.h>

#include "core/filter.h"
#include "base/util.h"

static struct gpf_filter_error error;
static struct gpf_filter filter;
static struct gpf_rules rules;

static int parse(const char *text)
{
	return gpf_filter_parse(text, -1, &filter, &rules, &error);
}

#define NAMES "expected level, kernel, format, file, rank, block, thread, first or every"
#define COORDINATES "expected one range such as 0-3, or X,Y,Z after plain block= or thread="

/* NOLINTBEGIN(bugprone-suspicious-semicolon): within the harness's macros */
TEST(each_term_sets_its_own_fields)
{
	ASSERT_EQ(
		0,
		parse("level=warn,file=src/a.cu:10-20,file=b.cl,block.y=3,thread=0-31,first=5,every=100"));
	EXPECT_EQ(GPF_FILTER_PLACE | GPF_FILTER_THREADS | GPF_FILTER_COUNT | 0xe0, filter.active);
	EXPECT_EQ(2, filter.nplaces);
	EXPECT_EQ(gpf_file_hash("/elsewhere/a.cu"), filter.places[0].file);
	EXPECT_EQ(10, filter.places[0].lines.low);
	EXPECT_EQ(20, filter.places[0].lines.high);
	EXPECT_EQ(UINT32_MAX, filter.places[1].lines.high);
	EXPECT_EQ(UINT32_MAX, filter.block[0].high);
	EXPECT_EQ(3, filter.block[1].low);
	EXPECT_EQ(3, filter.block[1].high);
	EXPECT_EQ(31, filter.thread[0].high);
	EXPECT_EQ(5, filter.first);
	EXPECT_EQ(100, filter.every);
}

TEST(case_and_spacing_do_not_matter)
{
	struct gpf_filter clean;

	ASSERT_EQ(0, parse("level=warn,thread=0-3,file=a.c:7"));
	clean = filter;
	ASSERT_EQ(0, parse(" Level >= WARNING,,\r\n Thread.X = 0 - 3\tfile = a.c : 7 ,"));
	EXPECT_EQ(0, memcmp(&clean, &filter, sizeof(filter)));
	ASSERT_EQ(0, parse(" \n"));
	EXPECT_EQ(0, filter.active);
}

TEST(a_block_or_thread_can_be_pasted_from_the_log)
{
	struct gpf_filter by_axis;

	ASSERT_EQ(0,
		  parse("block=2 block.y=0 block.z=1 thread=0-31 thread.y=4-5 thread.z=6 first=7"));
	by_axis = filter;
	ASSERT_EQ(0, parse("block=2,0,1,thread=0-31, 4-5 ,6,first=7"));
	EXPECT_EQ(0, memcmp(&by_axis, &filter, sizeof(filter)));
}

TEST(a_format_can_be_pasted_with_its_escapes)
{
	static const char expected[] = "x=\"%s\"\t'\r\n\0\\n\\d\0block=0\0a\\";

	ASSERT_EQ(
		0,
		parse("format=\"x=\\\"%s\\\"\\t\\'\\r\\n\" format=\\\\n\\d format=block=0 format=a\\"));
	EXPECT_EQ(sizeof(expected), rules.used);
	EXPECT_EQ(0, memcmp(expected, rules.patterns, sizeof(expected)));
}

TEST(a_text_is_kept_as_it_was_typed)
{
	static const char expected[] = "Ab*\0x, 'y'\0\"\0don't\0a=b:c!";

	ASSERT_EQ(0,
		  parse("kernel=Ab* !format=\"x, 'y'\" format = '\"',format=don't format=a=b:c!"));
	EXPECT_EQ(5, rules.count);
	EXPECT_EQ(sizeof(expected), rules.used);
	EXPECT_EQ(0, memcmp(expected, rules.patterns, sizeof(expected)));
}

/* Code that was built with 0.1.0 reads only these, and must not mute what the filter keeps. */
TEST(rules_leave_the_first_versions_fields_open)
{
	struct gpf_filter open;

	ASSERT_EQ(0, parse(""));
	open = filter;
	open.active = GPF_FILTER_RULES | GPF_FILTER_COUNT;
	ASSERT_EQ(0, parse("kernel=a format=b !file=c !block=1 !thread.y=2 !first=3 !every=4"));
	EXPECT_EQ(0, memcmp(&open, &filter, sizeof(filter)));
}

TEST(the_rules_have_a_limit)
{
	char text[GPF_FILTER_MAX_TEXT], *end = text;

	for (unsigned int i = 0; i < GPF_MAX_RULES; i++)
		end = stpcpy(end, "!format=abc ");
	EXPECT_EQ(0, parse(text));
	stpcpy(end, "!block=1");
	ASSERT_EQ(-EINVAL, parse(text));
	EXPECT_EQ((size_t)(end - text) + 1, error.column);
	EXPECT_STREQ("there are more than 64 kernel, format and negated terms", error.reason);
}

TEST(a_malformed_filter_is_refused_with_its_column)
{
	static const struct {
		const char *text;
		size_t column;
		const char *reason;
	} cases[] = {
		{ "colour=red", 1, NAMES },
		{ "!", 2, NAMES },
		{ "!!format=a", 2, NAMES },
		{ "format='a b' c", 14, NAMES },
		{ "format=a b", 10, NAMES "; a value with spaces or commas needs quotes" },
		{ "first=1 format!=a", 9, "put the \"!\" before the name" },
		{ "kernel=", 8, "expected a text to look for" },
		{ "first=1 format= block=0", 9, "this term has no value" },
		{ "kernel= !thread.y=1", 1, "this term has no value" },
		{ "format=\"a\\\"", 8, "this quote is never closed" },
		{ "!format=''", 9, "expected a text to look for" },
		{ "format=\"a b'", 8, "this quote is never closed" },
		{ "format='a'b", 11, "expected a comma" },
		{ "rank=-1", 6, "expected a number" },
		{ "!first=0", 8, "the count must be at least 1" },
		{ "level", 6, "expected \"=\"" },
		{ "level=loud", 7, "expected debug, info, warn or error" },
		{ "first=1,block=x", 15, "expected a number" },
		{ "block=1-", 9, "expected a number" },
		{ "block.w=1", 6, "expected \"=\"" },
		{ "thread=9-3", 8, "the range ends before it starts" },
		{ "thread=0,1", 8, COORDINATES },
		{ "block=0,1,2,3", 7, COORDINATES },
		{ "block.y=0,1,2", 9, COORDINATES },
		{ "block=0,1,2-1", 11, "the range ends before it starts" },
		{ "!block=2,0,0", 8, "after \"!\", give one number or range, not X,Y,Z" },
		{ "every=0", 7, "the count must be at least 1" },
		{ "first=4294967296", 7, "the number is above 4294967295" },
		{ "first=3x", 8, "expected a comma" },
		{ "file=:3", 6, "expected a file name" },
		{ "file=a file=b file=c file=d file=e file=f file=g file=h file=i", 62,
		  "there are more than 8 file terms" },
	};
	char overlong[GPF_FILTER_MAX_TEXT + 2] = "";

	for (size_t i = 0; i < GPF_ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(-EINVAL, parse(cases[i].text));
		EXPECT_STREQ(cases[i].reason, error.reason);
		EXPECT_EQ(cases[i].column, error.column);
	}
	memset(overlong, ' ', GPF_FILTER_MAX_TEXT);
	EXPECT_EQ(0, parse(overlong));
	overlong[GPF_FILTER_MAX_TEXT] = ' ';
	EXPECT_EQ(-EINVAL, parse(overlong));
}
/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
