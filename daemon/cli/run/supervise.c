// SPDX-License-Identifier: MIT
/*
 * Stands in for the program towards whoever started us, and outlasts it. A
 * process that prints has a guardian, an orphan that ends once the process has and
 * all is written. As a subreaper we inherit those, and can wait for them.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cli/cli.h"
#include "cli/process.h"
#include "cli/run/run.h"
#include "core/guardian.h"
#include "core/settings.h"

/* For how long output may still be written after we are told to end. */
#define GRACE GPF_SECOND
/* A guardian that another subreaper has adopted sends us no SIGCHLD. */
#define GUARDIAN_POLL (250 * GPF_MS)
#define JOURNAL_POLL (10 * GPF_MS)

static sigset_t all_signals;

struct program {
	pid_t pid;
	int status;
	int told_to_end; /* by this signal, sent to us while it ran */
	bool ended;
	bool stopped; /* and we have yet to follow it */
};

void gpf_exec(char **argv)
{
	int error;

	execvp(argv[0], argv);
	error = errno;
	if (error == ENOENT && !strchr(argv[0], '/') && !access(argv[0], F_OK))
		gpf_warn(
			"cannot run \"%s\": it is not on PATH. Write ./%s, or name its interpreter first",
			argv[0], argv[0]);
	else
		gpf_warn("cannot run \"%s\": %s", argv[0], strerror(error));
	_exit(error == ENOENT ? GPF_EXIT_NOT_FOUND : GPF_EXIT_CANNOT_EXECUTE);
}

static pid_t start(char **argv)
{
	struct sigaction on_child;
	pid_t parent = getpid(), pid;
	sigset_t mask;

	sigfillset(&all_signals);
	sigprocmask(SIG_SETMASK, &all_signals, &mask);
	/* If we inherited SIGCHLD as ignored, there would be no exit status to collect. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &on_child);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	gpf_witness_start(argv);
	pid = fork();
	if (pid)
		return pid;

	/* We cannot forward SIGKILL, so have the kernel send it if we die. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		raise(SIGKILL);
	sigaction(SIGCHLD, &on_child, NULL);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	gpf_exec(argv);
}

/* All that we opened ourselves is close-on-exec. */
static void close_if_inherited(int fd)
{
	/* Only the wait for the journal may have something to say. */
	if ((fd != STDERR_FILENO || !gpf_settings()->journal_named) && !fcntl(fd, F_GETFD))
		close(fd);
}

/* A pipe must end when the program closes it. */
static void close_inherited(void)
{
	DIR *dir = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!dir) {
		for (int fd = 0; fd < FD_SETSIZE; fd++)
			close_if_inherited(fd);
		return;
	}
	while ((entry = readdir(dir)))
		if (entry->d_name[0] != '.')
			close_if_inherited((int)strtol(entry->d_name, NULL, 10));
	closedir(dir);
}

