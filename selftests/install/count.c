// SPDX-License-Identifier: MIT
/*
 * Usage: count NAME LINES [FILE]
 * Prints "NAME 1" to "NAME LINES". Given FILE, it goes on slowly until that exists.
 * Tests also compile it against an installation.
 */
#include <stdlib.h>
#include <unistd.h>

#include <gpuprintf.h>

int main(int argc, char **argv)
{
	int lines, i;

	if (argc < 3)
		return 2;
	lines = atoi(argv[2]);
	for (i = 1; i <= lines || (argc > 3 && access(argv[3], F_OK)); i++) {
		if (gpuprintf("%s %d\n", argv[1], i))
			return 1;
		if (i > lines)
			usleep(50000);
	}
	return 0;
}
