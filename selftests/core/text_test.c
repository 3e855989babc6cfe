// SPDX-License-Identifier: GPL-2.0
/* The exact text of host calls, all the way from gpuprintf() to stdout. */
#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <wchar.h>

#include <gpuprintf.h>
#include <gpuprintf/record.h>
#include <kselftest_harness.h>

#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wformat-extra-args"
#pragma GCC diagnostic ignored "-Wformat-zero-length"
#pragma GCC diagnostic ignored "-Wformat-security"

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;
typedef void *ptr;

static char shown[4 * GPF_MAX_TEXT];
static int capture;

FIXTURE(text){};

/* Whether the format is known when compiling, or travels with each call. */
FIXTURE_VARIANT(text)
{
	int constant;
};

FIXTURE_VARIANT_ADD(text, constant){ 1 };
FIXTURE_VARIANT_ADD(text, made_at_run_time){ 0 };

FIXTURE_SETUP(text)
{
	setenv("GPUPRINTF_MODE", "private", 1);
	capture = memfd_create("stdout", MFD_CLOEXEC);
	ASSERT_EQ(STDOUT_FILENO, dup2(capture, STDOUT_FILENO));
}

FIXTURE_TEARDOWN(text)
{
}

/* What has been printed since the last call. */
static const char *take(void)
{
	static off_t taken;
	ssize_t length = gpuprintf_flush() ? -1 : pread(capture, shown, sizeof(shown) - 1, taken);

	if (length < 0)
		return "(the flush failed)";
	taken += length;
	shown[length] = '\0';
	return shown;
}

#define PRINT(...) \
	gpuprintf_print(GPUPRINTF_INFO, __FILE__, __LINE__, variant->constant, __VA_ARGS__)
#define SHOWS(expected, ...)                      \
	do {                                      \
		EXPECT_EQ(0, PRINT(__VA_ARGS__)); \
		EXPECT_STREQ(expected, take());   \
	} while (0)

static const char *repeat(const char *text, size_t times, const char *end)
{
	static char buffers[2][sizeof(shown)];
	static unsigned int turn;
	char *start = buffers[turn++ % 2], *at = start;

	while (times--)
		at = stpcpy(at, text);
	stpcpy(at, end);
	return start;
}

/* NOLINTBEGIN(bugprone-suspicious-semicolon): within the harness's macros */
TEST_F(text, every_c_case_gives_its_text){
#include "cases.inc"
}

TEST_F(text, a_format_may_change_in_place)
{
	char format[32];

	for (int i = 0; i < 40; i++) {
		char expected[32];

		snprintf(format, sizeof(format), "%d:%%%dd", i, i % 9 + 1);
		snprintf(expected, sizeof(expected), format, i);
		SHOWS(expected, format, i);
	}
}

TEST_F(text, formats_beyond_the_table_still_print)
{
	char format[256];

	for (unsigned int line = 0; line < 6000; line++) {
		snprintf(format, sizeof(format), "%%.0s%*u %%d\n", line % 20 ? 4 : 200, line);
		ASSERT_EQ(0, gpuprintf_print(GPUPRINTF_INFO, __FILE__, line, variant->constant,
					     format, "", 7));
	}
	for (const char *at = take(), *end; *at; at = end + 1) {
		static unsigned int expected;

		end = strchr(at, '\n');
		ASSERT_EQ(expected++, strtoul(at, NULL, 10));
		ASSERT_EQ('7', end[-1]);
		ASSERT_EQ(expected == 6000, !end[1]);
	}
	EXPECT_NE('\0', shown[0]);
}

