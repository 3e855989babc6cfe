// SPDX-License-Identifier: MIT
/* Makes the calls that HIP's runtime makes for a line, with no GPU. client.c loads it. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void print_line(int number);
void log_line(void);
int hipEventQuery(void *event);

/* Stands for a thread of the program that runs between two pieces. */
void (*meanwhile)(void);

__attribute__((noinline, format(printf, 1, 0))) static void piece(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vfprintf(stdout, format, args);
	va_end(args);
}

void print_line(int number)
{
	char conversion[4];

	piece("%.*s", 5, "line %d of %s\n");
	piece(strcpy(conversion, "%d"), number);
	if (meanwhile)
		meanwhile();
	piece("%.*s", 4, " of %s\n");
	piece(strcpy(conversion, "%s"), "a kernel");
	piece("%s", "\n");
}

void log_line(void)
{
	puts("the runtime's own");
}

/* Buffered text is printed within a call of the program's. */
int hipEventQuery(void *event)
{
	if (event)
		print_line(0);
	return 0;
}
