// SPDX-License-Identifier: MIT
/*
 * How the hooks get between the application and the drivers. A loader that opens the stub as a
 * driver has them written into the real drivers' tables. If it then takes the stub as a layer too,
 * they move there.
 */
#include <dlfcn.h>

#include "core/copies.h"
#include "core/settings.h"
#include "opencl/drivers.h"
#include "opencl/stub/stub.h"
#include "opencl/target.h"
#include "takeover/start.h"

/* Older headers lack it. */
#ifndef CL_LAYER_NAME
#define CL_LAYER_NAME 0x4241
#endif

/* Never held across a call to the dynamic linker, as a constructor may be what starts a loader. */
GPF_DEFINE_LOCK(entry_lock)

/* Calls that are NULL here pass through. */
static cl_icd_dispatch hooks;
static const cl_icd_dispatch *next_layer;
static const void *first_loader;
/*
 * A process may have two loaders, as a wheel brings its own. A hook cannot tell which has called
 * it, and one may have hooked the tables below the other's layer. So hooks then call the drivers.
 */
static bool several_loaders;
static bool invited;

const cl_icd_dispatch *gpf_cl_below(const void *object)
{
	const cl_icd_dispatch *next = gpf_acquire(&next_layer);

	if (next && (!object || !gpf_acquire(&several_loaders)))
		return next;
	return gpf_cl_driver_of(object);
}

/* Returns the loader's base. It stays loaded from now on, as the hooks keep tables of its own. */
static const void *keep_loader(const void *address)
{
	Dl_info loader = { 0 };

	if (dladdr(address, &loader) &&
	    !dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
		dlerror();
	return loader.dli_fbase;
}

/* Takes entry_lock. Returns false if this loader has us as a layer already. */
static bool enter(const void *address)
{
	const void *loader = keep_loader(address);

	gpf_takeover_scan();
	gpf_lock_checked(&entry_lock);
	if (!hooks.clBuildProgram) {
		first_loader = loader;
		if (!invited)
			gpf_note_capture();
		gpf_cl_clock_start();
		gpf_cl_hook_contexts(&hooks);
		gpf_cl_hook_programs(&hooks);
		gpf_cl_hook_binaries(&hooks);
		gpf_cl_hook_kernels(&hooks);
		gpf_cl_hook_waits(&hooks);
	}
	if (loader != first_loader)
		gpf_release(&several_loaders, true);
	return !next_layer || several_loaders;
}

static void hook_platform(cl_platform_id platform)
{
	gpf_lock_checked(&entry_lock);
	gpf_cl_driver_hook(platform, &hooks);
	pthread_mutex_unlock(&entry_lock);
}

static void hook_drivers(const void *loader, int folder)
{
	bool needed = enter(loader);

	pthread_mutex_unlock(&entry_lock);
	if (needed)
		gpf_cl_find_platforms(loader, folder, hook_platform);
}

void gpf_cl_hook_platforms(const void *loader, const cl_platform_id *platforms, size_t count)
{
	bool needed = enter(loader);

	for (size_t i = 0; needed && i < count; i++)
		gpf_cl_driver_hook(platforms[i], &hooks);
	pthread_mutex_unlock(&entry_lock);
}

static cl_int get_info(cl_layer_info name, size_t size, void *value, size_t *size_ret)
{
	const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

	if (name == CL_LAYER_API_VERSION)
		return gpf_cl_answer_bytes(&version, sizeof(version), size, value, size_ret);
	if (name == CL_LAYER_NAME)
		return gpf_cl_answer("gpuprintf", size, value, size_ret);
	return CL_INVALID_VALUE;
}

static cl_int init(const void *loader, cl_uint entries, const cl_icd_dispatch *below,
		   cl_uint *entries_ret, const cl_icd_dispatch **table_ret)
{
	bool needed;

	if (entries < GPF_CL_ENTRIES) {
		gpf_cl_not_captured("the ICD loader is older than OpenCL 2.1. Use a newer one");
		return CL_INVALID_VALUE;
	}
	needed = enter(loader);
	if (needed && !several_loaders)
		gpf_cl_drivers_unhook();
	if (!next_layer)
		gpf_release(&next_layer, below);
	pthread_mutex_unlock(&entry_lock);
	*entries_ret = sizeof(hooks) / sizeof(void *);
	*table_ret = &hooks;
	return needed ? CL_SUCCESS : CL_INVALID_VALUE;
}

const struct gpf_cl_layer *gpf_opencl_layer(void)
{
	/* As the loader is kept, it ends its layers only at exit. */
	static const struct gpf_cl_layer layer = { get_info, init, gpf_cl_stop, hook_drivers };

	return gpf_owner ? gpf_owner->opencl_layer() : &layer;
}

void gpf_cl_invite(void)
{
	gpf_lock_checked(&entry_lock);
	invited = true;
	pthread_mutex_unlock(&entry_lock);
}

bool gpf_cl_has_entered(void)
{
	return gpf_acquire(&next_layer) || gpf_cl_drivers_hooked();
}
