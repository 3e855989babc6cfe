// SPDX-License-Identifier: MIT
/* Checks a record against its struct gpf_seal, where it lies in the ring. */
#include <string.h>

#include "base/seal.h"
#include "reader/reader.h"

/* How a sealed record starts. */
struct start {
	struct gpf_record header;
	struct gpf_seal seal;
	__u64 calls; /* only in a recorder */
};
_Static_assert(sizeof(struct start) == GPF_RECORDER_HEADER, "that is a recorder's header");

/* Returns the record's bytes, or 0 if they are not within its @slots. */
static uint32_t read_start(const struct gpf_reader *reader, uint64_t pos, uint32_t slots,
			   struct start *start)
{
	size_t least = gpf_reads_recorder(reader) ? sizeof(*start) : offsetof(struct start, calls);
	uint64_t length;

	memcpy(start, gpf_slot_at(reader->records, reader->slots, pos), sizeof(*start));
	length = (uint64_t)start->header.size + start->seal.length;
	if (start->header.size < least || (start->header.size | start->seal.length) % 8 ||
	    length > (uint64_t)slots * GPF_SLOT_SIZE)
		return 0;
	return (uint32_t)length;
}

uint32_t gpf_sealed_length(const struct gpf_reader *reader, uint64_t pos, uint32_t slots)
{
	struct start start;

	return read_start(reader, pos, slots, &start);
}

bool gpf_seal_holds(const struct gpf_reader *reader, uint64_t pos, uint32_t slots)
{
	uint32_t area = reader->slots * GPF_SLOT_SIZE, at = (uint32_t)pos * GPF_SLOT_SIZE;
	const char *data = gpf_slot_at(reader->records, reader->slots, 0);
	struct start start;
	uint32_t sum, first;

	if (!read_start(reader, pos, slots, &start))
		return false;
	sum = (uint32_t)pos + gpf_seal_sum(&start.header, 0, sizeof(start.header));
	if (gpf_reads_recorder(reader))
		sum += gpf_seal_sum(&start.calls, offsetof(struct start, calls),
				    sizeof(start.calls));
	at = (at + start.header.size) % area;
	first = (uint32_t)gpf_clamp(start.seal.length, 0, area - at);
	sum += gpf_seal_sum(data + at, start.header.size, first);
	if (first < start.seal.length)
		sum += gpf_seal_sum(data, start.header.size + first, start.seal.length - first);
	/* What the caller reads next is no older than what was summed. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return sum == start.seal.sum;
}
