// SPDX-License-Identifier: GPL-2.0
/* The limits, and records and types that no good writer sends. */
#include <errno.h>
#include <fenv.h>
#include <limits.h>

#include <kselftest_harness.h>

#include "call.h"

#define TEXT_CUT "<gpuprintf: text cut at 65536 bytes>"
#define EXCESS "<gpuprintf: more than 64 arguments>"

FIXTURE(limits)
{
	struct call call;
};

/* A warp's record and a single call take different paths. */
FIXTURE_VARIANT(limits)
{
	unsigned int lanes;
};

FIXTURE_VARIANT_ADD(limits, one_lane){ 1 };
FIXTURE_VARIANT_ADD(limits, wave){ GPF_MAX_LANES };

FIXTURE_SETUP(limits)
{
	self->call.lanes = variant->lanes;
}

FIXTURE_TEARDOWN(limits)
{
	call_free(&self->call);
}

static void add_same(struct call *call, uint8_t type, const void *cell)
{
	char cells[GPF_MAX_LANES * 8];

	for (size_t i = 0; i < call->lanes; i++)
		memcpy(cells + i * GPF_CELL_SIZE(type), cell, GPF_CELL_SIZE(type));
	call_add(call, type, cells);
}

static void add_same_string(struct call *call, const char *string, uint32_t cut)
{
	const char *strings[GPF_MAX_LANES];

	for (size_t i = 0; i < call->lanes; i++)
		strings[i] = string;
	call_add_strings(call, strings, cut);
}

static const char *last_lane(struct call *call, const char *format)
{
	const char *text = call_render(call, format);

	return call->lanes > 1 ? text + call->ends[call->lanes - 2] : text;
}

TEST_F(limits, text_of_exactly_the_limit_is_whole)
{
	add_same(&self->call, GPF_ARG_I32, &(int){ 42 });
	EXPECT_STREQ(" 42\n", last_lane(&self->call, "%65535d\n") + GPF_MAX_TEXT - 4);
}

TEST_F(limits, longer_text_is_cut_and_keeps_its_newline)
{
	add_same(&self->call, GPF_ARG_I32, &(int){ 42 });
	EXPECT_STREQ("42" TEXT_CUT "\n", last_lane(&self->call, "%65536d\n") + GPF_MAX_TEXT - 2);
	EXPECT_STREQ(" 4" TEXT_CUT, last_lane(&self->call, "%65537d") + GPF_MAX_TEXT - 2);
	EXPECT_STREQ(" 4" TEXT_CUT, last_lane(&self->call, "%1$-65535d%1$d") + GPF_MAX_TEXT - 2);
}

TEST_F(limits, huge_widths_and_precisions_stop_at_the_limit)
{
	static const char *const formats[] = {
		"%1$99999999999999999999d\n",
		"%1$-2147483647x\n",
		"%1$.2147483647u\n",
		"%2$.2147483647f\n",
		"%2$#.999999999g\n",
		"%2$.*1$e\n",
		"%2$.*1$a\n",
		"%2$0*1$.*1$f\n",
		"%3$*4$s\n",
	};

	add_same(&self->call, GPF_ARG_I32, &(int){ INT_MAX });
	add_same(&self->call, GPF_ARG_F64, &(double){ -1e300 });
	add_same_string(&self->call, "x", 0);
	add_same(&self->call, GPF_ARG_I32, &(int){ INT_MIN });
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *text = last_lane(&self->call, formats[i]);

		/* NOLINTNEXTLINE(bugprone-suspicious-semicolon): within the harness's macro */
		EXPECT_EQ(GPF_MAX_TEXT + sizeof(TEXT_CUT), self->call.ends[0]);
		EXPECT_STREQ(TEXT_CUT "\n", text + GPF_MAX_TEXT);
	}
	EXPECT_STREQ("x", last_lane(&self->call, "%3$.*1$s"));
	EXPECT_EQ(302, strlen(last_lane(&self->call, "%2$.*1$g")));
}

TEST_F(limits, a_format_of_nothing_but_markers_is_bounded)
{
	static char format[GPF_MAX_TEXT + 1];

	for (size_t i = 0; i < GPF_MAX_TEXT; i++)
		format[i] = "%d"[i % 2];
	EXPECT_STREQ(TEXT_CUT, last_lane(&self->call, format) + GPF_MAX_TEXT);
}

TEST_F(limits, a_cut_string_is_marked_unless_the_precision_hides_it)
{
	add_same_string(&self->call, "abc", GPF_STRING_CUT);
	EXPECT_STREQ("[abc<gpuprintf: string cut>]\n", last_lane(&self->call, "[%s]\n"));
	EXPECT_STREQ("[abc]\n", last_lane(&self->call, "[%.3s]\n"));
}

