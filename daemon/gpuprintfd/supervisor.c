// SPDX-License-Identifier: MIT
/* Starts each user's worker, hands it rings, reads its chunks, and replaces it when it dies. */
#include "daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "log.h"

/* A worker with no rings stays this long, so that a series of short programs shares it. */
#define IDLE_TIME GPFD_SECOND
/*
 * Once their workers have gone, other users' programs wait only 5 s. So a worker
 * gets twice this time to stop, not counting journald's, and may send this much.
 */
#define STOP_TIME (2 * GPFD_SECOND)
#define STOP_BYTES (32u << 20)
/* A worker that lived this long resets the counts of deaths and crashes. */
#define HEALTHY_TIME (60 * GPFD_SECOND)
#define FREE_DEATHS 3
#define MAX_DELAY (30 * GPFD_SECOND)
#define MAX_CRASHES 8

static int fd_of(sd_event_source *source)
{
	return sd_event_source_get_io_fd(source);
}

/* Otherwise a ring that crashes every worker would block its owner's lines for ever. */
static void abandon_rings(struct gpfd_user *user)
{
	gpfd_log_limited("user %u's worker keeps crashing: giving up on that user's open rings",
			 user->uid);
	while (!TAILQ_EMPTY(&user->rings))
		gpfd_ring_retire(TAILQ_FIRST(&user->rings));
	user->worker.deaths = user->worker.crashes = 0;
}

static void restart_later(struct gpfd_user *user)
{
	struct gpfd_worker *worker = &user->worker;
	uint64_t delay = 0;

	if (++worker->deaths > FREE_DEATHS)
		delay = 100 * GPFD_MS;
	for (unsigned int i = FREE_DEATHS + 1; i < worker->deaths && delay < MAX_DELAY; i++)
		delay *= 2;
	worker->resting = true;
	gpfd_timer_set(worker->timer, delay < MAX_DELAY ? delay : MAX_DELAY);
}

static void handle_exit(struct gpfd_user *user, const siginfo_t *end)
{
	struct gpfd_worker *worker = &user->worker;
	bool exited = end->si_code == CLD_EXITED;
	struct gpfd_ring *ring;

	gpfd_source_free(&worker->exit);
	worker->pid = 0;
	TAILQ_FOREACH(ring, &user->rings, link)
		ring->handed = false;
	if (user->daemon->stopping)
		gpfd_sender_report(user);
	if (worker->dismissed || (user->daemon->stopping && exited && !end->si_status)) {
		gpfd_worker_update(user);
		return;
	}

	gpfd_log_limited("user %u's worker %s: %s", user->uid, exited ? "failed" : "died",
			 exited ? strerror(end->si_status) : strsignal(end->si_status));
	if (gpfd_now() - worker->started > HEALTHY_TIME)
		worker->deaths = worker->crashes = 0;
	if (!exited && end->si_status != SIGKILL && ++worker->crashes >= MAX_CRASHES)
		abandon_rings(user);
	restart_later(user);
}

static int on_exit_status(sd_event_source *source, const siginfo_t *end, void *context)
{
	handle_exit(context, end);
	return 0;
}

static void close_channels(struct gpfd_user *user)
{
	gpfd_source_free(&user->worker.orders);
	gpfd_source_free(&user->worker.chunks);
	free(user->inbox.message);
	user->inbox.message = NULL;
}

/* Call with the inbox empty. The exit is watched only from here, so its chunks come first. */
static void end_worker(struct gpfd_user *user)
{
	struct gpfd_worker *worker = &user->worker;
	siginfo_t end;

	kill(worker->pid, SIGKILL);
	close_channels(user);
	sd_event_source_set_enabled(worker->timer, SD_EVENT_OFF);
	if (sd_event_add_child(user->daemon->event, &worker->exit, worker->pid, WEXITED,
			       on_exit_status, user) < 0 &&
	    !waitid(P_PID, worker->pid, &end, WEXITED))
		handle_exit(user, &end);
}

/* A worker can name only the rings that it was given. */
static struct gpfd_ring *find_ring(struct gpfd_user *user, uint64_t token)
{
	struct gpfd_ring *ring;

	TAILQ_FOREACH(ring, &user->rings, link)
		if (ring->token == token && ring->handed)
			break;
	return ring;
}

static int on_chunk(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct gpfd_user *user = context;
	struct gpfd_inbox *inbox = &user->inbox;
	ssize_t size = recv(fd, inbox->message, GPFD_CHUNK_MAX, MSG_DONTWAIT | MSG_TRUNC);

	/* ECONNRESET says that it died with an answer unread; its chunks are still to come. */
	if (size < 0 && (errno == EAGAIN || errno == ECONNRESET))
		return 0;
	if (size > 0 && user->daemon->stopping && (user->worker.stop_bytes += size) > STOP_BYTES) {
		end_worker(user);
		return 0;
	}
	if (size > 0 && (size_t)size <= GPFD_CHUNK_MAX &&
	    !gpfd_chunk_parse(&inbox->chunk, inbox->message, size))
		inbox->ring = find_ring(user, inbox->chunk.header->token);
	if (!inbox->ring) {
		if (size > 0)
			gpfd_log_limited("user %u's worker sent nonsense", user->uid);
		end_worker(user);
		return 0;
	}
	sd_event_source_set_enabled(source, SD_EVENT_OFF);
	gpfd_sender_accept(user);
	return 0;
}

void gpfd_worker_resume(struct gpfd_user *user, const struct gpfd_ack *ack)
{
	struct gpfd_worker *worker = &user->worker;

	/* If this fails the worker is dead, or leaves its answers unread at its own cost. */
	if (user->inbox.chunk.header->flags & GPFD_CHUNK_COMMIT)
		gpf_send(fd_of(worker->chunks), ack, sizeof(*ack), NULL, 0, MSG_DONTWAIT);
	user->inbox.ring = NULL;
	sd_event_source_set_enabled(worker->chunks, SD_EVENT_ON);
}

