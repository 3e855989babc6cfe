// SPDX-License-Identifier: MIT
/*
 * Knows whether a kernel that may print is still running, by an event after each
 * such launch. A host callback would hold the stream up, and is skipped after a fault.
 */
#include <stdlib.h>

#include "cuda/context.h"

void gpf_cuda_take_off(struct gpf_cuda_context *context)
{
	pthread_mutex_lock(&context->lock);
	context->launching++;
	gpf_cuda_clock_tend(context);
	if (context->launching > 1)
		gpf_release(&context->overlapped, true);
	pthread_mutex_unlock(&context->lock);
	gpf_ring_begin(context->ring);
}

static void swap(struct gpf_flight *a, struct gpf_flight *b)
{
	struct gpf_flight first = *a;

	*a = *b;
	*b = first;
}

/* Puts a spare event of the context @owner after the last flight. */
static bool find_spare(struct gpf_cuda_context *context, void *owner)
{
	struct gpf_flight *flights = context->flights;
	unsigned int i = context->nflights;
	int mode, error;

	while (i < context->nevents && flights[i].owner != owner)
		i++;
	if (i == context->nevents) {
		flights = reallocarray(flights, i + 1, sizeof(*flights));
		if (!flights)
			return false;
		context->flights = flights;
		mode = gpf_cuda_enter(context->cu, owner);
		error = context->cu->EventCreate(&flights[i].event, CU_EVENT_DISABLE_TIMING);
		gpf_cuda_leave(context->cu, mode);
		if (error)
			return false;
		flights[context->nevents++].owner = owner;
	}
	swap(&flights[i], &flights[context->nflights]);
	return true;
}

static bool track(struct gpf_cuda_context *context, void *owner, void *stream)
{
	unsigned long long id;
	unsigned int i = 0;

	/* By id, since a destroyed stream's handle may come back while its kernel still runs. */
	if (context->cu->StreamGetId(stream, &id))
		return true;
	while (i < context->nflights && context->flights[i].stream != id)
		i++;
	if (i == context->nflights && !find_spare(context, owner))
		return false;
	context->flights[i].stream = id;
	context->nflights += i == context->nflights;
	if (context->nflights > 1)
		gpf_release(&context->overlapped, true);
	context->cu->EventRecord(context->flights[i].event, stream);
	return true;
}

void gpf_cuda_launched(struct gpf_cuda_context *context, void *owner, void *stream)
{
	pthread_mutex_lock(&context->lock);
	/* A launch that cannot be tracked counts as running for ever: readers keep looking. */
	if (track(context, owner, stream))
		context->launching--;
	pthread_mutex_unlock(&context->lock);
}

/* Forgets the flights that are over, or dead. Returns true if any work may be left. */
static bool land(struct gpf_cuda_context *context)
{
	int mode = CU_STREAM_CAPTURE_MODE_RELAXED;

	if (context->nflights && !context->off_limits) {
		context->cu->ThreadExchangeStreamCaptureMode(&mode);
		for (unsigned int i = context->nflights; i--;)
			if (context->cu->EventQuery(context->flights[i].event) !=
			    CUDA_ERROR_NOT_READY)
				swap(&context->flights[i], &context->flights[--context->nflights]);
		context->cu->ThreadExchangeStreamCaptureMode(&mode);
	}
	if (context->nflights || context->launching)
		return true;
	gpf_release(&context->overlapped, false);
	return false;
}

void gpf_cuda_drop_foreign_events(struct gpf_cuda_context *context)
{
	pthread_mutex_lock(&context->lock);
	land(context);
	for (unsigned int i = context->nevents; i-- && !context->off_limits;) {
		unsigned int at = i;

		if (context->flights[at].owner == context->handle)
			continue;
		if (at < context->nflights) {
			/* Its end will not be seen. */
			context->launching++;
			at = --context->nflights;
			swap(&context->flights[i], &context->flights[at]);
		}
		context->cu->EventDestroy_v2(context->flights[at].event);
		context->flights[at] = context->flights[--context->nevents];
	}
	pthread_mutex_unlock(&context->lock);
}

bool gpf_cuda_in_flight(void *data)
{
	struct gpf_cuda_context *context = data;
	bool running;

	/* Whoever holds it is launching, and may be blocked on a full queue. */
	if (pthread_mutex_trylock(&context->lock))
		return true;
	running = context->launching || land(context);
	if (running && !context->launching)
		gpf_cuda_clock_tend(context);
	pthread_mutex_unlock(&context->lock);
	return running;
}

/* Within one stream, a finished kernel's records are all ahead of a running one's. */
bool gpf_cuda_concurrent(struct gpf_cuda_context *context)
{
	return gpf_acquire(&context->overlapped) && gpf_cuda_in_flight(context);
}
