// SPDX-License-Identifier: MIT
/* Usage: edges KERNEL. Runs it twice in 2 blocks of 50 by 2 threads, and leaves libc's text in "expected". */
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstring>
#include <unistd.h>

#include <gpuprintf.h>

#pragma clang diagnostic ignored "-Wformat"

constexpr int THREADS = 200, SIZE = 1 << 17;

static FILE *expected;

#ifdef __HIP_DEVICE_COMPILE__
#define PRINT(...) gpuprintf(__VA_ARGS__)
#else
#define PRINT(...) fprintf(expected, __VA_ARGS__)
#endif

/* @end follows SIZE letters with no terminator, and the GPU faults if it reads there. */
#define KERNEL(name)                                                               \
	__host__ __device__ static void name##_as(int id, const char *end);        \
	__global__ static void name(const char *end)                               \
	{                                                                          \
		name##_as(blockIdx.x * 100 + threadIdx.y * 50 + threadIdx.x, end); \
	}                                                                          \
	__host__ __device__ static void name##_as([[maybe_unused]] int id,         \
						  [[maybe_unused]] const char *end)

#define X8(x) x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7
#define F8(f) f f f f f f f f

KERNEL(strings)
{
#ifdef __HIP_DEVICE_COMPILE__
	__shared__
#endif
		char shared[THREADS][11];

	memset(shared[id], 'A' + id % 26, 10);
	shared[id][id % 11] = 0;
	PRINT("%d [%.4s] [%.*s] [%.0s] %p %s\n", id, end - 4, id % 20, end - id % 20, end,
	      (void *)8, shared[id]);
	PRINT("%d %.300s\n", id, end - 300 - id);
	PRINT("%d %s" F8(" %.2s") "\n", id, "nine", X8(end - 9));
}

/* A wave's lines are more than a record of the smallest ring holds. */
KERNEL(large)
{
	long wide = id;

	PRINT("%d %.*s\n", id, id * 997 % 2000, end - 2000);
	PRINT(F8(F8("%ld ")) "\n", X8(wide), X8(wide + 8), X8(wide + 16), X8(wide + 24),
	      X8(wide + 32), X8(wide + 40), X8(wide + 48), X8(wide + 56));
}

KERNEL(limits)
{
	if (id)
		return;
	PRINT("%.*s\n", SIZE, end - SIZE);
	PRINT(F8(F8("%d ")) "%d\n", X8(0), X8(0), X8(0), X8(0), X8(0), X8(0), X8(0), X8(0), 0);
}

struct totals {
	int drops;
	int ended;
};

__global__ static void flood(const char *end)
{
	totals *counts = (totals *)(end - SIZE);

	for (int step = 0; step < 40; step++)
		if (gpuprintf("step %d of %s\n", step, "a long enough flood"))
			atomicAdd_system(&counts->drops, 1);
	atomicAdd_system(&counts->ended, 1);
}

__global__ static void levels(const char *)
{
	gpuprintf_debug("debug\n");
	gpuprintf_at(threadIdx.y ? GPUPRINTF_WARN : GPUPRINTF_INFO, "%s\n",
		     threadIdx.y ? "warn" : "info");
	gpuprintf_error("error\n");
}

int main(int, char **argv)
{
	const struct {
		const char *name;
		void (*kernel)(const char *);
		void (*on_host)(int, const char *);
	} all[] = { { "strings", strings, strings_as },
		    { "large", large, large_as },
		    { "limits", limits, limits_as },
		    { "flood", flood, NULL },
		    { "levels", levels, NULL } };
	char *text;

	expected = fopen("expected", "w");
	if (!expected || hipHostMalloc(&text, SIZE))
		return 1;
	for (int i = 0; i < SIZE; i++)
		text[i] = (char)('a' + i % 23);
	totals *counts = (totals *)text;

	if (!strcmp(argv[1], "flood"))
		*counts = {};
	for (auto &one : all) {
		for (int round = 0; round < 2 && !strcmp(one.name, argv[1]); round++) {
			one.kernel<<<2, dim3(50, 2)>>>(text + SIZE);
			for (int id = 0; one.on_host && id < THREADS; id++)
				one.on_host(id, text + SIZE);
		}
	}
	/* Not by a wait, which would hold this up until the lines had been read. */
	if (!strcmp(argv[1], "flood")) {
		while (__atomic_load_n(&counts->ended, __ATOMIC_ACQUIRE) < 2 * THREADS)
			usleep(1000);
		fprintf(stderr, "drops=%d\n", counts->drops);
	}
	return hipDeviceSynchronize();
}
