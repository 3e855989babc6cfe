/* SPDX-License-Identifier: MIT */
/* What the files of the HIP host side share. */
#ifndef GPF_HIP_GPU_H
#define GPF_HIP_GPU_H

#include <pthread.h>

#include "core/ring.h"
#include "base/util.h"
#include "hip/runtime.h"

#define GPF_HIP_MAX_GPUS 64
#define GPF_HIP_STREAMS 512

/* A device on which a kernel that may print has been loaded or launched. */
struct gpf_hip_gpu {
	const struct gpf_hip_runtime *hip;
	int device;
	struct gpf_producer *ring; /* NULL if the device could not be set up */
	void *ring_address; /* as the GPU sees them */
	struct gpf_writer *writer;
	void *copy_stream;

	/* Keeps the library's thread out of a runtime that is going. */
	pthread_mutex_t copy_lock;
	bool off_limits;

	/* flights.c */
	pthread_mutex_t flight_lock;
	unsigned int launching; /* launches that have begun and have no mark behind them yet */
	unsigned int nflights;
	struct {
		uintptr_t stream;
		uint64_t issued;
	} flights[GPF_HIP_STREAMS];
	uint64_t *landed; /* for each flight, in pinned memory: the GPU stores issued here */

	uint64_t leaders; /* a bit for each device whose graphs may run nodes here */
};

/* gpu.c */
/* Sets the device up if need be. NULL if its kernels cannot print. */
struct gpf_hip_gpu *gpf_hip_gpu(int device);
/* Sets a module's variable, which is at @address on the device. Returns a hipError_t. */
int gpf_hip_connect(struct gpf_hip_gpu *gpu, void *address);
/* After a wait. @failed says that a kernel may have died in mid-record. */
void gpf_hip_sync(bool failed);
/* Waits for the device's kernels, and gives up all that it has. */
void gpf_hip_release(int device);

/* sources.c */
void gpf_hip_add_source(const void *variable);
void gpf_hip_remove_source(const void *variable);
void gpf_hip_add_module(int device, void *module);
/*
 * Readies the code that a launch on @device may run: that of the host stub
 * @function, or any if that is NULL. Returns NULL if none of it can print.
 */
struct gpf_hip_gpu *gpf_hip_prepare(int device, const void *function);
void gpf_hip_disconnect(int device);

/* flights.c */
void gpf_hip_take_off(struct gpf_hip_gpu *gpu);
void gpf_hip_launched(struct gpf_hip_gpu *gpu, void *stream, bool failed);
bool gpf_hip_has_flights(const struct gpf_hip_gpu *gpu);

/* graphs.c */
/* A graph has been given a node on @device, which may be -1. */
void gpf_hip_add_node(int device);
void gpf_hip_forget_nodes(int device);
/* Readies each device that a graph may reach. Returns @device if it has taken off, or NULL. */
struct gpf_hip_gpu *gpf_hip_graph_take_off(int device);

#endif
