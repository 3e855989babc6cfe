// SPDX-License-Identifier: MIT
/* A ring's life: opened, busy and idle by turns, closed. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>

#include <gpuprintf/ioctl.h>

#include "core/producer.h"

#define HOST_SLOTS ((1u << 20) / GPF_SLOT_SIZE)
#define DEVICE_SLOTS ((32u << 20) / GPF_SLOT_SIZE)
/* A GPU reads the host's tail every 16 us at most. A CPU can afford to far more often. */
#define DEVICE_TICK_SHIFT 14
#define HOST_TICK_SHIFT 7

pthread_mutex_t gpf_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t gpf_rings_lock = PTHREAD_RWLOCK_INITIALIZER;
struct gpf_producer *gpf_rings;

static void configure(const struct gpf_producer *ring, struct gpf_writer *writer, uint64_t address,
		      uint32_t tick_shift)
{
	writer->ring = address;
	writer->slots = ring->slots;
	writer->flags = gpf_settings()->drop ? GPF_WRITER_DROP : 0;
	writer->patience = GPF_PATIENCE;
	writer->tick_shift = tick_shift;
	writer->tick_ns = 1u << tick_shift;
}

void gpf_ring_init_writer(struct gpf_producer *ring, struct gpf_writer *writer, uint64_t address)
{
	memset(writer, 0, sizeof(*writer));
	configure(ring, writer, address, DEVICE_TICK_SHIFT);
	writer->filter = ring->writer.filter;
}

static int publish(struct gpf_producer *ring)
{
	int err;

	pthread_mutex_lock(&gpf_lock);
	err = gpf_monitor_start();
	if (!err && gpf_has_reader(ring, GPF_READER_LOCAL))
		err = gpf_local_add(ring);
	if (!err) {
		ring->next = gpf_rings;
		gpf_release(&gpf_rings, ring);
		gpf_monitor_wake();
	}
	pthread_mutex_unlock(&gpf_lock);
	return err;
}

struct gpf_producer *gpf_ring_open(const struct gpf_device_info *info)
{
	struct gpf_producer *ring = calloc(1, sizeof(*ring));
	int err = -ENOMEM, cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (ring) {
		ring->slots = gpf_settings()->slots;
		if (!ring->slots)
			ring->slots = info->api == GPF_API_HOST ? HOST_SLOTS : DEVICE_SLOTS;
		/* Before the device's ops are in place: it takes its first filter with its state. */
		gpf_filter_start();
		gpf_filter_apply(ring);
		if (info->ops)
			ring->ops = *info->ops;
		ring->device = info->device;
		err = gpf_memory_open(ring, info);
	}
	if (!err) {
		configure(ring, &ring->writer, (uintptr_t)ring->map, HOST_TICK_SHIFT);
		ring->timed = gpf_has_reader(ring, GPF_READER_JOURNAL) || gpf_settings()->timed;
		err = publish(ring);
	}
	if (err) {
		gpf_warn("cannot make a ring for %s: %s", info->name ? info->name : "this process",
			 err == -EFBIG ? "GPUPRINTF_RING_SIZE is above \"ulimit -f\"" :
					 strerror(-err));
		if (ring)
			gpf_memory_close(ring);
		free(ring);
		ring = NULL;
		errno = -err;
	}
	pthread_setcancelstate(cancel, NULL);
	return ring;
}

void gpf_ring_close(struct gpf_producer *ring)
{
	struct gpf_producer **link;

	if (!ring->map)
		return;
	gpf_monitor_hand_over(ring);
	gpf_activate(ring);
	gpf_release(&ring->map->closed, 1);
	gpf_kick(ring);
	gpf_ring_sync(ring, true);

	pthread_rwlock_wrlock(&gpf_rings_lock);
	pthread_mutex_lock(&gpf_lock);
	for (link = &gpf_rings; *link != ring;)
		link = &(*link)->next;
	gpf_release(link, ring->next);
	gpf_monitor_wake();
	pthread_mutex_unlock(&gpf_lock);
	pthread_rwlock_unlock(&gpf_rings_lock);

	gpf_memory_close(ring);
	free(ring);
}

struct gpf_ring *gpf_ring_map(const struct gpf_producer *ring)
{
	return ring->map;
}

int gpf_ring_export(struct gpf_producer *ring)
{
	int fd;

	if (ring->mode != GPF_IN_MODULE)
		return -ENODEV;
	fd = ioctl(ring->fd, GPF_IOC_EXPORT);
	return fd < 0 ? -errno : fd;
}

void gpf_ring_set_clock(struct gpf_producer *ring, uint64_t scale, int64_t offset)
{
	gpf_release(&ring->map->clock_scale, scale);
	gpf_release(&ring->map->clock_offset, offset);
}

void gpf_kick(struct gpf_producer *ring)
{
	eventfd_write(ring->kick_fd, 1);
}

uint64_t gpf_activity(struct gpf_producer *ring)
{
	return __atomic_load_n(&ring->launches, __ATOMIC_SEQ_CST) +
	       __atomic_load_n(&ring->writer.head, __ATOMIC_SEQ_CST) +
	       gpf_acquire(&ring->writer.waited);
}

void gpf_activate(struct gpf_producer *ring)
{
	int saved = errno, cancel;
	bool was_busy;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	pthread_mutex_lock(&gpf_lock);
	was_busy = ring->busy;
	gpf_release(&ring->busy, true);
	/* Before the loan, or the reader might see no busy ring and hand it straight back. */
	gpf_release(&ring->map->busy, 1);
	if (gpf_has_reader(ring, GPF_READER_LOCAL))
		gpf_release(&ring->map->flags, gpf_local_lend(!gpf_acquire(&ring->ready)));
	gpf_release(&ring->ready, true);
	if (!was_busy) {
		gpf_kick(ring);
		gpf_monitor_wake();
	}
	pthread_mutex_unlock(&gpf_lock);
	gpf_filter_apply(ring);
	pthread_setcancelstate(cancel, NULL);
	errno = saved;
}

static void deactivate(struct gpf_producer *ring, uint64_t activity)
{
	/* Pairs with a host writer's reservation and its later load of ready: one sees the other. */
	__atomic_store_n(&ring->ready, false, __ATOMIC_SEQ_CST);
	if (gpf_activity(ring) == activity) {
		gpf_release(&ring->busy, false);
		gpf_release(&ring->map->busy, 0);
		gpf_kick(ring);
	}
}

void gpf_deactivate(struct gpf_producer *ring, uint64_t activity)
{
	pthread_mutex_lock(&gpf_lock);
	deactivate(ring, activity);
	pthread_mutex_unlock(&gpf_lock);
}

void gpf_try_deactivate(struct gpf_producer *ring)
{
	if (pthread_mutex_trylock(&gpf_lock))
		return;
	deactivate(ring, gpf_activity(ring));
	pthread_mutex_unlock(&gpf_lock);
}

void gpf_ring_begin(struct gpf_producer *ring)
{
	if (!ring->map)
		return;
	__atomic_fetch_add(&ring->launches, 1, __ATOMIC_SEQ_CST);
	gpf_flush_host();
	gpf_activate(ring);
}
