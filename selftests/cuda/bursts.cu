// SPDX-License-Identifier: MIT
/* The scenarios of gpu_test.sh in which something follows a run of launches, with no wait between. */
#include <chrono>

#include <gpuprintf.h>

#include "scenario.h"

/* Several of the monitor's ticks, in each of which it asks about the launches. */
#define POLLS_US 100000

/* From a module that cannot print. It waits for flags[0], and copies that to flags[1]. */
extern "C" void resident_start(volatile int *flags, cudaStream_t stream);

static volatile int *flags;

static __global__ void say(int n, unsigned long long delay)
{
	for (unsigned long long start = device_ns(); device_ns() - start < delay;)
		;
	gpuprintf("line %d\n", n);
}

static __global__ void answer(volatile int *flags)
{
	gpuprintf("line 100\n");
	flags[0] = 1;
}

static cudaStream_t new_stream(void)
{
	cudaStream_t stream;

	CHECK(cudaStreamCreate(&stream));
	return stream;
}

/* Loading a kernel may wait for those that are running, so all are loaded first. */
static void load(void)
{
	cudaFuncAttributes attributes;

	flags = shared_flags();
	flags[0] = 1;
	resident_start(flags, 0);
	CHECK(cudaFuncGetAttributes(&attributes, answer));
	CHECK(cudaFuncGetAttributes(&attributes, say));
	CHECK(cudaDeviceSynchronize());
	flags[0] = flags[1] = 0;
}

/* Lines 0 to 99. The last comes after the readers would have parked, had they not known of it. */
static void burst(cudaStream_t stream)
{
	for (int i = 0; i < 100; i++)
		say<<<1, 1, 0, stream>>>(i, i == 99 ? 3000ull * POLLS_US : 0);
	CHECK(cudaGetLastError());
}

/* A burst, and then what keeps the GPU busy until flags[0] is set, if anything does. */
static void burst_and(long what)
{
	cudaStream_t first = new_stream(), second = new_stream();
	cudaEvent_t event;

	burst(what < 3 ? 0 : first);
	if (what == 1 || what == 3)
		resident_start(flags, 0);
	if (what == 2 || what == 4)
		resident_start(flags, first);
	if (what == 5) {
		CHECK(cudaEventCreate(&event));
		resident_start(flags, second);
		CHECK(cudaEventRecord(event, second));
		CHECK(cudaStreamWaitEvent(first, event));
	}
	if (what == 6)
		CHECK(cudaStreamDestroy(first));
}

static void idle(long what)
{
	load();
	burst_and(what);
	await_release();
	flags[0] = 1;
	CHECK(cudaDeviceSynchronize());
}

static std::chrono::steady_clock::time_point exit_began;

/* The library gives running kernels 2 s. */
static void after_the_librarys_handler(void)
{
	if (std::chrono::steady_clock::now() - exit_began >= std::chrono::milliseconds(1900))
		fputs("exit waited for a kernel that cannot print\n", stderr);
	flags[0] = 1;
}

static void leave(long what)
{
	load();
	atexit(after_the_librarys_handler);
	burst_and(what);
	exit_began = std::chrono::steady_clock::now();
}

/* The burst is on the stream that is then captured (0), on another (1), or on the legacy one (2). */
static void capture(long where)
{
	cudaStream_t stream = new_stream();
	cudaGraphExec_t exec;
	cudaGraph_t graph;

	load();
	burst(where == 0 ? stream : where == 1 ? new_stream() : 0);
	CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	usleep(POLLS_US);
	say<<<1, 1, 0, stream>>>(100, 0);
	CHECK(cudaStreamEndCapture(stream, &graph));
	await_release();
	CHECK(cudaGraphInstantiate(&exec, graph, 0));
	CHECK(cudaGraphLaunch(exec, stream));
	CHECK(cudaDeviceSynchronize());
}

/* One blocking stream waits for another, which an event on the legacy stream would hold up. */
static void no_barrier(long)
{
	cudaStream_t first = new_stream(), second = new_stream();

	load();
	burst(0);
	resident_start(flags, first);
	usleep(POLLS_US);
	answer<<<1, 1, 0, second>>>(flags);
	CHECK(cudaDeviceSynchronize());
	if (!flags[1])
		fputs("the answer was held up\n", stderr);
}

int main(int argc, char **argv)
{
	static const scenario all[] = {
		{ "idle", idle },
		{ "leave", leave },
		{ "capture", capture },
		{ "no_barrier", no_barrier },
	};

	return run_scenario(all, argc, argv);
}
