// SPDX-License-Identifier: MIT
/* gpuprintf_opencl_init(), which a program calls to have the ICD loader load the layer. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gpuprintf.h>

#include "base/util.h"
#include "core/copies.h"

#define LAYER "libgpuprintf-opencl.so"

typedef int32_t (*get_platforms_fn)(uint32_t room, void *platforms, uint32_t *count);

/* Adds the layer to the list in @variable. Returns what it held, for restore(). */
static char *add_layer(const char *variable)
{
	const char *others = getenv(variable);
	char *before = others ? strdup(others) : NULL, *list;
	Dl_info self;

	if ((!before || !strstr(before, LAYER)) && dladdr(LAYER, &self) &&
	    asprintf(&list, "%s%s%.*sgpuprintf/" LAYER, before ? before : "",
		     before && *before ? ":" : "", (int)(basename(self.dli_fname) - self.dli_fname),
		     self.dli_fname) >= 0) {
		setenv(variable, list, 1);
		free(list);
	}
	return before;
}

static void restore(const char *variable, char *before)
{
	if (before)
		setenv(variable, before, 1);
	else
		unsetenv(variable);
	free(before);
}

/* The loader reads its variables at the first call. Children are not meant to inherit ours. */
static void start_loader(get_platforms_fn get_platforms, uint32_t *count)
{
	char *layers = add_layer("OPENCL_LAYERS");
	char *drivers = add_layer("OCL_ICD_FILENAMES");

	get_platforms(0, NULL, count);
	restore("OCL_ICD_FILENAMES", drivers);
	restore("OPENCL_LAYERS", layers);
}

int gpuprintf_opencl_init(void)
{
	get_platforms_fn get_platforms;
	uint32_t count = 0;
	void *loader;

	if (gpf_owner)
		return gpf_owner->opencl_init();
	loader = dlopen("libOpenCL.so.1", RTLD_NOW);
	get_platforms = loader ? dlsym(loader, "clGetPlatformIDs") : NULL;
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
			". Call gpuprintf_opencl_init() before any OpenCL function, and use a current ICD loader");
		return -1;
	}
	return 0;
}
