// SPDX-License-Identifier: MIT
/* Prints its pid, and then the name of each signal that it gets, until SIGUSR2. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(void)
{
	sigset_t set;
	int number;

	sigfillset(&set);
	sigdelset(&set, SIGTSTP);
	sigdelset(&set, SIGCONT);
	sigprocmask(SIG_BLOCK, &set, NULL);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	/* A real-time signal is queued, so one that is sent twice is seen twice. */
	while (!sigwait(&set, &number) && number != SIGUSR2)
		dprintf(STDOUT_FILENO, "%s\n", sigabbrev_np(number) ?: "RT");
	return 0;
}
