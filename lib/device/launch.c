// SPDX-License-Identifier: MIT
/*
 * Knows whether a kernel that may print is running, and delivers its lines after a wait. Back
 * ends call it from their hooks. Markers are polled: a callback would hold its queue up, may come
 * long after a wait has returned, and is skipped after a fault.
 */
#include <sched.h>
#include <stdlib.h>

#include "device/private.h"

static void count(unsigned int *counter, int change)
{
	__atomic_add_fetch(counter, (unsigned int)change, __ATOMIC_SEQ_CST);
}

void gpf_device_hold(struct gpf_device *device)
{
	count(&device->unmarked, 1);
	gpf_lock_checked(&device->lock);
}

void gpf_device_let_go(struct gpf_device *device)
{
	count(&device->unmarked, -1);
	pthread_mutex_unlock(&device->lock);
}

bool gpf_device_begin(struct gpf_device *device, uint64_t queue)
{
	struct gpf_producer *ring;
	bool overlapped;

	gpf_device_hold(device);
	overlapped = gpf_acquire(&device->running) &&
		     (device->overlapped || !queue || queue != device->last_queue);
	gpf_release(&device->overlapped, overlapped);
	device->last_queue = queue;
	count(&device->running, 1);
	gpf_clock_update(device);
	pthread_mutex_unlock(&device->lock);
	ring = gpf_acquire(&device->ring);
	if (ring)
		gpf_ring_begin(ring);
	return !overlapped;
}

void gpf_device_end(struct gpf_device *device)
{
	count(&device->running, -1);
	count(&device->unmarked, -1);
}

/* The marker that a new launch on @queue takes over, or NULL. */
static struct gpf_marker *movable_marker(struct gpf_device *device, uint64_t queue)
{
	struct gpf_marker *marker;

	if (device->backend->release || !queue)
		return NULL;
	TAILQ_FOREACH(marker, &device->markers, link)
		if (marker->queue == queue)
			break;
	return marker;
}

static bool add_marker(struct gpf_device *device, uint64_t queue, void *launch)
{
	struct gpf_marker *marker = TAILQ_FIRST(&device->spare);

	if (!marker && (marker = calloc(1, sizeof(*marker))))
		TAILQ_INSERT_HEAD(&device->spare, marker, link);
	if (!marker || device->backend->mark(device, marker, launch))
		return false;
	marker->queue = queue;
	TAILQ_REMOVE(&device->spare, marker, link);
	TAILQ_INSERT_TAIL(&device->markers, marker, link);
	return true;
}

/* A launch that cannot be marked counts as running for ever, so that the readers keep looking. */
void gpf_device_mark(struct gpf_device *device, uint64_t queue, void *launch)
{
	struct gpf_marker *marker;

	pthread_mutex_lock(&device->lock);
	marker = movable_marker(device, queue);
	if (marker && !device->backend->mark(device, marker, launch))
		gpf_device_end(device);
	else if (!marker && add_marker(device, queue, launch))
		count(&device->unmarked, -1);
	pthread_mutex_unlock(&device->lock);
	gpf_relay_wake(device->relay);
}

unsigned int gpf_markers_poll(struct gpf_device *device, struct gpf_markers *ended, bool *crashed)
{
	struct gpf_markers *to = device->backend->release ? ended : &device->spare;
	struct gpf_marker *marker, *next;
	uint64_t held_up = 0;
	unsigned int found = 0;

	for (marker = TAILQ_FIRST(&device->markers); marker; marker = next) {
		enum gpf_marker_state progress = held_up && marker->queue == held_up ?
							 GPF_RUNNING :
							 device->backend->poll(device, marker);

		next = TAILQ_NEXT(marker, link);
		if (progress == GPF_RUNNING) {
			held_up = marker->queue;
			continue;
		}
		TAILQ_REMOVE(&device->markers, marker, link);
		TAILQ_INSERT_TAIL(to, marker, link);
		*crashed |= progress == GPF_CRASHED;
		found++;
	}
	return found;
}

void gpf_markers_free(struct gpf_device *device, struct gpf_markers *markers)
{
	bool outer = gpf_in_callback;

	gpf_in_callback = true;
	for (struct gpf_marker *marker = TAILQ_FIRST(markers), *next; marker; marker = next) {
		next = TAILQ_NEXT(marker, link);
		if (device->backend->release)
			device->backend->release(marker);
		free(marker);
	}
	TAILQ_INIT(markers);
	gpf_in_callback = outer;
}

