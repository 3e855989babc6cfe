// SPDX-License-Identifier: MIT
/* Becomes the program that its arguments name. */
#include <unistd.h>

int main(int argc, char **argv)
{
	return argc < 2 || execv(argv[1], argv + 1);
}
