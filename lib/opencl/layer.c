// SPDX-License-Identifier: MIT
/* The entry points that the ICD loader looks for, and the tables of handles. */
#include <pthread.h>
#include <search.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/clock.h"
#include "opencl/layer.h"

/* Programs key their caches of binaries on the driver's version. */
#define DRIVER_SUFFIX " gpuprintf " GPF_VERSION

const cl_icd_dispatch *gpf_cl;
static pthread_mutex_t tables_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare(const void *a, const void *b)
{
	uintptr_t x = (uintptr_t)((const struct gpf_cl_object *)a)->handle;
	uintptr_t y = (uintptr_t)((const struct gpf_cl_object *)b)->handle;

	return (x > y) - (x < y);
}

static struct gpf_cl_object *find_locked(void **table, const void *handle)
{
	struct gpf_cl_object key = { .handle = handle };
	struct gpf_cl_object **node = tfind(&key, table, compare);

	return node ? *node : NULL;
}

bool gpf_cl_add(void **table, struct gpf_cl_object *object, const void *handle)
{
	struct gpf_cl_object **node;

	*object = (struct gpf_cl_object){ .handle = handle, .refs = 1 };
	pthread_mutex_lock(&tables_lock);
	node = tsearch(object, table, compare);
	if (node)
		*node = object;
	pthread_mutex_unlock(&tables_lock);
	return node;
}

void *gpf_cl_find(void **table, const void *handle)
{
	struct gpf_cl_object *object;

	pthread_mutex_lock(&tables_lock);
	object = find_locked(table, handle);
	pthread_mutex_unlock(&tables_lock);
	return object;
}

void gpf_cl_hold(void **table, const void *handle)
{
	struct gpf_cl_object *object;

	pthread_mutex_lock(&tables_lock);
	object = find_locked(table, handle);
	if (object)
		object->refs++;
	pthread_mutex_unlock(&tables_lock);
}

void *gpf_cl_put(void **table, const void *handle)
{
	struct gpf_cl_object *object;

	pthread_mutex_lock(&tables_lock);
	object = find_locked(table, handle);
	if (object && !--object->refs)
		tdelete(object, table, compare);
	else
		object = NULL;
	pthread_mutex_unlock(&tables_lock);
	return object;
}

static cl_int answer(const void *data, size_t length, size_t size, void *value, size_t *size_ret)
{
	if (value && size < length)
		return CL_INVALID_VALUE;
	if (value)
		memcpy(value, data, length);
	if (size_ret)
		*size_ret = length;
	return CL_SUCCESS;
}

cl_int gpf_cl_answer(const char *text, size_t size, void *value, size_t *size_ret)
{
	return answer(text, strlen(text) + 1, size, value, size_ret);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
			      size_t *size_ret)
{
	char version[256] = "";

	if (name != CL_DRIVER_VERSION ||
	    gpf_cl->clGetDeviceInfo(device, name, sizeof(version) - sizeof(DRIVER_SUFFIX), version,
				    NULL))
		return gpf_cl->clGetDeviceInfo(device, name, size, value, size_ret);
	memcpy(version + strlen(version), DRIVER_SUFFIX, sizeof(DRIVER_SUFFIX));
	/* A buffer that was large enough must stay so. */
	if (value && size <= strlen(version))
		return gpf_cl->clGetDeviceInfo(device, name, size, value, size_ret);
	return gpf_cl_answer(version, size, value, size_ret);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_ret)
{
	const cl_layer_api_version version = CL_LAYER_API_VERSION_100;

	if (name == CL_LAYER_API_VERSION)
		return answer(&version, sizeof(version), size, value, size_ret);
	if (name == CL_LAYER_NAME)
		return gpf_cl_answer("gpuprintf", size, value, size_ret);
	return CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *below, cl_uint *entries_ret,
		   const cl_icd_dispatch **table_ret)
{
	/* Calls that are NULL here pass through. */
	static cl_icd_dispatch table;

	if (gpf_cl || entries <= offsetof(cl_icd_dispatch, clCloneKernel) / sizeof(void *))
		return CL_INVALID_VALUE;
	gpf_cl = below;
	gpf_cl_clock_start();
	table.clGetDeviceInfo = get_device_info;
	gpf_cl_hook_contexts(&table);
	gpf_cl_hook_programs(&table);
	gpf_cl_hook_binaries(&table);
	gpf_cl_hook_kernels(&table);
	gpf_cl_hook_waits(&table);
	*entries_ret = sizeof(table) / sizeof(void *);
	*table_ret = &table;
	return CL_SUCCESS;
}
