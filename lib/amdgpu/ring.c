// SPDX-License-Identifier: MIT
/*
 * The back end for programs that use libdrm_amdgpu, which call it through <gpuprintf_amdgpu.h>.
 * Its ring must come from the module, as a dma-buf: amdgpu takes no other shared memory, since
 * its user pointers are anonymous only.
 */
#include <stdlib.h>
#include <string.h>

#include <amdgpu_drm.h>

#include "amdgpu/private.h"

static int attach(struct gpf_device *device, struct gpf_producer *ring)
{
	struct gpf_amdgpu *gpu = (struct gpf_amdgpu *)device;
	int dma_buf;

	/* Asked again with a memfd: keep the first reason, which is the true one. */
	if (gpu->attach_error)
		return gpu->attach_error;
	dma_buf = gpf_ring_export(ring);
	if (dma_buf < 0)
		return gpu->attach_error = dma_buf;
	gpu->attach_error = gpf_amdgpu_buffer_import(&gpu->ring, gpu->handle, dma_buf);
	device->ring_address = gpu->ring.address;
	close(dma_buf);
	return gpu->attach_error;
}

/* The writers' clock is the GPU's constant-rate counter. */
static int set_clock(struct gpf_amdgpu *gpu, struct gpf_producer *ring)
{
	uint64_t count;
	int err = amdgpu_query_info(gpu->handle, AMDGPU_INFO_TIMESTAMP, sizeof(count), &count);

	if (!err)
		gpf_device_set_clock(ring, gpu->clock_scale, count, gpf_now(CLOCK_REALTIME));
	return err;
}

static void update_clock(struct gpf_device *device)
{
	set_clock((struct gpf_amdgpu *)device, device->ring);
}

/* In the GPU's own memory, where its atomics work whatever the bus supports. */
static int allocate(struct gpf_device *device, struct gpf_producer *ring, struct gpf_writer *writer)
{
	struct gpf_amdgpu *gpu = (struct gpf_amdgpu *)device;
	int err = gpf_amdgpu_buffer_alloc(&gpu->writer, gpu->handle, sizeof(*writer),
					  AMDGPU_GEM_DOMAIN_VRAM, 0);

	device->state = gpu->writer.address;
	gpf_device_set_tick(writer, gpu->clock_scale);
	return err ?: set_clock(gpu, ring);
}

static int copy(struct gpf_device *device, uint64_t to, const void *from, size_t size)
{
	struct gpf_amdgpu *gpu = (struct gpf_amdgpu *)device;

	memcpy((char *)gpu->writer.cpu + (to - gpu->writer.address), from, size);
	return 0;
}

static int fetch(struct gpf_device *device, void *to, uint64_t from, size_t size)
{
	const struct gpf_amdgpu_buffer *state = &((struct gpf_amdgpu *)device)->writer;

	memcpy(to, (char *)state->cpu + (from - state->address), size);
	return 0;
}

static struct gpf_backend backend = {
	.attach = attach,
	.allocate = allocate,
	.copy = copy,
	.fetch = fetch,
	.clock = update_clock,
	.clock_interval = 10 * GPF_SECOND,
};

int gpuprintf_amdgpu_open_version(amdgpu_device_handle device, const struct gpuprintf_amdgpu **ring,
				  unsigned int version)
{
	struct amdgpu_gpu_info info;
	struct gpf_amdgpu *gpu;
	int err;

	if (!device || !ring)
		return -EINVAL;
	*ring = NULL;
	if (version != GPF_STATE_VERSION) {
		gpf_device_refuse_version();
		return -EPROTO;
	}
	err = amdgpu_query_gpu_info(device, &info);
	if (err)
		return err;
	/* Earlier page tables cannot say "uncached". */
	if (info.family_id < AMDGPU_FAMILY_AI || !info.gpu_counter_freq)
		return -EOPNOTSUPP;
	gpu = calloc(1, sizeof(*gpu));
	if (!gpu)
		return -ENOMEM;
	gpu->handle = device;
	gpu->clock_scale = GPF_MS * GPF_CLOCK_IN_NS / info.gpu_counter_freq;

	gpf_backend_lock(&backend);
	gpf_device_add(&backend, &gpu->device);
	/* libdrm numbers no devices. */
	err = gpf_device_open(&gpu->device, GPF_API_AMDGPU, -1,
			      amdgpu_get_marketing_name(device) ?: "AMD GPU");
	err = err == GPF_NO_RING ? -errno : err;
	gpf_backend_unlock(&backend);
	gpu->public = (struct gpuprintf_amdgpu){
		.ring_bo = gpu->ring.bo,
		.writer_bo = gpu->writer.bo,
		.ring_address = gpu->ring.address,
		.ring_size = gpu->ring.size,
		.writer_address = gpu->writer.address,
	};
	if (err)
		gpuprintf_amdgpu_close(&gpu->public);
	else
		*ring = &gpu->public;
	return err;
}

/* Programs that were built with 0.1.0 call this. */
int(gpuprintf_amdgpu_open)(amdgpu_device_handle device, const struct gpuprintf_amdgpu **ring)
{
	return gpuprintf_amdgpu_open_version(device, ring, 1);
}

void gpuprintf_amdgpu_begin(const struct gpuprintf_amdgpu *ring)
{
	gpf_device_begin(&gpf_amdgpu_of(ring)->device, 0);
}

void gpuprintf_amdgpu_end(const struct gpuprintf_amdgpu *ring)
{
	gpf_device_end(&gpf_amdgpu_of(ring)->device);
	gpf_device_sync(&gpf_amdgpu_of(ring)->device, false);
}

void gpuprintf_amdgpu_close(const struct gpuprintf_amdgpu *ring)
{
	struct gpf_amdgpu *gpu = ring ? gpf_amdgpu_of(ring) : NULL;

	if (!gpu)
		return;
	gpf_backend_lock(&backend);
	gpf_device_close(&gpu->device);
	gpf_backend_unlock(&backend);
	gpf_amdgpu_buffer_free(&gpu->ring);
	gpf_amdgpu_buffer_free(&gpu->writer);
	free(gpu);
}
