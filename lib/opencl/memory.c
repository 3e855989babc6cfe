// SPDX-License-Identifier: MIT
/*
 * The driver's memory behind a relay. Twins hold their state's address, so it is
 * shared virtual memory: the one kind whose address OpenCL promises to keep.
 */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/clock.h"
#include "opencl/relay.h"

/* From NVIDIA's cl_nv_create_buffer. */
#define MEM_LOCATION_HOST_NV 1
typedef cl_mem (*create_buffer_fn)(cl_context context, cl_mem_flags flags, cl_bitfield location,
				   size_t size, void *host, cl_int *error);

#define WATCHDOG_PATIENCE_NS GPF_SECOND
#define PROBE_RUNS 3

static const char probe_source[] = "__kernel void probe(__global ulong *out)"
				   "{ out[0] = (ulong)out; out[1] = gpf_clock(); }";

static cl_int copy(struct gpf_cl_relay *relay, void *to, const void *from, size_t size)
{
	if (!size)
		return CL_SUCCESS;
	return CL(clEnqueueSVMMemcpy, relay->queue, CL_TRUE, to, from, size, 0, NULL, NULL);
}

static uint8_t *device_ring(const struct gpf_cl_relay *relay)
{
	return (uint8_t *)relay->writer + gpf_cl_state_size(relay->target->arch);
}

static void fetch_bytes(struct gpf_cl_relay *relay, uint64_t offset, uint64_t size)
{
	copy(relay, relay->ring + offset, device_ring(relay) + offset, size);
}

/* Fetches the entries of @count slots from the tail on, in the array at @offset. */
static void fetch_slots(struct gpf_cl_relay *relay, uint64_t offset, size_t each, uint64_t count)
{
	uint64_t first = relay->tail & (relay->slots - 1);
	uint64_t before_end = count < relay->slots - first ? count : relay->slots - first;

	fetch_bytes(relay, offset + first * each, before_end * each);
	fetch_bytes(relay, offset, (count - before_end) * each);
}

uint64_t gpf_cl_relay_fetch(struct gpf_cl_relay *relay)
{
	uint64_t head = 0;

	copy(relay, &head, &relay->writer->head, sizeof(head));
	if (head <= relay->tail || head - relay->tail > relay->slots)
		return relay->tail;
	/* Tags first: another queue's kernel may be running, and a tag vouches for the rest. */
	fetch_slots(relay, GPF_TAGS_OFFSET, sizeof(uint64_t), head - relay->tail);
	fetch_slots(relay, GPF_DATA_OFFSET(relay->slots), GPF_SLOT_SIZE, head - relay->tail);
	fetch_bytes(relay, GPF_DROPS_OFFSET, GPF_TAGS_OFFSET - GPF_DROPS_OFFSET);
	return head;
}

void gpf_cl_relay_free_slots(struct gpf_cl_relay *relay)
{
	/* Pairs with the acquire in gpf_poll(). */
	if (relay->buffer)
		gpf_release(&((struct gpf_ring *)relay->ring)->tail, relay->tail);
	else
		copy(relay, &relay->writer->tail, &relay->tail, sizeof(relay->tail));
}

void gpf_cl_relay_set_filter(struct gpf_cl_relay *relay, const struct gpf_filter *filter)
{
	copy(relay, &relay->writer->filter, filter, sizeof(*filter));
}

cl_int gpf_cl_relay_set_name(struct gpf_cl_relay *relay, size_t at, const char *name, size_t size)
{
	return copy(relay, (char *)(relay->writer + 1) + at, name, size);
}

/* The run that took least time tells best when the device read its clock. */
static cl_int run_probe(struct gpf_cl_relay *relay, cl_kernel kernel, struct gpf_writer *writer)
{
	cl_int error = CL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &relay->buffer);
	const volatile uint64_t *out = (uint64_t *)relay->ring;
	uint64_t shortest = UINT64_MAX;
	const size_t one = 1;

	for (int i = 0; !error && i < PROBE_RUNS; i++) {
		uint64_t before = gpf_now(CLOCK_REALTIME), span;

		error = CL(clEnqueueNDRangeKernel, relay->queue, kernel, 1, NULL, &one, &one, 0,
			   NULL, NULL);
		if (!error)
			error = CL(clFinish, relay->queue);
		span = gpf_now(CLOCK_REALTIME) - before;
		if (span < shortest) {
			shortest = span;
			gpf_ring_set_clock(relay->target->ring, 1ull << 32,
					   (int64_t)(before + span / 2 - out[1]));
		}
	}
	writer->ring = out[0];
	/* If the stores did not show, the mapping is only a copy. */
	return error || writer->ring ? error : CL_MAP_FAILURE;
}

