// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdio.h>

/* There is no library here to supply a writer. */
#define GPUPRINTF_INLINE 1
#include <gpuprintf.h>

#include "bridge/bridge.h"

#define CHECK(call)                                                          \
	do {                                                                 \
		cudaError_t error = (call);                                  \
		if (error != cudaSuccess)                                    \
			errx(1, "%s: %s", #call, cudaGetErrorString(error)); \
	} while (0)

/* The ring is the guest's, so this file does the library's part itself. */
extern "C" void gpuprintf_cuda_init(const void *)
{
}

static __device__ unsigned int dropped;

static __global__ void greet()
{
	if (gpuprintf(BRIDGE_FORMAT, threadIdx.x, blockIdx.x, "gpu"))
		atomicAdd(&dropped, 1);
}

int write_on_gpu(struct gpf_writer *writer)
{
	void *ring = (void *)writer->ring, *state;
	cudaDeviceProp device;
	unsigned int lost;

	CHECK(cudaGetDeviceProperties(&device, 0));
	printf("GPU: %s\n", device.name);
	CHECK(cudaHostRegister(ring, GPF_MAP_SIZE(writer->slots), cudaHostRegisterMapped));
	CHECK(cudaHostGetDevicePointer((void **)&writer->ring, ring, 0));
	CHECK(cudaMalloc(&state, sizeof(*writer)));
	CHECK(cudaMemcpy(state, writer, sizeof(*writer), cudaMemcpyHostToDevice));
	CHECK(cudaMemcpyToSymbol(GPF_WRITER, &state, sizeof(state)));

	greet<<<BRIDGE_BLOCKS, BRIDGE_THREADS>>>();
	CHECK(cudaGetLastError());
	CHECK(cudaMemcpy(writer, state, sizeof(*writer), cudaMemcpyDeviceToHost));
	CHECK(cudaMemcpyFromSymbol(&lost, dropped, sizeof(lost)));
	return lost ? -1 : 0;
}
