// SPDX-License-Identifier: MIT
/* Checks the runtime and finds its GPUs. It runs no kernel, which takes a compiler for each GPU. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/probe/probe.h"
#include "hip/runtime.h"

#define OLDEST 5
#define NEWEST 9

/* The name without a version comes only with the headers. */
static void load(void)
{
	char name[32];

	for (int version = NEWEST; version >= OLDEST; version--) {
		snprintf(name, sizeof(name), GPF_HIP_LIBRARY ".so.%d", version);
		if (dlopen(name, RTLD_NOW))
			return gpf_load_runtime(name);
	}
	gpf_load_runtime(GPF_HIP_LIBRARY ".so");
}

void gpf_probe_hip(void)
{
	struct gpf_hip_runtime hip;
	int (*count_devices)(int *count);
	char name[128] = "";
	int count = 0;

	load();
#define LOOK_UP(result, name, parameters) *(void **)&hip.name = gpf_runtime_symbol("hip" #name);
	GPF_HIP_FUNCTIONS(LOOK_UP)
	*(void **)&count_devices = gpf_runtime_symbol("hipGetDeviceCount");
	if (count_devices(&count) || !count) {
		puts("the runtime finds no GPU; it needs access to /dev/kfd");
		exit(GPF_PROBE_ABSENT);
	}
	for (int device = 0; device < count; device++) {
		hip.DeviceGetName(name, sizeof(name), device);
		printf(GPF_PROBE_DEVICE "%s\n" GPF_PROBE_USABLE "\n", name);
	}
}
