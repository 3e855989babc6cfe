// SPDX-License-Identifier: GPL-2.0
/* What the guardian adds to a file when the program was killed in the middle of a write to it. */
#include <stdio.h>

#include <kselftest_harness.h>

#include "reader/output.h"

static const char json[] = "{\"message\":\"a 1\",\"pid\":7,\"time\":1000}\n"
			   "{\"message\":\"a 2\",\"pid\":7,\"time\":1001}\n";
static const char prefixed[] = "[12:00:01.000123 pid 7] a 1\n[12:00:01.000124 pid 7] a 2\n";

/* Text from behind a stalled writer is in no batch, so its progress is not kept. */
static uint64_t batch = 1;

/* Returns what the guardian appends of @text to a file that has @found where @text was to go. */
static const char *resume(const char *found, const char *text, uint32_t flags)
{
	struct gpf_output output = { .index = GPF_STREAMS, .ring = 1, .batch = 1 };
	static struct gpf_client client;
	static char added[256];
	FILE *file = tmpfile();

	client = (struct gpf_client){ .flags = flags, .nfiles = 1, .files[0].json = *text == '{' };
	gpf_client = &client;
	output.resume =
		(struct gpf_progress){ .ring = 1, .batch = batch, .attempted = strlen(text) };
	output.cut.end = strlen(text);
	fputs(found, file);
	fflush(file);
	memset(added, 0, sizeof(added));
	if (gpf_output_put(&output, fileno(file), text, strlen(text)) ||
	    pread(fileno(file), added, sizeof(added) - 1, (off_t)strlen(found)) < 0)
		abort();
	fclose(file);
	return added;
}

TEST(a_cut_at_any_byte_is_completed)
{
	for (size_t cut = 0; cut <= strlen(json); cut++)
		EXPECT_STREQ(json + cut, resume(strndupa(json, cut), json, 0));
}

TEST(lines_that_were_dated_differently_are_not_repeated)
{
	EXPECT_STREQ(
		"pid\":7,\"time\":1001}\n",
		resume("{\"message\":\"a 1\",\"pid\":7,\"time\":0999}\n{\"message\":\"a 2\",\"",
		       json, 0));
	EXPECT_STREQ("d 7] a 2\n", resume("[11:59:59.999998 pid 7] a 1\n[11:59:59.999999 pi",
					  prefixed, GPF_LOCAL_PREFIX));
}

TEST(another_process_s_lines_are_not_taken_for_ours)
{
	EXPECT_STREQ(json, resume("{\"message\":\"a 1\",\"pid\":8,\"time\":1000}\n", json, 0));
	EXPECT_STREQ(prefixed, resume("[12:00:01.000123 pid 8] a 1\n", prefixed, GPF_LOCAL_PREFIX));
	EXPECT_STREQ("step 1\n", resume("step 2\n", "step 1\n", 0));
	EXPECT_STREQ("\"time\":1\n", resume("\"time\":2\n", "\"time\":1\n", 0));
}

TEST(a_repeat_is_not_joined_to_half_a_line)
{
	batch = 0;
	EXPECT_STREQ("\nab\ncd\n", resume("ab\nc", "ab\ncd\n", 0));
	EXPECT_STREQ("\nab\n12\n", resume("ab\n1", "ab\n12\n", GPF_LOCAL_PREFIX));
	EXPECT_STREQ("ab\ncd\n", resume("ab\n", "ab\ncd\n", 0));
	EXPECT_STREQ("ab\ncd\n", resume("", "ab\ncd\n", 0));
}

TEST_HARNESS_MAIN
