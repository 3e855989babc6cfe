/* SPDX-License-Identifier: MIT */
/* Hashes for tables in memory, a word at a time. Their high bits are the good ones. */
#ifndef GPF_BASE_MIX_H
#define GPF_BASE_MIX_H

#include <stdint.h>
#include <string.h>

static inline uint64_t gpf_mix(uint64_t hash, uint64_t word)
{
	return ((hash << 23 | hash >> 41) ^ word) * 0x9e3779b97f4a7c15ull;
}

static inline uint64_t gpf_mix_bytes(uint64_t hash, const void *bytes, size_t length)
{
	const unsigned char *text = bytes;
	uint64_t word = 0;

	hash = gpf_mix(hash, length);
	for (size_t at = 0; length < 8 && at < length; at++)
		word = word << 8 | text[at];
	for (size_t at = 0; at + 8 < length; at += 8) {
		memcpy(&word, text + at, 8);
		hash = gpf_mix(hash, word);
	}
	if (length >= 8)
		memcpy(&word, text + length - 8, 8);
	return gpf_mix(hash, word);
}

#endif
