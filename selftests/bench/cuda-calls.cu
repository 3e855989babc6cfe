// SPDX-License-Identifier: MIT
/*
 * Usage: cuda-calls-KIND SHAPE 0|1
 * Calls of many shapes, for cuda_bench.sh. 0 prints the lines from the GPU, and to stderr the us
 * of one warp's call and the ms of a flood and of ten. 1 prints the same lines from the host.
 * Built with -DNATIVE it uses CUDA's printf.
 */
#include <algorithm>

#include "../cuda/scenario.h"

#if defined(NATIVE) || !defined(__CUDA_ARCH__)
#define PRINT printf
#else
#define PRINT gpuprintf
#endif
#ifndef NATIVE
#include <gpuprintf.h>
#endif

#define FLOOD 16384
#define RUNS 3
#define SHAPE(name) static __host__ __device__ __forceinline__ void name(int i, int step)
#define D8 " %d %d %d %d %d %d %d %d"
#define X8(x) x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7
#define X32(x) X8(x), X8(x + 8), X8(x + 16), X8(x + 24)

SHAPE(text)
{
	PRINT("reached\n");
}

SHAPE(floats)
{
	PRINT("%d %e %g\n", i, i * 0.375f, step * 1048576.5f);
}

SHAPE(doubles)
{
	PRINT("%d %ld %e %g %f\n", i, step * 5000000000l, i * 0.375, step * 0.125, i * 0.5);
}

SHAPE(strings)
{
	PRINT("%d %s of %s\n", i, step % 2 ? "forward" : "backward", "the attention layer");
}

SHAPE(args16)
{
	PRINT(D8 D8 "\n", X8(i), X8(step));
}

SHAPE(args32)
{
	PRINT(D8 D8 D8 D8 "\n", X32(i + step));
}

/* CUDA's printf takes only 32. */
SHAPE(args64)
{
	PRINT(D8 D8 D8 D8 D8 D8 D8 D8 "\n", X32(i), X32(step));
}

SHAPE(one_lane)
{
	if (i % 32 == 0)
		PRINT("thread %d step %d value %f\n", i, step, i * 0.5f);
}

SHAPE(some_lanes)
{
	if (i * 2654435761u >> 9 & 1)
		PRINT("thread %d step %d value %f\n", i, step, i * 0.5f);
}

SHAPE(three_ways)
{
	if (i % 3 == 0)
		PRINT("first %d\n", i);
	else if (i % 3 == 1)
		PRINT("second %d %f\n", i, step * 0.5f);
	else
		PRINT("third %d %d %d\n", i, step, -i);
}

template <void Call(int, int)> static __global__ void kernel(int steps)
{
	for (int step = 0; step < steps; step++)
		Call(blockIdx.x * blockDim.x + threadIdx.x, step);
}

static bool on_host;

/* The least ms that the GPU takes. */
template <void Call(int, int)> static float run(int threads, int steps)
{
	float least = 1e9, ms;
	cudaEvent_t start, end;

	for (int i = 0; on_host && i < RUNS * threads * steps; i++)
		Call(i % threads, i / threads % steps);
	for (int i = 0; !on_host && i < RUNS; i++) {
		CHECK(cudaEventCreate(&start));
		CHECK(cudaEventCreate(&end));
		CHECK(cudaEventRecord(start));
		kernel<Call><<<(threads + 255) / 256, std::min(threads, 256)>>>(steps);
		CHECK(cudaEventRecord(end));
		CHECK(cudaDeviceSynchronize());
		CHECK(cudaEventElapsedTime(&ms, start, end));
		least = std::min(least, ms);
	}
	return least;
}

template <void Call(int, int)> static void measure(long expect)
{
	on_host = expect;
#ifdef NATIVE
	if (!on_host)
		CHECK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 2ull << 30));
#endif
	float warp = (run<Call>(32, 100) - run<Call>(32, 50)) * 20;
	float flood = run<Call>(FLOOD, 1);

	fprintf(stderr, "%.2f %.3f %.3f\n", warp, flood, run<Call>(10 * FLOOD, 1));
}

#define ROW(name)                      \
	{                              \
#name, measure < name> \
	}

int main(int argc, char **argv)
{
	static const scenario all[] = { ROW(text),	ROW(floats),   ROW(doubles),
					ROW(strings),	ROW(args16),   ROW(args32),
					ROW(args64),	ROW(one_lane), ROW(some_lanes),
					ROW(three_ways) };

	return run_scenario(all, argc, argv);
}
