// SPDX-License-Identifier: MIT
/* Calls that take every lane the same way: the same format, and strings of one length. */
#include "program.h"

static void program(int i, FILE *log)
{
	int count = printf("%d has %f and %s\n", i, i * 0.5, i % 2 ? "this" : "that");

	fprintf(stderr, "%d to stderr\n", i);
	fprintf(log, "%d wrote %d\n", i, count);
}
