// SPDX-License-Identifier: MIT
/*
 * Usage: blocked SHADER
 * Submits a compute shader many times, behind a semaphore that it signals only afterwards.
 */
#include <stdio.h>
#include <unistd.h>

#include "rig/rig.h"

#define RUNS 100

static void submit_behind(struct rig *rig, VkSemaphore semaphore, const uint64_t *value,
			  VkCommandBuffer commands)
{
	const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
	const VkTimelineSemaphoreSubmitInfo values = { RIG_TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO),
						       .waitSemaphoreValueCount = 1,
						       .pWaitSemaphoreValues = value };
	const VkSubmitInfo batch = {
		RIG_TYPE(SUBMIT_INFO),	      .pNext = &values,
		.waitSemaphoreCount = 1,      .pWaitSemaphores = &semaphore,
		.pWaitDstStageMask = &stage,  .commandBufferCount = 1,
		.pCommandBuffers = &commands,
	};

	RIG_CHECK(vkQueueSubmit(rig->queue, 1, &batch, VK_NULL_HANDLE));
}

int main(int argc, char **argv)
{
	const VkSemaphoreTypeCreateInfo timeline = { RIG_TYPE(SEMAPHORE_TYPE_CREATE_INFO),
						     .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE };
	const VkSemaphoreCreateInfo info = { RIG_TYPE(SEMAPHORE_CREATE_INFO), .pNext = &timeline };
	const struct rig_recipe recipe = { .shaders = { { argv[argc - 1], NULL } }, .count = 1 };
	VkSemaphoreSignalInfo signal = { RIG_TYPE(SEMAPHORE_SIGNAL_INFO), .value = 1 };
	struct rig rig = { .features = RIG_WAITS };
	struct rig_pipeline pipeline;
	VkCommandBuffer commands;

	rig_open(&rig);
	rig_build(&rig, &recipe, &pipeline);
	commands = rig_begin(&rig);
	rig_run(&rig, commands, &pipeline, (const uint32_t[]){ 1, 1, 1 },
		(const uint32_t[RIG_PUSHED]){ 0 });
	rig_end(&rig, commands);
	RIG_CHECK(vkCreateSemaphore(rig.device, &info, NULL, &signal.semaphore));
	submit_behind(&rig, signal.semaphore, &signal.value, commands);
	for (int i = 1; i < RUNS; i++)
		rig_submit(&rig, commands);
	dprintf(STDOUT_FILENO, "signalling\n");
	RIG_CHECK(vkSignalSemaphore(rig.device, &signal));
	rig_wait(&rig);
	_exit(0);
}
