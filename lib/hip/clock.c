// SPDX-License-Identifier: MIT
/*
 * HIP's clock operation. ROCr does not show the GPU's counter, but converts a count to the system's
 * time, along a line through the driver's latest sample of both. So this looks for the count that
 * converts to now. It runs no kernel, and so works while the GPU is full.
 */
#include <stdlib.h>

#include "hip/gpu.h"

/* A count in the future makes ROCr take a new sample. This one is 22 years in at 100 MHz. */
#define FAR_AHEAD (1ull << 56)
#define MAX_STEPS 32
/* So close to the sample, an error in the line's slope does not matter. */
#define CLOSE (10 * GPF_MS)
/* If this thread was off its CPU for longer, it cannot relate the host's two clocks. */
#define PRECISION (50 * GPF_US)

static double convert(const struct gpf_hip_gpu *gpu, uint64_t count)
{
	uint64_t time = 0;

	gpu->hip->amd_profiling_convert_tick_to_system_domain(gpu->agent, count, &time);
	return (double)time;
}

static double ns_per_system_tick(const struct gpf_hip_gpu *gpu)
{
	uint64_t frequency = GPF_SECOND;

	gpu->hip->system_get_info(GPF_HSA_TIMESTAMP_FREQUENCY, &frequency);
	return (double)GPF_SECOND / (double)frequency;
}

/* The ns per count that ROCr has measured since it started. */
static double slope(const struct gpf_hip_gpu *gpu)
{
	return (convert(gpu, 2 * FAR_AHEAD) - convert(gpu, FAR_AHEAD)) * ns_per_system_tick(gpu) /
	       FAR_AHEAD;
}

/* After a failure the ring keeps what it had. */
static void sample(const struct gpf_hip_gpu *gpu, struct gpf_producer *ring)
{
	double tick = ns_per_system_tick(gpu), ns_per_count = slope(gpu);
	uint64_t count = FAR_AHEAD;

	for (int step = 0; step < MAX_STEPS && ns_per_count > 0; step++) {
		double then = convert(gpu, count);
		uint64_t before = gpf_now(CLOCK_REALTIME), now = 0;
		int error = gpu->hip->system_get_info(GPF_HSA_TIMESTAMP, &now);
		uint64_t span = gpf_now(CLOCK_REALTIME) - before;
		int64_t ahead = (int64_t)((then - (double)now) * tick);

		if (!error && span < PRECISION && (uint64_t)llabs(ahead) < CLOSE) {
			gpf_device_set_clock(ring, gpu->clock_scale, count,
					     before + span / 2 + ahead);
			return;
		}
		/* It stops short, since an overshoot could pass the counter's start. */
		count -= (uint64_t)(int64_t)(0.9 * (double)ahead / ns_per_count);
	}
}

void gpf_hip_clock_start(struct gpf_hip_gpu *gpu, struct gpf_producer *ring)
{
	int khz = 0;

	if (gpu->hip->DeviceGetAttribute(&khz, GPF_HIP_WALL_CLOCK_KHZ, (int)gpu->device.unit) ||
	    khz <= 0)
		gpu->clock_scale = (uint64_t)(slope(gpu) * GPF_CLOCK_IN_NS);
	else
		gpu->clock_scale = GPF_MS * GPF_CLOCK_IN_NS / (uint64_t)khz;
	gpf_device_set_clock(ring, 0, 0, 0);
	sample(gpu, ring);
}

void gpf_hip_clock_update(struct gpf_device *device)
{
	sample((struct gpf_hip_gpu *)device, device->ring);
}
