// SPDX-License-Identifier: GPL-2.0
/* The grammar of a site with a stage. vulkan/grammar_test.sh compares it with the real peer's. */
#include <kselftest_harness.h>

#include "base/util.h"
#include "call.h"

#define LANES 8
#define SHADER (GPF_STAGE_COMPUTE << GPF_SITE_STAGE_SHIFT)

#define OF(type, c_type, ...)  \
	type, (const c_type[]) \
	{                      \
		__VA_ARGS__    \
	}
#define I32(...) OF(GPF_ARG_I32, int32_t, __VA_ARGS__)
#define U32(...) OF(GPF_ARG_U32, uint32_t, __VA_ARGS__)
#define U64(...) OF(GPF_ARG_U64, uint64_t, __VA_ARGS__)
#define F32(...) OF(GPF_ARG_F32, float, __VA_ARGS__)
#define F64(...) OF(GPF_ARG_F64, double, __VA_ARGS__)

/* Each call has this argument, and then the integer 7. */
static const struct row {
	const char *format, *text;
	uint8_t type;
	const void *cell;
} rows[] = {
	{ "%v2d %d", "1, -2 7", GPF_ARG_V2 | I32(1, -2) },
	{ "%1.2v3f|", "1.50, -0.25, 3.00|", GPF_ARG_V3 | F32(1.5f, -0.25f, 3) },
	{ "%v3.2f %d", "1.50, -0.25, 3.00 7", GPF_ARG_V3 | F32(1.5f, -0.25f, 3) },
	{ "%04v4x", "0001, 00ff, 0000, 10000", GPF_ARG_V4 | U32(1, 255, 0, 65536) },
	{ "%v2o", "10, 11", GPF_ARG_V2 | U32(8, 9) },
	{ "%v2g", "0.1, 1e+100", GPF_ARG_V2 | F64(0.1, 1e100) },
	{ "%v2lu", "4294967296, 2", GPF_ARG_V2 | U64(1ull << 32, 2) },
	{ "%v2ul", "100000000, ff", GPF_ARG_V2 | U64(1ull << 32, 255) },
	{ "%ul %d", "ffffffffffffffff 7", U64(UINT64_MAX) },
	{ "%lu %lx", "18446744073709551615 7", U64(UINT64_MAX) },
	{ "%ld", "-1", U64(UINT64_MAX) },
	{ "%lul", "255l", U64(255) },
	{ "%012ul", "0001000000ff", U64(0x1000000ff) },
	{ "%p", "0xabc000", OF(GPF_ARG_PTR, uint64_t, 0xabc000) },
	{ "%p", "(nil)", OF(GPF_ARG_PTR, uint64_t, 0) },
	{ "%f%% %d%%", "0.100000% 7%", F64(0.1) },

	/* Narrow integers. */
	{ "%d", "-1", OF(GPF_ARG_WAS_I8, int32_t, -1) },
	{ "%u", "255", OF(GPF_ARG_WAS_I8, int32_t, -1) },
	{ "%v2x", "fffe, 1", GPF_ARG_V2 | OF(GPF_ARG_WAS_I16, int32_t, -2, 1) },

	/* The wrong kind shows its bits, and a short conversion the start of its argument. */
	{ "%x %d", "3f800000 7", F32(1) },
	{ "%v2d", "1065353216, -2147483648", GPF_ARG_V2 | F32(1, -0.0f) },
	{ "%lx", "3ff0000000000000", F64(1) },
	{ "%f", "1.000000", U32(0x3f800000) },
	{ "%a", "0x1p+0", I32(0x3f800000) },
	{ "%u %d", "5 7", U64(0x100000005) },
	{ "%v2d %d", "1, 2 7", GPF_ARG_V4 | I32(1, 2, 3, 4) },

	/* The validation layer discards these calls, or prints them wrong. */
	{ "%-4d|%+d", "5   |+7", I32(5) },
	{ "%#x% d", "0x5 7", I32(5) },
	{ "%c 100%", "A 100%", I32('A') },
	{ "%*d", "  7", I32(3) },
	{ "%lf %d", "0.500000 7", F64(0.5) },
	{ "%lu %d", "5 7", U32(5) },
	{ "%dl %d", "5l 7", I32(5) },
	{ "%s %d", GPF_MARKER("%s given a float") " 7", F32(1) },
	{ "%*d", GPF_MARKER("%* given a float"), F32(1) },
	{ "%f %d", GPF_MARKER("%f given an integer") " 7", U64(1) },
	{ "%f %d", GPF_MARKER("%f given a vector of 2 floats") " 7", GPF_ARG_V2 | F32(1, 2) },
	{ "%v3f", GPF_MARKER("%v3f given a vector of 2 floats"), GPF_ARG_V2 | F32(1, 2) },
	{ "%v2d", GPF_MARKER("%v2d given an integer"), I32(1) },
	{ "%d %d %d", "1 7 " GPF_MARKER("%d has no argument"), I32(1) },
	{ "%d %d", GPF_MARKER("%d given an unprintable type") " 7", OF(GPF_ARG_OTHER, int32_t, 0) },

	/* A line ends once. */
	{ "%d\n", "1", I32(1) },
	{ "%d\n\n", "1\n", I32(1) },
	{ "\n%d", "\n1", I32(1) },
	{ "", "", I32(1) },
};

