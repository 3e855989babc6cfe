// SPDX-License-Identifier: MIT
/* A program that knows nothing of gpuprintf. */
#include <cstdio>

#include "scenario.h"

namespace util
{
struct logger {
	__device__ int printf(int n) const
	{
		return n + 1;
	}
};
} // namespace util

static __global__ void lines(void)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;

	printf("thread %d step %d value %f\n", i, 0, i * 0.5f);
}

static void flood(long n)
{
	lines<<<n / 256, 256>>>();
	CHECK(cudaDeviceSynchronize());
}

static __managed__ int managed = 41;
static __constant__ int constant;

static __host__ __device__ void both(const char *side)
{
	std::printf("on the %s\n", side);
}

static __device__ __noinline__ int descend(int depth)
{
	return depth ? descend(depth - 1) + descend(depth / 4) + 1 : printf("bottom\n");
}

static __global__ void assorted(const char *null, int depth)
{
	int count = printf("%d %u %lld %hd %c %5.2f %e %g %#x %s %-6s| %%\n", -1, 2u, 1ll << 40,
			   (short)-3, 'c', 2.5f, 1e100, 0.1, 255, "text", "left");

	::printf("count %d, %s, %*d, %d %d\n", count, null, 4, 7, ++managed, constant);
	printf("no arguments\n");
	printf("%d\n", util::logger().printf(1));
	both("device");
	descend(depth);
}

static void text(long)
{
	int value = 5;

	CHECK(cudaMemcpyToSymbol(constant, &value, sizeof(value)));
	both("host");
	assorted<<<1, 1>>>(NULL, 3);
	CHECK(cudaDeviceSynchronize());
	printf("managed %d, %.1Lf\n", managed, 0.5L);
}

static __global__ void mismatched(void)
{
#pragma nv_diag_suppress 181
	printf("%d\n", 1.5);
}

static void mismatch(long)
{
	mismatched<<<1, 1>>>();
	CHECK(cudaDeviceSynchronize());
}

/* Close to all the registers that a block of 1,024 threads can have. */
static __global__ void crowded(float *data, int n)
{
	float kept[36];

	for (int i = 0; i < 36; i++)
		kept[i] = data[threadIdx.x + i];
	for (int step = 0; step < n; step++) {
		for (int i = 0; i < 36; i++)
			kept[i] = kept[i] * kept[(i + 1) % 36] + 1;
		if (threadIdx.x == 1023)
			printf("step %d\n", step);
	}
	for (int i = 0; i < 36; i++)
		data[threadIdx.x + i] = kept[i];
}

static void registers(long)
{
	float *data;

	CHECK(cudaMalloc(&data, 2048 * sizeof(float)));
	crowded<<<1, 1024>>>(data, 2);
	CHECK(cudaGetLastError());
	CHECK(cudaDeviceSynchronize());
}

int main(int argc, char **argv)
{
	static const scenario all[] = { { "flood", flood },
					{ "text", text },
					{ "mismatch", mismatch },
					{ "registers", registers } };

	return run_scenario(all, argc, argv);
}
