// SPDX-License-Identifier: GPL-2.0
/* The reader of JSON lines: keys, arguments, and files that are damaged or were written again. */
#include <kselftest_harness.h>

#include "base/util.h"
#include "jsonl/jsonl.h"

#define FULL                                                                                    \
	"{\"message\":\"loss\\t0.25\",\"pid\":4242,\"command\":\"train\",\"host\":\"n1\","      \
	"\"api\":\"cuda\",\"gpu\":0,\"device\":\"H100\",\"job\":\"77\",\"rank\":3,"             \
	"\"time\":1798718401000123001,\"priority\":3,\"event\":\"assert\",\"kernel\":\"k()\","  \
	"\"block\":[7,8,9],\"thread\":[31,2,1],\"launch\":5,\"position\":18446744073709551615," \
	"\"lane\":31,\"part\":2,\"file\":\"t.cu\",\"line\":40,\"unfinished\":true,"             \
	"\"format\":\"%g\\n\",\"args\":[-2.5e-1,null,[1,\"\\u00e9\"]]}"
#define A "{\"message\":\"a\"}"
#define B "{\"message\":\"b\"}"

static struct gpf_jsonl_line line;
static struct gpf_jsonl_error error;
static char strings[1024];

static bool parse(const char *text)
{
	return gpf_jsonl_parse(text, strlen(text), strings, &line, &error);
}

TEST(every_key_reaches_its_member)
{
	ASSERT_TRUE(parse(FULL));
	EXPECT_STREQ("loss\t0.25", line.message.data);
	EXPECT_EQ(9, line.message.size);
	EXPECT_TRUE(line.pid == 4242 && line.gpu == 0 && line.rank == 3 && line.uid == -1);
	EXPECT_STREQ("train", line.command.data);
	EXPECT_STREQ("n1", line.host.data);
	EXPECT_STREQ("cuda", line.api.data);
	EXPECT_STREQ("H100", line.device.data);
	EXPECT_STREQ("77", line.job.data);
	EXPECT_EQ(1798718401000123001, line.origin.time);
	EXPECT_EQ(UINT64_MAX, line.origin.pos);
	EXPECT_EQ(GPF_EVENT_ASSERT, line.origin.event);
	EXPECT_EQ(0, memcmp(line.origin.axes, ((uint32_t[]){ 7, 8, 9, 31, 2, 1 }), 24));
	EXPECT_EQ(0, memcmp(line.origin.axes, line.last, 24));
	EXPECT_TRUE(line.origin.level == 3 && line.origin.launch == 5 && line.origin.lane == 31);
	EXPECT_TRUE(line.origin.part == 2 && line.origin.line == 40 && line.origin.unfinished);
	EXPECT_STREQ("k()", line.origin.kernel);
	EXPECT_STREQ("t.cu", line.origin.file);
	EXPECT_STREQ("%g\n", line.format.data);
	EXPECT_TRUE(gpf_jsonl_has(&line, launch) && !line.origin.anonymous && !line.loss.data);
}

TEST(other_tools_spellings_mean_the_same)
{
	ASSERT_TRUE(parse(" { \"new\": {\"a\": [true, {}, []]}, \"time\": 1.798718401000123e+18, "
			  "\"rank\": 3.0, \"gpu\": null, \"m\\u0065ssage\" : "
			  "\"\\u00e9\\ud83d\\ude00\\udc80\\/\\u0000\" } "));
	EXPECT_EQ(1798718401000123000, line.origin.time);
	EXPECT_TRUE(line.rank == 3 && line.gpu == -1 && line.origin.level == GPF_LEVEL_INFO);
	EXPECT_STREQ("\xc3\xa9\xf0\x9f\x98\x80\xef\xbf\xbd/", line.message.data);
	EXPECT_EQ(11, line.message.size);
	EXPECT_TRUE(line.origin.anonymous && !gpf_jsonl_has(&line, launch) && !line.args.data);
}

