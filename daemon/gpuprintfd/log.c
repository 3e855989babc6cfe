// SPDX-License-Identifier: MIT
#include "log.h"

#include <stdarg.h>
#include <stdio.h>

#include "budget.h"
#include "events.h"

void gpfd_say(bool limited, const char *format, ...)
{
	static struct gpfd_bucket messages = { .size = 30, .rate = 1 };
	char text[512];
	va_list args;

	if (limited && gpfd_bucket_level(&messages, gpfd_now()) < 1)
		return;
	messages.used += limited;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, "gpuprintfd: %s\n", text);
}
