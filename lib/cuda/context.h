/* SPDX-License-Identifier: MIT */
/* What the files of the CUDA host side share. */
#ifndef GPF_CUDA_CONTEXT_H
#define GPF_CUDA_CONTEXT_H

#include <pthread.h>

#include "core/ring.h"
#include "base/util.h"
#include "cuda/code.h"

/* A stream with printing work that has not been seen to end. */
struct gpf_flight {
	unsigned long long stream;
	void *event; /* follows its last such launch */
	void *owner; /* the context of both */
};

/*
 * A context from which a kernel that may print has been launched. Modules point at it without
 * a lock, so it is never freed.
 */
struct gpf_cuda_context {
	const struct gpf_cuda_driver *cu;
	void *handle; /* NULL once it has been destroyed */
	int device;
	bool primary;
	struct gpf_producer *ring; /* NULL if it could not be made */
	uint64_t ring_address; /* as the GPU sees them */
	uint64_t writer_address;
	void *copy_stream;
	bool prints; /* one of its kernels can do more than assert */
	struct gpf_cuda_context *next;

	/* setup_lock lets one thread at a time connect a module, and guards these. */
	pthread_mutex_t setup_lock;
	uint64_t spare; /* device memory for gpf_cuda_place() */
	size_t spare_size;
	uint64_t writer_entry; /* of the code that doors call */
	uint32_t writer_stack;
	const char *why_no_writer;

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
static inline bool gpf_cuda_has_ring(const struct gpf_cuda_context *context)
{
	return context->ring && context->writer_address;
}

/* Sets the current context, @handle, up if need be. NULL without memory. */
struct gpf_cuda_context *gpf_cuda_context_get(const struct gpf_cuda_driver *cu, void *handle);
bool gpf_cuda_any_prints(void);
/* The handle of the context that @stream's kernels print in, or NULL. */
void *gpf_cuda_context_of(const struct gpf_cuda_driver *cu, void *stream);
/* Runs @launch, of a graph on @stream of the context @handle. Its kernels may be in any context. */
int gpf_cuda_launch_graph(void *handle, void *stream, int (*launch)(void *data), void *data);
/* After a wait. @failed says that a kernel may have died in mid-record. */
void gpf_cuda_sync(bool failed);
/* A context has died. Has the readers look at every ring, even at those that seemed idle. */
void gpf_cuda_collect(void);
/*
 * Runs @destroy, which may destroy the context @handle, or else @device's primary
 * one (any device's, for -1), and closes its ring if it did.
 */
int gpf_cuda_destroy(void *handle, int device, int (*destroy)(void *data), void *data);
/* Makes @context current, and allows any call even while a stream is being captured. */
int gpf_cuda_enter(const struct gpf_cuda_driver *cu, void *handle);
void gpf_cuda_leave(const struct gpf_cuda_driver *cu, int mode);

/* setup.c: makes the ring and the writers' state. The context is current. */
struct gpf_cuda_context *gpf_cuda_context_new(const struct gpf_cuda_driver *cu, void *handle);
int gpf_cuda_copy(struct gpf_cuda_context *context, uint64_t to, const void *from, size_t size);
/* Device memory that lasts as long as the context, with a copy of @data unless that is NULL; or 0. */
uint64_t gpf_cuda_place(struct gpf_cuda_context *context, const void *data, size_t size);

/* connect.c */
/* Readies @kernel to print in the context @handle. Returns NULL if its lines do not come to a ring. */
struct gpf_cuda_context *gpf_cuda_connect(const struct gpf_cuda_driver *cu, void *handle,
					  const struct gpf_cuda_handle *kernel);
/* Frees what connected @code. */
void gpf_cuda_unlink(struct gpf_cuda_code *code);

/* writer.c: sets writer_entry and writer_stack, once. Returns NULL, or else why it cannot. */
const char *gpf_cuda_load_writer(struct gpf_cuda_context *context);

/* fault.c */
/* A kernel has been launched in @context. */
void gpf_cuda_watch(void *context);
/* The program is ending, or some context may be, perhaps with no call that would show a fault. */
void gpf_cuda_last_check(void);
void gpf_cuda_failed(int error);

/* Passes on the result of one of the program's calls, which may be news of a fault. */
static inline int gpf_cuda_check(int error)
{
	if (error)
		gpf_cuda_failed(error);
	return error;
}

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
/*
 * To load its kernel may wait for all the context's others, and one of those may be waiting for a
 * launch that prints. So it is loaded before: when the program has code that prints, and is
 * itself loading some into the current context (@now), or starting a kernel for the first time.
 */
void gpf_cuda_clock_expect(const struct gpf_cuda_driver *cu, bool now);
void gpf_cuda_clock_load_early(const struct gpf_cuda_driver *cu);
/* Hold the context's lock for these. */
void gpf_cuda_clock_start(struct gpf_cuda_context *context);
void gpf_cuda_clock_tend(struct gpf_cuda_context *context);

#endif
