// SPDX-License-Identifier: MIT
/*
 * Usage: rewrite FILE ARCH
 * Does what capture does with an image, with no driver. It prints the PTX that
 * would be loaded, or "machine code", or "silent".
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/capture/capture.h"

static unsigned int limit(void *data, const char *kernel)
{
	(void)data;
	return strstr(kernel, "crowded") ? 64 : 0;
}

int main(int argc, char **argv)
{
	struct gpf_blob image = gpf_read_file(argc == 3 ? argv[1] : NULL), ptx = { 0 }, captured;
	size_t size;
	bool prints;

	if (!image.data)
		return 2;
	size = gpf_cubin_size(image.data, image.size);
	if (size) {
		prints = gpf_cubin_prints(image.data, size);
		if (prints)
			ptx = gpf_twin_find(image.data, size, NULL);
	} else if (gpf_is_fatbin(image.data)) {
		prints = gpf_fatbin_prints(image.data, image.size, (unsigned int)atoi(argv[2]),
					   &ptx);
	} else {
		ptx = gpf_blob_copy(image.data, image.size);
		prints = gpf_ptx_prints(image.data);
	}
	captured = gpf_ptx_capture(ptx.data ? ptx.data : "", limit, NULL);
	puts(captured.data ? captured.data : prints ? "machine code" : "silent");
	free(captured.data);
	free(ptx.data);
	free(image.data);
	return 0;
}
