// SPDX-License-Identifier: GPL-2.0
#include "kselftest_harness.h"

#include "gpuprintfd/origins.h"

static char text[GPFD_CHUNK_LINES * (GPFD_ORIGINS_ROW + 1)];

static char *read_triple(char *at, uint32_t xyz[3])
{
	for (int i = 0; i < 3; i++)
		xyz[i] = strtoul(at + !!i, &at, 10);
	return at;
}

/* A reader written from gpuprintf.journal-fields(7). */
static unsigned int decode(char *rows, struct gpfd_line *lines)
{
	struct gpfd_line now = { 0 };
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
			now.file = *word == 'f' ? value : now.file;
			now.kernel = *word == 'e' ? value : now.kernel;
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
	struct gpfd_line lines[64];

	for (unsigned int i = 0; i < 64; i++)
		lines[i] = (struct gpfd_line){
			.pos = 4096 + i / 32 * 4,
			.time = 1767225600000000000 + i / 32 * 640,
			.lane = i % 32,
			.block = { 7 },
			.thread = { i },
			.line = 12,
			.file = 1,
			.level = 6,
		};
	*gpfd_put_origins(text, lines, 64) = '\0';
	EXPECT_STREQ("p4096 t1767225600000000000 b7,0,0 v6 f1 c12 n32\np4 t640 l0 h32,0,0 n32",
		     text);
}

TEST(every_origin_is_recoverable)
{
	struct gpfd_line lines[GPFD_CHUNK_LINES], back[GPFD_CHUNK_LINES], now = { 0 };

	srand48(1);
	for (int round = 0; round < 2000; round++) {
		unsigned int count = 2 + lrand48() % (GPFD_CHUNK_LINES - 1);

		for (unsigned int i = 0; i < count; i++) {
			/* Mostly the next lane, and now and then any one byte changed. */
			bool next = lrand48() % 8;

			now.lane += next;
			now.thread[0] += next;
			if (lrand48() % 3 == 0)
				((char *)&now)[lrand48() % sizeof(now)] = (char)(lrand48() % 3 - 1);
			now.length = 0;
			memset(now.pad, 0, sizeof(now.pad));
			lines[i] = now;
		}
		*gpfd_put_origins(text, lines, count) = '\0';
		ASSERT_EQ(count, decode(text, back));
		ASSERT_EQ(0, memcmp(lines, back, count * sizeof(*lines)));
	}
}

TEST(the_longest_row_fits_its_bound)
{
	struct gpfd_line line;

	memset(&line, 0xff, sizeof(line));
	line.pos = line.time = 1ull << 63;
	EXPECT_LE(gpfd_put_origins(text, &line, 1) - text + strlen(" n256"), GPFD_ORIGINS_ROW);
}

TEST_HARNESS_MAIN
