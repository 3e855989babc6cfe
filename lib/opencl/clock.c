// SPDX-License-Identifier: MIT
/* Measures the processor's counter, for a target whose kernels run on the CPU. */
#include "opencl/target.h"

#define SHORTEST_BASE_NS (5 * GPF_MS)

struct sample {
	uint64_t count;
	uint64_t ns;
};

static struct sample start;

/* The same counter as gpf_clock() in arch/opencl.h. */
static uint64_t read_counter(void)
{
	uint64_t count = 0;

#if defined(__x86_64__)
	count = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
#endif
	return count;
}

/* The quickest of a few tries is the one that was not interrupted. */
static struct sample take_sample(clockid_t clock)
{
	uint64_t shortest = UINT64_MAX;
	struct sample best = { 0 };

	for (int i = 0; i < 3; i++) {
		uint64_t before = read_counter();
		uint64_t ns = gpf_now(clock);
		uint64_t span = read_counter() - before;

		if (span < shortest) {
			shortest = span;
			best = (struct sample){ before + span / 2, ns };
		}
	}
	return best;
}

void gpf_cl_clock_start(void)
{
	start = take_sample(CLOCK_MONOTONIC_RAW);
}

uint64_t gpf_cl_clock_measure(void)
{
	struct sample now;

	while ((now = take_sample(CLOCK_MONOTONIC_RAW)).ns - start.ns < SHORTEST_BASE_NS)
		usleep(1000);
	return (uint64_t)(((unsigned __int128)(now.ns - start.ns) << 32) /
			  (now.count - start.count));
}

void gpf_cl_clock_publish(struct gpf_producer *ring, uint64_t scale)
{
	struct sample now = take_sample(CLOCK_REALTIME);

	gpf_device_set_clock(ring, scale, now.count, now.ns);
}
