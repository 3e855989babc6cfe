// SPDX-License-Identifier: MIT
/*
 * Programs that have no twin, on a driver whose printing lib/takeover/ has taken over. A GPU's
 * driver prints once the kernel has ended. A CPU's prints as it runs, so there a wait must know
 * whether a line that is unfinished may yet be ended.
 */
#include <sys/queue.h>

#include "core/printed.h"
#include "opencl/drivers.h"
#include "opencl/target.h"
#include "takeover/start.h"

struct launch {
	STAILQ_ENTRY(launch) link;
	cl_event event;
};

GPF_DEFINE_LOCK(launches_lock)

static STAILQ_HEAD(, launch) launches = STAILQ_HEAD_INITIALIZER(launches);
/* The CPU's driver, once it has a program that prints. */
static const cl_icd_dispatch *followed;
/* Its launches that are not yet on the list. */
static unsigned int entering;

bool gpf_cl_leave_to_driver(cl_context context)
{
	const cl_icd_dispatch *driver = gpf_cl_driver_of(context);
	gpf_scoped char *devices = NULL;
	cl_device_type type = 0;

	if (!gpf_is_taken_over((const void *)driver->clGetMemObjectInfo))
		return false;
	devices = CL_QUERY(clGetContextInfo, context, CL_CONTEXT_DEVICES);
	if (devices)
		CL(clGetDeviceInfo, *(cl_device_id *)devices, CL_DEVICE_TYPE, sizeof(type), &type,
		   NULL);
	if (type & CL_DEVICE_TYPE_CPU)
		gpf_release(&followed, driver);
	return true;
}

/* Forgets the oldest launches that have ended. Returns whether any is left. */
static bool prune(void)
{
	struct launch *oldest;

	while ((oldest = STAILQ_FIRST(&launches)) &&
	       gpf_cl_poll(NULL, &(struct gpf_marker){ .event = oldest->event }) != GPF_RUNNING) {
		STAILQ_REMOVE_HEAD(&launches, link);
		CL(clReleaseEvent, oldest->event);
		free(oldest);
	}
	return oldest;
}

bool gpf_cl_native_begin(cl_command_queue queue)
{
	const cl_icd_dispatch *driver = gpf_acquire(&followed);

	if (!driver || !queue ||
	    gpf_cl_driver_of(queue)->clGetMemObjectInfo != driver->clGetMemObjectInfo)
		return false;
	__atomic_fetch_add(&entering, 1, __ATOMIC_ACQ_REL);
	return true;
}

void gpf_cl_native_end(cl_event event, cl_event *event_ret)
{
	struct launch *launch = event ? malloc(sizeof(*launch)) : NULL;

	if (launch) {
		launch->event = event;
		CL(clRetainEvent, event);
		gpf_lock_checked(&launches_lock);
		prune();
		STAILQ_INSERT_TAIL(&launches, launch, link);
		pthread_mutex_unlock(&launches_lock);
	}
	__atomic_fetch_sub(&entering, 1, __ATOMIC_ACQ_REL);
	if (event && event_ret)
		*event_ret = event;
	else if (event)
		CL(clReleaseEvent, event);
}

void gpf_cl_sync_native(void)
{
	bool running = false;

	if (gpf_acquire(&followed)) {
		gpf_lock_checked(&launches_lock);
		running = prune() || gpf_acquire(&entering);
		pthread_mutex_unlock(&launches_lock);
	}
	gpf_printed_drain(GPF_API_OPENCL, running);
}
