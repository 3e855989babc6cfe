// SPDX-License-Identifier: MIT
/* The two ways in which a program gives an object a debug name. */
#include "vulkan/objects.h"

static void name_object(struct gpf_vk_device *device, VkObjectType type, uint64_t handle,
			const char *name)
{
	struct gpf_vk_object *object = gpf_vk_object_find(device, type, handle);

	if (object)
		gpf_vk_object_name(device, object, name);
}

static VkResult set_name(VkDevice handle, const VkDebugUtilsObjectNameInfoEXT *info)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);

	name_object(device, info->objectType, info->objectHandle, info->pObjectName);
	return device->instance->SetDebugUtilsObjectNameEXT(handle, info);
}

/* Its types have the same numbers, as far as pipelines. It has none for a shader object. */
static VkResult set_marker_name(VkDevice handle, const VkDebugMarkerObjectNameInfoEXT *info)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);

	name_object(device, (VkObjectType)info->objectType, info->object, info->pObjectName);
	return device->DebugMarkerSetObjectNameEXT(handle, info);
}

const struct gpf_vk_hook gpf_vk_name_hooks[] = {
	GPF_VK_HOOK(SetDebugUtilsObjectNameEXT, set_name),
	GPF_VK_HOOK(DebugMarkerSetObjectNameEXT, set_marker_name),
	{ 0 },
};