TEST_F(text, what_a_ring_cannot_carry_is_formatted_first)
{
	SHOWS("1e+4000 2\n", "%Lg %d\n", 1e4000L, 2);
	SHOWS("b a b", "%2$s %1$s %2$s", "a", "b");
	SHOWS("wide w", "%ls %lc", L"wide", (wint_t)'w');
	errno = ENOENT;
	SHOWS("No such file or directory 3", "%m %d", 3);
	SHOWS("<gpuprintf: Invalid or incomplete multibyte or wide character>\n", "%ls\n",
	      L"\u03bb");
	SHOWS("1 in <gpuprintf: Invalid or incomplete multibyte or wide character>", "%d in %ls", 1,
	      L"\u03bb");
	SHOWS("1.500000 3", "%llf %d", 1.5L, 3);
}

TEST_F(text, a_backlog_of_calls_matches_libc)
{
	static char expected[sizeof(shown)];
	char *end = expected;

	/* Runs from one site, of lengths that end at each place among the reader's groups. */
	for (long i = 0; i < 3000; i++) {
		if (i % 101 == 100) {
			PRINT("%s\n", "between");
			end = stpcpy(end, "between\n");
		}
		PRINT("%d %lx %f %c %p %hhd\n", (int)-i, i << 33, 1.0 / i, 'a' + (int)i % 26,
		      (void *)i, (int)i);
		end += sprintf(end, "%d %lx %f %c %p %hhd\n", (int)-i, i << 33, 1.0 / i,
			       'a' + (int)i % 26, (void *)i, (int)i);
	}
	EXPECT_EQ(0, strcmp(expected, take()));
}

TEST_F(text, errno_is_kept)
{
	for (int i = 0; i < 100000; i++) {
		errno = EDOM;
		PRINT("%.0d", 0);
		if (i % 30000 == 0)
			gpuprintf_flush();
		ASSERT_EQ(EDOM, errno);
	}
}

TEST_F(text, percent_n_is_refused)
{
	int count = -1;

	SHOWS("ab<gpuprintf: %n is refused> 2", "ab%n %d", &count, 2);
	EXPECT_EQ(0, PRINT("%Lf%n", 1.0L, &count));
	EXPECT_EQ(0, PRINT("ab%1$n", &count));
	EXPECT_NE(NULL, strstr(take(), "<gpuprintf: "));
	EXPECT_EQ(-1, count);
}

TEST_F(text, a_precision_stops_the_read)
{
	size_t page = (size_t)getpagesize();
	char *map =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *end = map + page;

	ASSERT_EQ(0, mprotect(end, page, PROT_NONE));
	memset(map, 'x', page);
	SHOWS("xxx|xx|", "%.3s|%.*s|%.0s", end - 3, 2, end - 2, end);
	SHOWS("(null)", "%s", getenv(""));
}

#define X8(...)                                                                                    \
	__VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, \
		__VA_ARGS__

TEST_F(text, the_argument_limit_is_marked)
{
	SHOWS(repeat("5", 64, ""), repeat("%d", 64, ""), X8(X8(5)));
	EXPECT_EQ(0, PRINT(repeat("%d", 65, "\n"), X8(X8(5)), 6));
	EXPECT_STREQ(repeat("5", 64, "<gpuprintf: more than 64 arguments>\n"), take());
}

TEST_F(text, the_text_limit_is_marked)
{
	const char *cut = "<gpuprintf: text cut at 65536 bytes>\n";

	SHOWS(repeat("x", GPF_MAX_TEXT - 1, "\n"), "%s\n", repeat("x", GPF_MAX_TEXT - 1, ""));
	SHOWS(repeat("x", GPF_MAX_TEXT, cut), "%s\n", repeat("x", GPF_MAX_TEXT + 9, ""));
	SHOWS(repeat("x", GPF_MAX_TEXT, cut), "%1$s\n", repeat("x", GPF_MAX_TEXT + 9, ""));
	SHOWS(repeat(" ", GPF_MAX_TEXT, cut), "%1000000d\n", 1);
	EXPECT_EQ(0, PRINT(repeat("x", GPF_MAX_TEXT + 9, "")));
	EXPECT_NE(NULL, strstr(take(), "xxx<gpuprintf: "));
}
/* NOLINTEND(bugprone-suspicious-semicolon) */

TEST_HARNESS_MAIN
