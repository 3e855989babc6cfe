// SPDX-License-Identifier: MIT
/* Checks a record against its struct gpf_seal, where it lies in the ring. */
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "reader/reader.h"

static inline uint32_t mixed(const char *from, uint32_t at)
{
	uint64_t product;
	uint32_t word;

	memcpy(&word, from, sizeof(word));
	word = GPF_SEAL_WORD(word, at);
	product = (uint64_t)word * (word ^ GPF_SEAL_FLIP);
	return (uint32_t)product ^ (uint32_t)(product >> 32);
}

/* Of the @size bytes at @from, which are @at bytes into their record. */
static uint32_t sum_of(const char *from, uint32_t at, uint32_t size)
{
	uint32_t sum = 0, done = 0;

#ifdef __SSE2__
	__m128i keys = _mm_setr_epi32(GPF_SEAL_WORD(0, at), GPF_SEAL_WORD(0, at + 4),
				      GPF_SEAL_WORD(0, at + 8), GPF_SEAL_WORD(0, at + 12));
	__m128i sums = _mm_setzero_si128();

	/* Each multiplication takes every other word. The sums build up in those same places. */
	for (; size - done >= sizeof(keys); done += sizeof(keys)) {
		__m128i words = _mm_add_epi32(_mm_loadu_si128((const __m128i *)(from + done)), keys);
		__m128i flipped = words ^ _mm_set1_epi32((int)GPF_SEAL_FLIP);
		__m128i even = _mm_mul_epu32(words, flipped);
		__m128i odd = _mm_mul_epu32(_mm_srli_epi64(words, 32), _mm_srli_epi64(flipped, 32));

		sums = _mm_add_epi32(sums, even ^ _mm_srli_epi64(even, 32));
		sums = _mm_add_epi32(sums, odd ^ _mm_srli_epi64(odd, 32));
		keys = _mm_add_epi32(keys, _mm_set1_epi32((int)(GPF_SEAL_WORD(0, 16) - GPF_SEAL_WORD(0, 0))));
	}
	sum = (uint32_t)sums[0] + (uint32_t)sums[1];
#endif
	for (; done < size; done += 4)
		sum += mixed(from + done, at + done);
	return sum;
}

bool gpf_seal_holds(const struct gpf_reader *reader, uint64_t pos, uint32_t slots)
{
	const char *data = (const char *)reader->map + GPF_DATA_OFFSET(reader->slots);
	uint32_t area = reader->slots * GPF_SLOT_SIZE, at = (uint32_t)pos * GPF_SLOT_SIZE;
	uint32_t sum, first;
	struct {
		struct gpf_record header;
		struct gpf_seal seal;
	} start;

	memcpy(&start, data + at % area, sizeof(start));
	if (start.header.size < sizeof(start) || (start.header.size | start.seal.length) % 8 ||
	    (uint64_t)start.header.size + start.seal.length > slots * GPF_SLOT_SIZE)
		return false;
	sum = (uint32_t)pos + sum_of((const char *)&start.header, 0, sizeof(start.header));
	at = (at + start.header.size) % area;
	first = (uint32_t)gpf_clamp(start.seal.length, 0, area - at);
	sum += sum_of(data + at, start.header.size, first);
	if (first < start.seal.length)
		sum += sum_of(data, start.header.size + first, start.seal.length - first);
	/* What the caller reads next is no older than what was summed. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return sum == start.seal.sum;
}
