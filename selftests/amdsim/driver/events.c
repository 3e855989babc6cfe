// SPDX-License-Identifier: MIT
/* Events, on which the host's threads sleep until a GPU interrupts. */
#include <pthread.h>

#include "amdsim/driver/driver.h"

struct event {
	bool exists, auto_reset;
	bool set; /* for a thread that comes to wait later */
	unsigned int waiters;
	uint64_t raised_at; /* by the count of all raises */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t raised = PTHREAD_COND_INITIALIZER;
static struct event events[KFD_SIGNAL_EVENT_LIMIT];
static uint64_t raises;

static struct event *event_of(uint32_t id)
{
	if (id >= GPF_ARRAY_SIZE(events))
		halt("there is no event %u", id);
	return &events[id];
}

int create_event(struct kfd_ioctl_create_event_args *args)
{
	uint32_t id = 1;

	pthread_mutex_lock(&lock);
	while (event_of(id)->exists)
		id++;
	events[id].exists = true;
	events[id].auto_reset = args->auto_reset;
	events[id].set = false;
	pthread_mutex_unlock(&lock);
	args->event_id = args->event_slot_index = args->event_trigger_data = id;
	args->event_page_offset = EVENT_PAGE_OFFSET;
	return 0;
}

void destroy_event(uint32_t id)
{
	raise_event(id);
	pthread_mutex_lock(&lock);
	event_of(id)->exists = false;
	pthread_mutex_unlock(&lock);
}

void raise_event(uint32_t id)
{
	struct event *event = event_of(id);

	pthread_mutex_lock(&lock);
	event->set = !event->auto_reset || !event->waiters;
	event->raised_at = ++raises;
	if (event->waiters)
		pthread_cond_broadcast(&raised);
	pthread_mutex_unlock(&lock);
}

void reset_event(uint32_t id)
{
	pthread_mutex_lock(&lock);
	event_of(id)->set = false;
	pthread_mutex_unlock(&lock);
}

static struct event *awaited(const struct kfd_ioctl_wait_events_args *args, uint32_t index)
{
	return event_of(((const struct kfd_event_data *)args->events_ptr)[index].event_id);
}

static bool wait_is_over(const struct kfd_ioctl_wait_events_args *args, uint64_t since)
{
	uint32_t ready = 0;

	for (uint32_t i = 0; i < args->num_events; i++)
		ready += awaited(args, i)->set || awaited(args, i)->raised_at > since;
	return args->wait_for_all ? ready == args->num_events : ready;
}

int wait_for_events(struct kfd_ioctl_wait_events_args *args)
{
	struct timespec end = gpf_timespec(gpf_now(CLOCK_REALTIME) + args->timeout * GPF_MS);
	uint64_t since;
	bool over;

	pthread_mutex_lock(&lock);
	since = raises;
	for (uint32_t i = 0; i < args->num_events; i++)
		awaited(args, i)->waiters++;
	while (!wait_is_over(args, since) && !pthread_cond_timedwait(&raised, &lock, &end))
		;
	over = wait_is_over(args, since);
	for (uint32_t i = 0; i < args->num_events; i++) {
		struct event *event = awaited(args, i);

		event->waiters--;
		event->set &= !over || !event->auto_reset;
	}
	pthread_mutex_unlock(&lock);
	args->wait_result = over ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
	return 0;
}
