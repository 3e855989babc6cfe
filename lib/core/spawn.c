// SPDX-License-Identifier: MIT
/*
 * Starts the local reader's process. It must stay out of the program's wait()
 * and raise no SIGCHLD, so its parent is a go-between that has no exit signal.
 * fork() would be seen, would run the program's handlers, and would copy its
 * page tables. Both share the program's memory, so they make system calls
 * themselves: profilers put a posix_spawn() and an execve() of their own in
 * libc's place, and those cannot run there.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "core/local-protocol.h"
#include "core/producer.h"

/* The rest of the environment, such as LD_PRELOAD, is meant for the program. */
static const char *const inherited[] = {
	"TZ",		"LD_LIBRARY_PATH",
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	"ASAN_OPTIONS", "UBSAN_OPTIONS",   "TSAN_OPTIONS",
#endif
};

struct spawn {
	int socket;
	char pid[16];
	char *environment[GPF_ARRAY_SIZE(inherited) + 1];
	int tether; /* -1 unless the go-between is to stay */
	int error;
};

char gpf_reader_path[PATH_MAX];
/* A go-between that has stayed, and the socket whose closing ends it. */
static pid_t keeper;
static int keeper_fd = -1;

/* ThreadSanitizer's clone() takes a child that shares memory for a forked one. */
extern int __clone(int (*run)(void *), void *stack, int flags, void *data, ...);

/* Now, since the library's path may be relative to a directory that the program will leave. */
__attribute__((constructor)) static void find_program(void)
{
	char path[PATH_MAX];
	Dl_info self;
	gpf_keep_errno();

	if (dladdr(gpf_reader_path, &self) && realpath(self.dli_fname, path))
		snprintf(gpf_reader_path, sizeof(gpf_reader_path),
			 "%.*s/gpuprintf/" GPF_LOCAL_PROGRAM, (int)(strrchr(path, '/') - path),
			 path);
}

__attribute__((no_sanitize("address", "thread"))) static bool keep_only(long socket)
{
	if (socket == GPF_LOCAL_FD ? syscall(SYS_fcntl, socket, F_SETFD, 0) :
				     syscall(SYS_dup3, socket, GPF_LOCAL_FD, 0) < 0)
		return false;
	if (!syscall(SYS_close_range, GPF_LOCAL_FD + 1, UINT_MAX, 0))
		return true;
	/* Before Linux 5.9 closefrom() needs this folder, and aborts without it. */
	if (syscall(SYS_faccessat, AT_FDCWD, "/proc/self/fd", R_OK))
		return false;
	closefrom(GPF_LOCAL_FD + 1);
	return true;
}

__attribute__((no_sanitize("address", "thread"))) static int become_reader(void *data)
{
	struct spawn *spawn = data;
	char *const argv[] = { GPF_LOCAL_PROGRAM, spawn->pid, NULL };

	/* In a session of its own, Ctrl-C does not reach it. */
	syscall(SYS_setsid);
	if (keep_only(spawn->socket))
		syscall(SYS_execve, gpf_reader_path, argv, spawn->environment);
	spawn->error = errno;
	return (int)syscall(SYS_exit, EXIT_FAILURE);
}

/* It borrows its creator's thread-local storage, so once that runs again it leaves libc alone. */
__attribute__((no_sanitize("address", "thread"))) static int go_between(void *data)
{
	static char stack[32 << 10] __attribute__((aligned(16)));
	struct spawn *spawn = data;
	long tether = spawn->tether;
	char byte = 0;

	/* gpuprintf run looks for this name, and we go on before exec has set it. */
	syscall(SYS_prctl, PR_SET_NAME, GPF_LOCAL_PROGRAM);
	if (__clone(become_reader, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, spawn) <
	    0)
		spawn->error = errno;
	else if (spawn->error)
		syscall(SYS_wait4, -1, NULL, 0, NULL);
	if (tether >= 0) {
		syscall(SYS_prctl, PR_SET_NAME, "gpuprintf-keep");
		syscall(SYS_close_range, 0, tether - 1, 0);
		syscall(SYS_close_range, tether + 1, UINT_MAX, 0);
		syscall(SYS_write, tether, &byte, 1);
		syscall(SYS_read, tether, &byte, 1);
		syscall(SYS_wait4, -1, NULL, WNOHANG, NULL);
	}
	return (int)syscall(SYS_exit, 0);
}

/* The reader would become such a program's own child if the go-between left it an orphan. */
static bool adopts_orphans(void)
{
	int subreaper = 0;

	prctl(PR_GET_CHILD_SUBREAPER, &subreaper);
	return subreaper || getpid() == 1;
}

static void dismiss_keeper(void)
{
	gpf_close(&keeper_fd);
	if (keeper > 0)
		waitpid(keeper, NULL, __WALL);
	keeper = 0;
}

static int run_go_between(struct spawn *spawn)
{
	static char stack[64 << 10] __attribute__((aligned(16)));
	int pair[2] = { -1, -1 }, err;
	char byte;

	dismiss_keeper();
	if (adopts_orphans() && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
		return -errno;
	keeper_fd = gpf_own_fd(pair[0]);
	spawn->tether = gpf_own_fd(pair[1]);
	keeper = __clone(go_between, stack + sizeof(stack),
			 CLONE_VM | (spawn->tether < 0 ? CLONE_VFORK : 0), spawn);
	err = keeper < 0 ? errno : 0;
	if (spawn->tether < 0) {
		dismiss_keeper();
	} else {
		syscall(SYS_close, spawn->tether);
		syscall(SYS_read, keeper_fd, &byte, 1);
	}
	return err ? -err : -spawn->error;
}

int gpf_spawn_reader(int socket)
{
	struct spawn spawn = { .socket = socket };
	unsigned int count = 0;
	sigset_t all, old;
	int err;

	snprintf(spawn.pid, sizeof(spawn.pid), "%d", getpid());
	for (size_t i = 0; i < GPF_ARRAY_SIZE(inherited); i++) {
		char *value = secure_getenv(inherited[i]);

		/* A value lies within its "NAME=value". */
		if (value)
			spawn.environment[count++] = value - strlen(inherited[i]) - 1;
	}
	/* The reader keeps them blocked: it ends when the program has, and not before. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = run_go_between(&spawn);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return err;
}

void gpf_spawn_forget(void)
{
	gpf_close(&keeper_fd);
	keeper = 0;
}
