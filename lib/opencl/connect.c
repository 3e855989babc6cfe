// SPDX-License-Identifier: MIT
/*
 * Tells a twin on NVIDIA's driver where its state is. That address differs from run to run, and in
 * the source it would defeat the driver's cache. So a kernel of the twin's own stores it.
 */
#include "opencl/program.h"

/* In the application's queue, so that nothing waits for work that it would not wait for natively. */
static cl_int enqueue_connect(const struct gpf_cl_twin *twin, cl_command_queue queue,
			      cl_event *event)
{
	const size_t one = 1;
	cl_int error;
	cl_kernel kernel = CL(clCreateKernel, twin->program, "gpf_connect", &error);

	if (!kernel)
		return error;
	error = CL(clSetKernelArg, kernel, 0, sizeof(cl_ulong), &twin->target->device.state);
	if (!error)
		error = CL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &one, &one, 0, NULL,
			   event);
	/* The queue may run out of order. */
	if (!error)
		error = CL(clEnqueueBarrierWithWaitList, queue, 1, event, NULL);
	CL(clReleaseKernel, kernel);
	return error;
}

cl_int gpf_cl_connect(struct gpf_cl_twin *twin, cl_command_queue queue)
{
	cl_event event, first = NULL;
	cl_int error;

	if (twin->target->arch != GPF_CL_ARCH_PTX || gpf_acquire(&twin->connected))
		return CL_SUCCESS;
	event = gpf_acquire(&twin->connecting);
	if (event && gpf_cl_poll(NULL, &(struct gpf_marker){ .event = event }) == GPF_ENDED) {
		gpf_release(&twin->connected, true);
		return CL_SUCCESS;
	}
	/* The first may be held up in another queue. To store the address again does no harm. */
	event = NULL;
	error = enqueue_connect(twin, queue, &event);
	if (event && !__atomic_compare_exchange_n(&twin->connecting, &first, event, false,
						  __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		CL(clReleaseEvent, event);
	return error;
}

void gpf_cl_disconnect(struct gpf_cl_twin *twin)
{
	if (twin->connecting)
		CL(clReleaseEvent, twin->connecting);
	twin->connecting = NULL;
	twin->connected = false;
}
