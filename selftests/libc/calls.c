// SPDX-License-Identifier: MIT
/* printf and its relatives. */
#include <stdarg.h>

#include "program.h"

/* Some calls are wrong on purpose. */
#pragma GCC diagnostic ignored "-Wformat"

#ifdef GPUPRINTF_LIBC_STDIO_H
#define TAKEN int
#define BARE_SIZE 4
#else
/* LLVM's client needs a list to start at a multiple of 8 on nvptx64, and each string to end. */
#define TAKEN long
#define BARE_SIZE 5
#endif

/* Hands on a list from which an argument has been taken. */
static int relay(FILE *stream, const char *format, ...)
{
	va_list list;
	int count;

	va_start(list, format);
	(void)va_arg(list, TAKEN);
	count = stream ? vfprintf(stream, format, list) : vprintf(format, list);
	va_end(list);
	return count;
}

static void program(int i, FILE *log)
{
	int (*volatile by_address)(const char *, ...) = printf;
	const char *volatile null = NULL;
	char format[] = "%d made %?d %s\n";
	char text[200], bare[BARE_SIZE] = { 'b', 'a', 'r', 'e' };
	int count = 0;

	for (int at = 0; at < 200; at++)
		text[at] = at < i * 7 % 200 ? 'a' + (i + at) % 26 : 0;
	format[9] = '1' + i % 5;

	printf("%d plain\n", i);
	printf("%d %f %d %ld %c %p %e %hhu %zx %%\n", i, i * 0.5f, -i, i * 5000000000L,
	       'a' + i % 26, (void *)(i * 4096ul), 1e100 / (i + 1), i, (size_t)i << 32);
	count += printf(format, i, i, text);
	count += printf("%d [%s] [%s] [%.*s] [%-*.3s]\n", i, null, text, i % 5, bare, i % 9, bare);
	count += fprintf(stderr, "%d %g to stderr\n", i, i / 3.0);
	count += fprintf(log, "%d [%s] %.2f [%s] [%.4s] %lu\n", i, null, i / 7.0, text, bare,
			 ~0ul - i);
	count += fprintf(i % 3 ? log : stdout, "%d to either\n", i);
	if (i % 4 == 1)
		count += fprintf(log, format, i, count, "divergent");
	count += relay(NULL, "%d %f %s\n", (TAKEN)0, i, i * 0.25, "vprintf");
	count += relay(log, "%d %f %s\n", (TAKEN)0, i, i * 0.25, "vfprintf");
	count += by_address("%d %s %a\n", i, "by address", i * 1.5);
	count += fprintf(log, "%s", "");
	printf("%d wrote %d\n", i, count);
}
