// SPDX-License-Identifier: MIT
/* Starts the local reader, and hands it rings and outputs. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <gpuprintf/ioctl.h>

#include "core/local-protocol.h"
#include "core/producer.h"

/* A reader that dies this often within a second is not started again in that second. */
#define MAX_RESTARTS 10

bool gpf_stdout_is_prompt, gpf_stdout_has_changed;
static int reader_fd = -1;
static bool told; /* of the failure to start one, since one last started */
static struct stat lent; /* the stream that the reader was last lent */
static uint32_t lent_flags;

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
	struct gpf_local_message message = { GPF_LOCAL_START, 0, (uint32_t)getpid(), "" };
	const struct gpf_settings *settings = gpf_settings();
	const struct timeval patience = { .tv_sec = GPF_PATIENCE / GPF_SECOND };
	int pair[2], err;

	gpf_settings_reopen();
	message.flags = local_flags();
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return -errno;
	reader_fd = gpf_own_fd(pair[0]);
	pair[1] = gpf_own_fd(pair[1]);
	/* A reader that has been stopped must not hold the program up for good. */
	setsockopt(reader_fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	err = gpf_spawn_reader(pair[1]);
	close(pair[1]);
	if (!err)
		err = tell(message, program_invocation_short_name, NULL, 0);
	for (unsigned int i = 0; !err && i < settings->nfiles; i++) {
		message.op = settings->files[i].json ? GPF_LOCAL_JSON : GPF_LOCAL_FILE;
		err = tell(message, settings->files[i].path, &settings->files[i].fd, 1);
	}
	if (err && !told)
		gpf_warn("cannot start %s: %s", gpf_reader_path, strerror(-err));
	if (err)
		gpf_close(&reader_fd);
	told = err;
	return err;
}

static int send_ring(struct gpf_producer *ring)
{
	struct gpf_local_message message = { GPF_LOCAL_RING, 0, ring->slots, "" };
	int fds[] = { ring->fd, ring->kick_fd, ring->wake_fd }, err;

	gpf_release(&ring->beat_when_sent, gpf_acquire(&gpf_lead(ring)->beat));
	if (ring->mode != GPF_IN_MODULE)
		return tell(message, "", fds, GPF_ARRAY_SIZE(fds));
	fds[0] = ioctl(ring->fd, GPF_IOC_OPEN_READER);
	if (fds[0] < 0)
		return -errno;
	err = tell(message, "", fds, 1);
	close(fds[0]);
	return err;
}

/* Starts a reader for the rings that there are already. */
static int start_over(void)
{
	struct gpf_producer *ring;
	int err = start();
	bool any = false;

	gpf_for_each_ring(ring) {
		if (!err && gpf_has_reader(ring, GPF_READER_LOCAL)) {
			send_ring(ring);
			any = true;
		}
	}
	if (any)
		gpf_local_lend(true);
	return err;
}

int gpf_local_add(struct gpf_producer *ring)
{
	int err = reader_fd < 0 ? start_over() : 0;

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

	gpf_close(&reader_fd);
	if (now - since > GPF_SECOND) {
		since = now;
		restarts = 0;
	}
	if (++restarts <= MAX_RESTARTS)
		start_over();
	else if (restarts == MAX_RESTARTS + 1 && !told)
		gpf_warn("%s keeps dying; calls may be dropped", gpf_reader_path);
}

void gpf_local_adopt(struct gpf_producer *ring)
{
	struct gpf_ring *map = ring->map;

	map->cursor[GPF_READER_LOCAL].at = map->cursor[GPF_READER_JOURNAL].at;
	gpf_release(&map->info.readers, 1u << GPF_READER_LOCAL);
	gpf_release(&ring->readers, 1u << GPF_READER_LOCAL);
	if (reader_fd < 0)
		start_over();
	else if (!send_ring(ring))
		gpf_local_lend(true);
}

void gpf_local_forget(void)
{
	gpf_spawn_forget();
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

/* Looks at the stream that lines go to. Returns whether there is one, and it is open. */
static bool stat_stream(struct stat *now)
{
	uint32_t streams = local_flags() & (GPF_LOCAL_STDOUT | GPF_LOCAL_STDERR);

	*now = (struct stat){ 0 };
	return streams && !fstat(streams & GPF_LOCAL_STDOUT ? STDOUT_FILENO : STDERR_FILENO, now);
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

uint32_t gpf_local_lend(bool always)
{
	struct gpf_local_message message = { .op = GPF_LOCAL_LEND };
	unsigned int count = 0;
	struct stat now;
	bool open = stat_stream(&now);
	int fds[2];

	gpf_release(&gpf_stdout_has_changed, false);
	if (!always && is_same(&now, &lent))
		return lent_flags;

	if (open && local_flags() & GPF_LOCAL_STDOUT) {
		message.flags |= GPF_LOCAL_STDOUT;
		fds[count++] = STDOUT_FILENO;
	}
	/* Whatever the outputs are, the reader's own complaints go there. */
	if (fcntl(STDERR_FILENO, F_GETFD) >= 0) {
		message.flags |= GPF_LOCAL_STDERR;
		fds[count++] = STDERR_FILENO;
	}
	lent_flags = describe(&now, open);
	gpf_release(&gpf_stdout_is_prompt,
		    message.flags & GPF_LOCAL_STDOUT && !gpf_settings()->drop &&
			    (__flbf(stdout) || __fbufsize(stdout) == 1 ||
			     (S_ISCHR(now.st_mode) && isatty(STDOUT_FILENO))));
	/* If the socket is full, a stalled reader has earlier loans to fall back on. */
	lent = tell(message, "", fds, count) ? (struct stat){ 0 } : now;
	return lent_flags;
}

uint32_t gpf_local_follow(void)
{
	static struct stat seen;
	struct gpf_producer *ring;
	bool behind = false;
	struct stat now;

	stat_stream(&now);
	if (is_same(&now, &lent)) {
		gpf_release(&gpf_stdout_has_changed, false);
		return lent_flags;
	}
	/* After a loan that failed, the reader may be waiting for one. */
	if (is_same(&lent, &(struct stat){ 0 }))
		return gpf_local_lend(true);
	gpf_for_each_ring(ring) {
		if (!gpf_stdout_has_changed || !is_same(&now, &seen))
			ring->owed = gpf_acquire(&ring->writer.head);
		behind |= gpf_has_reader(ring, GPF_READER_LOCAL) &&
			  gpf_mark_load(&gpf_lead(ring)->at).pos < ring->owed;
	}
	seen = now;
	gpf_release(&gpf_stdout_has_changed, true);
	return behind ? lent_flags : gpf_local_lend(true);
}
