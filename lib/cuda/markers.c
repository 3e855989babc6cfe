// SPDX-License-Identifier: MIT
/*
 * An event costs a quarter as much as a launch, so a run of launches that can print records none.
 * The event is owed, and a poll asks the stream itself. The debt is settled, with a real event,
 * before that answer would come to depend on other work, or the question would do harm.
 *
 * A poll never settles: a late event on the legacy stream would be a new barrier between the
 * program's blocking streams. The hooks settle before any of those gets work that can wait.
 */
#include "cuda/markers.h"

/* With more streams at work, the rest get events. */
#define MAX_DEBTS 32

/* Changed under its device's lock, which polls hold too. Launches read it with none. */
struct debt {
	struct gpf_cuda_queue queue; /* its stream is set last, and is NULL while this is unused */
	struct gpf_device *device;
	const struct gpf_marker *marker;
	unsigned int version; /* rises as it is given up */
};

static struct debt debts[MAX_DEBTS];
static uint32_t taken; /* a bit for each */
static bool allowed, forbidden;

#define for_each_debt(debt)                                                                       \
	for (uint32_t rest = gpf_acquire(&taken); rest && ((debt) = &debts[__builtin_ctz(rest)]); \
	     rest &= rest - 1)

static bool may_owe(void)
{
	return gpf_acquire(&allowed) && !__atomic_load_n(&forbidden, __ATOMIC_SEQ_CST);
}

/* Returns false if @debt is unused, or has changed meanwhile. */
static bool read_debt(const struct debt *debt, struct debt *copy)
{
	copy->version = gpf_acquire(&debt->version);
	copy->queue.stream = gpf_acquire(&debt->queue.stream);
	copy->queue.context = gpf_acquire(&debt->queue.context);
	copy->queue.id = gpf_acquire(&debt->queue.id);
	copy->queue.blocking = gpf_acquire(&debt->queue.blocking);
	copy->device = gpf_acquire(&debt->device);
	return copy->queue.stream && gpf_acquire(&debt->version) == copy->version;
}

static bool owe(struct gpf_device *device, const struct gpf_marker *marker,
		const struct gpf_cuda_queue *queue)
{
	uint32_t before = gpf_acquire(&taken);
	struct debt *debt;

	do {
		if (before == UINT32_MAX)
			return false;
	} while (!__atomic_compare_exchange_n(&taken, &before, before | (before + 1), false,
					      __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE));
	debt = &debts[__builtin_ctz(~before)];
	gpf_release(&debt->marker, marker);
	gpf_release(&debt->device, device);
	gpf_release(&debt->queue.context, queue->context);
	gpf_release(&debt->queue.id, queue->id);
	gpf_release(&debt->queue.blocking, queue->blocking);
	/* Pairs with read_debt(). */
	gpf_release(&debt->queue.stream, queue->stream);
	return true;
}

static void forget(struct debt *debt)
{
	gpf_release(&debt->queue.stream, NULL);
	gpf_release(&debt->marker, NULL);
	gpf_release(&debt->version, debt->version + 1);
	__atomic_fetch_and(&taken, ~(1u << (debt - debts)), __ATOMIC_RELEASE);
}

static struct debt *debt_of(const struct gpf_marker *marker)
{
	struct debt *debt;

	for_each_debt(debt)
		if (gpf_acquire(&debt->marker) == marker)
			return debt;
	return NULL;
}

static bool is_blocking(const struct gpf_cuda_driver *cu, void *stream)
{
	unsigned int flags = 0;

	if (stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD)
		cu->StreamGetFlags(stream, &flags);
	return !(flags & CU_STREAM_NON_BLOCKING);
}

struct gpf_cuda_queue gpf_cuda_queue_of(const struct gpf_cuda_driver *cu, void *current,
					void *stream)
{
	struct gpf_cuda_queue queue = { .stream = stream };
	struct debt *debt, known;
	unsigned long long id;
	int capturing = 0;

	/* A stream with a debt has been neither captured nor destroyed since its last launch. */
	for_each_debt(debt)
		if (read_debt(debt, &known) && known.queue.stream == stream &&
		    (stream != CU_STREAM_LEGACY || known.queue.context == current))
			return known.queue;
	queue.context = gpf_cuda_context_of(cu, stream);
	if (!queue.context)
		return queue;
	if (may_owe())
		queue.blocking = is_blocking(cu, stream);
	else if (cu->StreamIsCapturing(stream, &capturing) || capturing)
		return queue;
	/* Not the handle, since a destroyed stream's may come back while its kernel still runs. */
	if (!cu->StreamGetId(stream, &id))
		queue.id = id + 1;
	return queue;
}

