// SPDX-License-Identifier: MIT
/*
 * Vulkan for selftests/device. It runs items.comp.spv, which suite.sh in this folder makes.
 * Lavapipe has one queue, so each of the suite's queues is a device.
 */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#include <gpuprintf.h>

#include "base/util.h"
#include "device/backend.h"
#include "rig/rig.h"

/* The shader's words. It does not wait unless the job is held. */
enum {
	REACHED,
	RELEASED
};

static struct rig rigs[QUEUES];
static struct rig_pipeline pipelines[QUEUES];

/* A shader cannot reach a struct job, so a thread passes the held one's flags on. */
static struct job *held;
static pthread_t messenger;
static pid_t messenger_pid;
static bool exiting;

static void *pass_flags(void *data)
{
	uint32_t *words = data;

	while (!gpf_acquire(&exiting) && !gpf_acquire(&held->released)) {
		gpf_release(&held->reached, (int)gpf_acquire(&words[REACHED]));
		usleep(1000);
	}
	gpf_release(&words[RELEASED], gpf_acquire(&held->released));
	return NULL;
}

static void end_messenger(void)
{
	if (messenger_pid == getpid())
		pthread_join(messenger, NULL);
	messenger_pid = 0;
}

static void before_driver_exits(void)
{
	gpf_release(&exiting, true);
	end_messenger();
}

static void open_queue(int queue)
{
	static const struct rig_recipe recipe = { .shaders = { { "items.comp.spv", NULL } },
						  .count = 1 };
	static bool registered;

	/* A running shader on NVIDIA sees the host's stores only in the GPU's own memory. */
	rigs[queue] = (struct rig){ .features = RIG_CLOCK,
				    .buffer_flags = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT };
	rig_open(&rigs[queue]);
	/* Between the driver's exit handlers and the ring's, so it runs between them too. */
	if (!registered)
		registered = !atexit(before_driver_exits);
	rig_build(&rigs[queue], &recipe, &pipelines[queue]);
}

void backend_launch(int queue, struct job *job)
{
	const uint32_t pushed[RIG_PUSHED] = { job->first, job->middle, job->end, !job->released };
	struct rig *rig = &rigs[queue];
	VkCommandBuffer commands;

	if (!rig->device) {
		/* Two devices have two rings, and nothing else orders their lines. */
		gpuprintf_flush();
		open_queue(queue);
	}
	if (!job->released) {
		end_messenger();
		held = job;
		((uint64_t *)rig->words.data)[0] = 0;
		messenger_pid = getpid();
		if (pthread_create(&messenger, NULL, pass_flags, rig->words.data))
			errx(1, "cannot start a thread");
	}
	commands = rig_begin(rig);
	rig_run(rig, commands, &pipelines[queue], (const uint32_t[]){ 1, 1, 1 }, pushed);
	rig_end(rig, commands);
	rig_submit(rig, commands);
}

void backend_open(void)
{
	open_queue(0);
}

void backend_wait(int queue)
{
	rig_wait(&rigs[queue]);
}

void backend_close(void)
{
	for (int i = 0; i < QUEUES; i++) {
		if (!rigs[i].device)
			continue;
		backend_wait(i);
		rig_destroy(&rigs[i], &pipelines[i]);
		rig_close(&rigs[i]);
	}
}
