// SPDX-License-Identifier: MIT
/* For launches_bench.sh: many launches that each print one line. With -DNATIVE, by CUDA's printf. */
#include <algorithm>
#include <chrono>
#include <vector>

#include "../cuda/scenario.h"

#ifdef NATIVE
#define PRINT printf
#else
#include <gpuprintf.h>
#define PRINT gpuprintf
#endif

#define RUNS 5

static __global__ void line(int step)
{
	if (step >= 0)
		PRINT("thread %d step %d value %f\n", threadIdx.x, step, threadIdx.x * 0.5f);
}

/* The median us a launch, over @count of them, until their lines are written. */
template <bool Waits> static void launches(long count)
{
	std::vector<std::chrono::duration<double, std::micro>> times;

#ifdef NATIVE
	CHECK(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 64 << 20));
#endif
	line<<<1, 1>>>(-1);
	CHECK(cudaDeviceSynchronize());
	for (int run = 0; run < RUNS; run++) {
		auto start = std::chrono::steady_clock::now();

		for (int step = 0; step < count; step++) {
			line<<<1, 1>>>(step);
			if (Waits || step == count - 1) {
				CHECK(cudaDeviceSynchronize());
				fflush(stdout);
			}
		}
		times.push_back(std::chrono::steady_clock::now() - start);
	}
	std::sort(times.begin(), times.end());
	fprintf(stderr, "%.2f\n", times[RUNS / 2].count() / count);
}

int main(int argc, char **argv)
{
	static const scenario all[] = { { "each", launches<true> }, { "last", launches<false> } };

	return run_scenario(all, argc, argv);
}