static bool runs_own_launch(struct gpf_device *device)
{
	struct gpf_markers ended = TAILQ_HEAD_INITIALIZER(ended);
	bool crashed = false;

	/* A relay polls for itself, as a launch counts until its records have been relayed. */
	if (!gpf_acquire(&device->running) || device->relay)
		return gpf_acquire(&device->running);
	/* A thread that is launching may hold the lock while it is blocked on a full queue. */
	do {
		if (gpf_acquire(&device->unmarked))
			return true;
	} while (pthread_mutex_trylock(&device->lock) && !sched_yield());
	if (!device->stopped)
		count(&device->running, -(int)gpf_markers_poll(device, &ended, &crashed));
	if (gpf_acquire(&device->running))
		gpf_clock_update(device);
	pthread_mutex_unlock(&device->lock);
	gpf_markers_free(device, &ended);
	/* The program may never ask, and so never learn of it. */
	if (crashed && device->recorder)
		gpf_recorders_dump_soon();
	return gpf_acquire(&device->running);
}

void gpf_device_share(struct gpf_device *device)
{
	struct gpf_producer *ring = gpf_acquire(&device->ring);

	__atomic_add_fetch(&device->shared, 1, __ATOMIC_SEQ_CST);
	if (ring)
		gpf_ring_begin(ring);
}

void gpf_device_keep_looking(struct gpf_device *device)
{
	struct gpf_producer *ring = gpf_acquire(&device->ring);

	if (ring && !__atomic_exchange_n(&device->keeps_looking, true, __ATOMIC_SEQ_CST))
		gpf_ring_begin(ring);
}

/* Only the queue that took a shared launch can tell when it ends, so every device is asked. */
static bool runs_shared_launch(struct gpf_device *device)
{
	struct gpf_backend *backend = device->backend;
	uint64_t shared = gpf_acquire(&device->shared);
	struct gpf_device *other;

	if (!shared)
		return false;
	/* The library's thread must not wait for a close, which may be waiting for it. */
	if (pthread_rwlock_tryrdlock(&backend->list_lock))
		return true;
	for (other = gpf_acquire(&backend->devices); other && !runs_own_launch(other);)
		other = other->next;
	pthread_rwlock_unlock(&backend->list_lock);
	return other || (!__atomic_compare_exchange_n(&device->shared, &shared, 0, false,
						      __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) &&
			 shared);
}

bool gpf_device_is_running(struct gpf_device *device)
{
	return runs_own_launch(device) || runs_shared_launch(device);
}

uint64_t gpf_fetch_head(struct gpf_device *device)
{
	uint64_t head = 0;

	device->backend->fetch(device, &head, device->state + offsetof(struct gpf_writer, head),
			       sizeof(head));
	return head;
}

static bool may_be_in_mid_record(struct gpf_device *device, struct gpf_producer *ring)
{
	if (device->backend->unordered)
		return !device->recorder && gpf_device_is_running(device) &&
		       gpf_ring_has_gap(ring, gpf_fetch_head(device));
	/* Within one queue, an ended kernel's records are all ahead of a running one's. */
	return (gpf_acquire(&device->overlapped) || gpf_acquire(&device->shared)) &&
	       gpf_device_is_running(device);
}

void gpf_device_sync(struct gpf_device *device, bool failed)
{
	struct gpf_producer *ring;

	gpf_process_check();
	ring = gpf_acquire(&device->ring);
	if (!ring)
		return;
	gpf_relay_collect(device->relay, device->backend->unordered);
	/* With a marker for each launch, a loop of launches and waits must not pile them up. */
	if (device->backend->release)
		runs_own_launch(device);
	if (!device->relay && (failed || may_be_in_mid_record(device, ring)))
		gpf_ring_sync(ring, true);
	else
		gpf_ring_sync_in_order(ring);
}

static void sync_one(struct gpf_device *device, void *failed)
{
	gpf_device_sync(device, *(bool *)failed);
}

void gpf_backend_sync(struct gpf_backend *backend, bool failed)
{
	gpf_backend_visit(backend, sync_one, &failed);
}

bool gpf_backend_blocks(struct gpf_backend *backend)
{
	if (!gpf_acquire(&backend->blocks))
		gpf_release(&backend->blocks, 1 + backend->launches_block());
	return gpf_acquire(&backend->blocks) > 1;
}
