/* SPDX-License-Identifier: MIT */
/* What the layer uses of Vulkan that Debian 12's headers lack. */
#ifndef GPF_VULKAN_NEWER_H
#define GPF_VULKAN_NEWER_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#ifndef VK_EXT_layer_settings
#define VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT ((VkStructureType)1000496000)

typedef enum VkLayerSettingTypeEXT {
	VK_LAYER_SETTING_TYPE_BOOL32_EXT = 0,
	VK_LAYER_SETTING_TYPE_STRING_EXT = 7,
} VkLayerSettingTypeEXT;

typedef struct VkLayerSettingEXT {
	const char *pLayerName;
	const char *pSettingName;
	VkLayerSettingTypeEXT type;
	uint32_t valueCount;
	const void *pValues;
} VkLayerSettingEXT;

typedef struct VkLayerSettingsCreateInfoEXT {
	VkStructureType sType;
	const void *pNext;
	uint32_t settingCount;
	const VkLayerSettingEXT *pSettings;
} VkLayerSettingsCreateInfoEXT;
#endif

#ifndef VK_KHR_maintenance5
#define VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR ((VkStructureType)1000470005)

typedef struct VkPipelineCreateFlags2CreateInfoKHR {
	VkStructureType sType;
	const void *pNext;
	uint64_t flags;
} VkPipelineCreateFlags2CreateInfoKHR;
#endif

#ifndef VK_EXT_shader_object
#define VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT ((VkStructureType)1000482002)
#define VK_OBJECT_TYPE_SHADER_EXT ((VkObjectType)1000482000)
#define VK_SHADER_CREATE_LINK_STAGE_BIT_EXT 1u

VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkShaderEXT)

typedef enum VkShaderCodeTypeEXT {
	VK_SHADER_CODE_TYPE_BINARY_EXT,
	VK_SHADER_CODE_TYPE_SPIRV_EXT,
} VkShaderCodeTypeEXT;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): Vulkan fixes the order */
typedef struct VkShaderCreateInfoEXT {
	VkStructureType sType;
	const void *pNext;
	VkFlags flags;
	VkShaderStageFlagBits stage;
	VkShaderStageFlags nextStage;
	VkShaderCodeTypeEXT codeType;
	size_t codeSize;
	const void *pCode;
	const char *pName;
	uint32_t setLayoutCount;
	const VkDescriptorSetLayout *pSetLayouts;
	uint32_t pushConstantRangeCount;
	const VkPushConstantRange *pPushConstantRanges;
	const VkSpecializationInfo *pSpecializationInfo;
} VkShaderCreateInfoEXT;

typedef VkResult (*PFN_vkCreateShadersEXT)(VkDevice, uint32_t, const VkShaderCreateInfoEXT *,
					   const VkAllocationCallbacks *, VkShaderEXT *);
typedef void (*PFN_vkDestroyShaderEXT)(VkDevice, VkShaderEXT, const VkAllocationCallbacks *);
typedef VkResult (*PFN_vkGetShaderBinaryDataEXT)(VkDevice, VkShaderEXT, size_t *, void *);
#endif

#ifndef VK_KHR_pipeline_binary
#define VK_PIPELINE_BINARY_MISSING_KHR ((VkResult)1000483000)
#define VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR ((VkStructureType)1000483002)

VK_DEFINE_NON_DISPATCHABLE_HANDLE(VkPipelineBinaryKHR)

typedef struct VkPipelineBinaryKeyKHR {
	VkStructureType sType;
	void *pNext;
	uint32_t keySize;
	uint8_t key[32];
} VkPipelineBinaryKeyKHR;

typedef struct VkPipelineCreateInfoKHR {
	VkStructureType sType;
	void *pNext;
} VkPipelineCreateInfoKHR;

typedef struct VkPipelineBinaryCreateInfoKHR {
	VkStructureType sType;
	const void *pNext;
	const struct VkPipelineBinaryKeysAndDataKHR *pKeysAndDataInfo;
	VkPipeline pipeline;
	const VkPipelineCreateInfoKHR *pPipelineCreateInfo;
} VkPipelineBinaryCreateInfoKHR;

typedef struct VkPipelineBinaryInfoKHR {
	VkStructureType sType;
	const void *pNext;
	uint32_t binaryCount;
	const VkPipelineBinaryKHR *pPipelineBinaries;
} VkPipelineBinaryInfoKHR;

typedef struct VkPipelineBinaryHandlesInfoKHR {
	VkStructureType sType;
	const void *pNext;
	uint32_t pipelineBinaryCount;
	VkPipelineBinaryKHR *pPipelineBinaries;
} VkPipelineBinaryHandlesInfoKHR;

typedef VkResult (*PFN_vkCreatePipelineBinariesKHR)(VkDevice, const VkPipelineBinaryCreateInfoKHR *,
						    const VkAllocationCallbacks *,
						    VkPipelineBinaryHandlesInfoKHR *);
typedef VkResult (*PFN_vkGetPipelineKeyKHR)(VkDevice, const VkPipelineCreateInfoKHR *,
					    VkPipelineBinaryKeyKHR *);
#endif

#endif
