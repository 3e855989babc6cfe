// SPDX-License-Identifier: MIT
/* Buffers in a GPU's address space. */
#include <errno.h>
#include <unistd.h>

#include <amdgpu_drm.h>

#include "amdgpu/private.h"

static int map_for_gpu(struct gpf_amdgpu_buffer *buffer, uint64_t access)
{
	uint64_t address;
	int err;

	err = amdgpu_va_range_alloc(buffer->device, amdgpu_gpu_va_range_general, buffer->size,
				    (uint64_t)getpagesize(), 0, &address, &buffer->range, 0);
	if (err)
		return err;
	/* amdgpu_bo_va_op() ignores its flags, and maps everything executable and cached. */
	err = amdgpu_bo_va_op_raw(buffer->device, buffer->bo, 0, buffer->size, address,
				  AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE | access,
				  AMDGPU_VA_OP_MAP);
	if (!err)
		buffer->address = address;
	return err;
}

int gpf_amdgpu_buffer_alloc(struct gpf_amdgpu_buffer *buffer, amdgpu_device_handle device,
			    uint64_t size, uint32_t domain, uint64_t access)
{
	uint64_t page = (uint64_t)getpagesize();
	struct amdgpu_bo_alloc_request request = {
		.alloc_size = (size + page - 1) & ~(page - 1),
		.phys_alignment = page,
		.preferred_heap = domain,
		.flags = AMDGPU_GEM_CREATE_CPU_ACCESS_REQUIRED,
	};
	int err;

	*buffer = (struct gpf_amdgpu_buffer){ .device = device, .size = request.alloc_size };
	err = amdgpu_bo_alloc(device, &request, &buffer->bo);
	if (!err)
		err = amdgpu_bo_cpu_map(buffer->bo, &buffer->cpu);
	if (!err)
		err = map_for_gpu(buffer, access);
	if (err)
		gpf_amdgpu_buffer_free(buffer);
	return err;
}

int gpf_amdgpu_buffer_import(struct gpf_amdgpu_buffer *buffer, amdgpu_device_handle device,
			     int dma_buf)
{
	struct amdgpu_bo_import_result imported;
	int err;

	err = amdgpu_bo_import(device, amdgpu_bo_handle_type_dma_buf_fd, (uint32_t)dma_buf,
			       &imported);
	/* Alone among libdrm_amdgpu's calls, this one passes on the ioctl's -1. */
	if (err)
		return err == -1 ? -errno : err;

	*buffer = (struct gpf_amdgpu_buffer){
		.device = device,
		.bo = imported.buf_handle,
		.size = imported.alloc_size,
	};
	/* Uncached, or a record could sit in the GPU's cache while its kernel hangs. */
	err = map_for_gpu(buffer, AMDGPU_VM_MTYPE_UC);
	if (err)
		gpf_amdgpu_buffer_free(buffer);
	return err;
}

void gpf_amdgpu_buffer_free(struct gpf_amdgpu_buffer *buffer)
{
	if (buffer->address)
		amdgpu_bo_va_op_raw(buffer->device, buffer->bo, 0, buffer->size, buffer->address, 0,
				    AMDGPU_VA_OP_UNMAP);
	if (buffer->range)
		amdgpu_va_range_free(buffer->range);
	if (buffer->cpu)
		amdgpu_bo_cpu_unmap(buffer->bo);
	if (buffer->bo)
		amdgpu_bo_free(buffer->bo);
	*buffer = (struct gpf_amdgpu_buffer){ 0 };
}
