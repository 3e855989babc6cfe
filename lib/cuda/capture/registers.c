// SPDX-License-Identifier: MIT
/* How many registers a captured kernel may take, and still launch wherever the native one does. */
#include <stdlib.h>

#include "cuda/capture/capture.h"

#define BLOCK_REGISTERS 65536u
#define MAX_REGISTERS 255u

void *gpf_native_open(const void *image, void *const *jit_options)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	void *library;

	if (!cu || cu->LibraryLoadData(&library, image, jit_options[0], jit_options[1],
				       (unsigned int)(uintptr_t)jit_options[2], NULL, NULL, 0))
		return NULL;
	return library;
}

void gpf_native_close(void *native)
{
	if (native)
		gpf_cuda_driver()->LibraryUnload(native);
}

static unsigned int kernel_limit(const struct gpf_cuda_driver *cu, void *kernel)
{
	int device, threads;

	if ((cu->CtxGetDevice(&device) && cu->DeviceGet(&device, 0)) ||
	    cu->KernelGetAttribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel,
				   device) ||
	    threads < 1)
		return 0;
	/* Registers are given out eight at a time. */
	return (unsigned int)gpf_clamp(BLOCK_REGISTERS / (unsigned int)threads & ~7u, 0,
				       MAX_REGISTERS);
}

static unsigned int tightest_limit(const struct gpf_cuda_driver *cu, void *native)
{
	int (*count_kernels)(unsigned int *count, void *library) =
		gpf_hook_sibling(cu->LibraryUnload, "cuLibraryGetKernelCount");
	int (*list_kernels)(void **kernels, unsigned int count, void *library) =
		gpf_hook_sibling(cu->LibraryUnload, "cuLibraryEnumerateKernels");
	unsigned int count, limit = 0;
	void **kernels;

	if (!count_kernels || !list_kernels || count_kernels(&count, native) || !count)
		return 0;
	kernels = calloc(count, sizeof(*kernels));
	if (kernels && !list_kernels(kernels, count, native))
		for (limit = MAX_REGISTERS; count--;)
			limit = (unsigned int)gpf_clamp(kernel_limit(cu, kernels[count]), 0, limit);
	free(kernels);
	return limit;
}

unsigned int gpf_native_limit(void *native, const char *name)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	void *kernel;

	if (!native)
		return 0;
	if (!name)
		return tightest_limit(cu, native);
	return cu->LibraryGetKernel(&kernel, native, name) ? 0 : kernel_limit(cu, kernel);
}