/* Asks the device for the buffer's address, and for the time. */
static cl_int probe(struct gpf_cl_relay *relay, struct gpf_writer *writer)
{
	const struct gpf_cl_target *target = relay->target;
	char *source = gpf_cl_twin_source(probe_source, "", 0, target->arch, 0);
	cl_kernel kernel = NULL;
	cl_program program;
	cl_int error;

	program = CL(clCreateProgramWithSource, target->context, 1, (const char **)&source, NULL,
		     &error);
	free(source);
	if (!program)
		return error;
	error = CL(clBuildProgram, program, 1, &target->device, NULL, NULL, NULL);
	if (!error)
		kernel = CL(clCreateKernel, program, "probe", &error);
	if (kernel) {
		error = run_probe(relay, kernel, writer);
		CL(clReleaseKernel, kernel);
	}
	CL(clReleaseProgram, program);
	return error;
}

/* Of NVIDIA's kinds of host memory, only this one shows a kernel's stores as it runs. */
static cl_int open_mapped(struct gpf_cl_relay *relay, struct gpf_writer *writer,
			  cl_platform_id platform)
{
	create_buffer_fn create =
		CL(clGetExtensionFunctionAddressForPlatform, platform, "clCreateBufferNV");
	struct gpf_cl_target *target = relay->target;
	size_t size = GPF_DONE_OFFSET(relay->slots);
	cl_int error = CL_INVALID_OPERATION;
	cl_bool watchdog = CL_FALSE;

	if (create)
		relay->buffer = create(target->context, CL_MEM_READ_WRITE, MEM_LOCATION_HOST_NV,
				       size, NULL, &error);
	if (relay->buffer)
		relay->ring = CL(clEnqueueMapBuffer, relay->queue, relay->buffer, CL_TRUE,
				 CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &error);
	if (!relay->ring)
		return error;
	memset(relay->ring, 0, GPF_DATA_OFFSET(relay->slots));

	/* The relay drops when the real reader is silent, so kernels need not time it. */
	CL(clGetDeviceInfo, target->device, CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, sizeof(watchdog),
	   &watchdog, NULL);
	writer->patience = watchdog ? WATCHDOG_PATIENCE_NS : UINT64_MAX;
	writer->flags |= GPF_WRITER_WATCHDOG;
	if (target->arch == GPF_CL_ARCH_CPU)
		target->counter_scale = gpf_cl_clock_measure(writer);
	return probe(relay, writer);
}

static cl_int open_copied(struct gpf_cl_relay *relay, struct gpf_writer *writer)
{
	relay->ring = calloc(1, GPF_DONE_OFFSET(relay->slots));
	if (!relay->ring)
		return CL_OUT_OF_HOST_MEMORY;
	writer->ring = (uintptr_t)device_ring(relay);
	return copy(relay, device_ring(relay), relay->ring, GPF_DATA_OFFSET(relay->slots));
}

cl_int gpf_cl_relay_open(struct gpf_cl_target *target, cl_platform_id platform)
{
	struct gpf_cl_relay *relay = calloc(1, sizeof(*relay));
	bool mapped = target->memory == GPF_CL_MAPPED;
	size_t size = gpf_cl_state_size(target->arch);
	struct gpf_writer *writer;
	cl_int error;

	if (!relay)
		return CL_OUT_OF_HOST_MEMORY;
	target->relay = relay;
	relay->target = target;
	relay->slots = gpf_ring_map(target->ring)->info.slots;
	relay->queue = CL(clCreateCommandQueue, target->context, target->device, 0, &error);
	if (!relay->queue)
		return error;
	relay->writer = CL(clSVMAlloc, target->context, CL_MEM_READ_WRITE,
			   size + (mapped ? 0 : GPF_DONE_OFFSET(relay->slots)), 0);
	relay->whole = malloc((size_t)GPF_MAX_RECORD_SLOTS(relay->slots) * GPF_SLOT_SIZE);
	writer = calloc(1, size);
	error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
	if (relay->writer && relay->whole && writer) {
		gpf_ring_init_writer(target->ring, writer, 0);
		error = mapped ? open_mapped(relay, writer, platform) : open_copied(relay, writer);
	}
	if (!error)
		error = copy(relay, relay->writer, writer, size);
	free(writer);
	target->svm = relay->writer;
	gpf_release(&target->state, (uintptr_t)relay->writer);
	return error;
}

void gpf_cl_relay_close(struct gpf_cl_relay *relay)
{
	if (!relay)
		return;
	if (!relay->buffer) {
		free(relay->ring);
	} else {
		if (relay->ring)
			CL(clEnqueueUnmapMemObject, relay->queue, relay->buffer, relay->ring, 0,
			   NULL, NULL);
		CL(clFinish, relay->queue);
		CL(clReleaseMemObject, relay->buffer);
	}
	if (relay->writer)
		CL(clSVMFree, relay->target->context, relay->writer);
	if (relay->queue)
		CL(clReleaseCommandQueue, relay->queue);
	free(relay->whole);
	free(relay);
}
