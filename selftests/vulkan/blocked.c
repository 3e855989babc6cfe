// SPDX-License-Identifier: MIT
/*
 * Usage: blocked semaphore|event SHADER
 * Submits a compute shader many times, behind something that it signals only afterwards.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "rig/rig.h"

#define RUNS 100

static struct rig rig = { .features = RIG_WAITS };
static struct rig_pipeline pipeline;
static VkSemaphore semaphore;

/* It may first wait for an @event. */
static VkCommandBuffer record(uint32_t groups, VkEvent event)
{
	VkCommandBuffer commands = rig_begin(&rig);

	if (event)
		vkCmdWaitEvents(commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT,
				VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, NULL, 0, NULL, 0, NULL);
	rig_run(&rig, commands, &pipeline, (const uint32_t[]){ groups, 1, 1 },
		(const uint32_t[RIG_PUSHED]){ 0 });
	rig_end(&rig, commands);
	return commands;
}

static void submit_behind(uint64_t value, VkCommandBuffer commands, VkFence fence)
{
	const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
	const VkTimelineSemaphoreSubmitInfo values = { RIG_TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO),
						       .waitSemaphoreValueCount = 1,
						       .pWaitSemaphoreValues = &value };
	const VkSubmitInfo batch = {
		RIG_TYPE(SUBMIT_INFO),	      .pNext = &values,
		.waitSemaphoreCount = 1,      .pWaitSemaphores = &semaphore,
		.pWaitDstStageMask = &stage,  .commandBufferCount = 1,
		.pCommandBuffers = &commands,
	};

	RIG_CHECK(vkQueueSubmit(rig.queue, 1, &batch, fence));
}

/* Then waits for @fence, and gives the layer time to see that its own has been signalled too. */
static void let_go(uint64_t value, VkFence fence)
{
	const VkSemaphoreSignalInfo signal = { RIG_TYPE(SEMAPHORE_SIGNAL_INFO),
					       .semaphore = semaphore, .value = value };

	RIG_CHECK(vkSignalSemaphore(rig.device, &signal));
	if (!fence)
		return;
	RIG_CHECK(vkWaitForFences(rig.device, 1, &fence, true, UINT64_MAX));
	usleep(50000);
}

/* Leaves a run in flight behind @event, just after one that has printed much. */
static void block_after_flood(VkEvent event)
{
	const VkFenceCreateInfo info = { RIG_TYPE(FENCE_CREATE_INFO) };
	VkFence fences[2];

	for (uint32_t i = 0; i < 2; i++) {
		RIG_CHECK(vkCreateFence(rig.device, &info, NULL, &fences[i]));
		submit_behind(i + 1, record(i * 16, VK_NULL_HANDLE), fences[i]);
	}
	let_go(1, fences[0]);
	rig_submit(&rig, record(1, event));
	let_go(2, fences[1]);
}

int main(int argc, char **argv)
{
	const VkSemaphoreTypeCreateInfo timeline = { RIG_TYPE(SEMAPHORE_TYPE_CREATE_INFO),
						     .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE };
	const VkSemaphoreCreateInfo info = { RIG_TYPE(SEMAPHORE_CREATE_INFO), .pNext = &timeline };
	const VkEventCreateInfo event_info = { RIG_TYPE(EVENT_CREATE_INFO) };
	const struct rig_recipe recipe = { .shaders = { { argv[argc - 1], NULL } }, .count = 1 };
	VkEvent event = VK_NULL_HANDLE;
	VkCommandBuffer commands;

	rig_open(&rig);
	rig_build(&rig, &recipe, &pipeline);
	commands = record(1, VK_NULL_HANDLE);
	RIG_CHECK(vkCreateSemaphore(rig.device, &info, NULL, &semaphore));
	if (argc == 3 && !strcmp(argv[1], "event")) {
		RIG_CHECK(vkCreateEvent(rig.device, &event_info, NULL, &event));
		block_after_flood(event);
	} else {
		submit_behind(1, commands, VK_NULL_HANDLE);
	}
	for (int i = 1; i < RUNS; i++)
		rig_submit(&rig, commands);
	dprintf(STDOUT_FILENO, "signalling\n");
	if (event)
		RIG_CHECK(vkSetEvent(rig.device, event));
	else
		let_go(1, VK_NULL_HANDLE);
	rig_wait(&rig);
	_exit(0);
}