TEST(a_bad_line_has_a_reason)
{
	static const char *const cases[][2] = {
		{ "hello", "the line is not a JSON object" },
		{ "{}", "the line has no \"message\"" },
		{ A "x", "the JSON is not valid at byte 16" },
		{ "{\"message\":\"a\",}", "the JSON is not valid at byte 16" },
		{ "{\"message\":1}", "\"message\" is not a valid string" },
		{ "{\"message\":\"\\q\"}", "\"message\" is not a valid string" },
		{ "{\"pid\":-1}", "\"pid\" is not a whole number in its range" },
		{ "{\"pid\":1.5}", "\"pid\" is not a whole number in its range" },
		{ "{\"lane\":64}", "\"lane\" is not a whole number in its range" },
		{ "{\"priority\":8}", "\"priority\" is not a whole number in its range" },
		{ "{\"time\":18446744073709551620}",
		  "\"time\" is not a whole number in its range" },
		{ "{\"block\":[1,2]}", "\"block\" is not a list of three whole numbers" },
		{ "{\"args\":[[[1]]]}", "\"args\" is not a list of a call's values" },
		{ "{\"args\":[true]}", "\"args\" is not a list of a call's values" },
	};

	for (size_t i = 0; i < GPF_ARRAY_SIZE(cases); i++) {
		ASSERT_FALSE(parse(cases[i][0]));
		EXPECT_STREQ(cases[i][1], error.reason);
	}
}

/* Writes the values as a letter for the type, and the value. */
static const char *values_of(const char *args)
{
	static char text[1024], room[1024];
	struct gpf_values stack[2];
	struct gpf_value value;
	char *out = text;

	sprintf(room, "{\"message\":\"\",\"args\":%s}", args);
	if (!parse(room))
		return error.reason;
	*out = '\0';
	stack[0] = gpf_values_begin(line.args, strings);
	for (int depth = 0; depth >= 0;) {
		if (!gpf_values_next(&stack[depth], &value))
			out = stpcpy(out, depth-- ? "] " : "");
		else if (value.type == GPF_VALUE_SIGNED)
			out += sprintf(out, "i%jd ", (intmax_t)value.integer);
		else if (value.type == GPF_VALUE_UNSIGNED)
			out += sprintf(out, "u%ju ", (uintmax_t)value.large);
		else if (value.type == GPF_VALUE_DOUBLE)
			out += sprintf(out, "d%.17g ", value.real);
		else if (value.type == GPF_VALUE_STRING)
			out += sprintf(out, "s%s ", value.string.data);
		else
			out = stpcpy(out, value.type == GPF_VALUE_NULL ? "null " : "[");
		if (out > text && out[-1] == '[')
			stack[++depth] = value.vector;
	}
	return text;
}

TEST(arguments_keep_their_types)
{
	EXPECT_STREQ("", values_of("[ ]"));
	EXPECT_STREQ("", values_of("null"));
	EXPECT_STREQ(
		"i0 i-9223372036854775808 i9223372036854775807 u18446744073709551615 ",
		values_of("[0,-9223372036854775808,9223372036854775807,18446744073709551615]"));
	EXPECT_STREQ("d1 d-0 d-0 d1.8446744073709552e+19 d4.9406564584124654e-324 ",
		     values_of("[1.0,-0.0,-0,18446744073709551616,5e-324]"));
	EXPECT_STREQ("dnan dinf d-inf sNaN sNaNs null ",
		     values_of("[\"NaN\",\"Infinity\",\"-Infinity\",\"\\u004eaN\",\"NaNs\",null]"));
	EXPECT_STREQ("dnan d-inf s-NaN s- s ", values_of("[NaN, -Infinity,\"-NaN\",\"-\",\"\"]"));
	EXPECT_STREQ("[i1 d0.5 dnan ] [] i2 ", values_of("[ [1, 0.5, \"NaN\"] , [], 2 ]"));
}

