// SPDX-License-Identifier: MIT
/* Usage: program SCENARIO [FILE] */
#include <dlfcn.h>
#include <hip/hip_runtime.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <gpuprintf.h>

#include "expect.h"

extern "C" void launch_other(long number);
extern "C" int shim_ring_is_busy(void) __attribute__((weak));

static const char *file;

/* A kernel cannot read the host's strings. */
struct word {
	char text[8];
};

__global__ void say(word what, long times)
{
	for (long i = 0; i < times; i++)
		gpuprintf("%s %u %ld\n", what.text, blockIdx.x * blockDim.x + threadIdx.x, i);
}

/* Only a wait delivers this at once. */
__global__ void begin_line()
{
	gpuprintf("begun");
}

static __global__ void hold(const volatile int *released)
{
	gpuprintf("holding\n");
	while (!*released)
		__builtin_amdgcn_s_sleep(127);
}

/* The arguments of say(), for launches that take them by address. */
struct saying {
	word what;
	long times = 1;
	void *args[2] = { &what, &times };
};

static hipStream_t new_stream(unsigned int flags = hipStreamDefault)
{
	hipStream_t stream;

	CALL(hipStreamCreateWithFlags(&stream, flags));
	return stream;
}

static void wait_and_mark(void)
{
	CALL(hipDeviceSynchronize());
	mark("-");
}

static void hello(void)
{
	printf("before\n");
	say<<<1, 1>>>({ "hello" }, 1);
	CALL(hipGetLastError());
	launch_other(2);
	wait_and_mark();
}

static void devices(void)
{
	hipStream_t first = new_stream();
	int device;

	CALL(hipSetDevice(1));
	say<<<2, 100, 0, first>>>({ "sim0" }, 20);
	say<<<2, 100>>>({ "sim1" }, 20);
	CALL(hipGetDevice(&device));
	EXPECT(device == 1);
	CALL(hipDeviceSynchronize());
	CALL(hipStreamSynchronize(first));
}

static void waits(void)
{
	hipStream_t stream = new_stream();
	saying own = { { "own" } };
	hipEvent_t event;

	say<<<1, 1, 0, stream>>>({ "stream" }, 1);
	CALL(hipStreamSynchronize(stream));
	mark("-");
	say<<<1, 1, 0, stream>>>({ "query" }, 1);
	while (hipStreamQuery(stream) == hipErrorNotReady)
		usleep(100);
	mark("-");
	say<<<1, 1, 0, stream>>>({ "event" }, 1);
	CALL(hipEventCreate(&event));
	CALL(hipEventRecord(event, stream));
	CALL(hipEventSynchronize(event));
	mark("-");
	CALL(hipLaunchKernel_spt((void *)say, 1, 1, own.args, 0, NULL));
	CALL(hipStreamSynchronize(hipStreamPerThread));
	mark("-");
}

static int *new_flag(void)
{
	int *flag;

	CALL(hipHostMalloc(&flag, sizeof(*flag), hipHostMallocPortable));
	*flag = 0;
	return flag;
}

/* Returns once the kernels have ended, with no call that would deliver their lines. */
static void wait_unseen(int *flag)
{
	*flag = 0;
	CALL(hipStreamWriteValue32(NULL, flag, 1, 0));
	while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE))
		;
}

/* Not all of these wait for the kernel. */
static void copies(void)
{
	int *flag = new_flag(), *from, *to, host;

	CALL(hipMalloc(&from, sizeof(host)));
	CALL(hipMalloc(&to, sizeof(host)));
#define AFTER_A_LINE(call) (begin_line<<<1, 1>>>(), wait_unseen(flag), CALL(call), mark("-"))
	AFTER_A_LINE(hipMemcpy(&host, from, sizeof(host), hipMemcpyDeviceToHost));
	AFTER_A_LINE(hipMemcpyDtoD(to, from, sizeof(host)));
	AFTER_A_LINE(hipMemcpyPeer(to, 0, from, 0, sizeof(host)));
	AFTER_A_LINE(hipFree(to));
	AFTER_A_LINE(hipHostFree(flag));
}

