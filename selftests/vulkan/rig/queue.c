// SPDX-License-Identifier: MIT
/* Command buffers, submissions, and each way of learning that one is done. */
#include <sched.h>

#include "rig.h"

VkCommandBuffer rig_begin(struct rig *rig)
{
	const VkCommandBufferAllocateInfo info = {
		RIG_TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
		.commandPool = rig->pool,
		.commandBufferCount = 1,
	};
	const VkCommandBufferBeginInfo begin = {
		RIG_TYPE(COMMAND_BUFFER_BEGIN_INFO),
		.flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
	};
	VkCommandBuffer commands;

	RIG_CHECK(vkAllocateCommandBuffers(rig->device, &info, &commands));
	RIG_CHECK(vkBeginCommandBuffer(commands, &begin));
	return commands;
}

void rig_barrier(VkCommandBuffer commands)
{
	const VkMemoryBarrier barrier = {
		RIG_TYPE(MEMORY_BARRIER),
		.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
		.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
	};

	vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
			     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
			     &barrier, 0, NULL, 0, NULL);
}

void rig_end(struct rig *rig, VkCommandBuffer commands)
{
	const VkEventCreateInfo event = { RIG_TYPE(EVENT_CREATE_INFO) };
	const VkQueryPoolCreateInfo query = {
		RIG_TYPE(QUERY_POOL_CREATE_INFO),
		.queryType = VK_QUERY_TYPE_TIMESTAMP,
		.queryCount = 1,
	};

	if (rig->wait == RIG_BY_EVENT) {
		if (!rig->event)
			RIG_CHECK(vkCreateEvent(rig->device, &event, NULL, &rig->event));
		vkCmdSetEvent(commands, rig->event, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
	} else if (rig->wait == RIG_BY_QUERY) {
		if (!rig->query)
			RIG_CHECK(vkCreateQueryPool(rig->device, &query, NULL, &rig->query));
		vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, rig->query, 0);
	}
	RIG_CHECK(vkEndCommandBuffer(commands));
}

static void submit(struct rig *rig, VkCommandBuffer commands, VkFence fence, bool signals)
{
	const VkTimelineSemaphoreSubmitInfo value = {
		RIG_TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO),
		.signalSemaphoreValueCount = 1,
		.pSignalSemaphoreValues = &rig->signalled,
	};
	const VkSubmitInfo info = {
		RIG_TYPE(SUBMIT_INFO),		 .pNext = signals ? &value : NULL,
		.commandBufferCount = 1,	 .pCommandBuffers = &commands,
		.signalSemaphoreCount = signals, .pSignalSemaphores = &rig->semaphore,
	};

	RIG_CHECK(vkQueueSubmit(rig->queue, 1, &info, fence));
}

static void submit2(struct rig *rig, VkCommandBuffer commands, VkFence fence, bool signals)
{
	const VkCommandBufferSubmitInfo buffer = {
		RIG_TYPE(COMMAND_BUFFER_SUBMIT_INFO),
		.commandBuffer = commands,
	};
	const VkSemaphoreSubmitInfo semaphore = {
		RIG_TYPE(SEMAPHORE_SUBMIT_INFO),
		.semaphore = rig->semaphore,
		.value = rig->signalled,
		.stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT,
	};
	const VkSubmitInfo2 info = {
		RIG_TYPE(SUBMIT_INFO_2),
		.commandBufferInfoCount = 1,
		.pCommandBufferInfos = &buffer,
		.signalSemaphoreInfoCount = signals,
		.pSignalSemaphoreInfos = &semaphore,
	};

	RIG_CHECK(RIG_CALL(rig, QueueSubmit2)(rig->queue, 1, &info, fence));
}

void rig_submit(struct rig *rig, VkCommandBuffer commands)
{
	bool signals = rig->wait == RIG_BY_SEMAPHORE || rig->wait == RIG_BY_SEMAPHORE_VALUE;
	bool fenced = rig->wait == RIG_BY_FENCE || rig->wait == RIG_BY_FENCE_STATUS;
	const VkFenceCreateInfo fence = { RIG_TYPE(FENCE_CREATE_INFO) };
	const VkSemaphoreTypeCreateInfo timeline = {
		RIG_TYPE(SEMAPHORE_TYPE_CREATE_INFO),
		.semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
	};
	const VkSemaphoreCreateInfo semaphore = { RIG_TYPE(SEMAPHORE_CREATE_INFO),
						  .pNext = &timeline };

	if (fenced && !rig->fence)
		RIG_CHECK(vkCreateFence(rig->device, &fence, NULL, &rig->fence));
	else if (fenced)
		RIG_CHECK(vkResetFences(rig->device, 1, &rig->fence));
	if (signals && !rig->semaphore)
		RIG_CHECK(vkCreateSemaphore(rig->device, &semaphore, NULL, &rig->semaphore));
	if (rig->wait == RIG_BY_EVENT)
		RIG_CHECK(vkResetEvent(rig->device, rig->event));
	if (rig->wait == RIG_BY_QUERY)
		vkResetQueryPool(rig->device, rig->query, 0, 1);
	rig->signalled += signals;
	(rig->submit2 ? submit2 : submit)(rig, commands, fenced ? rig->fence : VK_NULL_HANDLE,
					  signals);
}

static VkResult ask(struct rig *rig)
{
	const VkSemaphoreWaitInfo semaphore = {
		RIG_TYPE(SEMAPHORE_WAIT_INFO),
		.semaphoreCount = 1,
		.pSemaphores = &rig->semaphore,
		.pValues = &rig->signalled,
	};
	uint64_t value;
	VkResult result;

	switch (rig->wait) {
	case RIG_BY_QUEUE:
		return vkQueueWaitIdle(rig->queue);
	case RIG_BY_DEVICE:
		return vkDeviceWaitIdle(rig->device);
	case RIG_BY_FENCE:
		return vkWaitForFences(rig->device, 1, &rig->fence, true, UINT64_MAX);
	case RIG_BY_FENCE_STATUS:
		return vkGetFenceStatus(rig->device, rig->fence);
	case RIG_BY_SEMAPHORE:
		return vkWaitSemaphores(rig->device, &semaphore, UINT64_MAX);
	case RIG_BY_SEMAPHORE_VALUE:
		result = vkGetSemaphoreCounterValue(rig->device, rig->semaphore, &value);
		return !result && value < rig->signalled ? VK_NOT_READY : result;
	case RIG_BY_EVENT:
		result = vkGetEventStatus(rig->device, rig->event);
		return result == VK_EVENT_SET ? VK_SUCCESS : result;
	default:
		return vkGetQueryPoolResults(rig->device, rig->query, 0, 1, sizeof(value), &value,
					     sizeof(value), VK_QUERY_RESULT_64_BIT);
	}
}

void rig_wait(struct rig *rig)
{
	VkResult result;

	while ((result = ask(rig)) > 0)
		sched_yield();
	rig_check(result, "a wait");
}

void rig_free_waits(struct rig *rig)
{
	vkDestroyFence(rig->device, rig->fence, NULL);
	vkDestroySemaphore(rig->device, rig->semaphore, NULL);
	vkDestroyEvent(rig->device, rig->event, NULL);
	vkDestroyQueryPool(rig->device, rig->query, NULL);
}
