// SPDX-License-Identifier: MIT
#include "log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "budget.h"

static __attribute__((format(printf, 1, 0))) int say(const char *format, va_list args)
{
	int error = errno;
	char text[512];

	vsnprintf(text, sizeof(text), format, args);
	fprintf(stderr, "gpuprintfd: %s\n", text);
	return -error;
}

int gpfd_log(const char *format, ...)
{
	va_list args;
	int r;

	va_start(args, format);
	r = say(format, args);
	va_end(args);
	return r;
}

int gpfd_log_limited(const char *format, ...)
{
	static struct gpfd_bucket messages = { .size = 30, .rate = 1 };
	va_list args;
	int r;

	if (gpfd_bucket_level(&messages, gpfd_now()) < 1)
		return -errno;
	messages.used++;
	va_start(args, format);
	r = say(format, args);
	va_end(args);
	return r;
}
