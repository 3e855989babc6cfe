// SPDX-License-Identifier: MIT
/* A ring's memory: the module's pages, or a memfd that the daemon may share. */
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

#include "core/local-protocol.h"
#include "core/producer.h"

/* A daemon that is slower than this to answer is presumed to agree. */
#define ANSWER_MS 1000

static uint32_t wanted_readers(void)
{
	const struct gpf_settings *settings = gpf_settings();
	bool local = settings->nfiles || settings->local & (GPF_LOCAL_STDOUT | GPF_LOCAL_STDERR);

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

static int open_module(struct gpf_producer *ring)
{
	struct gpf_create create = {
		.version = GPF_RING_VERSION,
		.slots = ring->slots,
		.readers = ring->readers,
		.kick_fd = ring->kick_fd,
		.wake_fd = ring->wake_fd,
	};

	ring->fd = gpf_own_fd(open(GPF_DEVICE_PATH, O_RDWR | O_CLOEXEC));
	if (ring->fd < 0)
		return -errno;
	if (!TEMP_FAILURE_RETRY(ioctl(ring->fd, GPF_IOC_CREATE, &create)))
		return 0;
	gpf_warn_once("%s refused a ring (%s); carrying on without the module", GPF_DEVICE_PATH,
		      errno == EDQUOT ? limit_name(create.limit) : strerror(errno));
	return -errno;
}

static void unmap(struct gpf_producer *ring)
{
	if (ring->map)
		munmap(ring->map, GPF_MAP_SIZE(ring->slots));
	ring->map = NULL;
	gpf_close(&ring->fd);
}

static int map(struct gpf_producer *ring, const struct gpf_device_info *device)
{
	const struct gpf_settings *settings = gpf_settings();
	size_t size = GPF_MAP_SIZE(ring->slots);
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	struct gpf_ring_info *info;

	if (map == MAP_FAILED)
		return -errno;
	madvise(map, size, MADV_DONTFORK);
	ring->map = map;
	ring->map->clock_scale = 1ull << 32;
	info = &ring->map->info;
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

int gpf_daemon_offer(struct gpf_producer *ring)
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
	fd = gpf_own_fd(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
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

bool gpf_daemon_answer(struct gpf_producer *ring)
{
	struct gpf_reply reply = { 0 };
	ssize_t size = recv(ring->daemon_fd, &reply, sizeof(reply), MSG_DONTWAIT);

	/* Hanging up on an unread request is reported ahead of the reply. */
	if (size < 0 && errno == ECONNRESET)
		size = recv(ring->daemon_fd, &reply, sizeof(reply), MSG_DONTWAIT);
	if (size < 0 ? errno == EAGAIN : size && !reply.error)
		return true;
	if (reply.error)
		gpf_warn_once("gpuprintfd refused a ring (%.*s); carrying on without the journal",
			      (int)sizeof(reply.reason), reply.reason);
	gpf_close(&ring->daemon_fd);
	/* A daemon that died without an answer will be offered the ring again. */
	errno = reply.error ? ECONNREFUSED : 0;
	return false;
}

static bool join_daemon(struct gpf_producer *ring)
{
	const struct gpf_settings *settings = gpf_settings();
	struct pollfd answer = { .events = POLLIN };
	int err = settings->first_mode == GPF_IN_PRIVATE ? -ENOTSUP : gpf_daemon_offer(ring);

	if (err) {
		if (settings->journal_named)
			gpf_warn_once("GPUPRINTF_OUTPUT: no journal (%s: %s)%s",
				      err == -ENOTSUP ? "GPUPRINTF_MODE" : settings->socket,
				      err == -ENOTSUP ? "private" : strerror(-err),
				      gpf_has_reader(ring, GPF_READER_LOCAL) ?
					      "" :
					      "; writing to stdout");
		return false;
	}
	answer.fd = ring->daemon_fd;
	TEMP_FAILURE_RETRY(poll(&answer, 1, ANSWER_MS));
	return gpf_daemon_answer(ring) || !errno;
}

int gpf_memory_open(struct gpf_producer *ring, const struct gpf_device_info *info)
{
	int err;

	ring->fd = ring->daemon_fd = -1;
	ring->readers = wanted_readers();
	ring->kick_fd = gpf_own_fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
	ring->wake_fd = gpf_own_fd(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
	if (ring->kick_fd < 0 || ring->wake_fd < 0)
		return -errno;

	ring->mode = GPF_IN_MODULE;
	if (gpf_settings()->first_mode == GPF_IN_MODULE && !open_module(ring) && !map(ring, info))
		return 0;
	unmap(ring);

	ring->mode = GPF_IN_SOCKET;
	ring->fd = gpf_sealed_memfd("gpuprintf-ring", GPF_MAP_SIZE(ring->slots));
	if (ring->fd < 0)
		return -errno;
	err = map(ring, info);
	if (err)
		return err;
	if (gpf_has_reader(ring, GPF_READER_JOURNAL) && join_daemon(ring))
		return 0;
	ring->mode = GPF_IN_PRIVATE;
	ring->readers = gpf_ring_map(ring)->info.readers = 1u << GPF_READER_LOCAL;
	return 0;
}

void gpf_memory_close(struct gpf_producer *ring)
{
	unmap(ring);
	gpf_close(&ring->daemon_fd);
	gpf_close(&ring->kick_fd);
	gpf_close(&ring->wake_fd);
}
