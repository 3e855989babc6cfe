/* SPDX-License-Identifier: MIT */
/*
 * What the layer uses of Khronos's header of this name, which is not made from the registry: how
 * the loader and a layer talk. selftests/wheel compares the two.
 */
#ifndef GPF_WHEEL_VK_LAYER_H
#define GPF_WHEEL_VK_LAYER_H

#include <vulkan/vulkan_core.h>

#define CURRENT_LOADER_LAYER_INTERFACE_VERSION 2

typedef PFN_vkGetInstanceProcAddr PFN_GetPhysicalDeviceProcAddr;
typedef VkResult (*PFN_vkSetInstanceLoaderData)(VkInstance, void *);
typedef VkResult (*PFN_vkSetDeviceLoaderData)(VkDevice, void *);

typedef struct VkNegotiateLayerInterface {
	enum {
		LAYER_NEGOTIATE_INTERFACE_STRUCT = 1
	} sType;
	void *pNext;
	uint32_t loaderLayerInterfaceVersion;
	PFN_vkGetInstanceProcAddr pfnGetInstanceProcAddr;
	PFN_vkGetDeviceProcAddr pfnGetDeviceProcAddr;
	PFN_GetPhysicalDeviceProcAddr pfnGetPhysicalDeviceProcAddr;
} VkNegotiateLayerInterface;

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *);

typedef enum {
	VK_LAYER_LINK_INFO,
	VK_LOADER_DATA_CALLBACK
} VkLayerFunction;

typedef struct gpf_instance_link {
	struct gpf_instance_link *pNext;
	PFN_vkGetInstanceProcAddr pfnNextGetInstanceProcAddr;
	PFN_GetPhysicalDeviceProcAddr pfnNextGetPhysicalDeviceProcAddr;
} VkLayerInstanceLink;

typedef struct gpf_device_link {
	struct gpf_device_link *pNext;
	PFN_vkGetInstanceProcAddr pfnNextGetInstanceProcAddr;
	PFN_vkGetDeviceProcAddr pfnNextGetDeviceProcAddr;
} VkLayerDeviceLink;

typedef struct {
	VkStructureType sType;
	const void *pNext;
	VkLayerFunction function;
	union {
		VkLayerInstanceLink *pLayerInfo;
		PFN_vkSetInstanceLoaderData pfnSetInstanceLoaderData;
		void *largest[2];
	} u;
} VkLayerInstanceCreateInfo;

typedef struct {
	VkStructureType sType;
	const void *pNext;
	VkLayerFunction function;
	union {
		VkLayerDeviceLink *pLayerInfo;
		PFN_vkSetDeviceLoaderData pfnSetDeviceLoaderData;
	} u;
} VkLayerDeviceCreateInfo;

#endif
