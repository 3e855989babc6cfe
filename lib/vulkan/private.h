/* SPDX-License-Identifier: MIT */
/* Between the files that make instances and devices. */
#ifndef GPF_VULKAN_PRIVATE_H
#define GPF_VULKAN_PRIVATE_H

#include "vulkan/copy.h"
#include "vulkan/layer.h"

/* instance.c. A layer above may ask for these with no instance. */
extern const struct gpf_vk_hook gpf_vk_instance_hooks[];

/* device.c */

extern const struct gpf_vk_hook gpf_vk_device_hooks[];

VkResult gpf_vk_create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *asked,
			      const VkAllocationCallbacks *allocator, VkDevice *handle);

/* features.c */

/*
 * Describes the GPU in @device, and adds to @info what shaders need to print. If the device lacks
 * any of that, or the result is false for want of memory, @info is of no use.
 */
bool gpf_vk_add_features(struct gpf_vk_device *device, VkDeviceCreateInfo *info,
			 struct gpf_vk_pool *pool);
/* The device will be made as the program asked, as it @lacks something. */
void gpf_vk_forgo_features(struct gpf_vk_device *device, const char *lacks);
/* Does the device have this function only because of what the layer turned on? */
bool gpf_vk_is_added(const struct gpf_vk_device *device, const char *name);

#endif
