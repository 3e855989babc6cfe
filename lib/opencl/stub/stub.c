// SPDX-License-Identifier: MIT
/*
 * libgpuprintf-opencl.so: the three functions that an ICD loader calls in a layer. The layer
 * itself is in libgpuprintf (see ../loader.c), so that it always matches the core that it uses.
 */
#include "opencl/layer.h"
#include "opencl/stub/stub.h"

/* A program may have loaded a libgpuprintf 0.1.0, which lacks it. */
#pragma weak gpf_opencl_layer

void *clGetExtensionFunctionAddress(const char *name)
{
	return gpf_opencl_layer ? gpf_opencl_layer()->get_extension(name) : NULL;
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_ret)
{
	if (gpf_opencl_layer)
		return gpf_opencl_layer()->get_info(name, size, value, size_ret);
	gpf_warn("the program's libgpuprintf is older than \"gpuprintf run\", so OpenCL kernels "
		 "keep their native printf");
	return CL_INVALID_VALUE;
}

/* A loader calls this only after clGetLayerInfo() has succeeded. */
cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *below, cl_uint *entries_ret,
		   const cl_icd_dispatch **table_ret)
{
	return gpf_opencl_layer()->init(entries, below, entries_ret, table_ret);
}
