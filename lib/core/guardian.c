// SPDX-License-Identifier: MIT
/*
 * Starts the guardian and keeps it supplied with the rings, the files, and copies of stdout and
 * stderr. ring.c and the monitor call it. If there can be no guardian, all else still works.
 */
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <gpuprintf/ioctl.h>

#include "base/fd.h"
#include "core/guardian.h"
#include "core/producer.h"

/*
 * A copy of stdout keeps a pipe from ending when the program closes it. So the guardian has one
 * only while there is work and for a while after, and the monitor watches for a change meanwhile.
 */
#define KEEP_STREAMS GPF_SECOND
#define WATCH_STREAMS (50 * GPF_MS)

/* Only jobs use these. The descriptors are 0 until opened, which no new one can be. */
static int shared_fd, mailbox_fd, control_fd;
static struct gpf_producer *guarded;
static bool has_terminal;

static struct gpf_shared *shared;
static struct gpf_mailbox mailbox;
static uint32_t generation; /* of the guardian that is running; 0 if none is */
static uint64_t check_at; /* the monitor's */

/* It fails, and does not hang, if a signal's handler comes back in here. */
static pthread_mutex_t streams_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static struct stat passed; /* the first of the streams that the guardian has */
static ino_t passed_stderr;
static uint32_t passed_to; /* the generation that has them; 0 if none has */
static uint64_t needed_at;

int gpf_guardian_share(void *unused)
{
	int fd = gpf_sealed_memfd("gpuprintf-guardian", sizeof(*shared));
	void *page = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	pthread_mutexattr_t attributes;

	(void)unused;
	if (page == MAP_FAILED) {
		gpf_close(&fd);
		return -ENOMEM;
	}
	shared = page;
	shared_fd = fd;
	gpf_client = &shared->client;
	snprintf(shared->socket, sizeof(shared->socket), "%s", gpf_settings()->socket);
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	return -pthread_mutex_init(&shared->reader_alive, &attributes);
}

void gpf_guardian_watch_reader(void)
{
	if (shared)
		pthread_mutex_lock(&shared->reader_alive);
}

static int tell(struct gpf_guardian_message message, const int *fds, unsigned int nfds)
{
	return gpf_send(control_fd, &message, sizeof(message), fds, nfds, MSG_DONTWAIT);
}

static bool has_local_lines(const struct gpf_producer *ring)
{
	return gpf_has_reader(ring, GPF_READER_LOCAL) && (ring->to_streams || gpf_client->nfiles);
}

/* Nothing but the program and the daemon holds such a ring, and the daemon may be stopped. */
static bool is_offered(const struct gpf_producer *ring)
{
	return ring->mode == GPF_IN_SOCKET && gpf_has_reader(ring, GPF_READER_JOURNAL);
}

void gpf_guardian_follow_offer(const struct gpf_producer *ring)
{
	if (control_fd && is_offered(ring))
		tell((struct gpf_guardian_message){ ring->id, GPF_GUARDIAN_OFFER, 0, ring->slots,
						    0 },
		     (int[]){ ring->fd, ring->daemon_fd }, ring->daemon_fd < 0 ? 1 : 2);
}

static void send_ring(const struct gpf_producer *ring)
{
	struct gpf_guardian_message message = { ring->id, GPF_GUARDIAN_RING,
						ring->to_streams ? 0 : GPF_GUARDIAN_FILES_ONLY,
						ring->slots, 0 };
	int fd;

	gpf_guardian_follow_offer(ring);
	if (!has_local_lines(ring))
		return;
	/* The module lets another process map a ring only through a reader's descriptor. */
	fd = ring->mode == GPF_IN_MODULE ? ioctl(ring->fd, GPF_IOC_OPEN_READER) : dup(ring->fd);
	if (fd >= 0)
		tell(message, &fd, 1);
	gpf_close(&fd);
}

static void start(void)
{
	static uint32_t generations;
	int pair[2], err;

	mailbox_fd = mailbox_fd > 0 ? mailbox_fd : gpf_mailbox_open(&mailbox);
	if (mailbox_fd < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair))
		return;
	err = gpf_spawn_guardian(pair[1], !has_terminal);
	close(pair[1]);
	if (err) {
		close(pair[0]);
		return;
	}
	/* Closing it would tell a live guardian that the program has died. */
	control_fd = pair[0];
	tell((struct gpf_guardian_message){ .id = mailbox.key, .op = GPF_GUARDIAN_START },
	     (int[]){ shared_fd, mailbox_fd }, 2);
	for (unsigned int i = GPF_STREAMS; i < GPF_STREAMS + gpf_client->nfiles; i++)
		tell((struct gpf_guardian_message){ .id = i, .op = GPF_GUARDIAN_FILE },
		     &(int){ gpf_file_fd(i) }, 1);
	for (const struct gpf_producer *ring = guarded; ring; ring = ring->next_guarded)
		send_ring(ring);
	gpf_release(&generation, ++generations);
}

