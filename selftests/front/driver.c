// SPDX-License-Identifier: MIT
/* Stands in for NVIDIA's libcuda.so.1. It has one GPU, and no cuLaunchKernel_ptsz. */
#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cuda/front/front.h"
#include "front/driver.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

__attribute__((constructor)) static void leave_trace(void)
{
	const char *path = getenv("DRIVER_TRACE");

	if (path)
		close(creat(path, 0644));
}

int cuLaunchKernel(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
		   long k, long l, long m, long n)
{
	const long given[] = { a, b, c, d, e, f, g, h, i, j, k, l, m, n };

	for (long at = 0; at < 14; at++)
		if (given[at] != at + 1)
			return 1;
	return 0;
}

int cuGetProcAddress_v2(const char *name, void **function, int version, long flags, void *status)
{
	(void)version;
	(void)flags;
	(void)status;
	*function = strcmp(name, "cuLaunchKernel") ? NULL : (void *)cuLaunchKernel;
	return 0;
}

void cuFromTheFuture(void)
{
	char path[PATH_MAX];
	Dl_info self;

	if (dladdr((void *)cuFromTheFuture, &self) && realpath(self.dli_fname, path))
		printf("driver %s\n", basename(dirname(path)));
}

/* The rest is what "gpuprintf doctor" calls. */
#define SUCCEEDS(name)    \
	int name(void)    \
	{                 \
		return 0; \
	}

SUCCEEDS(cuInit)
SUCCEEDS(cuDeviceGet)
SUCCEEDS(cuGetErrorString)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuModuleLoadData)
SUCCEEDS(cuModuleGetFunction)
SUCCEEDS(cuCtxSynchronize)

int cuDeviceGetCount(int *count)
{
	*count = 1;
	return 0;
}

int cuDeviceGetName(char *name, int size)
{
	bool behind = dlopen(GPF_FRONT_DRIVER, RTLD_LAZY | RTLD_NOLOAD);

	snprintf(name, (size_t)size, "Stand-in%s", behind ? " behind the front" : "");
	return 0;
}
