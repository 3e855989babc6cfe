// SPDX-License-Identifier: MIT
/* The one table of back ends, which "gpuprintf run" and "gpuprintf doctor" both walk. */
#include <stddef.h>

#include "cli/run/run.h"

const struct gpf_cli_backend gpf_cli_backends[] = {
	{ "cuda", gpf_add_front, NULL,
	  "nvidia-smi must show the GPU, with free memory, and CUDA 12.0 or later" },
	{ "opencl", gpf_add_layer, NULL,
	  "clinfo must show the device; if only capture fails, install ocl-icd-libopencl1 2.3 or later" },
	{ "hip", NULL, NULL, "rocminfo must show the GPU, and HIP must be 5.2 or later" },
	{ "amdgpu", NULL, "amdgpu", "to send a line from each GPU: gpuprintf doctor --amdgpu" },
	{ 0 },
};

void gpf_add_plugins(const char *command)
{
	for (const struct gpf_cli_backend *backend = gpf_cli_backends; backend->name; backend++)
		if (backend->capture)
			backend->capture(command);
}
