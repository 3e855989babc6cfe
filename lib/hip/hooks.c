// SPDX-License-Identifier: MIT
/*
 * The hooks that lib/hook runs for a program's HIP calls: launches, graphs, waits, loads and resets.
 * Up to ROCm 6 every call replaces the thread's last error, so none of ours
 * follows one of the program's that failed.
 */
#include <string.h>

#include <gpuprintf.h>

#include "core/copies.h"
#include "hip/gpu.h"
#include "hook/hook.h"

/* How hipLaunchConfig_t and HIP_LAUNCH_CONFIG both start. */
struct launch_config {
	unsigned int sizes[8];
	void *stream;
};

/* -1 if there is none that can print. */
static int device_of(const struct gpf_hip_runtime *hip, void *stream)
{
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

/* The device on which a launch into *@stream runs now, or -1. Spells out a per-thread stream. */
static int destination(const struct gpf_hooked *call, void **stream)
{
	const struct gpf_hip_runtime *hip = gpf_hip_runtime();
	int capturing = 0;

	if (!*stream && (call->per_thread || strstr(call->name, "_spt")))
		*stream = GPF_HIP_STREAM_PER_THREAD;
	if (!hip || hip->StreamIsCapturing(*stream, &capturing))
		return -1;
	if (!capturing)
		return device_of(hip, *stream);
	note_node(device_of(hip, *stream));
	return -1;
}

/* @gpu is NULL if nothing can print. The launch may also print on the set of @others. */
static int launch_on(struct gpf_hooked *call, struct gpf_device *gpu, void *stream, uint64_t others)
{
	/* A handle never comes back while its work runs, since destroying a stream waits for that. */
	uint64_t queue =
		stream == GPF_HIP_STREAM_PER_THREAD ? pthread_self() : (uintptr_t)stream + 1;
	int error;

	if (!gpu)
		return gpf_hook_forward(call);
	gpf_device_begin(gpu, queue);
	for (; others; others &= others - 1) {
		struct gpf_device *other = gpf_hip_gpu(__builtin_ctzll(others));

		if (other)
			gpf_device_share(other);
	}
	error = gpf_hook_forward(call);
	if (error)
		gpf_device_end(gpu);
	else
		gpf_device_mark(gpu, queue, stream);
	if (gpf_backend_blocks(&gpf_hip_backend))
		gpf_backend_sync(&gpf_hip_backend, error);
	return error;
}

static int launch(struct gpf_hooked *call, const void *function, void *stream)
{
	int device = destination(call, &stream);

	return launch_on(call, device < 0 ? NULL : gpf_hip_prepare(device, function), stream, 0);
}

static int launch_graph(struct gpf_hooked *call)
{
	void *stream = call->args[1];
	int device = destination(call, &stream);
	uint64_t others;

	if (device < 0)
		return gpf_hook_forward(call);
	others = gpf_acquire(&have_nodes) & ~(1ull << device);
	for (uint64_t rest = others; rest; rest &= rest - 1)
		if (!gpf_hip_prepare(__builtin_ctzll(rest), NULL))
			others &= ~(rest & -rest);
	return launch_on(call,
			 gpf_hip_prepare(device, NULL) ?:
				 others		       ? gpf_hip_gpu(device) :
							 NULL,
			 stream, others);
}

/* The node belongs to the current device. */
static int add_node(struct gpf_hooked *call)
{
	note_node(device_of(gpf_hip_runtime(), NULL));
	return gpf_hook_forward(call);
}

/* Each of the two dim3 before the stream takes two registers. */
static int launch_stub(struct gpf_hooked *call)
{
	return launch(call, call->args[0], call->args[7]);
}

static int launch_other(struct gpf_hooked *call)
{
	return launch(call, NULL, call->args[call->hook->arg]);
}

static int launch_configured(struct gpf_hooked *call)
{
	const struct launch_config *config = call->args[0];

	return config ? launch(call, NULL, config->stream) : gpf_hook_forward(call);
}

static int load_module(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);
	int device = error ? -1 : device_of(gpf_hip_runtime(), NULL);

	if (device >= 0)
		gpf_hip_add_module(device, *(void **)call->args[0]);
	return error;
}

