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

/* NOLINTBEGIN(bugprone-suspicious-semicolon): within the harness's macros */
TEST(each_term_sets_its_own_fields)
{
	ASSERT_EQ(
		0,
		gpf_filter_parse(
			"level=warn,file=src/a.cu:10-20,file=b.cl,block.y=3,thread=0-31,first=5,every=100",
			&filter, &error));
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

	ASSERT_EQ(0, gpf_filter_parse("level=warn,thread=0-3,file=a.c:7", &clean, &error));
	ASSERT_EQ(0, gpf_filter_parse(" Level >= WARNING,,\r\n Thread.X = 0 - 3\tfile = a.c : 7 ,",
				      &filter, &error));
	EXPECT_EQ(0, memcmp(&clean, &filter, sizeof(filter)));
	ASSERT_EQ(0, gpf_filter_parse(" \n", &filter, &error));
	EXPECT_EQ(0, filter.active);
}

TEST(a_malformed_filter_is_refused_with_its_column)
{
	static const struct {
		const char *text;
		size_t column;
		const char *reason;
	} cases[] = {
		{ "colour=red", 1, "expected level, file, block, thread, first or every" },
		{ "level", 6, "expected \"=\"" },
		{ "level=loud", 7, "expected debug, info, warn or error" },
		{ "first=1,block=x", 15, "expected a number" },
		{ "block=1-", 9, "expected a number" },
		{ "block.w=1", 6, "expected \"=\"" },
		{ "thread=9-3", 8, "the range ends before it starts" },
		{ "every=0", 7, "the count must be at least 1" },
		{ "first=4294967296", 7, "the number is above 4294967295" },
		{ "first=3x", 8, "expected a comma" },
		{ "file=:3", 6, "expected a file name" },
		{ "file=a file=b file=c file=d file=e file=f file=g file=h file=i", 62,
		  "there are more than 8 file terms" },
	};
	char overlong[GPF_FILTER_MAX_TEXT + 2] = "";

	for (size_t i = 0; i < GPF_ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(-EINVAL, gpf_filter_parse(cases[i].text, &filter, &error));
		EXPECT_STREQ(cases[i].reason, error.reason);
		EXPECT_EQ(cases[i].column, error.column);
	}
	memset(overlong, ' ', GPF_FILTER_MAX_TEXT);
	EXPECT_EQ(0, gpf_filter_parse(overlong, &filter, &error));
	overlong[GPF_FILTER_MAX_TEXT] = ' ';
	EXPECT_EQ(-EINVAL, gpf_filter_parse(overlong, &filter, &error));
}
/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