/* Lets a held kernel go once the file exists. The first ring must be busy until then, only. */
static void release(int *released)
{
	while (access(file, F_OK))
		usleep(1000);
	usleep(100000);
	EXPECT(shim_ring_is_busy());
	__atomic_store_n(released, 1, __ATOMIC_RELEASE);
	for (int i = 0; shim_ring_is_busy(); i++) {
		EXPECT(i < 30000);
		usleep(1000);
	}
}

static void live(void)
{
	hipStream_t beside = new_stream(hipStreamNonBlocking);
	int *released = new_flag();
	void *args[] = { &released };

	CALL(hipLaunchKernel_spt((void *)hold, 1, 1, args, 0, NULL));
	say<<<1, 1, 0, beside>>>({ "beside" }, 1);
	CALL(hipStreamSynchronize(beside));
	release(released);
	say<<<1, 4>>>({ "woken" }, 1);
}

/* Another launch comes between this one's parts, as when an argument makes one. */
static void by_pointer(void)
{
	int *released = new_flag();
	saying inner = { { "inner" } };

	CALL(hipConfigureCall(1, 1, 0, new_stream(hipStreamNonBlocking)));
	CALL(hipSetupArgument(&released, sizeof(released), 0));
	CALL(hipConfigureCall(1, 1, 0, NULL));
	CALL(hipSetupArgument(&inner, sizeof(inner.what) + sizeof(inner.times), 0));
	CALL(hipLaunchByPtr((void *)say));
	CALL(hipLaunchByPtr((void *)hold));
	release(released);
}

static void many(void)
{
	saying sayings[] = { { { "sim0" } }, { { "sim1" } } };
	hipLaunchParams params[2];

	for (int i = 0; i < 2; i++) {
		CALL(hipSetDevice(i));
		params[i] = { (void *)say, 1, 1, sayings[i].args, 0, new_stream() };
	}
	CALL(hipExtLaunchMultiKernelMultiDevice(params, 2, 0));
	mark("-");
}

/* The file is a module that does not print. */
static void functions(void)
{
	saying alias = { { "alias" } };
	hipFunction_t own, silent;
	hipModule_t module;

	CALL(hipModuleLoad(&module, file));
	CALL(hipModuleGetFunction(&silent, module, "other"));
	CALL(hipGetFuncBySymbol(&own, (void *)say));
	CALL(hipModuleLaunchKernel(own, 1, 1, 1, 1, 1, 1, 0, NULL, alias.args, NULL));
	for (int i = 0; i < 5; i++)
		CALL(hipModuleLaunchKernel(silent, 1, 1, 1, 1, 1, 1, 0, NULL, alias.args, NULL));
	wait_and_mark();
}

static void refused(void)
{
	say<<<1, 2000>>>({ "never" }, 1);
	mark(hipGetErrorName(hipGetLastError()));
}

/* An error is waiting to be asked for, while the library sets up. The file is a library to load. */
static void pending(void)
{
	EXPECT(!file || dlopen(file, RTLD_NOW));
	EXPECT(hipSetDevice(99));
	say<<<1, 1>>>({ "pending" }, 1);
	CALL(hipDeviceSynchronize());
	mark(hipGetErrorName(hipPeekAtLastError()));
	mark(hipGetErrorName(hipGetLastError()));
	mark(hipGetErrorName(hipGetLastError()));
}

static hipGraphExec_t instantiate(hipGraph_t graph)
{
	hipGraphExec_t ready;

	CALL(hipGraphInstantiate(&ready, graph, NULL, NULL, 0));
	return ready;
}

static void graph(void)
{
	hipStream_t captured = new_stream(), beside = new_stream();
	hipGraphExec_t ready;
	hipGraph_t graph;

	CALL(hipStreamBeginCapture(captured, hipStreamCaptureModeGlobal));
	say<<<1, 1, 0, captured>>>({ "graph" }, 1);
	if (file)
		say<<<1, 1, 0, beside>>>({ "beside" }, 1);
	CALL(hipStreamEndCapture(captured, &graph));
	CALL(hipDeviceSynchronize());
	ready = instantiate(graph);
	for (int i = 0; i < 2; i++)
		CALL(hipGraphLaunch(ready, captured));
	CALL(hipDeviceSynchronize());
}

