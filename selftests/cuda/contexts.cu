// SPDX-License-Identifier: MIT
/* The scenarios of gpu_test.sh in which work overlaps, or spans contexts. */
#include <unistd.h>

#include <cuda.h>

#include <gpuprintf.h>

#include "scenario.h"

#define DRIVER(name, ...) CHECK((cudaError_t)((decltype(&name))entry(#name))(__VA_ARGS__))

static void *entry(const char *name)
{
	void *function;

	CHECK(cudaGetDriverEntryPointByVersion(name, &function, CUDA_VERSION, 0));
	return function;
}

static __global__ void say(int n)
{
	gpuprintf("device %d\n", n);
}

/* Prints after the readers would have been parked, had they not known of it; then waits. */
static __global__ void say_late(const volatile int *flags)
{
	for (unsigned long long start = device_ns(); device_ns() - start < 300000000;)
		;
	gpuprintf("late\n");
	spin_until(flags, 1);
}

static void release_when_told(volatile int *flags)
{
	await_release();
	flags[0] = 1;
}

static __global__ void halves(volatile int *flags)
{
	gpuprintf("one ");
	flags[1] = 1;
	spin_until(flags, 1);
	gpuprintf("line\n");
}

/* A wait for one kernel, while the next on its stream is in mid-line. */
static void mid_line(long)
{
	volatile int *flags = shared_flags();
	cudaEvent_t event;

	CHECK(cudaEventCreate(&event));
	say<<<1, 1>>>(1);
	CHECK(cudaEventRecord(event));
	halves<<<1, 1>>>(flags);
	while (!flags[1])
		;
	CHECK(cudaEventSynchronize(event));
	flags[0] = 1;
	CHECK(cudaDeviceSynchronize());
}

static __global__ void answer(volatile int *flags)
{
	gpuprintf("answer\n");
	flags[0] = 1;
}

/* From a module that cannot print. */
extern "C" void resident_start(volatile int *flags, cudaStream_t stream);

/* The first kernel that prints is one that a running kernel waits for. */
static void resident(long)
{
	volatile int *flags = shared_flags();
	cudaFuncAttributes attributes;
	cudaStream_t first, second;

	CHECK(cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
	CHECK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
	/* Loading it beforehand is what CUDA asks of such programs. */
	CHECK(cudaFuncGetAttributes(&attributes, answer));
	resident_start(flags, first);
	answer<<<1, 1, 0, second>>>(flags);
	CHECK(cudaDeviceSynchronize());
	printf("answered in time: %d\n", flags[1]);
}

/* No kernel that prints has run, so CUDA lets its FIFO be changed. */
static void late_limit(long)
{
	volatile int *flags = shared_flags();
	cudaFuncAttributes attributes;
	size_t size;

	CHECK(cudaFuncGetAttributes(&attributes, answer));
	flags[0] = 1;
	resident_start(flags, 0);
	CHECK(cudaDeviceSynchronize());
	CHECK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 64 << 20));
	CHECK(cudaDeviceGetLimit(&size, cudaLimitPrintfFifoSize));
	answer<<<1, 1>>>(flags);
	CHECK(cudaDeviceSynchronize());
	printf("%zu MiB\n", size >> 20);
}

/* A graph is launched in one context, and prints in another, as on a second GPU. */
static void graph_elsewhere(long)
{
	volatile int *flags = shared_flags();
	cudaStream_t here, there;
	cudaEvent_t fork, join;
	cudaGraphExec_t exec;
	cudaGraph_t graph;
	CUcontext other;

	CHECK(cudaStreamCreate(&here));
	CHECK(cudaEventCreate(&fork));
	DRIVER(cuCtxCreate, &other, NULL, 0, 0);
	CHECK(cudaStreamCreate(&there));
	CHECK(cudaEventCreate(&join));
	CHECK(cudaStreamBeginCapture(here, cudaStreamCaptureModeRelaxed));
	CHECK(cudaEventRecord(fork, here));
	CHECK(cudaStreamWaitEvent(there, fork));
	say_late<<<1, 1, 0, there>>>(flags);
	CHECK(cudaEventRecord(join, there));
	DRIVER(cuCtxPopCurrent, &other);
	CHECK(cudaStreamWaitEvent(here, join));
	CHECK(cudaStreamEndCapture(here, &graph));
	CHECK(cudaGraphInstantiate(&exec, graph, 0));
	CHECK(cudaGraphLaunch(exec, here));
	release_when_told(flags);
	CHECK(cudaStreamSynchronize(here));
	CHECK(cudaGraphExecDestroy(exec));
	CHECK(cudaGraphDestroy(graph));
	CHECK(cudaDeviceReset());
	DRIVER(cuCtxSetCurrent, other);
	say<<<1, 1>>>(1);
	CHECK(cudaDeviceSynchronize());
}

/* Launches in a green context, between two in its primary. */
static void green(long)
{
	volatile int *flags = shared_flags();
	CUdevResourceDesc description;
	CUdevResource all, some;
	unsigned int groups = 1;
	CUgreenCtx context;
	CUstream stream;

	DRIVER(cuDeviceGetDevResource, 0, &all, CU_DEV_RESOURCE_TYPE_SM);
	DRIVER(cuDevSmResourceSplitByCount, &some, &groups, &all, NULL, 0, 8);
	DRIVER(cuDevResourceGenerateDesc, &description, &some, 1);
	DRIVER(cuGreenCtxCreate, &context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
	DRIVER(cuGreenCtxStreamCreate, &stream, context, CU_STREAM_NON_BLOCKING, 0);
	say<<<1, 1>>>(1);
	CHECK(cudaDeviceSynchronize());
	say_late<<<1, 1, 0, stream>>>(flags);
	release_when_told(flags);
	CHECK(cudaStreamSynchronize(stream));
	CHECK(cudaStreamDestroy(stream));
	DRIVER(cuGreenCtxDestroy, context);
	usleep(100000);
	say<<<1, 1>>>(2);
	CHECK(cudaDeviceSynchronize());
}

static void no_wait(long)
{
	for (int i = 0; i < 100; i++) {
		say<<<1, 1>>>(i);
		dprintf(STDOUT_FILENO, "host %d\n", i);
	}
}

int main(int argc, char **argv)
{
	static const scenario all[] = {
		{ "mid_line", mid_line },
		{ "resident", resident },
		{ "graph_elsewhere", graph_elsewhere },
		{ "late_limit", late_limit },
		{ "green", green },
		{ "no_wait", no_wait },
	};

	return run_scenario(all, argc, argv);
}
