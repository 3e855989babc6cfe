/* SPDX-License-Identifier: MIT */
/* The layer's side of a device's ring: what the files of its back end share. */
#ifndef GPF_VULKAN_RING_H
#define GPF_VULKAN_RING_H

#include "vulkan/layer.h"

/* Memory that both shaders and the host reach. */
struct gpf_vk_buffer {
	VkBuffer handle;
	VkDeviceMemory memory;
	VkMemoryPropertyFlags flags;
	uint64_t address;
	void *mapping;
};

/* A queue that can run shaders. */
struct gpf_vk_queue {
	VkQueue handle;
	uint32_t family;
	VkCommandPool pool;
	VkCommandBuffer
		barrier; /* shows the host what shaders stored; NULL where it sees that anyway */
	unsigned int pending; /* submissions that are not known to have ended */
	uint64_t waited_before; /* gpf_vk_feed.waited, when the oldest of them began */
};

/* A submission's marker. */
struct gpf_vk_fence {
	VkFence handle;
	struct gpf_vk_device *device;
	struct gpf_vk_queue *queue;
	bool may_block; /* it waits for a semaphore, which a later call may be the one to signal */
	struct gpf_vk_fence *next; /* among the spare ones */
};

/* The host's polling for the shaders: see state.h. */
struct gpf_vk_feed {
	struct gpf_producer *ring;
	pthread_t thread;
	bool started, parked, stopping;
	bool submitted; /* since the thread's last turn */
	uint32_t wakes; /* a futex */
	bool holds_back; /* submissions wait for room */
	uint64_t patience; /* of shaders, with a silent reader */

	uint64_t tail; /* these two are as the state was last given them */
	bool silent;
	uint64_t beat; /* the reader's */
	uint64_t fed_at; /* when the state was last brought up to date */
	uint64_t flood_at; /* when the tail was last seen to move in a flood */
	uint64_t turn_at; /* when the thread last looked for shaders that wait */
	uint64_t silence; /* ns for which room has been wanted, with no sign of the reader */
	uint64_t waited; /* ns for which shaders have waited in all */

	/* Where shaders cannot wait, submissions in flight are given room in advance. */
	uint64_t appetite; /* the slots that each is expected to take */
	bool stalled; /* earlier work was waited for in vain, and none has ended since */
	uint64_t head; /* when this round of measuring that began */
	unsigned int round,
		ended; /* submissions that were then in flight, and that have ended since */
	unsigned int pending, may_block; /* those in flight now, and of them those that may block */
};

struct gpf_vk_ring {
	bool tried; /* to open it */
	bool lost;
	bool told_of_loss;
	uint64_t drops_shown; /* the count of dropped calls that a wait has put on the outputs */
	struct gpf_vk_buffer records; /* the ring, or the second one of a relay */
	struct gpf_vk_buffer state;

	pthread_mutex_t lock; /* guards what follows. Nothing waits under it */
	struct gpf_vk_feed feed;
	struct gpf_vk_fence *spare;
	unsigned int nqueues;
	struct gpf_vk_queue queues[];
};

static inline struct gpf_writer *gpf_vk_writer(const struct gpf_vk_device *device)
{
	return device->ring->state.mapping;
}

static inline bool gpf_vk_is_cpu(const struct gpf_vk_device *device)
{
	return device->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
}

/* The "gpu" of its lines. */
static inline int gpf_vk_gpu_number(const struct gpf_vk_device *device)
{
	return gpf_vk_is_cpu(device) ? -1 : device->index;
}

/* Can its shaders print? If not, this costs one load. */
static inline bool gpf_vk_has_ring(const struct gpf_vk_device *device)
{
	if (!gpf_acquire(&device->base.ring))
		return false;
	gpf_process_check();
	return gpf_acquire(&device->base.ring);
}

/* memory.c. A buffer that fails is left as zeroes. */

/* Makes gpf_vk_ring.records the memory of @ring itself. Returns false if the driver will not. */
bool gpf_vk_import_ring(struct gpf_vk_device *device, struct gpf_producer *ring);
/* Makes it @size bytes of the driver's own memory. */
VkResult gpf_vk_allocate_ring(struct gpf_vk_device *device, size_t size);
VkResult gpf_vk_allocate_state(struct gpf_vk_device *device);
void gpf_vk_free_buffer(struct gpf_vk_device *device, struct gpf_vk_buffer *buffer);

/* queues.c */

/* Fills in gpf_vk_ring.queues, which has room for all of @info's. */
VkResult gpf_vk_find_queues(struct gpf_vk_device *device, const VkDeviceCreateInfo *info);
VkResult gpf_vk_make_barriers(struct gpf_vk_device *device);
/* Returns a fence that is not signalled, or NULL. */
struct gpf_vk_fence *gpf_vk_take_fence(struct gpf_vk_device *device);
void gpf_vk_spare_fence(struct gpf_vk_fence *fence);
void gpf_vk_free_queues(struct gpf_vk_device *device);

/* feed.c. A flight recorder needs none of this, and these calls do nothing for one. */

/* @writer is the state that shaders are about to get. Returns 0 or a negative errno. */
int gpf_vk_feed_start(struct gpf_vk_device *device, struct gpf_producer *ring,
		      const struct gpf_writer *writer);
/* From now on shaders do not wait. */
void gpf_vk_feed_stop(struct gpf_vk_device *device);
/* Before a submission: waits until the ring has room for it, and tells its shaders so. */
void gpf_vk_feed_make_room(struct gpf_vk_device *device);
/* The submission of @fence is about to be made; or it is over, perhaps by being refused. */
void gpf_vk_feed_begin(const struct gpf_vk_fence *fence);
void gpf_vk_feed_end(const struct gpf_vk_fence *fence);
/* Makes the ring's count of dropped calls exact, and returns it. */
uint64_t gpf_vk_count_drops(struct gpf_vk_device *device);

/* wait.c */

/* Returns @result. If that is VK_ERROR_DEVICE_LOST, it first delivers the device's last lines. */
VkResult gpf_vk_checked(struct gpf_vk_device *device, VkResult result);

#endif
