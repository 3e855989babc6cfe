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

/* Does a word that is_plain() hold the byte @c? */
static bool has_byte(uint64_t word, char c)
{
	return ((word ^ EACH_BYTE(c)) - EACH_BYTE(1)) & EACH_BYTE(0x80);
}

/* The length of the UTF-8 character at @text, which goes to @code; 0 if it is invalid. */
static size_t decode(const char *text, size_t left, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	uint32_t c = *code = (uint8_t)*text;
	size_t length = c >= 0xf0 ? 4 : c >= 0xe0 ? 3 : 2;

	if (c < 0x80)
		return 1;
	if (c < 0xc0 || c > 0xf4 || length > left)
		return 0;
	c &= 0x7fu >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		c = c << 6 | (text[i] & 0x3f);
	}
	*code = c;
	return c < least[length] || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff) ? 0 : length;
}

/* The length of the character at @text, or 0 if its first byte must be escaped. */
static size_t printable(const char *text, size_t left)
{
	uint32_t c;
	size_t length = decode(text, left, &c);

	if ((c < 0x20 && c != '\t') || (c >= 0x7f && c < 0xa0))
		return 0;
	/* One noncharacter makes journalctl show the whole entry as "blob data". */
	return (c >= 0xfdd0 && c <= 0xfdef) || (c & 0xfffe) == 0xfffe ? 0 : length;
}

static char *put_hex(char *out, const char *prefix, uint8_t byte)
{
	static const char hex[] = "0123456789abcdef";

	out = stpcpy(out, prefix);
	*out++ = hex[byte >> 4];
	*out++ = hex[byte & 15];
	return out;
}

/* These two write the character at *@text, and step past it. */
static char *put_plain(char *out, const char **text, size_t left)
{
	size_t length = printable(*text, left);

	if (!length)
		return put_hex(out, "\\x", *(*text)++);
	while (length--)
		*out++ = *(*text)++;
	return out;
}

static char *put_json(char *out, const char **text, size_t left)
{
	static const char letters[] = { ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
					['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\' };
	uint32_t c;
	size_t length = decode(*text, left, &c);

	if (!length)
		return put_hex(out, "\\\\x", *(*text)++);
	if (c < sizeof(letters) && letters[c]) {
		++*text;
		return mempcpy(out, (char[]){ '\\', letters[c] }, 2);
	}
	if (c < 0x20)
		return put_hex(out, "\\u00", *(*text)++);
	while (length--)
		*out++ = *(*text)++;
	return out;
}

/* Copies eight bytes at a time while none of them needs a look. */
static inline __attribute__((always_inline)) char *escape(char *out, const char *text,
							  size_t length, bool json)
{
	for (const char *end = text + length; text < end;) {
		uint64_t word = 0;

		if (end - text >= 8)
			memcpy(&word, text, 8);
		if (is_plain(word) && !(json && (has_byte(word, '"') || has_byte(word, '\\')))) {
			out = mempcpy(out, &word, 8);
			text += 8;
		} else if (*text >= ' ' && *text < 0x7f && *text != '"' && *text != '\\') {
			*out++ = *text++;
		} else {
			out = (json ? put_json : put_plain)(out, &text, end - text);
		}
	}
	return out;
}

char *gpf_escape(char *out, const char *text, size_t length)
{
	return escape(out, text, length, false);
}

char *gpf_escape_json(char *out, const char *text, size_t length)
{
	return escape(out, text, length, true);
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
