// SPDX-License-Identifier: MIT
/*
 * libgpuprintf-opencl.so, which an ICD loader opens as a layer or as a driver (see driver.c). The
 * layer itself is in libgpuprintf (see ../loader.c), so that it always matches the core that it
 * uses. That is loaded only into a program that may be captured.
 */
#include "base/door.h"
#include "base/library.h"
#include "opencl/layer.h"
#include "opencl/stub/private.h"
#include "opencl/stub/stub.h"

/* Older headers lack these. */
cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *below,
				 cl_uint *entries_ret, const cl_icd_dispatch **table_ret,
				 const cl_ulong *properties);
cl_int clDeinitLayer(void);

static const struct gpf_cl_layer *chosen;

void gpf_opencl_invite(const struct gpf_cl_layer *layer)
{
	gpf_release(&chosen, layer);
}

const struct gpf_cl_layer *gpf_stub_layer(void)
{
	__typeof__(&gpf_opencl_layer) get_layer;
	void *library;
	Dl_info self;

	gpf_keep_errno();
	if (gpf_acquire(&chosen) || !gpf_may_capture() || !dladdr(&chosen, &self))
		return gpf_acquire(&chosen);
	library = gpf_open_library(self.dli_fname);
	get_layer = library ? dlsym(library, "gpf_opencl_layer") : NULL;
	/* 0.1.0 lacks it. */
	if (library && !get_layer)
		gpf_cl_not_captured("the program's libgpuprintf is older than %s. Upgrade it",
				    self.dli_fname);
	dlerror();
	if (get_layer)
		gpf_release(&chosen, get_layer());
	return gpf_acquire(&chosen);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_ret)
{
	const struct gpf_cl_layer *layer = gpf_stub_layer();

	return layer ? layer->get_info(name, size, value, size_ret) : CL_INVALID_VALUE;
}

static cl_int init(const void *loader, cl_uint entries, const cl_icd_dispatch *below,
		   cl_uint *entries_ret, const cl_icd_dispatch **table_ret)
{
	const struct gpf_cl_layer *layer = gpf_stub_layer();

	return layer ? layer->init(loader, entries, below, entries_ret, table_ret) :
		       CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *below, cl_uint *entries_ret,
		   const cl_icd_dispatch **table_ret)
{
	return init(__builtin_return_address(0), entries, below, entries_ret, table_ret);
}

/* No property is defined yet. */
cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *below,
				 cl_uint *entries_ret, const cl_icd_dispatch **table_ret,
				 const cl_ulong *properties)
{
	(void)properties;
	return init(__builtin_return_address(0), entries, below, entries_ret, table_ret);
}

cl_int clDeinitLayer(void)
{
	const struct gpf_cl_layer *layer = gpf_acquire(&chosen);

	if (layer)
		layer->deinit();
	return CL_SUCCESS;
}
