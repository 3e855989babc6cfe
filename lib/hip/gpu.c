// SPDX-License-Identifier: MIT
/* HIP's operations for the device layer, and the set-up of a device for sources.c and hooks.c. */
#include <stdlib.h>

#include "hip/gpu.h"

/* Each priority has hardware queues of its own, so a copy does not sit behind a long kernel. */
#define HIGH_PRIORITY (-1)
#define USUAL_CLOCK_KHZ 100000
#define MAX_MARKERS 512
#define SERIALIZE_AFTER 2

struct gpu {
	struct gpf_device device; /* its unit is HIP's number for it */
	const struct gpf_hip_runtime *hip;
	void *copy_stream;
	uint64_t *words; /* one for each marker, in pinned memory */
	unsigned int nwords;
};

static int attach(struct gpf_device *device, struct gpf_producer *ring)
{
	const struct gpf_hip_runtime *hip = gpf_hip_runtime();
	struct gpf_ring *map = gpf_ring_map(ring);

	/* Fine-grained unless asked otherwise, so stores are seen while the kernel runs. */
	if (hip->HostRegister(map, GPF_MAP_SIZE(map->info.slots), GPF_HIP_REGISTER_MAPPED))
		return -EIO;
	if (!hip->HostGetDevicePointer((void **)&device->ring_address, map, 0))
		return 0;
	hip->HostUnregister(map);
	return -EIO;
}

static void detach(struct gpf_device *device, struct gpf_producer *ring)
{
	((struct gpu *)device)->hip->HostUnregister(gpf_ring_map(ring));
}

static int allocate(struct gpf_device *device, struct gpf_producer *ring, struct gpf_writer *writer)
{
	struct gpu *gpu = (struct gpu *)device;
	const struct gpf_hip_runtime *hip = gpu->hip;
	int khz = 0;

	if (hip->DeviceGetAttribute(&khz, GPF_HIP_WALL_CLOCK_KHZ, (int)device->unit) || khz <= 0)
		khz = USUAL_CLOCK_KHZ;
	/* The GPU's clock has this rate but an unknown epoch, so it can only measure waits. */
	gpf_device_set_tick(writer, GPF_MS * GPF_CLOCK_IN_NS / (uint64_t)khz);
	gpf_device_set_clock(ring, 0, 0, 0);
	return hip->StreamCreateWithPriority(&gpu->copy_stream, GPF_HIP_STREAM_NON_BLOCKING, HIGH_PRIORITY) ?:
		       hip->Malloc((void **)&device->state, sizeof(*writer)) ?:
		       hip->HostMalloc((void **)&gpu->words, MAX_MARKERS * sizeof(*gpu->words),
				       GPF_HIP_HOST_COHERENT);
}

static int copy(struct gpf_device *device, uint64_t to, const void *from, size_t size)
{
	struct gpf_hip_saved saved = gpf_hip_enter((int)device->unit);
	struct gpu *gpu = (struct gpu *)device;
	int error = gpu->hip->MemcpyHtoDAsync((void *)to, from, size, gpu->copy_stream);

	if (!error)
		error = gpu->hip->StreamSynchronize(gpu->copy_stream);
	gpf_hip_leave(saved);
	return error;
}

/*
 * The stream stores a count in host memory. An event would not do: asking about one breaks a
 * capture that has since begun on its stream, and replaces the thread's last error.
 */
static int mark(struct gpf_device *device, struct gpf_marker *marker, void *stream)
{
	struct gpu *gpu = (struct gpu *)device;
	int error;

	if (!marker->event) {
		if (gpu->nwords == MAX_MARKERS)
			return -ENOSPC;
		gpu->words[gpu->nwords] = 0;
		marker->event = &gpu->words[gpu->nwords++];
	}
	error = gpu->hip->StreamWriteValue64(stream, marker->event, marker->data + 1, 0);
	marker->data += !error;
	return error;
}

static enum gpf_marker_state poll(struct gpf_device *device, const struct gpf_marker *marker)
{
	(void)device;
	return gpf_acquire((uint64_t *)marker->event) < marker->data ? GPF_RUNNING : GPF_ENDED;
}

static long setting(const char *name)
{
	return strtol(getenv(name) ?: "", NULL, 10);
}

static bool launches_block(void)
{
	return setting("HIP_LAUNCH_BLOCKING") || setting("AMD_SERIALIZE_KERNEL") & SERIALIZE_AFTER;
}

struct gpf_backend gpf_hip_backend = {
	.attach = attach,
	.detach = detach,
	.allocate = allocate,
	.copy = copy,
	.mark = mark,
	.poll = poll,
	.launches_block = launches_block,
};

static struct gpf_device *new_gpu(int number)
{
	struct gpu *gpu = calloc(1, sizeof(*gpu));
	struct gpf_hip_saved saved;
	char name[256] = "";
	int error;

	if (!gpu)
		return NULL;
	gpu->hip = gpf_hip_runtime();
	gpu->device.unit = number;
	gpf_device_add(&gpf_hip_backend, &gpu->device);
	saved = gpf_hip_enter(number);
	gpu->hip->DeviceGetName(name, sizeof(name), number);
	error = gpf_device_open(&gpu->device, GPF_API_HIP, number, name);
	if (error && error != GPF_NO_RING)
		gpf_warn("cannot set up %s, so its kernels cannot print: %s", name,
			 gpu->hip->GetErrorString(error));
	gpf_hip_leave(saved);
	return &gpu->device;
}

struct gpf_device *gpf_hip_gpu(int number)
{
	struct gpf_device *device = gpf_device_find(&gpf_hip_backend, NULL, number);

	if (device && gpf_acquire(&device->ring))
		return device;
	/* A forked child has none of HIP's mappings. */
	if (gpf_hip_backend.forked)
		return NULL;
	gpf_backend_lock(&gpf_hip_backend);
	device = gpf_device_find(&gpf_hip_backend, NULL, number) ?: new_gpu(number);
	gpf_backend_unlock(&gpf_hip_backend);
	return device && device->ring ? device : NULL;
}

void gpf_hip_release(int number)
{
	struct gpu *gpu;

	gpf_backend_lock(&gpf_hip_backend);
	gpu = (struct gpu *)gpf_device_find(&gpf_hip_backend, NULL, number);
	if (gpu) {
		struct gpf_hip_saved saved = gpf_hip_enter(number);

		gpu->hip->DeviceSynchronize();
		gpf_device_close(&gpu->device);
		gpu->hip->Free((void *)gpu->device.state);
		gpu->hip->HostFree(gpu->words);
		gpf_hip_leave(saved);
		free(gpu);
	}
	gpf_backend_unlock(&gpf_hip_backend);
}
