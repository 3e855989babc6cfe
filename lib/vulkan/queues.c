// SPDX-License-Identifier: MIT
/* What the layer adds to a submission: a queue's barrier to the host, and a fence of its own. */
#include <stdlib.h>

#include "vulkan/ring.h"

static VkQueue get_queue(struct gpf_vk_device *device, const VkDeviceQueueCreateInfo *made,
			 uint32_t index)
{
	const VkDeviceQueueInfo2 which = { VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, NULL, made->flags,
					   made->queueFamilyIndex, index };
	VkQueue queue = VK_NULL_HANDLE;

	if (made->flags)
		device->GetDeviceQueue2(device->handle, &which, &queue);
	else
		device->GetDeviceQueue(device->handle, made->queueFamilyIndex, index, &queue);
	return queue;
}

VkResult gpf_vk_find_queues(struct gpf_vk_device *device, const VkDeviceCreateInfo *info)
{
	gpf_scoped VkQueueFamilyProperties *families = NULL;
	struct gpf_vk_ring *ring = device->ring;
	uint32_t count = 0;

	device->instance->GetPhysicalDeviceQueueFamilyProperties(device->gpu, &count, NULL);
	families = calloc(count, sizeof(*families));
	if (!families)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	device->instance->GetPhysicalDeviceQueueFamilyProperties(device->gpu, &count, families);
	for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
		const VkDeviceQueueCreateInfo *made = &info->pQueueCreateInfos[i];
		uint32_t family = made->queueFamilyIndex;

		if (family >= count ||
		    !(families[family].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)))
			continue;
		for (uint32_t index = 0; index < made->queueCount; index++)
			ring->queues[ring->nqueues++] =
				(struct gpf_vk_queue){ .handle = get_queue(device, made, index),
						       .family = family };
	}
	return VK_SUCCESS;
}

static VkResult record_barrier(struct gpf_vk_device *device, VkCommandBuffer commands)
{
	static const VkCommandBufferBeginInfo begin = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
		.flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
	};
	static const VkMemoryBarrier barrier = { VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
						 VK_ACCESS_MEMORY_WRITE_BIT,
						 VK_ACCESS_HOST_READ_BIT };
	VkResult result = device->set_loader_data(device->handle, commands) ?:
				  device->BeginCommandBuffer(commands, &begin);

	if (result)
		return result;
	device->CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
				   VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
	return device->EndCommandBuffer(commands);
}

static VkResult make_barrier(struct gpf_vk_device *device, struct gpf_vk_queue *queue)
{
	const VkCommandPoolCreateInfo pool = { VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL, 0,
					       queue->family };
	VkCommandBufferAllocateInfo one = { VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
					    VK_NULL_HANDLE, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1 };
	VkResult result = device->CreateCommandPool(device->handle, &pool, NULL, &one.commandPool);

	if (result)
		return result;
	queue->pool = one.commandPool;
	return device->AllocateCommandBuffers(device->handle, &one, &queue->barrier) ?:
		       record_barrier(device, queue->barrier);
}

VkResult gpf_vk_make_barriers(struct gpf_vk_device *device)
{
	VkResult result = VK_SUCCESS;

	for (unsigned int i = 0; !result && i < device->ring->nqueues; i++)
		result = make_barrier(device, &device->ring->queues[i]);
	return result;
}

static struct gpf_vk_fence *new_fence(struct gpf_vk_device *device)
{
	static const VkFenceCreateInfo info = { .sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO };
	struct gpf_vk_fence *fence = calloc(1, sizeof(*fence));

	if (!fence || device->CreateFence(device->handle, &info, NULL, &fence->handle)) {
		free(fence);
		return NULL;
	}
	fence->device = device;
	return fence;
}

static struct gpf_vk_fence *take_spare(struct gpf_vk_ring *ring)
{
	struct gpf_vk_fence *fence;

	pthread_mutex_lock(&ring->lock);
	fence = ring->spare;
	if (fence)
		ring->spare = fence->next;
	pthread_mutex_unlock(&ring->lock);
	return fence;
}

/* No marker has a spare fence, so nothing polls it while it is reset or submitted. */
struct gpf_vk_fence *gpf_vk_take_fence(struct gpf_vk_device *device)
{
	struct gpf_vk_fence *fence = take_spare(device->ring);

	/* A poll gives back those of submissions that have ended. */
	if (!fence) {
		gpf_device_is_running(&device->base);
		fence = take_spare(device->ring);
	}
	if (!fence)
		return new_fence(device);
	if (!device->ResetFences(device->handle, 1, &fence->handle))
		return fence;
	gpf_vk_spare_fence(fence);
	return NULL;
}

void gpf_vk_spare_fence(struct gpf_vk_fence *fence)
{
	struct gpf_vk_ring *ring = fence->device->ring;

	pthread_mutex_lock(&ring->lock);
	fence->next = ring->spare;
	ring->spare = fence;
	pthread_mutex_unlock(&ring->lock);
}

void gpf_vk_free_queues(struct gpf_vk_device *device)
{
	struct gpf_vk_ring *ring = device->ring;

	for (struct gpf_vk_fence *fence; (fence = take_spare(ring)); free(fence))
		device->DestroyFence(device->handle, fence->handle, NULL);
	for (unsigned int i = 0; i < ring->nqueues; i++)
		device->DestroyCommandPool(device->handle, ring->queues[i].pool, NULL);
}
