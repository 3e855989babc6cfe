// SPDX-License-Identifier: MIT
/* Reads saved binaries and SPIR-V, for binary.c. See image.h for the layout. */
#include <string.h>

#include "opencl/image.h"
#include "opencl/source.h"

#define SPIRV_MAGIC 0x07230203
#define SPIRV_HEADER_WORDS 5
#define SPIRV_OP_EXT_INST 12
#define OPENCL_STD_PRINTF 184

bool gpf_cl_read_trailer(const unsigned char *data, size_t size, struct gpf_cl_trailer *trailer)
{
	if (!data || size <= sizeof(*trailer) + 1)
		return false;
	memcpy(trailer, data + size - sizeof(*trailer), sizeof(*trailer));
	return !memcmp(trailer->magic, GPF_CL_MAGIC, sizeof(GPF_CL_MAGIC)) &&
	       trailer->original_size && trailer->original_size < size - sizeof(*trailer) - 1;
}

/* What printf leaves in the binaries of NVIDIA, PoCL, AMD and Intel. */
bool gpf_cl_binary_prints(const unsigned char *data, size_t size)
{
	static const char *const marks[] = { "vprintf", "pocl_printf_format", "amdhsa.printf",
					     " printf_buffer" };

	for (size_t i = 0; i < GPF_ARRAY_SIZE(marks); i++)
		if (memmem(data, size, marks[i], strlen(marks[i])))
			return true;
	return false;
}

bool gpf_cl_spirv_prints(const unsigned char *data, size_t size)
{
	size_t at = SPIRV_HEADER_WORDS * sizeof(uint32_t);
	uint32_t words[5];

	if (size < at || (memcpy(words, data, sizeof(words)), words[0] != SPIRV_MAGIC))
		return false;
	for (; at + sizeof(words) <= size; at += (words[0] >> 16) * sizeof(uint32_t)) {
		memcpy(words, data + at, sizeof(words));
		if (!(words[0] >> 16))
			break;
		if ((words[0] & 0xffff) == SPIRV_OP_EXT_INST && words[4] == OPENCL_STD_PRINTF)
			return true;
	}
	return false;
}
