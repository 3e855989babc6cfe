// SPDX-License-Identifier: MIT
/* See seal.h. */
#include <string.h>

#include <gpuprintf/record.h>

#include "base/seal.h"

typedef uint32_t words __attribute__((vector_size(32)));
/* In place of memcpy(), on which gcc 8 crashes with -g. */
typedef words stored_words __attribute__((aligned(1), may_alias));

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

uint32_t gpf_seal_sum(const void *from, uint32_t at, uint32_t size)
{
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		return sum_widely(from, at, size);
#endif
	return sum_up(from, at, size);
}
