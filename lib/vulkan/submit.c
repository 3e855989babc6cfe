// SPDX-License-Identifier: MIT
/* Hooks submissions, and tells the device layer of them. Any of them may have a shader that prints. */
#include <stdlib.h>
#include <string.h>

#include "vulkan/ring.h"

/* The arguments of vkQueueSubmit(), or of vkQueueSubmit2() if it is the second form. */
struct submission {
	VkQueue queue;
	bool second_form;
	uint32_t count;
	union {
		const void *batches;
		const VkSubmitInfo *first;
		const VkSubmitInfo2 *second;
	};
};

static VkResult pass_on(struct gpf_vk_device *device, const struct submission *work, VkFence fence)
{
	return work->second_form ?
		       device->QueueSubmit2(work->queue, work->count, work->second, fence) :
		       device->QueueSubmit(work->queue, work->count, work->first, fence);
}

static size_t count_commands(const struct submission *work)
{
	size_t count = 0;

	for (uint32_t i = 0; i < work->count; i++)
		count += work->second_form ? work->second[i].commandBufferInfoCount :
					     work->first[i].commandBufferCount;
	return count;
}

static bool has_waits(const struct submission *work)
{
	for (uint32_t i = 0; i < work->count; i++)
		if (work->second_form ? work->second[i].waitSemaphoreInfoCount :
					work->first[i].waitSemaphoreCount)
			return true;
	return false;
}

/* These two end each batch with @barrier, so that it comes before all that the batch signals. */
static void *first_with_barrier(const struct submission *work, VkCommandBuffer barrier)
{
	VkSubmitInfo *batches =
		malloc(work->count * sizeof(*batches) +
		       (count_commands(work) + work->count) * sizeof(VkCommandBuffer));
	VkCommandBuffer *commands;

	if (!batches)
		return NULL;
	commands = mempcpy(batches, work->first, work->count * sizeof(*batches));
	for (VkSubmitInfo *batch = batches; batch < batches + work->count; batch++) {
		/* Such a batch has a mask for each command buffer, so none can be added. */
		if (!batch->commandBufferCount ||
		    gpf_vk_chain_find(batch, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO))
			continue;
		batch->pCommandBuffers =
			memcpy(commands, batch->pCommandBuffers,
			       batch->commandBufferCount * sizeof(VkCommandBuffer));
		commands += batch->commandBufferCount++;
		*commands++ = barrier;
	}
	return batches;
}

static void *second_with_barrier(const struct submission *work, VkCommandBuffer barrier)
{
	VkCommandBufferSubmitInfo *commands;
	VkSubmitInfo2 *batches = malloc(work->count * sizeof(*batches) +
					(count_commands(work) + work->count) * sizeof(*commands));

	if (!batches)
		return NULL;
	commands = mempcpy(batches, work->second, work->count * sizeof(*batches));
	for (VkSubmitInfo2 *batch = batches; batch < batches + work->count; batch++) {
		if (!batch->commandBufferInfoCount)
			continue;
		batch->pCommandBufferInfos =
			memcpy(commands, batch->pCommandBufferInfos,
			       batch->commandBufferInfoCount * sizeof(*commands));
		commands += batch->commandBufferInfoCount++;
		*commands++ =
			(VkCommandBufferSubmitInfo){ VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
						     NULL, barrier, 0 };
	}
	return batches;
}

static VkResult pass_on_with_barrier(struct gpf_vk_device *device, struct submission work,
				     VkCommandBuffer barrier, VkFence fence)
{
	void *batches;
	VkResult result;

	if (!barrier)
		return pass_on(device, &work, fence);
	batches = work.second_form ? second_with_barrier(&work, barrier) :
				     first_with_barrier(&work, barrier);
	work.batches = batches;
	result = batches ? pass_on(device, &work, fence) : VK_ERROR_OUT_OF_HOST_MEMORY;
	free(batches);
	return result;
}

/*
 * The program may reset or destroy its own fence at any time, so ours follows in an empty
 * submission. The queue is the caller's alone until this returns, as Vulkan requires of it.
 */
static VkResult submit_marked(struct gpf_vk_device *device, const struct submission *work,
			      struct gpf_vk_fence *ours, VkFence theirs)
{
	VkResult result, marked;

	gpf_device_begin(&device->base, 0);
	gpf_vk_feed_begin(ours);
	result = pass_on_with_barrier(device, *work, ours->queue->barrier, theirs ?: ours->handle);
	marked = result || !theirs ? result :
				     device->QueueSubmit(work->queue, 0, NULL, ours->handle);
	if (!marked) {
		gpf_device_mark(&device->base, (uintptr_t)work->queue, ours);
		return result;
	}
	gpf_vk_feed_end(ours);
	gpf_vk_spare_fence(ours);
	if (result || marked == VK_ERROR_DEVICE_LOST)
		gpf_device_end(&device->base);
	else
		gpf_device_mark(&device->base, 0, NULL);
	gpf_vk_checked(device, marked);
	return result;
}

static struct gpf_vk_queue *find_queue(struct gpf_vk_ring *ring, VkQueue handle)
{
	for (unsigned int i = 0; i < ring->nqueues; i++)
		if (ring->queues[i].handle == handle)
			return &ring->queues[i];
	return NULL;
}

static VkResult submit(struct gpf_vk_device *device, const struct submission *work, VkFence theirs)
{
	struct gpf_vk_queue *queue = find_queue(device->ring, work->queue);
	bool may_block = has_waits(work);
	struct gpf_vk_fence *ours;

	/* A wait with no commands still holds up the work that follows it. */
	if (!queue || !(count_commands(work) || may_block) || gpf_acquire(&device->ring->lost))
		return gpf_vk_checked(device, pass_on(device, work, theirs));
	gpf_vk_feed_make_room(device);
	ours = gpf_vk_take_fence(device);
	if (!ours)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	ours->queue = queue;
	ours->may_block = may_block;
	return submit_marked(device, work, ours, theirs);
}

static VkResult queue_submit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
			     VkFence fence)
{
	struct gpf_vk_device *device = gpf_vk_device_of(queue);

	if (!gpf_vk_has_ring(device))
		return device->QueueSubmit(queue, count, batches, fence);
	return submit(device, &(struct submission){ queue, false, count, { batches } }, fence);
}

static VkResult queue_submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
			      VkFence fence)
{
	struct gpf_vk_device *device = gpf_vk_device_of(queue);

	if (!gpf_vk_has_ring(device))
		return device->QueueSubmit2(queue, count, batches, fence);
	return submit(device, &(struct submission){ queue, true, count, { batches } }, fence);
}

const struct gpf_vk_hook gpf_vk_queue_hooks[] = {
	GPF_VK_HOOK(QueueSubmit, queue_submit),
	GPF_VK_HOOK(QueueSubmit2, queue_submit2),
	GPF_VK_HOOK(QueueSubmit2KHR, queue_submit2),
	{ 0 },
};
