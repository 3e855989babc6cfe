// SPDX-License-Identifier: MIT
/* Cubins, fat binaries and PTX, as capture reads them. */
#include <stdlib.h>
#include <string.h>

#include "cuda/capture/capture.h"

static unsigned int limit(void *data, const char *kernel)
{
	(void)data;
	return (unsigned int)strlen(kernel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct gpf_blob image = gpf_blob_copy(data, size), ptx = { 0 };
	size_t cubin = gpf_cubin_size(image.data, size);

	if (cubin > size)
		abort();
	gpf_cubin_prints(image.data, cubin);
	gpf_fatbin_prints(image.data, size, 90, &ptx);
	free(gpf_ptx_capture(ptx.data ? ptx.data : image.data, limit, NULL).data);
	free(ptx.data);
	free(image.data);
	return 0;
}
