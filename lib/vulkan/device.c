// SPDX-License-Identifier: MIT
/* Makes and destroys devices. */
#include <stdio.h>

#include "vulkan/objects.h"
#include "vulkan/private.h"
#include "vulkan/shader.h"
#include "vulkan/table.h"

static struct gpf_vk_row *devices;

struct gpf_vk_device *gpf_vk_device_of(const void *handle)
{
	return gpf_vk_table_find(&devices, handle);
}

static int index_of(const struct gpf_vk_instance *instance, VkPhysicalDevice gpu)
{
	VkPhysicalDevice gpus[256];
	uint32_t count = GPF_ARRAY_SIZE(gpus);

	if (instance->EnumeratePhysicalDevices(instance->handle, &count, gpus) >= VK_SUCCESS)
		for (uint32_t i = 0; i < count; i++)
			if (gpus[i] == gpu)
				return (int)i;
	return 0;
}

static PFN_vkVoidFunction find_call(const struct gpf_vk_device *device, const char *name)
{
	static const char *const endings[] = { "", "KHR", "EXT" };
	PFN_vkVoidFunction function = NULL;
	char full[80];

	for (size_t i = 0; !function && i < GPF_ARRAY_SIZE(endings); i++) {
		snprintf(full, sizeof(full), "vk%s%s", name, endings[i]);
		function = device->get(device->handle, full);
	}
	return function;
}

static void *loader_info(const VkDeviceCreateInfo *info, VkLayerFunction job)
{
	return gpf_vk_loader_info(info, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, job);
}

/* It may be called twice. @link is this layer's own. */
static VkResult create_below(struct gpf_vk_device *device, const VkLayerDeviceLink *link,
			     const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator,
			     VkDevice from_loader)
{
	VkLayerDeviceCreateInfo *links = loader_info(info, VK_LAYER_LINK_INFO);
	PFN_vkCreateDevice create = (PFN_vkCreateDevice)link->pfnNextGetInstanceProcAddr(
		device->instance->handle, "vkCreateDevice");

	links->u.pLayerInfo = link->pNext;
	device->handle = from_loader;
	return create(device->gpu, info, allocator, &device->handle);
}

/* The loader passes an object of its own down the layers, in the place of the new handle. */
static VkResult create(struct gpf_vk_device *device, const VkDeviceCreateInfo *asked,
		       const VkAllocationCallbacks *allocator, VkDevice from_loader)
{
	const VkLayerDeviceCreateInfo *links = loader_info(asked, VK_LAYER_LINK_INFO);
	const VkLayerDeviceLink *link = links->u.pLayerInfo;
	VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
	VkDeviceCreateInfo info = *asked;
	struct gpf_vk_pool pool = { 0 };

	device->get = link->pfnNextGetDeviceProcAddr;
	if (gpf_vk_add_features(device, &info, &pool)) {
		if (!device->lacks)
			result = create_below(device, link, &info, allocator, from_loader);
		if (result != VK_SUCCESS) {
			gpf_vk_forgo_features(
				device,
				device->lacks ?:
						"a feature that it lists, as its driver refused it");
			result = create_below(device, link, asked, allocator, from_loader);
		}
	}
	gpf_vk_pool_free(&pool);
	return result;
}

VkResult gpf_vk_create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo *asked,
			      const VkAllocationCallbacks *allocator, VkDevice *handle)
{
	const VkLayerDeviceCreateInfo *callback = loader_info(asked, VK_LOADER_DATA_CALLBACK);
	struct gpf_vk_row *row = gpf_vk_row_take(&devices, sizeof(struct gpf_vk_device));
	struct gpf_vk_device *device = row ? row->value : NULL;
	VkResult result;

	if (!row)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	gpf_process_check();
	device->instance = gpf_vk_instance_of(gpu);
	device->gpu = gpu;
	device->index = index_of(device->instance, gpu);
	device->set_loader_data = callback->u.pfnSetDeviceLoaderData;
	result = create(device, asked, allocator, *handle);
	if (result == VK_SUCCESS) {
#define FIND(name) device->name = (PFN_vk##name)find_call(device, #name);
		GPF_VK_DEVICE_CALLS(FIND)
		gpf_vk_objects_init(device);
		gpf_vk_row_set(row, device->handle);
		result = gpf_vk_ring_init(device, asked);
		if (result == VK_SUCCESS) {
			*handle = device->handle;
			return VK_SUCCESS;
		}
		gpf_vk_ring_free(device);
		device->DestroyDevice(device->handle, allocator);
	}
	gpf_vk_row_free(row);
	return result;
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
	struct gpf_vk_row *row = gpf_vk_row_of(&devices, handle);
	struct gpf_vk_device *device = row->value;

	gpf_process_check();
	gpf_vk_builds_free(device);
	gpf_vk_objects_free(device);
	gpf_vk_ring_free(device);
	gpf_vk_shaders_free(device);
	device->DestroyDevice(handle, allocator);
	gpf_vk_row_free(row);
}

const struct gpf_vk_hook gpf_vk_device_hooks[] = {
	GPF_VK_HOOK(DestroyDevice, destroy_device),
	{ 0 },
};
