// SPDX-License-Identifier: MIT
/* Offers a ring to the daemon's socket: see offer.h. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/fd.h"
#include "base/util.h"
#include "core/offer.h"

int gpf_offer_connect(const char *path, uint64_t ns)
{
	struct timeval timeout = { (time_t)(ns / GPF_SECOND), (long)(ns % GPF_SECOND / GPF_US) };
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd, err;

	if (!memccpy(address.sun_path, path, '\0', sizeof(address.sun_path)))
		return -ENAMETOOLONG;
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (ns ? 0 : SOCK_NONBLOCK), 0);
	if (fd < 0)
		return -errno;
	/* This bounds connect() too. */
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	if (!TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof(address))))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

int gpf_offer_send(int connection, uint32_t slots, const int fds[GPF_OFFER_FDS])
{
	struct gpf_request request = { GPF_SOCKET_VERSION, GPF_REQUEST_RING, slots, 0 };
	int err = gpf_send(connection, &request, sizeof(request), fds, GPF_OFFER_FDS, 0);

	/* A daemon that refuses the connection itself may have said why before hanging up. */
	if (!err || err == -EPIPE)
		return connection;
	close(connection);
	return err;
}

bool gpf_offer_is_over(int connection, struct gpf_reply *reply)
{
	ssize_t size;

	*reply = (struct gpf_reply){ 0 };
	/* Hanging up on an unread request is reported ahead of the reply. */
	do
		size = recv(connection, reply, sizeof(*reply), MSG_DONTWAIT);
	while (size < 0 ? errno == ECONNRESET : size && !reply->error);
	return size >= 0 || errno != EAGAIN;
}
