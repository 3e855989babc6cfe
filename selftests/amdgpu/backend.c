// SPDX-License-Identifier: MIT
/* libdrm_amdgpu for selftests/device, over the fake driver. Each submission's thread ends it. */
#include <err.h>
#include <fcntl.h>

#include <gpuprintf_amdgpu.h>

#include "amdgpu/fake.h"
#include "device/cpu-queue.h"

static amdgpu_device_handle device;
static const struct gpuprintf_amdgpu *ring;
static struct cpu_queue queues[QUEUES];
static struct gpf_writer *writer;

static void end(void)
{
	gpuprintf_amdgpu_end(ring);
}

void backend_open(void)
{
	uint32_t major, minor;

	fake_amdgpu.node = "node";
	if ((!device && amdgpu_device_initialize(open("node", O_RDWR | O_CREAT | O_TRUNC, 0600),
						 &major, &minor, &device)) ||
	    gpuprintf_amdgpu_open(device, &ring))
		errx(1, "cannot open the device");
	/* The fake has no page tables for a thread to go through. */
	writer = fake_amdgpu_at(ring->writer_address);
	writer->ring = (uintptr_t)fake_amdgpu_at(writer->ring);
}

void backend_launch(int queue, struct job *job)
{
	queues[queue].ns_per_count = 1000000 / FAKE_CLOCK_KHZ;
	queues[queue].on_end = end;
	gpuprintf_amdgpu_begin(ring);
	cpu_queue_launch(&queues[queue], writer, job);
}

void backend_wait(int queue)
{
	cpu_queue_wait(&queues[queue]);
}

void backend_close(void)
{
	for (int i = 0; i < QUEUES; i++)
		backend_wait(i);
	gpuprintf_amdgpu_close(ring);
}
