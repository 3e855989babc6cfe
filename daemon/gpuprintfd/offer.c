// SPDX-License-Identifier: MIT
#include "offer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/thread.h"

/* Keeps a memfd's inode number apart from the module's ids, which count up from 1. */
#define SOCKET_ID (UINT64_C(1) << 48)

bool gpfd_refuse(struct gpf_reply *reply, int error, const char *format, ...)
{
	va_list args;

	*reply = (struct gpf_reply){ .error = error };
	va_start(args, format);
	vsnprintf(reply->reason, sizeof(reply->reason), format, args);
	va_end(args);
	return false;
}

static bool check_memory(int fd, uint32_t slots, uint64_t *id, struct gpf_reply *reply)
{
	const int needed = F_SEAL_SHRINK | F_SEAL_GROW;
	/* This comes first: unlike the two calls below, it never asks a FUSE server. */
	int seals = fcntl(fd, F_GET_SEALS);
	struct statfs fs;
	struct stat st;

	/* With huge pages, touching a punched hole could raise SIGBUS. */
	if (seals < 0 || fstatfs(fd, &fs) || fs.f_type != TMPFS_MAGIC || fstat(fd, &st))
		return gpfd_refuse(reply, EINVAL, "the ring is not a memfd of ordinary pages");
	if ((seals & needed) != needed)
		return gpfd_refuse(reply, EINVAL, "the ring is not sealed against resizing");
	if (seals & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE) ||
	    (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDWR)
		return gpfd_refuse(reply, EINVAL, "the ring is not writable");
	if ((uint64_t)st.st_size != GPF_MAP_SIZE(slots))
		return gpfd_refuse(reply, EINVAL, "the ring's size is not that of %u slots", slots);
	*id = SOCKET_ID + st.st_ino;
	return true;
}

static bool is_eventfd(int fd)
{
	char path[32], target[32] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return readlink(path, target, sizeof(target) - 1) > 0 &&
	       !strcmp(target, "anon_inode:[eventfd]");
}

bool gpfd_check_request(const struct gpf_request *request, size_t size, const struct gpf_fds *fds,
			uint64_t *id, struct gpf_reply *reply)
{
	unsigned int count;
	uint32_t slots;

	if (size >= sizeof(request->version) && request->version != GPF_SOCKET_VERSION)
		return gpfd_refuse(reply, EPROTONOSUPPORT, "gpuprintfd speaks version %u, not %u",
				   GPF_SOCKET_VERSION, request->version);
	if (size != sizeof(*request) || request->reserved)
		return gpfd_refuse(reply, EINVAL, "the request is malformed");
	if (request->op < GPF_REQUEST_RING || request->op > GPF_REQUEST_TOTALS)
		return gpfd_refuse(reply, EOPNOTSUPP, "request %u is unknown", request->op);
	count = request->op == GPF_REQUEST_RING ? GPFD_FD_LIFE : 0;
	if (fds->count != count)
		return gpfd_refuse(reply, EINVAL, "the request takes %u descriptors, not %u%s",
				   count, fds->count, fds->count == GPF_MAX_FDS ? " or more" : "");
	if (request->op != GPF_REQUEST_RING)
		return true;

	slots = request->slots;
	if (slots < GPF_MIN_SLOTS || slots > GPF_MAX_SLOTS || slots & (slots - 1))
		return gpfd_refuse(reply, EINVAL, "%u slots is not a power of two from %u to %u",
				   slots, GPF_MIN_SLOTS, GPF_MAX_SLOTS);
	if (!is_eventfd(fds->fd[GPFD_FD_KICK]) || !is_eventfd(fds->fd[GPFD_FD_WAKE]))
		return gpfd_refuse(reply, EINVAL, "a doorbell is not an eventfd");
	return check_memory(fds->fd[GPFD_FD_RING], slots, id, reply);
}

static void on_alarm(int number)
{
}

/* Closing a passed socket with SO_LINGER blocks, even inside recv(). A signal ends the wait. */
static void interrupt_waits(bool on)
{
	const struct timeval period = { .tv_usec = on ? 1000 : 0 };

	if (on)
		sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL);
}

struct closing {
	int fd;
	atomic_uint *pending;
};

static void *close_fd(void *context)
{
	struct closing *closing = context;

	close(closing->fd);
	--*closing->pending;
	free(closing);
	return NULL;
}

/* A thread closes each. One left open would be inherited, and block the next worker's start. */
void gpfd_close_foreign(const struct gpf_fds *fds, atomic_uint *pending)
{
	for (const int *fd = fds->fd; fd < fds->fd + fds->count; fd++) {
		struct closing *closing = malloc(sizeof(*closing));

		++*pending;
		if (closing)
			*closing = (struct closing){ *fd, pending };
		/* Without a thread the descriptor stays open, and counts against its sender. */
		if (!closing || gpf_thread_start(NULL, "close", close_fd, closing)) {
			free(closing);
			continue;
		}
		/*
		 * close() frees the number before it waits for anything. But fcntl() holds the file
		 * for a moment, and if that is the last reference, it does the lingering instead.
		 */
		interrupt_waits(true);
		while (fcntl(*fd, F_GETFD) >= 0)
			sched_yield();
		interrupt_waits(false);
	}
}

ssize_t gpfd_receive_foreign(int connection, struct gpf_request *request, struct gpf_fds *fds)
{
	ssize_t size;

	interrupt_waits(true);
	size = gpf_receive(connection, request, sizeof(*request), fds, MSG_DONTWAIT);
	interrupt_waits(false);
	return size;
}

void gpfd_close_connection(int connection)
{
	interrupt_waits(true);
	close(connection);
	interrupt_waits(false);
}

void gpfd_reply_and_close(int connection, const struct gpf_reply *reply)
{
	gpf_send(connection, reply, sizeof(*reply), NULL, 0, MSG_DONTWAIT);
	/* With its request unread, the client would get ECONNRESET in place of the reply. */
	shutdown(connection, SHUT_RDWR);
	interrupt_waits(true);
	recv(connection, NULL, 0, MSG_DONTWAIT);
	close(connection);
	interrupt_waits(false);
}
