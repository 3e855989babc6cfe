// SPDX-License-Identifier: GPL-2.0
/* The main process against a worker that lies. */
#include "kselftest_harness.h"

#include "base/util.h"
#include "gpuprintfd/entry.h"

struct message {
	struct gpfd_chunk_header header;
	struct gpfd_line lines[2];
	char files[4];
	char kernels[8];
	char text[4];
};

#define NUMBER(n) ((const char *)(n))

static const struct message good = {
	.header = { .lines = 2, .names_length = { 4, 8 }, .text_length = 4 },
	.lines = { { { .file = NUMBER(1), .kernel = NUMBER(1) }, 1 },
		   { { .kernel = NUMBER(2) }, 3 } },
	.files = "a\nb",
	.kernels = "k\nl\0m\nn",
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
	EXPECT_REFUSED(lines[1].origin.file = NUMBER(2));
	EXPECT_REFUSED(lines[1].origin.level = 8);
	EXPECT_REFUSED(files[3] = 'c');
	EXPECT_REFUSED(lines[1].origin.kernel = NUMBER(3));
	EXPECT_REFUSED(kernels[7] = 'c');
	EXPECT_REFUSED(lines[1].origin.file = "a pointer");
	EXPECT_REFUSED(lines[1].origin.stage = GPF_STAGE_VERTEX);
	EXPECT_REFUSED(lines[0].origin.stage = message.lines[1].origin.stage = GPF_STAGES);
	EXPECT_REFUSED(lines[1].origin.event = GPF_EVENT_FAULT);
	EXPECT_REFUSED(lines[0].origin.event = message.lines[1].origin.event = GPF_EVENTS);
	EXPECT_REFUSED(header.names_length[GPF_LIST_FILES] = -4u);
}

static bool holds(const struct gpfd_entry *entry, const char *text)
{
	return memmem(entry->data, entry->length, text, strlen(text));
}

TEST(a_newline_from_a_worker_adds_no_field_line_or_file)
{
	static struct gpfd_entry entry;
	struct gpfd_author author = { .owner.identity = { .uid = 1001, .comm = "c\nd" } };
	struct gpfd_progress progress = { 0 };
	struct message message = good;

	message.lines[1].origin.kernel = NUMBER(1);
	ASSERT_EQ(0, gpfd_chunk_parse(&chunk, &message, sizeof(message)));
	gpfd_entry_lines(&entry, &author, &chunk, &progress, GPF_ENTRY_LINES);
	EXPECT_EQ(1001u, entry.uid);
	EXPECT_NE(NULL, memmem(entry.data, entry.length, "w\nx\\x0az\n", 9));
	EXPECT_EQ(NULL, memmem(entry.data, entry.length, "a\nb", 3));
	EXPECT_EQ(NULL, memmem(entry.data, entry.length, "c\nd", 3));
	EXPECT_TRUE(holds(&entry, "\nGPUPRINTF_KERNEL=k\\x0al\n"));
}

/* Makes the first entry of lines whose kernels have the digits of @kernels. Returns its lines. */
static unsigned int share(struct gpfd_entry *entry, const char *kernels)
{
	static struct gpfd_chunk mixed = {
		.text = "",
		.lists = { { 0, { "" } }, { 3, { "", "a\nb", "two", "three" } }, { 0, { "" } } }
	};
	static struct gpfd_chunk_header header;
	struct gpfd_progress progress = { 0 };

	mixed.header = &header;
	header.lines = strlen(kernels);
	for (unsigned int i = 0; i < header.lines; i++) {
		mixed.origins[i].file = mixed.lists[GPF_LIST_FILES].names[0];
		mixed.origins[i].task = mixed.lists[GPF_LIST_TASKS].names[0];
		mixed.origins[i].kernel = mixed.lists[GPF_LIST_KERNELS].names[kernels[i] - '0'];
	}
	gpfd_entry_lines(entry, &(struct gpfd_author){ 0 }, &mixed, &progress, GPF_ENTRY_LINES);
	return progress.lines;
}

TEST(kernels_share_an_entry_only_if_they_take_turns)
{
	static struct gpfd_entry entry;

	EXPECT_EQ(3u, share(&entry, "22233"));
	EXPECT_TRUE(holds(&entry, "\nGPUPRINTF_KERNEL=two\n"));
	EXPECT_FALSE(holds(&entry, "three"));
	EXPECT_EQ(4u, share(&entry, "2102"));
	EXPECT_TRUE(holds(&entry,
			  "\nGPUPRINTF_KERNEL=two\nGPUPRINTF_KERNEL=a\\x0ab\nGPUPRINTF_KERNELS\n"));
	EXPECT_TRUE(holds(&entry, "two\na\\x0ab\nGPUPRINTF_"));
	EXPECT_TRUE(holds(&entry, "e1\ne2\ne0\ne1\n"));
}

TEST(a_drivers_lines_share_an_entry_only_with_those_of_the_same_task_and_cpu)
{
	static const struct {
		unsigned int task, id, cpu, lines;
		const char *fields;
	} runs[] = {
		{ 1, 215, 0, 3, "=215,0,0\nGPUPRINTF_TASK=Xorg\nGPUPRINTF_CPU=0\n" },
		{ 1, 215, 1, 1, "=215,0,0\nGPUPRINTF_TASK=Xorg\nGPUPRINTF_CPU=1\n" },
		{ 1, 216, 1, 2, "=216,0,0\nGPUPRINTF_TASK=Xorg\nGPUPRINTF_CPU=1\n" },
		{ 2, 0, 0, 2, "=0,0,0\nGPUPRINTF_TASK=nmi\nGPUPRINTF_CPU=0\n" },
		{ 0, 0, 0, 2, NULL },
	};
	static const struct gpfd_author author = {
		.owner.identity = { .flags = GPF_IDENTITY_KERNEL,
				    .kernel_subsystem = "pci",
				    .kernel_device = "+pci:0000:03:00.0" },
		.labels.api = GPF_API_KERNEL,
	};
	static struct gpfd_chunk lines = {
		.text = "", .lists = { { 0, { "" } }, { 0, { "" } }, { 2, { "", "Xorg", "nmi" } } }
	};
	static struct gpfd_entry entry;
	struct gpfd_chunk_header header = { 0 };
	struct gpfd_progress progress = { 0 };

	lines.header = &header;
	for (size_t i = 0; i < GPF_ARRAY_SIZE(runs); i++)
		for (unsigned int k = 0; k < runs[i].lines; k++)
			lines.origins[header.lines++] = (struct gpf_origin){
				.file = lines.lists[GPF_LIST_FILES].names[0],
				.kernel = lines.lists[GPF_LIST_KERNELS].names[0],
				.task = lines.lists[GPF_LIST_TASKS].names[runs[i].task],
				.thread = { runs[i].id },
				.cpu = runs[i].cpu,
			};
	for (size_t i = 0; i < GPF_ARRAY_SIZE(runs); i++) {
		unsigned int before = progress.lines;

		gpfd_entry_lines(&entry, &author, &lines, &progress, GPF_ENTRY_LINES);
		EXPECT_EQ(runs[i].lines, progress.lines - before);
		EXPECT_TRUE(holds(
			&entry,
			"\nKERNEL_SUBSYSTEM=pci\nKERNEL_DEVICE=+pci:0000:03:00.0\nGPUPRINTF_API=kernel\n"));
		EXPECT_TRUE(runs[i].fields ? holds(&entry, runs[i].fields) :
					     !holds(&entry, "GPUPRINTF_CPU"));
	}
}

TEST_HARNESS_MAIN
