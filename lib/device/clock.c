// SPDX-License-Identifier: MIT
/* Relates a device's clock to the host's, for the back ends and launch.c. */
#include "device/private.h"

/* Writers that are out of room read the host's tail at least this often. */
#define MAX_TICK_NS 16384u

void gpf_device_set_clock(struct gpf_producer *ring, uint64_t scale, uint64_t count, uint64_t ns)
{
	uint64_t scaled = (uint64_t)((unsigned __int128)count * scale >> 32);

	gpf_ring_set_clock(ring, scale, (int64_t)(ns - scaled));
}

void gpf_device_set_tick(struct gpf_writer *writer, uint64_t scale)
{
	uint32_t shift = 0;

	while (scale && scale << (shift + 1) >> 32 <= MAX_TICK_NS)
		shift++;
	writer->tick_shift = shift;
	writer->tick_ns = (uint32_t)(scale << shift >> 32);
}

/* The two clocks drift apart by tens of microseconds a second. */
void gpf_clock_update(struct gpf_device *device)
{
	const struct gpf_backend *backend = device->backend;
	uint64_t now;

	if (!backend->clock || device->stopped || !gpf_acquire(&device->ring))
		return;
	now = gpf_now(CLOCK_MONOTONIC_COARSE);
	if (now - device->clock_set_at >= backend->clock_interval) {
		backend->clock(device);
		device->clock_set_at = now;
	}
}
