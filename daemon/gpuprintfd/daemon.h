/* SPDX-License-Identifier: MIT */
/*
 * The main process. It is one thread on sd-event, and never waits for a
 * client, a worker or journald.
 *
 *	listener.c, module.c, store.c	where rings come from
 *	users.c, rings.c		who has what
 *	status.c, totals.c		what gpuprintf status is told
 *	supervisor.c			a worker for each user with rings
 *	sender.c			chunks to entries, each user in turn
 */
#ifndef GPFD_DAEMON_H
#define GPFD_DAEMON_H

#include <sys/queue.h>

#include "budget.h"
#include "journal.h"
#include "offer.h"

struct gpfd_usage {
	uint64_t rings; /* in socket mode: the module keeps its own quotas */
	uint64_t ring_bytes;
	uint64_t connections; /* that hold no ring */
};

struct gpfd_ring {
	TAILQ_ENTRY(gpfd_ring) link;
	struct gpfd_user *user;
	uint64_t token; /* names it to the worker and in the store */
	uint32_t mode; /* GPF_MODE_* */
	int fds[GPFD_FDS]; /* kept for the next worker */
	struct gpf_ring *head; /* its control words, which its owner can change; or NULL */
	bool duplicate; /* an earlier offer of the same ring is still being read */
	bool handed; /* the worker has it */
	bool streaming; /* it has had a batch before */
	bool backlog;
	bool muted; /* past the budget: its lines are only counted */
	uint64_t loss[GPFD_LOSS_KINDS]; /* not yet reported */
	uint64_t lines;
	uint64_t suppressed;
	uint64_t waited; /* as much of head->waited as has been counted */
	struct gpfd_author author;
};

struct gpfd_worker {
	pid_t pid; /* 0 if there is none */
	sd_event_source *orders; /* these two own their descriptors */
	sd_event_source *chunks;
	sd_event_source *exit;
	sd_event_source *timer; /* to start it again, or to end it */
	uint64_t started;
	unsigned int deaths; /* in quick succession */
	unsigned int crashes; /* those that were not a SIGKILL */
	bool resting; /* until the timer starts the next */
	bool dismissed; /* for having no rings */
	bool late; /* it has not stopped in the first STOP_TIME that was its own */
	size_t stop_bytes; /* bytes that it has sent since it was asked to stop */
};

/* The one chunk of a user's that the main process holds. */
struct gpfd_inbox {
	void *message;
	struct gpfd_ring *ring; /* NULL if there is no chunk */
	struct gpfd_chunk chunk;
	struct gpfd_progress progress;
};

/* In a list by uid. Unlike a user, these are never freed. */
struct gpfd_totals {
	struct gpfd_totals *next;
	struct gpf_user_totals counts;
};

struct gpfd_user {
	LIST_ENTRY(gpfd_user) link;
	struct gpfd *daemon;
	uid_t uid;
	TAILQ_HEAD(, gpfd_ring) rings;
	struct gpfd_usage usage;
	struct gpf_user_totals *totals;
	atomic_uint closing; /* see gpfd_close_foreign() */
	struct gpfd_client *lister; /* the connection whose status request is being answered */
	struct gpfd_worker worker;

	struct gpfd_inbox inbox;
	struct gpfd_budget budget;
	TAILQ_ENTRY(gpfd_user) turn;
	bool queued;
	bool reports_due;
	sd_event_source *refill; /* while it is slowed */
	sd_event_source *unmute;
};

struct gpfd {
	sd_event *event;
	struct gpfd_config config;
	bool impersonates;
	uint64_t last_token;

	uint64_t stop_at; /* 0 until it is asked to stop; then when the workers must */
	uint64_t stop_token;
	uint64_t stop_checked;
	bool stopping; /* the workers have been told */

	LIST_HEAD(, gpfd_user) users;
	LIST_HEAD(, gpfd_client) clients;
	struct gpfd_totals *totals;
	struct gpfd_usage usage;
	sd_event_source *listener;
	sd_event_source *control;
	sd_event_source *device_watch;

	TAILQ_HEAD(, gpfd_user) turns;
	struct gpfd_bucket budget;
	struct gpfd_journal journal;
	struct gpfd_entry entry;
};

