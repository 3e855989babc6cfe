// SPDX-License-Identifier: MIT
/*
 * A file that may hold dumps of drivers' logs. Every line that comes of it must be good JSON, and
 * the lines must not depend on the pieces in which the file arrives.
 */
#include <assert.h>
#include <stdlib.h>

#include "base/mix.h"
#include "cli/log/dumps.h"
#include "jsonl/jsonl.h"

/* A few bytes can ask for megabytes of text, which is slow but no fault. */
#define MAX_JSON (1u << 20)

int LLVMFuzzerTestOneInput(const char *data, size_t size);

static void check_lines(const struct gpf_text *json)
{
	struct gpf_jsonl_reader reader = { .ended = true };
	enum gpf_jsonl_status status;
	struct gpf_jsonl_line line;

	assert(!gpf_jsonl_feed(&reader, json->data, json->length));
	while ((status = gpf_jsonl_next(&reader, &line)) == GPF_JSONL_LINE)
		assert(!strcmp(line.api.data, "kernel") && line.count);
	assert(status == GPF_JSONL_END);
	gpf_jsonl_clear(&reader);
}

/* Returns a hash of the lines and the problems. */
static uint64_t read_dumps(const char *data, size_t size, size_t piece)
{
	static struct gpf_dumps dumps;
	enum gpf_dumps_status status;
	struct gpf_store store;
	size_t json_bytes = 0;
	uint64_t hash = 0;

	while (json_bytes < MAX_JSON && (status = gpf_dumps_next(&dumps)) != GPF_DUMPS_END) {
		if (status == GPF_DUMPS_MORE) {
			assert(!dumps.scanner.ended);
			piece = gpf_clamp(piece, 0, size);
			gpf_dumpscan_feed(&dumps.scanner, data, piece);
			dumps.scanner.ended = !piece;
			data += piece;
			size -= piece;
		} else if (status == GPF_DUMPS_PROBLEM) {
			assert(*dumps.scanner.problem);
			hash = gpf_mix_bytes(hash, dumps.scanner.problem,
					     strlen(dumps.scanner.problem));
		} else if (dumps.json.length) {
			check_lines(&dumps.json);
			hash = gpf_mix_bytes(hash, dumps.json.data, dumps.json.length);
			json_bytes += dumps.json.length;
		}
	}
	/* Under ASan, a new store for each input would take most of the time. */
	gpf_store_clear(&dumps.store);
	store = dumps.store;
	dumps.store = (struct gpf_store){ 0 };
	gpf_dumps_clear(&dumps);
	dumps.store = store;
	return hash;
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	assert(read_dumps(data, size, size) == read_dumps(data, size, 1 + size % 97));
	return 0;
}
