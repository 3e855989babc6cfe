// SPDX-License-Identifier: MIT
/* Shader objects in place of a pipeline. */
#include "rig.h"

/* Each stage's code is chained to it, and the stages are in the order in which they run. */
void rig_build_objects(struct rig *rig, const VkPipelineShaderStageCreateInfo *stages,
		       uint32_t count, struct rig_pipeline *pipeline)
{
	const VkPushConstantRange pushed = { VK_SHADER_STAGE_ALL, 0, 4 * RIG_PUSHED };
	VkShaderCreateInfoEXT infos[RIG_MAX_STAGES];

	for (uint32_t i = 0; i < count; i++) {
		const VkShaderModuleCreateInfo *code = stages[i].pNext;

		infos[i] = (VkShaderCreateInfoEXT){
			RIG_TYPE(SHADER_CREATE_INFO_EXT),
			.stage = stages[i].stage,
			.nextStage = i + 1 < count ? stages[i + 1].stage : 0,
			.codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
			.codeSize = code->codeSize,
			.pCode = code->pCode,
			.pName = stages[i].pName,
			.setLayoutCount = 1,
			.pSetLayouts = &rig->set_layout,
			.pushConstantRangeCount = 1,
			.pPushConstantRanges = &pushed,
			.pSpecializationInfo = stages[i].pSpecializationInfo,
		};
		pipeline->object_stages[i] = stages[i].stage;
	}
	pipeline->nobjects = count;
	RIG_CHECK(RIG_CALL(rig, CreateShadersEXT)(rig->device, count, infos, NULL,
						  pipeline->objects));
}

/* All that rig_build_graphics() would have put in the pipeline. */
static void set_state(struct rig *rig, VkCommandBuffer commands,
		      const struct rig_pipeline *pipeline)
{
#define SET(name, ...) RIG_CALL(rig, CmdSet##name)(commands, __VA_ARGS__)
	SET(ViewportWithCount, 1, &rig_viewport);
	SET(ScissorWithCount, 1, &rig_area);
	SET(VertexInputEXT, 0, NULL, 0, NULL);
	SET(PrimitiveTopology, rig_topology(pipeline));
	SET(PrimitiveRestartEnable, false);
	SET(PatchControlPointsEXT, 3);
	SET(TessellationDomainOriginEXT, VK_TESSELLATION_DOMAIN_ORIGIN_UPPER_LEFT);
	SET(RasterizerDiscardEnable, false);
	SET(RasterizationSamplesEXT, VK_SAMPLE_COUNT_1_BIT);
	SET(SampleMaskEXT, VK_SAMPLE_COUNT_1_BIT, &(VkSampleMask){ 1 });
	SET(AlphaToCoverageEnableEXT, false);
	SET(PolygonModeEXT, VK_POLYGON_MODE_FILL);
	SET(CullMode, VK_CULL_MODE_NONE);
	SET(FrontFace, VK_FRONT_FACE_COUNTER_CLOCKWISE);
	SET(DepthTestEnable, false);
	SET(DepthWriteEnable, false);
	SET(DepthBiasEnable, false);
	SET(StencilTestEnable, false);
	SET(ColorBlendEnableEXT, 0, 1, &(VkBool32){ false });
	SET(ColorWriteMaskEXT, 0, 1, &(VkColorComponentFlags){ 0xf });
}

void rig_bind_objects(struct rig *rig, VkCommandBuffer commands,
		      const struct rig_pipeline *pipeline)
{
	PFN_vkCmdBindShadersEXT bind = RIG_CALL(rig, CmdBindShadersEXT);
	VkShaderStageFlags all = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;

	if (rig->features & RIG_TESSELLATION)
		all |= VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT |
		       VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT;
	if (rig->features & RIG_GEOMETRY)
		all |= VK_SHADER_STAGE_GEOMETRY_BIT;
	if (rig->features & RIG_MESH)
		all |= VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
	if (pipeline->point == VK_PIPELINE_BIND_POINT_GRAPHICS) {
		/* A stage that the device has must be bound, if only to nothing. */
		for (VkShaderStageFlagBits stage = 1; stage <= all; stage <<= 1)
			if (stage & all)
				bind(commands, 1, &stage, NULL);
		set_state(rig, commands, pipeline);
	}
	bind(commands, pipeline->nobjects, pipeline->object_stages, pipeline->objects);
}
