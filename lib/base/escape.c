// SPDX-License-Identifier: MIT
#include "base/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* Are all eight bytes from 0x20 to 0x7e? A carry comes only out of a byte that is not. */
static bool is_plain(uint64_t word)
{
	return !(((word - EACH_BYTE(0x20)) | (word + EACH_BYTE(1)) | word) & EACH_BYTE(0x80));
}

/* The length of the character at @text, or 0 if its first byte must be escaped. */
static size_t printable(const char *text, size_t left)
{
	/* The two-byte range starts past the C1 controls. */
	static const uint32_t least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	uint32_t c = (uint8_t)*text;
	size_t length;

	if (c < 0x80)
		return c == '\t' || (c >= 0x20 && c != 0x7f);
	length = c >= 0xf0 ? 4 : c >= 0xe0 ? 3 : 2;
	if (c < 0xc0 || c > 0xf4 || length > left)
		return 0;
	c &= 0x7fu >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		c = c << 6 | (text[i] & 0x3f);
	}
	if (c < least[length] || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff))
		return 0;
	/* One noncharacter makes journalctl show the whole entry as "blob data". */
	if ((c >= 0xfdd0 && c <= 0xfdef) || (c & 0xfffe) == 0xfffe)
		return 0;
	return length;
}

char *gpf_escape(char *out, const char *text, size_t length)
{
	static const char hex[] = "0123456789abcdef";
	const char *end = text + length;

	while (text < end) {
		uint64_t word;
		size_t n;

		if (end - text >= 8) {
			memcpy(&word, text, 8);
			if (is_plain(word)) {
				out = mempcpy(out, &word, 8);
				text += 8;
				continue;
			}
		}
		n = printable(text, end - text);
		if (!n) {
			*out++ = '\\';
			*out++ = 'x';
			*out++ = hex[(uint8_t)*text >> 4];
			*out++ = hex[*text++ & 15];
		}
		while (n--)
			*out++ = *text++;
	}
	return out;
}

size_t gpf_escape_fit(const char *text, size_t length, size_t room)
{
	size_t at = 0;

	if (length <= room / GPF_ESCAPE_FACTOR)
		return length;
	while (at < length) {
		size_t n = printable(text + at, length - at);
		size_t cost = n ?: GPF_ESCAPE_FACTOR;

		if (cost > room)
			break;
		room -= cost;
		at += n ?: 1;
	}
	return at;
}
