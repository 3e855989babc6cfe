// SPDX-License-Identifier: MIT
/* The one part of OpenCL that is in libgpuprintf: it has the ICD loader load the layer. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf.h>

#include "core/util.h"

#define LAYER "libgpuprintf-opencl.so"
#define VARIABLE "OPENCL_LAYERS"

typedef int32_t (*get_platforms_fn)(uint32_t room, void *platforms, uint32_t *count);

/* The loader reads its variables at the first call. Children are not meant to inherit ours. */
static void start_loader(get_platforms_fn get_platforms, uint32_t *count)
{
	const char *others = getenv(VARIABLE);
	char *before = others ? strdup(others) : NULL, *layers = NULL;
	Dl_info self;

	if ((!before || !strstr(before, LAYER)) && dladdr(LAYER, &self) &&
	    asprintf(&layers, "%s%s%.*sgpuprintf/" LAYER, before ? before : "",
		     before && *before ? ":" : "", (int)(basename(self.dli_fname) - self.dli_fname),
		     self.dli_fname) >= 0) {
		setenv(VARIABLE, layers, 1);
		free(layers);
	}
	get_platforms(0, NULL, count);
	if (before)
		setenv(VARIABLE, before, 1);
	else
		unsetenv(VARIABLE);
	free(before);
}

int gpuprintf_opencl_init(void)
{
	void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
	get_platforms_fn get_platforms = loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
	uint32_t count = 0;

	if (!get_platforms) {
		gpf_warn("no OpenCL: %s", dlerror());
		return -1;
	}
	start_loader(get_platforms, &count);
	if (!count) {
		gpf_warn("no OpenCL: no driver is installed");
		return -1;
	}
	if (!dlopen(LAYER, RTLD_NOW | RTLD_NOLOAD)) {
		gpf_warn(
			"OpenCL did not load " LAYER
			". Call gpuprintf_opencl_init() before any OpenCL function, and use a loader with layers, such as ocl-icd 2.3");
		return -1;
	}
	return 0;
}
