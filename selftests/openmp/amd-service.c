// SPDX-License-Identifier: MIT
/* Prints at exit as the libomptarget of AMD's fork does for a kernel. No package of that is at hand. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void serve(const char *format, ...)
{
	va_list list;

	va_start(list, format);
	vprintf(format, list);
	va_end(list);
}

__attribute__((destructor)) static void print(void)
{
	char *copy = strdup("service %d\n");

	serve(copy, 7);
	serve("own %d\n", 8);
	/* The import that LLVM's server brings. */
	(fwrite_unlocked)(copy, 1, strspn(copy, " "), stdout);
	free(copy);
}
