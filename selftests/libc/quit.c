// SPDX-License-Identifier: MIT
/* One thread exits, or with two the second aborts. Other blocks wait for the server all the while. */
#include "program.h"

void _Exit(int status);
void abort(void);

static void program(int i, FILE *log)
{
	int last = gpf_block_size(0) > 1;

	while (gpf_block(0))
		fputs("", log);
	if (i != last)
		return;
	printf("last words of %d\n", i);
	if (last)
		abort();
	_Exit(42);
}
