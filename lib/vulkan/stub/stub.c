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

/* An instance's layer below. Once the instance is made, an older loader's get() leads back here. */
struct below {
	PFN_vkGetInstanceProcAddr get;
	PFN_vkDestroyInstance destroy;
};

static struct gpf_vk_row *instances;
static PFN_vkGetInstanceProcAddr library_get;

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *handle)
{
	struct gpf_vk_row *row = gpf_vk_row_take(&instances, sizeof(struct below));
	struct below *below;
	VkResult result;

	if (!row)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	below = row->value;
	result = gpf_vk_create_below(info, allocator, handle, &below->get);
	if (result != VK_SUCCESS) {
		gpf_vk_row_free(row);
		return result;
	}
	below->destroy = (PFN_vkDestroyInstance)below->get(*handle, "vkDestroyInstance");
	gpf_vk_row_set(row, *handle);
	return VK_SUCCESS;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
	struct gpf_vk_row *row = gpf_vk_row_of(&instances, handle);

	((struct below *)row->value)->destroy(handle, allocator);
	gpf_vk_row_free(row);
}

static PFN_vkVoidFunction get_function(VkInstance handle, const char *name)
{
	const struct below *below;

	if (!strcmp(name, "vkGetInstanceProcAddr"))
		return (PFN_vkVoidFunction)get_function;
	if (!strcmp(name, "vkCreateInstance"))
		return (PFN_vkVoidFunction)create_instance;
	if (!strcmp(name, "vkDestroyInstance"))
		return (PFN_vkVoidFunction)destroy_instance;
	below = handle ? gpf_vk_table_find(&instances, handle) : NULL;
	return below ? below->get(handle, name) : NULL;
}

/* The loader warns the program if this function is not in the file that the manifest names. */
static PFN_vkVoidFunction get_from_library(VkInstance handle, const char *name)
{
	return gpf_acquire(&library_get)(handle, name);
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
	if (fill) {
		fill(layer);
		gpf_release(&library_get, layer->pfnGetInstanceProcAddr);
		layer->pfnGetInstanceProcAddr = get_from_library;
	}
	return VK_SUCCESS;
}
