// SPDX-License-Identifier: MIT
/* The library whose calls are hooked. */
#include "hook/fake.h"

int fakeSum_v2(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k)
{
	return a + b + c + d + e + f + g + h + i + j + 100 * k;
}

int fakeSumOther(void)
{
	return 7;
}
