// SPDX-License-Identifier: MIT
/*
 * The holder: a child of the guardian that offers one ring to the daemon's socket for a while. It
 * has none of the program's descriptors and any signal ends it, so nothing need wait for it. As it
 * may be killed at any time, it first tells journald what is missing.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "core/guardian.h"
#include "core/notice.h"
#include "core/offer.h"
#include "guardian/hold.h"
#include "reader/reader.h"

#define HOLDER "gpuprintf-hold"
#define RETRY_MS 250
/* For each user, so that a series of short programs cannot use up processes or memory. */
#define MAX_HOLDERS 32

struct offered {
	uint64_t id;
	uint32_t slots;
	int fd;
	int connection;
	struct offered *next;
};

static struct offered *rings;
static char socket_path[PATH_MAX];

void gpf_hold_init(const char *socket)
{
	struct rlimit files;

	/* Each ring takes two descriptors here. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	if (*socket == '/' || !realpath(socket, socket_path))
		snprintf(socket_path, sizeof(socket_path), "%s", socket);
}

/* The calls that the journal has neither read nor counted. */
static uint64_t unread_calls(struct gpf_ring *map, uint32_t slots)
{
	struct gpf_mark at = gpf_mark_load(&map->cursor[GPF_READER_JOURNAL].at);
	struct gpf_mark passed = gpf_mark_load(&map->passed);
	const struct gpf_mark *from = passed.pos > at.pos ? &passed : &at;
	uint64_t calls = from->calls - at.calls + gpf_dropped(map) - at.dropped;

	/* A daemon that was killed may have left counts that it had yet to report. */
	for (size_t i = 0; i < GPF_ARRAY_SIZE(map->unreported); i++)
		calls += gpf_acquire(&map->unreported[i]);
	for (uint64_t pos = from->pos; pos - from->pos < slots; pos++) {
		const struct gpf_record *record = (const void *)gpf_slot_at(map, slots, pos);

		if (gpf_tag_is_unread(gpf_acquire(gpf_tag_at(map, slots, pos)), pos,
				      map->info.flags))
			calls += (uint64_t)__builtin_popcountll(record->lanes);
	}
	return calls;
}

static uint64_t stranded_calls(const struct offered *ring)
{
	struct gpf_ring *map =
		mmap(NULL, GPF_MAP_SIZE(ring->slots), PROT_READ, MAP_SHARED, ring->fd, 0);
	struct timespec linger = gpf_timespec(GPF_LINGER);
	uint64_t calls;

	/* After a refusal the program may have taken the ring's lines to stdout. */
	if (map == MAP_FAILED || !(gpf_acquire(&map->info.readers) & 1u << GPF_READER_JOURNAL))
		return 0;
	if (gpf_acquire(&map->busy) && !gpf_acquire(&map->closed) &&
	    !gpf_has_host_writers(&map->info))
		nanosleep(&linger, NULL);
	calls = unread_calls(map, ring->slots);
	munmap(map, GPF_MAP_SIZE(ring->slots));
	return calls;
}

/* A place is a socket's abstract name, which the kernel frees however this process ends. */
static bool take_place(void)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	for (int i = 0; i < MAX_HOLDERS; i++) {
		struct sockaddr_un address = { .sun_family = AF_UNIX };

		snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, HOLDER "/%u/%d",
			 geteuid(), i);
		if (!bind(fd, (struct sockaddr *)&address, sizeof(address)))
			return true;
	}
	return false;
}

