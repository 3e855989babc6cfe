// SPDX-License-Identifier: GPL-2.0
#include "kselftest_harness.h"

#include "journal/origins.h"

static char text[GPF_ENTRY_LINES * (GPF_ORIGINS_ROW + 1)];
static const char names[][2] = { "", "a", "b", "c" };
static const struct gpf_name_list lists[GPF_LISTS] = {
	[0 ... GPF_LISTS - 1] = { 3, { names[0], names[1], names[2], names[3] } },
};

static char *read_triple(char *at, uint32_t xyz[3])
{
	for (int i = 0; i < 3; i++)
		xyz[i] = strtoul(at + !!i, &at, 10);
	return at;
}

/* A reader written from gpuprintf.journal-fields(7). */
static unsigned int decode(char *rows, struct gpf_origin *lines)
{
	struct gpf_origin now = { .file = names[0], .kernel = names[0], .task = names[0] };
	unsigned int count = 0;
	char *row, *word;

	while ((row = strsep(&rows, "\n"))) {
		uint64_t run = 1;

		while ((word = strsep(&row, " ")) && *word) {
			uint64_t value = strtoull(word + 1, NULL, 10);

			now.pos += *word == 'p' ? value : 0;
			now.time += *word == 't' ? value : 0;
			now.lane = *word == 'l' ? value : now.lane;
			now.part = *word == 'k' ? value : now.part;
			now.launch = *word == 'g' ? value : now.launch;
			now.level = *word == 'v' ? value : now.level;
			now.file = *word == 'f' ? names[value] : now.file;
			now.kernel = *word == 'e' ? names[value] : now.kernel;
			now.task = *word == 'a' ? names[value] : now.task;
			now.cpu = *word == 'x' ? value : now.cpu;
			now.line = *word == 'c' ? value : now.line;
			now.unfinished = *word == 'u' ? value : now.unfinished;
			run = *word == 'n' ? value : run;
			if (*word == 'b' || *word == 'h')
				read_triple(word + 1, *word == 'b' ? now.block : now.thread);
		}
		for (uint64_t i = 0; i < run; i++) {
			now.lane += !!i;
			now.thread[0] += !!i;
			lines[count++] = now;
		}
	}
	return count;
}

TEST(the_manual_s_example_is_what_is_stored)
{
	struct gpf_origin lines[64];

	for (unsigned int i = 0; i < 64; i++)
		lines[i] = (struct gpf_origin){
			.pos = 4096 + i / 32 * 4,
			.time = 1767225600000000000 + i / 32 * 640,
			.lane = i % 32,
			.block = { 7 },
			.thread = { i },
			.line = 12,
			.file = names[1],
			.kernel = names[0],
			.task = names[0],
			.level = 6,
		};
	*gpf_put_origins(text, SIZE_MAX, lines, &(unsigned int){ 64 }, lists) = '\0';
	EXPECT_STREQ("p4096 t1767225600000000000 b7,0,0 v6 f1 c12 n32\np4 t640 l0 h32,0,0 n32",
		     text);
}

static bool same(const struct gpf_origin *a, const struct gpf_origin *b, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		gpf_for_each_field(field)
			if (!gpf_origin_same(&a[i], &b[i], field))
				return false;
	return true;
}

static void change_a_field(struct gpf_origin *origin)
{
	const struct gpf_origin_field *field = &gpf_origin_fields[lrand48() % GPF_ORIGIN_FIELDS];

	if (field->type == GPF_ORIGIN_NAME)
		*gpf_origin_name(origin, field) = names[lrand48() % 4];
	else if (field->max && field->letter)
		gpf_origin_set(origin, field, lrand48() % (field->max + 1));
	else if (field->letter)
		((char *)gpf_origin_at(origin, field))[lrand48() % field->size] =
			(char)(lrand48() % 3 - 1);
}

TEST(every_origin_is_recoverable)
{
	struct gpf_origin lines[GPF_ENTRY_LINES], back[GPF_ENTRY_LINES],
		now = { .file = names[0], .kernel = names[0], .task = names[0] };

	srand48(1);
	for (int round = 0; round < 2000; round++) {
		unsigned int count = 2 + lrand48() % (GPF_ENTRY_LINES - 1), offered = count;
		size_t room = round % 2 ? SIZE_MAX : GPF_ORIGINS_ROW + lrand48() % 500;

		for (unsigned int i = 0; i < count; i++) {
			/* Mostly the next lane, and now and then one field changed. */
			bool next = lrand48() % 8;

			now.lane += next;
			now.thread[0] += next;
			if (lrand48() % 3 == 0)
				change_a_field(&now);
			lines[i] = now;
		}
		*gpf_put_origins(text, room, lines, &count, lists) = '\0';
		ASSERT_LE(strlen(text), room);
		ASSERT_TRUE(count == offered || strlen(text) + GPF_ORIGINS_ROW >= room);
		ASSERT_TRUE(gpf_take_origins(text, back, count, lists));
		ASSERT_TRUE(same(lines, back, count));
		memset(back, 0, sizeof(back));
		ASSERT_EQ(count, decode(text, back));
		ASSERT_TRUE(same(lines, back, count));
	}
}

TEST(the_longest_row_fits_its_bound)
{
	struct gpf_origin line;

	memset(&line, 0xff, sizeof(line));
	line.file = line.kernel = line.task = names[3];
	line.pos = line.time = 1ull << 63;
	/* The numbers of the three names, and the count of lines, can be 256. */
	EXPECT_LE(gpf_put_origins(text, SIZE_MAX, &line, &(unsigned int){ 1 }, lists) - text +
			  strlen("565656 n256"),
		  GPF_ORIGINS_ROW);
}

TEST_HARNESS_MAIN
