/* SPDX-License-Identifier: MIT */
/* What the files of the CUDA back end share. */
#ifndef GPF_CUDA_CONTEXT_H
#define GPF_CUDA_CONTEXT_H

#include <stdlib.h>

#include "cuda/code.h"
#include "cuda/device/entries.h"
#include "device/device.h"
#include "hook/hook.h"

/*
 * A context in which a kernel that may print has been launched, or a graph that may hold one.
 * Modules point at it without a lock, so it is never freed.
 */
struct gpf_cuda_context {
	struct gpf_device device; /* its context is the driver's handle, or NULL once destroyed */
	const struct gpf_cuda_driver *cu;
	int gpu;
	bool primary;
	bool opened; /* it has been given a ring, or that has failed */
	bool prints; /* one of its kernels can do more than assert */
	bool was_stopped; /* before the call that may be destroying it */
	void *copy_stream;
	void *clock_stream;
	void *clock_kernel;

	/* Lets one thread at a time connect a module, and guards the rest. */
	pthread_mutex_t setup_lock;
	uint64_t spare; /* device memory for gpf_cuda_place() */
	size_t spare_size;
	uint64_t entries[GPF_ENTRIES]; /* of the writer that doors call */
	uint32_t writer_stack;
	const char *why_no_writer;
};

/* context.c */
/* Finds or makes the record of @handle, and gives it a ring if it @prints. May return NULL. */
struct gpf_cuda_context *gpf_cuda_context_get(const struct gpf_cuda_driver *cu, void *handle,
					      bool prints);
/* The handle of the context that @stream's kernels print in, or NULL. */
void *gpf_cuda_context_of(const struct gpf_cuda_driver *cu, void *stream);
/*
 * Forwards @call, which may destroy the context @handle, or else @gpu's primary
 * one (any GPU's, for -1), and closes its ring if it did.
 */
int gpf_cuda_destroy(void *handle, int gpu, const struct gpf_hooked *call);
/* Makes the context current, and allows any call even while a stream is being captured. */
int gpf_cuda_enter(const struct gpf_cuda_driver *cu, void *handle);
void gpf_cuda_leave(const struct gpf_cuda_driver *cu, int mode);

/* backend.c */
extern struct gpf_backend gpf_cuda_backend;
int gpf_cuda_copy(struct gpf_device *device, uint64_t to, const void *from, size_t size);
/* Device memory that lasts as long as the context, with a copy of @data unless that is NULL; or 0. */
uint64_t gpf_cuda_place(struct gpf_cuda_context *context, const void *data, size_t size);

/* connect.c */
/* Has a kernel that can do more than assert been connected, in any context? */
extern bool gpf_cuda_any_prints;
/* Readies @kernel to print in the context @handle. Returns NULL if its lines do not come to a ring. */
struct gpf_cuda_context *gpf_cuda_connect(const struct gpf_cuda_driver *cu, void *handle,
					  const struct gpf_cuda_handle *kernel);
/* Frees what connected @code. */
void gpf_cuda_unlink(struct gpf_cuda_code *code);

/* writer.c: sets entries and writer_stack, once. Returns NULL, or else why it cannot. */
const char *gpf_cuda_load_writer(struct gpf_cuda_context *context);

/* asserts.c */
void gpf_cuda_overhear_asserts(const struct gpf_cuda_driver *cu);
/* Writes those that the driver has reported since the last call. Returns whether there were any. */
bool gpf_cuda_write_overheard(struct gpf_producer *ring, const char *kernel);

/* fault.c */
/* A kernel has been launched in @context. */
void gpf_cuda_watch(void *context);
/* The program is ending, or some context may be, perhaps with no call that would show a fault. */
void gpf_cuda_last_check(void);
void gpf_cuda_failed(int error);
/* Is it an error after which a context can never be used again? */
bool gpf_cuda_is_fatal(int error);

/* Passes on the result of one of the program's calls, which may be news of a fault. */
static inline int gpf_cuda_check(int error)
{
	if (error)
		gpf_cuda_failed(error);
	return error;
}

/* Under ncu a kernel of ours would count as the program's first, and be replayed at leisure. */
static inline bool gpf_cuda_is_profiled(void)
{
	return getenv("NV_COMPUTE_PROFILER_PERFWORKS_DIR");
}

/* primer.c */
/* A kernel with typed calls has been loaded into the current context. */
void gpf_cuda_primer_expect(const struct gpf_cuda_driver *cu);
/* A kernel is about to be launched on @stream, and @prints if it can call printf. */
void gpf_cuda_prime(const struct gpf_cuda_driver *cu, void *current, void *stream, bool prints);
/* A call has succeeded that may destroy a context, named as for gpf_cuda_destroy(). */
void gpf_cuda_primer_forget(const void *handle, int gpu);

/* clock.c: keeps the ring's clock offset true. */
/*
 * To load its kernel may wait for all the context's others, and one of those may be waiting for a
 * launch that prints. So it is loaded before: when the program has code that prints, and is
 * itself loading some into the current context (@now), or starting a kernel for the first time.
 */
void gpf_cuda_clock_expect(const struct gpf_cuda_driver *cu, bool now);
void gpf_cuda_clock_load_early(const struct gpf_cuda_driver *cu);
/* The context is current, and has its ring. */
void gpf_cuda_clock_start(struct gpf_cuda_context *context);
void gpf_cuda_clock_update(struct gpf_device *device);

#endif
