/* SPDX-License-Identifier: MIT */
/*
 * A program may read its shaders' lines from its own debug callback, where Khronos' validation layer
 * sends them. That layer is below this one and sees no printf, so these files send them for it.
 */
#ifndef GPF_VULKAN_CALLBACK_H
#define GPF_VULKAN_CALLBACK_H

#include "vulkan/layer.h"

/* callback-settings.c */

/*
 * The validation layer's release, such as 341, if it is below this layer and would send printf to
 * the program's callbacks; or else 0. Call it before the loader's link is followed.
 */
uint32_t gpf_vk_printing_validation(const VkInstanceCreateInfo *info);

/* callback.c */

extern const struct gpf_vk_hook gpf_vk_callback_hooks[];

/* For an instance that is about to be made. The same holds of the link. */
void gpf_vk_callbacks_init(struct gpf_vk_instance *instance, const VkInstanceCreateInfo *info);
/* For the device's ring. Its hear() is NULL if no line can go to a callback. */
struct gpf_listener gpf_vk_listener(const struct gpf_vk_device *device);

/* callback-waits.c: the device's own calls, but this thread runs the callbacks meanwhile. */

VkResult gpf_vk_attend_QueueWaitIdle(VkQueue queue);
VkResult gpf_vk_attend_DeviceWaitIdle(VkDevice handle);
VkResult gpf_vk_attend_WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences,
				     VkBool32 all, uint64_t ns);
VkResult gpf_vk_attend_WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo *info,
				      uint64_t ns);
/* Likewise, gpf_device_sync(). */
void gpf_vk_attend_sync(struct gpf_vk_device *device, bool failed);

#endif
