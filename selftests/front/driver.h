/* SPDX-License-Identifier: MIT */
/* The stand-in driver's functions that tests call by name. */
#ifndef GPF_SELFTESTS_FRONT_DRIVER_H
#define GPF_SELFTESTS_FRONT_DRIVER_H

/* Returns 0 if it is given 1 to 14. */
int cuLaunchKernel(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
		   long k, long l, long m, long n);
int cuGetProcAddress_v2(const char *name, void **function, int version, long flags, void *status);
/* No front knows this one. Prints the name of the folder that the driver really is in. */
void cuFromTheFuture(void);

#define LAUNCH(function) \
	((__typeof__(&cuLaunchKernel))(function))(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14)

#endif
