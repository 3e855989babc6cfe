// SPDX-License-Identifier: MIT
/* OpenCL for selftests/device, on PoCL, whose kernels can reach any of the host's memory. */
#include <err.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "device/backend.h"

static const char *source = "kernel void items(ulong address)"
			    "{"
			    "	volatile global int *job = (volatile global int *)address;"
			    "	for (int item = job[0]; item < job[1]; item++)"
			    "		printf(\"item %d\\n\", item);"
			    "	for (job[3] = 1; !job[4];) continue;"
			    "	for (int item = job[1]; item < job[2]; item++)"
			    "		printf(\"item %d\\n\", item);"
			    "}";

static cl_context context;
static cl_command_queue queues[QUEUES];
static cl_kernel kernel;

void backend_launch(int queue, struct job *job)
{
	const size_t one = 1;

	if (clSetKernelArg(kernel, 0, sizeof(cl_ulong), &job) ||
	    clEnqueueNDRangeKernel(queues[queue], kernel, 1, NULL, &one, &one, 0, NULL, NULL) ||
	    clFlush(queues[queue]))
		errx(1, "cannot launch");
}

void backend_open(void)
{
	cl_platform_id platform;
	cl_device_id device;
	cl_program program;

	if (clGetPlatformIDs(1, &platform, NULL) ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
		errx(1, "no device");
	context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	for (int i = 0; i < QUEUES; i++)
		queues[i] = clCreateCommandQueue(context, device, 0, NULL);
	program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	if (clBuildProgram(program, 1, &device, "", NULL, NULL))
		errx(1, "cannot build");
	kernel = clCreateKernel(program, "items", NULL);
	clReleaseProgram(program);
}

void backend_wait(int queue)
{
	if (clFinish(queues[queue]))
		errx(1, "cannot wait");
}

void backend_close(void)
{
	for (int i = 0; i < QUEUES; i++) {
		backend_wait(i);
		clReleaseCommandQueue(queues[i]);
	}
	clReleaseKernel(kernel);
	clReleaseContext(context);
}
