// SPDX-License-Identifier: MIT
/* The table of a program's HIP calls that lib/hook intercepts, and the calls that install it. */
#include <dlfcn.h>

#include <gpuprintf.h>

#include "core/copies.h"
#include "hip/gpu.h"

static int wait_call(struct gpf_hooked *call)
{
	int error = gpf_hook_forward(call);

	if (error != GPF_HIP_NOT_READY)
		gpf_backend_sync(&gpf_hip_backend, error);
	/* Most faults abort the program instead, and the guardian then delivers. */
	if (error == GPF_HIP_ILLEGAL_ADDRESS || error == GPF_HIP_ASSERT ||
	    error == GPF_HIP_LAUNCH_FAILURE)
		gpf_recorders_dump();
	return error;
}

static int reset_device(struct gpf_hooked *call)
{
	int device = gpf_hip_device_of(NULL);
	uint64_t agent = device < 0 ? 0 : gpf_hip_release(device);

	if (agent)
		gpf_hip_disconnect(agent);
	if (device >= 0) {
		gpf_hip_forget_connections(device);
		gpf_hip_forget_nodes(device);
	}
	return gpf_hook_forward(call);
}

/* gpf_hook.arg says whether the call clears the error. */
static int last_error(struct gpf_hooked *call)
{
	return gpf_hip_own_error(gpf_hook_forward(call), call->hook->arg);
}

/* Which stream a flag asks for depends on HIP's version, so this goes by the function that came. */
static int get_address(struct gpf_hooked *call)
{
	void **function = call->args[1];
	int error = gpf_hook_forward(call);
	Dl_info found;

	if (!error && dladdr(*function, &found) && found.dli_sname && found.dli_saddr == *function)
		*function = gpf_hook_wrap(found.dli_sname, *function, false);
	return error;
}

/* -fgpu-default-stream=per-thread calls the second. */
/* clang-format off */
#define WITH_SPT(name, handle, arg) { name, handle, arg }, { name "_spt", handle, arg }
/* clang-format on */
/* A C++ function of hip_ext.h. Hooks are named without their leading underscores. */
#define MANGLED(name, more) \
	"Z24" name "P18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_" more

