// SPDX-License-Identifier: MIT
/* Journal entries, through unpacking and folding. A "|" ends a field, and a "~" an entry. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "cli/log/unpack.h"

static uint64_t unpacked, folded;
static struct gpf_stage *collapse;

static void check_text(const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		assert(*at == '\t' || (*at >= ' ' && *at != 0x7f && *at <= 0xf4));
		assert(*at != 0xc2 || at[1] >= 0xa0);
	}
}

static void put_unpacked(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	const struct gpf_log_ring *ring = line->ring;
	const char *texts[] = {
		line->text,    line->origin.file, line->loss,	       ring->host,
		ring->command, ring->unit,	  ring->user_unit,     ring->api,
		ring->device,  ring->job,	  line->origin.kernel, line->event
	};
	char shown[GPF_SHORT_KERNEL + 3];

	(void)stage;
	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++)
		check_text(texts[i]);
	assert(gpf_shorten_kernel(shown, line->origin.kernel) <= sizeof(shown));
	unpacked++;
	collapse->put(collapse, line);
}

static void put_folded(struct gpf_stage *stage, const struct gpf_log_line *line)
{
	uint64_t threads = 1;

	(void)stage;
	for (int axis = 0; axis < GPF_AXES; axis++)
		threads *= line->last[axis] - line->origin.axes[axis] + 1ull;
	folded += threads;
}

static void flush(struct gpf_stage *stage)
{
	if (stage->put == put_unpacked)
		collapse->flush(collapse);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	static struct gpf_stage first = { .put = put_unpacked, .flush = flush };
	static struct gpf_stage last = { .put = put_folded, .flush = flush };
	struct gpf_unpacker *unpacker = gpf_unpacker_new(&first);
	size_t start = 0;

	if (!collapse)
		collapse = gpf_collapse_stage(false, gpf_collapse_stage(true, &last));
	for (size_t i = 0; i < size; i++) {
		if (data[i] != '|' && data[i] != '~')
			continue;
		gpf_unpack_field(unpacker, data + start, i - start);
		start = i + 1;
		if (data[i] == '~')
			gpf_unpack_entry(unpacker, 1);
	}
	gpf_unpack_flush(unpacker, false);
	gpf_unpacker_free(unpacker);
	assert(folded == unpacked);
	return 0;
}
