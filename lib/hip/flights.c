// SPDX-License-Identifier: MIT
/*
 * Knows whether a kernel that may print is still running: after each launch, its
 * stream stores a count in host memory. An event would not do. Asking about one
 * breaks a capture that has since begun on its stream, and replaces the error
 * that the thread's hipGetLastError() is due to return.
 */
#include "hip/gpu.h"

void gpf_hip_take_off(struct gpf_hip_gpu *gpu)
{
	__atomic_fetch_add(&gpu->launching, 1, __ATOMIC_SEQ_CST);
	gpf_ring_begin(gpu->ring);
}

static bool has_landed(const struct gpf_hip_gpu *gpu, unsigned int flight)
{
	return gpf_acquire(&gpu->landed[flight]) >= gpf_acquire(&gpu->flights[flight].issued);
}

/* A handle never comes back while in flight, since destroying a stream waits for its work. */
static unsigned int find_flight(const struct gpf_hip_gpu *gpu, uintptr_t stream)
{
	unsigned int spare = gpu->nflights;

	for (unsigned int i = 0; i < gpu->nflights; i++) {
		if (gpu->flights[i].stream == stream)
			return i;
		if (has_landed(gpu, i))
			spare = i;
	}
	return spare;
}

static bool track(struct gpf_hip_gpu *gpu, void *stream)
{
	uintptr_t key = stream == GPF_HIP_STREAM_PER_THREAD ? pthread_self() : (uintptr_t)stream;
	unsigned int i = find_flight(gpu, key);

	if (i == GPF_HIP_STREAMS ||
	    gpu->hip->StreamWriteValue64(stream, &gpu->landed[i], gpu->flights[i].issued + 1, 0))
		return false;
	gpu->flights[i].stream = key;
	gpf_release(&gpu->flights[i].issued, gpu->flights[i].issued + 1);
	if (i == gpu->nflights)
		gpf_release(&gpu->nflights, i + 1);
	return true;
}

void gpf_hip_launched(struct gpf_hip_gpu *gpu, void *stream, bool failed)
{
	pthread_mutex_lock(&gpu->flight_lock);
	/* A launch that cannot be tracked counts as running for ever: readers keep looking. */
	if (failed || track(gpu, stream))
		__atomic_fetch_sub(&gpu->launching, 1, __ATOMIC_SEQ_CST);
	pthread_mutex_unlock(&gpu->flight_lock);
}

bool gpf_hip_has_flights(const struct gpf_hip_gpu *gpu)
{
	/* First: a launch stops counting here only once it is among the flights. */
	if (gpf_acquire(&gpu->launching))
		return true;
	for (unsigned int i = 0; i < gpf_acquire(&gpu->nflights); i++)
		if (!has_landed(gpu, i))
			return true;
	return false;
}