TEST(doubles_are_those_of_strtod)
{
	unsigned int seed = 1, wrong = 0;

	for (int i = 0; i < 200000; i++) {
		char text[64], args[80];
		struct gpf_values values;
		struct gpf_value value;

		sprintf(text, "%.*e", rand_r(&seed) % 25,
			rand_r(&seed) / (double)(rand_r(&seed) + 1.0) * (i % 2 ? 1e-20 : 1e15));
		values = gpf_values_begin((struct gpf_span){ args, sprintf(args, "[%s]", text) },
					  strings);
		wrong += !gpf_values_next(&values, &value) || value.real != strtod(text, NULL);
	}
	EXPECT_EQ(0, wrong);
}

/* Gives "NUMBER:MESSAGE " for each line, where the bytes come @step at a time. */
static const char *read_in_steps(const char *text, size_t step)
{
	struct gpf_jsonl_reader reader = { 0 };
	enum gpf_jsonl_status status;
	static char found[256];
	char *out = found;

	*out = '\0';
	for (size_t left = strlen(text);
	     (status = gpf_jsonl_next(&reader, &line)) != GPF_JSONL_END;) {
		size_t length = gpf_clamp(step, 0, left);

		if (status != GPF_JSONL_MORE) {
			out += sprintf(out, "%ju:%s ", (uintmax_t)reader.number,
				       status == GPF_JSONL_LINE ? line.message.data :
				       status == GPF_JSONL_CUT	? "CUT" :
								  "BAD");
			continue;
		}
		gpf_jsonl_feed(&reader, text, length);
		reader.ended = !left;
		text += length;
		left -= length;
	}
	gpf_jsonl_clear(&reader);
	return found;
}

TEST(files_read_the_same_however_their_bytes_arrive)
{
	static const char *const cases[][2] = {
		{ "", "" },
		{ "\xef\xbb\xbf" A "\r\n\r\n \t\n\xef\xbb\xbf" B, "1:a 4:b " },
		{ A "\nnonsense\n{\"message\":\"x\n" B "\n{\"mes", "1:a 2:BAD 3:BAD 4:b 5:CUT " },
		{ "{\"message\":\"x{\"m" A B "\n" A "\n", "1:BAD 1:a 1:b 2:a " },
		{ "{\n  \"message\": \"a\",\n  \"args\": [\n    1\n  ]\n}\n{\n" B "\n",
		  "1:a 7:BAD 8:b " },
		{ A "\n{\"message\":\"x\r\n\r\n \n", "1:a 2:CUT " },
		{ "{\"message\":\"x\n\n" A "\nnonsense\n\n", "1:BAD 3:a 4:BAD " },
		{ "[\n  " A ",\n  " B "\n]\n", "1:BAD " },
		{ "\x1f\x8b\n\n" A "\n", "1:BAD " },
	};

	for (size_t i = 0; i < GPF_ARRAY_SIZE(cases); i++)
		for (size_t step = 1; step < 200; step++)
			ASSERT_STREQ(cases[i][1], read_in_steps(cases[i][0], step));
}

TEST(a_line_cut_anywhere_costs_only_itself)
{
	for (int length = 1; length < (int)strlen(FULL); length++) {
		char text[1024];

		sprintf(text, A "\n%.*s", length, FULL);
		ASSERT_STREQ("1:a 2:CUT ", read_in_steps(text, 4096));
		sprintf(text, A "\n%.*s\r\n\n", length, FULL);
		ASSERT_STREQ("1:a 2:CUT ", read_in_steps(text, 4096));
		sprintf(text, A "\n%.*s" B "\n", length, FULL);
		ASSERT_STREQ("1:a 2:CUT 2:b ", read_in_steps(text, 4096));
	}
}

TEST(an_endless_line_is_passed_over)
{
	gpf_scoped char *text = malloc(2 * GPF_JSONL_MAX_LINE + 32);

	memset(text, 'x', 2 * GPF_JSONL_MAX_LINE);
	memcpy(text + 2 * GPF_JSONL_MAX_LINE, "\n" A, sizeof("\n" A));
	EXPECT_STREQ("1:BAD 2:a ", read_in_steps(text, 1 << 16));
}

TEST_HARNESS_MAIN
