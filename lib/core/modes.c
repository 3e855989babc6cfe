// SPDX-License-Identifier: MIT
/*
 * A ring's memory, for ring.c: the module's pages, a memfd that the daemon may share, or anonymous
 * memory. The functions that take "data" are jobs: see descriptors.h.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <gpuprintf/ioctl.h>

#include "core/producer.h"

/* A process may open many rings, but is told once. */
static bool told_of_module;

static uint32_t wanted_readers(void)
{
	const struct gpf_settings *settings = gpf_settings();
	bool local = settings->nfiles || settings->local & GPF_LOCAL_STREAMS;

	return (uint32_t)local << GPF_READER_LOCAL | (uint32_t)settings->journal
							     << GPF_READER_JOURNAL;
}

static const char *limit_name(uint32_t limit)
{
	switch (limit) {
	case GPF_LIMIT_USER_RINGS:
		return "past max_user_rings, the limit on one user's rings";
	case GPF_LIMIT_USER_BYTES:
		return "past max_user_mb, the limit on one user's pinned memory";
	case GPF_LIMIT_RINGS:
		return "past max_rings, the limit on all rings";
	default:
		return "past max_mb, the limit on all pinned memory";
	}
}

static int open_eventfds(void *data)
{
	struct gpf_producer *ring = data;

	ring->kick_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	/* The module and the daemon require it, but our waiters cannot see it, and poll instead. */
	ring->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return ring->kick_fd < 0 || ring->wake_fd < 0 ? -errno : 0;
}

static int map_memory(struct gpf_producer *ring)
{
	size_t size = GPF_MAP_SIZE(ring->slots);
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_SHARED | (ring->fd < 0 ? MAP_ANONYMOUS : 0), ring->fd, 0);

	if (map == MAP_FAILED)
		return -errno;
	madvise(map, size, MADV_DONTFORK);
	ring->map = map;
	return 0;
}

static int open_module(void *data)
{
	struct gpf_producer *ring = data;
	struct gpf_create create = {
		.version = GPF_RING_VERSION,
		.slots = ring->slots,
		.readers = ring->readers,
		.kick_fd = ring->kick_fd,
		.wake_fd = ring->wake_fd,
	};

	ring->fd = open(GPF_DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (ring->fd < 0)
		return -errno;
	if (!ioctl(ring->fd, GPF_IOC_CREATE, &create))
		return map_memory(ring);
	/* The socket takes the module's place, so no line is lost. */
	told_of_module |= gpf_is_uninvited();
	gpf_job_warn(&told_of_module, "%s refused a ring (%s); carrying on without the module",
		     GPF_DEVICE_PATH, errno == EDQUOT ? limit_name(create.limit) : strerror(errno));
	return -ENODEV;
}

static int open_memfd(void *data)
{
	struct gpf_producer *ring = data;

	ring->fd = gpf_sealed_memfd("gpuprintf-ring", GPF_MAP_SIZE(ring->slots));
	return ring->fd < 0 ? -errno : map_memory(ring);
}

static int close_memory(void *data)
{
	gpf_close(&((struct gpf_producer *)data)->fd);
	return 0;
}

static void unmap(struct gpf_producer *ring)
{
	if (ring->map)
		munmap(ring->map, GPF_MAP_SIZE(ring->slots));
	ring->map = NULL;
	gpf_with_descriptors(close_memory, ring);
}

/* Fills in the new ring's header, and gives the ring to its device. */
static int attach(struct gpf_producer *ring, const struct gpf_device_info *device)
{
	const struct gpf_settings *settings = gpf_settings();
	struct gpf_ring_info *info = &ring->map->info;

	ring->map->clock_scale = 1ull << 32;
	info->version = GPF_RING_VERSION;
	info->slots = ring->slots;
	info->readers = ring->readers;
	info->api = device->api;
	info->flags = (ring->anonymous ? GPF_INFO_ANONYMOUS : 0) |
		      (ring->recorder ? GPF_INFO_RECORDER : 0);
	info->gpu = device->gpu;
	info->rank = settings->rank;
	snprintf(info->device, sizeof(info->device), "%s", device->name ? device->name : "");
	memcpy(info->job, settings->job, sizeof(info->job));
	/* The daemon may have the module's ring already. Pairs with the reader's acquire. */
	gpf_release(&info->magic, GPF_RING_MAGIC);
	return ring->ops.attach ? ring->ops.attach(ring, ring->device) : 0;
}

int gpf_memory_open(struct gpf_producer *ring, const struct gpf_device_info *info)
{
	int unshared, err;

	ring->fd = ring->daemon_fd = ring->kick_fd = ring->wake_fd = -1;
	ring->readers = wanted_readers() | (ring->listener.hear ? 1u << GPF_READER_LOCAL : 0);
	unshared = gpf_with_descriptors(open_eventfds, ring);

	ring->mode = GPF_IN_MODULE;
	if (!unshared && gpf_settings()->first_mode == GPF_IN_MODULE &&
	    !gpf_with_descriptors(open_module, ring) && !attach(ring, info))
		return 0;
	unmap(ring);

	ring->mode = GPF_IN_SOCKET;
	unshared = unshared ?: gpf_with_descriptors(open_memfd, ring);
	/* With no descriptor, or under a low "ulimit -f", only this process can read the ring. */
	if (unshared)
		unmap(ring);
	err = (unshared ? map_memory(ring) : 0) ?: attach(ring, info);
	if (err || (gpf_has_reader(ring, GPF_READER_JOURNAL) && gpf_journal_join(ring, unshared)))
		return err;
	ring->mode = GPF_IN_PRIVATE;
	ring->readers = ring->map->info.readers = 1u << GPF_READER_LOCAL;
	return 0;
}

static int close_connections(void *data)
{
	struct gpf_producer *ring = data;

	gpf_guardian_remove(ring);
	gpf_close(&ring->daemon_fd);
	gpf_close(&ring->kick_fd);
	gpf_close(&ring->wake_fd);
	return 0;
}

void gpf_memory_close(struct gpf_producer *ring)
{
	gpf_with_descriptors(close_connections, ring);
	unmap(ring);
}

struct export
{
	struct gpf_producer *ring;
	struct gpf_mailbox mailbox;
};

static int send_dma_buf(void *data)
{
	const struct export *export = data;
	int fd = ioctl(export->ring->fd, GPF_IOC_EXPORT);
	int err = fd < 0 ? -errno :
			   gpf_mailbox_send(&export->mailbox, &export->mailbox.key,
					    sizeof(export->mailbox.key), &fd, 1);

	gpf_close(&fd);
	return err;
}

int gpf_ring_export(struct gpf_producer *ring)
{
	struct export export = { .ring = ring };
	int socket = ring->mode == GPF_IN_MODULE ? gpf_mailbox_open(&export.mailbox) : -ENODEV;
	ssize_t result = socket < 0 ? socket : gpf_with_descriptors(send_dma_buf, &export);
	struct gpf_fds fds = { 0 };
	uint64_t key;

	if (!result)
		result = gpf_receive(socket, &key, sizeof(key), &fds, MSG_DONTWAIT);
	gpf_close(&socket);
	return result < 0 ? (int)result : fds.fd[0];
}