static void let_signals_in(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Returns whether a daemon has the ring, or will find it queued at its socket. */
static bool offer(const struct offered *ring, const int *fds)
{
	struct pollfd answer = { gpf_offer_connect(socket_path, 0), POLLIN, 0 };
	struct gpf_reply reply;
	bool taken = false;

	if (answer.fd < 0)
		return false;
	/* The daemon names lines after their sender. Only for now, or pgrep would find the program. */
	prctl(PR_SET_NAME, gpf_client->command);
	answer.fd = gpf_offer_send(answer.fd, ring->slots, fds);
	if (answer.fd >= 0) {
		let_signals_in();
		poll(&answer, 1, GPF_OFFER_WAIT / GPF_MS);
		taken = !gpf_offer_is_over(answer.fd, &reply);
		close(answer.fd);
	}
	prctl(PR_SET_NAME, HOLDER);
	return taken;
}

static void hold(const struct offered *ring, bool may_stay)
{
	const int fds[] = { ring->fd, eventfd(0, EFD_NONBLOCK), eventfd(0, EFD_NONBLOCK) };
	uint64_t deadline = gpf_now(CLOCK_MONOTONIC) + GPF_HOLD_SECONDS * GPF_SECOND;
	uint64_t calls = stranded_calls(ring);
	struct stat file;
	/* A program that has given up its privileges must not log under ours. */
	bool may_offer = !fstat(ring->fd, &file) && file.st_uid == geteuid();

	if (!calls || (may_offer && offer(ring, fds)))
		return;
	if (may_offer && may_stay && take_place()) {
		gpf_notice("calls that gpuprintfd has not taken: %" PRIu64
			   "; process %d holds them for up to %d s",
			   calls, getpid(), GPF_HOLD_SECONDS);
		let_signals_in();
		while (gpf_now(CLOCK_MONOTONIC) < deadline) {
			poll(NULL, 0, RETRY_MS);
			if (offer(ring, fds))
				return;
		}
	}
	gpf_notice("calls that gpuprintfd has not taken: %" PRIu64 "; they are given up", calls);
}

/* If the whole job was, a child would not inherit the signal. */
static bool is_told_to_end(void)
{
	sigset_t pending;

	return !sigpending(&pending) && sigismember(&pending, SIGTERM);
}

static void start_holder(struct offered *ring)
{
	int ready[2] = { -1, -1 };
	bool may_stay = !is_told_to_end();
	pid_t child;

	/* Earlier holders. The guardian's other child is in another process group. */
	while (waitpid(0, NULL, WNOHANG) > 0)
		;
	(void)!pipe(ready);
	child = fork();
	if (!child) {
		prctl(PR_SET_NAME, HOLDER);
		ring->fd = dup2(ring->fd, STDIN_FILENO);
		closefrom(STDIN_FILENO + 1);
		hold(ring, may_stay);
		_exit(EXIT_SUCCESS);
	}
	/* It may have come just before the fork. */
	if (child > 0 && may_stay && is_told_to_end())
		kill(child, SIGTERM);
	if (child < 0 && stranded_calls(ring))
		gpf_notice(GPF_STRANDED);
	/* "gpuprintf run" waits for whatever still has the guardian's name. */
	gpf_close(&ready[1]);
	(void)!read(ready[0], &(char){ 0 }, 1);
	gpf_close(&ready[0]);
}

static bool is_stranded(const struct offered *ring)
{
	uint64_t flushed = 0;

	/* With no events asked for, only a hang-up counts. */
	if (ring->connection >= 0 && !poll(&(struct pollfd){ ring->connection, 0, 0 }, 1, 0))
		return false;
	/* The daemon also hangs up once it has finished with a ring. */
	(void)!pread(ring->fd, &flushed, sizeof(flushed),
		     offsetof(struct gpf_ring, cursor[GPF_READER_JOURNAL].flushed));
	return flushed != GPF_NEVER;
}

/* Takes the ring @id off the list. It may go to a holder if it has @ended. */
static void drop(uint64_t id, bool ended)
{
	for (struct offered **link = &rings, *ring; (ring = *link); link = &ring->next) {
		if (ring->id != id)
			continue;
		if (ended && is_stranded(ring))
			start_holder(ring);
		/* The daemon takes the connection's end for the program's. */
		gpf_close(&ring->connection);
		gpf_close(&ring->fd);
		*link = ring->next;
		free(ring);
		return;
	}
}

void gpf_hold_note(uint64_t id, uint32_t slots, int fd, int connection)
{
	struct offered *ring = malloc(sizeof(*ring));

	if (!ring)
		exit(EXIT_FAILURE);
	drop(id, false);
	*ring = (struct offered){ id, slots, fd, connection, rings };
	rings = ring;
}

void gpf_hold_release(uint64_t id)
{
	drop(id, true);
}

void gpf_hold_release_all(void)
{
	while (rings)
		drop(rings->id, true);
}
