/* SPDX-License-Identifier: MIT */
/* What the files of the libdrm_amdgpu back end, and its self-check, share. */
#ifndef GPF_AMDGPU_PRIVATE_H
#define GPF_AMDGPU_PRIVATE_H

#include <gpuprintf_amdgpu.h>

#include "device/device.h"

/* A buffer with a GPU address. All zeroes is none. Calls return 0 or a negative errno. */
struct gpf_amdgpu_buffer {
	amdgpu_device_handle device;
	amdgpu_bo_handle bo;
	amdgpu_va_handle range;
	uint64_t address; /* 0 until mapped */
	uint64_t size;
	void *cpu; /* NULL for an import */
};

/* @domain is an AMDGPU_GEM_DOMAIN_*; @access adds AMDGPU_VM_* flags to read and write. */
int gpf_amdgpu_buffer_alloc(struct gpf_amdgpu_buffer *buffer, amdgpu_device_handle device,
			    uint64_t size, uint32_t domain, uint64_t access);
int gpf_amdgpu_buffer_import(struct gpf_amdgpu_buffer *buffer, amdgpu_device_handle device,
			     int dma_buf);
void gpf_amdgpu_buffer_free(struct gpf_amdgpu_buffer *buffer);

struct gpf_amdgpu {
	struct gpf_device device;
	struct gpuprintf_amdgpu public;
	amdgpu_device_handle handle;
	struct gpf_amdgpu_buffer ring;
	struct gpf_amdgpu_buffer writer;
	uint64_t clock_scale;
	int attach_error;
};

static inline struct gpf_amdgpu *gpf_amdgpu_of(const struct gpuprintf_amdgpu *ring)
{
	return (struct gpf_amdgpu *)((char *)ring - offsetof(struct gpf_amdgpu, public));
}

/*
 * Has the GPU's command processor write a record of @text to a new ring, and
 * looks for it there. Returns 0, GPF_AMDGPU_NO_QUEUE if the ring could only be
 * mapped, or a negative errno with @step saying what could not be done.
 */
#define GPF_AMDGPU_NO_QUEUE 1
int gpf_amdgpu_check(amdgpu_device_handle device, const char *text, const char **step);

#endif