/* Launched on device 0, with a node that was captured on device 1. */
static void joined(void)
{
	hipStream_t first = new_stream(), second;
	hipEvent_t forked, ended;
	hipGraph_t graph;

	CALL(hipEventCreate(&forked));
	CALL(hipSetDevice(1));
	CALL(hipEventCreate(&ended));
	second = new_stream();
	CALL(hipSetDevice(0));
	CALL(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
	say<<<1, 1, 0, first>>>({ "sim0" }, 1);
	CALL(hipEventRecord(forked, first));
	CALL(hipSetDevice(1));
	CALL(hipStreamWaitEvent(second, forked, 0));
	say<<<2, 100, 0, second>>>({ "sim1" }, 20);
	CALL(hipEventRecord(ended, second));
	CALL(hipSetDevice(0));
	CALL(hipStreamWaitEvent(first, ended, 0));
	CALL(hipStreamEndCapture(first, &graph));
	CALL(hipGraphLaunch(instantiate(graph), first));
	CALL(hipStreamSynchronize(first));
	mark("done");
}

/* Launched on device 0, with a node that was added on device 1 and is held. */
static void added(void)
{
	int *released = new_flag();
	void *args[] = { &released };
	hipKernelNodeParams kernel = { 1, NULL, (void *)hold, 1, args, 0 };
	hipGraphNode_t node;
	hipGraph_t graph;

	CALL(hipSetDevice(1));
	/* So that the first ring is this device's. */
	say<<<1, 1>>>({ "first" }, 1);
	CALL(hipDeviceSynchronize());
	CALL(hipGraphCreate(&graph, 0));
	CALL(hipGraphAddKernelNode(&node, graph, NULL, 0, &kernel));
	CALL(hipSetDevice(0));
	CALL(hipGraphLaunch(instantiate(graph), NULL));
	release(released);
}

static void launches(void)
{
	for (int i = 0; i < 3; i++) {
		say<<<1, 1>>>({ "launch" }, 1);
		mark("-");
	}
}

static void plugin(void)
{
	for (long round = 0; round < 2; round++) {
		void *library = dlopen(file, RTLD_NOW);

		EXPECT(library);
		/* The first round leaves its variable unused. */
		if (round)
			((void (*)(long))dlsym(library, "launch_other"))(round);
		CALL(hipDeviceSynchronize());
		dlclose(library);
		say<<<1, 1>>>({ "main" }, 1);
		CALL(hipDeviceSynchronize());
	}
}

/* The first launch of all is the library's. */
static void library(void)
{
	void *library = dlopen(file, RTLD_NOW);

	EXPECT(library);
	((void (*)(long))dlsym(library, "launch_other"))(1);
	wait_and_mark();
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* Prints a line between two readings of the host's clock, in us, which go to stderr. */
static void say_timed(void)
{
	int *flag = new_flag();
	long before = now();

	say<<<1, 1>>>({ "timed" }, 1);
	wait_unseen(flag);
	fprintf(stderr, "%ld %ld\n", before, now());
}

/* By then the reader is stuck, if its output is a pipe that nobody reads. */
static void late(void)
{
	say<<<1, 256>>>({ "flood" }, 16);
	usleep(300000);
	say_timed();
}

/* By then the clock is due to be measured again. */
static void drifted(void)
{
	say<<<1, 1>>>({}, 0);
	CALL(hipDeviceSynchronize());
	usleep(1500000);
	say_timed();
}

#define SCENARIO(name)      \
	{                   \
#name, name \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		SCENARIO(added),   SCENARIO(by_pointer), SCENARIO(copies),   SCENARIO(devices),
		SCENARIO(drifted), SCENARIO(functions),	 SCENARIO(graph),    SCENARIO(hello),
		SCENARIO(joined),  SCENARIO(late),	 SCENARIO(launches), SCENARIO(library),
		SCENARIO(live),	   SCENARIO(many),	 SCENARIO(pending),  SCENARIO(plugin),
		SCENARIO(refused), SCENARIO(waits),
	};

	file = argc > 2 ? argv[2] : NULL;
	for (const auto &scenario : scenarios) {
		if (argc > 1 && !strcmp(argv[1], scenario.name)) {
			scenario.run();
			return 0;
		}
	}
	errx(2, "no such scenario");
}
