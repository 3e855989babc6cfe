// SPDX-License-Identifier: MIT
/*
 * Usage: sndbuf PID BYTES
 * Gives a running process's sockets the SendBuffer= that systemd would have made them with.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int process, bytes, changed = 0;

	if (argc != 3)
		errx(2, "needs a pid and a size");
	process = (int)syscall(SYS_pidfd_open, atoi(argv[1]), 0);
	bytes = atoi(argv[2]);
	for (int number = 0; number < 64; number++) {
		int fd = (int)syscall(SYS_pidfd_getfd, process, number, 0);

		changed += !setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &bytes, sizeof(bytes));
	}
	return !changed;
}
