// SPDX-License-Identifier: MIT
/*
 * A ring for a libdrm_amdgpu device. It must come from the module, as a dma-buf:
 * amdgpu takes no other shared memory, since its user pointers are anonymous only.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <amdgpu_drm.h>

#include "amdgpu/private.h"

#define NS_PER_MS 1000000u
#define NS_PER_SECOND 1000000000
/* Writers that are out of room read the host's tail about this often. */
#define POLL_NS 16384u

static int attach(struct gpf_producer *producer, void *device)
{
	struct gpf_amdgpu *gpu = device;
	int dma_buf;

	/* Asked again with a memfd: keep the first reason, which is the true one. */
	if (gpu->attach_error)
		return gpu->attach_error;
	dma_buf = gpf_ring_export(producer);
	if (dma_buf < 0)
		return gpu->attach_error = dma_buf;
	gpu->attach_error = gpf_amdgpu_buffer_import(&gpu->ring, gpu->device, dma_buf);
	close(dma_buf);
	return gpu->attach_error;
}

static bool in_flight(void *device)
{
	struct gpf_amdgpu *gpu = device;

	return __atomic_load_n(&gpu->submissions, __ATOMIC_SEQ_CST);
}

static void set_filter(void *device, const struct gpf_filter *filter)
{
	struct gpf_amdgpu *gpu = device;
	struct gpf_writer *writer = gpu->writer.cpu;

	writer->filter = *filter;
}

static const struct gpf_device_ops ops = {
	.attach = attach,
	.in_flight = in_flight,
	.set_filter = set_filter,
};

/* The writers' clock is the GPU's constant-rate counter, which ticks at @khz. */
static int set_clock(struct gpf_amdgpu *gpu, uint32_t khz)
{
	struct gpf_writer *writer = gpu->writer.cpu;
	uint64_t scale = ((uint64_t)NS_PER_MS << 32) / khz, ticks;
	uint32_t shift = 0;
	struct timespec now;
	int err;

	err = amdgpu_query_info(gpu->device, AMDGPU_INFO_TIMESTAMP, sizeof(ticks), &ticks);
	if (err)
		return err;
	clock_gettime(CLOCK_REALTIME, &now);
	gpf_ring_set_clock(gpu->producer, scale,
			   now.tv_sec * NS_PER_SECOND + now.tv_nsec -
				   (int64_t)((unsigned __int128)ticks * scale >> 32));

	while (scale << (shift + 1) >> 32 <= POLL_NS)
		shift++;
	writer->tick_shift = shift;
	writer->tick_ns = (uint32_t)(scale << shift >> 32);
	return 0;
}

static int start(struct gpf_amdgpu *gpu)
{
	struct gpf_device_info device = {
		.api = GPF_API_AMDGPU,
		.gpu = -1, /* libdrm numbers no devices */
		.name = amdgpu_get_marketing_name(gpu->device) ?: "AMD GPU",
		.ops = &ops,
		.device = gpu,
	};
	struct amdgpu_gpu_info info;
	int err;

	err = amdgpu_query_gpu_info(gpu->device, &info);
	if (err)
		return err;
	/* Earlier page tables cannot say "uncached". */
	if (info.family_id < AMDGPU_FAMILY_AI || !info.gpu_counter_freq)
		return -EOPNOTSUPP;

	/* In the GPU's own memory, where its atomics work whatever the bus supports. */
	err = gpf_amdgpu_buffer_alloc(&gpu->writer, gpu->device, sizeof(struct gpf_writer),
				      AMDGPU_GEM_DOMAIN_VRAM, 0);
	if (err)
		return err;
	gpu->producer = gpf_ring_open(&device);
	if (!gpu->producer)
		return -errno;

	gpf_ring_init_writer(gpu->producer, gpu->writer.cpu, gpu->ring.address);
	gpu->public = (struct gpuprintf_amdgpu){
		.ring_bo = gpu->ring.bo,
		.writer_bo = gpu->writer.bo,
		.ring_address = gpu->ring.address,
		.ring_size = gpu->ring.size,
		.writer_address = gpu->writer.address,
	};
	return set_clock(gpu, info.gpu_counter_freq);
}

int gpuprintf_amdgpu_open(amdgpu_device_handle device, const struct gpuprintf_amdgpu **ring)
{
	struct gpf_amdgpu *gpu;
	int err;

	if (!device || !ring)
		return -EINVAL;
	*ring = NULL;
	gpu = calloc(1, sizeof(*gpu));
	if (!gpu)
		return -ENOMEM;
	gpu->device = device;

	err = start(gpu);
	if (err)
		gpuprintf_amdgpu_close(&gpu->public);
	else
		*ring = &gpu->public;
	return err;
}

void gpuprintf_amdgpu_begin(const struct gpuprintf_amdgpu *ring)
{
	struct gpf_amdgpu *gpu = (struct gpf_amdgpu *)ring;

	__atomic_add_fetch(&gpu->submissions, 1, __ATOMIC_SEQ_CST);
	gpf_ring_begin(gpu->producer);
}

void gpuprintf_amdgpu_end(const struct gpuprintf_amdgpu *ring)
{
	struct gpf_amdgpu *gpu = (struct gpf_amdgpu *)ring;
	unsigned int others = __atomic_sub_fetch(&gpu->submissions, 1, __ATOMIC_SEQ_CST);

	gpf_ring_sync(gpu->producer, others);
}

void gpuprintf_amdgpu_close(const struct gpuprintf_amdgpu *ring)
{
	struct gpf_amdgpu *gpu = (struct gpf_amdgpu *)ring;

	if (!gpu)
		return;
	if (gpu->producer)
		gpf_ring_close(gpu->producer);
	gpf_amdgpu_buffer_free(&gpu->ring);
	gpf_amdgpu_buffer_free(&gpu->writer);
	free(gpu);
}
