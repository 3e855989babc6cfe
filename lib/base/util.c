// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>

#include "base/util.h"

void gpf_warn(const char *format, ...)
{
	gpf_keep_errno();
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	/* Not through stderr's FILE, whose lock the program may hold. */
	dprintf(STDERR_FILENO, "gpuprintf: %s\n", text);
}
