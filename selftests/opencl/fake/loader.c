// SPDX-License-Identifier: MIT
/*
 * An ICD loader that follows the protocol of Khronos's since May 2026, which no distribution here
 * has yet. It starts each driver before it loads the next, makes the tables for drivers of version
 * 2, enters a layer only by clInitLayerWithProperties(), and takes all that apart when it ends.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hook/hook.h"
#include "icd.h"

#define MOST 8

/* clang-format off */
/* Those that go to the driver of their first argument, and that the tests or the layer call. */
#define BY_OBJECT(X) \
	X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clReleaseContext) \
	X(clCreateCommandQueueWithProperties) \
	X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clGetCommandQueueInfo) \
	X(clCreateBuffer) X(clReleaseMemObject) X(clCreateProgramWithSource) \
	X(clCreateProgramWithBinary) X(clCreateProgramWithIL) X(clRetainProgram) \
	X(clReleaseProgram) X(clBuildProgram) X(clCompileProgram) X(clLinkProgram) \
	X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clCreateKernel) X(clCreateKernelsInProgram) \
	X(clCloneKernel) X(clRetainKernel) X(clReleaseKernel) X(clSetKernelArg) X(clGetKernelInfo) \
	X(clGetKernelArgInfo) X(clGetKernelWorkGroupInfo) X(clGetEventInfo) X(clRetainEvent) \
	X(clReleaseEvent) X(clSetEventCallback) X(clFlush) X(clFinish) X(clEnqueueReadBuffer) \
	X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) X(clEnqueueNDRangeKernel) \
	X(clGetExtensionFunctionAddressForPlatform)
#define BY_LIST(X) X(clCreateContext) X(clWaitForEvents)
/* clang-format on */

typedef void *(*function)(GPF_PARAMETERS);
typedef void *(*find_fn)(const char *name);

static struct vendor {
	struct handle *platform;
	find_fn find;
	void **managed;
} vendors[MOST];
static struct layer {
	void *library;
	void **table;
} layers[MOST];
static unsigned int nvendors, nlayers;

static void *dispatch(const struct handle *handle, size_t entry)
{
	return (handle->own[ENTRY(clGetPlatformIDs)] == ICD2_TAG ? handle->managed :
								   handle->own)[entry];
}

#define TO_DRIVER(name, object)                                                  \
	static void *driver_##name(GPF_PARAMETERS)                               \
	{                                                                        \
		return ((function)dispatch(object, ENTRY(name)))(GPF_ARGUMENTS); \
	}
#define BY_FIRST(name) TO_DRIVER(name, a0)
BY_OBJECT(BY_FIRST)
TO_DRIVER(clCreateContext, *(void **)a2)
TO_DRIVER(clWaitForEvents, *(void **)a1)

#define IN_TABLE(name) [ENTRY(name)] = driver_##name,
static void *main_table[ENTRIES] = { BY_OBJECT(IN_TABLE) BY_LIST(IN_TABLE) };
static void **top = main_table;

#define EXPORT(name)                                                \
	void *export_##name(GPF_PARAMETERS) __asm__(#name);         \
	void *export_##name(GPF_PARAMETERS)                         \
	{                                                           \
		return ((function)top[ENTRY(name)])(GPF_ARGUMENTS); \
	}
BY_OBJECT(EXPORT)
BY_LIST(EXPORT)

static void manage(struct vendor *vendor)
{
	void *(*get)(void *, const char *) = vendor->find("clIcdGetFunctionAddressForPlatformKHR");
	cl_int (*set)(void *, void *) = vendor->find("clIcdSetPlatformDispatchDataKHR");

	vendor->managed = calloc(ENTRIES, sizeof(void *));
#define FILL(name) vendor->managed[ENTRY(name)] = get(vendor->platform, #name);
	BY_OBJECT(FILL)
	BY_LIST(FILL)
	set(vendor->platform, vendor->managed);
}

