// SPDX-License-Identifier: MIT
/* The linker of the writer, whose cubin comes from a driver of any version. */
#include <stdlib.h>

#include "cuda/image/link.h"
#include "cuda/image/sass.h"

#define ADDRESS 0x7f1234567800ull

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	gpf_scoped_cubin cubin = { 0 };
	struct gpf_linked linked;

	if (!gpf_cubin_open(&cubin, (struct gpf_span){ (const char *)data, size }) ||
	    !gpf_link_writer(&linked, &cubin, ADDRESS))
		return 0;
	/* The library has set aside this much before it links. */
	if (linked.code.size > size + GPF_CODE_OVERRUN)
		abort();
	for (int i = 0; i < GPF_ENTRIES; i++)
		if (linked.entries[i] % GPF_CODE_ALIGN ||
		    linked.entries[i] - ADDRESS >= linked.code.size - GPF_CODE_OVERRUN)
			abort();
	gpf_bytes_free(&linked.code);
	return 0;
}
