// SPDX-License-Identifier: MIT
/* The Vulkan back end of the device layer: opens a device's ring by the best route, and closes it. */
#include <stdlib.h>
#include <string.h>

#include "vulkan/callback.h"
#include "vulkan/ring.h"
#include "vulkan/shader.h"

/*
 * Mesa 22.3 ends all of a shader's loops, the program's too, after 65,535 turns in all. This is the
 * earliest that has been seen not to.
 */
#define FIRST_PATIENT_LAVAPIPE VK_MAKE_API_VERSION(0, 26, 1, 6)

static struct gpf_vk_device *device_of(struct gpf_device *base)
{
	return (struct gpf_vk_device *)base;
}

/* If the module's ring is refused, the core offers a memfd. After that the relay is tried. */
static int attach(struct gpf_device *base, struct gpf_producer *ring)
{
	return base->relayed || gpf_vk_import_ring(device_of(base), ring) ? 0 : GPF_UNREACHABLE;
}

static void detach(struct gpf_device *base, struct gpf_producer *ring)
{
	struct gpf_vk_device *device = device_of(base);

	(void)ring;
	gpf_vk_feed_stop(device);
	/* The driver must let go of the ring's pages before they are unmapped. */
	if (!base->relayed)
		gpf_vk_free_buffer(device, &device->ring->records);
}

/* Vulkan does not promise it, so these are the drivers on which it has been seen. */
static bool shows_stores_at_once(const struct gpf_vk_device *device)
{
	return device->driver == VK_DRIVER_ID_NVIDIA_PROPRIETARY ||
	       device->driver == VK_DRIVER_ID_MESA_LLVMPIPE;
}

/* A shader must see the host's stores as it runs, and on a GPU it must be able to time itself. */
static bool can_wait(const struct gpf_vk_device *device)
{
	if (device->driver == VK_DRIVER_ID_MESA_LLVMPIPE)
		return device->properties.driverVersion >= FIRST_PATIENT_LAVAPIPE;
	return device->driver == VK_DRIVER_ID_NVIDIA_PROPRIETARY && device->has_clock &&
	       device->ring->state.flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
}

static void set_target(struct gpf_vk_device *device, const struct gpf_writer *writer)
{
	struct gpf_spv_target *target = &device->target;

	target->ring = writer->ring;
	target->state = device->base.state;
	target->slots = writer->slots;
	target->is_cpu = gpf_vk_is_cpu(device);
	target->seals = !shows_stores_at_once(device) && !device->base.relayed;
	/* In a ray stage, a real call loses the device. */
	if (device->driver == VK_DRIVER_ID_NVIDIA_PROPRIETARY)
		target->calling_stages = (1u << GPF_STAGE_RAY_GENERATION) - 1;
	target->has_clock = device->has_clock;
	if (device->base.recorder)
		target->full = GPF_SPV_OVERWRITE;
	else if (writer->flags & GPF_WRITER_DROP || !can_wait(device))
		target->full = GPF_SPV_DROP;
	else
		target->full = GPF_SPV_WAIT;
	target->patience =
		target->full == GPF_SPV_WAIT && !target->is_cpu ? GPF_WATCHDOG_PATIENCE : 0;
}

/* NVIDIA's shaders read the same count of ns as its timestamps do. */
static VkResult set_clock(struct gpf_vk_device *device, struct gpf_producer *ring)
{
	static const VkCalibratedTimestampInfoEXT which = {
		VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, NULL, VK_TIME_DOMAIN_DEVICE_EXT
	};
	uint64_t shortest = UINT64_MAX, count, deviation;
	VkResult result = VK_SUCCESS;

	/* The quickest of a few tries is the one that was not interrupted. */
	for (int i = 0; !result && i < 3; i++) {
		uint64_t before = gpf_now(CLOCK_REALTIME), span;

		result = device->GetCalibratedTimestampsEXT(device->handle, 1, &which, &count,
							    &deviation);
		span = gpf_now(CLOCK_REALTIME) - before;
		if (!result && span < shortest) {
			shortest = span;
			gpf_device_set_clock(ring, GPF_CLOCK_IN_NS, count, before + span / 2);
		}
	}
	return result;
}

static void update_clock(struct gpf_device *base)
{
	if (device_of(base)->has_clock)
		set_clock(device_of(base), base->ring);
}

/* Once this has returned, other threads' submissions may find the ring. So it readies everything. */
static int allocate(struct gpf_device *base, struct gpf_producer *ring, struct gpf_writer *writer)
{
	struct gpf_vk_device *device = device_of(base);
	struct gpf_vk_buffer *records = &device->ring->records;
	VkResult result = gpf_vk_allocate_state(device);

	if (!result && base->relayed)
		result = gpf_vk_allocate_ring(device, GPF_DONE_OFFSET(writer->slots));
	if (!result && !shows_stores_at_once(device))
		result = gpf_vk_make_barriers(device);
	if (result)
		return result;
	base->state = device->ring->state.address;
	writer->ring = base->ring_address = records->address;
	set_target(device, writer);
	if (!device->has_clock || set_clock(device, ring))
		gpf_ring_set_clock(ring, 0, 0);
	if ((base->relayed && !gpf_device_relay(base, ring, writer, records->mapping)) ||
	    gpf_vk_feed_start(device, ring, writer))
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	return VK_SUCCESS;
}

static void *in_state(struct gpf_device *base, uint64_t address)
{
	return (char *)gpf_vk_writer(device_of(base)) + (address - base->state);
}

static int copy(struct gpf_device *base, uint64_t to, const void *from, size_t size)
{
	memcpy(in_state(base, to), from, size);
	return 0;
}

