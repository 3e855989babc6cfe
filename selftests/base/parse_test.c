// SPDX-License-Identifier: GPL-2.0
#include "kselftest_harness.h"

#include "base/parse.h"

/* -1 if it is refused. */
static int64_t size_of(const char *text)
{
	uint64_t size;

	return gpf_parse_size(text, &size) ? (int64_t)(size & INT64_MAX) : -1;
}

TEST(a_size_has_many_spellings)
{
	static const char *const same[] = { "1048576", "1048576b", "1048576 B", "1024k", "01M",
					    "1 MB",    "1\tmib",   "1Mi",	"1MIB" };

	for (size_t i = 0; i < ARRAY_SIZE(same); i++)
		EXPECT_EQ(1 << 20, size_of(same[i]));
	EXPECT_EQ(3LL << 40, size_of("3T"));
}

TEST(other_text_is_no_size)
{
	static const char *const bad[] = {
		"", "M", "-1", "+1", "1.5G", "1iB", "1KK", "1K B", "0x10"
	};

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-1, size_of(bad[i]));
}

TEST(a_huge_size_does_not_wrap)
{
	EXPECT_EQ(INT64_MAX, size_of("16777216T"));
	EXPECT_EQ(INT64_MAX, size_of("18446744073709551616"));
}

TEST(a_spelt_size_reads_back)
{
	char text[GPF_SIZE_ROOM];

	EXPECT_STREQ("0", gpf_spell_size(text, 0));
	EXPECT_STREQ("1536K", gpf_spell_size(text, 3 << 19));
	EXPECT_STREQ("1024T", gpf_spell_size(text, 1ull << 50));
	for (int shift = 0; shift < 61; shift++)
		for (int64_t odd = 1; odd < 8; odd += 2)
			EXPECT_EQ(odd << shift, size_of(gpf_spell_size(text, odd << shift)));
}

TEST_HARNESS_MAIN
