// SPDX-License-Identifier: MIT
/* Hooks each way for an application to learn that a kernel has ended, and delivers its lines. */
#include <stdlib.h>

#include "opencl/target.h"

typedef void (*event_fn)(cl_event event, cl_int status, void *data);

struct callback {
	event_fn function;
	void *data;
};

#define UNWRAP(...) __VA_ARGS__

/* A command that waits if @blocking. @rest are its parameters between that and the wait list. */
#define BLOCKING_COMMAND(name, rest, arguments)                                             \
	static cl_int hook_##name(cl_command_queue queue, cl_mem memory, cl_bool blocking,  \
				  UNWRAP rest, cl_uint nwaits, const cl_event *waits,       \
				  cl_event *event)                                          \
	{                                                                                   \
		return synced(blocking, CL(name, queue, memory, blocking, UNWRAP arguments, \
					   nwaits, waits, event));                          \
	}

#define BUFFER_COMMAND(name, pointer) \
	BLOCKING_COMMAND(name, (size_t offset, size_t size, pointer host), (offset, size, host))
#define IMAGE_COMMAND(name, pointer)                                                            \
	BLOCKING_COMMAND(name,                                                                  \
			 (const size_t *origin, const size_t *region, size_t row, size_t slice, \
			  pointer host),                                                        \
			 (origin, region, row, slice, host))
#define RECT_COMMAND(name, pointer)                                                              \
	BLOCKING_COMMAND(name,                                                                   \
			 (const size_t *origin, const size_t *host_origin, const size_t *region, \
			  size_t row, size_t slice, size_t host_row, size_t host_slice,          \
			  pointer host),                                                         \
			 (origin, host_origin, region, row, slice, host_row, host_slice, host))

/* A wait that fails may be for a kernel that crashed, whose lines matter most. */
static cl_int synced(bool waited, cl_int result)
{
	if (waited)
		gpf_cl_sync();
	return result;
}

BUFFER_COMMAND(clEnqueueReadBuffer, void *)
BUFFER_COMMAND(clEnqueueWriteBuffer, const void *)
IMAGE_COMMAND(clEnqueueReadImage, void *)
IMAGE_COMMAND(clEnqueueWriteImage, const void *)
RECT_COMMAND(clEnqueueReadBufferRect, void *)
RECT_COMMAND(clEnqueueWriteBufferRect, const void *)

static void *map_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, cl_map_flags flags,
			size_t offset, size_t size, cl_uint nwaits, const cl_event *waits,
			cl_event *event, cl_int *error)
{
	void *host = CL(clEnqueueMapBuffer, queue, memory, blocking, flags, offset, size, nwaits,
			waits, event, error);

	synced(blocking, CL_SUCCESS);
	return host;
}

static void *map_image(cl_command_queue queue, cl_mem memory, cl_bool blocking, cl_map_flags flags,
		       const size_t *origin, const size_t *region, size_t *row, size_t *slice,
		       cl_uint nwaits, const cl_event *waits, cl_event *event, cl_int *error)
{
	void *host = CL(clEnqueueMapImage, queue, memory, blocking, flags, origin, region, row,
			slice, nwaits, waits, event, error);

	synced(blocking, CL_SUCCESS);
	return host;
}

static cl_int svm_copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
		       size_t size, cl_uint nwaits, const cl_event *waits, cl_event *event)
{
	return synced(blocking, CL(clEnqueueSVMMemcpy, queue, blocking, to, from, size, nwaits,
				   waits, event));
}

static cl_int svm_map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *memory,
		      size_t size, cl_uint nwaits, const cl_event *waits, cl_event *event)
{
	return synced(blocking, CL(clEnqueueSVMMap, queue, blocking, flags, memory, size, nwaits,
				   waits, event));
}

static cl_int finish(cl_command_queue queue)
{
	return synced(true, CL(clFinish, queue));
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
	return synced(
		true,
		gpf_cl_below(count && events ? events[0] : NULL)->clWaitForEvents(count, events));
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t size, void *value,
			     size_t *size_ret)
{
	cl_int error = CL(clGetEventInfo, event, name, size, value, size_ret);

	return synced(!error && value && name == CL_EVENT_COMMAND_EXECUTION_STATUS &&
			      *(cl_int *)value <= CL_COMPLETE,
		      error);
}

static void call_back(cl_event event, cl_int status, void *data)
{
	struct callback callback = *(struct callback *)data;
	bool outer = gpf_in_callback;

	free(data);
	gpf_in_callback = true;
	gpf_cl_sync();
	callback.function(event, status, callback.data);
	gpf_in_callback = outer;
}

static cl_int set_event_callback(cl_event event, cl_int status, event_fn function, void *data)
{
	struct callback *callback =
		function && status == CL_COMPLETE ? malloc(sizeof(*callback)) : NULL;
	cl_int error;

	if (!callback)
		return CL(clSetEventCallback, event, status, function, data);
	*callback = (struct callback){ function, data };
	error = CL(clSetEventCallback, event, status, call_back, callback);
	if (error)
		free(callback);
	return error;
}

void gpf_cl_hook_waits(cl_icd_dispatch *table)
{
	table->clFinish = finish;
	table->clWaitForEvents = wait_for_events;
	table->clGetEventInfo = get_event_info;
	table->clSetEventCallback = set_event_callback;
	table->clEnqueueReadBuffer = hook_clEnqueueReadBuffer;
	table->clEnqueueWriteBuffer = hook_clEnqueueWriteBuffer;
	table->clEnqueueReadBufferRect = hook_clEnqueueReadBufferRect;
	table->clEnqueueWriteBufferRect = hook_clEnqueueWriteBufferRect;
	table->clEnqueueReadImage = hook_clEnqueueReadImage;
	table->clEnqueueWriteImage = hook_clEnqueueWriteImage;
	table->clEnqueueMapBuffer = map_buffer;
	table->clEnqueueMapImage = map_image;
	table->clEnqueueSVMMemcpy = svm_copy;
	table->clEnqueueSVMMap = svm_map;
}
