// SPDX-License-Identifier: MIT
/*
 * Streams and events. A client's streams are small numbers, and those from 100 on do not block.
 * Work ends as soon as it is given, but see driver_hold() and gpu.h.
 */
#include <stdio.h>
#include <unistd.h>

#include "base/util.h"
#include "cubin/driver/driver.h"

#define FIRST_NON_BLOCKING 100
#define NUMBERED 200
#define CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED 900

struct event {
	void *stream;
	unsigned int launches;
};

static bool held, destroyed[NUMBERED];
static uintptr_t capturing;
static unsigned int queries;

/* Not NVIDIA's: while @hold, a client's streams say that they are busy. Events do not. */
void driver_hold(bool hold)
{
	gpf_release(&held, hold);
}

/* Nor this: how often they have been asked. */
unsigned int driver_queries(void)
{
	return gpf_acquire(&queries);
}

/* For a call that a program would not make on a stream that is gone, or in a capture's way. */
static int refusal(uintptr_t stream)
{
	uintptr_t captured = gpf_acquire(&capturing);

	if (stream >= NUMBERED)
		return 0;
	if (gpf_acquire(&destroyed[stream]))
		return CUDA_ERROR_INVALID_HANDLE;
	if (stream == (uintptr_t)CU_STREAM_LEGACY && !current())
		return CUDA_ERROR_INVALID_CONTEXT;
	if (stream == captured ||
	    (stream == (uintptr_t)CU_STREAM_LEGACY && captured && captured < FIRST_NON_BLOCKING))
		return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
	return 0;
}

int cuStreamCreate(void **stream)
{
	*stream = allocate(1);
	return CHECK_CONTEXT();
}

int cuStreamDestroy_v2(uintptr_t stream)
{
	gpf_release(&destroyed[stream], true);
	return 0;
}

int cuStreamGetCtx(void *stream, struct context **context)
{
	*context = current();
	return CHECK_CONTEXT();
}

int cuStreamGetFlags(uintptr_t stream, unsigned int *flags)
{
	*flags = stream >= FIRST_NON_BLOCKING ? CU_STREAM_NON_BLOCKING : 0;
	return 0;
}

int cuStreamGetId(uintptr_t stream, unsigned long long *id)
{
	*id = stream;
	return 0;
}

int cuStreamBeginCapture_v2(uintptr_t stream)
{
	gpf_release(&capturing, stream);
	return 0;
}

int cuStreamBeginCaptureToGraph(uintptr_t stream)
{
	return cuStreamBeginCapture_v2(stream);
}

int cuStreamEndCapture(void)
{
	return cuStreamBeginCapture_v2(0);
}

int cuStreamIsCapturing(uintptr_t stream, int *status)
{
	*status = stream == gpf_acquire(&capturing);
	return 0;
}

int cuStreamQuery(void *stream)
{
	int error = FAIL(refusal((uintptr_t)stream));

	if (error)
		return error;
	if (gpu)
		return gpu->has_ended(stream, gpu->launched(stream)) ? 0 : CUDA_ERROR_NOT_READY;
	if ((uintptr_t)stream >= NUMBERED)
		return 0;
	__atomic_fetch_add(&queries, 1, __ATOMIC_RELEASE);
	return gpf_acquire(&held) ? CUDA_ERROR_NOT_READY : 0;
}

int cuStreamSynchronize(void *stream)
{
	while (gpu && !gpu->has_ended(stream, gpu->launched(stream)))
		usleep(100);
	return stream == (void *)-1 ? 700 : CHECK_CONTEXT();
}

int cuEventCreate(void **event)
{
	*event = allocate(sizeof(struct event));
	return CHECK_CONTEXT();
}

int cuEventRecord(struct event *event, void *stream)
{
	SAY("event on stream %ju\n", (uintmax_t)stream);
	*event = (struct event){ stream, gpu ? gpu->launched(stream) : 0 };
	return FAIL(refusal((uintptr_t)stream));
}

int cuEventQuery(const struct event *event)
{
	return !gpu || gpu->has_ended(event->stream, event->launches) ? 0 : CUDA_ERROR_NOT_READY;
}

SUCCEEDS(cuStreamWaitEvent)
SUCCEEDS(cuStreamWaitValue32_v2)
SUCCEEDS(cuLaunchHostFunc)
SUCCEEDS(cuMemcpyAsync)
SUCCEEDS(cuGreenCtxCreate)
