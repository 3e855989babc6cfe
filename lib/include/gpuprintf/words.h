/* SPDX-License-Identifier: MIT */
/*
 * The text functions of site.h, 8 bytes at a time, for an arch that has gpf_unbounded(). They read
 * past a text's end, but only within its last aligned word, which cannot fault.
 */
#ifndef GPUPRINTF_WORDS_H
#define GPUPRINTF_WORDS_H

/* The lowest bit that is set lies in the first byte of @word that is 0. */
GPF_FN __u64 gpf_zero_bytes(__u64 word)
{
	return (word - 0x0101010101010101u) & ~word & 0x8080808080808080u;
}

GPF_FN __u32 gpf_text_length(const char *text, __u32 limit)
{
	const gpf_word *word = (const gpf_word *)gpf_unbounded((__u64)text & ~(__u64)7);
	__u32 skew = (__u32)(__u64)text & 7, length = 8 - skew;
	__u64 zeroes;

	if (!limit)
		return 0;
	zeroes = gpf_zero_bytes(*word | ~(~(__u64)0 << 8 * skew));
	GPF_NO_UNROLL
	for (; !zeroes && length < limit; length += 8)
		zeroes = gpf_zero_bytes(*++word);
	length += (zeroes ? (__u32)__builtin_ctzll(zeroes) : 64) / 8 - 8;
	return length < limit ? length : limit;
}

/* The first @count bytes of @text, from 1 to 8, and then zeroes. */
GPF_FN __u64 gpf_text_word(const char *text, __u32 count)
{
	__u32 skew = (__u32)(__u64)text & 7;
	__u32 back = skew + count <= 8 ? skew : 0;

	return gpf_word_at(gpf_unbounded((__u64)text - back)) << 8 * (8 - back - count) >>
	       8 * (8 - count);
}

GPF_FN void gpf_pen_text(struct gpf_pen *pen, const char *text, __u32 length)
{
	GPF_NO_UNROLL
	while (length) {
		__u32 used = pen->at & 7, count = length < 8 - used ? length : 8 - used;

		pen->word |= gpf_text_word(text, count) << 8 * used;
		text += count;
		length -= count;
		if (used + count < 8) {
			pen->at += count;
			break;
		}
		pen->at -= used;
		gpf_pen_word(pen, pen->word);
		pen->word = 0;
	}
}

/* gpf_pen_text() and gpf_pen_pad() in one, for a pen that is at the start of a word. */
GPF_FN void gpf_pen_padded(struct gpf_pen *pen, const char *text, __u32 length)
{
	const char *bytes = (const char *)gpf_unbounded((__u64)text);
	__u32 whole = length & ~7u, i;

	GPF_NO_UNROLL
	for (i = 0; i != whole; i += 8)
		gpf_pen_word(pen, gpf_word_at(bytes + i));
	if (length & 7)
		gpf_pen_word(pen, gpf_text_word(text + whole, length & 7));
}

#endif