static void take_default_action(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	signal(number, SIG_DFL);
	raise(number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

static bool is_stop(int signal)
{
	return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

static bool is_end(int signal)
{
	return signal == SIGINT || signal == SIGTERM || signal == SIGQUIT;
}

/* Returns whether any child is left. */
static bool reap(struct program *program)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0) {
		if (pid != program->pid || program->ended)
			continue;
		program->status = status;
		program->stopped = WIFSTOPPED(status);
		program->ended = WIFEXITED(status) || WIFSIGNALED(status);
	}
	return !pid;
}

static void pass_on(struct program *program, const siginfo_t *info)
{
	bool has_it = gpf_witness_saw(info->si_signo) && getpgid(program->pid) == getpgrp();

	if (gpf_witness_sent(info))
		return;
	if (info->si_signo == SIGCONT)
		program->stopped = false;
	if (is_end(info->si_signo))
		program->told_to_end = info->si_signo;
	/* What the program sends to its parent is not meant for itself. */
	if (has_it || (info->si_code <= 0 && info->si_pid == program->pid))
		return;
	if (info->si_code == SI_QUEUE)
		sigqueue(program->pid, info->si_signo, info->si_value);
	else
		kill(program->pid, info->si_signo);
}

/* Whoever started us must see the program stop, and nothing else: it may catch or ignore Ctrl-Z. */
static void stop_with(struct program *program)
{
	int signal = WSTOPSIG(program->status);
	sigset_t pending;

	/* Stopping now would discard the pending SIGCONT. */
	if (!sigpending(&pending) && sigismember(&pending, SIGCONT))
		return;
	program->stopped = false;
	/* The others come from job control, which continues the whole group. */
	if (gpf_witness_watch(program->pid) || signal != SIGSTOP)
		take_default_action(signal);
	gpf_witness_watch(0);
}

static void wait_for_program(struct program *program)
{
	while (!program->ended) {
		siginfo_t info;

		if (sigwaitinfo(&all_signals, &info) > 0 && info.si_signo != SIGCHLD)
			pass_on(program, &info);
		reap(program);
		if (program->stopped)
			stop_with(program);
	}
}

/* A guardian's argument is the pid that it serves. One whose process lives on may never end. */
static bool is_finishing_guardian(const struct gpf_process *process)
{
	struct gpf_process served;
	char arguments[64] = "";

	if (strcmp(process->command, GPF_GUARDIAN_PROGRAM) != 0)
		return false;
	gpf_process_file(process->pid, "cmdline", arguments, sizeof(arguments));
	/* The guardian is still in its exec. */
	if (strcmp(arguments, GPF_GUARDIAN_PROGRAM) != 0)
		return true;
	return !gpf_process_read((pid_t)strtol(arguments + sizeof(GPF_GUARDIAN_PROGRAM), NULL, 10),
				 &served) ||
	       served.ending;
}

static bool guardian_is_pending(void)
{
	struct gpf_process process;
	bool pending = false;
	DIR *walk = NULL;

	while (gpf_process_next(&walk, &process))
		if (is_finishing_guardian(&process) && gpf_process_descends(&process, getpid()))
			pending = true;
	return pending;
}

/* Returns 0, or a signal that told us to end before the output was through. */
static int wait_for_output(struct program *program)
{
	uint64_t deadline = gpf_now(CLOCK_MONOTONIC) + GRACE;
	int fatal = 0;

	/* The signal that killed it was for us too. But a container's guardians die with its init. */
	if (WIFSIGNALED(program->status) && WTERMSIG(program->status) == program->told_to_end &&
	    getpid() != 1)
		fatal = program->told_to_end;
	for (;;) {
		bool writing = reap(program) && guardian_is_pending();
		struct timespec pause = gpf_timespec(writing ? GUARDIAN_POLL : JOURNAL_POLL);
		int signal;

		if (!writing && !gpf_journal_is_pending())
			return 0;
		if (fatal && gpf_now(CLOCK_MONOTONIC) >= deadline)
			return fatal;
		signal = sigtimedwait(&all_signals, NULL, &pause);
		if (is_stop(signal)) {
			take_default_action(signal);
		} else if (!fatal && is_end(signal)) {
			/* Not at once: timeout(1), for one, signals both us and the group. */
			fatal = signal;
			deadline = gpf_now(CLOCK_MONOTONIC) + GRACE;
		}
	}
}

int gpf_supervise(char **argv)
{
	struct program program = { .pid = start(argv) };
	int signal;

	if (program.pid < 0) {
		gpf_warn("cannot start a process: %s", strerror(errno));
		return GPF_EXIT_RUN_FAILED;
	}
	close_inherited();
	wait_for_program(&program);
	gpf_witness_stop();
	signal = wait_for_output(&program);
	if (!signal && WIFEXITED(program.status))
		return WEXITSTATUS(program.status);
	if (!signal)
		signal = WTERMSIG(program.status);
	/* Our core would replace the program's. */
	prctl(PR_SET_DUMPABLE, 0);
	take_default_action(signal);
	return 128 + signal;
}
