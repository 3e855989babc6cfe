/* SPDX-License-Identifier: MIT */
/* File descriptors: making them, and passing them over Unix sockets. For library and daemon. */
#ifndef GPF_BASE_FD_H
#define GPF_BASE_FD_H

#include <unistd.h>

/* The most in one message. The kernel discards any more that arrive, without flushing them. */
#define GPF_MAX_FDS 4

struct gpf_fds {
	unsigned int count;
	int fd[GPF_MAX_FDS];
};

static inline void gpf_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

void gpf_close_all(const int *fds, unsigned int count);
/* Moves a new descriptor off 0 to 2, where a program that closed those would use it. Passes -1. */
int gpf_own_fd(int fd);
/* A memfd of @size bytes that cannot be resized, or -1 with errno set. */
int gpf_sealed_memfd(const char *name, size_t size);
/* Reads the start of a small file, as in /proc, and ends it with a NUL. Returns 0 on failure. */
size_t gpf_read_text(int folder, const char *name, char *text, size_t size);
/* Sends one message with descriptors, never raising SIGPIPE. Returns 0 or a negative errno. */
int gpf_send(int socket, const void *message, size_t size, const int *fds, unsigned int nfds,
	     int flags);
/*
 * Receives one message from a datagram or SOCK_SEQPACKET socket. Returns its whole size, which may
 * exceed @size, or a negative errno: -EMFILE if there was no room for its descriptors. Either way
 * the caller owns those in @fds. They are close-on-exec, and the unused places hold -1.
 */
ssize_t gpf_receive(int socket, void *message, size_t size, struct gpf_fds *fds, int flags);

#endif
