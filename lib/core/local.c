// SPDX-License-Identifier: MIT
/* Starts the local reader, and hands it rings and outputs. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include <gpuprintf/ioctl.h>

#include "core/local-protocol.h"
#include "core/producer.h"

/* A reader that dies this often within a second is not started again. */
#define MAX_RESTARTS 10

static char program[PATH_MAX];
static int reader_fd = -1;
static struct stat lent; /* the stream that the reader was last lent */
static uint32_t lent_flags;

/* Now, since the library's path may be relative to a directory that the program will leave. */
__attribute__((constructor)) static void find_program(void)
{
	char path[PATH_MAX];
	Dl_info self;

	if (dladdr(program, &self) && realpath(self.dli_fname, path))
		snprintf(program, sizeof(program), "%.*s/gpuprintf/" GPF_LOCAL_PROGRAM,
			 (int)(strrchr(path, '/') - path), path);
}

struct spawn {
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	char *environment[3];
	int error;
};

static int spawn_and_exit(void *data)
{
	char *const argv[] = { GPF_LOCAL_PROGRAM, NULL };
	struct spawn *spawn = data;

	spawn->error = posix_spawn(NULL, program, &spawn->actions, &spawn->attributes, argv,
				   spawn->environment);
	return 0;
}

/*
 * The reader must stay out of the program's wait() and raise no SIGCHLD, so it
 * is the orphan of a go-between that has no exit signal. fork() would be seen,
 * would run the program's handlers, and would copy its page tables.
 */
