/* SPDX-License-Identifier: MIT */
/* What the layer uses of this header, which OpenCL's of before 2021 lack. The system's comes first. */
#ifndef GPF_FALLBACK_CL_LAYER_H
#define GPF_FALLBACK_CL_LAYER_H

#include <CL/cl_icd.h>

#define CL_LAYER_API_VERSION 0x4240
#define CL_LAYER_API_VERSION_100 100

typedef cl_uint cl_layer_info;
typedef cl_uint cl_layer_api_version;

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_ret);
cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *below, cl_uint *entries_ret,
		   const cl_icd_dispatch **table_ret);

#endif
