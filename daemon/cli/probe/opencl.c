// SPDX-License-Identifier: MIT
/* A kernel with an ordinary printf, on every device of every platform. */
#include <stdio.h>
#include <stdlib.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "cli/probe/probe.h"

#define MOST 64

#define CL(name) ((__typeof__(name) *)gpf_runtime_symbol(#name))
#define CALL(name, ...) check(#name, CL(name)(__VA_ARGS__))

static void check(const char *name, cl_int error)
{
	if (!error)
		return;
	printf("%s: error %d\n", name, error);
	exit(EXIT_FAILURE);
}

static void probe_device(cl_device_id device)
{
	const char *source = "kernel void probe(void) { printf(\"" GPF_PROBE_LINE "\\n\"); }";
	cl_command_queue queue;
	cl_context context;
	cl_program program;
	cl_kernel kernel;
	char name[256];
	size_t one = 1;
	cl_int error;

	CALL(clGetDeviceInfo, device, CL_DEVICE_NAME, sizeof(name), name, NULL);
	printf(GPF_PROBE_DEVICE "%s\n", name);
	context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, &error);
	check("clCreateContext", error);
	queue = CL(clCreateCommandQueue)(context, device, 0, &error);
	check("clCreateCommandQueue", error);
	program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, &error);
	check("clCreateProgramWithSource", error);
	CALL(clBuildProgram, program, 1, &device, "", NULL, NULL);
	kernel = CL(clCreateKernel)(program, "probe", &error);
	check("clCreateKernel", error);
	CALL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
	CALL(clFinish, queue);
}

void gpf_probe_opencl(void)
{
	cl_platform_id platforms[MOST];
	cl_uint nplatforms = 0, found = 0;

	gpf_load_runtime("libOpenCL.so.1");
	CL(clGetPlatformIDs)(MOST, platforms, &nplatforms);
	for (cl_uint p = 0; p < nplatforms && p < MOST; p++) {
		cl_device_id devices[MOST];
		cl_uint count = 0;

		CL(clGetDeviceIDs)(platforms[p], CL_DEVICE_TYPE_ALL, MOST, devices, &count);
		for (cl_uint d = 0; d < count && d < MOST; d++, found++)
			probe_device(devices[d]);
	}
	if (found)
		return;
	puts("no driver has a device");
	exit(GPF_PROBE_ABSENT);
}
