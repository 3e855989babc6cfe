// SPDX-License-Identifier: MIT
/*
 * A layer for below ours, with what lavapipe lacks: module identifiers, pipeline binaries, debug
 * markers, shader groups and builds that are really deferred. It prints the structures of the
 * future that a new device has. $QUIRK may be one of these too:
 *
 *	FEATURE		the GPU lacks that one
 *	version		the GPU has only Vulkan 1.0
 *	refusal		the driver refuses a device that has shaderInt64
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vulkan/link.h"
#include "vulkan/newer.h"

#include "quirks.h"

#define TYPE(name) VK_STRUCTURE_TYPE_##name
#define OF_DEVICE(name) ((PFN_vk##name)device_below(device, "vk" #name))

static PFN_vkGetInstanceProcAddr instance_below;
static PFN_vkGetDeviceProcAddr device_below;
static PFN_vkGetPhysicalDeviceProperties get_properties;
static PFN_vkGetPhysicalDeviceFeatures2 get_features;
static PFN_vkCreateDevice create_device;
static struct {
	const VkRayTracingPipelineCreateInfoKHR *infos;
	uint32_t count;
	VkPipeline *pipelines;
	VkResult result;
} deferred;

static bool has_quirk(const char *name)
{
	return !strcmp(getenv("QUIRK") ?: "", name);
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice gpu, VkPhysicalDeviceProperties *result)
{
	get_properties(gpu, result);
	if (has_quirk("version"))
		result->apiVersion = VK_API_VERSION_1_0;
}

static void GetPhysicalDeviceFeatures2(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2 *all)
{
#define HIDE(type, structure, name)                                                              \
	do {                                                                                     \
		VkPhysicalDevice##structure *found =                                             \
			(void *)gpf_vk_chain_find(all, TYPE(PHYSICAL_DEVICE_##type##_FEATURES)); \
		if (found)                                                                       \
			found->name &= !has_quirk(#name);                                        \
	} while (0)
	get_features(gpu, all);
	all->features.shaderInt64 &= !has_quirk("shaderInt64");
	all->features.fragmentStoresAndAtomics &= !has_quirk("fragmentStoresAndAtomics");
	all->features.vertexPipelineStoresAndAtomics &=
		!has_quirk("vertexPipelineStoresAndAtomics");
	HIDE(BUFFER_DEVICE_ADDRESS, BufferDeviceAddressFeatures, bufferDeviceAddress);
	HIDE(SHADER_ATOMIC_INT64, ShaderAtomicInt64Features, shaderBufferInt64Atomics);
	HIDE(VULKAN_MEMORY_MODEL, VulkanMemoryModelFeatures, vulkanMemoryModelDeviceScope);
}

static VkResult CreateDevice(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
			     const VkAllocationCallbacks *allocator, VkDevice *device)
{
	const VkPhysicalDeviceFeatures2 *all =
		gpf_vk_chain_find(info, TYPE(PHYSICAL_DEVICE_FEATURES_2));
	const VkPhysicalDeviceFeatures *first = all ? &all->features : info->pEnabledFeatures;
	VkLayerDeviceCreateInfo *links =
		gpf_vk_loader_info(info, TYPE(LOADER_DEVICE_CREATE_INFO), VK_LAYER_LINK_INFO);

	device_below = links->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	links->u.pLayerInfo = links->u.pLayerInfo->pNext;
	if (has_quirk("refusal") && first && first->shaderInt64) {
		*device = VK_NULL_HANDLE;
		return VK_ERROR_FEATURE_NOT_PRESENT;
	}
	for (const void *item = info; (item = gpf_vk_chain_find(item, FUTURE_TYPE));)
		puts(((const struct future *)item)->text);
	return create_device(gpu, info, allocator, device);
}

static VkResult CreateInstance(const VkInstanceCreateInfo *info,
			       const VkAllocationCallbacks *allocator, VkInstance *made)
{
#define OF_INSTANCE(name) ((PFN_vk##name)instance_below(*made, "vk" #name))
	VkResult result = gpf_vk_create_below(info, allocator, made, &instance_below);

	if (result == VK_SUCCESS) {
		get_properties = OF_INSTANCE(GetPhysicalDeviceProperties);
		get_features = OF_INSTANCE(GetPhysicalDeviceFeatures2);
		create_device = OF_INSTANCE(CreateDevice);
	}
	return result;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* It takes one pipeline. One with shader groups, of which the first must be its own, runs the last. */
