// SPDX-License-Identifier: MIT
/* A table of the driver's handles, which a launch reads with no lock and no call to the driver. */
#include <stdlib.h>
#include <string.h>

#include "cuda/code.h"
#include "device/device.h"

#define BUCKET_BITS 13

static struct gpf_cuda_handle *buckets[1 << BUCKET_BITS];
static struct gpf_cuda_handle strays;
/* For changes. Never held across a call to the driver. */
GPF_DEFINE_LOCK(lock)

static struct gpf_cuda_handle **bucket_of(const void *value)
{
	return &buckets[(uintptr_t)value * 0x9e3779b97f4a7c15ull >> (64 - BUCKET_BITS)];
}

static struct gpf_cuda_handle *look_up(const void *value)
{
	struct gpf_cuda_handle *handle = gpf_acquire(bucket_of(value));

	while (handle && handle->value != value)
		handle = handle->next;
	return handle;
}

struct gpf_cuda_handle *gpf_cuda_handle_find(const void *value)
{
	struct gpf_cuda_handle *handle = look_up(value);

	return handle && gpf_acquire(&handle->live) ? handle : NULL;
}

static void end(struct gpf_cuda_handle *handle)
{
	gpf_release(&handle->live, false);
	if (handle->sibling.le_prev)
		LIST_REMOVE(handle, sibling);
	handle->sibling.le_prev = NULL;
}

/* Ends @handle, and what was got from it. Returns the code that it owned. */
static struct gpf_cuda_code *retire(struct gpf_cuda_handle *handle)
{
	if (!handle || !handle->live)
		return NULL;
	end(handle);
	while (!LIST_EMPTY(&handle->derived))
		end(LIST_FIRST(&handle->derived));
	return handle->root == handle ? handle->code : NULL;
}

/* A blank record for @value, which is not live yet. */
static struct gpf_cuda_handle *claim(void *value)
{
	struct gpf_cuda_handle *handle = look_up(value);

	/* The old record is still live if its context was destroyed: no hook sees that unload. */
	gpf_cuda_code_free(retire(handle));
	if (!handle && (handle = calloc(1, sizeof(*handle)))) {
		handle->value = value;
		handle->next = *bucket_of(value);
		gpf_release(bucket_of(value), handle);
	}
	if (handle) {
		free(handle->name);
		handle->name = NULL;
		handle->is_kernel = false;
		handle->calls = handle->number = 0;
		handle->context = NULL;
		gpf_cuda_clear_launches(&handle->launches);
	}
	return handle;
}

struct gpf_cuda_handle *gpf_cuda_handle_add(void *value, struct gpf_cuda_code *code, bool is_stray)
{
	struct gpf_cuda_handle *handle;

	gpf_lock_checked(&lock);
	/* Another thread may have come upon the same stray. */
	handle = is_stray ? gpf_cuda_handle_find(value) : NULL;
	if (handle) {
		gpf_cuda_code_free(code);
	} else if ((handle = claim(value))) {
		handle->code = code;
		handle->parent = NULL;
		handle->root = handle;
		if (is_stray)
			LIST_INSERT_HEAD(&strays.derived, handle, sibling);
		gpf_release(&handle->live, true);
	}
	pthread_mutex_unlock(&lock);
	return handle;
}

static void describe(struct gpf_cuda_handle *handle, const char *name)
{
	const struct gpf_survey *survey = handle->code ? &handle->code->survey : NULL;

	handle->name = name ? strdup(name) : NULL;
	if (survey && name)
		handle->number = gpf_survey_number(survey, name);
	if (survey && handle->number)
		handle->calls = survey->kernels[handle->number - 1].calls;
	else if (survey && (survey->vague || !name))
		handle->calls = survey->calls;
}

struct gpf_cuda_handle *gpf_cuda_handle_derive(void *value, struct gpf_cuda_handle *parent,
					       const char *name, bool is_kernel)
{
	struct gpf_cuda_handle *handle;

	gpf_lock_checked(&lock);
	handle = gpf_cuda_handle_find(value);
	name = name ?: parent->name;
	/* Programs ask for the same function again and again. */
	if (handle != parent && handle != parent->root &&
	    (!handle || handle->root != parent->root ||
	     strcmp(handle->name ?: "", name ?: "") != 0) &&
	    (handle = claim(value))) {
		handle->code = parent->code;
		handle->parent = parent;
		handle->root = parent->root;
		handle->is_kernel = is_kernel;
		describe(handle, name);
		LIST_INSERT_HEAD(&handle->root->derived, handle, sibling);
		gpf_release(&handle->live, true);
	}
	pthread_mutex_unlock(&lock);
	return handle;
}

struct gpf_cuda_code *gpf_cuda_handle_remove(void *value)
{
	struct gpf_cuda_handle *handle;
	struct gpf_cuda_code *code = NULL;

	gpf_lock_checked(&lock);
	handle = gpf_cuda_handle_find(value);
	/* The driver refuses to unload a library's module. */
	if (handle && handle->root == handle)
		code = retire(handle);
	pthread_mutex_unlock(&lock);
	return code;
}

void gpf_cuda_forget_strays(void)
{
	gpf_lock_checked(&lock);
	/* Their code is left, as another thread may be launching it. */
	while (!LIST_EMPTY(&strays.derived))
		retire(LIST_FIRST(&strays.derived));
	pthread_mutex_unlock(&lock);
}

void gpf_cuda_for_each_handle(void (*visit)(const struct gpf_cuda_handle *handle, void *data),
			      void *data)
{
	gpf_lock_checked(&lock);
	for (size_t i = 0; i < GPF_ARRAY_SIZE(buckets); i++)
		for (const struct gpf_cuda_handle *handle = buckets[i]; handle;
		     handle = handle->next)
			if (handle->live)
				visit(handle, data);
	pthread_mutex_unlock(&lock);
}
