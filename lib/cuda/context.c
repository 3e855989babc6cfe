// SPDX-License-Identifier: MIT
/* Which functions may print, and the contexts that they do it in. */
#include <stdlib.h>
#include <string.h>

#include "cuda/context.h"

/* How long exit waits for kernels that nobody has waited for. */
#define EXIT_WAIT (2 * GPF_SECOND)
#define CACHE_BITS 13

/* What is known of a function in a context. An entry that is displaced is found out again. */
static struct known {
	void *handle;
	void *function;
	struct gpf_cuda_context *context; /* NULL if it never prints */
} cache[1 << CACHE_BITS];

static struct gpf_cuda_context *contexts;
/* Never held across a call to the driver. */
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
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
	cu->CtxPushCurrent_v2(handle);
	return mode;
}

void gpf_cuda_leave(const struct gpf_cuda_driver *cu, int mode)
{
	void *handle;

	cu->CtxPopCurrent_v2(&handle);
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
	pthread_mutex_init(&cache_lock, NULL);
	pthread_mutex_init(&setup_lock, NULL);
	pthread_rwlock_init(&list_lock, NULL);
	gpf_cuda_forget_code();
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

static bool can_print(const struct gpf_cuda_context *context)
{
	return context && context->ring && context->writer_address;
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

int gpf_cuda_launch_graph(void *handle, void *stream, int (*launch)(void *data), void *data)
{
	struct gpf_cuda_context *first;
	int error;

	pthread_rwlock_rdlock(&list_lock);
	/* Contexts are added at the front, so both walks meet the same ones. */
	first = gpf_acquire(&contexts);
	for (struct gpf_cuda_context *context = first; context; context = context->next)
		if (can_print(context))
			gpf_cuda_take_off(context);
	error = launch(data);
	for (struct gpf_cuda_context *context = first; context; context = context->next)
		if (can_print(context))
			gpf_cuda_launched(context, handle, stream);
	pthread_rwlock_unlock(&list_lock);
	return error;
}

static struct gpf_cuda_context *get_context(const struct gpf_cuda_driver *cu, void *handle)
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
	return can_print(context) ? context : NULL;
}

/* Points the function's module at the context's writer. Returns a CUresult. */
static int connect_module(const struct gpf_cuda_driver *cu, struct known *known)
{
	void *function = known->function, *module;
	uint64_t address;
	int error;

	/* Launches take a function, or a kernel that is not yet tied to a context. */
	error = cu->FuncGetModule(&module, function);
	if (error && !(error = cu->KernelGetFunction(&function, known->function)))
		error = cu->FuncGetModule(&module, function);
	if (!error)
		error = cu->ModuleGetGlobal_v2(&address, NULL, module, GPF_CUDA_SYMBOL);
	if (error)
		return error == CUDA_ERROR_NOT_FOUND ? 0 : error;
	known->context = get_context(cu, known->handle);
	if (!known->context)
		return 0;
	return gpf_cuda_copy(known->context, address, &known->context->writer_address,
			     sizeof(uint64_t));
}

struct gpf_cuda_context *gpf_cuda_prepare(void *handle, void *function)
{
	uint64_t hash = ((uintptr_t)function ^ (uintptr_t)handle << 16) * 0x9e3779b97f4a7c15ull;
	struct known *slot = &cache[hash >> (64 - CACHE_BITS)], known;
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	int mode, error;

	pthread_mutex_lock(&cache_lock);
	known = *slot;
	pthread_mutex_unlock(&cache_lock);
	if (known.handle == handle && known.function == function)
		return known.context;

	known = (struct known){ handle, function, NULL };
	mode = gpf_cuda_enter(cu, handle);
	/* Whether or not this one prints: by the time that one does, a load might never return. */
	gpf_cuda_clock_load(cu);
	error = connect_module(cu, &known);
	gpf_cuda_leave(cu, mode);
	/* The launch itself is about to meet the same error, and tell the program. */
	if (error)
		return NULL;
	pthread_mutex_lock(&cache_lock);
	*slot = known;
	pthread_mutex_unlock(&cache_lock);
	return known.context;
}

void gpf_cuda_forget_code(void)
{
	pthread_mutex_lock(&cache_lock);
	memset(cache, 0, sizeof(cache));
	pthread_mutex_unlock(&cache_lock);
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
	free(context);
}

int gpf_cuda_destroy(void *handle, int device, int (*destroy)(void *data), void *data)
{
	struct gpf_cuda_context *doomed = NULL;
	unsigned int flags;
	int error, active = 0;
	bool was_off_limits;

	pthread_mutex_lock(&setup_lock);
	for_each_context(context) {
		gpf_cuda_drop_foreign_events(context);
		if (handle ? context->handle == handle :
			     context->primary && context->device == device)
			doomed = context;
	}
	was_off_limits = doomed && doomed->off_limits;
	if (doomed)
		set_off_limits(doomed, true);
	error = destroy(data);
	gpf_cuda_forget_code();
	/* Releasing a primary context destroys it only if that was the last reference. */
	if (doomed && !handle)
		doomed->cu->DevicePrimaryCtxGetState(device, &flags, &active);
	if (doomed && (error || active))
		set_off_limits(doomed, was_off_limits);
	else if (doomed)
		remove_context(doomed);
	pthread_mutex_unlock(&setup_lock);
	return error;
}
