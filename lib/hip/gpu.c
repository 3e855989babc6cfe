// SPDX-License-Identifier: MIT
/* HIP's operations for the device layer, and the set-up of a device for the other files. */
#include <stdlib.h>
#include <string.h>

#include "hip/gpu.h"

/* Each priority has hardware queues of its own, so a copy does not sit behind a long kernel. */
#define HIGH_PRIORITY (-1)
#define MAX_MARKERS 512
#define SERIALIZE_AFTER 2

/*
 * HIP gives a copy of up to 16 KiB to a shader, which cannot start while a kernel fills the GPU.
 * So a filter travels at the end of a larger one, whose start lands in padding before the state.
 */
struct parcel {
	char padding[32 << 10];
	char settings[offsetof(struct gpf_writer, used)];
};
#define PADDING offsetof(struct parcel, settings)

/* Its rules are made as large by the verdicts before them, which may as well be cleared. */
struct rules_parcel {
	uint64_t verdicts[1u << GPF_VERDICT_BITS];
	struct gpf_rules rules;
};
#define RULES_PARCEL_AT (offsetof(struct gpf_writer, rules) - offsetof(struct rules_parcel, rules))
_Static_assert(RULES_PARCEL_AT == offsetof(struct gpf_writer, verdicts), "it covers only those");

struct gpf_hip_pinned {
	struct parcel parcel;
	struct rules_parcel rules_parcel;
	uint64_t words[MAX_MARKERS];
};

/* Bytes that have been put on the device. */
struct gpf_hip_placed {
	struct gpf_hip_placed *next;
	void *address;
	size_t size;
	char bytes[];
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
	((struct gpf_hip_gpu *)device)->hip->HostUnregister(gpf_ring_map(ring));
}

static int allocate(struct gpf_device *device, struct gpf_producer *ring, struct gpf_writer *writer)
{
	struct gpf_hip_gpu *gpu = (struct gpf_hip_gpu *)device;
	const struct gpf_hip_runtime *hip = gpu->hip;
	struct gpf_hsa_pointer pointer = { .size = sizeof(pointer) };
	int error = hip->StreamCreateWithPriority(&gpu->copy_stream, GPF_HIP_STREAM_NON_BLOCKING,
						  HIGH_PRIORITY);

	error = error ?: hip->EventCreateWithFlags(&gpu->filter_event, GPF_HIP_EVENT_NO_TIMING);
	error = error ?: hip->Malloc(&gpu->memory, PADDING + sizeof(*writer));
	error = error ?:
			hip->HostMalloc((void **)&gpu->pinned, sizeof(*gpu->pinned),
					GPF_HIP_HOST_COHERENT);
	if (error)
		return error;
	device->state = (uintptr_t)gpu->memory + PADDING;
	hip->amd_pointer_info(gpu->memory, &pointer, NULL, NULL, NULL);
	gpu->agent = pointer.agent;
	gpf_hip_clock_start(gpu, ring);
	gpf_device_set_tick(writer, gpu->clock_scale);
	memcpy(gpu->pinned->parcel.settings, writer, sizeof(gpu->pinned->parcel.settings));
	memset(&gpu->pinned->rules_parcel, 0, sizeof(gpu->pinned->rules_parcel));
	return 0;
}

static int copy(struct gpf_device *device, uint64_t to, const void *from, size_t size)
{
	struct gpf_hip_saved saved = gpf_hip_enter((int)device->unit);
	struct gpf_hip_gpu *gpu = (struct gpf_hip_gpu *)device;
	int error = gpu->hip->MemcpyHtoDAsync((void *)to, from, size, gpu->copy_stream);

	if (!error)
		error = gpu->hip->StreamSynchronize(gpu->copy_stream);
	gpf_hip_leave(saved);
	return error;
}

/* A copy that is still queued may take parts of this filter along. The new one sets that right. */
static void send_filter(struct gpf_device *device, const struct gpf_writer *from)
{
	struct gpf_hip_saved saved = gpf_hip_enter((int)device->unit);
	struct gpf_hip_gpu *gpu = (struct gpf_hip_gpu *)device;
	struct rules_parcel *rules = &gpu->pinned->rules_parcel;
	struct parcel *parcel = &gpu->pinned->parcel;

	if (from->rules.count) {
		rules->rules = from->rules;
		gpu->hip->MemcpyHtoDAsync((void *)(device->state + RULES_PARCEL_AT), rules,
					  sizeof(*rules), gpu->copy_stream);
	}
	memcpy(parcel->settings + offsetof(struct gpf_writer, filter), &from->filter,
	       sizeof(from->filter));
	if (!gpu->hip->MemcpyHtoDAsync(gpu->memory, parcel, sizeof(*parcel), gpu->copy_stream) &&
	    !gpu->hip->EventRecord(gpu->filter_event, gpu->copy_stream))
		gpf_release(&gpu->filters_sent, gpu->filters_sent + 1);
	gpf_hip_leave(saved);
}

