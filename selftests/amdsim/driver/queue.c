// SPDX-License-Identifier: MIT
/* The command processor: a thread for each queue, which takes its AQL packets in order. */
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "amdsim/driver/driver.h"

#define MAX_QUEUES 256
#define SHORTEST_NAP_US 20
#define LONGEST_NAP_US 2000
/* What the trap handler puts in a queue's error signal. */
#define TRAP_ERROR 0x80000000

/* AMD's own packets. The first carries the commands that empty the instruction caches. */
enum {
	FORMAT_PM4 = 1,
	FORMAT_BARRIER_VALUE = 2
};

union packet {
	struct {
		uint16_t header;
		uint8_t format;
		hsa_signal_t awaited;
		int64_t value, mask;
		uint32_t condition;
		uint64_t unused[2];
		hsa_signal_t completion; /* here in every kind */
	};
	hsa_kernel_dispatch_packet_t dispatch;
	hsa_barrier_and_packet_t barrier;
};
_Static_assert(sizeof(union packet) == 64, "AQL");

struct queue {
	const struct gpu *gpu;
	uint64_t address; /* of its amd_queue_t */
	uint64_t ring, slots;
	struct code *code;
	pthread_t thread;
	unsigned int nap_us;
	bool cancelled;
};

static struct queue *queues[MAX_QUEUES];
static pthread_mutex_t compute_units[MAX_GPUS] = { [0 ... MAX_GPUS - 1] =
							   PTHREAD_MUTEX_INITIALIZER };

/* A doorbell is plain memory here, so all waiting is polling. False once the queue is to end. */
static bool nap(struct queue *queue)
{
	queue->nap_us = gpf_clamp(queue->nap_us * 5 / 4, SHORTEST_NAP_US, LONGEST_NAP_US);
	usleep(queue->nap_us);
	return !gpf_acquire(&queue->cancelled);
}

static amd_signal_t *signal_of(const struct queue *queue, hsa_signal_t signal)
{
	return must_translate(queue->gpu, signal.handle, sizeof(amd_signal_t));
}

static void add_to_signal(amd_signal_t *signal, int64_t amount)
{
	/* The host may destroy the signal as soon as it sees the value. */
	uint32_t event = signal->event_mailbox_ptr ? signal->event_id : 0;

	__atomic_fetch_add(&signal->value, amount, __ATOMIC_SEQ_CST);
	if (event)
		raise_event(event);
}

static bool holds(int64_t value, uint32_t condition, int64_t other)
{
	switch (condition) {
	case HSA_SIGNAL_CONDITION_EQ:
		return value == other;
	case HSA_SIGNAL_CONDITION_NE:
		return value != other;
	case HSA_SIGNAL_CONDITION_LT:
		return value < other;
	default:
		return value >= other;
	}
}

static void await(struct queue *queue, hsa_signal_t signal, int64_t mask, uint32_t condition,
		  int64_t value)
{
	while (signal.handle &&
	       !holds(gpf_acquire(&signal_of(queue, signal)->value) & mask, condition, value) &&
	       nap(queue))
		;
}

/* After a trap, ROCr is told and the queue stands still. */
static void run_kernel(struct queue *queue, const amd_queue_t *shared, const union packet *packet,
		       uint64_t address)
{
	struct dispatch dispatch = { .gpu = queue->gpu,
				     .code = queue->code,
				     .packet = packet->dispatch,
				     .packet_address = address,
				     .queue_address = queue->address,
				     .index = shared->read_dispatch_id,
				     .cancelled = &queue->cancelled };

	if (machine.one_kernel)
		pthread_mutex_lock(&compute_units[queue->gpu->index]);
	run_dispatch(&dispatch);
	if (machine.one_kernel)
		pthread_mutex_unlock(&compute_units[queue->gpu->index]);
	if (machine.counts)
		report_counts(&dispatch);
	if (dispatch.trapped)
		add_to_signal(signal_of(queue, shared->queue_inactive_signal), TRAP_ERROR);
	while (dispatch.trapped && nap(queue))
		;
}

/* False if there is no packet yet. */
static bool take_packet(struct queue *queue, amd_queue_t *shared)
{
	uint64_t index = shared->read_dispatch_id;
	uint64_t address = queue->ring + index % queue->slots * sizeof(union packet);
	union packet *packet = must_translate(queue->gpu, address, sizeof(*packet));
	uint8_t type = gpf_acquire(&packet->header);
	uint64_t start = gpu_clock(queue->gpu);
	hsa_signal_t completion;

	if (type == HSA_PACKET_TYPE_INVALID || index >= gpf_acquire(&shared->write_dispatch_id))
		return false;
	if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH)
		run_kernel(queue, shared, packet, address);
	else if (type == HSA_PACKET_TYPE_BARRIER_AND)
		for (size_t i = 0; i < GPF_ARRAY_SIZE(packet->barrier.dep_signal); i++)
			await(queue, packet->barrier.dep_signal[i], -1, HSA_SIGNAL_CONDITION_EQ, 0);
	else if (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC && packet->format == FORMAT_BARRIER_VALUE)
		await(queue, packet->awaited, packet->mask, packet->condition, packet->value);
	else if (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC && packet->format == FORMAT_PM4)
		code_invalidate();
	else
		halt("unknown packet: type %u, format %u", type, packet->format);
	if (gpf_acquire(&queue->cancelled))
		return false;

	completion = packet->completion;
	gpf_release(&packet->header, HSA_PACKET_TYPE_INVALID);
	gpf_release(&shared->read_dispatch_id, index + 1);
	if (completion.handle) {
		amd_signal_t *signal = signal_of(queue, completion);

		signal->start_ts = start;
		signal->end_ts = gpu_clock(queue->gpu);
		add_to_signal(signal, -1);
	}
	return true;
}

static void *serve(void *data)
{
	struct queue *queue = data;
	amd_queue_t *shared = must_translate(queue->gpu, queue->address, sizeof(*shared));

	pthread_setname_np(pthread_self(), "amdsim");
	do {
		while (take_packet(queue, shared))
			queue->nap_us = 0;
	} while (nap(queue));
	return NULL;
}

int create_queue(struct kfd_ioctl_create_queue_args *args)
{
	struct queue *queue, *none = NULL;
	sigset_t all, old;
	uint32_t id = 0;
	int error;

	if (args->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL)
		return -EINVAL;
	queue = must_allocate(sizeof(*queue));
	queue->gpu = gpu_of(args->gpu_id);
	queue->address = args->read_pointer_address - offsetof(amd_queue_t, read_dispatch_id);
	queue->ring = args->ring_base_address;
	queue->slots = args->ring_size / sizeof(union packet);
	queue->code = code_new(queue->gpu);
	for (; !__atomic_compare_exchange_n(&queues[id], &none, queue, false, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE);
	     none = NULL)
		if (++id == MAX_QUEUES)
			halt("there are more than %d queues", MAX_QUEUES);
	args->queue_id = id;
	args->doorbell_offset = DOORBELL_OFFSET + id * sizeof(uint64_t);

	/* A GPU takes none of the program's signals. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	error = pthread_create(&queue->thread, NULL, serve, queue);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return -error;
}

int destroy_queue(uint32_t id)
{
	struct queue *queue = NULL;

	if (id < MAX_QUEUES)
		queue = __atomic_exchange_n(&queues[id], NULL, __ATOMIC_ACQ_REL);
	if (!queue)
		return -EINVAL;
	gpf_release(&queue->cancelled, true);
	pthread_join(queue->thread, NULL);
	code_free(queue->code);
	free(queue);
	return 0;
}
