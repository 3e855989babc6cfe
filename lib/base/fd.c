// SPDX-License-Identifier: MIT
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(GPF_MAX_FDS * sizeof(int))];
};

void gpf_close_all(const int *fds, unsigned int count)
{
	while (count--)
		close(*fds++);
}

int gpf_own_fd(int fd)
{
	int moved;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	return moved;
}

int gpf_sealed_memfd(const char *name, size_t size)
{
	struct rlimit limit;
	int fd;

	/* Growing it past "ulimit -f" would end the program with SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && size > limit.rlim_cur) {
		errno = EFBIG;
		return -1;
	}
	fd = gpf_own_fd(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
	if (fd >= 0 && (ftruncate(fd, (off_t)size) ||
			fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)))
		gpf_close(&fd);
	return fd;
}

size_t gpf_read_text(int folder, const char *name, char *text, size_t size)
{
	int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);

	gpf_close(&fd);
	if (length < 0)
		length = 0;
	text[length] = '\0';
	return (size_t)length;
}

int gpf_send(int socket, const void *message, size_t size, const int *fds, unsigned int nfds,
	     int flags)
{
	union rights control = { .space = { 0 } };
	struct iovec iov = { (void *)message, size };
	struct msghdr msg = { .msg_iov = &iov, .msg_iovlen = 1 };

	if (nfds) {
		msg.msg_control = &control;
		msg.msg_controllen = CMSG_SPACE(nfds * sizeof(int));
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(nfds * sizeof(int));
		memcpy(CMSG_DATA(&control.header), fds, nfds * sizeof(int));
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &msg, flags | MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

ssize_t gpf_receive(int socket, void *message, size_t size, struct gpf_fds *fds, int flags)
{
	union rights control;
	struct iovec iov = { message, size };
	struct msghdr msg = { NULL, 0, &iov, 1, &control, sizeof(control), 0 };
	ssize_t got;

	fds->count = 0;
	memset(fds->fd, -1, sizeof(fds->fd));
	got = TEMP_FAILURE_RETRY(recvmsg(socket, &msg, flags | MSG_TRUNC | MSG_CMSG_CLOEXEC));
	if (got < 0)
		return -errno;
	/* None of our sockets asks for any other kind of control message. */
	if (CMSG_FIRSTHDR(&msg) && control.header.cmsg_type == SCM_RIGHTS) {
		fds->count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds->fd, CMSG_DATA(&control.header), fds->count * sizeof(int));
	}
	return msg.msg_flags & MSG_CTRUNC && fds->count < GPF_MAX_FDS ? -EMFILE : got;
}