/* Functions that return int give 0 or a negative errno. */

/* users.c */
struct gpfd_user *gpfd_user_find(struct gpfd *daemon, uid_t uid);
/* Finds or makes the user. Users who hold nothing may be freed by the next call. */
struct gpfd_user *gpfd_user_get(struct gpfd *daemon, uid_t uid);
/* Is there room for @more? If not, @reply names the limit. */
bool gpfd_user_admits(struct gpfd_user *user, const struct gpfd_usage *more,
		      struct gpf_reply *reply);
/* Is half of a quota in use, some of it by rings that only wait to be drained? */
bool gpfd_user_is_crowded(const struct gpfd_user *user);
/* @sign is 1 or -1. */
void gpfd_user_account(struct gpfd_user *user, const struct gpfd_usage *usage, int sign);

/* rings.c */
struct gpfd_usage gpfd_ring_usage(uint32_t slots);
/* Takes @fds, unless it fails. @token is 0 for a ring that has none yet. */
struct gpfd_ring *gpfd_ring_new(struct gpfd_user *user, const struct gpf_identity *identity,
				const int *fds, unsigned int count, uint64_t token);
unsigned int gpfd_ring_fd_count(const struct gpfd_ring *ring);
bool gpfd_ring_is_orphan(const struct gpfd_ring *ring);
/* Frees the ring, and sees that no later daemon finds it again. */
void gpfd_ring_retire(struct gpfd_ring *ring);

/* listener.c */
int gpfd_listener_bind(const char *path); /* returns the descriptor */
int gpfd_listener_start(struct gpfd *daemon, int fd);
void gpfd_listener_stop(struct gpfd *daemon);

/* status.c */
/* The first ring after token @after that @uid may see, or NULL. */
struct gpfd_ring *gpfd_status_next(struct gpfd *daemon, uid_t uid, uint64_t after);
void gpfd_status_fill(const struct gpfd_ring *ring, struct gpf_ring_status *status);

/* totals.c */
/* Finds or makes the user's counters. */
struct gpf_user_totals *gpfd_totals_get(struct gpfd *daemon, uid_t uid);
void gpfd_totals_add_losses(const struct gpfd_ring *ring, const uint64_t loss[GPF_LOSS_KINDS]);
/* Counts what the ring's writers have waited since the last call. */
void gpfd_totals_add_waits(struct gpfd_ring *ring);
/* The first totals from uid @from on: the asker's own, or with @all anyone's. False if none. */
bool gpfd_totals_next(struct gpfd_user *asker, bool all, uint64_t from,
		      struct gpf_user_totals *totals);

/* module.c */
int gpfd_module_start(struct gpfd *daemon);
void gpfd_module_stop(struct gpfd *daemon);

/* store.c */
void gpfd_store_add(const struct gpfd_ring *ring);
void gpfd_store_remove(uint64_t token);
/* Takes @fd if @name is one of the store's, and says so. */
bool gpfd_store_restore(struct gpfd *daemon, int fd, const char *name);

/* stop.c */
#define GPFD_STOP_POLL (10 * GPFD_MS)
void gpfd_stop_begin(struct gpfd *daemon);
/* Call from then on, at least every GPFD_STOP_POLL. Returns true when the daemon may exit. */
bool gpfd_stop_step(struct gpfd *daemon);

/* supervisor.c */
int gpfd_worker_init(struct gpfd_user *user);
/* Call when the user's rings have changed, or the daemon is stopping. */
void gpfd_worker_update(struct gpfd_user *user);
/* The inbox's chunk is dealt with: answers it if need be, and reads the next. */
void gpfd_worker_resume(struct gpfd_user *user, const struct gpfd_ack *ack);

/* sender.c */
int gpfd_sender_init(struct gpfd_user *user);
/* Reports the losses that an earlier daemon left in the ring's head. */
void gpfd_sender_adopt(struct gpfd_ring *ring);
/* The user's inbox has a new chunk. */
void gpfd_sender_accept(struct gpfd_user *user);
/* Reports all of the user's losses now. */
void gpfd_sender_report(struct gpfd_user *user);
bool gpfd_sender_run(void *context);

#endif
