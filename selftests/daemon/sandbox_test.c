// SPDX-License-Identifier: GPL-2.0
/* What a worker could do if a ring took it over. Each call is harmless, and works unconfined. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "kselftest_harness.h"

#include "gpuprintfd/sandbox.h"

#define CALLS 10

static int pair[2];

static long try_call(int which, pid_t self)
{
	char byte = 0;
	struct iovec iov = { &byte, 1 };
	int count;

	switch (which) {
	case 0:
		return open("/dev/null", O_RDONLY);
	case 1:
		return socket(AF_UNIX, SOCK_DGRAM, 0);
	case 2:
		return kill(self, 0);
	case 3:
		return process_vm_readv(self, &iov, 1, &iov, 1, 0);
	case 4:
		return syscall(SYS_pidfd_open, self, 0);
	case 5:
		return (long)mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	case 6:
		return sendmsg(pair[0], &(struct msghdr){ .msg_iov = &iov, .msg_iovlen = 1 }, 0);
	case 7:
		return ioctl(pair[0], FIONREAD, &count);
	case 8:
		return syscall(SYS_execve, "/", NULL, NULL) && errno == EPERM ? -1 : 0;
	default:
		count = (int)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
		if (!count)
			syscall(SYS_exit_group, 0);
		return count;
	}
}

/* Returns a bit for each call that was refused, or -1. */
static int refused_calls(bool confined)
{
	/* Not through @pair: closing it over a byte that was sent there resets the other end. */
	int *answer = mmap(NULL, sizeof(*answer), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status;
	pid_t child;

	if (answer == MAP_FAILED || socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair))
		return -1;
	child = fork();
	if (!child) {
		pid_t self = getpid();

		if (confined && gpfd_confine())
			_exit(1);
		for (int i = 0; i < CALLS; i++)
			*answer |= (try_call(i, self) == -1) << i;
		syscall(SYS_exit_group, 0);
	}
	return child > 0 && waitpid(child, &status, 0) == child && !status ? *answer : -1;
}

TEST(a_worker_can_reach_no_file_socket_or_process)
{
	EXPECT_EQ(0, refused_calls(false));
	EXPECT_EQ((1 << CALLS) - 1, refused_calls(true));
}

TEST_HARNESS_MAIN
