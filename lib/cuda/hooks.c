// SPDX-License-Identifier: MIT
/*
 * The driver calls that matter: launches, waits, and the ends of modules and
 * contexts. Every CUDA runtime, static or shared, gets them from cuGetProcAddress.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf.h>

#include "cuda/context.h"
#include "hook/hook.h"

/* The parts of CUlaunchConfig, CUDA_KERNEL_NODE_PARAMS and CUgraphNodeParams that matter here. */
struct launch_config {
	unsigned int sizes[7];
	void *stream;
};

struct kernel_node {
	void *function;
	unsigned int sizes[7];
	void *parameters;
	void *extra;
	/* From CUDA 12 on, and only if function is NULL. */
	void *kernel;
	void *context;
};

struct any_node {
	int type; /* 0 for a kernel */
	int reserved[3];
	struct kernel_node kernel;
};

static int forward(void *call)
{
	return gpf_hook_forward(call);
}

static bool is_capturing(const struct gpf_cuda_driver *cu, void *stream)
{
	int capturing = 0;

	return cu->StreamIsCapturing(stream, &capturing) || capturing;
}

/* With CUDA_LAUNCH_BLOCKING=1 a launch is also a wait, and native printf flushes at its end. */
static int after_launch(int error)
{
	static const char *setting;
	const char *blocking = gpf_acquire(&setting);

	if (!blocking) {
		blocking = getenv("CUDA_LAUNCH_BLOCKING");
		blocking = blocking && !strcmp(blocking, "1") ? "1" : "";
		gpf_release(&setting, blocking);
	}
	if (*blocking)
		gpf_cuda_sync(error);
	return error;
}

static void *stream_of(const struct gpf_hooked *call, void *stream)
{
	return !stream && call->per_thread ? CU_STREAM_PER_THREAD : stream;
}

static int launch(struct gpf_hooked *call, void *function, void *stream)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	struct gpf_cuda_context *context = NULL;
	static bool told;
	void *handle;
	int error;

	stream = stream_of(call, stream);
	if (cu && function && (handle = gpf_cuda_context_of(cu, stream)))
		context = gpf_cuda_prepare(handle, function);
	/* A launch that is being captured does not run. */
	if (!context || is_capturing(cu, stream))
		return gpf_hook_forward(call);
	gpf_cuda_take_off(context);
	error = gpf_hook_forward(call);
	gpf_cuda_launched(context, context->handle, stream);
	if (error == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES &&
	    !__atomic_exchange_n(&told, true, __ATOMIC_RELAXED))
		gpf_warn(
			"a launch has failed for want of registers, which printing adds to a kernel. If it fits without, give the kernel __launch_bounds__");
	return after_launch(error);
}

static int launch_kernel(struct gpf_hooked *call)
{
	return launch(call, call->args[0], call->args[8]);
}

static int launch_configured(struct gpf_hooked *call)
{
	const struct launch_config *config = call->args[0];

	return config ? launch(call, call->args[1], config->stream) : gpf_hook_forward(call);
}

/* Its kernels were readied as they were added. */
static int launch_graph(struct gpf_hooked *call)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	void *stream = stream_of(call, call->args[1]);
	void *handle = cu ? gpf_cuda_context_of(cu, stream) : NULL;

	if (!handle || is_capturing(cu, stream))
		return gpf_hook_forward(call);
	return after_launch(gpf_cuda_launch_graph(handle, stream, forward, call));
}

/* Once the driver has taken the node, so that its parameters are known to be sound. */
static void prepare_node(const struct kernel_node *node)
{
	const struct gpf_cuda_driver *cu = gpf_cuda_driver();
	void *handle = node->function ? NULL : node->context;

	if (cu && (handle || (handle = gpf_cuda_context_of(cu, NULL))))
		gpf_cuda_prepare(handle, node->function ? node->function : node->kernel);
}

static int set_kernel_node(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);

	if (!error)
		prepare_node(call->args[call->hook->arg]);
	return error;
}

static int set_node_at(struct gpf_hooked *call, int arg)
{
	const struct any_node *node = call->args[arg];
	int error = gpf_hook_forward(call);

	if (!error && !node->type)
		prepare_node(&node->kernel);
	return error;
}

static int set_any_node(struct gpf_hooked *call)
{
	return set_node_at(call, call->hook->arg);
}

/* The second version has one more argument, so that a count stands where the first has the node. */
static int add_any_node(struct gpf_hooked *call)
{
	return set_node_at(call, (uintptr_t)call->args[4] < 0x10000 ? 5 : 4);
}

static int wait_call(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);

	if (error != CUDA_ERROR_NOT_READY)
		gpf_cuda_sync(error);
	return error;
}

static int unload(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);

	gpf_cuda_forget_code();
	gpf_cuda_sync(false);
	return error;
}

