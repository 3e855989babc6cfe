// SPDX-License-Identifier: MIT
/* The one table of back ends, which the commands run, env, enable and doctor all walk. */
#include <stddef.h>

#include "base/door.h"
#include "cli/enable/enable.h"
#include "cli/run/run.h"

const struct gpf_cli_backend gpf_cli_backends[] = {
	{
		.name = "cuda",
		.capture = gpf_add_front,
		.variables = { "LD_LIBRARY_PATH" },
		.open_door = gpf_open_cuda_door,
		.close_door = gpf_close_cuda_door,
		.explain = gpf_explain_cuda_door,
		.advice = "nvidia-smi must show the GPU, with free memory, and CUDA 12.0 or later",
	},
	{
		.name = "opencl",
		.capture = gpf_add_layer,
		.variables = { "OPENCL_LAYERS", "OCL_ICD_LAYERS", "OCL_ICD_FILENAMES" },
		.open_door = gpf_open_opencl_door,
		.explain = gpf_explain_opencl_door,
		.advice =
			"clinfo must show the device; if only capture fails, install ocl-icd-libopencl1 2.3 or later",
	},
	{
		.name = "hip",
		.capture = gpf_add_rocr_tool,
		.variables = { GPF_ROCR_TOOLS, GPF_ROCR_REPORT },
		.open_door = gpf_open_rocr_door,
		.explain = gpf_explain_rocr_door,
		.advice = "rocminfo must show the GPU, and HIP must be 5.2 or later",
	},
	{
		.name = "intel",
		.capture = gpf_add_intel_fronts,
		.variables = { "LD_LIBRARY_PATH" },
		.open_door = gpf_open_intel_door,
		.close_door = gpf_close_intel_door,
		.explain = gpf_explain_intel_door,
		.advice = "sycl-ls or ze_info must show the GPU under Level Zero",
	},
	{
		.name = "vulkan",
		.capture = gpf_add_vulkan_layer,
		.variables = { GPF_VULKAN_FOLDERS, GPF_VULKAN_ONLY_PATH },
		.open_door = gpf_open_vulkan_door,
		.open_user_door = gpf_open_vulkan_user_door,
		.explain = gpf_explain_vulkan_door,
		.advice =
			"if the device lacks a feature, install a newer driver; else unset VK_LOADER_LAYERS_DISABLE and GPUPRINTF_NO_VULKAN_LAYER, and see that vulkaninfo works",
	},
	{
		.name = "amdgpu",
		.no_door = "it must call libgpuprintf-amdgpu itself",
		.driver = "amdgpu",
		.advice = "to send a line from each GPU: gpuprintf doctor --amdgpu",
	},
	{ 0 },
};

void gpf_add_plugins(const char *command)
{
	gpf_set_variable(GPF_CAPTURE_VARIABLE, "1");
	for (const struct gpf_cli_backend *backend = gpf_cli_backends; backend->name; backend++)
		if (backend->capture)
			backend->capture(command);
}
