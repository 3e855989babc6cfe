// SPDX-License-Identifier: MIT
/* The output functions that LLVM's libc has and our <stdio.h> lacks. */
#include "program.h"

static void program(int i, FILE *log)
{
	/* Not from 0, which is where the empty lines are sorted. */
	int id = 100 + i, length = 4, failures = 0;
	char text[200] = { '0' + id / 100, '0' + id / 10 % 10, '0' + id % 10, ' ' };

	while (length < 5 + i * 7 % 190)
		text[length++] = 'a' + i % 26;
	failures += puts(text) < 0;
	text[length++] = '\n';
	failures += fputs(text, stderr) < 0;
	failures += fputs(text, i % 3 ? log : stdout) < 0;
	text[3] = '\0';
	failures += fwrite(text, 1, length, stdout) != (size_t)length;
	failures += fwrite(text, length, 1, log) != 1;
	failures += putchar('\n') < 0;
	if (i % 32 == 0)
		failures += !!fflush(stdout) + !!fflush(stderr) + !!fflush(log) + !!fflush(NULL);
	printf("%d had %d failures\n", id, failures);
}