static VkResult CreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
					const VkGraphicsPipelineCreateInfo *asked,
					const VkAllocationCallbacks *allocator,
					VkPipeline *pipeline)
{
	const VkGraphicsPipelineShaderGroupsCreateInfoNV *groups =
		gpf_vk_chain_find(asked, TYPE(GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV));
	VkGraphicsPipelineCreateInfo info = *asked;

	if (groups && groups->pGroups->pStages->pNext != info.pStages->pNext)
		return VK_ERROR_UNKNOWN;
	if (groups)
		info.pStages = groups->pGroups[groups->groupCount - 1].pStages;
	return OF_DEVICE(CreateGraphicsPipelines)(device, cache, 1, &info, allocator, pipeline);
}

static VkResult CreateRayTracingPipelinesKHR(VkDevice device, VkDeferredOperationKHR operation,
					     VkPipelineCache cache, uint32_t count,
					     const VkRayTracingPipelineCreateInfoKHR *infos,
					     const VkAllocationCallbacks *allocator,
					     VkPipeline *pipelines)
{
	deferred = (__typeof__(deferred)){ infos, count, pipelines, VK_NOT_READY };
	return VK_OPERATION_DEFERRED_KHR;
}

static VkResult DeferredOperationJoinKHR(VkDevice device, VkDeferredOperationKHR operation)
{
	deferred.result = OF_DEVICE(CreateRayTracingPipelinesKHR)(
		device, VK_NULL_HANDLE, VK_NULL_HANDLE, deferred.count, deferred.infos, NULL,
		deferred.pipelines);
	return VK_SUCCESS;
}

static VkResult GetDeferredOperationResultKHR(VkDevice device, VkDeferredOperationKHR operation)
{
	return deferred.result;
}

static VkResult DebugMarkerSetObjectNameEXT(VkDevice device,
					    const VkDebugMarkerObjectNameInfoEXT *info)
{
	return VK_SUCCESS;
}

static void GetShaderModuleIdentifierEXT(VkDevice device, VkShaderModule module,
					 VkShaderModuleIdentifierEXT *result)
{
	result->identifierSize = 1;
	result->identifier[0] = 0xd1;
}

static void GetShaderModuleCreateInfoIdentifierEXT(VkDevice device,
						   const VkShaderModuleCreateInfo *info,
						   VkShaderModuleIdentifierEXT *result)
{
	GetShaderModuleIdentifierEXT(device, VK_NULL_HANDLE, result);
}

static VkResult GetPipelineKeyKHR(VkDevice device, const VkPipelineCreateInfoKHR *info,
				  VkPipelineBinaryKeyKHR *key)
{
	key->keySize = 1;
	key->key[0] = 0xd2;
	return VK_SUCCESS;
}

static VkResult CreatePipelineBinariesKHR(VkDevice device,
					  const VkPipelineBinaryCreateInfoKHR *info,
					  const VkAllocationCallbacks *allocator,
					  VkPipelineBinaryHandlesInfoKHR *binaries)
{
	binaries->pipelineBinaryCount = 1;
	return VK_SUCCESS;
}

#define OR(call) !strcmp(name, "vk" #call) ? (PFN_vkVoidFunction)(PFN_vk##call){ call }:

/* clang-format off */
static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name)
{
	return OR(GetDeviceProcAddr) OR(CreateRayTracingPipelinesKHR) OR(DeferredOperationJoinKHR)
	       OR(GetDeferredOperationResultKHR) OR(DebugMarkerSetObjectNameEXT)
	       OR(GetShaderModuleIdentifierEXT) OR(GetShaderModuleCreateInfoIdentifierEXT)
	       OR(GetPipelineKeyKHR) OR(CreatePipelineBinariesKHR) OR(CreateGraphicsPipelines)
	       device_below(device, name);
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance handle, const char *name)
{
	return OR(GetInstanceProcAddr) OR(CreateInstance) OR(CreateDevice)
	       OR(GetPhysicalDeviceProperties) OR(GetPhysicalDeviceFeatures2)
	       instance_below(handle, name);
}
/* clang-format on */

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *layer)
{
	layer->pfnGetInstanceProcAddr = GetInstanceProcAddr;
	layer->pfnGetDeviceProcAddr = GetDeviceProcAddr;
	return VK_SUCCESS;
}
