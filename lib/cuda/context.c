// SPDX-License-Identifier: MIT
/* Makes a device of each context that kernels print in, and closes it when a hook destroys that. */
#include <stdlib.h>

#include "cuda/markers.h"

/* Beside a capture mode: the context on top is still the program's. */
#define NOT_PUSHED 0x100

int gpf_cuda_enter(const struct gpf_cuda_driver *cu, void *handle)
{
	int mode = CU_STREAM_CAPTURE_MODE_RELAXED;

	cu->ThreadExchangeStreamCaptureMode(&mode);
	return cu->CtxPushCurrent_v2(handle) ? mode | NOT_PUSHED : mode;
}

void gpf_cuda_leave(const struct gpf_cuda_driver *cu, int mode)
{
	void *handle;

	if (!(mode & NOT_PUSHED))
		cu->CtxPopCurrent_v2(&handle);
	mode &= ~NOT_PUSHED;
	cu->ThreadExchangeStreamCaptureMode(&mode);
}

void *gpf_cuda_context_of(const struct gpf_cuda_driver *cu, void *stream)
{
	void *handle, *green;

	/* A green context shares its primary's modules, and so must share its ring. */
	if (cu->StreamGetCtx_v2 ? cu->StreamGetCtx_v2(stream, &handle, &green) :
				  cu->StreamGetCtx(stream, &handle))
		return NULL;
	return handle;
}

static bool is_primary(const struct gpf_cuda_context *context)
{
	const struct gpf_cuda_driver *cu = context->cu;
	unsigned int flags;
	void *primary;
	int active;

	/* Retaining one that is not active would create it. */
	if (cu->DevicePrimaryCtxGetState(context->gpu, &flags, &active) || !active ||
	    cu->DevicePrimaryCtxRetain(&primary, context->gpu))
		return false;
	cu->DevicePrimaryCtxRelease_v2(context->gpu);
	return primary == context->device.context;
}

static struct gpf_cuda_context *new_context(const struct gpf_cuda_driver *cu, void *handle)
{
	struct gpf_cuda_context *context = calloc(1, sizeof(*context));

	if (!context)
		return NULL;
	context->device.context = handle;
	context->cu = cu;
	pthread_mutex_init(&context->setup_lock, NULL);
	cu->CtxGetDevice(&context->gpu);
	context->primary = is_primary(context);
	gpf_device_add(&gpf_cuda_backend, &context->device);
	return context;
}

static void open_context(struct gpf_cuda_context *context)
{
	char name[128] = "";
	int error;

	context->opened = true;
	context->cu->DeviceGetName(name, sizeof(name), context->gpu);
	error = gpf_device_open(&context->device, GPF_API_CUDA, context->gpu, name);
	if (!error)
		gpf_cuda_clock_start(context);
	else if (error != GPF_NO_RING)
		gpf_warn("cannot set up %s, so its kernels cannot print: %s", name,
			 gpf_cuda_error(error));
}

static struct gpf_cuda_context *find(void *handle)
{
	return (struct gpf_cuda_context *)gpf_device_find(&gpf_cuda_backend, handle, 0);
}

struct gpf_cuda_context *gpf_cuda_context_get(const struct gpf_cuda_driver *cu, void *handle,
					      bool prints)
{
	struct gpf_cuda_context *context = find(handle);
	int mode;

	/* CUDA cannot be used in the child of a process that has used it. */
	if ((context && !prints) || gpf_cuda_backend.forked)
		return context;
	mode = gpf_cuda_enter(cu, handle);
	gpf_backend_lock(&gpf_cuda_backend);
	context = find(handle) ?: new_context(cu, handle);
	if (context && prints && !context->opened)
		open_context(context);
	gpf_backend_unlock(&gpf_cuda_backend);
	gpf_cuda_leave(cu, mode);
	return context;
}

/* The first context from @device on that is @handle, or else is primary on @gpu; or NULL. */
static struct gpf_cuda_context *next_match(struct gpf_device *device, const void *handle, int gpu)
{
	for (; device; device = device->next) {
		struct gpf_cuda_context *context = (struct gpf_cuda_context *)device;

		if (handle ? device->context == handle :
			     context->primary && (gpu < 0 || context->gpu == gpu))
			return context;
	}
	return NULL;
}

int gpf_cuda_destroy(void *handle, int gpu, const struct gpf_hooked *call)
{
	struct gpf_cuda_context *context;
	int error;

	gpf_cuda_last_check();
	gpf_backend_lock(&gpf_cuda_backend);
	for (context = next_match(gpf_cuda_backend.devices, handle, gpu); context;
	     context = next_match(context->device.next, handle, gpu)) {
		gpf_device_settle(&context->device);
		context->was_stopped = context->device.stopped;
		gpf_device_stop(&context->device, true);
		gpf_cuda_settle_context(context);
	}
	error = gpf_hook_forward(call);
	gpf_cuda_forget_strays();
	for (context = next_match(gpf_cuda_backend.devices, handle, gpu); context;
	     context = next_match(context->device.next, handle, gpu)) {
		unsigned int flags;
		int active = 0;

		/* Releasing a primary context destroys it only if that was the last reference. */
		if (!handle && !error)
			context->cu->DevicePrimaryCtxGetState(context->gpu, &flags, &active);
		if (error || active) {
			gpf_device_stop(&context->device, context->was_stopped);
		} else {
			gpf_release(&context->device.context, NULL);
			gpf_device_close(&context->device);
		}
	}
	gpf_backend_unlock(&gpf_cuda_backend);
	if (!error)
		gpf_cuda_primer_forget(handle, gpu);
	return error;
}
