// SPDX-License-Identifier: MIT
/*
 * The stub as a driver, which is the one way in that every ICD loader has. It offers no platform.
 * A loader comes to it at any point in its list of drivers, and gives no sign of having finished
 * but that it closes the folder. So that is when the drivers which it has loaded are hooked.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <string.h>

#include "opencl/layer.h"
#include "opencl/stub/private.h"
#include "opencl/stub/stub.h"

/* The loader that this thread is starting, and what close_folder() has replaced in it. */
static __thread const void *starting;
static __thread void *replaced;
static __thread bool is_ocl_icd;

static int close_folder(DIR *folder)
{
	Dl_info loader;

	if (starting) {
		gpf_keep_errno();

		gpf_stub_layer()->hook_drivers(starting, dirfd(folder));
		/* One that is linked into something else shares its imports with that. */
		if (dladdr(starting, &loader) && !gpf_stub_is_loader(loader.dli_fname)) {
			gpf_stub_redirect(starting, "closedir", replaced);
			starting = NULL;
		}
	}
	return closedir(folder);
}

static void watch_loader(const void *loader)
{
	void *before = gpf_stub_redirect(loader, "closedir", close_folder);

	starting = loader;
	is_ocl_icd = false;
	if (before != (void *)close_folder)
		replaced = before;
	if (!before && !getenv("OPENCL_LAYERS"))
		gpf_cl_not_captured(
			"the ICD loader does not let gpuprintf in as a driver. Start the program with gpuprintf run");
}

static cl_int get_platforms(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	(void)room;
	(void)platforms;
	/* There may be no folder to close. ocl-icd has yet to start some that it has loaded. */
	if (starting && !is_ocl_icd && getenv("OCL_ICD_FILENAMES"))
		gpf_stub_layer()->hook_drivers(starting, -1);
	if (count)
		*count = 0;
	return CL_PLATFORM_NOT_FOUND_KHR;
}

void *clGetExtensionFunctionAddress(const char *name)
{
	const void *loader = __builtin_return_address(0);

	gpf_keep_errno();
	if (!strcmp(name, "clIcdGetPlatformIDsKHR")) {
		if (gpf_stub_layer())
			watch_loader(loader);
		return get_platforms;
	}
	/* No other loader asks for this. */
	if (!strcmp(name, "clGetPlatformInfo")) {
		is_ocl_icd = true;
		gpf_stub_keep_driver_list(loader);
	}
	return NULL;
}
