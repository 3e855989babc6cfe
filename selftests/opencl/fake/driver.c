// SPDX-License-Identifier: MIT
/*
 * A driver with one device, which runs nothing. It says on stderr when it is loaded and started.
 * Tests copy it, and its file's name is its platform's. If that has "icd2" in it, the driver is of
 * that version; with "old", it is for OpenCL 1.2, and its table ends where that version's does.
 * With "oldest", it is for OpenCL 1.1.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "icd.h"

static const char *own_name;
static struct handle platform, device;

static cl_int answer(const char *text, size_t size, void *value, size_t *size_ret)
{
	if (!text || (value && size <= strlen(text)))
		return CL_INVALID_VALUE;
	if (value)
		memcpy(value, text, strlen(text) + 1);
	if (size_ret)
		*size_ret = strlen(text) + 1;
	return CL_SUCCESS;
}

static const char *version(void)
{
	if (strstr(own_name, "oldest"))
		return "OpenCL 1.1 fake";
	return strstr(own_name, "old") ? "OpenCL 1.2 fake" : "OpenCL 3.0 fake";
}

static cl_int get_info(void *object, cl_uint name, size_t size, void *value, size_t *size_ret)
{
	const char *text = own_name;

	if (name == CL_PLATFORM_VERSION)
		text = version();
	else if (name == CL_PLATFORM_EXTENSIONS)
		text = "cl_khr_icd";
	else if (name == CL_PLATFORM_ICD_SUFFIX_KHR)
		text = "FAKE";
	return answer(text, size, value, size_ret);
}

static cl_int give(void *handle, cl_uint room, void **handles, cl_uint *count)
{
	if (room && handles)
		*handles = handle;
	if (count)
		*count = 1;
	return CL_SUCCESS;
}

static cl_int get_devices(void *object, cl_device_type type, cl_uint room, void **devices,
			  cl_uint *count)
{
	return type & CL_DEVICE_TYPE_CPU ? give(&device, room, devices, count) :
					   CL_DEVICE_NOT_FOUND;
}

static void *get_function(void *object, const char *name)
{
	if (!strcmp(name, "clGetPlatformInfo") || !strcmp(name, "clGetDeviceInfo"))
		return get_info;
	return !strcmp(name, "clGetDeviceIDs") ? get_devices : NULL;
}

/* No memory follows it. */
static void **make_table(size_t entries)
{
	size_t page = (size_t)getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void **table = (void **)(pages + page) - entries;

	mprotect(pages, page, PROT_READ | PROT_WRITE);
	table[ENTRY(clGetPlatformInfo)] = table[ENTRY(clGetDeviceInfo)] = get_info;
	table[ENTRY(clGetDeviceIDs)] = get_devices;
	if (strstr(own_name, "icd2"))
		table[ENTRY(clGetPlatformIDs)] = table[ENTRY(clUnloadCompiler)] = ICD2_TAG;
	mprotect(pages, page, PROT_READ);
	return table;
}

static cl_int get_platforms(cl_uint room, void **platforms, cl_uint *count)
{
	if (!platform.own) {
		dprintf(STDERR_FILENO, "%s started\n", own_name);
		platform.own = device.own = make_table(
			strstr(own_name, "old") ? ENTRY(clCreateFromGLTexture) + 1 : ENTRIES);
	}
	return give(&platform, room, platforms, count);
}

static cl_int set_managed(void *object, void **table)
{
	platform.managed = device.managed = table;
	return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name)
{
	if (!strcmp(name, "clIcdGetPlatformIDsKHR"))
		return get_platforms;
	if (!strcmp(name, "clIcdGetFunctionAddressForPlatformKHR"))
		return get_function;
	if (!strcmp(name, "clIcdSetPlatformDispatchDataKHR"))
		return set_managed;
	return !strcmp(name, "clExtensionFAKE") ? (void *)give : get_function(NULL, name);
}

__attribute__((constructor)) static void announce(void)
{
	Dl_info self;

	dladdr(&own_name, &self);
	own_name = basename(self.dli_fname);
	dprintf(STDERR_FILENO, "%s loaded\n", own_name);
}
