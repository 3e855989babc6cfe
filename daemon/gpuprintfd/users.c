// SPDX-License-Identifier: MIT
/* Users, and their quotas. */
#include "daemon.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

static bool holds_nothing(struct gpfd_user *user, uint64_t now)
{
	return TAILQ_EMPTY(&user->rings) && !user->usage.connections && !user->closing &&
	       !user->worker.pid && !user->queued && gpfd_budget_is_full(&user->budget, now);
}

static void user_free(struct gpfd_user *user)
{
	LIST_REMOVE(user, link);
	gpfd_source_free(&user->worker.timer);
	gpfd_source_free(&user->refill);
	gpfd_source_free(&user->unmute);
	free(user);
}

struct gpfd_user *gpfd_user_find(struct gpfd *daemon, uid_t uid)
{
	struct gpfd_user *user;

	LIST_FOREACH(user, &daemon->users, link)
		if (user->uid == uid)
			break;
	return user;
}

struct gpfd_user *gpfd_user_get(struct gpfd *daemon, uid_t uid)
{
	struct gpfd_user *user = gpfd_user_find(daemon, uid), *next;
	uint64_t now = gpfd_now();

	/* One person may own 65536 subordinate uids. They get one worker, budget and quota. */
	if (!user) {
		uid = gpfd_range_start("/etc/subuid", uid);
		user = gpfd_user_find(daemon, uid);
	}
	if (user)
		return user;

	/* A user outlasts its rings, or its budget would start afresh with each program. */
	for (user = LIST_FIRST(&daemon->users); user; user = next) {
		next = LIST_NEXT(user, link);
		if (holds_nothing(user, now))
			user_free(user);
	}

	user = calloc(1, sizeof(*user));
	if (!user)
		return NULL;
	user->daemon = daemon;
	user->uid = uid;
	TAILQ_INIT(&user->rings);
	LIST_INSERT_HEAD(&daemon->users, user, link);
	user->totals = gpfd_totals_get(daemon, uid);
	if (!user->totals || gpfd_worker_init(user) < 0 || gpfd_sender_init(user) < 0) {
		user_free(user);
		return NULL;
	}
	return user;
}

static bool fits(const char *scope, const char *name, uint64_t held, uint64_t more, uint64_t limit,
		 struct gpf_reply *reply)
{
	return !more || held + more <= limit ||
	       gpfd_refuse(reply, EDQUOT, "over the limit %s%s=%" PRIu64 " in gpuprintfd.conf",
			   scope, name, limit);
}

static bool all_fit(const char *scope, const struct gpfd_usage *held, const struct gpfd_usage *more,
		    const struct gpfd_limits *max, struct gpf_reply *reply)
{
	return fits(scope, "Rings", held->rings, more->rings, max->rings, reply) &&
	       fits(scope, "RingBytes", held->ring_bytes, more->ring_bytes, max->ring_bytes,
		    reply) &&
	       fits(scope, "Connections", held->connections, more->connections, max->connections,
		    reply);
}

bool gpfd_user_admits(struct gpfd_user *user, const struct gpfd_usage *more,
		      struct gpf_reply *reply)
{
	const struct gpfd *daemon = user->daemon;
	struct gpfd_usage held = user->usage;

	held.connections += user->closing;
	return all_fit("User", &held, more, &daemon->config.user, reply) &&
	       all_fit("Machine", &daemon->usage, more, &daemon->config.machine, reply);
}

bool gpfd_user_is_crowded(const struct gpfd_user *user)
{
	const struct gpfd_limits *max = &user->daemon->config.user;
	const struct gpfd_ring *ring;

	if (user->usage.rings <= max->rings / 2 && user->usage.ring_bytes <= max->ring_bytes / 2)
		return false;
	TAILQ_FOREACH(ring, &user->rings, link)
		if (ring->mode == GPF_MODE_SOCKET && gpfd_ring_is_orphan(ring))
			return true;
	return false;
}

static void add_usage(struct gpfd_usage *sum, const struct gpfd_usage *usage, int sign)
{
	sum->rings += sign * usage->rings;
	sum->ring_bytes += sign * usage->ring_bytes;
	sum->connections += sign * usage->connections;
}

void gpfd_user_account(struct gpfd_user *user, const struct gpfd_usage *usage, int sign)
{
	add_usage(&user->usage, usage, sign);
	add_usage(&user->daemon->usage, usage, sign);
}
