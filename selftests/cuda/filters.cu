// SPDX-License-Identifier: MIT
/* Kernels for filter_test.sh. It is built with printf, and with each form of gpuprintf(). */
#include <assert.h>

#include "scenario.h"

#ifdef NATIVE
#define PRINT printf
#define RESULT(count) (count)
#else
#include <gpuprintf.h>
#define PRINT gpuprintf
#define RESULT(count) 0
#endif

#define BLOCK 128

static __device__ int bad_results;

static __device__ __noinline__ void say(const char *who)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;

	/* A muted call returns what it would otherwise. */
	if (PRINT("overflow %d %f\n", i, 0.5f) != RESULT(2) || PRINT("fine %d\n", i) != RESULT(1) ||
	    PRINT("%.8s says %d\n", who, i) != RESULT(2))
		atomicAdd(&bad_results, 1);
}

namespace net
{
template <class T, int N> __global__ void forward(void)
{
	say("forward");
}

__global__ void backward(void)
{
	say("backward");
}
} // namespace net

static void launch_both(long threads, cudaStream_t stream)
{
	net::forward<float, 2><<<threads / BLOCK, BLOCK, 0, stream>>>();
	net::backward<<<threads / BLOCK, BLOCK, 0, stream>>>();
}

static void finish(void)
{
	int bad;

	CHECK(cudaMemcpyFromSymbol(&bad, bad_results, sizeof(bad)));
	if (bad)
		printf("%d wrong results\n", bad);
}

/* Twice, so that the second launches find the verdicts of the first. */
static void both(long threads)
{
	launch_both(threads, 0);
	launch_both(threads, 0);
	finish();
}

/* Launches one graph under each filter that stdin has on a line. */
static void graph(long threads)
{
	char filter[256];
	cudaGraphExec_t exec;
	cudaStream_t stream;
	cudaGraph_t graph;

	CHECK(cudaStreamCreate(&stream));
	CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	launch_both(threads, stream);
	CHECK(cudaStreamEndCapture(stream, &graph));
	CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
	do {
		CHECK(cudaGraphLaunch(exec, stream));
		CHECK(cudaStreamSynchronize(stream));
	} while (fgets(filter, sizeof(filter), stdin) && !setenv("TERMS", filter, 1) &&
		 !system("gpuprintf filter $PPID \"$TERMS\" >/dev/null"));
	finish();
}

static __global__ void make_formats(void)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	char format[] = "made 00000\n";

	for (int digit = 9, rest = i; rest; rest /= 10)
		format[digit--] = '0' + rest % 10;
	PRINT(format, 0);
}

static void made(long threads)
{
	make_formats<<<threads / BLOCK, BLOCK>>>();
	finish();
}

static __global__ void clock_kernel(const volatile int *stop)
{
	for (unsigned long long start = device_ns(); !*stop && device_ns() - start < SPIN_LIMIT;) {
		PRINT("tick\n");
		PRINT("tock\n");
		for (unsigned long long now = device_ns(); device_ns() - now < 500000;)
			;
	}
}

/* The lanes of one warp print the same line 32 times over. */
static void ticks(long)
{
	volatile int *stop = shared_flags();

	clock_kernel<<<1, 32>>>(stop);
	await_release();
	*stop = 1;
	finish();
}

static __global__ void fails(int zero)
{
	PRINT("before\n");
	assert(zero == 1);
}

static void asserts(long)
{
	fails<<<1, 1>>>(0);
	cudaDeviceSynchronize();
}

int main(int argc, char **argv)
{
	static const scenario all[] = {
		{ "both", both },   { "graph", graph },	    { "made", made },
		{ "ticks", ticks }, { "asserts", asserts },
	};

	return run_scenario(all, argc, argv);
}
