// SPDX-License-Identifier: MIT
/*
 * Starts the guardian's process, for guardian.c. It must stay out of the program's wait() and raise
 * no SIGCHLD, so an intermediate process with no exit signal starts it, as in a double fork.
 * fork() itself would run the program's handlers and copy its page tables. Both new processes
 * share the program's memory, so they make system calls themselves: profilers put a posix_spawn()
 * and an execve() of their own in libc's place, and those cannot run there.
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

#include "core/guardian.h"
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
	bool own_session;
	char pid[16];
	char *environment[GPF_ARRAY_SIZE(inherited) + 1];
	int stay_fd; /* the intermediate process lives until this closes; -1 if it ends at once */
	int error;
};

static char guardian_path[PATH_MAX];
/* An intermediate process that has stayed, and the other end of its stay_fd. */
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

	if (dladdr(guardian_path, &self) && realpath(self.dli_fname, path))
		snprintf(guardian_path, sizeof(guardian_path),
			 "%.*s/gpuprintf/" GPF_GUARDIAN_PROGRAM, (int)(strrchr(path, '/') - path),
			 path);
}

__attribute__((no_sanitize("address", "thread"))) static bool keep_only(long socket)
{
	if (socket == GPF_GUARDIAN_FD ? syscall(SYS_fcntl, socket, F_SETFD, 0) :
					syscall(SYS_dup3, socket, GPF_GUARDIAN_FD, 0) < 0)
		return false;
	if (!syscall(SYS_close_range, GPF_GUARDIAN_FD + 1, UINT_MAX, 0))
		return true;
	/* Before Linux 5.9 closefrom() needs this folder, and aborts without it. */
	if (syscall(SYS_faccessat, AT_FDCWD, "/proc/self/fd", R_OK))
		return false;
	closefrom(GPF_GUARDIAN_FD + 1);
	return true;
}

__attribute__((no_sanitize("address", "thread"))) static int become_guardian(void *data)
{
	struct spawn *spawn = data;
	char *const argv[] = { GPF_GUARDIAN_PROGRAM, spawn->pid, NULL };

	/* A kill of the program's process group must spare it. Else it does this itself, later. */
	if (spawn->own_session)
		syscall(SYS_setsid);
	if (keep_only(spawn->socket))
		syscall(SYS_execve, guardian_path, argv, spawn->environment);
	spawn->error = errno;
	return (int)syscall(SYS_exit, EXIT_FAILURE);
}

/* It uses its creator's thread-local storage, so it leaves libc alone once that runs again. */
__attribute__((no_sanitize("address", "thread"))) static int intermediate(void *data)
{
	static char stack[32 << 10] __attribute__((aligned(16)));
	struct spawn *spawn = data;
	char byte = 0;

	/* gpuprintf run looks for this name, and we go on before exec has set it. */
	syscall(SYS_prctl, PR_SET_NAME, GPF_GUARDIAN_PROGRAM);
	if (__clone(become_guardian, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD,
		    spawn) < 0)
		spawn->error = errno;
	else if (spawn->error)
		syscall(SYS_wait4, -1, NULL, 0, NULL);
	/* Its copies of the library's sockets would hide the program's death. */
	if (spawn->stay_fd >= 0 && keep_only(spawn->stay_fd)) {
		syscall(SYS_prctl, PR_SET_NAME, "gpuprintf-keep");
		syscall(SYS_write, GPF_GUARDIAN_FD, &byte, 1);
		syscall(SYS_read, GPF_GUARDIAN_FD, &byte, 1);
		syscall(SYS_wait4, -1, NULL, WNOHANG, NULL);
	}
	return (int)syscall(SYS_exit, 0);
}

/* An orphaned guardian would become such a program's own child. */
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

static int run_intermediate(struct spawn *spawn)
{
	static char stack[64 << 10] __attribute__((aligned(16)));
	int pair[2] = { -1, -1 }, err;
	char byte;

	dismiss_keeper();
	if (adopts_orphans() && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
		return -errno;
	keeper_fd = pair[0];
	spawn->stay_fd = pair[1];
	keeper = __clone(intermediate, stack + sizeof(stack),
			 CLONE_VM | (spawn->stay_fd < 0 ? CLONE_VFORK : 0), spawn);
	err = keeper < 0 ? errno : 0;
	if (spawn->stay_fd < 0) {
		dismiss_keeper();
	} else {
		syscall(SYS_close, spawn->stay_fd);
		syscall(SYS_read, keeper_fd, &byte, 1);
	}
	return err ? -err : -spawn->error;
}

int gpf_spawn_guardian(int socket, bool own_session)
{
	struct spawn spawn = { .socket = socket, .own_session = own_session };
	unsigned int count = 0;

	snprintf(spawn.pid, sizeof(spawn.pid), "%d", getpid());
	for (size_t i = 0; i < GPF_ARRAY_SIZE(inherited); i++) {
		char *value = secure_getenv(inherited[i]);

		/* A value lies within its "NAME=value". */
		if (value)
			spawn.environment[count++] = value - strlen(inherited[i]) - 1;
	}
	/* It inherits this thread's mask, so no signal ends it before its work is done. */
	return run_intermediate(&spawn);
}

void gpf_spawn_forget(void)
{
	keeper_fd = -1;
	keeper = 0;
}
