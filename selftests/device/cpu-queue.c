// SPDX-License-Identifier: MIT
/* The threads of cpu-queue.h, on the writers' own reserve and commit. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf/arch/cpu.h>
#include <gpuprintf/record.h>

#include "base/seal.h"
#include "base/util.h"
#include "device/cpu-queue.h"

static __thread unsigned int ns_per_count;
#define gpf_clock() (gpf_clock() / ns_per_count)

#include <gpuprintf/reserve.h>
#include <gpuprintf/verdict.h>

static struct launch {
	struct cpu_queue *queue;
	unsigned int earlier;
	struct gpf_writer *writer;
} launches[MAX_JOBS];

void gpf_pause(struct gpf_writer *w, int full)
{
	(void)w;
	usleep(full ? 200 : 1);
}

static void print_item(struct gpf_writer *w, int item)
{
	struct {
		struct gpf_record header;
		struct gpf_seal seal;
		uint64_t calls;
		struct gpf_site site;
		char format[32];
	} call = { { GPF_RECORD_CALL, GPF_RECORDER_HEADER, GPF_SITE_INLINE, .lanes = 1 },
		   .site.level = GPF_LEVEL_INFO };
	const uint32_t after = offsetof(typeof(call), calls), records = gpf_is_recorder(w);
	const struct gpf_call site = { .format = "item %d\n", .key = 1 };
	uint64_t pos;

	if (w->filter.active & GPF_FILTER_LEVEL(GPF_LEVEL_INFO) || gpf_is_muted(w, &site))
		return;
	call.site.format_length = (uint32_t)sprintf(call.format, "item %d\n", item);
	pos = records ? gpf_add(&w->head, 1) : gpf_reserve(w, 1);
	if (pos == GPF_NO_ROOM) {
		gpf_drop(w, 1, 0);
		return;
	}
	if (records) {
		call.calls = gpf_add(&w->used, 1);
		call.seal.length = sizeof(call) - GPF_RECORDER_HEADER;
		call.seal.sum = (uint32_t)pos + gpf_seal_sum(&call, 0, sizeof(call.header)) +
				gpf_seal_sum(&call.calls, after, sizeof(call) - after);
	}
	memcpy(gpf_ring_at(w, GPF_DATA_OFFSET(w->slots) + (pos & (w->slots - 1)) * GPF_SLOT_SIZE),
	       &call, sizeof(call));
	gpf_commit(w, pos, 1 | records * GPF_TAG_SEALED);
}

bool cpu_queue_has_ended(const struct cpu_queue *queue, unsigned int count)
{
	return gpf_acquire(&queue->ended) >= count;
}

static void await(const struct cpu_queue *queue, unsigned int count)
{
	while (!cpu_queue_has_ended(queue, count))
		usleep(100);
}

void cpu_queue_wait(const struct cpu_queue *queue)
{
	await(queue, queue->launched);
}

static void *run(void *data)
{
	struct job *job = data;
	const struct launch *launch = &launches[job - jobs];
	int item = job->first;

	ns_per_count = launch->queue->ns_per_count;
	await(launch->queue, launch->earlier);
	while (item < job->middle)
		print_item(launch->writer, item++);
	gpf_release(&job->reached, 1);
	while (!gpf_acquire(&job->released))
		usleep(100);
	while (item < job->end)
		print_item(launch->writer, item++);
	if (launch->queue->on_end)
		launch->queue->on_end();
	gpf_release(&launch->queue->ended, launch->earlier + 1);
	return NULL;
}

void cpu_queue_launch(struct cpu_queue *queue, struct gpf_writer *writer, struct job *job)
{
	pthread_t thread;

	launches[job - jobs] = (struct launch){ queue, queue->launched, writer };
	gpf_release(&queue->launched, queue->launched + 1);
	if (pthread_create(&thread, NULL, run, job) || pthread_detach(thread))
		abort();
}
