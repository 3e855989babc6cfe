// SPDX-License-Identifier: MIT
/*
 * A ring's memory, for ring.c: the module's pages, a memfd that the daemon may share, or anonymous
 * memory. The functions that take "data" are jobs: see descriptors.h.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <gpuprintf/ioctl.h>
#include <gpuprintf/socket.h>

#include "core/producer.h"

/* A daemon that is slower than this to answer is presumed to agree. */
#define ANSWER_MS 1000

/* A process may open many rings; each kind of trouble is told once. */
static bool told_of_module, told_of_daemon;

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
	info->gpu = device->gpu;
	info->rank = settings->rank;
	snprintf(info->device, sizeof(info->device), "%s", device->name ? device->name : "");
	memcpy(info->job, settings->job, sizeof(info->job));
	/* The daemon may have the module's ring already. Pairs with the reader's acquire. */
	gpf_release(&info->magic, GPF_RING_MAGIC);
	return ring->ops.attach ? ring->ops.attach(ring, ring->device) : 0;
}

/* Connects to the daemon and sends it the ring. */
static int offer(struct gpf_producer *ring)
{
	struct gpf_request request = { GPF_SOCKET_VERSION, GPF_REQUEST_RING, ring->slots, 0 };
	const int fds[] = { ring->fd, ring->kick_fd, ring->wake_fd };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct timeval timeout = { .tv_sec = ANSWER_MS / 1000 };
	const char *path = gpf_settings()->socket;
	int fd, err;

	if (strlen(path) >= sizeof(address.sun_path))
		return -ENAMETOOLONG;
	memcpy(address.sun_path, path, strlen(path));
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	/* This bounds connect() too, should the daemon's backlog be full. */
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	if (TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof(address))))
		err = -errno;
	else
		err = gpf_send(fd, &request, sizeof(request), fds, GPF_ARRAY_SIZE(fds), 0);
	/* A daemon that refuses the connection itself may have said why before hanging up. */
	if (err && err != -EPIPE) {
		close(fd);
		return err;
	}
	ring->daemon_fd = fd;
	return 0;
}

/* Closes the daemon's connection if it is over. Returns whether the daemon refused the ring. */
static bool is_refused(struct gpf_producer *ring)
{
	struct gpf_reply reply = { 0 };
	ssize_t size;

	/* Hanging up on an unread request is reported ahead of the reply. */
	do
		size = recv(ring->daemon_fd, &reply, sizeof(reply), MSG_DONTWAIT);
	while (size < 0 ? errno == ECONNRESET : size && !reply.error);
	if (size < 0 && errno == EAGAIN)
		return false;
	if (reply.error)
		gpf_job_warn(&told_of_daemon,
			     "gpuprintfd refused a ring (%.*s); carrying on without the journal",
			     (int)sizeof(reply.reason), reply.reason);
	gpf_close(&ring->daemon_fd);
	return reply.error;
}

/* Returns 1 if the daemon refuses the ring. */
static int join_daemon(void *data)
{
	struct gpf_producer *ring = data;
	int err = offer(ring);

	if (err)
		return err;
	TEMP_FAILURE_RETRY(poll(&(struct pollfd){ ring->daemon_fd, POLLIN, 0 }, 1, ANSWER_MS));
	return is_refused(ring);
}

static int kick_daemon(void *data)
{
	struct gpf_producer *ring = data;
	uint64_t now = gpf_now(CLOCK_MONOTONIC);
	bool refused = ring->daemon_fd >= 0 && is_refused(ring);

	/* A daemon that has died or restarted is offered the ring again. */
	if (ring->mode == GPF_IN_SOCKET && ring->daemon_fd < 0 && !refused &&
	    (now >= ring->offer_at || gpf_acquire(&gpf_exiting) ||
	     gpf_acquire(&ring->map->closed))) {
		ring->offer_at = now + GPF_CHECK_INTERVAL / 2;
		offer(ring);
	}
	eventfd_write(ring->kick_fd, 1);
	return refused;
}

/* The ring was for the journal alone, so its lines go to stdout from where the daemon stopped. */
static void read_locally(struct gpf_producer *ring)
{
	struct gpf_ring *map = ring->map;

	pthread_mutex_lock(&gpf_lock);
	if (!gpf_has_reader(ring, GPF_READER_LOCAL)) {
		map->cursor[GPF_READER_LOCAL].at = map->cursor[GPF_READER_JOURNAL].at;
		gpf_release(&ring->to_streams, true);
		gpf_release(&map->info.readers, 1u << GPF_READER_LOCAL);
		gpf_release(&ring->readers, 1u << GPF_READER_LOCAL);
		gpf_local_add(ring);
	}
	pthread_mutex_unlock(&gpf_lock);
}

void gpf_call_daemon(struct gpf_producer *ring)
{
	if (gpf_has_reader(ring, GPF_READER_JOURNAL) && gpf_with_descriptors(kick_daemon, ring) > 0)
		read_locally(ring);
}

/* @error says why the ring has no descriptor to offer, if it has none. */
static bool has_journal(struct gpf_producer *ring, int error)
{
	const struct gpf_settings *settings = gpf_settings();
	bool is_private = settings->first_mode == GPF_IN_PRIVATE;
	const char *subject = is_private ? "GPUPRINTF_MODE" :
			      error	 ? "a ring to share" :
					   settings->socket;

	error = is_private ? -ENOTSUP : error ?: gpf_with_descriptors(join_daemon, ring);
	if (error < 0 && settings->journal_named)
		gpf_warn_once("GPUPRINTF_OUTPUT: no journal (%s: %s)%s", subject,
			      is_private ? "private" : strerror(-error),
			      gpf_has_reader(ring, GPF_READER_LOCAL) ? "" : "; writing to stdout");
	return !error;
}

int gpf_memory_open(struct gpf_producer *ring, const struct gpf_device_info *info)
{
	int unshared, err;

	ring->fd = ring->daemon_fd = ring->kick_fd = ring->wake_fd = -1;
	ring->readers = wanted_readers();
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
	if (err || (gpf_has_reader(ring, GPF_READER_JOURNAL) && has_journal(ring, unshared)))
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
