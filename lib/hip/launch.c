// SPDX-License-Identifier: MIT
/*
 * Tells the device layer of the launches that may print, for hooks.c. Up to ROCm 6 every call
 * replaces the thread's last error, so none of ours follows one of the program's that failed.
 */
#include <string.h>

#include "hip/gpu.h"

/* Launches that have been configured, while their arguments launch others. */
#define MAX_NESTING 8

/* One device's part in a call. */
struct launch {
	struct gpf_hip_gpu *gpu; /* NULL if nothing can print */
	void *stream;
};

int gpf_hip_device_of(void *stream)
{
	const struct gpf_hip_runtime *hip = gpf_hip_runtime();
	int device = -1;

	/* Not every runtime tells the default streams' small numbers from pointers here. */
	if (hip && (uintptr_t)stream > (uintptr_t)GPF_HIP_STREAM_PER_THREAD)
		device = hip->GetStreamDeviceId(stream);
	else if (hip)
		hip->GetDevice(&device);
	return device < GPF_HIP_MAX_GPUS ? device : -1;
}

/*
 * A graph is launched on one device, but a node runs on the device for which it was made. Which
 * graph has which is not followed: every launch counts on each device that has had a node.
 */
static uint64_t have_nodes;

static void note_node(int device)
{
	if (device >= 0)
		__atomic_fetch_or(&have_nodes, 1ull << device, __ATOMIC_RELEASE);
}

/* The device on which a launch into *@stream may print now, or -1. Spells out a per-thread stream. */
static int destination(const struct gpf_hooked *call, void **stream)
{
	const struct gpf_hip_runtime *hip = gpf_hip_may_print() ? gpf_hip_runtime() : NULL;
	int capturing = 0;

	if (!hip)
		return -1;
	if (!*stream && strstr(call->name, "_spt"))
		*stream = GPF_HIP_STREAM_PER_THREAD;
	if (hip->StreamIsCapturing(*stream, &capturing))
		return -1;
	if (!capturing)
		return gpf_hip_device_of(*stream);
	note_node(gpf_hip_device_of(*stream));
	return -1;
}

static struct launch prepare(const struct gpf_hooked *call, bool is_stub, const void *function,
			     void *stream)
{
	int device = destination(call, &stream);

	if (device < 0)
		return (struct launch){ NULL, stream };
	return (struct launch){ is_stub ? gpf_hip_prepare_stub(device, function) :
					  gpf_hip_prepare_function(device, function),
				stream };
}

/* A handle never comes back while its work runs, since destroying a stream waits for that. */
static uint64_t queue_of(struct launch launch)
{
	return launch.stream == GPF_HIP_STREAM_PER_THREAD ? pthread_self() :
							    (uintptr_t)launch.stream + 1;
}

static void begin(struct launch launch)
{
	if (launch.gpu) {
		gpf_device_begin(&launch.gpu->device, queue_of(launch));
		gpf_hip_follow_filter(launch.gpu, launch.stream);
	}
}

static void end(struct launch launch, int error)
{
	if (launch.gpu && error)
		gpf_device_end(&launch.gpu->device);
	else if (launch.gpu)
		gpf_device_mark(&launch.gpu->device, queue_of(launch), launch.stream);
}

/* Makes the call for a launch that has begun. */
static int finish(struct gpf_hooked *call, struct launch launch)
{
	int error = gpf_hook_forward(call);

	end(launch, error);
	if (launch.gpu && gpf_backend_blocks(&gpf_hip_backend))
		gpf_backend_sync(&gpf_hip_backend, error);
	return error;
}

static int launch_one(struct gpf_hooked *call, bool is_stub, const void *function, void *stream)
{
	struct launch launch = prepare(call, is_stub, function, stream);

	begin(launch);
	return finish(call, launch);
}

/* Each of the two dim3 before the stream takes two registers. */
int gpf_hip_on_launch_stub(struct gpf_hooked *call)
{
	return launch_one(call, true, call->args[0], call->args[7]);
}

int gpf_hip_on_launch_function(struct gpf_hooked *call)
{
	return launch_one(call, false, call->args[0], call->args[8]);
}

/* gpf_hook.arg says whether it takes a stub. */
int gpf_hip_on_launch_configured(struct gpf_hooked *call)
{
	const struct gpf_hip_config *config = call->args[0];

	return config ? launch_one(call, call->hook->arg, call->args[1], config->stream) :
			gpf_hook_forward(call);
}

/* HIP keeps this stack too, but cannot be asked for its top. */
static __thread void *configured[MAX_NESTING];
static __thread unsigned int nesting;

int gpf_hip_on_configure(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);

	if (!error)
		configured[nesting++ % MAX_NESTING] = call->args[5];
	return error;
}

int gpf_hip_on_launch_by_pointer(struct gpf_hooked *call)
{
	return launch_one(call, true, call->args[0],
			  nesting ? configured[--nesting % MAX_NESTING] : NULL);
}

/* gpf_hook.arg says whether it takes stubs. Unless its flags say not to, it waits for the kernels. */
int gpf_hip_on_launch_many(struct gpf_hooked *call)
{
	const struct gpf_hip_params *params = call->args[0];
	unsigned int count = (unsigned int)(uintptr_t)call->args[1];
	int stream = call->hook->arg ? GPF_HIP_STUB_STREAM_WORD : GPF_HIP_MODULE_STREAM_WORD, error;
	struct launch launches[GPF_HIP_MAX_GPUS];

	if (!params || count > GPF_HIP_MAX_GPUS)
		return gpf_hook_forward(call);
	for (unsigned int i = 0; i < count; i++) {
		launches[i] =
			prepare(call, call->hook->arg, params[i].words[0], params[i].words[stream]);
		begin(launches[i]);
	}
	error = gpf_hook_forward(call);
	gpf_backend_sync(&gpf_hip_backend, error);
	for (unsigned int i = 0; i < count; i++)
		end(launches[i], error);
	return error;
}

int gpf_hip_on_launch_graph(struct gpf_hooked *call)
{
	struct launch launch = { NULL, call->args[1] };
	int device = destination(call, &launch.stream);
	struct gpf_hip_gpu *others[GPF_HIP_MAX_GPUS];
	unsigned int count = 0;

	if (device < 0)
		return gpf_hook_forward(call);
	for (uint64_t rest = gpf_acquire(&have_nodes) & ~(1ull << device); rest; rest &= rest - 1) {
		others[count] = gpf_hip_prepare_stub(__builtin_ctzll(rest), NULL);
		count += others[count] != NULL;
	}
	launch.gpu = gpf_hip_prepare_stub(device, NULL) ?: count ? gpf_hip_gpu(device) : NULL;
	begin(launch);
	while (launch.gpu && count--) {
		gpf_device_share(&others[count]->device);
		gpf_hip_follow_filter(others[count], launch.stream);
	}
	return finish(call, launch);
}

/* The node belongs to the current device. */
int gpf_hip_on_add_node(struct gpf_hooked *call)
{
	note_node(gpf_hip_device_of(NULL));
	return gpf_hook_forward(call);
}

void gpf_hip_forget_nodes(int device)
{
	__atomic_fetch_and(&have_nodes, ~(1ull << device), __ATOMIC_RELEASE);
}
