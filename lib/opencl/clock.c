// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "opencl/clock.h"

#define SHORTEST_BASE_NS (5 * GPF_MS)
#define TICK_NS 16000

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

uint64_t gpf_cl_clock_measure(struct gpf_writer *writer)
{
	struct sample now;
	double ns;

	while ((now = take_sample(CLOCK_MONOTONIC_RAW)).ns - start.ns < SHORTEST_BASE_NS)
		usleep(1000);
	ns = (double)(now.ns - start.ns) / (double)(now.count - start.count);
	for (writer->tick_shift = 0; ns * (1u << writer->tick_shift) < TICK_NS;)
		writer->tick_shift++;
	writer->tick_ns = (uint32_t)(ns * (1u << writer->tick_shift));
	return (uint64_t)(ns * 0x1p32);
}

void gpf_cl_clock_publish(struct gpf_producer *ring, uint64_t scale)
{
	struct sample now = take_sample(CLOCK_REALTIME);
	uint64_t scaled = (uint64_t)((unsigned __int128)now.count * scale >> 32);

	gpf_ring_set_clock(ring, scale, (int64_t)(now.ns - scaled));
}
