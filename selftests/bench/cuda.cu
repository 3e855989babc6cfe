// SPDX-License-Identifier: MIT
/*
 * The measurements of cuda_bench.sh. Lines go to stdout, where the script checks
 * them, and figures to stderr. Built with -DNATIVE it uses CUDA's printf instead.
 */
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "../cuda/scenario.h"

#ifdef NATIVE
#define IS_NATIVE 1
#define PRINT printf
#define PRINT_DEBUG printf
#else
#include <gpuprintf.h>
#define IS_NATIVE 0
#define PRINT gpuprintf
#define PRINT_DEBUG gpuprintf_debug
#endif

static double now_ms(void)
{
	return std::chrono::duration<double, std::milli>(
		       std::chrono::steady_clock::now().time_since_epoch())
		.count();
}

static double median(std::vector<double> values)
{
	std::sort(values.begin(), values.end());
	return values[values.size() / 2];
}

/* The time that @launch takes on the GPU, in ms. */
template <class F> static double gpu_ms(F launch)
{
	static cudaEvent_t start, end;
	float ms;

	if (!start) {
		CHECK(cudaEventCreate(&start));
		CHECK(cudaEventCreate(&end));
	}
	CHECK(cudaEventRecord(start));
	launch();
	CHECK(cudaEventRecord(end));
	CHECK(cudaDeviceSynchronize());
	CHECK(cudaEventElapsedTime(&ms, start, end));
	return ms;
}

template <class F> static double median_ms(int runs, F launch)
{
	std::vector<double> times;

	while (runs--)
		times.push_back(gpu_ms(launch));
	return median(times);
}

static __global__ void lines(int first, int steps, int count)
{
	int i = first + blockIdx.x * blockDim.x + threadIdx.x;

	for (int step = 0; step < steps && i < count; step++)
		PRINT("thread %d step %d value %f\n", i, step, i * 0.5f);
}

/* Loads the kernel and sets everything up, printing nothing. */
static void warm_up(void)
{
#ifdef NATIVE
	CHECK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 2ull << 30));
#endif
	gpu_ms([] { lines<<<1, 1>>>(0, 0, 0); });
}

#define MILLION 1048576

/* n runs of a million lines. */
static void million(long n)
{
	std::vector<double> kernel, whole;

	warm_up();
	for (int run = 0; run < n; run++) {
		double start = now_ms();

		kernel.push_back(gpu_ms([=] { lines<<<MILLION / 256, 256>>>(0, 1, MILLION); }));
		fflush(stdout);
		whole.push_back(now_ms() - start);
	}
	fprintf(stderr, "%.3f %.1f\n", median(kernel), median(whole));
}

/* The same 512 bytes a warp, with no reservation, fence or commit. */
static __global__ void store(int *to)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;

	for (int column = 0; column < 4; column++)
		to[i / 32 * 128 + column * 32 + i % 32] = i;
}

static void stores(long n)
{
	int *memory;

	CHECK(cudaHostAlloc(&memory, MILLION * 16, cudaHostAllocMapped));
	fprintf(stderr, "%.3f\n", median_ms(n, [=] { store<<<MILLION / 256, 256>>>(memory); }));
}

/* us a call, from the difference between 200 calls and 100. Prints 300 steps, n times. */
static void one_warp(long n)
{
	warm_up();
	double longer = median_ms(n, [] { lines<<<1, 32>>>(0, 200, 32); });
	double shorter = median_ms(n, [] { lines<<<1, 32>>>(0, 100, 32); });

	fprintf(stderr, "%.2f\n", (longer - shorter) * 10);
}

static long anonymous_kib(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	long kib = 0;

	while (fgets(line, sizeof(line), status))
		sscanf(line, "RssAnon: %ld", &kib);
	fclose(status);
	return kib;
}

/*
 * n steps of a million lines in one kernel; ns a line, until all are written, and the KiB of
 * anonymous memory before them.
 */
static void endure(long n)
{
	warm_up();
	long before = anonymous_kib();
	double start = now_ms();

	gpu_ms([=] { lines<<<MILLION / 256, 256>>>(0, n, MILLION); });
	fprintf(stderr, "%.1f %ld\n", (now_ms() - start) * 1e6 / MILLION / n, before);
}

#define KEPT 64

template <bool Call> static __global__ void heavy(float *data, int steps, float never)
{
	float *mine = data + (blockIdx.x * blockDim.x + threadIdx.x), kept[KEPT];

	for (int i = 0; i < KEPT; i++)
		kept[i] = mine[i * MILLION];
	for (int step = 0; step < steps; step++) {
		for (int round = 0; round < 8; round++)
			for (int i = 0; i < KEPT; i++)
				kept[i] = kept[i] * kept[(i + 7) % KEPT] + 0.25f;
		if (Call && kept[0] == never)
			PRINT("thread %d step %d value %f\n", threadIdx.x, step, kept[1]);
	}
	for (int i = 0; i < KEPT; i++)
		mine[i * MILLION] = kept[i];
}

/* ms, registers and stack bytes: without the call, then with it. */
static void unreached(long n)
{
	float *data;

	CHECK(cudaMalloc(&data, sizeof(float) * KEPT * MILLION));
	CHECK(cudaMemset(data, 0, sizeof(float) * KEPT * MILLION));
	for (auto kernel : { heavy<false>, heavy<true> }) {
		double ms = median_ms(n, [=] { kernel<<<MILLION / 128, 128>>>(data, 200, -1); });
		cudaFuncAttributes attributes;

		CHECK(cudaFuncGetAttributes(&attributes, kernel));
		fprintf(stderr, "%.3f %d %zu ", ms, attributes.numRegs, attributes.localSizeBytes);
	}
	fprintf(stderr, "\n");
}

