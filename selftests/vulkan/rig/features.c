// SPDX-License-Identifier: MIT
/* Makes the device, asking for features in the way that is usual for the version of the API. */
#include <err.h>
#include <string.h>

#include "rig.h"

struct request {
	VkDeviceCreateInfo info;
	const char *extensions[16];
	VkExtensionProperties offered[512];
	uint32_t noffered;
};

static bool offers(const struct request *request, const char *name)
{
	for (uint32_t i = 0; i < request->noffered; i++)
		if (!strcmp(request->offered[i].extensionName, name))
			return true;
	return false;
}

static void chain(struct request *request, void *features)
{
	((VkBaseOutStructure *)features)->pNext = (void *)request->info.pNext;
	request->info.pNext = features;
}

static void need(struct request *request, const char *extension, void *features)
{
	if (!offers(request, extension))
		errx(RIG_LACKS, "the device lacks %s", extension);
	request->extensions[request->info.enabledExtensionCount++] = extension;
	if (features)
		chain(request, features);
}

void rig_create_device(struct rig *rig)
{
#define HAS(features_) (!!(rig->features & (features_)))
#define FEATURES(name) RIG_TYPE(PHYSICAL_DEVICE_##name)
	VkPhysicalDeviceFeatures2 v10 = {
		FEATURES(FEATURES_2),
		.features.shaderInt16 = HAS(RIG_NUMBERS),
		.features.shaderInt64 = HAS(RIG_NUMBERS),
		.features.shaderFloat64 = HAS(RIG_NUMBERS),
		.features.vertexPipelineStoresAndAtomics = HAS(RIG_STORES),
		.features.fragmentStoresAndAtomics = HAS(RIG_STORES),
		.features.tessellationShader = HAS(RIG_TESSELLATION),
		.features.geometryShader = HAS(RIG_GEOMETRY),
	};
	VkPhysicalDeviceVulkan12Features v12 = {
		FEATURES(VULKAN_1_2_FEATURES),
		.shaderInt8 = HAS(RIG_NUMBERS),
		.shaderFloat16 = HAS(RIG_NUMBERS),
		.vulkanMemoryModel = HAS(RIG_MEMORY_MODEL),
		.bufferDeviceAddress = HAS(RIG_ADDRESSES | RIG_RAYS),
		.timelineSemaphore = HAS(RIG_WAITS),
		.hostQueryReset = HAS(RIG_WAITS),
	};
	VkPhysicalDeviceVulkan13Features v13 = {
		FEATURES(VULKAN_1_3_FEATURES),
		.dynamicRendering = HAS(RIG_DRAWING | RIG_OBJECTS),
		.shaderDemoteToHelperInvocation = HAS(RIG_DRAWING),
		.shaderTerminateInvocation = HAS(RIG_DRAWING),
		.synchronization2 = HAS(RIG_WAITS),
		.maintenance4 = true, /* SPIR-V 1.6 gives workgroup sizes in a way that needs it */
	};
	VkPhysicalDeviceVulkanMemoryModelFeatures model = {
		FEATURES(VULKAN_MEMORY_MODEL_FEATURES),
		.vulkanMemoryModel = true,
	};
	VkPhysicalDeviceMeshShaderFeaturesEXT mesh = {
		FEATURES(MESH_SHADER_FEATURES_EXT),
		.taskShader = true,
		.meshShader = true,
	};
	VkPhysicalDeviceAccelerationStructureFeaturesKHR scenes = {
		FEATURES(ACCELERATION_STRUCTURE_FEATURES_KHR),
		.accelerationStructure = true,
	};
	VkPhysicalDeviceRayTracingPipelineFeaturesKHR rays = {
		FEATURES(RAY_TRACING_PIPELINE_FEATURES_KHR),
		.rayTracingPipeline = true,
	};
	VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries = {
		FEATURES(GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT),
		.graphicsPipelineLibrary = true,
	};
	VkPhysicalDeviceShaderObjectFeaturesEXT objects = {
		FEATURES(SHADER_OBJECT_FEATURES_EXT),
		.shaderObject = true,
	};
	VkPhysicalDeviceShaderClockFeaturesKHR clock = {
		FEATURES(SHADER_CLOCK_FEATURES_KHR),
		.shaderDeviceClock = true,
	};
	/* On every driver in use, the first family can do everything. */
	const VkDeviceQueueCreateInfo queue = {
		RIG_TYPE(DEVICE_QUEUE_CREATE_INFO),
		.queueCount = 1,
		.pQueuePriorities = &(float){ 1 },
	};
	struct request request = {
		.info = { RIG_TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
			  .pQueueCreateInfos = &queue,
			  .ppEnabledExtensionNames = request.extensions },
		.noffered = 512,
	};

	RIG_CHECK(vkEnumerateDeviceExtensionProperties(rig->gpu, NULL, &request.noffered,
						       request.offered));
	if (rig->api == VK_API_VERSION_1_0)
		request.info.pEnabledFeatures = &v10.features;
	else
		chain(&request, &v10);
	if (rig->api >= VK_API_VERSION_1_2)
		chain(&request, &v12);
	else if (HAS(RIG_MEMORY_MODEL))
		need(&request, "VK_KHR_vulkan_memory_model", &model);
	if (rig->api >= VK_API_VERSION_1_3)
		chain(&request, &v13);
	else if (offers(&request, "VK_KHR_shader_non_semantic_info"))
		need(&request, "VK_KHR_shader_non_semantic_info", NULL);

	if (HAS(RIG_CLOCK))
		need(&request, "VK_KHR_shader_clock", &clock);
	if (HAS(RIG_MESH))
		need(&request, "VK_EXT_mesh_shader", &mesh);
	if (HAS(RIG_RAYS)) {
		need(&request, "VK_KHR_ray_tracing_pipeline", &rays);
		need(&request, "VK_KHR_acceleration_structure", &scenes);
		need(&request, "VK_KHR_deferred_host_operations", NULL);
	}
	/* This feature is also what allows inline modules. */
	if (HAS(RIG_LIBRARIES | RIG_INLINE)) {
		need(&request, "VK_EXT_graphics_pipeline_library", &libraries);
		need(&request, "VK_KHR_pipeline_library", NULL);
	}
	if (HAS(RIG_OBJECTS))
		need(&request, "VK_EXT_shader_object", &objects);
	RIG_CHECK(vkCreateDevice(rig->gpu, &request.info, NULL, &rig->device));
}
