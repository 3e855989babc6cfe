// SPDX-License-Identifier: MIT
/*
 * Usage: loader PTX BLOCKS THREADS LOG
 * Runs a freestanding program's start(FILE *log) on the first NVIDIA GPU.
 */
#include <cuda.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <gpuprintf.h>
#include <gpuprintf_rpc.h>

static void check(CUresult result, const char *what)
{
	const char *text = "unknown error";

	if (!result)
		return;
	cuGetErrorString(result, &text);
	errx(1, "%s: %s", what, text);
}

#define CHECK(call) check(call, #call)

static struct gpuprintf_rpc *start_server(CUdevice device, CUmodule module)
{
	char name[64];
	struct gpuprintf_rpc_config config = {
		.ports = 64, .lanes = 32, .api = GPF_API_CUDA, .gpu = device, .name = name
	};
	struct gpuprintf_rpc_client client;
	struct gpuprintf_rpc *rpc;
	CUdeviceptr address;

	CHECK(cuDeviceGetName(name, sizeof(name), device));
	CHECK(cuMemHostAlloc(&config.memory, gpuprintf_rpc_size(config.ports, config.lanes),
			     CU_MEMHOSTALLOC_DEVICEMAP));
	CHECK(cuMemHostGetDevicePointer(&address, config.memory, 0));
	config.address = address;
	rpc = gpuprintf_rpc_new(&config, &client);
	if (!rpc)
		err(1, "cannot start the server");
	CHECK(cuModuleGetGlobal(&address, NULL, module, "gpuprintf_rpc_client"));
	CHECK(cuMemcpyHtoD(address, &client, sizeof(client)));
	return rpc;
}

int main(int argc, char **argv)
{
	CUresult result = CUDA_ERROR_NOT_READY;
	struct gpuprintf_rpc *rpc;
	CUfunction start;
	CUcontext context;
	CUdevice device;
	CUmodule module;
	FILE *log;

	if (argc != 5)
		errx(2, "usage: loader PTX BLOCKS THREADS LOG");
	log = fopen(argv[4], "w");
	if (!log)
		err(1, "%s", argv[4]);

	gpuprintf_cuda_init(NULL);
	CHECK(cuInit(0));
	CHECK(cuDeviceGet(&device, 0));
	CHECK(cuDevicePrimaryCtxRetain(&context, device));
	CHECK(cuCtxSetCurrent(context));
	CHECK(cuModuleLoad(&module, argv[1]));
	CHECK(cuModuleGetFunction(&start, module, "start"));
	rpc = start_server(device, module);

	CHECK(cuLaunchKernel(start, strtoul(argv[2], NULL, 10), 1, 1, strtoul(argv[3], NULL, 10), 1,
			     1, 0, NULL, (void *[]){ &log }, NULL));
	while (result == CUDA_ERROR_NOT_READY) {
		int served = gpuprintf_rpc_serve(rpc);

		if (served < 0)
			exit(1);
		if (!served)
			result = cuStreamQuery(NULL);
	}
	gpuprintf_rpc_free(rpc);
	check(result, "the kernel failed");
	if (fclose(log))
		err(1, "%s", argv[4]);
	return 0;
}