template <bool Call> static __global__ void scale(float4 *to, const float4 *from)
{
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	float4 v = from[i];

	to[i] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
	if (Call)
		PRINT_DEBUG("thread %d value %f\n", i, v.x);
}

/* ms without the call, then with it. Run it under a filter that keeps nothing. */
static void filtered(long n)
{
	const int count = 64 * MILLION;
	float4 *data;

	CHECK(cudaMalloc(&data, 2 * sizeof(*data) * count));
	CHECK(cudaMemset(data, 0, 2 * sizeof(*data) * count));
	for (auto kernel : { scale<false>, scale<true> })
		fprintf(stderr, "%.4f ",
			median_ms(n, [=] { kernel<<<count / 256, 256>>>(data, data + count); }));
	fprintf(stderr, "\n");
}

static __global__ void on_cue(const volatile int *cue, int count)
{
	for (int i = 1; i <= count; i++) {
		spin_until(cue, i);
		PRINT("%07d\n", i);
	}
	spin_until(cue, count + 1);
}

/* The median ms from a store to its line on a pipe, with n ms of silence before each. */
static void latency(long n)
{
	const int count = n > 50 ? 9 : 41;
	volatile int *cue = shared_flags();
	std::vector<double> times;
	int ends[2];

	setvbuf(stdout, NULL, _IOLBF, 0);
	if (pipe(ends) || dup2(ends[1], STDOUT_FILENO) < 0)
		exit(1);
	on_cue<<<1, 1>>>(cue, count);
	for (int i = 1; i <= count; i++) {
		struct pollfd line = { ends[0], POLLIN, 0 };
		char text[9] = "";

		/* Out of step with any timer. */
		usleep(1000 * n + i * 7919 % (100 * n));
		double start = now_ms();

		*cue = i;
		if (poll(&line, 1, 2000) != 1 || read(ends[0], text, 8) != 8 || atoi(text) != i) {
			fprintf(stderr, "line %d did not come\n", i);
			*cue = count + 1;
			exit(1);
		}
		times.push_back(now_ms() - start);
	}
	*cue = count + 1;
	CHECK(cudaDeviceSynchronize());
	fprintf(stderr, "%.2f\n", median(times));
}

static __global__ void quiet(void)
{
}

/* us a time, over a thousand. */
template <class F> static double each_us(long runs, F step)
{
	std::vector<double> times;

	while (runs--) {
		double start = now_ms();

		for (int i = 0; i < 1000; i++)
			step();
		CHECK(cudaDeviceSynchronize());
		times.push_back(now_ms() - start);
	}
	return median(times);
}

/* us for a wait with nothing to wait for, a launch that prints nothing, and one that cannot. */
static void silent(long n)
{
	gpu_ms([] { lines<<<1, 1>>>(0, 0, 0); });
	fprintf(stderr, "%.2f ", each_us(n, [] { CHECK(cudaStreamSynchronize(0)); }));
	fprintf(stderr, "%.2f ", each_us(n, [] { lines<<<1, 1>>>(0, 0, 0); }));
	fprintf(stderr, "%.2f\n", each_us(n, [] { quiet<<<1, 1>>>(); }));
}

/* ms from the command, at n us of the wall clock, until the first line; less making a context. */
static void start_up(long n)
{
	struct timespec wall;

	clock_gettime(CLOCK_REALTIME, &wall);
	CHECK(cudaFree(0));
	double start = now_ms() - (wall.tv_sec * 1000000 + wall.tv_nsec / 1000 - n) / 1e3;

	lines<<<1, 1>>>(0, 1, 1);
	CHECK(cudaDeviceSynchronize());
	fprintf(stderr, "%.1f\n", now_ms() - start);
}

static __global__ void spin(long seconds)
{
	for (unsigned long long end = device_ns() + seconds * 1000000000ull; device_ns() < end;)
		;
}

/*
 * Floods for n seconds. Gives millions of lines a second, and the process's share of one core. With
 * printf it only spins, to show what CUDA itself takes.
 */
static void steady(long n)
{
	cudaEvent_t end;
	int steps = 20;
	double ms;

	CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
	CHECK(cudaEventCreateWithFlags(&end, cudaEventBlockingSync));
	warm_up();
	if (IS_NATIVE) {
		spin<<<1, 1>>>(n);
	} else {
		ms = gpu_ms([=] { lines<<<MILLION / 256, 256>>>(0, steps, MILLION); });
		steps = (int)(steps * n * 1000 / ms);
		lines<<<MILLION / 256, 256>>>(0, steps, MILLION);
	}
	CHECK(cudaEventRecord(end));
	double start = now_ms();
	clock_t used = clock();

	CHECK(cudaEventSynchronize(end));
	ms = now_ms() - start;
	fprintf(stderr, "%.0f %.2f\n", (double)steps * MILLION / ms / 1000,
		(double)(clock() - used) / CLOCKS_PER_SEC * 1000 / ms * 100);
}

int main(int argc, char **argv)
{
	static const scenario all[] = {
		{ "million", million }, { "stores", stores },	    { "one_warp", one_warp },
		{ "endure", endure },	{ "unreached", unreached }, { "filtered", filtered },
		{ "latency", latency }, { "silent", silent },	    { "start_up", start_up },
		{ "steady", steady },
	};

	return run_scenario(all, argc, argv);
}