static void add_to_all(struct call *call, uint8_t type, const void *cell)
{
	char cells[LANES * 32];

	for (size_t lane = 0; lane < LANES; lane++)
		memcpy(cells + lane * GPF_CELL_SIZE(type), cell, GPF_CELL_SIZE(type));
	call_add(call, type, cells);
}

/* A lone call and a subgroup's take different paths. */
TEST(each_row_gives_its_text)
{
	for (const struct row *row = rows; row < rows + GPF_ARRAY_SIZE(rows); row++) {
		for (unsigned int lanes = 1; lanes <= LANES; lanes *= LANES) {
			struct call call = { .lanes = lanes, .flags = SHADER };
			char expected[LANES * 128], *end = expected;

			add_to_all(&call, row->type, row->cell);
			add_to_all(&call, I32(7));
			for (unsigned int lane = 0; lane < lanes; lane++)
				end += sprintf(end, "%s\n", row->text);
			EXPECT_STREQ(expected, call_render(&call, row->format));
			call_free(&call);
		}
	}
}

TEST(other_sites_keep_their_grammar)
{
	struct call call = { .flags = GPF_SITE_OPENCL };

	call_add(&call, U32(255));
	call_add(&call, GPF_ARG_V2 | I32(1, 2));
	call_add(&call, F32(1));
	EXPECT_STREQ("255l 1,2 " GPF_MARKER("%x given a float"), call_render(&call, "%ul %v2d %x"));
	call_free(&call);
}

TEST(a_text_that_is_cut_still_ends_its_line)
{
	struct call call = { .flags = SHADER };

	call_add(&call, GPF_ARG_V2 | I32(1, 2));
	EXPECT_STREQ("1," GPF_MARKER("text cut at 65536 bytes") "\n",
		     call_render(&call, "%65535v2d") + GPF_MAX_TEXT - 2);
	call_free(&call);
}

TEST(json_has_the_format_and_the_values_as_the_shader_gave_them)
{
	static const uint8_t types[] = { GPF_ARG_WAS_I16, GPF_ARG_F32 };
	const int32_t body[] = { -1, 0, 0x3fc00000, 0 };
	struct gpf_format *format = gpf_format_compile("%ul %x", 6, types, 2, SHADER);
	struct gpf_text out = { 0 };
	uint32_t format_end, end;

	ASSERT_EQ(0, gpf_format_values(format, body, sizeof(body), 1, &out, &format_end, &end));
	gpf_text_append(&out, "", 1);
	EXPECT_EQ(6, format_end);
	EXPECT_STREQ("%ul %x-1,1.5", out.data);
	free(out.data);
	gpf_format_free(format);
}

TEST_HARNESS_MAIN
