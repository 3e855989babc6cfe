// SPDX-License-Identifier: MIT
/*
 * libgpuprintf-vulkan.so, which the manifest names. The layer itself is in libgpuprintf (see
 * ../entry.c), which is loaded only into a program that may be captured.
 *
 * The loader reports a layer that declines as an error. So any other program gets a layer that
 * passes each instance on as it is, and has no part in devices.
 */
#include "base/library.h"
#include "vulkan/link.h"
#include "vulkan/stub/stub.h"
#include "vulkan/table.h"

/* Its values are the vkGetInstanceProcAddr() of the layer below. */
static struct gpf_vk_row *instances;

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *handle)
{
	PFN_vkGetInstanceProcAddr get = gpf_vk_follow_link(info);
	struct gpf_vk_row *row = gpf_vk_row_take(&instances, get);
	VkResult result;

	if (!row)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	result = ((PFN_vkCreateInstance)get(NULL, "vkCreateInstance"))(info, allocator, handle);
	if (result == VK_SUCCESS)
		gpf_vk_row_set(row, *handle);
	else
		gpf_vk_row_clear(row);
	return result;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
	PFN_vkGetInstanceProcAddr get = gpf_vk_table_find(&instances, handle);

	gpf_vk_row_clear(gpf_vk_row_of(&instances, handle));
	((PFN_vkDestroyInstance)get(handle, "vkDestroyInstance"))(handle, allocator);
}

static PFN_vkVoidFunction get_function(VkInstance handle, const char *name)
{
	PFN_vkGetInstanceProcAddr get;

	if (!strcmp(name, "vkGetInstanceProcAddr"))
		return (PFN_vkVoidFunction)get_function;
	if (!strcmp(name, "vkCreateInstance"))
		return (PFN_vkVoidFunction)create_instance;
	if (!strcmp(name, "vkDestroyInstance"))
		return (PFN_vkVoidFunction)destroy_instance;
	get = handle ? gpf_vk_table_find(&instances, handle) : NULL;
	return get ? get(handle, name) : NULL;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *layer)
{
	__typeof__(&gpf_vulkan_layer) fill;

	gpf_keep_errno();
	if (layer->loaderLayerInterfaceVersion < 2)
		return VK_ERROR_INITIALIZATION_FAILED;
	layer->loaderLayerInterfaceVersion = 2;
	layer->pfnGetInstanceProcAddr = get_function;
	layer->pfnGetDeviceProcAddr = NULL;
	layer->pfnGetPhysicalDeviceProcAddr = NULL;
	fill = gpf_door_entry(&instances, "gpf_vulkan_layer", "Vulkan");
	if (fill)
		fill(layer);
	return VK_SUCCESS;
}
