// SPDX-License-Identifier: MIT
/*
 * Preloaded in front of the real HIP 6.3, under a name that makes gpuprintf take it for HIP.
 * It has HIP 7's new entry points, and its way of keeping an error until that is asked for.
 * $SHIM_FAIL names a function that fails, $SHIM_KHZ misstates the rate of the GPU's clock, and
 * $SHIM_SLOW holds copies up.
 */
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define FAILS(name) (!strcmp(getenv("SHIM_FAIL") ?: "", #name))
#define PASS(name, ...) keep(FAILS(name) ? hipErrorOutOfMemory : REAL(name)(__VA_ARGS__))

static __thread hipError_t last_error;
static const struct gpf_ring *first_ring;

/* Whoever asks for the loaded HIP by its name gets this. */
void *dlopen(const char *name, int flags)
{
	Dl_info self;

	if (flags & RTLD_NOLOAD && name && strstr(name, "libamdhip64") &&
	    dladdr(&first_ring, &self))
		name = self.dli_fname;
	return REAL(dlopen)(name, flags);
}

static hipError_t keep(hipError_t error)
{
	last_error = error ?: last_error;
	return error;
}

hipError_t hipPeekAtLastError(void)
{
	return last_error;
}

hipError_t hipGetLastError(void)
{
	return __atomic_exchange_n(&last_error, hipSuccess, __ATOMIC_RELAXED);
}

/* clang-format off */
#define WRAP(name, parameters, ...) hipError_t name parameters { return PASS(name, __VA_ARGS__); }
WRAP(hipEventCreateWithFlags, (hipEvent_t *event, unsigned int flags), event, flags)
WRAP(hipGetSymbolAddress, (void **address, const void *symbol), address, symbol)
WRAP(hipHostGetDevicePointer, (void **address, void *host, unsigned int flags), address, host, flags)
WRAP(hipHostMalloc, (void **address, size_t size, unsigned int flags), address, size, flags)
WRAP(hipMalloc, (void **address, size_t size), address, size)
WRAP(hipModuleGetGlobal, (hipDeviceptr_t *address, size_t *size, hipModule_t module, const char *name),
     address, size, module, name)
WRAP(hipSetDevice, (int device), device)
WRAP(hipStreamCreateWithPriority, (hipStream_t *stream, unsigned int flags, int priority),
     stream, flags, priority)
WRAP(hipStreamWriteValue64, (hipStream_t stream, void *word, uint64_t value, unsigned int flags),
     stream, word, value, flags)
/* clang-format on */

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
	hipError_t error = PASS(hipDeviceGetAttribute, value, attribute, device);
	const char *khz = getenv("SHIM_KHZ");

	if (khz && attribute == hipDeviceAttributeWallClockRate)
		*value = (int)strtol(khz, NULL, 10);
	return error;
}

static void dawdle(void *unused)
{
	(void)unused;
	usleep(300000);
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, const void *from, size_t size, hipStream_t stream)
{
	if (getenv("SHIM_SLOW"))
		hipLaunchHostFunc(stream, dawdle, NULL);
	return PASS(hipMemcpyHtoDAsync, to, from, size, stream);
}

hipError_t hipHostRegister(void *host, size_t size, unsigned int flags)
{
	first_ring = first_ring ?: host;
	return PASS(hipHostRegister, host, size, flags);
}

int shim_ring_is_busy(void);
int shim_ring_is_busy(void)
{
	return gpf_acquire(&first_ring->busy) != 0;
}

hipError_t hipModuleLoadFatBinary(hipModule_t *module, const void *image)
{
	return PASS(hipModuleLoadData, module, image);
}

/* As in HIP 7, its code is loaded when a kernel is first asked for. */
struct library {
	const void *image;
	const char *path;
	hipModule_t module;
};

static hipError_t new_library(hipLibrary_t *handle, struct library value)
{
	static struct library libraries[8], *next = libraries;

	*next = value;
	*handle = (hipLibrary_t)next++;
	return hipSuccess;
}

#define UNUSED __attribute__((unused))
#define OPTIONS                                                          \
	UNUSED hipJitOption **a, UNUSED void **b, UNUSED unsigned int c, \
		UNUSED hipLibraryOption **d, UNUSED void **e, UNUSED unsigned int f

hipError_t hipLibraryLoadData(hipLibrary_t *library, const void *image, OPTIONS)
{
	return new_library(library, (struct library){ .image = image });
}

hipError_t hipLibraryLoadFromFile(hipLibrary_t *library, const char *path, OPTIONS)
{
	return new_library(library, (struct library){ .path = path });
}

hipError_t hipLibraryGetKernel(hipKernel_t *kernel, hipLibrary_t handle, const char *name)
{
	struct library *library = (struct library *)handle;

	if (!library->module &&
	    (library->path ? PASS(hipModuleLoad, &library->module, library->path) :
			     PASS(hipModuleLoadData, &library->module, library->image)))
		return last_error;
	return PASS(hipModuleGetFunction, (hipFunction_t *)kernel, library->module, name);
}

/* What is in no loaded object is taken for a module's function. */
hipError_t hipLaunchKernel(const void *function, dim3 grid, dim3 block, void **args, size_t shared,
			   hipStream_t stream)
{
	if (dladdr(function, &(Dl_info){ 0 }))
		return PASS(hipLaunchKernel, function, grid, block, args, shared, stream);
	return PASS(hipModuleLaunchKernel, (hipFunction_t)function, grid.x, grid.y, grid.z, block.x,
		    block.y, block.z, shared, stream, args, NULL);
}

hipError_t hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG *config, hipFunction_t function,
				void **args, void **extra)
{
	return PASS(hipModuleLaunchKernel, function, config->gridDimX, config->gridDimY,
		    config->gridDimZ, config->blockDimX, config->blockDimY, config->blockDimZ,
		    config->sharedMemBytes, config->hStream, args, extra);
}

hipError_t hipGetDriverEntryPoint(const char *name, void **function,
				  UNUSED unsigned long long flags,
				  UNUSED hipDriverEntryPointQueryResult *result)
{
	*function = dlsym(RTLD_NEXT, name);
	return keep(*function ? hipSuccess : hipErrorInvalidValue);
}
