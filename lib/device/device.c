// SPDX-License-Identifier: MIT
/* The registry of devices, and their life: open, close, exit and fork. Back ends call it. */
#include <stdlib.h>

#include "device/private.h"

/* How long exit waits, in all, for kernels that nobody has waited for. */
#define EXIT_WAIT (2 * GPF_SECOND)
#define EXIT_POLL_US 200

__thread bool gpf_in_callback;
static struct gpf_backend *backends;

void gpf_backend_lock(struct gpf_backend *backend)
{
	if (!__atomic_exchange_n(&backend->listed, true, __ATOMIC_RELAXED))
		while (!__atomic_compare_exchange_n(&backends, &backend->next, backend, false,
						    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
			;
	gpf_lock_checked(&backend->lock);
}

void gpf_backend_unlock(struct gpf_backend *backend)
{
	pthread_mutex_unlock(&backend->lock);
}

void gpf_backend_visit(struct gpf_backend *backend,
		       void (*visit)(struct gpf_device *device, void *data), void *data)
{
	gpf_process_check();
	if (!gpf_acquire(&backend->devices))
		return;
	pthread_rwlock_rdlock(&backend->list_lock);
	for (struct gpf_device *device = gpf_acquire(&backend->devices); device;
	     device = device->next)
		visit(device, data);
	pthread_rwlock_unlock(&backend->list_lock);
}

struct search {
	const void *context;
	intptr_t unit;
	struct gpf_device *found;
};

static void match(struct gpf_device *device, void *data)
{
	struct search *search = data;

	if (gpf_acquire(&device->context) == search->context && device->unit == search->unit)
		search->found = device;
}

struct gpf_device *gpf_device_find(struct gpf_backend *backend, const void *context, intptr_t unit)
{
	struct search search = { context, unit, NULL };

	gpf_backend_visit(backend, match, &search);
	return search.found;
}

static void reset(struct gpf_device *device)
{
	pthread_mutex_init(&device->lock, NULL);
	pthread_mutex_init(&device->copy_lock, NULL);
	TAILQ_INIT(&device->markers);
	TAILQ_INIT(&device->spare);
}

void gpf_device_add(struct gpf_backend *backend, struct gpf_device *device)
{
	reset(device);
	device->backend = backend;
	device->next = backend->devices;
	gpf_release(&backend->devices, device);
}

void gpf_device_stop(struct gpf_device *device, bool stopped)
{
	pthread_mutex_lock(&device->copy_lock);
	pthread_mutex_lock(&device->lock);
	gpf_release(&device->stopped, stopped);
	pthread_mutex_unlock(&device->lock);
	pthread_mutex_unlock(&device->copy_lock);
}

/*
 * Records carry counts too, but in a small ring the one with the highest may be overwritten. The
 * count is used only if nothing was launched while it was being read.
 */
void gpf_device_settle(struct gpf_device *device)
{
	const size_t first = offsetof(struct gpf_writer, used);
	uint64_t words[(offsetof(struct gpf_writer, head) - offsetof(struct gpf_writer, used)) / 8 +
		       1];
	struct gpf_producer *ring = gpf_acquire(&device->ring);
	uint64_t launches;

	if (!ring || !device->recorder || !device->backend->fetch)
		return;
	launches = gpf_ring_launches(ring);
	if (gpf_device_is_running(device) || gpf_acquire(&device->keeps_looking))
		return;
	pthread_mutex_lock(&device->copy_lock);
	if (!device->stopped &&
	    !device->backend->fetch(device, words, device->state + first, sizeof(words)) &&
	    gpf_ring_launches(ring) == launches)
		gpf_ring_settle(ring, words[GPF_ARRAY_SIZE(words) - 1], words[0]);
	pthread_mutex_unlock(&device->copy_lock);
}

static void await_end(struct gpf_device *device, void *deadline)
{
	while (gpf_device_is_running(device) && gpf_now(CLOCK_MONOTONIC) < *(uint64_t *)deadline)
		usleep(EXIT_POLL_US);
}

static void note_running(struct gpf_device *device, void *running)
{
	*(bool *)running |= gpf_device_is_running(device);
}

bool gpf_devices_await(uint64_t ns)
{
	uint64_t deadline = gpf_now(CLOCK_MONOTONIC) + ns;
	bool running = false;

	for (struct gpf_backend *backend = gpf_acquire(&backends); backend;
	     backend = backend->next) {
		gpf_backend_visit(backend, await_end, &deadline);
		gpf_backend_visit(backend, note_running, &running);
	}
	return !running;
}

static void finish(struct gpf_device *device, void *unused)
{
	struct gpf_producer *ring = gpf_acquire(&device->ring);

	(void)unused;
	if (ring && device->backend->finish)
		device->backend->finish(device);
	if (ring)
		gpf_relay_stop(device->relay);
	gpf_device_settle(device);
	gpf_device_stop(device, true);
	if (ring)
		gpf_ring_sync(ring, gpf_device_is_running(device));
}

/* In two passes, as one device may be waiting for a launch on another. */
void gpf_backend_finish(struct gpf_backend *backend)
{
	static uint64_t deadline;

	if (!gpf_process_ending())
		return;
	deadline = deadline ?: gpf_now(CLOCK_MONOTONIC) + EXIT_WAIT;
	gpf_backend_visit(backend, await_end, &deadline);
	gpf_backend_visit(backend, finish, NULL);
}

static void before_exit(int status, void *backend)
{
	(void)status;
	if (gpf_process_ending())
		gpf_listeners_end();
	gpf_backend_finish(backend);
}

/* The core calls attach(), is_running(), set_filter() and collect(). */
static int attach(struct gpf_producer *ring, void *data)
{
	struct gpf_device *device = data;

	return device->backend->attach ? device->backend->attach(device, ring) : 0;
}

static bool is_running(void *data)
{
	struct gpf_device *device = data;

	return gpf_device_is_running(device) || gpf_acquire(&device->keeps_looking);
}

/* The rules go first, since the filter is what tells writers to read them. */
static void send_filter(struct gpf_device *device, const struct gpf_writer *from)
{
	const struct gpf_backend *backend = device->backend;

	if (backend->send_filter) {
		backend->send_filter(device, from);
		return;
	}
	if (from->rules.count)
		backend->copy(device, device->state + offsetof(struct gpf_writer, rules),
			      &from->rules, sizeof(from->rules));
	backend->copy(device, device->state + offsetof(struct gpf_writer, filter), &from->filter,
		      sizeof(from->filter));
}

static void set_filter(void *data, const struct gpf_writer *from)
{
	struct gpf_device *device = data;

	pthread_mutex_lock(&device->copy_lock);
	if (gpf_acquire(&device->ring) && device->state && !device->stopped)
		send_filter(device, from);
	pthread_mutex_unlock(&device->copy_lock);
}

static void collect(void *data)
{
	struct gpf_device *device = data;

	if (gpf_acquire(&device->ring) && !gpf_acquire(&device->stopped))
		gpf_relay_collect(device->relay, true);
	gpf_device_settle(device);
}

static void close_ring(struct gpf_device *device, struct gpf_producer *ring)
{
	gpf_relay_stop(device->relay);
	gpf_device_settle(device);
	gpf_device_stop(device, true);
	if (device->backend->detach)
		device->backend->detach(device, ring);
	gpf_ring_close(ring);
	gpf_release(&device->ring, NULL);
	gpf_relay_free(device->relay);
	device->relay = NULL;
}

static int send_state(struct gpf_device *device, struct gpf_producer *ring,
		      struct gpf_writer *writer, size_t size)
{
	int error;

	gpf_ring_init_writer(ring, writer, device->ring_address);
	error = device->backend->allocate(device, ring, writer);
	if (device->watchdog && !device->recorder) {
		writer->flags |= GPF_WRITER_WATCHDOG;
		writer->patience = GPF_WATCHDOG_PATIENCE;
	}
	return error ?: device->backend->copy(device, device->state, writer, size);
}

int gpf_device_open(struct gpf_device *device, uint32_t api, int gpu, const char *name)
{
	static const struct gpf_device_ops ops = { attach, is_running, set_filter, collect };
	size_t size = sizeof(struct gpf_writer) + device->state_extra;
	struct gpf_backend *backend = device->backend;
	struct gpf_writer *writer = calloc(1, size);
	struct gpf_producer *ring = NULL;
	int error = GPF_NO_RING;

	if (!backend->allocate)
		gpf_refuse_recorder("a vendor's printf buffer",
				    "the host has to empty that buffer");
	if (device->relayed)
		gpf_refuse_recorder("a GPU that cannot reach the ring",
				    "the host has to relay each record");
	device->recorder = backend->allocate && !device->relayed && gpf_wants_recorder();
	if (writer)
		ring = gpf_ring_open(&(struct gpf_device_info){
			api, gpu, name, &ops, device, device->recorder, device->listener });
	else
		gpf_warn("cannot make a ring for %s: out of memory", name ?: "a GPU");
	if (ring)
		error = backend->allocate ? send_state(device, ring, writer, size) : 0;
	free(writer);
	if (error) {
		if (ring)
			close_ring(device, ring);
		return error;
	}
	device->clock_set_at = gpf_now(CLOCK_MONOTONIC_COARSE);
	gpf_release(&device->ring, ring);
	/* The driver has registered its own handlers by now, so this one runs before them. */
	if (!backend->has_exit_handler)
		backend->has_exit_handler = !on_exit(before_exit, backend);
	return 0;
}

void gpf_device_close(struct gpf_device *device)
{
	struct gpf_backend *backend = device->backend;
	struct gpf_device **link = &backend->devices;

	pthread_rwlock_wrlock(&backend->list_lock);
	while (*link && *link != device)
		link = &(*link)->next;
	if (*link)
		gpf_release(link, device->next);
	pthread_rwlock_unlock(&backend->list_lock);
	if (device->ring)
		close_ring(device, device->ring);
	gpf_markers_free(device, &device->markers);
	gpf_markers_free(device, &device->spare);
}

void gpf_device_refuse_version(void)
{
	gpf_warn_once("some GPU code was built with the headers of another version of gpuprintf, "
		      "so it cannot print. Rebuild it with those of " GPF_VERSION);
}

/* The child has none of the rings. The structures stay, for whoever points at them. */
static void after_fork(void)
{
	for (struct gpf_backend *backend = backends; backend; backend = backend->next) {
		for (struct gpf_device *device = backend->devices; device; device = device->next) {
			reset(device);
			device->ring = NULL;
			device->relay = NULL;
			device->stopped = backend->forked = true;
		}
		backend->devices = NULL;
		pthread_mutex_init(&backend->lock, NULL);
		pthread_rwlock_init(&backend->list_lock, NULL);
	}
}

__attribute__((constructor)) static void watch_forks(void)
{
	gpf_on_fork(after_fork);
}
