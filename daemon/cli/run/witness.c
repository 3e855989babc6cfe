// SPDX-License-Identifier: MIT
/*
 * The program shares our process group, so that a terminal and a shell treat
 * the two as one job. A signal sent to the group has then reached it already,
 * and one sent to us alone has not, but siginfo does not say which it was. So a
 * third member keeps every signal blocked, and is asked if it has the same one
 * pending. Linux signals a group's youngest member first.
 *
 * While we are stopped along with the program, it also wakes us if the program
 * alone is continued or killed. Only a parent is told of that, so it polls.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "cli/cli.h"
#include "cli/process.h"
#include "cli/run/run.h"

#define NAME "signal-witness"
#define POLL_MS 100

struct request {
	int signal; /* to answer for, or 0 */
	pid_t watched; /* from now on, or 0 */
};

static int channel = -1;
static pid_t witness;

/* Whoever picks this command by name, as pkill does, must not signal the witness too. */
static void change_name(char **argv)
{
	char *start = program_invocation_name;
	size_t size;

	while (argv[1])
		argv++;
	size = (size_t)(*argv + strlen(*argv) - start);
	memset(start, 0, size);
	snprintf(start, size, NAME);
	prctl(PR_SET_NAME, NAME);
}

static _Noreturn void answer(int fd, pid_t parent)
{
	struct pollfd input = { 0, POLLIN, 0 };
	struct gpf_process process;
	struct request request;

	dup2(fd, 0);
	if (syscall(SYS_close_range, 1, ~0u, 0))
		for (fd = 1; fd < FD_SETSIZE; fd++)
			close(fd);
	while (read(0, &request, sizeof(request)) == sizeof(request)) {
		sigset_t set;
		bool seen;

		if (request.signal) {
			sigemptyset(&set);
			sigaddset(&set, request.signal);
			seen = sigtimedwait(&set, NULL, &(struct timespec){ 0 }) == request.signal;
			send(0, &seen, sizeof(seen), 0);
		}
		/* More than once, as the first may come before the stop. */
		while (request.watched && poll(&input, 1, POLL_MS) <= 0)
			if (!gpf_process_read(request.watched, &process) || !process.stopped)
				kill(parent, SIGCONT);
	}
	_exit(0);
}

void gpf_witness_start(char **argv)
{
	pid_t self = getpid();
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return;
	witness = fork();
	if (!witness) {
		close(pair[0]);
		change_name(argv);
		answer(pair[1], self);
	}
	close(pair[1]);
	channel = gpf_own_fd(pair[0]);
	if (witness < 0)
		gpf_close(&channel);
}

static bool ask(struct request request)
{
	return !gpf_send(channel, &request, sizeof(request), NULL, 0, 0);
}

bool gpf_witness_saw(int signal)
{
	struct pollfd reply = { channel, POLLIN, 0 };
	bool seen;

	/* The witness must continue when we do, and a second SIGCONT does the program no harm. */
	if (signal == SIGCONT && channel >= 0) {
		kill(witness, SIGCONT);
		return false;
	}
	if (!ask((struct request){ .signal = signal }))
		return false;
	/* It may have been stopped with us, while our own SIGCONT waits behind this signal. */
	while (!poll(&reply, 1, POLL_MS))
		kill(witness, SIGCONT);
	return read(channel, &seen, sizeof(seen)) == sizeof(seen) && seen;
}

bool gpf_witness_watch(pid_t pid)
{
	struct gpf_process process;

	/* /proc may be missing, or be another namespace's. */
	if (pid && (!gpf_process_read(pid, &process) || process.parent != getpid()))
		return false;
	return ask((struct request){ .watched = pid });
}

bool gpf_witness_sent(const siginfo_t *info)
{
	return info->si_code == SI_USER && info->si_pid == witness;
}

void gpf_witness_stop(void)
{
	gpf_close(&channel);
	if (witness > 0 && !kill(witness, SIGCONT))
		waitpid(witness, NULL, 0);
}