static void add_driver(const char *name)
{
	void *library = nvendors < MOST ? dlopen(name, RTLD_NOW) : NULL;
	find_fn find = library ? dlsym(library, "clGetExtensionFunctionAddress") : NULL;
	cl_int (*get)(cl_uint, void *, cl_uint *) = find ? find("clIcdGetPlatformIDsKHR") : NULL;
	struct vendor *vendor = &vendors[nvendors];

	if (!get || get(1, (void *)&vendor->platform, NULL)) {
		if (library)
			dlclose(library);
		return;
	}
	vendor->find = find;
	if (vendor->platform->own[ENTRY(clGetPlatformIDs)] == ICD2_TAG)
		manage(vendor);
	nvendors++;
}

static void add_layer(const char *name)
{
	void *library = nlayers < MOST ? dlopen(name, RTLD_NOW) : NULL;
	cl_int (*info)(cl_uint, size_t, void *, size_t *) =
		library ? dlsym(library, "clGetLayerInfo") : NULL;
	cl_int (*init)(cl_uint, void *, cl_uint *, void *, void *) =
		library ? dlsym(library, "clInitLayerWithProperties") : NULL;
	cl_uint version = 0, entries = 0;
	void **hooks, **table;

	if (!info || !init || info(0x4240, sizeof(version), &version, NULL) || version != 100 ||
	    init(ENTRIES, (void *)top, &entries, (void *)&hooks, NULL))
		return;
	table = calloc(ENTRIES, sizeof(void *));
	for (size_t i = 0; i < ENTRIES; i++)
		table[i] = i < entries && hooks[i] ? hooks[i] : top[i];
	layers[nlayers++] = (struct layer){ library, table };
	top = table;
}

static void add_list(const char *variable, void (*add)(const char *name))
{
	char *list = strdup(getenv(variable) ?: "");

	for (char *rest = list; rest && *rest;)
		add(strsep(&rest, ":"));
	free(list);
}

static void add_folder(const char *path, const char *pattern, void (*add)(const char *name))
{
	DIR *folder = opendir(path);
	char text[PATH_MAX];

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		FILE *file;

		snprintf(text, sizeof(text), "%s/%s", path, entry->d_name);
		file = fnmatch(pattern, entry->d_name, 0) ? NULL : fopen(text, "r");
		if (file && fgets(text, sizeof(text), file))
			add(strtok(text, "\n"));
		if (file)
			fclose(file);
	}
	closedir(folder);
}

static void start(void)
{
	add_list("OCL_ICD_FILENAMES", add_driver);
	add_folder(getenv("OCL_ICD_VENDORS") ?: "/etc/OpenCL/vendors", "*.icd", add_driver);
	add_folder(getenv("OPENCL_LAYER_PATH") ?: "/etc/OpenCL/layers", "*.lay", add_layer);
	add_list("OPENCL_LAYERS", add_layer);
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start);
	for (cl_uint i = 0; i < room && i < nvendors; i++)
		platforms[i] = (cl_platform_id)vendors[i].platform;
	if (count)
		*count = nvendors;
	return nvendors ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

void *clGetExtensionFunctionAddress(const char *name)
{
	void *found = NULL;

	for (unsigned int i = 0; !found && i < nvendors; i++)
		found = vendors[i].find(name);
	return found;
}

/* Whatever calls through one of its tables from now on crashes. */
__attribute__((destructor)) static void end(void)
{
	while (nlayers--) {
		cl_int (*deinit)(void) = dlsym(layers[nlayers].library, "clDeinitLayer");

		if (deinit)
			deinit();
		dlclose(layers[nlayers].library);
		explicit_bzero((void *)layers[nlayers].table, sizeof(main_table));
	}
	for (unsigned int i = 0; i < nvendors; i++)
		if (vendors[i].managed)
			explicit_bzero((void *)vendors[i].managed, sizeof(main_table));
	explicit_bzero((void *)main_table, sizeof(main_table));
}
