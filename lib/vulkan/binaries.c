// SPDX-License-Identifier: MIT
/*
 * VK_KHR_pipeline_binary. The binary of a pipeline that prints would hold this run's addresses. A
 * later run may hand it to the driver with no layer between, and the driver need not check it. So
 * none is given out. A pipeline cache needs no such care, as its keys are made from the code.
 */
#include "vulkan/objects.h"

static bool may_print(struct gpf_vk_device *device, const VkPipelineCreateInfoKHR *info)
{
	return info && !device->lacks && gpf_vk_pipeline_may_print(device, info->pNext);
}

static VkResult create_binaries(VkDevice handle, const VkPipelineBinaryCreateInfoKHR *info,
				const VkAllocationCallbacks *allocator,
				VkPipelineBinaryHandlesInfoKHR *binaries)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);
	bool captured = gpf_vk_object_is_captured(
		gpf_vk_object_find(device, VK_OBJECT_TYPE_PIPELINE, (uint64_t)info->pipeline));

	if (!captured && !may_print(device, info->pPipelineCreateInfo))
		return device->CreatePipelineBinariesKHR(handle, info, allocator, binaries);
	for (uint32_t i = 0; binaries->pPipelineBinaries && i < binaries->pipelineBinaryCount; i++)
		binaries->pPipelineBinaries[i] = VK_NULL_HANDLE;
	binaries->pipelineBinaryCount = 0;
	if (!captured)
		return VK_PIPELINE_BINARY_MISSING_KHR;
	gpf_warn_once("a Vulkan pipeline that prints is good for this run only, so "
		      "vkCreatePipelineBinariesKHR() fails for it");
	return VK_ERROR_INITIALIZATION_FAILED;
}

/* A changed key keeps the program from finding binaries that it saved without gpuprintf. */
static VkResult get_key(VkDevice handle, const VkPipelineCreateInfoKHR *info,
			VkPipelineBinaryKeyKHR *key)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);
	VkResult result = device->GetPipelineKeyKHR(handle, info, key);

	if (result == VK_SUCCESS && may_print(device, info))
		for (uint32_t i = 0; i < key->keySize; i++)
			key->key[i] ^= 0xff;
	return result;
}

const struct gpf_vk_hook gpf_vk_binary_hooks[] = {
	GPF_VK_HOOK(CreatePipelineBinariesKHR, create_binaries),
	GPF_VK_HOOK(GetPipelineKeyKHR, get_key),
	{ 0 },
};
