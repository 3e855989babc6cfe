/* SPDX-License-Identifier: MIT */
/* What shows that a launch has ended: an event behind it, or else the state of its stream. */
#ifndef GPF_CUDA_MARKERS_H
#define GPF_CUDA_MARKERS_H

#include "cuda/context.h"

/* Where a launch that can print goes. */
struct gpf_cuda_queue {
	void *stream; /* never NULL */
	void *context; /* the handle of the one that its kernels print in */
	uint64_t id; /* for the device layer; 0 if the launch does not run */
	bool blocking; /* it takes turns with the legacy stream */
};

/* @current is the calling thread's context. */
struct gpf_cuda_queue gpf_cuda_queue_of(const struct gpf_cuda_driver *cu, void *current,
					void *stream);

/* The device layer's operations. @launch is a struct gpf_cuda_queue. */
int gpf_cuda_mark(struct gpf_device *device, struct gpf_marker *marker, void *launch);
enum gpf_marker_state gpf_cuda_poll(struct gpf_device *device, const struct gpf_marker *marker);

/* The hooks have been in place since before the program used the driver, so events may be owed. */
void gpf_cuda_allow_debts(void);
/* From now on a stream may be captured, or vanish with no hook called. */
void gpf_cuda_forbid_debts(void);
/* Call before work is given to @stream, or it is destroyed. A launch that is followed @prints. */
void gpf_cuda_settle_for(void *stream, bool prints);
/* Call once @context's device has been stopped, before a call that may destroy it. */
void gpf_cuda_settle_context(struct gpf_cuda_context *context);

#endif
