// SPDX-License-Identifier: GPL-2.0
/* The main process against a worker that lies. */
#include "kselftest_harness.h"

#include "gpuprintfd/entry.h"

struct message {
	struct gpfd_chunk_header header;
	struct gpfd_line lines[2];
	char files[4];
	char text[4];
};

static const struct message good = {
	.header = { .lines = 2, .files_length = 4, .text_length = 4 },
	.lines = { { .length = 1, .file = 1 }, { .length = 3 } },
	.files = "a\nb",
	.text = { 'w', 'x', '\n', 'z' },
};

static struct gpfd_chunk chunk;

#define EXPECT_REFUSED(change)                                                            \
	do {                                                                              \
		struct message message = good;                                            \
		message.change;                                                           \
		EXPECT_EQ(-EBADMSG, gpfd_chunk_parse(&chunk, &message, sizeof(message))); \
	} while (0)

TEST(a_chunk_that_does_not_add_up_is_refused)
{
	ASSERT_EQ(0, gpfd_chunk_parse(&chunk, &good, sizeof(good)));
	for (size_t size = 0; size < sizeof(good); size++)
		EXPECT_EQ(-EBADMSG, gpfd_chunk_parse(&chunk, &good, size));
	EXPECT_REFUSED(header.lines = 2 + (1u << 26));
	EXPECT_REFUSED(header.flags = 1u << 31);
	EXPECT_REFUSED(header.flags = GPFD_CHUNK_FINISHED);
	EXPECT_REFUSED(lines[0].length = 2);
	EXPECT_REFUSED(lines[1].file = 2);
	EXPECT_REFUSED(lines[1].level = 8);
	EXPECT_REFUSED(files[3] = 'c');
}

TEST(a_newline_from_a_worker_adds_no_field_line_or_file)
{
	static struct gpfd_entry entry;
	struct gpfd_author author = { .owner.identity = { .uid = 1001, .comm = "c\nd" } };
	struct gpfd_progress progress = { 0 };

	ASSERT_EQ(0, gpfd_chunk_parse(&chunk, &good, sizeof(good)));
	gpfd_entry_lines(&entry, &author, &chunk, &progress, true);
	EXPECT_EQ(1001u, entry.uid);
	EXPECT_NE(NULL, memmem(entry.data, entry.length, "w\nx\\x0az\n", 9));
	EXPECT_EQ(NULL, memmem(entry.data, entry.length, "a\nb", 3));
	EXPECT_EQ(NULL, memmem(entry.data, entry.length, "c\nd", 3));
}

TEST_HARNESS_MAIN