int gpf_cuda_mark(struct gpf_device *device, struct gpf_marker *marker, void *launch)
{
	const struct gpf_cuda_driver *cu = ((struct gpf_cuda_context *)device)->cu;
	const struct gpf_cuda_queue *queue = launch;

	if (debt_of(marker))
		return 0;
	/* Now, so that to settle cannot fail. */
	if (!marker->event) {
		int mode = gpf_cuda_enter(cu, device->context);
		int error = cu->EventCreate(&marker->event, CU_EVENT_DISABLE_TIMING);

		gpf_cuda_leave(cu, mode);
		if (error) {
			marker->event = NULL;
			return error;
		}
	}
	/* No other thread can name a thread's own stream. If the event fails, so has the launch. */
	if (!may_owe() || device->stopped || queue->stream == CU_STREAM_PER_THREAD ||
	    !owe(device, marker, queue))
		cu->EventRecord(marker->event, queue->stream);
	return 0;
}

static int query(const struct gpf_cuda_driver *cu, const struct debt *debt)
{
	return cu->StreamQuery(debt->queue.stream);
}

static int record(const struct gpf_cuda_driver *cu, const struct debt *debt)
{
	return cu->EventRecord(debt->marker->event, debt->queue.stream);
}

/* Each context has a legacy stream of its own. No capture has begun, so any mode will do. */
static int in_context(const struct debt *debt,
		      int (*call)(const struct gpf_cuda_driver *cu, const struct debt *debt))
{
	const struct gpf_cuda_driver *cu = ((struct gpf_cuda_context *)debt->device)->cu;
	int mode, result;

	if (gpf_cuda_current(cu) == debt->queue.context)
		return call(cu, debt);
	mode = gpf_cuda_enter(cu, debt->queue.context);
	result = call(cu, debt);
	gpf_cuda_leave(cu, mode);
	return result;
}

/* A fault counts as an end: fault.c reports it. */
enum gpf_marker_state gpf_cuda_poll(struct gpf_device *device, const struct gpf_marker *marker)
{
	const struct gpf_cuda_driver *cu = ((struct gpf_cuda_context *)device)->cu;
	int mode = CU_STREAM_CAPTURE_MODE_RELAXED, result;
	struct debt *debt = debt_of(marker);

	if (debt) {
		result = in_context(debt, query);
	} else {
		cu->ThreadExchangeStreamCaptureMode(&mode);
		result = cu->EventQuery(marker->event);
		cu->ThreadExchangeStreamCaptureMode(&mode);
	}
	if (result == CUDA_ERROR_NOT_READY)
		return GPF_RUNNING;
	if (debt)
		forget(debt);
	return gpf_cuda_is_fatal(result) ? GPF_CRASHED : GPF_ENDED;
}

/* Would @debt's stream, or a later event on it, have to wait for work now given to @stream? */
static bool is_affected(const struct debt *debt, void *stream, bool prints)
{
	const struct gpf_cuda_driver *cu = ((struct gpf_cuda_context *)debt->device)->cu;
	bool is_legacy = debt->queue.stream == CU_STREAM_LEGACY;

	/* Only the legacy stream's own debt can pass to a launch there. */
	if (stream == CU_STREAM_LEGACY)
		return !(prints && is_legacy) && debt->queue.blocking &&
		       gpf_cuda_current(cu) == debt->queue.context;
	if (!is_legacy)
		return !prints && debt->queue.stream == stream;
	/* Even if it prints: after this, an event would come between two blocking streams. */
	return is_blocking(cu, stream) && gpf_cuda_context_of(cu, stream) == debt->queue.context;
}

void gpf_cuda_settle_for(void *stream, bool prints)
{
	struct debt *debt, seen;

	gpf_process_check();
	for_each_debt(debt) {
		if (!read_debt(debt, &seen) || !is_affected(&seen, stream, prints))
			continue;
		gpf_device_hold(seen.device);
		if (gpf_acquire(&debt->version) == seen.version) {
			in_context(debt, record);
			forget(debt);
		}
		gpf_device_let_go(seen.device);
	}
}

/* An idle stream needs no event: wherever the marker's was last recorded, it has been passed. */
static void settle_device(struct gpf_device *device, void *unused)
{
	struct debt *debt, seen;

	(void)unused;
	gpf_device_hold(device);
	for_each_debt(debt) {
		if (!read_debt(debt, &seen) || seen.device != device)
			continue;
		if (in_context(debt, query) == CUDA_ERROR_NOT_READY)
			in_context(debt, record);
		forget(debt);
	}
	gpf_device_let_go(device);
}

void gpf_cuda_settle_context(struct gpf_cuda_context *context)
{
	settle_device(&context->device, NULL);
}

void gpf_cuda_allow_debts(void)
{
	gpf_release(&allowed, true);
}

void gpf_cuda_forbid_debts(void)
{
	static bool settled;

	if (gpf_acquire(&settled))
		return;
	__atomic_store_n(&forbidden, true, __ATOMIC_SEQ_CST);
	/* Even one with no debt: a launch that holds its lock may be about to make one. */
	gpf_backend_visit(&gpf_cuda_backend, settle_device, NULL);
	gpf_release(&settled, true);
}

/* The child has no devices. */
static void after_fork(void)
{
	for (unsigned int i = 0; taken && i < MAX_DEBTS; i++)
		forget(&debts[i]);
}

__attribute__((constructor)) static void watch_forks(void)
{
	gpf_on_fork(after_fork);
}
