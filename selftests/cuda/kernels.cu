// SPDX-License-Identifier: MIT
/* The scenarios of gpu_test.sh. */
#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <gpuprintf.h>

#include "scenario.h"

extern "C" void other_say(int n);

static __device__ unsigned long long refused;

static __global__ void lines(void)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;

	if (gpuprintf("thread %d step %d value %f\n", i, 0, i * 0.5f))
		atomicAdd(&refused, 1);
}

static __global__ void say(int n)
{
	gpuprintf("device %d\n", n);
}

static void flood(long n)
{
	unsigned long long count;

	lines<<<n / 256, 256>>>();
	CHECK(cudaMemcpyFromSymbol(&count, refused, sizeof(count)));
	fprintf(stderr, "refused %llu\n", count);
}

/* Warps are cut three ways, and each thread makes several calls that must stay in order. */
static __global__ void diverge(int steps)
{
	static const char *const names[] = { "zero", "one", "two, which is longer" };
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	char format[] = "%d %d made N\n";

	format[11] = '0' + i % 5;
	for (int step = 0; step < steps; step++) {
		if ((i + step) % 3 == 0)
			gpuprintf("%d %d plain\n", i, step);
		else if ((i + step) % 3 == 1)
			gpuprintf("%d %d %s\n", i, step, names[i % 3]);
		else
			gpuprintf(format, i, step);
	}
}

static void divergent(long n)
{
	diverge<<<n, 77>>>(6);
	CHECK(cudaDeviceSynchronize());
}

enum class colour : char {
	green = 2
};
struct pair {
	int a, b;
};

static __global__ void show_types(void)
{
	char unterminated[3] = { 'a', 'b', 'c' };

	gpuprintf("%g %g %g %d %c %d %s %p %.3s\n", __float2half(-1.375f), __float2half(6e-8f),
		  __float2bfloat16(2.5f), colour::green, 'x', true, (char *)0, nullptr,
		  unterminated);
	gpuprintf("%d|%f|%d\n", 1.5f, 2, pair{ 1, 2 });
}

static void types(long)
{
	show_types<<<1, 1>>>();
	CHECK(cudaDeviceSynchronize());
}

static __global__ void in_pieces(void)
{
	gpuprintf("block %d", blockIdx.x);
	gpuprintf(" thread %d,%d", threadIdx.x, threadIdx.y);
	gpuprintf_warn("\n");
}

static void pieces(long n)
{
	in_pieces<<<n, dim3(10, 7)>>>();
	CHECK(cudaDeviceSynchronize());
}

/* Unbuffered, so that a device line that came late would land after it. */
static void host(int n)
{
	dprintf(STDOUT_FILENO, "host %d\n", n);
}

static void waits(long)
{
	cudaStream_t stream;
	cudaEvent_t event;
	int value, *memory;

	CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
	CHECK(cudaEventCreate(&event));
	CHECK(cudaMalloc(&memory, sizeof(int)));
	printf("buffered\n");
	say<<<1, 1>>>(1);
	CHECK(cudaDeviceSynchronize());
	host(1);
	say<<<1, 1, 0, stream>>>(2);
	CHECK(cudaStreamSynchronize(stream));
	host(2);
	say<<<1, 1, 0, stream>>>(3);
	CHECK(cudaEventRecord(event, stream));
	CHECK(cudaEventSynchronize(event));
	host(3);
	say<<<1, 1>>>(4);
	CHECK(cudaMemcpy(&value, memory, sizeof(int), cudaMemcpyDeviceToHost));
	host(4);
	say<<<1, 1, 0, cudaStreamPerThread>>>(5);
	while (cudaStreamQuery(cudaStreamPerThread) == cudaErrorNotReady)
		;
	host(5);
	gpuprintf("ring 6\n");
	say<<<1, 1>>>(6);
	CHECK(cudaDeviceReset());
	host(6);
	other_say(7);
	/* Nobody waits for this one. */
	say<<<1, 1>>>(8);
}

static void run_graph(cudaGraph_t graph, cudaStream_t stream)
{
	cudaGraphExec_t exec;

	CHECK(cudaGraphInstantiate(&exec, graph, 0));
	for (int i = 0; i < 2; i++) {
		/* Long enough for the readers to be parked. */
		usleep(100000);
		CHECK(cudaGraphLaunch(exec, stream));
		CHECK(cudaStreamSynchronize(stream));
		host(i);
	}
}

/* The first launch of all is inside the graph: captured (0), or added by either call (1, 2). */
static void graphs(long how)
{
	int n = (int)how;
	void *args[] = { &n };
	cudaGraphNodeParams any = { cudaGraphNodeTypeKernel };
	cudaKernelNodeParams kernel = { (void *)say, 1, 1, 0, args, NULL };
	cudaGraphNode_t node;
	cudaStream_t stream;
	cudaGraph_t graph;

	CHECK(cudaStreamCreate(&stream));
	CHECK(cudaGraphCreate(&graph, 0));
	any.kernel.func = kernel.func;
	any.kernel.gridDim = any.kernel.blockDim = 1;
	any.kernel.kernelParams = args;
	if (how == 0) {
		CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
		say<<<1, 1, 0, stream>>>(n);
		CHECK(cudaStreamEndCapture(stream, &graph));
	} else if (how == 1) {
		CHECK(cudaGraphAddKernelNode(&node, graph, NULL, 0, &kernel));
	} else {
		CHECK(cudaGraphAddNode(&node, graph, NULL, NULL, 0, &any));
	}
	run_graph(graph, stream);
}

