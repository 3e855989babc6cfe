// SPDX-License-Identifier: MIT
/*
 * The rows of NEO, Intel's GPU driver for OpenCL and Level Zero. When a kernel has ended, it formats
 * each call into one array, which it gives to fputs(). Only the array's deletion says that the
 * kernel has no more calls. The driver's traces go through other functions.
 */
#include <string.h>

#include "base/util.h"
#include "core/printed.h"
#include "takeover/takeover.h"

/* What this thread is printing a kernel's calls from, and how many threads are. */
static __thread const char *array;
static __thread uint32_t array_api;
static unsigned int printing;

static void take_delete(void *memory);
/* C++'s operator delete[] */
static struct gpf_watch deletion = { .name = "_ZdaPv", .function = take_delete };

static int take_fputs(const struct gpf_takeover *row, const char *text, FILE *stream)
{
	size_t length = strlen(text);

	if (stream != stdout && (stream != stderr || !strstr(text, GPF_INTEL_ASSERT)))
		return fputs(text, stream);
	if (!array)
		__atomic_fetch_add(&printing, 1, __ATOMIC_RELAXED);
	array = text;
	array_api = row->api;
	return gpf_takeover_write(row, GPF_WHOLE_MESSAGE, stream, text, length) == length ? 1 : EOF;
}

/* The driver prints before it lets a wait return, so this is the wait's place too. */
static void take_delete(void *memory)
{
	if (gpf_acquire(&printing) && memory && memory == array) {
		array = NULL;
		gpf_printed_drain(array_api, __atomic_sub_fetch(&printing, 1, __ATOMIC_RELAXED));
	}
	((void (*)(void *))gpf_acquire(&deletion.original))(memory);
}

static int opencl_fputs(const char *text, FILE *stream)
{
	return take_fputs(&gpf_neo_opencl_takeover, text, stream);
}

static int ze_fputs(const char *text, FILE *stream)
{
	return take_fputs(&gpf_neo_ze_takeover, text, stream);
}

static const struct gpf_stand_in opencl_imports[] = { { "fputs", opencl_fputs, false }, { 0 } };
static const struct gpf_stand_in ze_imports[] = { { "fputs", ze_fputs, false }, { 0 } };

#define ROW(library, api, imports)                                        \
	{                                                                 \
		library, api, imports, GPF_INTEL_ASSERT, &deletion, false \
	}

const struct gpf_takeover gpf_neo_opencl_takeover =
	ROW("libigdrcl", GPF_API_OPENCL, opencl_imports);
const struct gpf_takeover gpf_neo_ze_takeover =
	ROW("libze_intel_gpu", GPF_API_LEVEL_ZERO, ze_imports);
/* The drivers of older GPUs are installed alongside. */
const struct gpf_takeover gpf_older_neo_opencl_takeover =
	ROW("libigdrcl_legacy1", GPF_API_OPENCL, opencl_imports);
const struct gpf_takeover gpf_older_neo_ze_takeover =
	ROW("libze_intel_gpu_legacy1", GPF_API_LEVEL_ZERO, ze_imports);
