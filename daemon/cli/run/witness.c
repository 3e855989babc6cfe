// SPDX-License-Identifier: MIT
/*
 * The program shares our process group, so that a terminal and a shell treat
 * the two as one job. A signal sent to the group has then reached it already,
 * and one sent to us alone has not, but siginfo does not say which it was. So a
 * third member keeps every signal blocked, and is asked if it has the same one
 * pending. Linux signals a group's youngest member first.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cli/cli.h"
#include "cli/run/run.h"

#define NAME "signal-witness"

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

static _Noreturn void answer(int fd)
{
	int signal;

	dup2(fd, 0);
	closefrom(1);
	while (read(0, &signal, sizeof(signal)) == sizeof(signal)) {
		sigset_t set;
		bool seen;

		sigemptyset(&set);
		sigaddset(&set, signal);
		seen = sigtimedwait(&set, NULL, &(struct timespec){ 0 }) == signal;
		send(0, &seen, sizeof(seen), 0);
	}
	_exit(0);
}

void gpf_witness_start(char **argv)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return;
	witness = fork();
	if (!witness) {
		close(pair[0]);
		change_name(argv);
		answer(pair[1]);
	}
	close(pair[1]);
	channel = gpf_own_fd(pair[0]);
	if (witness < 0)
		gpf_close(&channel);
}

bool gpf_witness_saw(int signal)
{
	bool seen;

	/* A stopped witness could not answer, and a second SIGCONT does the program no harm. */
	if (signal == SIGCONT && channel >= 0) {
		kill(witness, SIGCONT);
		return false;
	}
	return !gpf_send(channel, &signal, sizeof(signal), NULL, 0, 0) &&
	       read(channel, &seen, sizeof(seen)) == sizeof(seen) && seen;
}

void gpf_witness_stop(void)
{
	gpf_close(&channel);
	if (witness > 0)
		waitpid(witness, NULL, 0);
}
