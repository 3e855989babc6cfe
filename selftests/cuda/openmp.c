// SPDX-License-Identifier: MIT
/* OpenMP offload, whose runtime has the driver link its PTX. */
#include <stdio.h>

int main(void)
{
#pragma omp target teams distribute parallel for
	for (int i = 0; i < 100; i++)
		printf("%s %f %d\n", "offloaded", i / 2.0, i);
	return 0;
}
