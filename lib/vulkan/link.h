/* SPDX-License-Identifier: MIT */
/* What the loader hands a layer in the pNext chain of vkCreateInstance() and vkCreateDevice(). */
#ifndef GPF_VULKAN_LINK_H
#define GPF_VULKAN_LINK_H

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

/* The first structure of that @type after @head, or NULL. */
static inline const void *gpf_vk_chain_find(const void *head, VkStructureType type)
{
	const VkBaseInStructure *item = ((const VkBaseInStructure *)head)->pNext;

	while (item && item->sType != type)
		item = item->pNext;
	return item;
}

/* The loader's structures for instances and for devices start alike. Layers may write to them. */
static inline void *gpf_vk_loader_info(const void *head, VkStructureType type, VkLayerFunction job)
{
	const VkLayerInstanceCreateInfo *info = gpf_vk_chain_find(head, type);

	while (info && info->function != job)
		info = gpf_vk_chain_find(info, type);
	return (void *)info;
}

/* Has the layer below make the instance, and sets *@get to the way into that layer. */
static inline VkResult gpf_vk_create_below(const VkInstanceCreateInfo *info,
					   const VkAllocationCallbacks *allocator,
					   VkInstance *handle, PFN_vkGetInstanceProcAddr *get)
{
	VkLayerInstanceCreateInfo *links = gpf_vk_loader_info(
		info, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);

	*get = links->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	links->u.pLayerInfo = links->u.pLayerInfo->pNext;
	return ((PFN_vkCreateInstance)(*get)(NULL, "vkCreateInstance"))(info, allocator, handle);
}

#endif
