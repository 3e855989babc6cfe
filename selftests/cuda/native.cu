// SPDX-License-Identifier: MIT
/* A program that knows nothing of gpuprintf. */
#include <cassert>
#include <cstdio>
#include <initializer_list>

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

static __global__ void guarded(float *data)
{
	if (data[threadIdx.x] < 0)
		printf("negative at %d\n", threadIdx.x);
	data[threadIdx.x]++;
}

/* Its double constants, and its division, are what a compiler keeps apart. */
static __device__ __noinline__ double refine(double x, long long by)
{
	if (x < 0)
		printf("negative: %f\n", x);
	return sin(x) * 1.2345678912345 + (long long)x / by;
}

static __global__ void calling(double *data, long long by)
{
	data[threadIdx.x] = refine(data[threadIdx.x], by) + refine(data[0], by + 1);
}

static void attributes(long)
{
	for (const void *kernel : { (const void *)guarded, (const void *)calling,
				    (const void *)crowded, (const void *)assorted }) {
		cudaFuncAttributes own;
		int blocks;

		CHECK(cudaFuncGetAttributes(&own, kernel));
		CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 256, 0));
		printf("%d registers, %zu of stack, %d threads, %d blocks\n", own.numRegs,
		       own.localSizeBytes, own.maxThreadsPerBlock, blocks);
	}
}

static __device__ char device_text[3000];

/* Lanes that part ways, with strings of every length and a format made at run time. */
static __host__ __device__ void vary(int i, const char *long_text)
{
	char format[] = "%d made ? %s\n";

	format[8] = (char)('a' + i % 5);
	if (i % 3 == 0)
		printf("%d %s|%.*s|%8.3s|%lld\n", i, long_text + i * 7 % 2999, i % 9, "abcdefghij",
		       "xyz!", i * 10000000000ll);
	else if (i % 3 == 1)
		printf(format, i, i % 2 ? "odd" : "even");
	else
		printf("%d %d %f %d %d %f %d %d %f %d %d %f %c %d %f %d %d %f %d %d\n", i, 1, 2.0,
		       3, 4, 5.0, 6, 7, 8.0, 9, 10, 11.0, 'c', 13, 14.0, 15, 16, 17.0, 18, -i);
}

static __global__ void varied(void)
{
	/* Again, when the formats are known. */
	for (int round = 0; round < 3; round++)
		vary(blockIdx.x * blockDim.x + threadIdx.x, device_text);
}

/* With n, the host prints the same: CUDA's own printf cannot. */
static void strings(long n)
{
	char text[sizeof(device_text)] = "";

	for (size_t i = 0; i < sizeof(text) - 1; i++)
		text[i] = (char)('A' + i % 26);
	for (int i = 0; n && i < 3 * 9 * 77; i++)
		vary(i / 3, text);
	if (n)
		return;
	CHECK(cudaMemcpyToSymbol(device_text, text, sizeof(text)));
	varied<<<9, 77>>>();
	CHECK(cudaDeviceSynchronize());
}

/* The driver gives it just the stack that it needs. */
static __global__ void deep(int n)
{
	volatile int kept[1000];

	for (int i = 0; i < 1000; i++)
		kept[i] = i + n;
	printf("%s %d\n", "deep", kept[threadIdx.x]);
	for (int i = 0; i < 1000; i++)
		assert(kept[i] == i + n);
}

static void stack(long)
{
	deep<<<1, 40>>>(3);
	CHECK(cudaDeviceSynchronize());
}

static __device__ __noinline__ void shared_line(int which)
{
	printf("kernel %d\n", which);
}

template <int Which> __global__ void named(float *)
{
	shared_line(Which);
}

/* Each line says which kernel it is from: on two streams at once, and then in a graph. */
static void names(long n)
{
	cudaStream_t streams[2];
	cudaGraphExec_t ready;
	cudaGraph_t graph;

	for (cudaStream_t &stream : streams)
		CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
	for (int i = 0; i < n; i++) {
		named<1><<<4, 32, 0, streams[0]>>>(NULL);
		named<2><<<4, 32, 0, streams[1]>>>(NULL);
	}
	CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
	named<3><<<1, 1, 0, streams[0]>>>(NULL);
	named<1><<<1, 1, 0, streams[0]>>>(NULL);
	CHECK(cudaStreamEndCapture(streams[0], &graph));
	CHECK(cudaGraphInstantiate(&ready, graph));
	CHECK(cudaGraphLaunch(ready, streams[0]));
	CHECK(cudaDeviceSynchronize());
}

static void print_status(void)
{
	fprintf(stderr, "%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

static __global__ void checked(unsigned int limit)
{
	assert(threadIdx.x % 100 < limit);
}

static void fail_assert(long)
{
	checked<<<2, 64>>>(62);
	print_status();
}

__global__ void harmless(int *)
{
}

__global__ void store_at(int *address)
{
	*address = 1;
}

static void fault(long)
{
	harmless<<<1, 1>>>(NULL);
	CHECK(cudaDeviceSynchronize());
	store_at<<<1, 1>>>((int *)16);
	print_status();
	print_status();
}

/* With n, it ends with a reset. */
static void unseen_fault(long n)
{
	store_at<<<1, 1>>>((int *)16);
	usleep(2000000);
	if (n)
		cudaDeviceReset();
}

static __device__ int arrived;

static __global__ void give_up(void)
{
	if (threadIdx.x % 32)
		return;
	atomicAdd(&arrived, 1);
	spin_until(&arrived, 64);
	printf("warp %d gives up\n", blockIdx.x * 8 + threadIdx.x / 32);
	__trap();
}

static void traps(long)
{
	give_up<<<8, 256>>>();
	print_status();
}

/* One warp group gives away all the registers that it can. */
static __global__ void __launch_bounds__(384, 1) specialised(void)
{
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
	if (threadIdx.x < 128) {
		asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
		printf("%s %d\n", "producer", threadIdx.x);
	} else {
		asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
		printf("consumer %d\n", threadIdx.x);
	}
#endif
}

static void few_registers(long)
{
	specialised<<<1, 384>>>();
	CHECK(cudaDeviceSynchronize());
}

int main(int argc, char **argv)
{
	static const scenario all[] = {
		{ "flood", flood },
		{ "text", text },
		{ "mismatch", mismatch },
		{ "registers", registers },
		{ "attributes", attributes },
		{ "strings", strings },
		{ "stack", stack },
		{ "names", names },
		{ "assert", fail_assert },
		{ "fault", fault },
		{ "unseen_fault", unseen_fault },
		{ "traps", traps },
		{ "few_registers", few_registers },
	};

	return run_scenario(all, argc, argv);
}
