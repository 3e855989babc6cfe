// SPDX-License-Identifier: MIT
/*
 * Tells the device layer of the launches that kernel.c makes. A marker is the launch's own event.
 * With GPF_CL_COPIED its data is a user event, which completes once the records have been relayed.
 */
#include "opencl/target.h"

int gpf_cl_mark(struct gpf_device *device, struct gpf_marker *marker, void *event)
{
	cl_context context = device->context;

	marker->event = event;
	if (((struct gpf_cl_target *)device)->memory == GPF_CL_COPIED)
		marker->data = (uintptr_t)CL(clCreateUserEvent, context, NULL);
	return 0;
}

enum gpf_marker_state gpf_cl_poll(struct gpf_device *device, const struct gpf_marker *marker)
{
	cl_int status = CL_INVALID_EVENT;

	(void)device;
	CL(clGetEventInfo, marker->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
	   &status, NULL);
	return status > CL_COMPLETE ? GPF_RUNNING : status < CL_COMPLETE ? GPF_CRASHED : GPF_ENDED;
}

void gpf_cl_release(struct gpf_marker *marker)
{
	cl_event relayed = (cl_event)marker->data;

	if (relayed) {
		CL(clSetUserEventStatus, relayed, CL_COMPLETE);
		CL(clReleaseEvent, relayed);
	}
	CL(clReleaseEvent, marker->event);
}

/* Kernels that cannot wait for room get the whole ring each, as with native printf. */
static void wait_for_relay(struct gpf_device *device, cl_command_queue queue)
{
	struct gpf_marker *before;
	cl_event relayed = NULL;

	pthread_mutex_lock(&device->lock);
	TAILQ_FOREACH_REVERSE(before, &device->markers, gpf_markers, link)
		if (before->queue == (uintptr_t)queue)
			break;
	if (before && before->data && !CL(clRetainEvent, (cl_event)before->data))
		relayed = (cl_event)before->data;
	pthread_mutex_unlock(&device->lock);
	if (relayed) {
		CL(clEnqueueBarrierWithWaitList, queue, 1, &relayed, NULL);
		CL(clReleaseEvent, relayed);
	}
}

bool gpf_cl_launch_begin(struct gpf_cl_target *target, cl_command_queue queue,
			 struct gpf_cl_launch *launch)
{
	cl_command_queue_properties properties = 0;
	struct gpf_device *device = &target->device;

	if (gpf_cl_forked() || gpf_acquire(&device->stopped))
		return false;
	CL(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof(properties), &properties,
	   NULL);
	launch->queue = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE ? 0 : (uintptr_t)queue;
	if (launch->queue && target->memory == GPF_CL_COPIED)
		wait_for_relay(device, queue);
	if (gpf_device_begin(device, launch->queue) && target->arch == GPF_CL_ARCH_CPU)
		launch->number = 1 + __atomic_fetch_add(&target->launches, 1, __ATOMIC_RELAXED) %
					     GPF_CPU_LAUNCH_MASK;
	return true;
}

void gpf_cl_launch_end(struct gpf_cl_target *target, const struct gpf_cl_launch *launch)
{
	if (launch->event)
		gpf_device_mark(&target->device, launch->queue, launch->event);
	else
		gpf_device_end(&target->device);
}
