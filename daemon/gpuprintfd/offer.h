/* SPDX-License-Identifier: MIT */
/* A client's request, and the descriptors that come with it. None of it is trusted. */
#ifndef GPFD_OFFER_H
#define GPFD_OFFER_H

#include <stdatomic.h>

#include <gpuprintf/socket.h>

#include "channel.h"

/* Fills in @reply, and returns false. */
bool gpfd_refuse(struct gpf_reply *reply, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
/* Is this a request, of @size bytes, that the daemon can act on? For a ring, sets @id. */
bool gpfd_check_request(const struct gpf_request *request, size_t size, const struct gpf_fds *fds,
			uint64_t *id, struct gpf_reply *reply);

/*
 * Closing what a client sent may wait on that client: a FUSE file is flushed, a
 * TCP socket lingers. These four never do. @pending counts the closes under way.
 */
ssize_t gpfd_receive_foreign(int connection, struct gpf_request *request, struct gpf_fds *fds);
void gpfd_close_foreign(const struct gpf_fds *fds, atomic_uint *pending);
void gpfd_close_connection(int connection);
/* Sends @reply, and ends the connection in such a way that the client can read it. */
void gpfd_reply_and_close(int connection, const struct gpf_reply *reply);

#endif
