// SPDX-License-Identifier: MIT
/*
 * Follows a target's launches by their events. They are polled, since a driver
 * may run callbacks long after a wait has returned.
 */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "opencl/clock.h"
#include "opencl/relay.h"

#define IDLE_POLL_US 200

struct gpf_cl_launch {
	TAILQ_ENTRY(gpf_cl_launch) link;
	cl_command_queue ordered; /* its queue, if that runs commands in order */
	cl_event event;
	cl_event drained; /* completed once its records have left device memory, or NULL */
	bool ended;
	uint32_t number;
};

static void add_busy(struct gpf_cl_target *target, int change)
{
	__atomic_add_fetch(&target->busy, (unsigned int)change, __ATOMIC_SEQ_CST);
}

static bool is_busy(const struct gpf_cl_target *target)
{
	return __atomic_load_n(&target->busy, __ATOMIC_SEQ_CST);
}

static void free_launch(struct gpf_cl_target *target, struct gpf_cl_launch *launch)
{
	if (launch->drained) {
		CL(clSetUserEventStatus, launch->drained, CL_COMPLETE);
		CL(clReleaseEvent, launch->drained);
	}
	if (launch->event)
		CL(clReleaseEvent, launch->event);
	free(launch);
	add_busy(target, -1);
}

/* Kernels that cannot wait for room get the whole ring each, as with native printf. */
static void wait_for_drain(struct gpf_cl_target *target, struct gpf_cl_launch *launch)
{
	struct gpf_cl_launch *before;
	cl_event drained = NULL;

	launch->drained = CL(clCreateUserEvent, target->context, NULL);
	pthread_mutex_lock(&target->lock);
	TAILQ_FOREACH_REVERSE(before, &target->launches, gpf_cl_launches, link)
		if (before->ordered == launch->ordered)
			break;
	if (before && before->drained && !CL(clRetainEvent, before->drained))
		drained = before->drained;
	pthread_mutex_unlock(&target->lock);
	if (drained) {
		CL(clEnqueueBarrierWithWaitList, launch->ordered, 1, &drained, NULL);
		CL(clReleaseEvent, drained);
	}
}

/* Only a launch that follows all those still running gets a number. */
static void count_launch(struct gpf_cl_target *target, struct gpf_cl_launch *launch)
{
	bool idle;

	pthread_mutex_lock(&target->lock);
	idle = !is_busy(target);
	target->only_queue = idle || target->only_queue == launch->ordered ? launch->ordered : NULL;
	if (target->arch == GPF_CL_ARCH_CPU && (idle || target->only_queue))
		launch->number = target->last_number = target->last_number % GPF_CPU_LAUNCH_MASK + 1;
	add_busy(target, 1);
	pthread_mutex_unlock(&target->lock);
}

uint32_t gpf_cl_launch_number(const struct gpf_cl_launch *launch)
{
	return launch->number;
}

struct gpf_cl_launch *gpf_cl_launch_begin(struct gpf_cl_target *target, cl_command_queue queue)
{
	cl_command_queue_properties properties = 0;
	struct gpf_cl_launch *launch;

