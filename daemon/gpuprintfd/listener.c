// SPDX-License-Identifier: MIT
/* The daemon's socket: accepts rings from programs that lack the module, and status requests. */
#include "daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "log.h"

#define CLIENT_TIMEOUT (30 * GPFD_SECOND)
/* The longest that a request is delayed. The library waits 1 s for its answer. */
#define MAX_HOLD (700 * GPFD_MS)
#define HOLD_STEP (20 * GPFD_MS)

/* A connection, until it has its answer. */
struct gpfd_client {
	LIST_ENTRY(gpfd_client) link;
	struct gpfd_user *user;
	struct ucred peer;
	int fd;
	sd_event_source *io;
	sd_event_source *timeout;
	uint64_t since;
	bool held; /* it waits for the user's rings to drain, or for its turn to list */
	uint32_t listing; /* the request that is being answered with a list, or 0 */
	uint64_t listed; /* the last token in that list so far, or the last uid plus 1 */
};

static const struct gpfd_usage one_connection = { .connections = 1 };
static const struct gpf_reply success;

/* Returns the connection, still open. */
static int client_free(struct gpfd_client *client)
{
	int fd = client->fd;

	LIST_REMOVE(client, link);
	if (client->user->lister == client)
		client->user->lister = NULL;
	gpfd_user_account(client->user, &one_connection, -1);
	gpfd_source_free(&client->io);
	gpfd_source_free(&client->timeout);
	free(client);
	return fd;
}

static void refuse(int fd, const struct ucred *peer, const struct gpf_reply *reply)
{
	gpfd_log_limited("refused process %d of user %u: %s", peer->pid, peer->uid, reply->reason);
	gpfd_reply_and_close(fd, reply);
}

/* Takes the client's connection and @fds, unless it refuses. */
static bool take_ring(struct gpfd_client *client, uint32_t slots, uint64_t id, struct gpf_fds *fds,
		      struct gpf_reply *reply)
{
	struct gpfd_usage usage = gpfd_ring_usage(slots);
	struct gpfd_user *user = client->user;
	struct gpf_identity identity;
	struct gpfd_ring *ring;

	if (!user->daemon->impersonates && client->peer.uid != getuid())
		return gpfd_refuse(reply, EPERM, "this gpuprintfd serves only user %u", getuid());
	if (!gpfd_user_admits(user, &usage, reply))
		return false;
	gpfd_identify_peer(&identity, client->fd, &client->peer);
	identity.id = id;
	identity.slots = slots;
	fds->fd[GPFD_FD_LIFE] = client->fd;
	ring = gpfd_ring_new(user, &identity, fds->fd, GPFD_FDS, 0);
	if (!ring)
		return gpfd_refuse(reply, ENOMEM, "gpuprintfd is out of memory");

	gpfd_store_add(ring);
	/* The client may be gone by now, and its lines are still wanted. */
	gpf_send(client_free(client), &success, sizeof(success), NULL, 0, MSG_DONTWAIT);
	gpfd_worker_update(user);
	return true;
}

/* These two send the list's next item, and return false if there is none or it did not go. */
static bool list_ring(struct gpfd_client *client)
{
	struct gpfd *daemon = client->user->daemon;
	struct gpfd_ring *ring = gpfd_status_next(daemon, client->peer.uid, client->listed);
	struct gpf_ring_status status;

	if (!ring)
		return false;
	client->listed = ring->token;
	gpfd_status_fill(ring, &status);
	return gpf_send(client->fd, &status, sizeof(status), NULL, 0, MSG_DONTWAIT) >= 0;
}

static bool list_totals(struct gpfd_client *client)
{
	struct gpf_user_totals totals;

	if (!gpfd_totals_next(client->user, !client->peer.uid, client->listed, &totals))
		return false;
	client->listed = totals.uid + UINT64_C(1);
	return gpf_send(client->fd, &totals, sizeof(totals), NULL, 0, MSG_DONTWAIT) >= 0;
}

/* One item for each turn of the event loop, so that a long list holds nobody up. */
static void list_next(struct gpfd_client *client)
{
	client->user->lister = client;
	if (!(client->listing == GPF_REQUEST_STATUS ? list_ring : list_totals)(client))
		gpfd_close_connection(client_free(client));
}

static void read_request(struct gpfd_client *client)
{
	struct ucred peer = client->peer;
	struct gpf_request request;
	struct gpf_reply reply;
	struct gpf_fds fds;
	uint64_t id = 0;
	ssize_t size;

	size = gpfd_receive_foreign(client->fd, &request, &fds);
	if (size == -EAGAIN)
		return;
	if (size <= 0 && size != -EMFILE && !fds.count) {
		gpfd_close_connection(client_free(client));
		return;
	}

	if (size < 0) {
		gpfd_refuse(&reply, EMFILE, "gpuprintfd is at its limit of open files");
	} else if (gpfd_check_request(&request, size, &fds, &id, &reply)) {
		if (request.op != GPF_REQUEST_RING) {
			gpf_send(client->fd, &success, sizeof(success), NULL, 0, MSG_DONTWAIT);
			client->listing = request.op;
			sd_event_source_set_io_events(client->io, EPOLLOUT);
			return;
		}
		if (take_ring(client, request.slots, id, &fds, &reply))
			return;
	}
	gpfd_close_foreign(&fds, &client->user->closing);
	refuse(client_free(client), &peer, &reply);
}

