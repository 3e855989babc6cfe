/* SPDX-License-Identifier: MIT */
/* What the stub and libgpuprintf ask of each other. Their versions may differ, so this is fixed. */
#ifndef GPF_OPENCL_STUB_STUB_H
#define GPF_OPENCL_STUB_STUB_H

#include <stddef.h>
#include <stdint.h>

/* How the file names of ICD loaders start, also of those that a wheel has renamed. */
#define GPF_CL_LOADER_PREFIX "libOpenCL"

struct _cl_icd_dispatch;

/* In each of these, @loader is an address within the ICD loader that has called the stub. */
struct gpf_cl_layer {
	/* clGetLayerInfo(), clInitLayer() and clDeinitLayer() */
	int (*get_info)(uint32_t name, size_t size, void *value, size_t *size_ret);
	int (*init)(const void *loader, uint32_t entries, const struct _cl_icd_dispatch *below,
		    uint32_t *entries_ret, const struct _cl_icd_dispatch **table_ret);
	void (*deinit)(void);
	/* Hooks the loaded drivers that the open @folder lists; with -1, all that are loaded. */
	void (*hook_drivers)(const void *loader, int folder);
};

/* In libgpuprintf: the layer of the copy that owns the process. */
const struct gpf_cl_layer *gpf_opencl_layer(void);
/* In the stub: the program has asked for @layer, so it is used whatever the environment says. */
void gpf_opencl_invite(const struct gpf_cl_layer *layer);

#endif