TEST_F(limits, a_cut_format_is_marked)
{
	self->call.flags = GPF_SITE_CUT;
	EXPECT_STREQ("a<gpuprintf: format cut>\n", last_lane(&self->call, "a\n"));
	EXPECT_STREQ("a%0<gpuprintf: format cut>", last_lane(&self->call, "a%0"));
	EXPECT_STREQ("<gpuprintf: format cut>", last_lane(&self->call, ""));
}

TEST_F(limits, excess_arguments_are_marked)
{
	for (int i = 1; i <= (int)GPF_MAX_ARGS; i++)
		add_same(&self->call, GPF_ARG_I32, &i);
	EXPECT_STREQ("64\n", last_lane(&self->call, "%64$d\n"));
	self->call.flags = GPF_SITE_EXCESS;
	EXPECT_STREQ("64 " EXCESS ".\n", last_lane(&self->call, "%64$d %65$d.\n"));
	EXPECT_STREQ("1" EXCESS "\n", last_lane(&self->call, "%d\n"));
}

TEST_F(limits, unknown_types_are_marked_and_shift_nothing)
{
	static const uint8_t types[] = {
		GPF_ARG_OTHER, 12, 31, GPF_ARG_STR | GPF_ARG_V2, GPF_ARG_I32 | 7 << 5,
	};
	static const char cells[GPF_MAX_LANES * GPF_CELL_SIZE(255)];

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		call_free(&self->call);
		self->call.lanes = variant->lanes;
		call_add(&self->call, types[i], cells);
		add_same(&self->call, GPF_ARG_I32, &(int){ 7 });
		EXPECT_STREQ("<gpuprintf: %d given an unprintable type> 7",
			     last_lane(&self->call, "%d %d"));
	}
}

TEST_F(limits, what_lies_outside_the_record_is_refused)
{
	struct gpf_format *format = gpf_format_compile("a%s", 3, &(uint8_t){ GPF_ARG_STR }, 1, 0);
	struct gpf_string cells[GPF_MAX_LANES] = {}, *last = &cells[variant->lanes - 1];
	size_t size = variant->lanes * sizeof(*cells);
	const struct gpf_string bad[] = { { size, 1 }, { 0, size + 1 }, { UINT32_MAX, 2 } };
	struct call *c = &self->call;

	ASSERT_EQ(0, gpf_format_run(format, cells, size, c->lanes, &c->text, c->ends));
	EXPECT_EQ(-EBADMSG, gpf_format_run(format, cells, size - 1, c->lanes, &c->text, c->ends));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		*last = bad[i];
		EXPECT_EQ(-EBADMSG,
			  gpf_format_run(format, cells, size, c->lanes, &c->text, c->ends));
	}
	EXPECT_EQ(c->lanes, c->text.length);
	gpf_format_free(format);
}

TEST_F(limits, common_conversions_ignore_the_rounding_mode)
{
	static const int modes[] = { FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO };

	add_same(&self->call, GPF_ARG_F64, &(double){ 0.1 });
	add_same(&self->call, GPF_ARG_F64, &(double){ 2.0 / 3 });
	add_same(&self->call, GPF_ARG_I64, &(int64_t){ 299999999999999 });
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		fesetround(modes[i]);
		EXPECT_STREQ(
			"0.100000 0.666667 1.000000e-01 0.666667 0.10000000000000001 299999999999999",
			last_lane(&self->call, "%1$f %2$f %1$e %2$g %1$.17g %3$ld"));
	}
}

/* More formats than it keeps, of which some differ only in their types or flags. */
TEST(a_cache_gives_each_call_its_own_format)
{
	static const uint8_t types[] = { GPF_ARG_I32, GPF_ARG_F32 };
	struct gpf_format_cache cache = {};
	struct gpf_text text = {};

	for (int n = 0; n < 20000; n++) {
		int number = n / 4 % (n < 10000 ? 50 : 3000), cell[2] = { 7 };
		char format[32], expected[128];
		uint32_t flags = n & 2 ? GPF_SITE_CUT : 0, end;
		size_t length = sprintf(format, "%%d %0*d", number % 13, number);
		const struct gpf_format *found =
			gpf_format_find(&cache, format, length, &types[n & 1], 1, flags);

		ASSERT_EQ(found, gpf_format_find(&cache, format, length, &types[n & 1], 1, flags));
		text.length = 0;
		ASSERT_EQ(0, gpf_format_run(found, cell, sizeof(cell), 1, &text, &end));
		ASSERT_EQ(0, gpf_text_append(&text, "", 1));
		sprintf(expected, "%s%s%s", n & 1 ? GPF_MARKER("%d given a float") : "7",
			format + 2, flags ? GPF_MARKER("format cut") : "");
		ASSERT_STREQ(expected, text.data);
		ASSERT_LE(cache.count, 1024);
	}
	gpf_format_cache_free(&cache);
	free(text.data);
}

TEST_HARNESS_MAIN