static int wait_call(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);

	if (error != GPF_HIP_NOT_READY)
		gpf_backend_sync(&gpf_hip_backend, error);
	return error;
}

static int reset_device(struct gpf_hooked *call)
{
	int device = device_of(gpf_hip_runtime(), NULL);

	if (device >= 0) {
		gpf_hip_release(device);
		gpf_hip_disconnect(device);
		__atomic_fetch_and(&have_nodes, ~(1ull << device), __ATOMIC_RELEASE);
	}
	return gpf_hook_forward(call);
}

/* -fgpu-default-stream=per-thread calls the second. */
/* clang-format off */
#define WITH_SPT(name, handle, arg) { name, handle, arg }, { name "_spt", handle, arg }
/* clang-format on */

static const struct gpf_hook hooks[] = {
	{ "hipGetProcAddress", gpf_hook_get_proc_address, 0 },
	WITH_SPT("hipLaunchKernel", launch_stub, 0),
	WITH_SPT("hipLaunchCooperativeKernel", launch_stub, 0),
	{ "hipExtLaunchKernel", launch_stub, 0 },
	{ "hipLaunchKernelExC", launch_configured, 0 },
	{ "hipDrvLaunchKernelEx", launch_configured, 0 },
	{ "hipModuleLaunchKernel", launch_other, 8 },
	{ "hipExtModuleLaunchKernel", launch_other, 8 },
	{ "hipModuleLaunchCooperativeKernel", launch_other, 8 },
	WITH_SPT("hipGraphLaunch", launch_graph, 0),
	{ "hipGraphAddKernelNode", add_node, 0 },
	{ "hipGraphAddNode", add_node, 0 },
	{ "hipModuleLoad", load_module, 0 },
	{ "hipModuleLoadData", load_module, 0 },
	{ "hipModuleLoadDataEx", load_module, 0 },
	{ "hipDeviceSynchronize", wait_call, 0 },
	WITH_SPT("hipStreamSynchronize", wait_call, 0),
	WITH_SPT("hipStreamQuery", wait_call, 0),
	{ "hipEventSynchronize", wait_call, 0 },
	{ "hipEventQuery", wait_call, 0 },
	WITH_SPT("hipMemcpy", wait_call, 0),
	WITH_SPT("hipMemcpy2D", wait_call, 0),
	WITH_SPT("hipMemcpy3D", wait_call, 0),
	WITH_SPT("hipMemcpyFromSymbol", wait_call, 0),
	WITH_SPT("hipMemcpyToSymbol", wait_call, 0),
	{ "hipMemcpyWithStream", wait_call, 0 },
	{ "hipMemcpyDtoH", wait_call, 0 },
	{ "hipMemcpyHtoD", wait_call, 0 },
	{ "hipFree", wait_call, 0 },
	{ "hipDeviceReset", reset_device, 0 },
};

static struct gpf_hook_set hook_set = { GPF_HIP_LIBRARY, hooks, GPF_ARRAY_SIZE(hooks), NULL };

void gpuprintf_hip_init_version(const void *variable, unsigned int version)
{
	gpf_keep_errno();

	if (gpf_owner)
		return gpf_owner->hip_init(variable, version);
	if (variable && version != GPF_STATE_VERSION)
		gpf_device_refuse_version();
	else if (variable)
		gpf_hip_add_source(variable);
	gpf_hook_install(&hook_set);
}

/* Source files that were built with 0.1.0 pass their variable here. */
void gpuprintf_hip_init(const void *variable)
{
	gpuprintf_hip_init_version(variable, 1);
}

void gpuprintf_hip_forget(const void *variable)
{
	if (gpf_owner)
		return gpf_owner->hip_forget(variable);
	gpf_hip_remove_source(variable);
}
