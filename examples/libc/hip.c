// SPDX-License-Identifier: MIT
/* The loader's calls to an AMD GPU. */
#include <err.h>
#include <errno.h>

#include <hip/hip_runtime_api.h>
#include <hsa/hsa.h>

#include <gpuprintf.h>

#include "gpu.h"

static hipModule_t loaded;

static void check(hipError_t result, const char *what)
{
	if (result)
		errx(1, "%s: %s", what, hipGetErrorString(result));
}

#define CHECK(call) check(call, #call)

static size_t find(void *module, const char *name, uint64_t *address)
{
	void *pointer;
	size_t size;

	if (hipModuleGetGlobal(&pointer, &size, module, name))
		return 0;
	*address = (uintptr_t)pointer;
	return size;
}

/* Not hipMemcpy(): HIP knows only the variables that it was asked for, and LLVM 19's is hidden. */
static int copy_out(void *module, void *to, uint64_t from, size_t size)
{
	(void)module;
	return hsa_memory_copy(to, (void *)(uintptr_t)from, size) ? -EIO : 0;
}

static int copy_in(void *module, uint64_t to, const void *from, size_t size)
{
	(void)module;
	return hsa_memory_copy((void *)(uintptr_t)to, from, size) ? -EIO : 0;
}

void gpu_load(const char *path, struct gpuprintf_rpc_config *config,
	      struct gpuprintf_rpc_module *module)
{
	static char name[64];
	void *address;
	int lanes;

	gpuprintf_hip_init(NULL);
	/* For calls through a pointer, whose needs the compiler cannot see. HIP's 1 KiB is too little. */
	CHECK(hipDeviceSetLimit(hipLimitStackSize, 8192));
	CHECK(hipModuleLoad(&loaded, path));
	*module = (struct gpuprintf_rpc_module){ find, copy_out, copy_in, loaded };

	CHECK(hipDeviceGetName(name, sizeof(name), 0));
	CHECK(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
	config->api = GPF_API_HIP;
	config->name = name;
	config->lanes = lanes;
	CHECK(hipHostMalloc(&config->memory, gpuprintf_rpc_size(config->ports, config->lanes),
			    hipHostMallocMapped | hipHostMallocCoherent));
	CHECK(hipHostGetDevicePointer(&address, config->memory, 0));
	config->address = (uintptr_t)address;
}

void gpu_launch(const char *kernel, unsigned int blocks, unsigned int threads, void **args)
{
	hipFunction_t function;

	CHECK(hipModuleGetFunction(&function, loaded, kernel));
	CHECK(hipModuleLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, NULL, args, NULL));
}

bool gpu_is_running(void)
{
	hipError_t result = hipStreamQuery(NULL);

	if (result == hipErrorNotReady)
		return true;
	check(result, "the kernel failed");
	return false;
}
