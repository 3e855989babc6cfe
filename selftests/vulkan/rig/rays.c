// SPDX-License-Identifier: MIT
/* Ray-tracing pipelines. */
#include <err.h>

#include "rig.h"

/* Of the table of groups. No device asks for a stricter alignment. */
#define STRIDE 64ul

enum {
	GENERATE,
	MISS,
	CALL,
	HIT_TRIANGLE,
	HIT_BOX,
	GROUPS
};

static uint32_t index_of(const VkRayTracingPipelineCreateInfoKHR *info, VkShaderStageFlags stage)
{
	for (uint32_t i = 0; i < info->stageCount; i++)
		if (info->pStages[i].stage == stage)
			return i;
	errx(1, "the pipeline lacks the stage %#x", stage);
}

static void fill_groups(const VkRayTracingPipelineCreateInfoKHR *info,
			VkRayTracingShaderGroupCreateInfoKHR *groups)
{
#define SHADER(stage) index_of(info, VK_SHADER_STAGE_##stage##_BIT_KHR)
	for (int i = 0; i < GROUPS; i++)
		groups[i] = (VkRayTracingShaderGroupCreateInfoKHR){
			RIG_TYPE(RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR),
			.generalShader = VK_SHADER_UNUSED_KHR,
			.closestHitShader = VK_SHADER_UNUSED_KHR,
			.anyHitShader = VK_SHADER_UNUSED_KHR,
			.intersectionShader = VK_SHADER_UNUSED_KHR,
		};
	groups[GENERATE].generalShader = SHADER(RAYGEN);
	groups[MISS].generalShader = SHADER(MISS);
	groups[CALL].generalShader = SHADER(CALLABLE);
	groups[HIT_TRIANGLE].type = VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR;
	groups[HIT_TRIANGLE].closestHitShader = SHADER(CLOSEST_HIT);
	groups[HIT_TRIANGLE].anyHitShader = SHADER(ANY_HIT);
	groups[HIT_BOX].type = VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR;
	groups[HIT_BOX].closestHitShader = SHADER(CLOSEST_HIT);
	groups[HIT_BOX].intersectionShader = SHADER(INTERSECTION);
}

static void create(struct rig *rig, const VkRayTracingPipelineCreateInfoKHR *info,
		   VkPipeline *pipeline)
{
	VkDeferredOperationKHR later = VK_NULL_HANDLE;

	if (rig->features & RIG_DEFERRED)
		RIG_CHECK(RIG_CALL(rig, CreateDeferredOperationKHR)(rig->device, NULL, &later));
	RIG_CHECK(RIG_CALL(rig, CreateRayTracingPipelinesKHR)(rig->device, later, rig->cache, 1,
							      info, NULL, pipeline));
	if (!later)
		return;
	while (RIG_CALL(rig, GetDeferredOperationResultKHR)(rig->device, later) == VK_NOT_READY)
		RIG_CHECK(RIG_CALL(rig, DeferredOperationJoinKHR)(rig->device, later));
	RIG_CHECK(RIG_CALL(rig, GetDeferredOperationResultKHR)(rig->device, later));
	RIG_CALL(rig, DestroyDeferredOperationKHR)(rig->device, later, NULL);
}

static void make_table(struct rig *rig, struct rig_pipeline *pipeline)
{
	VkPhysicalDeviceRayTracingPipelinePropertiesKHR rays = {
		RIG_TYPE(PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_PROPERTIES_KHR),
	};
	VkPhysicalDeviceProperties2 all = { RIG_TYPE(PHYSICAL_DEVICE_PROPERTIES_2),
					    .pNext = &rays };

	vkGetPhysicalDeviceProperties2(rig->gpu, &all);
	pipeline->table = rig_buffer(rig, GROUPS * STRIDE,
				     VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR |
					     VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
	for (size_t i = 0; i < GROUPS; i++)
		RIG_CHECK(RIG_CALL(rig, GetRayTracingShaderGroupHandlesKHR)(
			rig->device, pipeline->handle, i, 1, rays.shaderGroupHandleSize,
			(char *)pipeline->table.data + i * STRIDE));
}

void rig_build_rays(struct rig *rig, const VkPipelineShaderStageCreateInfo *stages, uint32_t count,
		    struct rig_pipeline *pipeline)
{
	VkRayTracingShaderGroupCreateInfoKHR groups[GROUPS];
	const VkRayTracingPipelineInterfaceCreateInfoKHR interface = {
		RIG_TYPE(RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR),
		.maxPipelineRayPayloadSize = 16,
		.maxPipelineRayHitAttributeSize = 16,
	};
	const VkPipelineLibraryCreateInfoKHR libraries = {
		RIG_TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR),
		.libraryCount = 1,
		.pLibraries = pipeline->libraries,
	};
	VkRayTracingPipelineCreateInfoKHR info = {
		RIG_TYPE(RAY_TRACING_PIPELINE_CREATE_INFO_KHR),
		.stageCount = count,
		.pStages = stages,
		.groupCount = GROUPS,
		.pGroups = groups,
		.maxPipelineRayRecursionDepth = 1,
		.layout = rig->layout,
	};

	fill_groups(&info, groups);
	if (rig->features & RIG_LIBRARIES) {
		info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
		info.pLibraryInterface = &interface;
		create(rig, &info, pipeline->libraries);
		info.flags = info.stageCount = info.groupCount = 0;
		info.pLibraryInfo = &libraries;
	}
	create(rig, &info, &pipeline->handle);
	make_table(rig, pipeline);
}

void rig_trace(struct rig *rig, VkCommandBuffer commands, const struct rig_pipeline *pipeline,
	       const uint32_t size[3])
{
#define REGION(first, count)                                                                  \
	&(VkStridedDeviceAddressRegionKHR){ pipeline->table.address + (first)*STRIDE, STRIDE, \
					    (count)*STRIDE }
	RIG_CALL(rig, CmdTraceRaysKHR)
	(commands, REGION(GENERATE, 1), REGION(MISS, 1), REGION(HIT_TRIANGLE, 2), REGION(CALL, 1),
	 size[0], size[1], size[2]);
}
