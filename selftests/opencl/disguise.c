// SPDX-License-Identifier: MIT
/*
 * A layer for below ours, which makes PoCL look like another driver. $DISGUISE is:
 *
 *	mapped	it has NVIDIA's buffers in host memory
 *	copied	it is unknown, so its memory is taken to be out of the host's reach
 *	bare	the same, with no shared virtual memory
 *	telling	it names each build, compile and link on stderr
 *	picky	it refuses its first launch
 *	spirv	it takes SPIR-V, and makes an empty program of it
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

static const cl_icd_dispatch *below;

static bool is(const char *name)
{
	const char *disguise = getenv("DISGUISE");

	return disguise && !strcmp(disguise, name);
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t size,
				void *value, size_t *size_ret)
{
	cl_int error = below->clGetPlatformInfo(platform, name, size, value, size_ret);

	if (!error && value && name == CL_PLATFORM_NAME && (is("copied") || is("bare")))
		((char *)value)[strlen(value) - 1] = '?';
	return error;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
			      size_t *size_ret)
{
	static const char extension[] = "cl_nv_create_buffer ";
	cl_int error = below->clGetDeviceInfo(device, name, size, value, size_ret);

	if (!error && value && name == CL_DEVICE_EXTENSIONS && is("mapped"))
		memcpy(value, extension, sizeof(extension) - 1);
	if (!error && value && name == CL_DEVICE_SVM_CAPABILITIES && is("bare"))
		memset(value, 0, size);
	return error;
}

static cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield location,
			       size_t size, void *host, cl_int *error)
{
	return below->clCreateBuffer(context, flags | CL_MEM_ALLOC_HOST_PTR, size, host, error);
}

static void *get_function(cl_platform_id platform, const char *name)
{
	if (!strcmp(name, "clCreateBufferNV"))
		return create_buffer_nv;
	return below->clGetExtensionFunctionAddressForPlatform(platform, name);
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
			    const size_t *offset, const size_t *global, const size_t *local,
			    cl_uint nwaits, const cl_event *waits, cl_event *event)
{
	static int launches;

	if (is("picky") && !launches++)
		return CL_OUT_OF_RESOURCES;
	return below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
					     nwaits, waits, event);
}

static cl_program create_with_il(cl_context context, const void *il, size_t size, cl_int *error)
{
	const char *empty = ";";

	if (is("spirv"))
		return below->clCreateProgramWithSource(context, 1, &empty, NULL, error);
	return below->clCreateProgramWithIL(context, il, size, error);
}

static void tell(const char *step)
{
	if (is("telling"))
		fprintf(stderr, "%s\n", step);
}

static cl_int build(cl_program program, cl_uint ndevices, const cl_device_id *devices,
		    const char *options, void (*notify)(cl_program, void *), void *data)
{
	tell("build");
	return below->clBuildProgram(program, ndevices, devices, options, notify, data);
}

static cl_int compile(cl_program program, cl_uint ndevices, const cl_device_id *devices,
		      const char *options, cl_uint nheaders, const cl_program *headers,
		      const char **names, void (*notify)(cl_program, void *), void *data)
{
	tell("compile");
	return below->clCompileProgram(program, ndevices, devices, options, nheaders, headers,
				       names, notify, data);
}

static cl_program link_parts(cl_context context, cl_uint ndevices, const cl_device_id *devices,
			     const char *options, cl_uint nparts, const cl_program *parts,
			     void (*notify)(cl_program, void *), void *data, cl_int *error)
{
	tell("link");
	return below->clLinkProgram(context, ndevices, devices, options, nparts, parts, notify,
				    data, error);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_ret)
{
	if (name != CL_LAYER_API_VERSION || !value)
		return CL_INVALID_VALUE;
	*(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
	return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *next, cl_uint *entries_ret,
		   const cl_icd_dispatch **table_ret)
{
	static const cl_icd_dispatch table = {
		.clGetPlatformInfo = get_platform_info,
		.clGetDeviceInfo = get_device_info,
		.clGetExtensionFunctionAddressForPlatform = get_function,
		.clEnqueueNDRangeKernel = enqueue_range,
		.clCreateProgramWithIL = create_with_il,
		.clBuildProgram = build,
		.clCompileProgram = compile,
		.clLinkProgram = link_parts,
	};

	below = next;
	*entries_ret = sizeof(table) / sizeof(void *);
	*table_ret = &table;
	return CL_SUCCESS;
}
