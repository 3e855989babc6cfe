// SPDX-License-Identifier: MIT
/* Gives a device its ring, and the writers their state in device memory. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "hip/gpu.h"

/* How long exit waits for kernels that nobody has waited for. */
#define EXIT_WAIT (2 * GPF_SECOND)
/* Each priority has hardware queues of its own, so a copy does not sit behind a long kernel. */
#define HIGH_PRIORITY (-1)
#define USUAL_CLOCK_KHZ 100000

static struct gpf_hip_gpu *gpus[GPF_HIP_MAX_GPUS];
static pthread_mutex_t setup_lock = PTHREAD_MUTEX_INITIALIZER;
/* Held for reading to walk gpus[], and for writing to take one out. */
static pthread_rwlock_t list_lock = PTHREAD_RWLOCK_INITIALIZER;

static int copy(struct gpf_hip_gpu *gpu, void *to, const void *from, size_t size)
{
	int error = 0;

	pthread_mutex_lock(&gpu->copy_lock);
	if (!gpu->off_limits) {
		struct gpf_hip_visit visit = gpf_hip_enter(gpu->device);

		error = gpu->hip->MemcpyHtoDAsync(to, from, size, gpu->copy_stream);
		if (!error)
			error = gpu->hip->StreamSynchronize(gpu->copy_stream);
		gpf_hip_leave(visit);
	}
	pthread_mutex_unlock(&gpu->copy_lock);
	return error;
}

int gpf_hip_connect(struct gpf_hip_gpu *gpu, void *address)
{
	int error = copy(gpu, address, &gpu->writer, sizeof(void *));

	if (error)
		gpf_warn("a kernel on device %d cannot print: %s", gpu->device,
			 gpu->hip->GetErrorString(error));
	return error;
}

static void set_filter(void *device, const struct gpf_filter *filter)
{
	struct gpf_hip_gpu *gpu = device;

	copy(gpu, &gpu->writer->filter, filter, sizeof(*filter));
}

static bool in_flight(void *device)
{
	const struct gpf_hip_gpu *gpu = device;
	uint64_t leaders = gpf_acquire(&gpu->leaders);
	bool running = gpf_hip_has_flights(gpu);

	if (running || !leaders)
		return running;
	if (pthread_rwlock_tryrdlock(&list_lock))
		return true;
	for (; leaders && !running; leaders &= leaders - 1) {
		gpu = gpf_acquire(&gpus[__builtin_ctzll(leaders)]);
		running = gpu && gpf_hip_has_flights(gpu);
	}
	pthread_rwlock_unlock(&list_lock);
	return running;
}

static int attach(struct gpf_producer *ring, void *device)
{
	struct gpf_hip_gpu *gpu = device;
	struct gpf_ring *map = gpf_ring_map(ring);

	/* Fine-grained unless asked otherwise, so stores are seen while the kernel runs. */
	if (gpu->hip->HostRegister(map, GPF_MAP_SIZE(map->info.slots), GPF_HIP_REGISTER_MAPPED))
		return -EIO;
	if (!gpu->hip->HostGetDevicePointer(&gpu->ring_address, map, 0))
		return 0;
	gpu->hip->HostUnregister(map);
	return -EIO;
}

static int send_writer(struct gpf_hip_gpu *gpu)
{
	static struct gpf_writer writer; /* under setup_lock */
	uint32_t interval;
	int khz = 0;

	gpf_ring_init_writer(gpu->ring, &writer, (uintptr_t)gpu->ring_address);
	if (gpu->hip->DeviceGetAttribute(&khz, GPF_HIP_WALL_CLOCK_KHZ, gpu->device) || khz <= 0)
		khz = USUAL_CLOCK_KHZ;
	/* The GPU's clock counts at that rate from a time unknown: it can only measure waits. */
	for (interval = writer.tick_ns; writer.tick_shift; writer.tick_shift--) {
		writer.tick_ns = (uint32_t)((GPF_MS << writer.tick_shift) / (uint64_t)khz);
		if (writer.tick_ns <= 2 * interval)
			break;
	}
	gpf_ring_set_clock(gpu->ring, 0, 0);
	return copy(gpu, gpu->writer, &writer, sizeof(writer));
}

static void set_off_limits(struct gpf_hip_gpu *gpu)
{
	pthread_mutex_lock(&gpu->copy_lock);
	gpu->off_limits = true;
	pthread_mutex_unlock(&gpu->copy_lock);
}

/* The device is current, and runs no kernel that has the writer. */
static void take_down(struct gpf_hip_gpu *gpu)
{
	set_off_limits(gpu);
	if (gpu->ring) {
		gpu->hip->HostUnregister(gpf_ring_map(gpu->ring));
		gpf_ring_close(gpu->ring);
		gpu->ring = NULL;
	}
}

