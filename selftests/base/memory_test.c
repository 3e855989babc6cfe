// SPDX-License-Identifier: GPL-2.0
/* The JSON emitter when memory runs out. */
#include "kselftest_harness.h"

#include "base/json.h"

static int until_failure;

void *__real_realloc(void *old, size_t size);

void *__wrap_realloc(void *old, size_t size)
{
	return until_failure-- ? __real_realloc(old, size) : NULL;
}

TEST(an_object_is_whole_or_absent_whichever_allocation_fails)
{
	static const char whole[] =
		"x{\"message\":\"\\\"\",\"time\":5,\"priority\":3,\"event\":\"assert\",\"kernel\":\"k\","
		"\"block\":[1,2,3],\"thread\":[4,0,0],\"launch\":0,\"position\":9,\"lane\":4,\"part\":0,"
		"\"file\":\"f\",\"line\":7,\"unfinished\":true}";
	const struct gpf_origin origin = { .pos = 9,
					   .time = 5,
					   .lane = 4,
					   .axes = { 1, 2, 3, 4 },
					   .line = 7,
					   .file = "f",
					   .kernel = "k",
					   .task = "",
					   .level = 3,
					   .event = GPF_EVENT_ASSERT,
					   .unfinished = true };
	int failures = 0, err;

	do {
		struct gpf_text text = { strdup("x"), 1, 1 };
		struct gpf_json json;

		until_failure = failures;
		json = gpf_json_begin(&text);
		gpf_json_text(&json, "message", "\"");
		gpf_json_origin(&json, &origin, 0);
		err = gpf_json_end(&json);
		ASSERT_EQ(until_failure < 0 ? -ENOMEM : 0, err);
		ASSERT_EQ(err ? 1 : strlen(whole), text.length);
		ASSERT_EQ(0, memcmp(whole, text.data, text.length));
		free(text.data);
	} while (err && ++failures);
	EXPECT_GE(failures, 3);
}

TEST_HARNESS_MAIN
