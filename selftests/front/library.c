// SPDX-License-Identifier: MIT
/* Stands in for libgpuprintf: says what it is asked for, and announces each launch. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "cuda/front/front.h"
#include "front/driver.h"

static void *real_launch, *real_lookup;

static int launch(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
		  long k, long l, long m, long n)
{
	__typeof__(&cuLaunchKernel) real = __atomic_load_n(&real_launch, __ATOMIC_ACQUIRE);

	puts("hooked");
	return real(a, b, c, d, e, f, g, h, i, j, k, l, m, n);
}

static int look_up(const char *name, void **function, int version, long flags, void *status)
{
	int error = ((__typeof__(&cuGetProcAddress_v2))real_lookup)(name, function, version, flags,
								    status);

	*function = gpf_cuda_front(name, *function);
	return error;
}

void *gpf_cuda_front(const char *name, void *real)
{
	if (getenv("LIBRARY_TRACE"))
		printf("bound %s\n", name);
	/* Neither is the program's to see. */
	(void)dlsym(RTLD_DEFAULT, "the library's own mistake");
	errno = EXDEV;
	if (!strcmp(name, "cuLaunchKernel")) {
		__atomic_store_n(&real_launch, real, __ATOMIC_RELEASE);
		return (void *)launch;
	}
	if (!strcmp(name, "cuGetProcAddress_v2")) {
		real_lookup = real;
		return (void *)look_up;
	}
	return real;
}
