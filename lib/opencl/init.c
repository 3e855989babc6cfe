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
#include "opencl/layer.h"
#include "opencl/stub/stub.h"

#define LAYER "libgpuprintf-opencl.so"

typedef int32_t (*get_platforms_fn)(uint32_t room, void *platforms, uint32_t *count);

/* ocl-icd 2.2.14 has its own name for the first. The last is for loaders without layers. */
static const char *const variables[] = { "OPENCL_LAYERS", "OCL_ICD_LAYERS", "OCL_ICD_FILENAMES" };

/* Returns the path of this installation's stub, which is now open and ours; or NULL. */
static char *invite_stub(void)
{
	__typeof__(&gpf_opencl_invite) invite;
	void *stub;
	Dl_info self;
	char *path;

	if (!dladdr(LAYER, &self) ||
	    asprintf(&path, "%.*sgpuprintf/" LAYER,
		     (int)(basename(self.dli_fname) - self.dli_fname), self.dli_fname) < 0)
		return NULL;
	stub = dlopen(path, RTLD_NOW);
	invite = stub ? dlsym(stub, "gpf_opencl_invite") : NULL;
	if (!invite) {
		free(path);
		return NULL;
	}
	invite(gpf_opencl_layer());
	return path;
}

/* Adds @stub to the list in @variable. Returns what it held, for restore(). */
static char *add_stub(const char *variable, const char *stub)
{
	const char *others = getenv(variable);
	char *before = others ? strdup(others) : NULL, *list;

	if (asprintf(&list, "%s%s%s", before ?: "", before && *before ? ":" : "", stub) >= 0) {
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
static void start_loader(get_platforms_fn get_platforms, const char *stub, uint32_t *count)
{
	size_t changed = stub ? GPF_ARRAY_SIZE(variables) : 0;
	char *before[GPF_ARRAY_SIZE(variables)];

	for (size_t i = 0; i < changed; i++)
		before[i] = add_stub(variables[i], stub);
	get_platforms(0, NULL, count);
	for (size_t i = 0; i < changed; i++)
		restore(variables[i], before[i]);
}

/* For a loader that had started already, or that reads none of the variables. */
static void hook_listed(get_platforms_fn get_platforms, uint32_t count)
{
	gpf_scoped cl_platform_id *platforms = calloc(count, sizeof(cl_platform_id));

	if (platforms && !get_platforms(count, (void *)platforms, NULL))
		gpf_cl_hook_platforms((void *)get_platforms, platforms, count);
}

int gpuprintf_opencl_init(void)
{
	gpf_scoped char *stub = NULL;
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
	gpf_cl_invite();
	stub = invite_stub();
	start_loader(get_platforms, stub, &count);
	if (!count) {
		gpf_warn("no OpenCL: no driver is installed");
		return -1;
	}
	if (!gpf_cl_has_entered())
		hook_listed(get_platforms, count);
	if (gpf_cl_has_entered())
		return 0;
	gpf_warn("no OpenCL driver lets gpuprintf in. Install one for OpenCL 1.2 or later");
	return -1;
}
