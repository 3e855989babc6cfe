// SPDX-License-Identifier: MIT
/* Chooses how each device prints, and keeps its target for as long as it is of use. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "opencl/clock.h"
#include "opencl/relay.h"

/*
 * A twin's code holds its state's address, so only a steady one lets caches hit.
 * This one lies below where executables load, and suits the sanitizers too.
 */
#define DIRECT_STATE_HINT ((void *)(uintptr_t)0x550067700000)

static LIST_HEAD(, gpf_cl_target) targets;
/* Guards the list and each refs and abandoned. */
static pthread_mutex_t targets_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t opening_lock = PTHREAD_MUTEX_INITIALIZER;
static bool forked;
__thread bool gpf_cl_in_callback;

#define DEVICE_INFO(device, name, value) \
	CL(clGetDeviceInfo, device, name, sizeof(value), &(value), NULL)

static bool has_extension(cl_device_id device, const char *name)
{
	size_t size = 0;
	char *names;
	bool found;

	CL(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS, 0, NULL, &size);
	names = calloc(1, size + 1);
	found = names && !CL(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS, size, names, NULL) &&
		strstr(names, name);
	free(names);
	return found;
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

/* Sets @target's arch and memory. Returns what its device lacks, or NULL. */
static const char *classify(struct gpf_cl_target *target, cl_platform_id platform)
{
	cl_device_svm_capabilities svm = 0;
	cl_bool little = CL_FALSE;
	cl_uint bits = 0;

	DEVICE_INFO(target->device, CL_DEVICE_ADDRESS_BITS, bits);
	DEVICE_INFO(target->device, CL_DEVICE_ENDIAN_LITTLE, little);
	DEVICE_INFO(target->device, CL_DEVICE_SVM_CAPABILITIES, svm);
	if (bits != 64 || !little)
		return "64-bit little-endian addresses";
	if (!has_extension(target->device, "cl_khr_int64_extended_atomics"))
		return "64-bit atomics";

	target->arch = arch_of(platform, target->device);
	if (target->arch != GPF_CL_ARCH_PORTABLE &&
	    has_extension(target->device, "cl_nv_create_buffer")) {
		target->memory = GPF_CL_MAPPED;
	} else if (target->arch == GPF_CL_ARCH_CPU) {
		target->memory = GPF_CL_DIRECT;
		target->context = NULL;
		return NULL;
	} else {
		target->arch = GPF_CL_ARCH_PORTABLE;
		target->memory = GPF_CL_COPIED;
	}
	return svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER ? NULL : "shared virtual memory";
}

static void set_filter(void *device, const struct gpf_filter *filter)
{
	struct gpf_cl_target *target = device;
	/* The library may call before the target is whole; the writer then starts with it. */
	uint64_t state = gpf_acquire(&target->state);

	if (!state || gpf_acquire(&target->stopping))
		return;
	if (target->relay)
		gpf_cl_relay_set_filter(target->relay, filter);
	else
		((struct gpf_writer *)state)->filter = *filter;
}

static cl_int open_direct(struct gpf_cl_target *target)
{
	struct gpf_writer *writer =
		mmap(DIRECT_STATE_HINT, gpf_cl_state_size(target->arch), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (writer == MAP_FAILED)
		return CL_OUT_OF_HOST_MEMORY;
	gpf_ring_init_writer(target->ring, writer, (uintptr_t)gpf_ring_map(target->ring));
	target->counter_scale = gpf_cl_clock_measure(writer);
	gpf_release(&target->state, (uintptr_t)writer);
	return CL_SUCCESS;
}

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
	gpf_ring_close(target->ring);
	gpf_cl_relay_close(target->relay);
	free(target);
}

static struct gpf_cl_target *open_target(const struct gpf_cl_target *wanted,
					 cl_platform_id platform, const char *name)
{
	static const struct gpf_device_ops ops = { .in_flight = gpf_cl_in_flight,
						   .set_filter = set_filter,
						   .collect = gpf_cl_collect };
	struct gpf_cl_target *target = calloc(1, sizeof(*target) + GPF_NAMES_SIZE);
	struct gpf_device_info info = { GPF_API_OPENCL, gpu_number(platform, wanted->device), name,
					&ops, target };
	cl_int error;

	if (!target)
		return NULL;
	*target = *wanted;
	target->refs = 1;
	pthread_mutex_init(&target->lock, NULL);
	pthread_mutex_init(&target->collecting, NULL);
	pthread_mutex_init(&target->naming, NULL);
	pthread_cond_init(&target->launched, NULL);
	TAILQ_INIT(&target->launches);
	target->ring = gpf_ring_open(&info);
	if (!target->ring) {
		gpf_cl_not_captured("there is no ring. Run gpuprintf doctor");
		free(target);
		return NULL;
	}
	error = target->context ? gpf_cl_relay_open(target, platform) : open_direct(target);
	if (!error && gpf_cl_launches_start(target))
		error = CL_OUT_OF_HOST_MEMORY;
	if (!error)
		return target;
	gpf_cl_not_captured(
		"%s has no memory for a ring (error %d). Set a smaller GPUPRINTF_RING_SIZE", name,
		error);
	close_target(target);
	return NULL;
}

/* Returns the first target, or the one after @previous, with a reference moved from that to it. */
static struct gpf_cl_target *next_target(struct gpf_cl_target *previous)
{
	struct gpf_cl_target *target;

	pthread_mutex_lock(&targets_lock);
	target = previous ? LIST_NEXT(previous, link) : LIST_FIRST(&targets);
	if (target)
		target->refs++;
	pthread_mutex_unlock(&targets_lock);
	if (previous)
		gpf_cl_target_put(previous);
	return target;
}

/* Runs before the library delivers what is left, and before the driver shuts down. */
static void stop_all(void)
{
	for (struct gpf_cl_target *target = NULL; !forked && (target = next_target(target));)
		gpf_cl_launches_stop(target);
}

static void after_fork(void)
{
	forked = true;
	pthread_mutex_init(&targets_lock, NULL);
}

static void watch_process(void)
{
	atexit(stop_all);
	pthread_atfork(NULL, NULL, after_fork);
}

bool gpf_cl_forked(void)
{
	if (forked)
		gpf_cl_not_captured(
			"this process was forked from one that uses OpenCL. Fork before the first kernel is built");
	return forked;
}

struct gpf_cl_target *gpf_cl_target_get(cl_context context, cl_device_id device)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct gpf_cl_target wanted = { .context = context, .device = device }, *target;
	cl_platform_id platform = NULL;
	char name[256] = "";
	const char *lacks;

	if (gpf_cl_forked())
		return NULL;
	CL(clGetDeviceInfo, device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
	DEVICE_INFO(device, CL_DEVICE_NAME, name);
	lacks = classify(&wanted, platform);
	if (lacks) {
		gpf_cl_not_captured("%s lacks %s. Use a newer driver or another device", name,
				    lacks);
		return NULL;
	}

	pthread_mutex_lock(&opening_lock);
	for (target = NULL; (target = next_target(target));)
		if (target->context == wanted.context &&
		    (!wanted.context || target->device == device))
			break;
	if (!target && (target = open_target(&wanted, platform, name))) {
		pthread_once(&once, watch_process);
		pthread_mutex_lock(&targets_lock);
		LIST_INSERT_HEAD(&targets, target, link);
		pthread_mutex_unlock(&targets_lock);
	}
	pthread_mutex_unlock(&opening_lock);
	return target;
}

struct gpf_cl_target *gpf_cl_target_hold(struct gpf_cl_target *target)
{
	pthread_mutex_lock(&targets_lock);
	target->refs++;
	pthread_mutex_unlock(&targets_lock);
	return target;
}

/* One that is still busy stays until the next wait. */
void gpf_cl_target_put(struct gpf_cl_target *target)
{
	bool unused;

	pthread_mutex_lock(&targets_lock);
	unused = !--target->refs && target->abandoned && !forked && !gpf_cl_in_callback &&
		 !gpf_cl_in_flight(target) && !target->stopping;
	if (unused)
		LIST_REMOVE(target, link);
	pthread_mutex_unlock(&targets_lock);
	if (unused) {
		gpf_cl_launches_stop(target);
		close_target(target);
	}
}

void gpf_cl_sync(void)
{
	for (struct gpf_cl_target *target = NULL; !forked && (target = next_target(target));)
		if (!gpf_cl_in_callback || target->memory != GPF_CL_COPIED)
			gpf_cl_launches_sync(target);
}

/* A target outlives its programs, since more tend to follow; but not its context. */
static cl_int release_context(cl_context context)
{
	for (struct gpf_cl_target *target = NULL; context && (target = next_target(target));) {
		pthread_mutex_lock(&targets_lock);
		target->abandoned |= target->context == context;
		pthread_mutex_unlock(&targets_lock);
	}
	return CL(clReleaseContext, context);
}

void gpf_cl_hook_contexts(cl_icd_dispatch *table)
{
	table->clReleaseContext = release_context;
}
