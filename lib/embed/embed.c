// SPDX-License-Identifier: MIT
/* Turns capture on from inside a program that is already running: see core/embed.h. */
#include <dlfcn.h>

#include "base/door.h"
#include "base/mix.h"
#include "base/text.h"
#include "core/copies.h"
#include "core/producer.h"
#include "cuda/driver.h"
#include "device/device.h"
#include "core/embed.h"
#include "hook/hook.h"
#include "opencl/layer.h"
#include "takeover/start.h"

static bool is_opted_out(void)
{
	return !gpf_may_capture();
}

static bool is_named(const char *path, const char *start)
{
	return !strncmp(basename(path), start, strlen(start));
}

/* dlopen() must not be called during the walk. */
static int note_path(struct dl_phdr_info *object, size_t size, void *paths)
{
	(void)size;
	return gpf_text_append(paths, object->dlpi_name, strlen(object->dlpi_name) + 1);
}

static bool defines(const char *path, const char *name)
{
	void *object = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
	void *function = object ? dlsym(object, name) : NULL;
	Dl_info owner;
	bool found = function && dladdr(function, &owner) && !strcmp(owner.dli_fname, path);

	if (object)
		dlclose(object);
	dlerror();
	return found;
}

/* Every OpenCL driver has this function. So do loaders, and some versions of CUDA's driver. */
static bool is_opencl_driver(const char *path)
{
	return defines(path, "clGetExtensionFunctionAddress") && !is_named(path, "libOpenCL") &&
	       !is_named(path, "libcuda") && !is_named(path, "libgpuprintf");
}

static bool is_vulkan_driver(const char *path)
{
	return defines(path, "vk_icdGetInstanceProcAddr");
}

static bool is_vulkan_loader(const char *path)
{
	return is_named(path, "libvulkan") && defines(path, "vkEnumerateInstanceLayerProperties");
}

static bool is_our_vulkan_layer(const char *path)
{
	return is_named(path, "libgpuprintf-vulkan");
}

static bool has_loaded(bool (*matches)(const char *path))
{
	struct gpf_text paths = { 0 };
	bool found = false;

	gpf_hook_walk(note_path, &paths);
	for (size_t at = 0; at < paths.length && !found; at += strlen(paths.data + at) + 1)
		found = matches(paths.data + at);
	free(paths.data);
	return found;
}

/* A loader reads its variables once, and opens the drivers at the same time. */
static bool is_late_for_opencl(void)
{
	return !gpf_cl_has_entered() && has_loaded(is_opencl_driver);
}

/*
 * An instance keeps the layers that it was made with, and holds the drivers open. A driver alone
 * proves nothing, as NVIDIA's is OpenGL's too.
 */
static bool is_late_for_vulkan(void)
{
	return has_loaded(is_vulkan_loader) && has_loaded(is_vulkan_driver) &&
	       !has_loaded(is_our_vulkan_layer);
}

static const char *enable(void)
{
	gpf_keep_errno();

	gpf_note_invitation();
	/* For the runtimes that format their own text, of which some have no variable to let us in. */
	gpf_release(&gpf_hook_before_lookup, gpf_takeover_scan);
	gpf_takeover_scan();
	if (!gpf_cuda_enable())
		return "CUDA";
	if (is_late_for_opencl())
		return "OpenCL";
	return is_late_for_vulkan() ? "Vulkan" : NULL;
}

/* A sum would not do: a new ring can take the place of one that had as many launches. */
static uint64_t launches(void)
{
	struct gpf_producer *ring;
	uint64_t hash = 0;

	gpf_process_check();
	pthread_rwlock_rdlock(&gpf_rings_lock);
	gpf_for_each_ring(ring)
		hash = gpf_mix(gpf_mix(hash, ring->id), gpf_acquire(&ring->launches));
	pthread_rwlock_unlock(&gpf_rings_lock);
	return hash;
}

const struct gpf_embedding *gpf_embedding(void)
{
	static const struct gpf_embedding own = { .size = sizeof(own),
						  .is_opted_out = is_opted_out,
						  .enable = enable,
						  .set_tap = gpf_tap_set,
						  .await_kernels = gpf_devices_await,
						  .launches = launches };

	if (!gpf_owner)
		return &own;
	return GPF_OWNER_HAS(embedding) ? gpf_owner->embedding() : NULL;
}
