// SPDX-License-Identifier: MIT
/*
 * A kernel that prints: each work-item counts the steps of a Collatz sequence.
 *
 *	cc hello.c $(pkg-config --cflags --libs gpuprintf OpenCL) -o hello
 *	./hello [WORK_ITEMS]
 */
#include <stdio.h>
#include <stdlib.h>

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

#include <gpuprintf.h>

/* The first line gives the calls a file name. */
static const char *source =
	"#line 1 \"hello.cl\"\n"
	"kernel void collatz(void)\n"
	"{\n"
	"	uint id = get_global_id(0), steps = 0;\n"
	"\n"
	"	for (ulong n = id + 1; n != 1; steps++)\n"
	"		n = n % 2 ? 3 * n + 1 : n / 2;\n"
	"	gpuprintf(\"hello from work-item %u: %u steps\\n\", id, steps);\n"
	"}\n";

static void check(cl_int error, const char *what)
{
	if (error) {
		fprintf(stderr, "hello: %s: OpenCL error %d\n", what, error);
		exit(1);
	}
}

/* A GPU if there is one. */
static cl_device_id find_device(void)
{
	cl_platform_id platforms[16];
	cl_device_id device;
	cl_uint count;

	check(clGetPlatformIDs(16, platforms, &count), "finding a platform");
	for (cl_uint i = 0; i < count && i < 16; i++)
		if (!clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL))
			return device;
	check(clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL),
	      "finding a device");
	return device;
}

int main(int argc, char **argv)
{
	char *end = "";
	long wanted = argc > 1 ? strtol(argv[1], &end, 10) : 8;
	size_t items = (size_t)wanted;
	cl_command_queue queue;
	cl_device_id device;
	cl_context context;
	cl_program program;
	cl_kernel kernel;
	cl_int error;

	if (argc > 2 || *end || wanted < 1) {
		fprintf(stderr, "usage: hello [WORK_ITEMS]\n");
		return 2;
	}
	/* The only set-up. It comes before any OpenCL call. */
	if (gpuprintf_opencl_init())
		return 1;

	device = find_device();
	context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	check(error, "making a context");
	queue = clCreateCommandQueueWithProperties(context, device, NULL, &error);
	check(error, "making a queue");
	program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
	check(error, "making the program");
	check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "building");
	kernel = clCreateKernel(program, "collatz", &error);
	check(error, "making the kernel");

	check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL),
	      "launching");
	check(clFinish(queue), "running");

	clReleaseKernel(kernel);
	clReleaseProgram(program);
	clReleaseCommandQueue(queue);
	clReleaseContext(context);
	return 0;
}
