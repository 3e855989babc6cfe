// SPDX-License-Identifier: MIT
/* The tables of handles and the answers to queries, which the layer's other files use. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "device/device.h"
#include "opencl/layer.h"

GPF_DEFINE_LOCK(tables_lock)

static int compare(const void *a, const void *b)
{
	const struct gpf_cl_object *x = a, *y = b;

	return gpf_compare((uintptr_t)x->handle, (uintptr_t)y->handle);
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
	gpf_lock_checked(&tables_lock);
	node = tsearch(object, table, compare);
	if (node)
		*node = object;
	pthread_mutex_unlock(&tables_lock);
	return node;
}

void *gpf_cl_find(void **table, const void *handle)
{
	struct gpf_cl_object *object;

	gpf_lock_checked(&tables_lock);
	object = find_locked(table, handle);
	pthread_mutex_unlock(&tables_lock);
	return object;
}

void gpf_cl_hold(void **table, const void *handle)
{
	struct gpf_cl_object *object;

	gpf_lock_checked(&tables_lock);
	object = find_locked(table, handle);
	if (object)
		object->refs++;
	pthread_mutex_unlock(&tables_lock);
}

void *gpf_cl_put(void **table, const void *handle)
{
	struct gpf_cl_object *object;

	gpf_lock_checked(&tables_lock);
	object = find_locked(table, handle);
	if (object && !--object->refs)
		tdelete(object, table, compare);
	else
		object = NULL;
	pthread_mutex_unlock(&tables_lock);
	return object;
}

cl_int gpf_cl_answer_bytes(const void *data, size_t length, size_t size, void *value,
			   size_t *size_ret)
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
	return gpf_cl_answer_bytes(text, strlen(text) + 1, size, value, size_ret);
}
