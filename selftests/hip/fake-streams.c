// SPDX-License-Identifier: MIT
/* Errors, devices, streams, events and graphs. Each stream is a thread. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "hip/fake.h"
#include "hip/runtime.h"

_Static_assert(GPF_HIP_NOT_READY == hipErrorNotReady, "ABI");
_Static_assert(GPF_HIP_CAPTURE_RELAXED == hipStreamCaptureModeRelaxed, "ABI");
_Static_assert(GPF_HIP_WALL_CLOCK_KHZ == hipDeviceAttributeFineGrainSupport + 1, "ABI");

struct ihipEvent_t {
	hipStream_t stream;
	uint64_t issued;
};

__thread int fake_device;
pthread_mutex_t fake_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static __thread hipError_t last_error;
static __thread hipStreamCaptureMode capture_mode;
static hipStream_t streams;
static int captures;
static bool started, ended;

void fake_require(bool condition, const char *fault)
{
	if (!condition) {
		fprintf(stderr, "fake HIP: %s\n", fault);
		abort();
	}
}

hipError_t fake_return(hipError_t error)
{
	if (error || !getenv("FAKE_HIP_STICKY"))
		last_error = error;
	return error;
}

static void end(void)
{
	gpf_release(&ended, true);
}

bool fake_fails(const char *function)
{
	fake_require(!gpf_acquire(&ended), "a call after the runtime's exit handler");
	if (!__atomic_exchange_n(&started, true, __ATOMIC_RELAXED))
		atexit(end);
	return !strcmp(function, getenv("FAKE_HIP_FAIL") ?: "");
}

void fake_unsafe_call(void)
{
	fake_require(!gpf_acquire(&captures) || capture_mode == hipStreamCaptureModeRelaxed,
		     "a call that breaks a capture");
}

hipError_t hipPeekAtLastError(void)
{
	return last_error;
}

hipError_t hipGetLastError(void)
{
	return __atomic_exchange_n(&last_error, hipSuccess, __ATOMIC_RELAXED);
}

const char *hipGetErrorString(hipError_t error)
{
	return error == hipErrorOutOfMemory ? "out of memory" : "some error";
}

hipError_t hipGetDeviceCount(int *count)
{
	*count = DEVICES;
	return hipSuccess;
}

hipError_t hipGetDevice(int *device)
{
	ENTER();
	*device = fake_device;
	return fake_return(hipSuccess);
}

hipError_t hipSetDevice(int device)
{
	ENTER();
	fake_require(device >= 0 && device < DEVICES, "no such device");
	fake_device = device;
	return fake_return(hipSuccess);
}

hipError_t hipDeviceGetName(char *name, int length, hipDevice_t device)
{
	ENTER();
	snprintf(name, length, "fake%d", device);
	return fake_return(hipSuccess);
}

/* The simulator's clock counts ns. */
hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
	ENTER();
	fake_require(attribute == GPF_HIP_WALL_CLOCK_KHZ && device < DEVICES, "no such attribute");
	*value = 1000000;
	return fake_return(hipSuccess);
}

static void run_lane(void *data)
{
	const struct command *command = data;

	command->kernel(command->args[0], command->args[1]);
}

static void *serve(void *data)
{
	hipStream_t stream = data;

	pthread_mutex_lock(&fake_lock);
	for (;;) {
		struct command *command = stream->queue;

		if (!command) {
			pthread_cond_wait(&changed, &fake_lock);
			continue;
		}
		pthread_mutex_unlock(&fake_lock);
		command->launch.kernel = run_lane;
		command->launch.arg = command;
		if (command->kernel)
			wave_run(&command->launch);
		else if (command->size == 8)
			gpf_release((uint64_t *)command->to, *(uint64_t *)command->bytes);
		else
			memcpy(command->to, command->bytes, command->size);
		pthread_mutex_lock(&fake_lock);
		stream->queue = command->next;
		free(command);
		stream->done++;
		pthread_cond_broadcast(&changed);
	}
	return NULL;
}