static __global__ void last_words(int how, volatile int *flags)
{
	gpuprintf("last %d\n", blockIdx.x * blockDim.x + threadIdx.x);
	/* Every block is resident, so all can wait until all have printed. */
	__syncthreads();
	if (threadIdx.x == 0 && atomicAdd(&refused, 1) == gridDim.x - 1) {
		flags[0] = 1;
		if (how == 0)
			__trap();
		if (how == 1)
			*(volatile int *)8 = 1;
	}
	spin_until(&flags[1], 1);
}

/* By a trap (0), a bad address (1) or SIGKILL (2); or not until the file "release" exists (3). */
static void die(long how)
{
	volatile int *flags = shared_flags();

	last_words<<<32, 128>>>(how, flags);
	while (how == 2 && !flags[0])
		;
	if (how == 2)
		raise(SIGKILL);
	if (how == 3)
		await_release();
	flags[1] = how == 3;
	fprintf(stderr, "%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
	_exit(0);
}

static __global__ void chatter(const volatile int *flags)
{
	unsigned long long start = device_ns();

	for (int i = 0; !flags[0] && device_ns() - start < SPIN_LIMIT; i++) {
		gpuprintf_debug("tick %d\n", i);
		gpuprintf_error("tock %d\n", i);
		__nanosleep(1000000);
	}
}

/* Prints until the file "release" exists. */
static void ticks(long)
{
	volatile int *flags = shared_flags();

	chatter<<<1, 1>>>(flags);
	await_release();
	flags[0] = 1;
	CHECK(cudaDeviceSynchronize());
}

/* One stream's waits, while another's kernel floods the same ring. */
static void streams(long n)
{
	cudaStream_t quiet, loud;

	CHECK(cudaStreamCreateWithFlags(&quiet, cudaStreamNonBlocking));
	CHECK(cudaStreamCreateWithFlags(&loud, cudaStreamNonBlocking));
	for (int i = 0; i < n; i++) {
		lines<<<64, 256, 0, loud>>>();
		say<<<1, 1, 0, quiet>>>(i);
		CHECK(cudaStreamSynchronize(quiet));
		host(i);
	}
	CHECK(cudaDeviceSynchronize());
}

static __global__ void summed(unsigned int stream, unsigned int steps)
{
	unsigned int id = (stream * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;

	for (unsigned int step = 0; step < steps; step++) {
		unsigned int sum = (id * 2654435761u ^ step * 40503u) * 2246822519u;

		/* Two sites with records of different sizes, taken by ever-changing lanes. */
		if (sum >> 30)
			gpuprintf("%x %x %x\n", id, step, sum);
		else
			gpuprintf("%x %x %llx\n", id, step, (unsigned long long)sum);
	}
}

/* n steps of 65,536 threads on four streams, for checksums.c. */
static void checksums(long n)
{
	for (int i = 0; i < 4; i++) {
		cudaStream_t stream;

		CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
		summed<<<64, 256, 0, stream>>>(i, n);
	}
	CHECK(cudaDeviceSynchronize());
}

static void redirect(long n)
{
	for (int i = 0; i < n; i++) {
		char text[64] = "";
		int ends[2], saved = dup(STDOUT_FILENO);

		if (pipe(ends) || dup2(ends[1], STDOUT_FILENO) < 0 || close(ends[1]))
			exit(1);
		say<<<1, 1>>>(i);
		CHECK(cudaDeviceSynchronize());
		dup2(saved, STDOUT_FILENO);
		close(saved);
		/* To the end, which comes only if nobody else holds the pipe. */
		for (ssize_t at = 0, got; (got = read(ends[0], text + at, 63 - at)) > 0;)
			at += got;
		close(ends[0]);
		dprintf(STDOUT_FILENO, "caught %s", text);
	}
}

/* Says the time before and after a line, once straight away and once after n seconds. */
static void clocks(long n)
{
	for (int i = 0; i < 3; i++) {
		struct timespec before, after;

		sleep(i == 2 ? n : 0);
		clock_gettime(CLOCK_REALTIME, &before);
		say<<<1, 1>>>(i);
		CHECK(cudaDeviceSynchronize());
		clock_gettime(CLOCK_REALTIME, &after);
		fprintf(stderr, "%ld%09ld %ld%09ld\n", before.tv_sec, before.tv_nsec, after.tv_sec,
			after.tv_nsec);
	}
}

/* Launches without waiting, and then does nothing until the file "release" exists. */
static void idle(long)
{
	say<<<1, 1>>>(0);
	await_release();
}

static void no_launch(long)
{
	void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
	unsigned int flags;
	int count, active = -1;

	CHECK(cudaGetDeviceCount(&count));
	gpuprintf("from the host\n");
	gpuprintf_flush();
	((int (*)(int, unsigned int *, int *))dlsym(driver, "cuDevicePrimaryCtxGetState"))(
		0, &flags, &active);
	printf("context active: %d\n", active);
}

int main(int argc, char **argv)
{
	static const scenario all[] = {
		{ "flood", flood },
		{ "divergent", divergent },
		{ "types", types },
		{ "pieces", pieces },
		{ "waits", waits },
		{ "graphs", graphs },
		{ "die", die },
		{ "ticks", ticks },
		{ "streams", streams },
		{ "redirect", redirect },
		{ "clocks", clocks },
		{ "idle", idle },
		{ "no_launch", no_launch },
		{ "checksums", checksums },
	};

	return run_scenario(all, argc, argv);
}
