/* SPDX-License-Identifier: MIT */
/* What stub.c asks of libgpuprintf. The two may be of different versions, so this never changes. */
#ifndef GPF_OPENCL_STUB_STUB_H
#define GPF_OPENCL_STUB_STUB_H

#include <stddef.h>
#include <stdint.h>

struct _cl_icd_dispatch;

/* clGetExtensionFunctionAddress(), clGetLayerInfo() and clInitLayer() */
struct gpf_cl_layer {
	void *(*get_extension)(const char *name);
	int (*get_info)(uint32_t name, size_t size, void *value, size_t *size_ret);
	int (*init)(uint32_t entries, const struct _cl_icd_dispatch *below, uint32_t *entries_ret,
		    const struct _cl_icd_dispatch **table_ret);
};

/* The layer of the copy of libgpuprintf that owns the process. */
const struct gpf_cl_layer *gpf_opencl_layer(void);

#endif
