// SPDX-License-Identifier: MIT
/*
 * The heartbeat of a daemon's worker, started by loop.c. Writers wait for a reader that is blocked
 * in a sink, but not for one that is dead or stopped, so a second thread shows which it is.
 */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/util.h"
#include "reader/heartbeat.h"

#define INTERVAL (200 * GPF_MS)

struct gpf_heartbeat {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	pthread_t thread;
	bool working;
	bool parked;
	bool stopping;
	uint64_t changes; /* between working and not */
	void (*beat)(void *data);
	void *data;
};

static void *run(void *data)
{
	struct gpf_heartbeat *heartbeat = data;

	pthread_mutex_lock(&heartbeat->lock);
	while (!heartbeat->stopping) {
		struct timespec until = gpf_timespec(gpf_now(CLOCK_MONOTONIC) + INTERVAL);
		uint64_t changes = heartbeat->changes;

		if (heartbeat->parked) {
			pthread_cond_wait(&heartbeat->changed, &heartbeat->lock);
			continue;
		}
		pthread_cond_clockwait(&heartbeat->changed, &heartbeat->lock, CLOCK_MONOTONIC,
				       &until);
		/* Short turns do not count: a reader that polls in vain must look silent. */
		if (heartbeat->changes != changes)
			continue;
		if (heartbeat->working)
			heartbeat->beat(heartbeat->data);
		else
			heartbeat->parked = true;
	}
	pthread_mutex_unlock(&heartbeat->lock);
	return NULL;
}

struct gpf_heartbeat *gpf_heartbeat_new(void (*beat)(void *data), void *data)
{
	struct gpf_heartbeat *heartbeat = malloc(sizeof(*heartbeat));

	if (!heartbeat)
		return NULL;
	*heartbeat = (struct gpf_heartbeat){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.parked = true,
		.beat = beat,
		.data = data,
	};
	errno = pthread_create(&heartbeat->thread, NULL, run, heartbeat);
	if (!errno)
		return heartbeat;
	free(heartbeat);
	return NULL;
}

void gpf_heartbeat_free(struct gpf_heartbeat *heartbeat)
{
	if (!heartbeat)
		return;
	pthread_mutex_lock(&heartbeat->lock);
	heartbeat->stopping = true;
	pthread_cond_signal(&heartbeat->changed);
	pthread_mutex_unlock(&heartbeat->lock);
	pthread_join(heartbeat->thread, NULL);
	free(heartbeat);
}

void gpf_heartbeat_set(struct gpf_heartbeat *heartbeat, bool working)
{
	pthread_mutex_lock(&heartbeat->lock);
	heartbeat->working = working;
	heartbeat->changes++;
	if (working && heartbeat->parked) {
		heartbeat->parked = false;
		pthread_cond_signal(&heartbeat->changed);
	}
	pthread_mutex_unlock(&heartbeat->lock);
}
