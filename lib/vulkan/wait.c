// SPDX-License-Identifier: MIT
/* Hooks each way for a program to learn that work has ended or a device is lost, and delivers. */
#include "vulkan/callback.h"
#include "vulkan/ring.h"

/* Threads that learn of a loss together all wait for its lines, as any of them may abort. */
GPF_DEFINE_LOCK(loss_lock)

static void deliver(struct gpf_vk_device *device, bool failed)
{
	uint64_t drops = gpf_vk_count_drops(device);

	gpf_vk_attend_sync(device, failed);
	/* The reader may have every record already, and then only a flush makes it count again. */
	if (drops > gpf_acquire(&device->ring->drops_shown)) {
		gpf_ring_sync(device->base.ring, true);
		gpf_release(&device->ring->drops_shown, drops);
	}
}

/* Into a ring of its own, as the host cannot write to the GPU's. */
static void write_fault(struct gpf_vk_device *device)
{
	struct gpf_producer *ring =
		gpf_ring_open(&(struct gpf_device_info){ .api = GPF_API_VULKAN,
							 .gpu = gpf_vk_gpu_number(device),
							 .name = device->properties.deviceName });

	if (!ring)
		return;
	gpf_write_fault(ring, "VK_ERROR_DEVICE_LOST: the device has faulted, hung or been reset",
			NULL);
	gpf_ring_close(ring);
}

VkResult gpf_vk_checked(struct gpf_vk_device *device, VkResult result)
{
	/* The program's callback may call exit() on one of those lines, which leads back here. */
	static __thread bool is_telling;

	if (result != VK_ERROR_DEVICE_LOST || !gpf_vk_has_ring(device) || is_telling)
		return result;
	is_telling = true;
	gpf_release(&device->ring->lost, true);
	gpf_lock_checked(&loss_lock);
	if (!device->ring->told_of_loss) {
		deliver(device, true);
		gpf_recorders_dump();
		write_fault(device);
		device->ring->told_of_loss = true;
	}
	pthread_mutex_unlock(&loss_lock);
	is_telling = false;
	return result;
}

/* Returns @result, which shows that some work has ended if it is @done. */
static VkResult waited(struct gpf_vk_device *device, VkResult result, VkResult done)
{
	if (result != done)
		return gpf_vk_checked(device, result);
	if (gpf_vk_has_ring(device))
		deliver(device, false);
	return result;
}

#define UNWRAP(...) __VA_ARGS__
/* For a call that shows nothing but a loss. No function returns this. */
#define NEVER VK_RESULT_MAX_ENUM

/* A hook whose first parameter is a @type called handle. */
#define HOOK(name, call, done, type, parameters, arguments)                 \
	static VkResult hook_##name(type handle UNWRAP parameters)          \
	{                                                                   \
		struct gpf_vk_device *device = gpf_vk_device_of(handle);    \
                                                                            \
		return waited(device, call(handle UNWRAP arguments), done); \
	}
#define WAIT(name, ...) HOOK(name, device->name, __VA_ARGS__)
#define LONG_WAIT(name, ...) HOOK(name, gpf_vk_attend_##name, __VA_ARGS__)

/* clang-format off */
LONG_WAIT(QueueWaitIdle, VK_SUCCESS, VkQueue, (), ())
LONG_WAIT(DeviceWaitIdle, VK_SUCCESS, VkDevice, (), ())
LONG_WAIT(WaitForFences, VK_SUCCESS, VkDevice,
     (, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t ns), (, count, fences, all, ns))
WAIT(GetFenceStatus, VK_SUCCESS, VkDevice, (, VkFence fence), (, fence))
LONG_WAIT(WaitSemaphores, VK_SUCCESS, VkDevice,
     (, const VkSemaphoreWaitInfo *info, uint64_t ns), (, info, ns))
WAIT(GetSemaphoreCounterValue, VK_SUCCESS, VkDevice,
     (, VkSemaphore semaphore, uint64_t *value), (, semaphore, value))
WAIT(GetEventStatus, VK_EVENT_SET, VkDevice, (, VkEvent event), (, event))
WAIT(QueuePresentKHR, NEVER, VkQueue, (, const VkPresentInfoKHR *info), (, info))
WAIT(AcquireNextImageKHR, NEVER, VkDevice,
     (, VkSwapchainKHR swapchain, uint64_t ns, VkSemaphore semaphore, VkFence fence, uint32_t *index),
     (, swapchain, ns, semaphore, fence, index))
/* clang-format on */

static VkResult hook_GetQueryPoolResults(VkDevice handle, VkQueryPool pool, uint32_t first,
					 uint32_t count, size_t size, void *data,
					 VkDeviceSize stride, VkQueryResultFlags flags)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);
	VkResult result =
		device->GetQueryPoolResults(handle, pool, first, count, size, data, stride, flags);
	/* Each query then has its own word, and some of those may say that it is done. */
	bool partly = result == VK_NOT_READY && flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT;

	return waited(device, result, partly ? VK_NOT_READY : VK_SUCCESS);
}

const struct gpf_vk_hook gpf_vk_wait_hooks[] = {
	GPF_VK_HOOK(QueueWaitIdle, hook_QueueWaitIdle),
	GPF_VK_HOOK(DeviceWaitIdle, hook_DeviceWaitIdle),
	GPF_VK_HOOK(WaitForFences, hook_WaitForFences),
	GPF_VK_HOOK(GetFenceStatus, hook_GetFenceStatus),
	GPF_VK_HOOK(WaitSemaphores, hook_WaitSemaphores),
	GPF_VK_HOOK(WaitSemaphoresKHR, hook_WaitSemaphores),
	GPF_VK_HOOK(GetSemaphoreCounterValue, hook_GetSemaphoreCounterValue),
	GPF_VK_HOOK(GetSemaphoreCounterValueKHR, hook_GetSemaphoreCounterValue),
	GPF_VK_HOOK(GetEventStatus, hook_GetEventStatus),
	GPF_VK_HOOK(GetQueryPoolResults, hook_GetQueryPoolResults),
	GPF_VK_HOOK(QueuePresentKHR, hook_QueuePresentKHR),
	GPF_VK_HOOK(AcquireNextImageKHR, hook_AcquireNextImageKHR),
	{ 0 },
};
