// SPDX-License-Identifier: MIT
/* Linked with the driver, as a program or as a library, and uses it from a constructor. */
#include <stdio.h>

#include "front/driver.h"

__attribute__((constructor)) static void use_driver(void)
{
	cuFromTheFuture();
	printf("launch %d\n", LAUNCH(cuLaunchKernel));
}

int main(void)
{
	return 0;
}
