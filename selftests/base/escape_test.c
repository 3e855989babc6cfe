// SPDX-License-Identifier: GPL-2.0
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "kselftest_harness.h"

#include "base/escape.h"

static const char *escaped(const char *text, size_t length)
{
	static char out[1024];

	*gpf_escape(out, text, length) = '\0';
	return out;
}

#define ESCAPED(literal) escaped(literal, sizeof(literal) - 1)

TEST(ordinary_text_is_unchanged)
{
	static const char text[] = "x[3] = -1.5\t\\n \\x41 ~ \u00a0é ∑ \ufffd 😀";

	EXPECT_STREQ(text, ESCAPED(text));
}

TEST(control_characters_are_escaped)
{
	EXPECT_STREQ("a\\x00b\\x0a\\x0d\\x1b[2J\\x7f", ESCAPED("a\0b\n\r\033[2J\177"));
	EXPECT_STREQ("\\xc2\\x9b", ESCAPED("\xc2\x9b"));
}

TEST(invalid_utf8_is_escaped)
{
	EXPECT_STREQ("\\xc0\\xaf", ESCAPED("\xc0\xaf"));
	EXPECT_STREQ("\\xe0\\x80\\xaf", ESCAPED("\xe0\x80\xaf"));
	EXPECT_STREQ("\\xed\\xa0\\x80", ESCAPED("\xed\xa0\x80"));
	EXPECT_STREQ("\\xf4\\x90\\x80\\x80", ESCAPED("\xf4\x90\x80\x80"));
	EXPECT_STREQ("\\xef\\xbf\\xbf\\xef\\xb7\\x90", ESCAPED("\xef\xbf\xbf\xef\xb7\x90"));
	EXPECT_STREQ("\\xe2\\x88", escaped("∑", 2));
}

TEST(every_byte_is_judged_alike_at_every_place_in_a_word)
{
	for (int byte = 0; byte < 256; byte++) {
		bool plain = byte == '\t' || (byte >= ' ' && byte <= '~');

		for (int at = 0; at < 16; at++) {
			char text[] = "~ ~~  ~ 01234567";

			text[at] = (char)byte;
			ASSERT_EQ(plain ? 16u : 19u, strlen(escaped(text, 16)));
		}
	}
}

/* Bytes that often make whole, cut and overlong characters. No backslash, so that undoing is exact. */
static void random_text(char *text, size_t length)
{
	static const char bytes[] =
		"ab \t\n\033\x80\x90\x9b\xa0\xb7\xbe\xbf\xc2\xe0\xed\xef\xf0\xf4\xff";

	while (length--)
		*text++ = bytes[lrand48() % sizeof(bytes)];
}

static size_t unescape(char *out, const char *text)
{
	size_t length = 0;

	for (; *text; text += *text == '\\' ? 4 : 1) {
		if (*text == '\\')
			out[length++] = (char)strtol((char[]){ text[2], text[3], 0 }, NULL, 16);
		else
			out[length++] = *text;
	}
	return length;
}

TEST(any_bytes_become_text_that_glibc_accepts_and_nothing_is_lost)
{
	ASSERT_NE(NULL, setlocale(LC_ALL, "C.UTF-8"));
	srand48(1);
	for (int round = 0; round < 50000; round++) {
		char text[40], back[40];
		wchar_t wide[200];
		const char *out;

		random_text(text, sizeof(text));
		out = escaped(text, sizeof(text));
		ASSERT_NE((size_t)-1, mbstowcs(wide, out, 200));
		for (const wchar_t *c = wide; *c; c++)
			ASSERT_TRUE(*c == '\t' || *c > 0xff || !iswcntrl(*c));
		ASSERT_EQ(sizeof(text), unescape(back, out));
		ASSERT_EQ(0, memcmp(text, back, sizeof(text)));
	}
}

TEST(a_piece_fits_its_room_and_ends_between_characters)
{
	srand48(2);
	for (int round = 0; round < 50000; round++) {
		size_t room = 4 + lrand48() % 160, piece;
		char text[40], joined[200];

		random_text(text, sizeof(text));
		piece = gpf_escape_fit(text, sizeof(text), room);
		ASSERT_LT(0u, piece);
		ASSERT_LE(strlen(escaped(text, piece)), room);
		*gpf_escape(gpf_escape(joined, text, piece), text + piece, sizeof(text) - piece) =
			0;
		ASSERT_STREQ(escaped(text, sizeof(text)), joined);
	}
}

TEST_HARNESS_MAIN
