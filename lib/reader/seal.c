// SPDX-License-Identifier: MIT
/* Checks a record against its struct gpf_seal, where it lies in the ring. */
#include <string.h>

#include "reader/reader.h"

typedef uint32_t words __attribute__((vector_size(32)));
/* In place of memcpy(), on which gcc 8 crashes with -g. */
typedef words stored_words __attribute__((aligned(1), may_alias));

/* Of the @size bytes at @from, which are @at bytes into their record. */
__attribute__((always_inline)) static inline uint32_t sum_up(const char *from, uint32_t at,
							     uint32_t size)
{
	words sums = { 0 }, places = (words){ 0, 4, 8, 12, 16, 20, 24, 28 } + at;
	uint32_t sum = 0, done = 0;

	for (; size - done >= sizeof(words); done += sizeof(words)) {
		words some = *(const stored_words *)(from + done);

		GPF_SEAL_MIX(some, places);
		sums += some;
		places += (uint32_t)sizeof(words);
	}
	for (; done < size; done += 4) {
		uint32_t one;

		memcpy(&one, from + done, sizeof(one));
		GPF_SEAL_MIX(one, at + done);
		sum += one;
	}
	for (size_t i = 0; i < sizeof(words) / 4; i++)
		sum += sums[i];
	return sum;
}

#ifdef __x86_64__
/* Plain x86-64 cannot multiply a vector of words. */
__attribute__((target("avx2"))) static uint32_t sum_widely(const char *from, uint32_t at,
							   uint32_t size)
{
	return sum_up(from, at, size);
}
#endif

static uint32_t sum_of(const char *from, uint32_t at, uint32_t size)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		return sum_widely(from, at, size);
#endif
	return sum_up(from, at, size);
}

bool gpf_seal_holds(const struct gpf_reader *reader, uint64_t pos, uint32_t slots)
{
	const char *data = (const char *)reader->records + GPF_DATA_OFFSET(reader->slots);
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
