// SPDX-License-Identifier: MIT
/* Usage: program SCENARIO [FILE] */
#include <dlfcn.h>
#include <err.h>
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf.h>
#include <unistd.h>

#define EXPECT(condition) ((condition) ? (void)0 : errx(1, "line %d: %s", __LINE__, #condition))
#define CALL(call) EXPECT((call) == hipSuccess)

extern "C" void launch_other(long number);
extern "C" int fake_hip_busy(void) __attribute__((weak));

static const char *file;
static int released;

__global__ void say(const char *text, long times)
{
	for (long i = 0; i < times; i++)
		gpuprintf("%s %u %ld\n", text, gpf_block(0) * gpf_block_size(0) + gpf_thread(0), i);
}

__global__ void hold(const volatile int *released, long)
{
	gpuprintf("holding\n");
	while (!*released)
		gpf_pause((gpf_writer *)0, 1);
}

/* Past stdio, so that only a flush by the wait itself puts the kernel's lines first. */
static void mark(const char *text)
{
	dprintf(STDOUT_FILENO, "%s\n", text);
}

static hipStream_t new_stream(void)
{
	hipStream_t stream;

	CALL(hipStreamCreate(&stream));
	return stream;
}

static void hello(void)
{
	printf("before\n");
	say<<<1, 1>>>("hello", 1);
	CALL(hipGetLastError());
	launch_other(2);
	CALL(hipDeviceSynchronize());
	mark("after");
}

static void devices(void)
{
	hipStream_t first = new_stream();
	int device;

	CALL(hipSetDevice(1));
	say<<<2, 100, 0, first>>>("fake0", 20);
	say<<<2, 100>>>("fake1", 20);
	CALL(hipGetDevice(&device));
	EXPECT(device == 1);
	CALL(hipDeviceSynchronize());
	CALL(hipStreamSynchronize(first));
}

static void waits(void)
{
	hipStream_t stream = new_stream();
	const char *text = "own";
	long one = 1;
	void *args[] = { &text, &one };
	hipEvent_t event;

	say<<<1, 1, 0, stream>>>("stream", 1);
	CALL(hipStreamSynchronize(stream));
	mark("-");
	say<<<1, 1, 0, stream>>>("query", 1);
	while (hipStreamQuery(stream) == hipErrorNotReady)
		usleep(10);
	mark("-");
	say<<<1, 1, 0, stream>>>("event", 1);
	CALL(hipEventCreate(&event));
	CALL(hipEventRecord(event, stream));
	CALL(hipEventSynchronize(event));
	mark("-");
	say<<<1, 1>>>("copy", 1);
	CALL(hipMemcpy(&one, &one, 0, hipMemcpyDeviceToHost));
	mark("-");
	CALL(hipLaunchKernel_spt((void *)say, 1, 1, args, 0, NULL));
	CALL(hipStreamSynchronize(hipStreamPerThread));
	mark("-");
}

/* Lets a held kernel go once the file exists. The first ring must be busy until then, only. */
static void release(void)
{
	while (access(file, F_OK))
		usleep(1000);
	usleep(100000);
	EXPECT(fake_hip_busy() == 1);
	released = 1;
	for (int i = 0; fake_hip_busy(); i++) {
		EXPECT(i < 30000);
		usleep(1000);
	}
}

static void live(void)
{
	const volatile int *flag = &released;
	long unused = 0;
	void *args[] = { &flag, &unused };

	CALL(hipLaunchKernel_spt((void *)hold, 1, 1, args, 0, NULL));
	say<<<1, 1>>>("meanwhile", 1);
	CALL(hipStreamSynchronize(NULL));
	release();
	say<<<1, 4>>>("woken", 1);
}

static void refused(void)
{
	say<<<1, 2000>>>("never", 1);
	printf("error %d\n", hipGetLastError());
}

static void graph(void)
{
	hipStream_t captured = new_stream(), beside = new_stream();
	hipGraph_t graph;

	CALL(hipStreamBeginCapture(captured, hipStreamCaptureModeGlobal));
	say<<<1, 1, 0, captured>>>("graph", 1);
	if (file)
		say<<<1, 1, 0, beside>>>("beside", 1);
	CALL(hipStreamEndCapture(captured, &graph));
	CALL(hipDeviceSynchronize());
	for (int i = 0; i < 2; i++)
		CALL(hipGraphLaunch((hipGraphExec_t)graph, captured));
	CALL(hipDeviceSynchronize());
}

/* Launched on device 0, with a node that was captured on device 1. */
static void joined(void)
{
	hipStream_t first = new_stream(), second;
	hipGraph_t graph;
	hipEvent_t event;

	CALL(hipEventCreate(&event));
	CALL(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
	say<<<1, 1, 0, first>>>("fake0", 1);
	CALL(hipEventRecord(event, first));
	CALL(hipSetDevice(1));
	second = new_stream();
	CALL(hipStreamWaitEvent(second, event, 0));
	say<<<2, 100, 0, second>>>("fake1", 20);
	CALL(hipSetDevice(0));
	CALL(hipStreamEndCapture(first, &graph));
	CALL(hipGraphLaunch((hipGraphExec_t)graph, first));
	CALL(hipStreamSynchronize(first));
	mark("done");
}

/* Launched on device 0, with a node that was added on device 1 and is held. */
static void added(void)
{
	const volatile int *flag = &released;
	long unused = 0;
	void *args[] = { &flag, &unused };
	hipKernelNodeParams kernel = { 1, NULL, (void *)hold, 1, args, 0 };
	hipGraphNode_t node;
	hipGraph_t graph;

	CALL(hipSetDevice(1));
	/* So that the first ring is this device's. */
	say<<<1, 1>>>("first", 1);
	CALL(hipDeviceSynchronize());
	CALL(hipGraphCreate(&graph, 0));
	CALL(hipGraphAddKernelNode(&node, graph, NULL, 0, &kernel));
	CALL(hipSetDevice(0));
	CALL(hipGraphLaunch((hipGraphExec_t)graph, NULL));
	release();
}

static void launches(void)
{
	for (int i = 0; i < 3; i++) {
		say<<<1, 1>>>("launch", 1);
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
		say<<<1, 1>>>("main", 1);
		CALL(hipDeviceSynchronize());
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = {
		{ "hello", hello },	  { "devices", devices }, { "waits", waits },
		{ "live", live },	  { "refused", refused }, { "graph", graph },
		{ "plugin", plugin },	  { "joined", joined },	  { "added", added },
		{ "launches", launches },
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
