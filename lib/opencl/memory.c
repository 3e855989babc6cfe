// SPDX-License-Identifier: MIT
/*
 * A target's memory, as operations for the device layer. Twins hold their state's address, so on
 * a GPU it is shared virtual memory: the one kind whose address OpenCL promises to keep.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "opencl/target.h"

/*
 * Only a steady address lets a twin be cached. This one, for a direct target, lies below where
 * executables load, and suits the sanitizers too.
 */
#define DIRECT_STATE_HINT ((void *)(uintptr_t)0x550067700000)

/* From NVIDIA's cl_nv_create_buffer. */
#define MEM_LOCATION_HOST_NV 1
typedef cl_mem (*create_buffer_fn)(cl_context context, cl_mem_flags flags, cl_bitfield location,
				   size_t size, void *host, cl_int *error);

#define PROBE_RUNS 3

static const char probe_source[] = "__kernel void probe(__global ulong *out)"
				   "{ out[0] = (ulong)out; out[1] = gpf_clock(); }";

int gpf_cl_copy(struct gpf_device *device, uint64_t to, const void *from, size_t size)
{
	cl_command_queue queue = ((struct gpf_cl_target *)device)->queue;

	if (queue)
		return CL(clEnqueueSVMMemcpy, queue, CL_TRUE, (void *)to, from, size, 0, NULL,
			  NULL);
	memcpy((void *)to, from, size);
	return CL_SUCCESS;
}

int gpf_cl_fetch(struct gpf_device *device, void *to, uint64_t from, size_t size)
{
	return gpf_cl_copy(device, (uintptr_t)to, (void *)from, size);
}

/* The run that took least time tells best when the device read its clock. */
static cl_int run_probe(struct gpf_cl_target *target, struct gpf_producer *ring, cl_kernel kernel)
{
	cl_int error = CL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &target->buffer);
	const volatile uint64_t *out = target->mapping;
	uint64_t shortest = UINT64_MAX;
	const size_t one = 1;

	for (int i = 0; !error && i < PROBE_RUNS; i++) {
		uint64_t before = gpf_now(CLOCK_REALTIME), span;

		error = CL(clEnqueueNDRangeKernel, target->queue, kernel, 1, NULL, &one, &one, 0,
			   NULL, NULL);
		if (!error)
			error = CL(clFinish, target->queue);
		span = gpf_now(CLOCK_REALTIME) - before;
		if (span < shortest) {
			shortest = span;
			gpf_device_set_clock(ring, GPF_CLOCK_IN_NS, out[1], before + span / 2);
		}
	}
	return error;
}

/* Has the device store the buffer's address, and the time, at the buffer's start. */
static cl_int probe(struct gpf_cl_target *target, struct gpf_producer *ring, cl_device_id device)
{
	gpf_scoped char *source = gpf_cl_twin_source(probe_source, "", 0, target->arch, 0);
	cl_kernel kernel = NULL;
	cl_program program;
	cl_int error;

	program = CL(clCreateProgramWithSource, target->device.context, 1, (const char **)&source,
		     NULL, &error);
	if (!program)
		return error;
	error = CL(clBuildProgram, program, 1, &device, NULL, NULL, NULL);
	if (!error)
		kernel = CL(clCreateKernel, program, "probe", &error);
	if (kernel) {
		error = run_probe(target, ring, kernel);
		CL(clReleaseKernel, kernel);
	}
	CL(clReleaseProgram, program);
	return error;
}

/* Of NVIDIA's kinds of host memory, only this one shows a kernel's stores as it runs. */
static cl_int map_ring(struct gpf_cl_target *target, struct gpf_producer *ring,
		       struct gpf_writer *writer)
{
	cl_device_id device = (cl_device_id)target->device.unit;
	size_t size = GPF_DONE_OFFSET(writer->slots);
	cl_int error = CL_INVALID_OPERATION;
	cl_platform_id platform = NULL;
	cl_bool watchdog = CL_FALSE;
	create_buffer_fn create;

	CL(clGetDeviceInfo, device, CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, sizeof(watchdog), &watchdog,
	   NULL);
	target->device.watchdog = watchdog;
	CL(clGetDeviceInfo, device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
	create = CL(clGetExtensionFunctionAddressForPlatform, platform, "clCreateBufferNV");
	if (create)
		target->buffer = create(target->device.context, CL_MEM_READ_WRITE,
					MEM_LOCATION_HOST_NV, size, NULL, &error);
	if (target->buffer)
		target->mapping = CL(clEnqueueMapBuffer, target->queue, target->buffer, CL_TRUE,
				     CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &error);
	if (!target->mapping)
		return error;
	*(volatile uint64_t *)target->mapping = 0;
	error = probe(target, ring, device);
	writer->ring = *(volatile uint64_t *)target->mapping;
	/* If the store did not show, the mapping is only a copy. */
	return error || writer->ring ? error : CL_MAP_FAILURE;
}

int gpf_cl_allocate(struct gpf_device *device, struct gpf_producer *ring, struct gpf_writer *writer)
{
	struct gpf_cl_target *target = (struct gpf_cl_target *)device;
	size_t size = sizeof(*writer) + device->state_extra;
	bool mapped = target->memory == GPF_CL_MAPPED;
	cl_int error;

	if (target->arch == GPF_CL_ARCH_CPU) {
		target->counter_scale = gpf_cl_clock_measure();
		gpf_device_set_tick(writer, target->counter_scale);
	}
	if (target->memory == GPF_CL_DIRECT) {
		writer->ring = (uintptr_t)gpf_ring_map(ring);
		device->state = (uintptr_t)mmap(DIRECT_STATE_HINT, size, PROT_READ | PROT_WRITE,
						MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		return (void *)device->state == MAP_FAILED ? CL_OUT_OF_HOST_MEMORY : CL_SUCCESS;
	}
	target->queue =
		CL(clCreateCommandQueue, device->context, (cl_device_id)device->unit, 0, &error);
	if (!target->queue)
		return error;
	target->svm = CL(clSVMAlloc, device->context, CL_MEM_READ_WRITE,
			 size + (mapped ? 0 : GPF_DONE_OFFSET(writer->slots)), 0);
	if (!target->svm)
		return CL_MEM_OBJECT_ALLOCATION_FAILURE;
	device->state = (uintptr_t)target->svm;
	writer->ring = device->state + size;
	if (mapped && (error = map_ring(target, ring, writer)))
		return error;
	return gpf_device_relay(device, ring, writer, target->mapping) ? 0 : CL_OUT_OF_HOST_MEMORY;
}

void gpf_cl_free_memory(struct gpf_cl_target *target)
{
	if (target->mapping) {
		CL(clEnqueueUnmapMemObject, target->queue, target->buffer, target->mapping, 0, NULL,
		   NULL);
		CL(clFinish, target->queue);
	}
	if (target->buffer)
		CL(clReleaseMemObject, target->buffer);
	if (target->svm)
		CL(clSVMFree, target->device.context, target->svm);
	if (target->queue)
		CL(clReleaseCommandQueue, target->queue);
}
