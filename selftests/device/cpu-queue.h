/* SPDX-License-Identifier: MIT */
/* Plays a GPU for the drivers that are faked: each launch is a thread, which writes the ring. */
#ifndef GPF_SELFTESTS_DEVICE_CPU_QUEUE_H
#define GPF_SELFTESTS_DEVICE_CPU_QUEUE_H

#include <stdbool.h>

#include <gpuprintf/state.h>

#include "device/backend.h"

struct cpu_queue {
	unsigned int launched, ended;
	unsigned int ns_per_count; /* of the GPU's clock */
	void (*on_end)(void); /* may be NULL */
};

/* Runs @job after the queue's earlier ones. */
void cpu_queue_launch(struct cpu_queue *queue, struct gpf_writer *writer, struct job *job);
/* Have the first @launches ended? */
bool cpu_queue_has_ended(const struct cpu_queue *queue, unsigned int launches);
void cpu_queue_wait(const struct cpu_queue *queue);

#endif
