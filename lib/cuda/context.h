/* SPDX-License-Identifier: MIT */
/* What the files of the CUDA host side share. */
#ifndef GPF_CUDA_CONTEXT_H
#define GPF_CUDA_CONTEXT_H

#include <pthread.h>

#include "core/ring.h"
#include "core/util.h"
#include "cuda/driver.h"

/* gpuprintf_writer<void> of device.h. A module that has it may print. */
#define GPF_CUDA_SYMBOL "_Z16gpuprintf_writerIvE"

/* A stream with printing work that has not been seen to end. */
struct gpf_flight {
	unsigned long long stream;
	void *event; /* follows its last such launch */
	void *owner; /* the context of both */
};

/* A context from which a kernel that may print has been launched. */
struct gpf_cuda_context {
	const struct gpf_cuda_driver *cu;
	void *handle;
	int device;
	bool primary;
	struct gpf_producer *ring; /* NULL if it could not be made */
	uint64_t ring_address; /* as the GPU sees them */
	uint64_t writer_address;
	void *copy_stream;
	struct gpf_cuda_context *next;

	/* lock guards the rest, and keeps the library's thread out of a context that is going. */
	pthread_mutex_t lock;
	bool off_limits;
	unsigned int launching; /* launches that have begun and have no event yet */
	bool overlapped; /* two streams have been in flight at once since none was */
	unsigned int nflights;
	unsigned int nevents; /* flights[] keeps spare events after the first nflights */
	struct gpf_flight *flights;
	void *clock_stream;
	void *clock_kernel;
	uint64_t clock_set_at;
};

/* context.c */
/* Readies @function (or kernel) to print in the context @handle. Returns NULL if it never does. */
struct gpf_cuda_context *gpf_cuda_prepare(void *handle, void *function);
/* The handle of the context that @stream's kernels print in, or NULL. */
void *gpf_cuda_context_of(const struct gpf_cuda_driver *cu, void *stream);
/* Runs @launch, of a graph on @stream of the context @handle. Its kernels may be in any context. */
int gpf_cuda_launch_graph(void *handle, void *stream, int (*launch)(void *data), void *data);
/* Code has been unloaded, so function handles and addresses may come round again. */
void gpf_cuda_forget_code(void);
/* After a wait. @failed says that a kernel may have died in mid-record. */
void gpf_cuda_sync(bool failed);
/*
 * Runs @destroy, which may destroy the context @handle, or else @device's primary
 * one, and closes its ring if it did.
 */
int gpf_cuda_destroy(void *handle, int device, int (*destroy)(void *data), void *data);
/* Makes @context current, and allows any call even while a stream is being captured. */
int gpf_cuda_enter(const struct gpf_cuda_driver *cu, void *handle);
void gpf_cuda_leave(const struct gpf_cuda_driver *cu, int mode);

/* setup.c: makes the ring and the writers' state. The context is current. */
struct gpf_cuda_context *gpf_cuda_context_new(const struct gpf_cuda_driver *cu, void *handle);
int gpf_cuda_copy(struct gpf_cuda_context *context, uint64_t to, const void *from, size_t size);

/* flights.c */
void gpf_cuda_take_off(struct gpf_cuda_context *context);
/* @stream is of the context @owner: another one only for a graph. */
void gpf_cuda_launched(struct gpf_cuda_context *context, void *owner, void *stream);
/* Some context may be about to go, and take its events with it. */
void gpf_cuda_drop_foreign_events(struct gpf_cuda_context *context);
bool gpf_cuda_in_flight(void *context);
/* May a running kernel be in mid-record, ahead of the records of one that has ended? */
bool gpf_cuda_concurrent(struct gpf_cuda_context *context);

/* clock.c: keeps the ring's clock offset true. */
/* The first time in the current context, this may wait for all its kernels. Returns a function. */
void *gpf_cuda_clock_load(const struct gpf_cuda_driver *cu);
/* Hold the context's lock for these. */
void gpf_cuda_clock_start(struct gpf_cuda_context *context);
void gpf_cuda_clock_tend(struct gpf_cuda_context *context);

#endif