static void send_orders(struct gpfd_user *user)
{
	sd_event_source *orders = user->worker.orders;
	struct gpfd_ring *ring;
	int sent = 0;

	TAILQ_FOREACH(ring, &user->rings, link) {
		struct gpfd_order order = { ring->token, ring->author.owner.identity.slots };

		if (ring->handed || ring->duplicate)
			continue;
		sent = gpf_send(fd_of(orders), &order, sizeof(order), ring->fds,
				gpfd_ring_fd_count(ring), MSG_DONTWAIT);
		if (sent < 0)
			break;
		ring->handed = true;
	}
	sd_event_source_set_enabled(orders, sent == -EAGAIN ? SD_EVENT_ON : SD_EVENT_OFF);
	/* Short of memory or descriptors, most likely. */
	if (sent < 0 && sent != -EAGAIN)
		gpfd_timer_set(user->worker.timer, GPFD_SECOND);
}

static int on_room(sd_event_source *source, int fd, uint32_t events, void *context)
{
	send_orders(context);
	return 0;
}

/* A new program, not a fork: this process's memory holds other users' lines. */
static int spawn(struct gpfd_user *user, int orders, int chunks)
{
	const struct gpf_identity *who = &TAILQ_FIRST(&user->rings)->author.owner.identity;
	bool as_owner = user->daemon->impersonates && user->uid;
	char option[48], *argv[] = { "gpuprintfd", option, NULL };
	/* Above both numbers that the two are moved to. */
	int spare = GPFD_CHUNKS_FD + 1 + (orders == GPFD_CHUNKS_FD + 1);
	posix_spawn_file_actions_t files;
	int error;

	/* Root's rings are read by the daemon's own user. */
	snprintf(option, sizeof(option), "--worker=%u:%u", as_owner ? user->uid : getuid(),
		 as_owner ? who->gid : getgid());
	posix_spawn_file_actions_init(&files);
	error = posix_spawn_file_actions_adddup2(&files, chunks, spare)			 ?:
			posix_spawn_file_actions_adddup2(&files, orders, GPFD_ORDERS_FD) ?:
			posix_spawn_file_actions_adddup2(&files, spare, GPFD_CHUNKS_FD)	 ?:
			posix_spawn_file_actions_addclosefrom_np(&files, GPFD_CHUNKS_FD + 1);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !error; fd++)
		error = posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
	if (!error)
		error = posix_spawn(&user->worker.pid, "/proc/self/exe", &files, NULL, argv,
				    environ);
	posix_spawn_file_actions_destroy(&files);
	return -error;
}

/* Returns the worker's end. */
static int open_channel(struct gpfd_user *user, sd_event_source **source, uint32_t events,
			sd_event_io_handler_t handler)
{
	int pair[2], r;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair))
		return -errno;
	r = gpfd_watch(user->daemon->event, source, pair[0], events, handler, user);
	if (r < 0)
		close(pair[1]);
	return r < 0 ? r : pair[1];
}

static int start_worker(struct gpfd_user *user)
{
	struct gpfd_worker *worker = &user->worker;
	int orders, chunks, r;

	user->inbox.message = malloc(GPFD_CHUNK_MAX);
	if (!user->inbox.message)
		return -ENOMEM;
	r = orders = open_channel(user, &worker->orders, EPOLLOUT, on_room);
	if (r < 0)
		return r;
	r = chunks = open_channel(user, &worker->chunks, EPOLLIN, on_chunk);
	if (r >= 0) {
		r = spawn(user, orders, chunks);
		close(chunks);
	}
	close(orders);
	worker->started = gpfd_now();
	worker->dismissed = false;
	return r;
}

static void ask_to_stop(struct gpfd_worker *worker)
{
	gpfd_source_free(&worker->orders);
	/* It runs as its user, who may have stopped it. */
	kill(worker->pid, SIGCONT);
	gpfd_timer_set(worker->timer, STOP_TIME);
}

void gpfd_worker_update(struct gpfd_user *user)
{
	struct gpfd_worker *worker = &user->worker;
	int r;

	if (worker->exit || worker->resting)
		return;
	if (user->daemon->stopping) {
		if (worker->orders)
			ask_to_stop(worker);
	} else if (TAILQ_EMPTY(&user->rings)) {
		if (worker->pid)
			gpfd_timer_set(worker->timer, IDLE_TIME);
	} else if (worker->pid) {
		sd_event_source_set_enabled(worker->timer, SD_EVENT_OFF);
		send_orders(user);
	} else {
		r = start_worker(user);
		if (r < 0) {
			gpfd_log_limited("cannot start user %u's worker: %s", user->uid,
					 strerror(-r));
			close_channels(user);
			restart_later(user);
		}
	}
}

static int on_timer(sd_event_source *source, uint64_t time, void *context)
{
	struct gpfd_user *user = context;
	struct gpfd_worker *worker = &user->worker;

	worker->resting = false;
	if (worker->pid && user->daemon->stopping) {
		if (worker->late && !user->inbox.ring) {
			end_worker(user);
		} else {
			worker->late |= !user->inbox.ring;
			ask_to_stop(worker);
		}
	} else if (worker->pid && TAILQ_EMPTY(&user->rings)) {
		worker->dismissed = true;
		end_worker(user);
	} else {
		gpfd_worker_update(user);
	}
	return 0;
}

int gpfd_worker_init(struct gpfd_user *user)
{
	return gpfd_timer_new(user->daemon->event, &user->worker.timer, on_timer, user);
}