/* A job: replaces a guardian that has died, or could not be started. */
static int check(void *unused)
{
	(void)unused;
	if (control_fd && poll(&(struct pollfd){ control_fd, POLLIN, 0 }, 1, 0) > 0) {
		gpf_release(&generation, 0);
		close(control_fd);
		control_fd = 0;
		/* Streams that it never took would stay open there. */
		while (recv(mailbox_fd, NULL, 0, MSG_DONTWAIT) >= 0)
			;
	}
	if (!control_fd && guarded)
		start();
	return 0;
}

bool gpf_guardian_will_outlast(void)
{
	check(NULL);
	/* A pid namespace ends with its first process. */
	return control_fd && getpid() != 1;
}

static int add(void *data)
{
	struct gpf_producer *ring = data;

	if (!shared || ring->fd < 0)
		return 0;
	gpf_guardian_remove(ring);
	ring->next_guarded = guarded;
	guarded = ring;
	if (control_fd)
		send_ring(ring);
	return check(NULL);
}

void gpf_guardian_add(struct gpf_producer *ring)
{
	gpf_keep_errno();

	if (!has_local_lines(ring) && !is_offered(ring))
		return;
	gpf_release(&has_terminal, isatty(STDOUT_FILENO) || isatty(STDERR_FILENO));
	gpf_with_descriptors(add, ring);
}

void gpf_guardian_remove(struct gpf_producer *ring)
{
	for (struct gpf_producer **link = &guarded; *link; link = &(*link)->next_guarded) {
		if (*link != ring)
			continue;
		*link = ring->next_guarded;
		if (control_fd)
			tell((struct gpf_guardian_message){ .id = ring->id,
							    .op = GPF_GUARDIAN_FORGET },
			     NULL, 0);
		return;
	}
}

/* A job: sends those of the two descriptors at @data that are open. */
static int send_streams(void *data)
{
	struct gpf_guardian_message message = { .id = mailbox.key, .op = GPF_GUARDIAN_STREAMS };
	const int *wanted = data;
	unsigned int count = 0;
	int fds[GPF_STREAMS];
	struct stat file;

	for (unsigned int i = 0; i < GPF_STREAMS; i++) {
		if (!fstat(wanted[i], &file)) {
			message.flags |= 1u << i;
			fds[count++] = wanted[i];
		}
	}
	return gpf_mailbox_send(&mailbox, &message, sizeof(message), fds, count);
}

static ino_t stderr_inode(void)
{
	struct stat file;

	return fstat(fileno_unlocked(stderr), &file) ? 0 : file.st_ino;
}

static bool is_passed(const struct stat *stream)
{
	return passed_to == gpf_acquire(&generation) && stream->st_dev == passed.st_dev &&
	       stream->st_ino == passed.st_ino;
}

void gpf_guardian_pass_streams(const struct stat *stream)
{
	uint32_t to = gpf_acquire(&generation);
	gpf_keep_errno();

	if (!to || pthread_mutex_lock(&streams_lock))
		return;
	needed_at = gpf_now(CLOCK_MONOTONIC_COARSE);
	if (!is_passed(stream)) {
		int fds[] = { gpf_client->flags & GPF_LOCAL_STDOUT ? fileno_unlocked(stdout) : -1,
			      fileno_unlocked(stderr) };
		int last = fds[0] > fds[1] ? fds[0] : fds[1];

		passed_stderr = stderr_inode();
		if (!gpf_with_copies((unsigned int)(last + 1), send_streams, fds)) {
			passed = *stream;
			gpf_release(&passed_to, to);
		}
	}
	pthread_mutex_unlock(&streams_lock);
}

uint64_t gpf_guardian_tend(bool active, bool needs_streams)
{
	uint64_t now = gpf_now(CLOCK_MONOTONIC_COARSE);
	struct stat stream;

	if ((active || gpf_acquire(&passed_to)) && now >= check_at) {
		check_at = now + GPF_CHECK_INTERVAL;
		gpf_with_descriptors(check, NULL);
	}
	/* A launch looks only at the first stream, which saves it a system call. */
	if (gpf_acquire(&passed_to) && !pthread_mutex_lock(&streams_lock)) {
		if (stderr_inode() != passed_stderr)
			passed.st_ino = (ino_t)-1;
		pthread_mutex_unlock(&streams_lock);
	}
	if (needs_streams) {
		gpf_stat_stream(&stream);
		gpf_guardian_pass_streams(&stream);
	} else if (gpf_acquire(&passed_to) && !pthread_mutex_lock(&streams_lock)) {
		gpf_stat_stream(&stream);
		if ((!is_passed(&stream) || now > needed_at + KEEP_STREAMS) &&
		    (passed_to != gpf_acquire(&generation) ||
		     !gpf_with_descriptors(send_streams, (int[]){ -1, -1 })))
			gpf_release(&passed_to, 0);
		pthread_mutex_unlock(&streams_lock);
	}
	return active || gpf_acquire(&passed_to) ? WATCH_STREAMS : GPF_FOREVER;
}

void gpf_guardian_forget(void)
{
	gpf_spawn_forget();
	streams_lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	shared_fd = mailbox_fd = control_fd = 0;
	generation = passed_to = 0;
	guarded = NULL;
	shared = NULL;
}