static int spawn_reader(int socket)
{
	static char stack[64 << 10] __attribute__((aligned(16)));
	struct spawn spawn = { .error = 0 };
	unsigned int count = 0;
	sigset_t all, old;
	pid_t pid;

	/* The rest of the environment, such as LD_PRELOAD, is meant for the program. */
	for (char **entry = environ; entry && *entry && count < 2; entry++)
		if (!strncmp(*entry, "TZ=", 3) ||
		    (!strncmp(*entry, "LD_LIBRARY_PATH=", 16) && secure_getenv("LD_LIBRARY_PATH")))
			spawn.environment[count++] = *entry;
	posix_spawn_file_actions_init(&spawn.actions);
	posix_spawn_file_actions_adddup2(&spawn.actions, socket, GPF_LOCAL_FD);
	posix_spawn_file_actions_addclosefrom_np(&spawn.actions, GPF_LOCAL_FD + 1);
	posix_spawnattr_init(&spawn.attributes);
	/* In a session of its own, Ctrl-C does not reach it. */
	posix_spawnattr_setflags(&spawn.attributes, POSIX_SPAWN_SETSID);

	/* The reader keeps them blocked: it ends when the program has, and not before. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	pid = clone(spawn_and_exit, stack + sizeof(stack), CLONE_VM | CLONE_VFORK, &spawn);
	if (pid < 0)
		spawn.error = errno;
	else
		waitpid(pid, NULL, __WALL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	posix_spawn_file_actions_destroy(&spawn.actions);
	posix_spawnattr_destroy(&spawn.attributes);
	return -spawn.error;
}

static int tell(struct gpf_local_message message, const char *name, const int *fds,
		unsigned int nfds)
{
	snprintf(message.name, sizeof(message.name), "%s", name);
	return gpf_send(reader_fd, &message, sizeof(message), fds, nfds,
			message.op == GPF_LOCAL_LEND ? MSG_DONTWAIT : 0);
}

/* With no local output named, a ring has a local reader only for want of a journal. */
static uint32_t local_flags(void)
{
	const struct gpf_settings *settings = gpf_settings();

	if (settings->nfiles || settings->local & GPF_LOCAL_STDERR)
		return settings->local;
	return settings->local | GPF_LOCAL_STDOUT;
}

static int start(void)
{
	struct gpf_local_message message = { GPF_LOCAL_START, local_flags(), (uint32_t)getpid(),
					     "" };
	const struct gpf_settings *settings = gpf_settings();
	int pair[2], err;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return -errno;
	reader_fd = gpf_own_fd(pair[0]);
	pair[1] = gpf_own_fd(pair[1]);
	err = spawn_reader(pair[1]);
	close(pair[1]);
	if (!err)
		err = tell(message, program_invocation_short_name, NULL, 0);
	for (unsigned int i = 0; !err && i < settings->nfiles; i++) {
		message.op = settings->files[i].json ? GPF_LOCAL_JSON : GPF_LOCAL_FILE;
		err = tell(message, settings->files[i].path, &settings->files[i].fd, 1);
	}
	if (err) {
		gpf_warn("cannot start %s: %s", program, strerror(-err));
		gpf_close(&reader_fd);
	}
	return err;
}

static int send_ring(struct gpf_producer *ring)
{
	struct gpf_local_message message = { GPF_LOCAL_RING, 0, ring->slots, "" };
	int fds[] = { ring->fd, ring->kick_fd, ring->wake_fd }, err;

	if (ring->mode != GPF_IN_MODULE)
		return tell(message, "", fds, GPF_ARRAY_SIZE(fds));
	fds[0] = ioctl(ring->fd, GPF_IOC_OPEN_READER);
	if (fds[0] < 0)
		return -errno;
	err = tell(message, "", fds, 1);
	close(fds[0]);
	return err;
}

int gpf_local_add(struct gpf_producer *ring)
{
	int err = reader_fd < 0 ? start() : 0;

	if (!err)
		err = send_ring(ring);
	/* A reader that has just died is about to be replaced, and sent every ring. */
	return err == -EPIPE || err == -ECONNRESET ? 0 : err;
}

int gpf_local_fd(void)
{
	return reader_fd;
}

void gpf_local_restart(void)
{
	static unsigned int restarts;
	static uint64_t since;
	uint64_t now = gpf_now(CLOCK_MONOTONIC);
	struct gpf_producer *ring;

	gpf_close(&reader_fd);
	if (now - since > GPF_SECOND) {
		since = now;
		restarts = 0;
	}
	if (++restarts > MAX_RESTARTS) {
		gpf_warn("%s keeps dying; calls will be dropped", program);
		return;
	}
	if (start())
		return;
	gpf_for_each_ring(ring)
		if (gpf_has_reader(ring, GPF_READER_LOCAL))
			send_ring(ring);
	gpf_local_lend(true);
}

void gpf_local_forget(void)
{
	gpf_close(&reader_fd);
}

static bool is_null(const struct stat *file)
{
	return S_ISCHR(file->st_mode) && file->st_rdev == makedev(1, 3);
}

static uint32_t describe(const struct stat *stream, bool open)
{
	const struct gpf_settings *settings = gpf_settings();
	const char *journal = secure_getenv("JOURNAL_STREAM");
	uint32_t flags = open && !is_null(stream) ? GPF_RING_COVERED : 0;
	struct stat file;
	char name[48];

	snprintf(name, sizeof(name), "%ju:%ju", (uintmax_t)stream->st_dev,
		 (uintmax_t)stream->st_ino);
	if (open && journal && !strcmp(journal, name))
		flags |= GPF_RING_STDOUT_JOURNAL;
	for (unsigned int i = 0; i < settings->nfiles; i++)
		if (!fstat(settings->files[i].fd, &file) && !is_null(&file))
			flags |= GPF_RING_COVERED;
	return flags;
}

uint32_t gpf_local_lend(bool always)
{
	struct gpf_local_message message = { .op = GPF_LOCAL_LEND };
	uint32_t streams = local_flags() & (GPF_LOCAL_STDOUT | GPF_LOCAL_STDERR);
	struct stat now = { 0 };
	unsigned int count = 0;
	bool open = false;
	int fds[2];

	if (streams)
		open = !fstat(streams & GPF_LOCAL_STDOUT ? STDOUT_FILENO : STDERR_FILENO, &now);
	if (!always && now.st_dev == lent.st_dev && now.st_ino == lent.st_ino)
		return lent_flags;

	if (open && streams & GPF_LOCAL_STDOUT) {
		message.flags |= GPF_LOCAL_STDOUT;
		fds[count++] = STDOUT_FILENO;
	}
	/* Whatever the outputs are, the reader's own complaints go there. */
	if (fcntl(STDERR_FILENO, F_GETFD) >= 0) {
		message.flags |= GPF_LOCAL_STDERR;
		fds[count++] = STDERR_FILENO;
	}
	lent_flags = describe(&now, open);
	/* If the socket is full, a stalled reader has earlier loans to fall back on. */
	lent = tell(message, "", fds, count) ? (struct stat){ 0 } : now;
	return lent_flags;
}
