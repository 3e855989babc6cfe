/* SPDX-License-Identifier: MIT */
/*
 * The Vulkan layer. It rewrites each shader that prints, so that its calls write a ring whose
 * address is a constant in the code. Every handle that the program holds is the driver's own.
 * This has what all of the layer's files know of an instance and a device.
 */
#ifndef GPF_VULKAN_LAYER_H
#define GPF_VULKAN_LAYER_H

#include "device/device.h"
#include "vulkan/calls.h"
#include "vulkan/link.h"
#include "vulkan/newer.h"
#include "vulkan/spirv/rewrite.h"

#define GPF_VK_MEMBER(name) PFN_vk##name name;

struct gpf_vk_instance {
	VkInstance handle;
	PFN_vkGetInstanceProcAddr get; /* of the layer below */
	GPF_VK_INSTANCE_CALLS(GPF_VK_MEMBER)
	uint32_t version; /* of Vulkan, as the layer below was told */
	bool raised; /* the program asked for 1.0 */
	/* These two are callback.c's. They are 0 unless lines can go to the program's callbacks. */
	uint64_t callbacks_id;
	const struct gpf_vk_wording *wording;
};

struct gpf_vk_device {
	struct gpf_device base; /* base.ring is NULL until a shader prints */
	struct gpf_vk_instance *instance;
	VkDevice handle;
	VkPhysicalDevice gpu;
	int index; /* of gpu, in the order of vkEnumeratePhysicalDevices() */
	PFN_vkGetDeviceProcAddr get; /* of the layer below */
	PFN_vkSetDeviceLoaderData set_loader_data; /* for a command buffer that the layer makes */
	GPF_VK_DEVICE_CALLS(GPF_VK_MEMBER)

	VkPhysicalDeviceProperties properties;
	VkDriverId driver;
	/* What the device lacks, such as "bufferDeviceAddress"; or NULL if its shaders can print. */
	const char *lacks;
	/* What was turned on, by the program or by the layer. */
	bool imports_dma_buf; /* VK_EXT_external_memory_dma_buf, and _fd */
	bool imports_host; /* VK_EXT_external_memory_host */
	bool has_coherent_memory; /* VK_AMD_device_coherent_memory */
	bool has_clock; /* shaderDeviceClock and VK_EXT_calibrated_timestamps; only on NVIDIA */
	uint32_t added; /* what the layer alone turned on: see features.c */

	/* Its stages are set with the device, and the rest by gpf_vk_open_ring(). */
	struct gpf_spv_target target;
	struct gpf_vk_ring *ring; /* these two are private to the files that make them */
	struct gpf_vk_shaders *shaders;

	/* Each count may be read without its lock. Like the driver's locks, they outlast no fork. */
	struct {
		pthread_mutex_t lock;
		size_t count;
		void *tree;
	} objects; /* see objects.h */
	struct {
		pthread_mutex_t lock; /* is taken before the objects' */
		size_t count;
		struct gpf_vk_build *list;
	} builds; /* the deferred ones of pipelines.c */
};

/* By a VkDevice, VkQueue or VkCommandBuffer. It takes no lock. */
struct gpf_vk_device *gpf_vk_device_of(const void *handle);
/* By a VkInstance or a VkPhysicalDevice. */
struct gpf_vk_instance *gpf_vk_instance_of(const void *handle);

/* A file's hooks, which end with one that has no name. Each is offered only if the device has it. */
struct gpf_vk_hook {
	const char *name; /* as "vkQueueSubmit"; an extension's name for it needs its own row */
	PFN_vkVoidFunction function;
};

/* It does not compile unless the function has that call's type. */
#define GPF_VK_HOOK(name, function)                                                           \
	{                                                                                     \
		"vk" #name, _Generic(function, PFN_vk##name : (PFN_vkVoidFunction)(function)) \
	}

/* Says, once for each cause, why shaders keep their native printf. */
#define gpf_vk_not_captured(...) gpf_warn_once("Vulkan printf is not captured: " __VA_ARGS__)

/* The ring, submissions and waits. */

extern const struct gpf_vk_hook gpf_vk_queue_hooks[], gpf_vk_wait_hooks[];

/* For a device that has just been made from @info. It costs no memory on the device. */
VkResult gpf_vk_ring_init(struct gpf_vk_device *device, const VkDeviceCreateInfo *info);
/*
 * Gives the device its ring and its state, unless it has them. Returns the state as the host maps
 * it, or NULL having told the user why. Any thread may call it.
 */
struct gpf_vk_state *gpf_vk_open_ring(struct gpf_vk_device *device);
/* Before the device is destroyed: delivers what is left, and undoes both of those. */
void gpf_vk_ring_free(struct gpf_vk_device *device);

#endif
