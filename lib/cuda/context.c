// SPDX-License-Identifier: MIT
/* The contexts that kernels may print in. */
#include <stdlib.h>

#include "cuda/context.h"

/* How long exit waits for kernels that nobody has waited for. */
#define EXIT_WAIT (2 * GPF_SECOND)
/* Beside a capture mode: the context on top is still the program's. */
#define NOT_PUSHED 0x100

static struct gpf_cuda_context *contexts;
static bool exiting;
/* Lets one thread at a time set up or take down a context. */
static pthread_mutex_t setup_lock = PTHREAD_MUTEX_INITIALIZER;
/* Held for reading to walk the list, and for writing to take a context off it. */
static pthread_rwlock_t list_lock = PTHREAD_RWLOCK_INITIALIZER;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its argument */
#define for_each_context(context)                                                \
	for (struct gpf_cuda_context *context = gpf_acquire(&contexts); context; \
	     context = context->next)
/* NOLINTEND(bugprone-macro-parentheses) */

int gpf_cuda_enter(const struct gpf_cuda_driver *cu, void *handle)
{
	int mode = CU_STREAM_CAPTURE_MODE_RELAXED;

	cu->ThreadExchangeStreamCaptureMode(&mode);
	return cu->CtxPushCurrent_v2(handle) ? mode | NOT_PUSHED : mode;
}

void gpf_cuda_leave(const struct gpf_cuda_driver *cu, int mode)
{
	void *handle;

	if (!(mode & NOT_PUSHED))
		cu->CtxPopCurrent_v2(&handle);
	mode &= ~NOT_PUSHED;
	cu->ThreadExchangeStreamCaptureMode(&mode);
}

static void set_off_limits(struct gpf_cuda_context *context, bool value)
{
	pthread_mutex_lock(&context->lock);
	context->off_limits = value;
	pthread_mutex_unlock(&context->lock);
}

/* Registered after the runtime's and the driver's own handlers, so it runs before them. */
static void before_exit(void)
{
	uint64_t deadline = gpf_now(CLOCK_MONOTONIC) + EXIT_WAIT;

	gpf_release(&exiting, true);
	pthread_rwlock_rdlock(&list_lock);
	for_each_context(context) {
		bool running;

		while ((running = gpf_cuda_in_flight(context)) &&
		       gpf_now(CLOCK_MONOTONIC) < deadline)
			usleep(200);
		set_off_limits(context, true);
		if (context->ring && !running)
			gpf_ring_sync(context->ring, false);
	}
	pthread_rwlock_unlock(&list_lock);
}

/* CUDA cannot be used in the child of a process that has used it. */
static void after_fork(void)
{
	contexts = NULL;
	pthread_mutex_init(&setup_lock, NULL);
	pthread_rwlock_init(&list_lock, NULL);
}

static struct gpf_cuda_context *look_up(void *handle)
{
	struct gpf_cuda_context *found = NULL;

	pthread_rwlock_rdlock(&list_lock);
	for_each_context(context)
		if (context->handle == handle)
			found = context;
	pthread_rwlock_unlock(&list_lock);
	return found;
}

bool gpf_cuda_any_prints(void)
{
	bool any = false;

	pthread_rwlock_rdlock(&list_lock);
	for_each_context(context)
		any |= gpf_acquire(&context->prints);
	pthread_rwlock_unlock(&list_lock);
	return any;
}

void *gpf_cuda_context_of(const struct gpf_cuda_driver *cu, void *stream)
{
	void *handle, *green;

	/* A green context shares its primary's modules, and so must share its ring. */
	if (cu->StreamGetCtx_v2 ? cu->StreamGetCtx_v2(stream, &handle, &green) :
				  cu->StreamGetCtx(stream, &handle))
		return NULL;
	return handle;
}

/* Recursive, since another thread may make a context print between a take-off and its end. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each context */
static int launch_in(struct gpf_cuda_context *context, void *handle, void *stream,
		     int (*launch)(void *data), void *data)
{
	int error;

	while (context && !gpf_acquire(&context->prints))
		context = context->next;
	if (!context)
		return launch(data);
	gpf_cuda_take_off(context);
	error = launch_in(context->next, handle, stream, launch, data);
	gpf_cuda_launched(context, handle, stream);
	return error;
}

int gpf_cuda_launch_graph(void *handle, void *stream, int (*launch)(void *data), void *data)
{
	int error;

	pthread_rwlock_rdlock(&list_lock);
	error = launch_in(gpf_acquire(&contexts), handle, stream, launch, data);
	pthread_rwlock_unlock(&list_lock);
	return error;
}

struct gpf_cuda_context *gpf_cuda_context_get(const struct gpf_cuda_driver *cu, void *handle)
{
	static bool registered;
	struct gpf_cuda_context *context;

	pthread_mutex_lock(&setup_lock);
	context = look_up(handle);
	if (!context && (context = gpf_cuda_context_new(cu, handle))) {
		context->next = contexts;
		gpf_release(&contexts, context);
		if (!registered)
			registered =
				!atexit(before_exit) && !pthread_atfork(NULL, NULL, after_fork);
	}
	pthread_mutex_unlock(&setup_lock);
	return context;
}

void gpf_cuda_sync(bool failed)
{
	if (!gpf_acquire(&contexts))
		return;
	pthread_rwlock_rdlock(&list_lock);
	for_each_context(context) {
		if (context->ring && (failed || gpf_cuda_concurrent(context)))
			gpf_ring_sync(context->ring, true);
		else if (context->ring)
			gpf_ring_sync_in_order(context->ring);
	}
	pthread_rwlock_unlock(&list_lock);
}

void gpf_cuda_collect(void)
{
	pthread_rwlock_rdlock(&list_lock);
	for_each_context(context)
		if (context->ring)
			gpf_ring_begin(context->ring);
	pthread_rwlock_unlock(&list_lock);
	gpf_cuda_sync(true);
}

static void remove_context(struct gpf_cuda_context *context)
{
	struct gpf_cuda_context **link = &contexts;

	pthread_rwlock_wrlock(&list_lock);
	while (*link != context)
		link = &(*link)->next;
	gpf_release(link, context->next);
	pthread_rwlock_unlock(&list_lock);
	/* The driver has freed all that was the context's, and unpinned the ring. */
	if (context->ring)
		gpf_ring_close(context->ring);
	free(context->flights);
	gpf_release(&context->handle, NULL);
}

static bool is_doomed(const struct gpf_cuda_context *context, const void *handle, int device)
{
	if (handle)
		return context->handle == handle;
	return context->primary && (device < 0 || context->device == device);
}

int gpf_cuda_destroy(void *handle, int device, int (*destroy)(void *data), void *data)
{
	int error;

	gpf_cuda_last_check();
	pthread_mutex_lock(&setup_lock);
	for_each_context(context) {
		gpf_cuda_drop_foreign_events(context);
		if (is_doomed(context, handle, device))
			set_off_limits(context, true);
	}
	error = destroy(data);
	gpf_cuda_forget_strays();
	for_each_context(context) {
		unsigned int flags;
		int active = 0;

		if (!is_doomed(context, handle, device))
			continue;
		/* Releasing a primary context destroys it only if that was the last reference. */
		if (!handle && !error)
			context->cu->DevicePrimaryCtxGetState(context->device, &flags, &active);
		if (error || active)
			set_off_limits(context, gpf_acquire(&exiting));
		else
			remove_context(context);
	}
	pthread_mutex_unlock(&setup_lock);
	return error;
}
