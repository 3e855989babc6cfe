// SPDX-License-Identifier: MIT
/* A call's arguments as JSON: floats read back exactly, and no body is read past its end. */
#include <float.h>
#include <kselftest_harness.h>
#include <math.h>

#include "format/decimal.h"
#include "format/format.h"
#include "base/mix.h"

static const char *exact(double value)
{
	static char text[GPF_EXPANDED_ROOM];
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	*gpf_put_exact(text, bits) = '\0';
	return text;
}

static bool reads_back(double value)
{
	return !isfinite(value) ||
	       (strtod(exact(value), NULL) == fabs(value) && strpbrk(exact(value), ".e"));
}

TEST(floats_are_short_and_never_look_like_integers)
{
	EXPECT_STREQ("0.0", exact(0));
	EXPECT_STREQ("3.0", exact(3));
	EXPECT_STREQ("0.1", exact(0.1));
	EXPECT_STREQ("0.10000000149011612", exact(0.1f));
	EXPECT_STREQ("1234567.5", exact(1234567.5));
	EXPECT_STREQ("12345678.25", exact(12345678.25));
	EXPECT_STREQ("0.0001", exact(1e-4));
	EXPECT_STREQ("1e-05", exact(1e-5));
	EXPECT_STREQ("1e+23", exact(1e23));
	EXPECT_STREQ("1e+22", exact(1e22));
	EXPECT_STREQ("1.7976931348623157e+308", exact(DBL_MAX));
}

TEST(floats_read_back_exactly)
{
	uint64_t bits = 1;

	for (int power = -1074; power < 1024; power++) {
		double two = ldexp(1, power), ten = pow(10, power / 3.0 - fmod(power / 3.0, 1));

		ASSERT_TRUE(reads_back(two) && reads_back(nextafter(two, 0)) &&
			    reads_back(nextafter(two, INFINITY)));
		ASSERT_TRUE(reads_back(ten) && reads_back(nextafter(ten, 0)) &&
			    reads_back(nextafter(ten, INFINITY)));
	}
	for (int i = 0; i < 300000; i++) {
		double wide;
		float narrow;

		bits = gpf_mix(bits, (uint64_t)i);
		memcpy(&wide, &bits, sizeof(wide));
		memcpy(&narrow, (char *)&bits + 4, sizeof(narrow));
		ASSERT_TRUE(reads_back(wide) && reads_back(narrow) &&
			    reads_back((double)(bits >> i % 64) / 1000))
		TH_LOG("from %#lx", bits);
	}
}

static const char *values(const char *text, const uint8_t *types, unsigned int nargs,
			  const void *body, size_t size)
{
	struct gpf_format *format = gpf_format_compile(text, strlen(text), types, nargs, 0);
	static struct gpf_text out;
	uint32_t format_end, end;

	out.length = 0;
	if (gpf_format_values(format, body, size, 1, &out, &format_end, &end) ||
	    gpf_text_append(&out, "", 1))
		abort();
	gpf_format_free(format);
	return out.data;
}

TEST(each_type_has_its_own_value)
{
	const uint8_t types[] = { GPF_ARG_I8,  GPF_ARG_U8,    GPF_ARG_F16,
				  GPF_ARG_PTR, GPF_ARG_OTHER, GPF_ARG_I16 | GPF_ARG_V3 };
	const uint64_t cells[] = { 0xff, 0xff, 0xb800, UINT64_MAX, 1, 0xffff00020001 };

	EXPECT_STREQ("\\\"%d\\n-1,255,-0.5,18446744073709551615,null,[1,2,-1]",
		     values("\"%d\n", types, sizeof(types), cells, sizeof(cells)));
}

/* The formatter checks only the strings that the format shows. */
TEST(a_null_string_and_one_outside_the_record_are_null)
{
	const uint8_t types[] = { GPF_ARG_STR, GPF_ARG_STR, GPF_ARG_STR, GPF_ARG_STR };
	const struct {
		struct gpf_string cells[4];
		char text[4];
	} body = { { { 0, GPF_STRING_NULL }, { 33, 4 }, { 99, 0 }, { 32, 3 | GPF_STRING_CUT } },
		   "NaN" };

	EXPECT_STREQ("null,null,\"\",\"\\u004eaN\"", values("", types, 4, &body, sizeof(body)));
}

TEST_HARNESS_MAIN
