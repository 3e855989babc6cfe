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

static bool add_event(struct gpf_cuda_context *context)
{
	struct gpf_flight *flights =
		reallocarray(context->flights, context->nevents + 1, sizeof(*flights));
	int mode, error;

	if (!flights)
		return false;
	context->flights = flights;
	mode = gpf_cuda_enter(context->cu, context->handle);
	error = context->cu->EventCreate(&flights[context->nevents].event, CU_EVENT_DISABLE_TIMING);
	gpf_cuda_leave(context->cu, mode);
	context->nevents += !error;
	return !error;
}

static bool track(struct gpf_cuda_context *context, void *stream)
{
	unsigned long long id;
	unsigned int i = 0;

	/* By id, since a destroyed stream's handle may come back while its kernel still runs. */
	if (context->cu->StreamGetId(stream, &id))
		return true;
	while (i < context->nflights && context->flights[i].stream != id)
		i++;
	if (i == context->nevents && !add_event(context))
		return false;
	context->flights[i].stream = id;
	context->nflights += i == context->nflights;
	if (context->nflights > 1)
		gpf_release(&context->overlapped, true);
	context->cu->EventRecord(context->flights[i].event, stream);
	return true;
}

void gpf_cuda_launched(struct gpf_cuda_context *context, void *stream)
{
	pthread_mutex_lock(&context->lock);
	/* A launch that cannot be tracked counts as running for ever: readers keep looking. */
	if (track(context, stream))
		context->launching--;
	pthread_mutex_unlock(&context->lock);
}

/* Forgets the flights that are over, or dead. Returns true if any work may be left. */
static bool land(struct gpf_cuda_context *context)
{
	int mode = CU_STREAM_CAPTURE_MODE_RELAXED;

	if (context->nflights && !context->off_limits) {
		context->cu->ThreadExchangeStreamCaptureMode(&mode);
		for (unsigned int i = context->nflights; i--;) {
			struct gpf_flight flight = context->flights[i];

			if (context->cu->EventQuery(flight.event) == CUDA_ERROR_NOT_READY)
				continue;
			context->flights[i] = context->flights[--context->nflights];
			context->flights[context->nflights] = flight;
		}
		context->cu->ThreadExchangeStreamCaptureMode(&mode);
	}
	if (context->nflights || context->launching)
		return true;
	gpf_release(&context->overlapped, false);
	return false;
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
