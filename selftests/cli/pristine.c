// SPDX-License-Identifier: MIT
/* Prints what C and POSIX leave a program at its start: no errno, and no dlerror(). */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

int main(void)
{
	int error = errno;

	printf("%d %s\n", error, dlerror() ?: "none");
	return 0;
}
