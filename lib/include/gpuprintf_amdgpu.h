/* SPDX-License-Identifier: MIT */
/*
 * gpuprintf for programs that submit their own command buffers through
 * libdrm_amdgpu. HIP programs need only <gpuprintf.h>. See docs/amdgpu.md.
 * The pkg-config name is gpuprintf-amdgpu. All calls are thread-safe.
 */
#ifndef GPUPRINTF_AMDGPU_H
#define GPUPRINTF_AMDGPU_H

#include <stdint.h>

#include <amdgpu.h>

#include <gpuprintf/state.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library allocates it, and may add members at the end. */
struct gpuprintf_amdgpu {
	/* List both in every submission that prints: amdgpu maps only what is listed. */
	amdgpu_bo_handle ring_bo;
	amdgpu_bo_handle writer_bo;
	uint64_t ring_address; /* of the struct gpf_ring, for the GPU */
	uint64_t ring_size;
	uint64_t writer_address; /* of the struct gpf_writer, which is what kernels are given */
};

/*
 * Makes a ring and maps it into @device's address space. @device must outlive it.
 * Returns 0, or a negative errno: -ENODEV if the ring could not come from
 * gpuprintf.ko, -EOPNOTSUPP for a GPU before gfx9, -EPROTO if the library's
 * GPF_STATE_VERSION is not this header's, or else amdgpu's.
 */
int gpuprintf_amdgpu_open(amdgpu_device_handle device, const struct gpuprintf_amdgpu **ring);
int gpuprintf_amdgpu_open_version(amdgpu_device_handle device, const struct gpuprintf_amdgpu **ring,
				  unsigned int version);
#define gpuprintf_amdgpu_open(device, ring) \
	gpuprintf_amdgpu_open_version(device, ring, GPF_STATE_VERSION)

/* Call before each submission that may print. */
void gpuprintf_amdgpu_begin(const struct gpuprintf_amdgpu *ring);
/*
 * Call once for each begin, when the submission's fence has signalled or it has
 * been refused. On return its lines are on stdout and in any output file.
 */
void gpuprintf_amdgpu_end(const struct gpuprintf_amdgpu *ring);

/* No submission that lists the ring may still be running. Delivers what is left. */
void gpuprintf_amdgpu_close(const struct gpuprintf_amdgpu *ring);

#ifdef __cplusplus
}
#endif

#endif