static int destroy_context(struct gpf_hooked *call)
{
	return gpf_cuda_destroy(call->args[0], -1, forward, call);
}

static int release_primary(struct gpf_hooked *call)
{
	return gpf_cuda_destroy(NULL, (int)(intptr_t)call->args[0], forward, call);
}

static int get_proc_address(struct gpf_hooked *call)
{
	bool per_thread = (uintptr_t)call->args[3] & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
	void **function = call->args[1];
	int error = gpf_hook_forward(call);

	if (!error)
		*function = gpf_hook_wrap(call->args[0], *function, per_thread);
	return error;
}

static const struct gpf_hook hooks[] = {
	{ "cuGetProcAddress", get_proc_address, 0 },
	{ "cuLaunchKernel", launch_kernel, 0 },
	{ "cuLaunchCooperativeKernel", launch_kernel, 0 },
	{ "cuLaunchKernelEx", launch_configured, 0 },
	{ "cuGraphLaunch", launch_graph, 0 },
	{ "cuGraphAddKernelNode", set_kernel_node, 4 },
	{ "cuGraphKernelNodeSetParams", set_kernel_node, 1 },
	{ "cuGraphExecKernelNodeSetParams", set_kernel_node, 2 },
	{ "cuGraphAddNode", add_any_node, 0 },
	{ "cuGraphNodeSetParams", set_any_node, 1 },
	{ "cuGraphExecNodeSetParams", set_any_node, 2 },
	{ "cuCtxSynchronize", wait_call, 0 },
	{ "cuStreamSynchronize", wait_call, 0 },
	{ "cuEventSynchronize", wait_call, 0 },
	{ "cuStreamQuery", wait_call, 0 },
	{ "cuEventQuery", wait_call, 0 },
	{ "cuMemcpy", wait_call, 0 },
	{ "cuMemcpyHtoD", wait_call, 0 },
	{ "cuMemcpyDtoH", wait_call, 0 },
	{ "cuMemcpyDtoD", wait_call, 0 },
	{ "cuMemcpyAtoH", wait_call, 0 },
	{ "cuMemcpyHtoA", wait_call, 0 },
	{ "cuMemcpyPeer", wait_call, 0 },
	{ "cuMemcpy2D", wait_call, 0 },
	{ "cuMemcpy2DUnaligned", wait_call, 0 },
	{ "cuMemcpy3D", wait_call, 0 },
	{ "cuMemcpy3DPeer", wait_call, 0 },
	{ "cuModuleUnload", unload, 0 },
	{ "cuLibraryUnload", unload, 0 },
	{ "cuCtxDestroy", destroy_context, 0 },
	{ "cuDevicePrimaryCtxRelease", release_primary, 0 },
	{ "cuDevicePrimaryCtxReset", release_primary, 0 },
};

static struct gpf_hook_set hook_set = { GPF_CUDA_LIBRARY, hooks, GPF_ARRAY_SIZE(hooks), NULL };

/*
 * A runtime that has started, as PyTorch's has by the time that an extension
 * loads, has its entry points already. Learn the addresses that it was given.
 */
static void hook_started_runtimes(const struct gpf_cuda_driver *cu, const void *caller)
{
	int versions[] = { 11000, 12000, 12030, 0 };
	void *function;

	cu->DriverGetVersion(&versions[GPF_ARRAY_SIZE(versions) - 1]);
	for (size_t i = 0; i < GPF_ARRAY_SIZE(hooks) * GPF_ARRAY_SIZE(versions) * 2; i++) {
		const char *name = hooks[i / 2 % GPF_ARRAY_SIZE(hooks)].name;

		if (!cu->GetProcAddress_v2(name, &function, versions[i / 2 / GPF_ARRAY_SIZE(hooks)],
					   1 + i % 2, NULL))
			gpf_hook_wrap(name, function, i % 2);
	}
	/* A static runtime is in the caller's own object, which may be large: only look if need be. */
	if (cu->CtxGetCurrent(&function) == CUDA_ERROR_NOT_INITIALIZED)
		caller = NULL;
	gpf_hook_retrofit("libcudart", caller);
}

void gpuprintf_cuda_init(const void *caller)
{
	static void *last_object;
	const struct gpf_cuda_driver *cu;
	Dl_info object = { 0 };
	gpf_keep_errno();

	gpf_hook_install(&hook_set);
	/* Each file of an object calls in turn. Another object may have brought a runtime along. */
	if (caller && dladdr(caller, &object) &&
	    __atomic_exchange_n(&last_object, object.dli_fbase, __ATOMIC_RELAXED) ==
		    object.dli_fbase)
		return;
	cu = gpf_cuda_driver();
	if (cu)
		hook_started_runtimes(cu, caller);
}
