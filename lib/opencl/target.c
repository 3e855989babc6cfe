// SPDX-License-Identifier: MIT
/* Chooses how each device prints, and keeps its target for as long as programs need it. */
#include <stdlib.h>
#include <string.h>

#include "opencl/target.h"

#define DEVICE_INFO(device, name, value) \
	CL(clGetDeviceInfo, device, name, sizeof(value), &(value), NULL)

static bool has_extension(cl_device_id device, const char *name)
{
	gpf_scoped char *names = CL_QUERY(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);

	return names && strstr(names, name);
}

static enum gpf_cl_arch arch_of(cl_platform_id platform, cl_device_id device)
{
	cl_device_exec_capabilities runs = 0;
	cl_device_type type = 0;
	cl_uint generation = 0;
	char name[64] = "";

	CL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof(name), name, NULL);
	DEVICE_INFO(device, CL_DEVICE_TYPE, type);
	DEVICE_INFO(device, CL_DEVICE_EXECUTION_CAPABILITIES, runs);
	/* A remote CPU cannot run the host's functions. */
	if (GPF_CL_HAVE_COUNTER && !strcmp(name, "Portable Computing Language") &&
	    type & CL_DEVICE_TYPE_CPU && runs & CL_EXEC_NATIVE_KERNEL)
		return GPF_CL_ARCH_CPU;
	if (!strcmp(name, "NVIDIA CUDA"))
		DEVICE_INFO(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, generation);
	return generation >= 7 ? GPF_CL_ARCH_PTX : GPF_CL_ARCH_PORTABLE;
}

/* Returns what @device lacks, or NULL. */
static const char *classify(cl_platform_id platform, cl_device_id device, enum gpf_cl_arch *arch,
			    enum gpf_cl_memory *memory)
{
	cl_device_svm_capabilities svm = 0;
	cl_bool little = CL_FALSE;
	cl_uint bits = 0;

	DEVICE_INFO(device, CL_DEVICE_ADDRESS_BITS, bits);
	DEVICE_INFO(device, CL_DEVICE_ENDIAN_LITTLE, little);
	DEVICE_INFO(device, CL_DEVICE_SVM_CAPABILITIES, svm);
	if (bits != 64 || !little)
		return "64-bit little-endian addresses";
	if (!has_extension(device, "cl_khr_int64_extended_atomics"))
		return "64-bit atomics";

	*arch = arch_of(platform, device);
	if (*arch != GPF_CL_ARCH_PORTABLE && has_extension(device, "cl_nv_create_buffer")) {
		*memory = GPF_CL_MAPPED;
	} else if (*arch == GPF_CL_ARCH_CPU) {
		*memory = GPF_CL_DIRECT;
		return NULL;
	} else {
		*arch = GPF_CL_ARCH_PORTABLE;
		*memory = GPF_CL_COPIED;
	}
	return svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER ? NULL : "shared virtual memory";
}

/* At each launch, so that errors in the counter's measured rate do not add up. */
static void update_clock(struct gpf_device *device)
{
	const struct gpf_cl_target *target = (struct gpf_cl_target *)device;

	if (target->arch == GPF_CL_ARCH_CPU)
		gpf_cl_clock_publish(device->ring, target->counter_scale);
}

static struct gpf_backend backend = {
	.allocate = gpf_cl_allocate,
	.copy = gpf_cl_copy,
	.fetch = gpf_cl_fetch,
	.mark = gpf_cl_mark,
	.poll = gpf_cl_poll,
	.release = gpf_cl_release,
	.clock = update_clock,
};

/* The device's place among its platform's GPUs, or -1. */
static int gpu_number(cl_platform_id platform, cl_device_id device)
{
	cl_device_id gpus[64];
	cl_uint count = 0;

	CL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_GPU, 64, gpus, &count);
	for (cl_uint i = 0; i < count && i < 64; i++)
		if (gpus[i] == device)
			return (int)i;
	return -1;
}

static void close_target(struct gpf_cl_target *target)
{
	gpf_device_close(&target->device);
	gpf_cl_free_memory(target);
	free(target);
}

static bool open_target(struct gpf_cl_target *target, int gpu, const char *name)
{
	int error;

	target->device.state_extra =
		GPF_NAMES_SIZE + (target->arch == GPF_CL_ARCH_CPU ? GPF_POOL_SIZE : 0);
	target->device.relayed = target->memory != GPF_CL_DIRECT;
	pthread_mutex_init(&target->naming, NULL);
	gpf_device_add(&backend, &target->device);
	error = gpf_device_open(&target->device, GPF_API_OPENCL, gpu, name);
	if (error == GPF_NO_RING)
		gpf_cl_not_captured("there is no ring. Run gpuprintf doctor");
	else if (error)
		gpf_cl_not_captured(
			"%s has no memory for a ring (error %d). Set a smaller GPUPRINTF_RING_SIZE",
			name, error);
	if (error)
		close_target(target);
	return !error;
}