void gpf_hip_follow_filter(struct gpf_hip_gpu *gpu, void *stream)
{
	uint64_t sent = gpf_acquire(&gpu->filters_sent);
	struct gpf_hip_saved saved;
	bool arrived;

	if (gpf_acquire(&gpu->filters_arrived) == sent)
		return;
	saved = gpf_hip_enter((int)gpu->device.unit);
	arrived = !gpu->hip->EventQuery(gpu->filter_event);
	gpf_hip_leave(saved);
	if (arrived)
		gpf_release(&gpu->filters_arrived, sent);
	else
		gpu->hip->StreamWaitEvent(stream, gpu->filter_event, 0);
}

/*
 * The stream stores a count in host memory. An event would not do: asking about one breaks a
 * capture that has since begun on its stream, and replaces the thread's last error.
 */
static int mark(struct gpf_device *device, struct gpf_marker *marker, void *stream)
{
	struct gpf_hip_gpu *gpu = (struct gpf_hip_gpu *)device;
	int pending = gpf_hip_save_error(), error;

	if (!marker->event) {
		if (gpu->nwords == MAX_MARKERS)
			return -ENOSPC;
		gpu->pinned->words[gpu->nwords] = 0;
		marker->event = &gpu->pinned->words[gpu->nwords++];
	}
	error = gpu->hip->StreamWriteValue64(stream, marker->event, marker->data + 1, 0);
	if (error)
		gpf_hip_restore_error(pending);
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
	.send_filter = send_filter,
	.mark = mark,
	.poll = poll,
	.clock = gpf_hip_clock_update,
	.clock_interval = GPF_SECOND,
	.launches_block = launches_block,
};

static struct gpf_device *new_gpu(int number)
{
	struct gpf_hip_gpu *gpu = calloc(1, sizeof(*gpu));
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

struct gpf_hip_gpu *gpf_hip_gpu(int number)
{
	struct gpf_device *device = gpf_device_find(&gpf_hip_backend, NULL, number);

	if (device && gpf_acquire(&device->ring))
		return (struct gpf_hip_gpu *)device;
	/* A forked child has none of HIP's mappings. */
	if (gpf_hip_backend.forked)
		return NULL;
	gpf_backend_lock(&gpf_hip_backend);
	device = gpf_device_find(&gpf_hip_backend, NULL, number) ?: new_gpu(number);
	gpf_backend_unlock(&gpf_hip_backend);
	return device && device->ring ? (struct gpf_hip_gpu *)device : NULL;
}

static struct gpf_hip_placed *place(struct gpf_hip_gpu *gpu, const void *bytes, size_t size)
{
	struct gpf_hip_placed *placed = calloc(1, sizeof(*placed) + size);

	if (!placed || gpu->hip->Malloc(&placed->address, size) ||
	    copy(&gpu->device, (uintptr_t)placed->address, bytes, size)) {
		/* hipFree() would wait for the program's kernels. */
		free(placed);
		return NULL;
	}
	placed->size = size;
	memcpy(placed->bytes, bytes, size);
	placed->next = gpu->placed;
	return gpu->placed = placed;
}

uint64_t gpf_hip_place(struct gpf_hip_gpu *gpu, const void *bytes, size_t size)
{
	struct gpf_hip_saved saved = gpf_hip_enter((int)gpu->device.unit);
	struct gpf_hip_placed *placed;

	gpf_backend_lock(&gpf_hip_backend);
	placed = gpu->placed;
	while (placed && (placed->size != size || memcmp(placed->bytes, bytes, size) != 0))
		placed = placed->next;
	placed = placed ?: place(gpu, bytes, size);
	gpf_backend_unlock(&gpf_hip_backend);
	gpf_hip_leave(saved);
	return placed ? (uintptr_t)placed->address : 0;
}

static void free_gpu(struct gpf_hip_gpu *gpu)
{
	for (struct gpf_hip_placed *placed = gpu->placed, *next; placed; placed = next) {
		next = placed->next;
		gpu->hip->Free(placed->address);
		free(placed);
	}
	if (gpu->filter_event)
		gpu->hip->EventDestroy(gpu->filter_event);
	gpu->hip->Free(gpu->memory);
	gpu->hip->HostFree(gpu->pinned);
	free(gpu);
}

uint64_t gpf_hip_release(int number)
{
	uint64_t agent = 0;
	struct gpf_hip_gpu *gpu;

	gpf_backend_lock(&gpf_hip_backend);
	gpu = (struct gpf_hip_gpu *)gpf_device_find(&gpf_hip_backend, NULL, number);
	if (gpu) {
		struct gpf_hip_saved saved = gpf_hip_enter(number);

		gpu->hip->DeviceSynchronize();
		gpf_device_close(&gpu->device);
		agent = gpu->agent;
		free_gpu(gpu);
		gpf_hip_leave(saved);
	}
	gpf_backend_unlock(&gpf_hip_backend);
	return agent;
}
