// SPDX-License-Identifier: MIT
/* Turns the JIT options of a program's load call into compiler flags, and answers with the log. */
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "cuda/jit/jit.h"

enum {
	MAX_REGISTERS = 0,
	WALL_TIME = 2,
	INFO_LOG = 3,
	INFO_LOG_SIZE = 4,
	ERROR_LOG = 5,
	ERROR_LOG_SIZE = 6,
	OPTIMIZATION_LEVEL = 7,
	TARGET_FROM_CONTEXT = 8,
	TARGET = 9,
	FALLBACK_STRATEGY = 10,
	DEBUG_INFO = 11,
	LOG_VERBOSE = 12,
	LINE_INFO = 13,
	CACHE_MODE = 14,
	POSITION_INDEPENDENT = 30,
	MIN_BLOCKS = 31,
	MAX_THREADS = 32,
	OVERRIDE_DIRECTIVES = 33,
	SPLIT_COMPILE = 34,
};

/* Writes the flag, if any, for one option. Returns -1 if it is not known. */
static int write_flag(char *flag, size_t size, int key, unsigned int value)
{
	switch (key) {
	case MAX_REGISTERS:
		return value ? snprintf(flag, size, " --maxrregcount=%u", value) : 0;
	case OPTIMIZATION_LEVEL:
		return snprintf(flag, size, " --opt-level=%u",
				(unsigned int)gpf_clamp(value, 0, 3));
	case DEBUG_INFO:
		return value ? snprintf(flag, size, " --device-debug") : 0;
	case LOG_VERBOSE:
		return value ? snprintf(flag, size, " --verbose") : 0;
	case LINE_INFO:
		return value ? snprintf(flag, size, " --generate-line-info") : 0;
	case CACHE_MODE:
		return value ? snprintf(flag, size, " --def-load-cache=c%c",
					value == 1 ? 'g' : 'a') :
			       0;
	case POSITION_INDEPENDENT:
		return snprintf(flag, size, " --position-independent-code=%s",
				value ? "true" : "false");
	case MIN_BLOCKS:
		return value ? snprintf(flag, size, " --minnctapersm=%u", value) : 0;
	case MAX_THREADS:
		return value ? snprintf(flag, size, " --maxntid=%u", value) : 0;
	case OVERRIDE_DIRECTIVES:
		return value ? snprintf(flag, size, " --override-directive-values") : 0;
	/* These do not change the code. A target other than the GPU's own would not load. */
	case WALL_TIME:
	case INFO_LOG:
	case INFO_LOG_SIZE:
	case ERROR_LOG:
	case ERROR_LOG_SIZE:
	case TARGET_FROM_CONTEXT:
	case TARGET:
	case FALLBACK_STRATEGY:
	case SPLIT_COMPILE:
		return 0;
	default:
		return -1;
	}
}

/* The driver refuses a count without its arrays, later. */
static unsigned int count_of(const struct gpf_jit_options *options)
{
	return options->keys && options->values ? options->count : 0;
}

bool gpf_jit_flags(struct gpf_bytes *flags, const struct gpf_jit_options *options)
{
	for (unsigned int i = 0; i < count_of(options); i++) {
		char flag[64];
		int length = write_flag(flag, sizeof(flag), options->keys[i],
					(unsigned int)(uintptr_t)options->values[i]);

		if (length < 0 || !gpf_bytes_add(flags, flag, (size_t)length))
			return false;
	}
	return true;
}

static void **find(const struct gpf_jit_options *options, int key)
{
	for (unsigned int i = 0; i < count_of(options); i++)
		if (options->keys[i] == key)
			return &options->values[i];
	return NULL;
}

size_t gpf_jit_log_room(const struct gpf_jit_options *options)
{
	void **log = find(options, INFO_LOG), **size = find(options, INFO_LOG_SIZE);

	return log && *log && size ? (unsigned int)(uintptr_t)*size : 0;
}

void gpf_jit_report(const struct gpf_jit_options *options, size_t room, struct gpf_span log)
{
	void **text = find(options, INFO_LOG), **size = find(options, INFO_LOG_SIZE);

	if (!room || !log.size || !text || !size)
		return;
	snprintf(*text, room, "%.*s", (int)log.size, log.data);
	*size = (void *)gpf_clamp(log.size, 0, room - 1);
}
