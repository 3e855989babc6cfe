// SPDX-License-Identifier: MIT
/* One thread exits. With more, the second aborts instead. */
#include "program.h"

void _Exit(int status);
void abort(void);

static void program(int i, FILE *log)
{
	int last = gpf_block_size(0) > 1;

	(void)log;
	if (i != last)
		return;
	printf("last words of %d\n", i);
	if (last)
		abort();
	_Exit(42);
}
