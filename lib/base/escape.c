// SPDX-License-Identifier: MIT
#include "base/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/digits.h"

#define BLOCK 16

typedef int8_t block __attribute__((vector_size(BLOCK)));
typedef uint64_t words __attribute__((vector_size(BLOCK)));

/* Does none of the bytes need a look? Those from 0x80 on are negative. */
GPF_INLINE bool is_plain(block bytes, bool json)
{
	words special =
		(words)((bytes < ' ') | (json ? (bytes == '"') | (bytes == '\\') : bytes == 0x7f));

	return !(special[0] | special[1]);
}

/* Copies the first and the last @size of @length bytes, which are all of them, if they are plain. */
GPF_INLINE bool copy_ends(char *out, const char *text, size_t length, size_t size, bool json)
{
	uint64_t first = 0, last = 0;

	memcpy(&first, text, size);
	memcpy(&last, text + length - size, size);
	if (size < 8) {
		first |= first << 32;
		last |= last << 32;
	}
	if (!is_plain((block)(words){ first, last }, json))
		return false;
	memcpy(out, &first, size);
	memcpy(out + length - size, &last, size);
	return true;
}

GPF_INLINE bool copy_block(char *out, const char *text, bool json)
{
	block bytes;

	memcpy(&bytes, text, BLOCK);
	if (!is_plain(bytes, json))
		return false;
	memcpy(out, &bytes, BLOCK);
	return true;
}

/* Copies all of @text if it is plain, and else some of its plain start. Returns how much. */
GPF_INLINE size_t copy_plain(char *out, const char *text, size_t length, bool json)
{
	size_t done = 0;

	if (length < 8)
		return length >= 4 && copy_ends(out, text, length, 4, json) ? length : 0;
	if (length < BLOCK)
		return copy_ends(out, text, length, 8, json) ? length : 0;
	for (; done + BLOCK < length; done += BLOCK)
		if (!copy_block(out + done, text + done, json))
			return done;
	return copy_block(out + length - BLOCK, text + length - BLOCK, json) ? length : done;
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

/* Takes a block's worth a character at a time, and then tries blocks again. */
__attribute__((noinline)) static char *escape_rest(char *out, const char *text, const char *end,
						   bool json)
{
	while (text < end) {
		const char *stop = end - text > BLOCK ? text + BLOCK : end;
		size_t plain;

		while (text < stop) {
			if (*text >= ' ' && *text < 0x7f && *text != '"' && *text != '\\')
				*out++ = *text++;
			else
				out = (json ? put_json : put_plain)(out, &text, end - text);
		}
		plain = copy_plain(out, text, end - text, json);
		out += plain;
		text += plain;
	}
	return out;
}

GPF_INLINE char *escape(char *out, const char *text, size_t length, bool json)
{
	size_t plain = copy_plain(out, text, length, json);

	return plain == length ? out + length :
				 escape_rest(out + plain, text + plain, text + length, json);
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