/* Shaders may be changing the words, so each is read whole. */
static int fetch(struct gpf_device *base, void *to, uint64_t from, size_t size)
{
	for (size_t i = 0; i < size / sizeof(uint64_t); i++)
		((uint64_t *)to)[i] = gpf_acquire((uint64_t *)in_state(base, from) + i);
	return 0;
}

static void send_filter(struct gpf_device *base, const struct gpf_writer *from)
{
	gpf_vk_shaders_filter(device_of(base), from);
}

static int mark(struct gpf_device *base, struct gpf_marker *marker, void *fence)
{
	(void)base;
	marker->event = fence;
	return fence ? 0 : VK_ERROR_UNKNOWN;
}

static enum gpf_marker_state poll_fence(struct gpf_device *base, const struct gpf_marker *marker)
{
	const struct gpf_vk_fence *fence = marker->event;
	struct gpf_vk_device *device = device_of(base);
	VkResult result = device->GetFenceStatus(device->handle, fence->handle);

	if (result == VK_ERROR_DEVICE_LOST)
		gpf_release(&device->ring->lost, true);
	if (result && !gpf_acquire(&device->ring->lost))
		return GPF_RUNNING;
	gpf_vk_count_drops(device);
	return gpf_acquire(&device->ring->lost) ? GPF_CRASHED : GPF_ENDED;
}

static void release(struct gpf_marker *marker)
{
	if (!marker->event)
		return;
	gpf_vk_feed_end(marker->event);
	gpf_vk_spare_fence(marker->event);
}

/* The program may never have asked, and so never have learned of a loss. */
static void finish(struct gpf_device *base)
{
	struct gpf_vk_device *device = device_of(base);

	gpf_vk_feed_stop(device);
	if (gpf_acquire(&device->ring->lost))
		gpf_vk_checked(device, VK_ERROR_DEVICE_LOST);
}

static struct gpf_backend backend = {
	.attach = attach,
	.detach = detach,
	.allocate = allocate,
	.copy = copy,
	.fetch = fetch,
	.send_filter = send_filter,
	.mark = mark,
	.poll = poll_fence,
	.release = release,
	.clock = update_clock,
	.clock_interval = GPF_SECOND,
	.finish = finish,
	.adds_sites = true,
	.unordered = true,
};

VkResult gpf_vk_ring_init(struct gpf_vk_device *device, const VkDeviceCreateInfo *info)
{
	size_t queues = 0;

	for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
		queues += info->pQueueCreateInfos[i].queueCount;
	device->ring = calloc(1, sizeof(*device->ring) + queues * sizeof(struct gpf_vk_queue));
	if (!device->ring)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	pthread_mutex_init(&device->ring->lock, NULL);
	return device->lacks ? VK_SUCCESS : gpf_vk_find_queues(device, info);
}

/* Hold the back end's lock. */
static void open_ring(struct gpf_vk_device *device)
{
	const char *name = device->properties.deviceName;
	struct gpf_device *base = &device->base;
	int error;

	base->state_extra = sizeof(struct gpf_vk_state) - sizeof(struct gpf_writer);
	/*
	 * AMD's GPUs keep stores to imported pages in their cache, and write them back late and in
	 * any order. Only their own coherent memory shows whole records while a shader runs.
	 */
	base->relayed =
		device->has_coherent_memory || !(device->imports_dma_buf || device->imports_host);
	base->listener = gpf_vk_listener(device);
	/* The loader loads the driver again for a new instance, and our handler must run before its. */
	backend.has_exit_handler = false;
	gpf_device_add(&backend, base);
	error = gpf_device_open(base, GPF_API_VULKAN, gpf_vk_gpu_number(device), name);
	if (error == GPF_NO_RING && errno == -GPF_UNREACHABLE) {
		base->relayed = true;
		error = gpf_device_open(base, GPF_API_VULKAN, gpf_vk_gpu_number(device), name);
	}
	if (error == GPF_NO_RING)
		gpf_vk_not_captured("there is no ring. Run gpuprintf doctor");
	else if (error)
		gpf_vk_not_captured(
			"%s has no memory for a ring (error %d). Set a smaller GPUPRINTF_RING_SIZE",
			name, error);
	if (!error)
		return;
	gpf_vk_free_buffer(device, &device->ring->records);
	gpf_vk_free_buffer(device, &device->ring->state);
}

/* The parent of this process opened it, and has its threads and its memory. */
static bool is_inherited(const struct gpf_vk_device *device)
{
	return device->ring->state.handle && !device->base.ring;
}

struct gpf_vk_state *gpf_vk_open_ring(struct gpf_vk_device *device)
{
	struct gpf_vk_ring *ring = device->ring;

	if (gpf_vk_has_ring(device))
		return ring->state.mapping;
	gpf_backend_lock(&backend);
	if (is_inherited(device))
		gpf_vk_not_captured("the device was made before a fork. Make it in the child");
	else if (!ring->tried)
		open_ring(device);
	ring->tried = true;
	gpf_backend_unlock(&backend);
	return gpf_vk_has_ring(device) ? ring->state.mapping : NULL;
}

void gpf_vk_ring_free(struct gpf_vk_device *device)
{
	struct gpf_vk_ring *ring = device->ring;

	/* The program has waited for its own work, but our fences come after that. */
	if (gpf_vk_has_ring(device)) {
		gpf_vk_checked(device, device->DeviceWaitIdle(device->handle));
		gpf_vk_count_drops(device);
	}
	if (ring && ring->tried && !is_inherited(device)) {
		gpf_backend_lock(&backend);
		gpf_device_close(&device->base);
		gpf_backend_unlock(&backend);
		gpf_vk_free_buffer(device, &ring->records);
		gpf_vk_free_buffer(device, &ring->state);
		gpf_vk_free_queues(device);
	}
	free(ring);
	device->ring = NULL;
}
