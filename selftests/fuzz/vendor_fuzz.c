// SPDX-License-Identifier: MIT
/*
 * Input: a stride in words, a 16-bit size, a buffer of that size, and a binary.
 * The seeds are dumps of selftests/vendor/kernels, with their binaries stripped.
 */
#include <stdlib.h>

#include "vendor/vendor.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void gpf_warn(const char *format __attribute__((unused)), ...)
{
}

/* Reads all that a ring's writer would. */
static int read_call(struct gpf_decoder *decoder __attribute__((unused)),
		     const struct gpf_call *call)
{
	static struct gpf_text copy;

	if (call->site.nargs > GPF_MAX_ARGS || call->site.format_length > GPF_MAX_TEXT)
		abort();
	copy.length = 0;
	gpf_text_append(&copy, call->site.format, call->site.format_length);
	for (unsigned int i = 0; i < call->site.nargs; i++)
		gpf_text_append(&copy, call->values[i].data,
				call->types[i] == GPF_ARG_STR ? call->values[i].length :
								GPF_CELL_SIZE(call->types[i]));
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct gpuprintf_buffer buffer = {};
	struct gpuprintf_fault fault = {};
	struct gpf_decoder decoder = { .buffer = &buffer, .fault = &fault, .deliver = read_call };
	struct gpuprintf_binary *binary;

	if (size < 3)
		return 0;
	buffer.stride = (size_t)data[0] * 4;
	buffer.size = data[1] | data[2] << 8;
	if (buffer.size > size - 3 ||
	    gpuprintf_binary_open(data + 3 + buffer.size, size - 3 - buffer.size, &binary, NULL))
		return 0;

	/* A copy, so that reading past its end is caught */
	buffer.data = malloc(buffer.size);
	memcpy(buffer.data, data + 3, buffer.size);
	decoder.binary = binary;
	if (gpf_vendor_decode(&decoder) && (!*fault.message || fault.offset > buffer.size))
		abort();
	gpuprintf_buffer_reset(binary, &buffer, NULL);
	free(buffer.data);
	gpuprintf_binary_close(binary);
	return 0;
}