static const struct gpf_hook hooks[] = {
	{ "hipGetProcAddress", get_address, 0 },
	WITH_SPT("hipGetDriverEntryPoint", get_address, 0),
	{ "hipGetLastError", last_error, true },
	{ "hipPeekAtLastError", last_error, false },
	WITH_SPT("hipLaunchKernel", gpf_hip_on_launch_stub, 0),
	WITH_SPT("hipLaunchCooperativeKernel", gpf_hip_on_launch_stub, 0),
	{ "hipExtLaunchKernel", gpf_hip_on_launch_stub, 0 },
	{ "hipLaunchKernelExC", gpf_hip_on_launch_configured, true },
	{ "hipDrvLaunchKernelEx", gpf_hip_on_launch_configured, false },
	{ "hipConfigureCall", gpf_hip_on_configure, 0 },
	{ "hipLaunchByPtr", gpf_hip_on_launch_by_pointer, 0 },
	{ "hipModuleLaunchKernel", gpf_hip_on_launch_function, 0 },
	{ "hipModuleLaunchCooperativeKernel", gpf_hip_on_launch_function, 0 },
	{ "hipExtModuleLaunchKernel", gpf_hip_on_launch_function, 0 },
	{ "hipHccModuleLaunchKernel", gpf_hip_on_launch_function, 0 },
	{ MANGLED("hipExtModuleLaunchKernel", "j"), gpf_hip_on_launch_function, 0 },
	{ MANGLED("hipHccModuleLaunchKernel", ""), gpf_hip_on_launch_function, 0 },
	{ "hipExtLaunchMultiKernelMultiDevice", gpf_hip_on_launch_many, true },
	{ "hipLaunchCooperativeKernelMultiDevice", gpf_hip_on_launch_many, true },
	{ "hipModuleLaunchCooperativeKernelMultiDevice", gpf_hip_on_launch_many, false },
	WITH_SPT("hipGraphLaunch", gpf_hip_on_launch_graph, 0),
	{ "hipGraphAddKernelNode", gpf_hip_on_add_node, 0 },
	{ "hipGraphAddNode", gpf_hip_on_add_node, 0 },
	{ "hipGetFuncBySymbol", gpf_hip_on_get_alias, 0 },
	{ "hipModuleLoad", gpf_hip_on_load, true },
	{ "hipModuleLoadData", gpf_hip_on_load, true },
	{ "hipModuleLoadDataEx", gpf_hip_on_load, true },
	{ "hipModuleLoadFatBinary", gpf_hip_on_load, true },
	{ "hipLibraryLoadData", gpf_hip_on_load, false },
	{ "hipLibraryLoadFromFile", gpf_hip_on_load, false },
	{ "hipLibraryEnumerateKernels", gpf_hip_on_load, false },
	{ "hipLibraryGetGlobal", gpf_hip_on_load, false },
	{ "hipLibraryGetKernel", gpf_hip_on_load, false },
	{ "hipLibraryGetKernelCount", gpf_hip_on_load, false },
	{ "hipLibraryGetManaged", gpf_hip_on_load, false },
	{ "hipLibraryGetModule", gpf_hip_on_load, false },
	{ "hipDeviceSynchronize", wait_call, 0 },
	WITH_SPT("hipStreamSynchronize", wait_call, 0),
	WITH_SPT("hipStreamQuery", wait_call, 0),
	{ "hipEventSynchronize", wait_call, 0 },
	{ "hipEventQuery", wait_call, 0 },
	WITH_SPT("hipMemcpy", wait_call, 0),
	WITH_SPT("hipMemcpy2D", wait_call, 0),
	{ "hipMemcpy2DArrayToArray", wait_call, 0 },
	WITH_SPT("hipMemcpy2DFromArray", wait_call, 0),
	WITH_SPT("hipMemcpy2DToArray", wait_call, 0),
	WITH_SPT("hipMemcpy3D", wait_call, 0),
	{ "hipMemcpy3DPeer", wait_call, 0 },
	{ "hipMemcpyAtoA", wait_call, 0 },
	{ "hipMemcpyAtoD", wait_call, 0 },
	{ "hipMemcpyAtoH", wait_call, 0 },
	{ "hipMemcpyDtoA", wait_call, 0 },
	{ "hipMemcpyDtoD", wait_call, 0 },
	{ "hipMemcpyDtoH", wait_call, 0 },
	WITH_SPT("hipMemcpyFromArray", wait_call, 0),
	WITH_SPT("hipMemcpyFromSymbol", wait_call, 0),
	{ "hipMemcpyHtoA", wait_call, 0 },
	{ "hipMemcpyHtoD", wait_call, 0 },
	{ "hipMemcpyParam2D", wait_call, 0 },
	{ "hipMemcpyPeer", wait_call, 0 },
	{ "hipMemcpyToArray", wait_call, 0 },
	WITH_SPT("hipMemcpyToSymbol", wait_call, 0),
	{ "hipMemcpyWithStream", wait_call, 0 },
	{ "hipDrvMemcpy2DUnaligned", wait_call, 0 },
	{ "hipDrvMemcpy3D", wait_call, 0 },
	{ "hipFree", wait_call, 0 },
	{ "hipFreeArray", wait_call, 0 },
	{ "hipFreeHost", wait_call, 0 },
	{ "hipHostFree", wait_call, 0 },
	{ "hipDeviceReset", reset_device, 0 },
};

static struct gpf_hook_set hook_set = { GPF_HIP_LIBRARY, hooks, GPF_ARRAY_SIZE(hooks), NULL };

void gpuprintf_hip_init_version(const void *variable, unsigned int version)
{
	gpf_keep_errno();
	static bool started;
	bool first;

	if (gpf_owner)
		return gpf_owner->hip_init(variable, version);
	if (variable && version != GPF_STATE_VERSION)
		gpf_device_refuse_version();
	else if (variable)
		gpf_hip_add_source(variable);
	first = !__atomic_exchange_n(&started, true, __ATOMIC_RELAXED);
	gpf_hook_install(&hook_set);
	if (first && !variable)
		gpf_hip_catch_up(&hook_set);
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
