// SPDX-License-Identifier: MIT
/* Asks gpuprintfd for its list of rings, for "gpuprintf status" and "gpuprintf doctor". */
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

static int ask(int fd, struct gpf_rings *rings)
{
	struct gpf_request request = { GPF_SOCKET_VERSION, GPF_REQUEST_STATUS, 0, 0 };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct timeval timeout = { .tv_sec = ANSWER_SECONDS };
	struct gpf_ring_status status = { 0 };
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
	if (size <= 0 || reply.error)
		return size < 0 ? -errno : -(reply.error ?: ECONNRESET);
	while ((size = TEMP_FAILURE_RETRY(recv(fd, &status, sizeof(status), 0))) > 0) {
		gpf_grow(&rings->items, rings->count, sizeof(status));
		rings->items[rings->count++] = status;
	}
	return size ? -errno : 0;
}

int gpf_daemon_rings(struct gpf_rings *rings)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	int err = fd < 0 ? -errno : ask(fd, rings);

	gpf_close(&fd);
	return err == -EAGAIN ? -ETIMEDOUT : err;
}

size_t gpf_find_ring(const struct gpf_rings *rings, const struct gpf_ring_status *ring)
{
	size_t i = 0;

	while (i < rings->count && (rings->items[i].identity.id != ring->identity.id ||
				    rings->items[i].identity.pid != ring->identity.pid))
		i++;
	return i;
}