static void hold(struct gpfd_client *client)
{
	client->held = true;
	sd_event_source_set_enabled(client->io, SD_EVENT_OFF);
	gpfd_timer_set(client->timeout, HOLD_STEP);
}

static bool must_wait(const struct gpfd_client *client)
{
	/* Each listing takes a share of this thread, so a user has one at a time. */
	if (client->listing)
		return client->user->lister && client->user->lister != client;
	/* Short programs can start faster than their rings drain: delay them, not refuse them. */
	return gpfd_now() - client->since < MAX_HOLD && gpfd_user_is_crowded(client->user);
}

static int on_client(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct gpfd_client *client = context;

	if (must_wait(client))
		hold(client);
	else if (client->listing)
		list_next(client);
	else
		read_request(client);
	return 0;
}

static int on_timeout(sd_event_source *source, uint64_t time, void *context)
{
	struct gpfd_client *client = context;

	if (client->held) {
		client->held = false;
		sd_event_source_set_enabled(client->io, SD_EVENT_ON);
		gpfd_timer_set(client->timeout, CLIENT_TIMEOUT);
	} else {
		gpfd_close_connection(client_free(client));
	}
	return 0;
}

static bool admit(struct gpfd *daemon, int fd, const struct ucred *peer, struct gpf_reply *reply)
{
	struct gpfd_user *user = gpfd_user_get(daemon, peer->uid);
	struct gpfd_client *client;

	if (user && !gpfd_user_admits(user, &one_connection, reply))
		return false;
	client = user ? malloc(sizeof(*client)) : NULL;
	if (client) {
		*client = (struct gpfd_client){ .user = user, .peer = *peer, .fd = fd };
		client->since = gpfd_now();
		LIST_INSERT_HEAD(&daemon->clients, client, link);
		gpfd_user_account(user, &one_connection, 1);
		if (sd_event_add_io(daemon->event, &client->io, fd, EPOLLIN, on_client, client) >=
			    0 &&
		    gpfd_timer_new(daemon->event, &client->timeout, on_timeout, client) >= 0) {
			gpfd_timer_set(client->timeout, CLIENT_TIMEOUT);
			return true;
		}
		client_free(client);
	}
	return gpfd_refuse(reply, ENOMEM, "gpuprintfd is out of memory");
}

static int on_connection(sd_event_source *source, int listener, uint32_t events, void *context)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct gpf_reply reply;
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (fd < 0) {
		if (errno != EAGAIN)
			gpfd_log_limited("cannot accept a connection: %m");
	} else if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size)) {
		gpfd_close_connection(fd);
	} else if (!admit(context, fd, &peer, &reply)) {
		refuse(fd, &peer, &reply);
	}
	return 0;
}

static bool is_served(const struct sockaddr_un *address)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	bool served = !connect(fd, (const struct sockaddr *)address, sizeof(*address)) ||
		      errno != ECONNREFUSED;

	close(fd);
	return served;
}

int gpfd_listener_bind(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct stat st;
	mode_t mask;
	int fd, r;

	if (!memccpy(address.sun_path, path, '\0', sizeof(address.sun_path)))
		return -ENAMETOOLONG;
	/* A daemon that was killed leaves its socket behind. */
	if (!lstat(path, &st) && S_ISSOCK(st.st_mode) && !is_served(&address))
		unlink(path);
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;

	mask = umask(0);
	if (!strcmp(path, GPF_SOCKET_PATH))
		mkdir("/run/gpuprintf", 0755);
	umask(0111);
	r = bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, SOMAXCONN) ?
		    -errno :
		    0;
	umask(mask);
	if (r < 0)
		close(fd);
	return r ?: fd;
}

int gpfd_listener_start(struct gpfd *daemon, int fd)
{
	int r;

	if (fcntl(fd, F_SETFL, O_NONBLOCK))
		return -errno;
	r = gpfd_watch(daemon->event, &daemon->listener, fd, EPOLLIN, on_connection, daemon);
	/* With no descriptors left, the socket would stay readable and the loop would spin. */
	return r < 0 ? r : sd_event_source_set_ratelimit(daemon->listener, 100 * GPFD_MS, 2000);
}

void gpfd_listener_stop(struct gpfd *daemon)
{
	struct gpfd_client *client, *next;

	gpfd_source_free(&daemon->listener);
	/* A ring that is already on its way is taken, and so stored for the next daemon. */
	for (client = LIST_FIRST(&daemon->clients); client; client = next) {
		next = LIST_NEXT(client, link);
		if (!client->listing)
			read_request(client);
	}
	for (client = LIST_FIRST(&daemon->clients); client; client = next) {
		next = LIST_NEXT(client, link);
		gpfd_close_connection(client_free(client));
	}
}
