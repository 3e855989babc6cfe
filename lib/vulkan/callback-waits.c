// SPDX-License-Identifier: MIT
/* See callback.h. Each function packs up a wait for gpf_attend(). */
#include "vulkan/callback.h"

struct wait {
	struct gpf_vk_device *device;
	VkResult result;
	/* Each wait uses some of these. */
	VkQueue queue;
	const VkSemaphoreWaitInfo *info;
	const VkFence *fences;
	uint32_t count;
	VkBool32 all;
	uint64_t ns;
	bool failed;
};

static VkResult attend(void (*run)(void *data), struct wait wait)
{
	gpf_attend(gpf_acquire(&wait.device->base.ring), run, &wait);
	return wait.result;
}

static void wait_for_queue(void *data)
{
	struct wait *wait = data;

	wait->result = wait->device->QueueWaitIdle(wait->queue);
}

VkResult gpf_vk_attend_QueueWaitIdle(VkQueue queue)
{
	return attend(wait_for_queue, (struct wait){ gpf_vk_device_of(queue), .queue = queue });
}

static void wait_for_device(void *data)
{
	struct wait *wait = data;

	wait->result = wait->device->DeviceWaitIdle(wait->device->handle);
}

VkResult gpf_vk_attend_DeviceWaitIdle(VkDevice handle)
{
	return attend(wait_for_device, (struct wait){ .device = gpf_vk_device_of(handle) });
}

static void wait_for_fences(void *data)
{
	struct wait *wait = data;

	wait->result = wait->device->WaitForFences(wait->device->handle, wait->count, wait->fences,
						   wait->all, wait->ns);
}

VkResult gpf_vk_attend_WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences,
				     VkBool32 all, uint64_t ns)
{
	return attend(wait_for_fences, (struct wait){ gpf_vk_device_of(handle), .fences = fences,
						      .count = count, .all = all, .ns = ns });
}

static void wait_for_semaphores(void *data)
{
	struct wait *wait = data;

	wait->result = wait->device->WaitSemaphores(wait->device->handle, wait->info, wait->ns);
}

VkResult gpf_vk_attend_WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t ns)
{
	return attend(wait_for_semaphores,
		      (struct wait){ gpf_vk_device_of(handle), .info = info, .ns = ns });
}

static void wait_for_reader(void *data)
{
	struct wait *wait = data;

	gpf_device_sync(&wait->device->base, wait->failed);
}

void gpf_vk_attend_sync(struct gpf_vk_device *device, bool failed)
{
	attend(wait_for_reader, (struct wait){ device, .failed = failed });
}
