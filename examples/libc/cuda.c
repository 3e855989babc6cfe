// SPDX-License-Identifier: MIT
/* The loader's calls to an NVIDIA GPU. */
#include <cuda.h>
#include <err.h>
#include <errno.h>

#include <gpuprintf.h>

#include "gpu.h"

static CUmodule loaded;

static void check(CUresult result, const char *what)
{
	const char *text = "unknown error";

	if (!result)
		return;
	cuGetErrorString(result, &text);
	errx(1, "%s: %s", what, text);
}

#define CHECK(call) check(call, #call)

static size_t find(void *module, const char *name, uint64_t *address)
{
	CUdeviceptr pointer;
	size_t size;

	if (cuModuleGetGlobal(&pointer, &size, module, name))
		return 0;
	*address = pointer;
	return size;
}

static int copy_out(void *module, void *to, uint64_t from, size_t size)
{
	(void)module;
	return cuMemcpyDtoH(to, from, size) ? -EIO : 0;
}

static int copy_in(void *module, uint64_t to, const void *from, size_t size)
{
	(void)module;
	return cuMemcpyHtoD(to, from, size) ? -EIO : 0;
}

void gpu_load(const char *path, struct gpuprintf_rpc_config *config,
	      struct gpuprintf_rpc_module *module)
{
	static char name[64];
	CUdeviceptr address;
	CUcontext context;
	CUdevice device;

	gpuprintf_cuda_init(NULL);
	CHECK(cuInit(0));
	CHECK(cuDeviceGet(&device, 0));
	CHECK(cuDevicePrimaryCtxRetain(&context, device));
	CHECK(cuCtxSetCurrent(context));
	CHECK(cuModuleLoad(&loaded, path));
	*module = (struct gpuprintf_rpc_module){ find, copy_out, copy_in, loaded };

	CHECK(cuDeviceGetName(name, sizeof(name), device));
	config->api = GPF_API_CUDA;
	config->name = name;
	config->lanes = 32;
	CHECK(cuMemHostAlloc(&config->memory, gpuprintf_rpc_size(config->ports, config->lanes),
			     CU_MEMHOSTALLOC_DEVICEMAP));
	CHECK(cuMemHostGetDevicePointer(&address, config->memory, 0));
	config->address = address;
}

void gpu_launch(const char *kernel, unsigned int blocks, unsigned int threads, void **args)
{
	CUfunction function;

	CHECK(cuModuleGetFunction(&function, loaded, kernel));
	CHECK(cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, NULL, args, NULL));
}

bool gpu_is_running(void)
{
	CUresult result = cuStreamQuery(NULL);

	if (result == CUDA_ERROR_NOT_READY)
		return true;
	check(result, "the kernel failed");
	return false;
}