	if (gpf_cl_forked() || gpf_acquire(&target->stopping))
		return NULL;
	launch = calloc(1, sizeof(*launch));
	if (!launch)
		return NULL;
	CL(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof(properties), &properties,
	   NULL);
	if (!(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
		launch->ordered = queue;
	if (launch->ordered && target->memory == GPF_CL_COPIED)
		wait_for_drain(target, launch);
	if (target->arch == GPF_CL_ARCH_CPU)
		gpf_cl_clock_publish(target->ring, target->counter_scale);
	count_launch(target, launch);
	gpf_ring_begin(target->ring);
	return launch;
}

void gpf_cl_launch_end(struct gpf_cl_target *target, struct gpf_cl_launch *launch, cl_event event)
{
	if (!event) {
		free_launch(target, launch);
		return;
	}
	launch->event = event;
	pthread_mutex_lock(&target->lock);
	TAILQ_INSERT_TAIL(&target->launches, launch, link);
	pthread_cond_signal(&target->launched);
	pthread_mutex_unlock(&target->lock);
}

/* Marks the launches that have ended, and returns how many. */
static unsigned int find_ended(struct gpf_cl_target *target, bool *failed)
{
	cl_command_queue stuck = NULL;
	struct gpf_cl_launch *launch;
	unsigned int count = 0;

	pthread_mutex_lock(&target->lock);
	TAILQ_FOREACH(launch, &target->launches, link) {
		cl_int status = CL_INVALID_EVENT;

		if (stuck && launch->ordered == stuck)
			continue;
		CL(clGetEventInfo, launch->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
		   &status, NULL);
		launch->ended = status <= CL_COMPLETE;
		if (!launch->ended)
			stuck = launch->ordered;
		*failed |= status < CL_COMPLETE;
		count += launch->ended;
	}
	pthread_mutex_unlock(&target->lock);
	return count;
}

static void forget_ended(struct gpf_cl_target *target)
{
	struct gpf_cl_launches ended = TAILQ_HEAD_INITIALIZER(ended);
	struct gpf_cl_launch *launch, *next;

	pthread_mutex_lock(&target->lock);
	for (launch = TAILQ_FIRST(&target->launches); launch; launch = next) {
		next = TAILQ_NEXT(launch, link);
		if (launch->ended) {
			TAILQ_REMOVE(&target->launches, launch, link);
			TAILQ_INSERT_TAIL(&ended, launch, link);
		}
	}
	pthread_mutex_unlock(&target->lock);
	for (launch = TAILQ_FIRST(&ended); launch; launch = next) {
		next = TAILQ_NEXT(launch, link);
		free_launch(target, launch);
	}
}

/* Brings to the ring what can be had now. Returns whether there was anything. */
static bool collect_locked(struct gpf_cl_target *target)
{
	bool failed = false, moved = false;
	unsigned int ended = find_ended(target, &failed);
	bool others = __atomic_load_n(&target->busy, __ATOMIC_SEQ_CST) > ended;

	if (target->relay && (ended || target->memory == GPF_CL_MAPPED))
		moved = gpf_cl_relay_run(target->relay, failed		? GPF_CL_GAPS_DEAD :
							ended && others ? GPF_CL_GAPS_WAIT :
									  GPF_CL_GAPS_STOP);
	if (ended) {
		/* Before busy falls: a wait that finds the target idle must still sync. */
		__atomic_add_fetch(&target->ended, 1, __ATOMIC_SEQ_CST);
		forget_ended(target);
	}
	return moved;
}

/* At exit the driver may be gone, unless it is the application that has @asked. */
static bool collect(struct gpf_cl_target *target, bool asked)
{
	bool moved;

	if (!is_busy(target))
		return false;
	pthread_mutex_lock(&target->collecting);
	moved = (asked || !target->stopping) && collect_locked(target);
	pthread_mutex_unlock(&target->collecting);
	return moved;
}

bool gpf_cl_in_flight(void *device)
{
	struct gpf_cl_target *target = device;

	/* Relaying can block, so it has a thread of its own. */
	if (target->memory == GPF_CL_DIRECT)
		collect(target, false);
	return is_busy(target);
}

void gpf_cl_collect(void *device)
{
	struct gpf_cl_target *target = device;

	if (target->memory == GPF_CL_MAPPED && is_busy(target)) {
		pthread_mutex_lock(&target->collecting);
		gpf_cl_relay_run(target->relay, GPF_CL_GAPS_WAIT);
		pthread_mutex_unlock(&target->collecting);
	} else if (!gpf_cl_in_callback) {
		collect(target, false);
	}
}

void gpf_cl_launches_sync(struct gpf_cl_target *target)
{
	uint64_t ended;

	collect(target, true);
	ended = __atomic_load_n(&target->ended, __ATOMIC_SEQ_CST);
	if (ended == gpf_acquire(&target->synced))
		return;
	gpf_ring_sync(target->ring, !target->relay && is_busy(target));
	gpf_release(&target->synced, ended);
}

static void *relay_thread(void *data)
{
	struct gpf_cl_target *target = data;

	for (;;) {
		bool stopping;

		pthread_mutex_lock(&target->lock);
		while (!(stopping = target->stopping) && TAILQ_EMPTY(&target->launches))
			pthread_cond_wait(&target->launched, &target->lock);
		pthread_mutex_unlock(&target->lock);
		if (stopping)
			return NULL;
		/* Even in a flood, it leaves the lock for long enough to let a wait have it. */
		usleep(collect(target, false) ? 1 : IDLE_POLL_US);
	}
}

int gpf_cl_launches_start(struct gpf_cl_target *target)
{
	sigset_t all, before;
	int error;

	if (!target->relay)
		return 0;
	/* The application's signals are for its own threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&target->thread, NULL, relay_thread, target);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

void gpf_cl_launches_stop(struct gpf_cl_target *target)
{
	pthread_mutex_lock(&target->collecting);
	collect_locked(target);
	pthread_mutex_lock(&target->lock);
	gpf_release(&target->stopping, true);
	pthread_cond_signal(&target->launched);
	pthread_mutex_unlock(&target->lock);
	pthread_mutex_unlock(&target->collecting);
	if (target->relay)
		pthread_join(target->thread, NULL);
}