bool gpf_cl_forked(void)
{
	gpf_process_check();
	if (backend.forked)
		gpf_cl_not_captured(
			"this process was forked from one that uses OpenCL. Fork before the first kernel is built");
	return backend.forked;
}

struct gpf_cl_target *gpf_cl_target_get(cl_context context, cl_device_id device)
{
	cl_platform_id platform = NULL;
	struct gpf_cl_target *target;
	enum gpf_cl_memory memory;
	enum gpf_cl_arch arch;
	char name[256] = "";
	const char *lacks;
	intptr_t unit;

	if (gpf_cl_forked())
		return NULL;
	CL(clGetDeviceInfo, device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
	DEVICE_INFO(device, CL_DEVICE_NAME, name);
	lacks = classify(platform, device, &arch, &memory);
	if (lacks) {
		gpf_cl_not_captured("%s lacks %s. Use a newer driver or another device", name,
				    lacks);
		return NULL;
	}
	context = memory == GPF_CL_DIRECT ? NULL : context;
	unit = context ? (intptr_t)device : 0;

	gpf_backend_lock(&backend);
	target = (struct gpf_cl_target *)gpf_device_find(&backend, context, unit);
	if (!target && (target = calloc(1, sizeof(*target)))) {
		target->device = (struct gpf_device){ .context = context, .unit = unit };
		target->arch = arch;
		target->memory = memory;
		if (!open_target(target, gpu_number(platform, device), name))
			target = NULL;
	}
	if (target)
		gpf_cl_target_hold(target);
	gpf_backend_unlock(&backend);
	return target;
}

struct gpf_cl_target *gpf_cl_target_hold(struct gpf_cl_target *target)
{
	__atomic_add_fetch(&target->refs, 1, __ATOMIC_RELAXED);
	return target;
}

/* A target outlives its programs, since more tend to follow; but not its context. */
static void close_unused(void)
{
	/* Whatever is skipped here is closed after a later wait. */
	gpf_process_check();
	if (gpf_in_callback || pthread_mutex_trylock(&backend.lock))
		return;
	for (struct gpf_device *device = backend.devices, *next; device; device = next) {
		struct gpf_cl_target *target = (struct gpf_cl_target *)device;

		next = device->next;
		if (gpf_acquire(&target->abandoned) && !gpf_acquire(&target->refs) &&
		    !gpf_device_is_running(device) && !gpf_acquire(&device->stopped))
			close_target(target);
	}
	gpf_backend_unlock(&backend);
}

void gpf_cl_target_put(struct gpf_cl_target *target)
{
	if (!__atomic_sub_fetch(&target->refs, 1, __ATOMIC_RELEASE))
		close_unused();
}

void gpf_cl_sync(void)
{
	gpf_backend_sync(&backend, false);
	gpf_cl_sync_native();
	close_unused();
}

void gpf_cl_stop(void)
{
	gpf_backend_finish(&backend);
}

uint32_t gpf_cl_name_find(struct gpf_cl_target *target, const char *name)
{
	uint64_t address = target->device.state + sizeof(struct gpf_writer);
	char cut[GPF_MAX_KERNEL + 1] = "", *names = target->names;
	size_t size = strnlen(name, GPF_MAX_KERNEL) + 1, at = 8;

	memcpy(cut, name, size - 1);
	pthread_mutex_lock(&target->naming);
	while (at < GPF_NAMES_SIZE && names[at] && strcmp(names + at, cut) != 0)
		at += GPF_ALIGN8(strlen(names + at) + 1);
	if (size > GPF_NAMES_SIZE - at ||
	    (!names[at] && gpf_cl_copy(&target->device, address + at, cut, size)))
		at = 0;
	else
		memcpy(names + at, cut, size);
	pthread_mutex_unlock(&target->naming);
	return (uint32_t)(at / 8);
}

static void abandon(struct gpf_device *device, void *context)
{
	if (context && device->context == context)
		gpf_release(&((struct gpf_cl_target *)device)->abandoned, true);
}

static cl_int release_context(cl_context context)
{
	gpf_backend_visit(&backend, abandon, context);
	close_unused();
	return CL(clReleaseContext, context);
}

void gpf_cl_hook_contexts(cl_icd_dispatch *table)
{
	table->clReleaseContext = release_context;
}
