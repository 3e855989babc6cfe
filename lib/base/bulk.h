/* SPDX-License-Identifier: MIT */
#ifndef GPF_BASE_BULK_H
#define GPF_BASE_BULK_H

#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

/* For the one stream to which a command with one thread writes many lines. Call it first. */
static inline void gpf_buffer_output(FILE *out)
{
	static char buffer[64u << 10];

	__fsetlocking(out, FSETLOCKING_BYCALLER);
	if (!isatty(fileno(out)))
		setvbuf(out, buffer, _IOFBF, sizeof(buffer));
}

#endif
