// SPDX-License-Identifier: MIT
/*
 * How the hooks get between the application and the drivers.
 *
 * A loader that knows layers asks for them. The one in NVIDIA's CUDA toolkit does
 * not, and hides the system's. But it opens what OCL_ICD_FILENAMES names as a
 * driver; so the layer is named there too, offers no platform, and writes its
 * hooks into the real drivers' dispatch tables.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <link.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/copies.h"
#include "core/settings.h"
#include "opencl/stub/stub.h"
#include "opencl/target.h"

#define MAX_DRIVERS 16u
/* A driver's table ends where its version of OpenCL does. This is OpenCL 2.1's last that we use. */
#define ENTRIES (offsetof(cl_icd_dispatch, clCreateProgramWithIL) / sizeof(void *) + 1)

static const cl_icd_dispatch *next_layer;
static unsigned int ndrivers;
static struct driver {
	cl_icd_dispatch *table;
	cl_icd_dispatch original;
} drivers[MAX_DRIVERS];

const cl_icd_dispatch *gpf_cl_below(const void *object)
{
	const cl_icd_dispatch *table;

	if (next_layer)
		return next_layer;
	table = object ? *(const cl_icd_dispatch *const *)object : drivers[0].table;
	for (unsigned int i = 0; i < ndrivers; i++)
		if (drivers[i].table == table)
			return &drivers[i].original;
	return table;
}

/* Calls that are NULL here pass through. */
static const cl_icd_dispatch *hooks(void)
{
	static cl_icd_dispatch table;

	gpf_note_capture();
	gpf_cl_clock_start();
	gpf_cl_hook_contexts(&table);
	gpf_cl_hook_programs(&table);
	gpf_cl_hook_binaries(&table);
	gpf_cl_hook_kernels(&table);
	gpf_cl_hook_waits(&table);
	return &table;
}

/* Replaces the functions that both tables have. */
static void overlay(cl_icd_dispatch *table, const cl_icd_dispatch *with)
{
	void *const *from = (void *const *)with;
	void **to = (void **)table;

	for (size_t i = 0; i < ENTRIES; i++)
		if (to[i] && from[i])
			to[i] = from[i];
}

static void hook_platform(cl_platform_id platform)
{
	cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
	uintptr_t skew = (uintptr_t)table % (uintptr_t)getpagesize();
	char version[256] = "";

	if (gpf_cl_below(platform) != table || ndrivers == MAX_DRIVERS)
		return;
	table->clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof(version), version, NULL);
	if (strverscmp(version, "OpenCL 2.1") < 0 ||
	    mprotect((char *)table - skew, skew + ENTRIES * sizeof(void *), PROT_READ | PROT_WRITE))
		return;
	drivers[ndrivers].table = table;
	memcpy(&drivers[ndrivers++].original, table, ENTRIES * sizeof(void *));
	overlay(table, hooks());
}

/* Leaves the library open if it is a driver. */
static void hook_driver(const char *name)
{
	void *library = *name ? dlopen(name, RTLD_LAZY) : NULL;
	void *(*find)(const char *) =
		library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
	clIcdGetPlatformIDsKHR_fn get_platforms = NULL;
	cl_platform_id platforms[MAX_DRIVERS];
	cl_uint count = 0;
	Dl_info owner;

	/* A loader has that function too, and this call comes from inside one. */
	if (find && dladdr(find, &owner) && !strstr(basename(owner.dli_fname), "libOpenCL"))
		get_platforms = find("clIcdGetPlatformIDsKHR");
	if (get_platforms && !get_platforms(MAX_DRIVERS, platforms, &count)) {
		for (cl_uint i = 0; i < count && i < MAX_DRIVERS; i++)
			hook_platform(platforms[i]);
	} else if (library) {
		dlclose(library);
	}
}

/* Those before ours in OCL_ICD_FILENAMES, which the loader cuts to pieces as it reads it. */
static void hook_open_drivers(void)
{
	for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
		hook_driver(object->l_name);
}

/* Those that the loader will open next. */
static void hook_installed_drivers(void)
{
	const char *folder = secure_getenv("OCL_ICD_VENDORS");
	char text[PATH_MAX];
	glob_t found;

	snprintf(text, sizeof(text), "%s/*.icd", folder ? folder : "/etc/OpenCL/vendors");
	if (glob(text, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		gpf_read_text(AT_FDCWD, found.gl_pathv[i], text, sizeof(text));
		text[strcspn(text, "\r\n")] = 0;
		hook_driver(text);
	}
	globfree(&found);
}

/* The first thing that a loader asks of a driver. */
static void *get_extension(const char *name)
{
	static bool asked;

	(void)name;
	if (!asked && !next_layer) {
		asked = true;
		hook_open_drivers();
		hook_installed_drivers();
	}
	return NULL;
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

static cl_int init(cl_uint entries, const cl_icd_dispatch *below, cl_uint *entries_ret,
		   const cl_icd_dispatch **table_ret)
{
	if (next_layer || entries < ENTRIES)
		return CL_INVALID_VALUE;
	/* This loader has also opened us as a driver, so undo the hooks from that. */
	for (unsigned int i = 0; i < ndrivers; i++)
		overlay(drivers[i].table, &drivers[i].original);
	next_layer = below;
	*entries_ret = sizeof(cl_icd_dispatch) / sizeof(void *);
	*table_ret = hooks();
	return CL_SUCCESS;
}

const struct gpf_cl_layer *gpf_opencl_layer(void)
{
	static const struct gpf_cl_layer layer = { get_extension, get_info, init };

	return gpf_owner ? gpf_owner->opencl_layer() : &layer;
}
