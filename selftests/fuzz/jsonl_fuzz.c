// SPDX-License-Identifier: MIT
/* A JSON file. It must read the same whole as in pieces, and each line's arguments must decode. */
#include <assert.h>
#include <stdlib.h>

#include "base/mix.h"
#include "base/util.h"
#include "jsonl/jsonl.h"

/* NOLINTNEXTLINE(misc-no-recursion) */
static uint64_t hash_values(uint64_t hash, struct gpf_values values, bool in_vector)
{
	struct gpf_value value;

	while (gpf_values_next(&values, &value)) {
		assert(value.type != GPF_VALUE_VECTOR || !in_vector);
		if (value.type == GPF_VALUE_VECTOR)
			hash = hash_values(hash, value.vector, true);
		else if (value.type == GPF_VALUE_STRING)
			hash = gpf_mix_bytes(hash, value.string.data, value.string.size);
		else if (value.type != GPF_VALUE_NULL)
			hash = gpf_mix(hash, value.large);
	}
	return hash;
}

static uint64_t hash_line(uint64_t hash, const struct gpf_jsonl_line *line)
{
	gpf_scoped char *strings = malloc(line->args.size + GPF_JSONL_SLACK);

	assert(!line->message.data[line->message.size]);
	assert(line->origin.lane < GPF_MAX_LANES && line->origin.level <= GPF_LEVEL_DEBUG);
	hash = gpf_mix_bytes(hash, line->message.data, line->message.size);
	hash = gpf_mix_bytes(hash, line->origin.kernel, strlen(line->origin.kernel));
	hash = gpf_mix_bytes(hash, line->last, sizeof(line->last));
	return hash_values(gpf_mix(hash, line->origin.time), gpf_values_begin(line->args, strings),
			   false);
}

static uint64_t hash_file(const char *data, size_t size, size_t step)
{
	struct gpf_jsonl_reader reader = { 0 };
	enum gpf_jsonl_status status;
	struct gpf_jsonl_line line;
	uint64_t hash = 0;

	while ((status = gpf_jsonl_next(&reader, &line)) != GPF_JSONL_END) {
		size_t length = gpf_clamp(step, 0, size);

		if (status == GPF_JSONL_MORE) {
			assert(!reader.ended);
			gpf_jsonl_feed(&reader, data, length);
			reader.ended = !size;
			data += length;
			size -= length;
			continue;
		}
		hash = gpf_mix(gpf_mix(hash, status), reader.number);
		if (status == GPF_JSONL_LINE)
			hash = hash_line(hash, &line);
		else
			assert(*reader.error.reason);
	}
	gpf_jsonl_clear(&reader);
	return hash;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	/* A reader's buffers have room to spare, which would hide a step past their ends. */
	gpf_scoped char *strings = malloc(size + GPF_JSONL_SLACK);
	struct gpf_jsonl_error error;
	struct gpf_jsonl_line line;

	if (gpf_jsonl_parse(data, size, strings, &line, &error))
		hash_line(0, &line);
	assert(hash_file(data, size, size) == hash_file(data, size, 1 + size % 7));
	return 0;
}
