// SPDX-License-Identifier: MIT
/* Asks gpuprintfd for its lists of rings and totals, for "gpuprintf status" and "gpuprintf doctor". */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "cli/cli.h"
#include "cli/daemon.h"

/* Long enough for systemd to start gpuprintfd. */
#define ANSWER_SECONDS 5

const char *gpf_daemon_socket(void)
{
	const char *path = getenv("GPUPRINTF_SOCKET");

	return path && *path ? path : GPF_SOCKET_PATH;
}

static int ask(int fd, uint32_t op)
{
	struct gpf_request request = { GPF_SOCKET_VERSION, op, 0, 0 };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct timeval timeout = { .tv_sec = ANSWER_SECONDS };
	struct gpf_reply reply = { 0 };
	ssize_t size;

	if (!memccpy(address.sun_path, gpf_daemon_socket(), '\0', sizeof(address.sun_path)))
		return -ENAMETOOLONG;
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return -errno;
	/* If this fails, the reply says why. */
	gpf_send(fd, &request, sizeof(request), NULL, 0, 0);
	size = TEMP_FAILURE_RETRY(recv(fd, &reply, sizeof(reply), 0));
	if (size <= 0)
		return size < 0 ? -errno : -ECONNRESET;
	return -reply.error;
}

/* Adds the answer's items, of @size bytes, to *@items. */
static int list(uint32_t op, void *items, size_t *count, size_t size)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	int err = fd < 0 ? -errno : ask(fd, op);
	gpf_scoped char *item = gpf_must(calloc(1, size));
	ssize_t length;

	while (!err && (length = TEMP_FAILURE_RETRY(recv(fd, item, size, 0)))) {
		if (length < 0) {
			err = -errno;
			break;
		}
		gpf_grow(items, *count, size);
		memcpy(*(char **)items + (*count)++ * size, item, size);
	}
	gpf_close(&fd);
	return err == -EAGAIN ? -ETIMEDOUT : err;
}

int gpf_daemon_rings(struct gpf_rings *rings)
{
	return list(GPF_REQUEST_STATUS, &rings->items, &rings->count, sizeof(*rings->items));
}

int gpf_daemon_totals(struct gpf_totals *totals)
{
	return list(GPF_REQUEST_TOTALS, &totals->items, &totals->count, sizeof(*totals->items));
}

size_t gpf_find_ring(const struct gpf_rings *rings, const struct gpf_ring_status *ring)
{
	size_t i = 0;

	while (i < rings->count && (rings->items[i].identity.id != ring->identity.id ||
				    rings->items[i].identity.pid != ring->identity.pid))
		i++;
	return i;
}