static void set_up(struct gpf_hip_gpu *gpu)
{
	static const struct gpf_device_ops ops = { .attach = attach,
						   .in_flight = in_flight,
						   .set_filter = set_filter };
	const size_t landed_size = GPF_HIP_STREAMS * sizeof(*gpu->landed);
	const struct gpf_hip_runtime *hip = gpu->hip;
	char name[256] = "";
	int error;

	hip->DeviceGetName(name, sizeof(name), gpu->device);
	error = hip->StreamCreateWithPriority(&gpu->copy_stream, GPF_HIP_STREAM_NON_BLOCKING,
					      HIGH_PRIORITY);
	if (!error)
		error = hip->Malloc((void **)&gpu->writer, sizeof(*gpu->writer));
	if (!error)
		error = hip->HostMalloc((void **)&gpu->landed, landed_size, GPF_HIP_HOST_COHERENT);
	if (!error) {
		memset(gpu->landed, 0, landed_size);
		gpu->ring = gpf_ring_open(
			&(struct gpf_device_info){ GPF_API_HIP, gpu->device, name, &ops, gpu });
	}
	if (gpu->ring)
		error = send_writer(gpu);
	if (error) {
		gpf_warn("cannot set up %s, so its kernels cannot print: %s", name,
			 hip->GetErrorString(error));
		take_down(gpu);
	}
}

static void for_each_gpu(void (*visit)(struct gpf_hip_gpu *gpu, uint64_t data), uint64_t data)
{
	pthread_rwlock_rdlock(&list_lock);
	for (int device = 0; device < GPF_HIP_MAX_GPUS; device++) {
		struct gpf_hip_gpu *gpu = gpf_acquire(&gpus[device]);

		if (gpu && gpu->ring)
			visit(gpu, data);
	}
	pthread_rwlock_unlock(&list_lock);
}

static void let_finish(struct gpf_hip_gpu *gpu, uint64_t deadline)
{
	while (in_flight(gpu) && gpf_now(CLOCK_MONOTONIC) < deadline)
		usleep(200);
	set_off_limits(gpu);
}

/* Registered after the runtime's own handlers, so it runs before them. */
static void before_exit(void)
{
	for_each_gpu(let_finish, gpf_now(CLOCK_MONOTONIC) + EXIT_WAIT);
}

/* The child has none of HIP's mappings. */
static void after_fork(void)
{
	static struct gpf_hip_gpu unusable;

	for (int device = 0; device < GPF_HIP_MAX_GPUS; device++)
		gpus[device] = &unusable;
	pthread_rwlock_init(&list_lock, NULL);
}

static struct gpf_hip_gpu *new_gpu(int device)
{
	struct gpf_hip_gpu *gpu = calloc(1, sizeof(*gpu));
	struct gpf_hip_visit visit;
	static bool registered;

	if (!gpu)
		return NULL;
	gpu->hip = gpf_hip_runtime();
	gpu->device = device;
	pthread_mutex_init(&gpu->copy_lock, NULL);
	pthread_mutex_init(&gpu->flight_lock, NULL);
	visit = gpf_hip_enter(device);
	set_up(gpu);
	gpf_hip_leave(visit);
	if (!registered)
		registered = !atexit(before_exit) && !pthread_atfork(NULL, NULL, after_fork);
	return gpu;
}

struct gpf_hip_gpu *gpf_hip_gpu(int device)
{
	struct gpf_hip_gpu *gpu = gpf_acquire(&gpus[device]);

	if (!gpu) {
		pthread_mutex_lock(&setup_lock);
		gpu = gpus[device] ? gpus[device] : new_gpu(device);
		gpf_release(&gpus[device], gpu);
		pthread_mutex_unlock(&setup_lock);
	}
	return gpu && gpu->ring ? gpu : NULL;
}

static void sync_gpu(struct gpf_hip_gpu *gpu, uint64_t failed)
{
	gpf_ring_sync(gpu->ring, failed || in_flight(gpu));
}

void gpf_hip_sync(bool failed)
{
	for_each_gpu(sync_gpu, failed);
}

void gpf_hip_release(int device)
{
	struct gpf_hip_visit visit;
	struct gpf_hip_gpu *gpu;

	pthread_rwlock_wrlock(&list_lock);
	gpu = __atomic_exchange_n(&gpus[device], NULL, __ATOMIC_ACQ_REL);
	pthread_rwlock_unlock(&list_lock);
	if (!gpu || !gpu->hip)
		return;
	visit = gpf_hip_enter(device);
	gpu->hip->DeviceSynchronize();
	take_down(gpu);
	gpu->hip->Free(gpu->writer);
	gpu->hip->HostFree(gpu->landed);
	gpf_hip_leave(visit);
	free(gpu);
}
