/* SPDX-License-Identifier: MIT */
/*
 * A door is the place where an API lets us into a program that does not link the library: CUDA's
 * front library, OpenCL's layer or ROCr's tool. Each asks here before it loads or changes anything.
 */
#ifndef GPF_BASE_DOOR_H
#define GPF_BASE_DOOR_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/util.h"

/* 0 opts a program out. "gpuprintf run" sets it to 1, and "gpuprintf enable" leaves it unset. */
#define GPF_CAPTURE_VARIABLE "GPUPRINTF_CAPTURE"

/* A word that is not known opts out too, as its author may be keeping lines out of the journal. */
static inline bool gpf_opted_out(void)
{
	static const char *const words[] = { "", "1", "yes", "on", "true" };
	const char *value = getenv(GPF_CAPTURE_VARIABLE) ?: "", *space = " \t\r\n";

	value += strspn(value, space);
	for (size_t i = 0; i < GPF_ARRAY_SIZE(words); i++) {
		size_t length = strlen(words[i]);

		if (!strncasecmp(value, words[i], length) &&
		    !value[length + strspn(value + length, space)])
			return false;
	}
	return true;
}

/* A set-user-ID program, or one with file capabilities, is left alone. */
static inline bool gpf_may_capture(void)
{
	return !getauxval(AT_SECURE) && !gpf_opted_out();
}

#endif