static hipStream_t new_stream(bool blocking)
{
	hipStream_t stream = calloc(1, sizeof(*stream));
	pthread_t thread;

	stream->device = fake_device;
	stream->blocking = blocking;
	stream->next = gpf_acquire(&streams);
	while (!__atomic_compare_exchange_n(&streams, &stream->next, stream, false,
					    __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
		;
	fake_require(!pthread_create(&thread, NULL, serve, stream), "no thread");
	return stream;
}

hipStream_t fake_stream(hipStream_t stream)
{
	static __thread hipStream_t own[DEVICES];
	static hipStream_t null[DEVICES];
	hipStream_t *slot = stream ? &own[fake_device] : &null[fake_device];

	if (stream && stream != hipStreamPerThread)
		return stream;
	pthread_mutex_lock(&fake_lock);
	if (!*slot)
		*slot = new_stream(true);
	pthread_mutex_unlock(&fake_lock);
	return *slot;
}

void fake_submit(hipStream_t stream, struct command *command)
{
	struct command **link = stream->capturing ? &stream->capturing->captured : &stream->queue;
	bool blocks = command->kernel && getenv("FAKE_HIP_BLOCKING");

	fake_require(command->kernel || !stream->capturing, "a stray command in a capture");
	pthread_mutex_lock(&fake_lock);
	while (*link)
		link = &(*link)->next;
	*link = command;
	stream->issued += !stream->capturing;
	pthread_cond_broadcast(&changed);
	while (blocks && stream->done < stream->issued)
		pthread_cond_wait(&changed, &fake_lock);
	pthread_mutex_unlock(&fake_lock);
}

static hipError_t await(hipStream_t stream, uint64_t issued)
{
	fake_unsafe_call();
	pthread_mutex_lock(&fake_lock);
	while (stream->done < issued)
		pthread_cond_wait(&changed, &fake_lock);
	pthread_mutex_unlock(&fake_lock);
	return fake_return(hipSuccess);
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned int flags, int priority)
{
	ENTER();
	fake_require(flags <= hipStreamNonBlocking && abs(priority) <= 1, "bad stream options");
	*stream = new_stream(!flags);
	return fake_return(hipSuccess);
}

hipError_t hipStreamCreate(hipStream_t *stream)
{
	*stream = new_stream(true);
	return fake_return(hipSuccess);
}

int hipGetStreamDeviceId(hipStream_t stream)
{
	fake_require(stream != hipStreamPerThread, "the per-thread handle used as a pointer");
	return fake_stream(stream)->device;
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
	ENTER();
	stream = fake_stream(stream);
	return await(stream, gpf_acquire(&stream->issued));
}

hipError_t hipStreamQuery(hipStream_t stream)
{
	stream = fake_stream(stream);
	return gpf_acquire(&stream->done) < stream->issued ? hipErrorNotReady : hipSuccess;
}

hipError_t hipDeviceSynchronize(void)
{
	ENTER();
	for (hipStream_t stream = gpf_acquire(&streams); stream; stream = stream->next)
		if (stream->device == fake_device)
			await(stream, gpf_acquire(&stream->issued));
	return fake_return(hipSuccess);
}

hipError_t hipEventCreate(hipEvent_t *event)
{
	static struct ihipEvent_t only;

	*event = &only;
	return fake_return(hipSuccess);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
	event->stream = fake_stream(stream);
	event->issued = event->stream->issued;
	return fake_return(hipSuccess);
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
	return await(event->stream, event->issued);
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned int flags)
{
	fake_require(event->stream->capturing && !flags, "only joining a capture is faked");
	stream->capturing = event->stream->capturing;
	return fake_return(hipSuccess);
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode)
{
	ENTER();
	*mode = __atomic_exchange_n(&capture_mode, *mode, __ATOMIC_RELAXED);
	return fake_return(hipSuccess);
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status)
{
	ENTER();
	*status = fake_stream(stream)->capturing ? hipStreamCaptureStatusActive :
						   hipStreamCaptureStatusNone;
	return fake_return(hipSuccess);
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode)
{
	fake_require(mode == hipStreamCaptureModeGlobal, "only the strictest mode is faked");
	stream->capturing = stream;
	__atomic_fetch_add(&captures, 1, __ATOMIC_RELAXED);
	return fake_return(hipSuccess);
}

/* A graph is a stream that has captured commands, and needs no instantiating. */
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *graph)
{
	fake_require(capture_mode == hipStreamCaptureModeGlobal, "the capture mode was changed");
	for (hipStream_t other = gpf_acquire(&streams); other; other = other->next)
		if (other->capturing == stream)
			other->capturing = NULL;
	__atomic_fetch_sub(&captures, 1, __ATOMIC_RELAXED);
	*graph = (hipGraph_t)stream;
	return fake_return(hipSuccess);
}

hipError_t hipGraphCreate(hipGraph_t *graph, unsigned int flags)
{
	hipStream_t stream = new_stream(!flags);

	stream->capturing = stream;
	*graph = (hipGraph_t)stream;
	return fake_return(hipSuccess);
}

/* A node runs on the device that is current as it is added. */
hipError_t hipGraphAddKernelNode(hipGraphNode_t *node, hipGraph_t graph,
				 const hipGraphNode_t *after, size_t count,
				 const hipKernelNodeParams *kernel)
{
	fake_require(node && !after && !count, "dependencies are not faked");
	((hipStream_t)graph)->device = fake_device;
	return hipLaunchKernel(kernel->func, kernel->gridDim, kernel->blockDim,
			       kernel->kernelParams, kernel->sharedMemBytes, (hipStream_t)graph);
}

hipError_t hipGraphLaunch(hipGraphExec_t graph, hipStream_t stream)
{
	for (const struct command *node = ((hipStream_t)graph)->captured; node; node = node->next) {
		struct command *command = malloc(sizeof(*command));

		*command = *node;
		command->next = NULL;
		fake_submit(fake_stream(stream), command);
	}
	return fake_return(hipSuccess);
}
