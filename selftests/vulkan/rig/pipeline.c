// SPDX-License-Identifier: MIT
/* From SPIR-V files to a pipeline of whatever kind their stages call for, and running it. */
#include <err.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"

static VkShaderStageFlagBits stage_of_model(uint32_t model)
{
	if (model <= SpvExecutionModelGLCompute)
		return VK_SHADER_STAGE_VERTEX_BIT << model;
	switch (model) {
	case SpvExecutionModelTaskEXT:
		return VK_SHADER_STAGE_TASK_BIT_EXT;
	case SpvExecutionModelMeshEXT:
		return VK_SHADER_STAGE_MESH_BIT_EXT;
	case SpvExecutionModelRayGenerationKHR:
		return VK_SHADER_STAGE_RAYGEN_BIT_KHR;
	case SpvExecutionModelIntersectionKHR:
		return VK_SHADER_STAGE_INTERSECTION_BIT_KHR;
	case SpvExecutionModelAnyHitKHR:
		return VK_SHADER_STAGE_ANY_HIT_BIT_KHR;
	case SpvExecutionModelClosestHitKHR:
		return VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR;
	case SpvExecutionModelMissKHR:
		return VK_SHADER_STAGE_MISS_BIT_KHR;
	case SpvExecutionModelCallableKHR:
		return VK_SHADER_STAGE_CALLABLE_BIT_KHR;
	default:
		errx(1, "unknown execution model %u", model);
	}
}

static VkShaderStageFlagBits stage_of(const VkShaderModuleCreateInfo *code, const char *entry)
{
	const uint32_t *word = code->pCode + 5, *end = code->pCode + code->codeSize / 4;

	for (; word + 3 < end && *word >> 16; word += *word >> 16)
		if ((*word & 0xffff) == SpvOpEntryPoint && !strcmp((const char *)(word + 3), entry))
			return stage_of_model(word[1]);
	errx(1, "no entry point is called %s", entry);
}

static void set_name(struct rig *rig, VkObjectType type, uint64_t handle, const char *name)
{
	const VkDebugUtilsObjectNameInfoEXT info = {
		RIG_TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT),
		.objectType = type,
		.objectHandle = handle,
		.pObjectName = name,
	};

	if (name && handle)
		RIG_CHECK(RIG_CALL(rig, SetDebugUtilsObjectNameEXT)(rig->device, &info));
}

static void build_compute(struct rig *rig, const VkPipelineShaderStageCreateInfo *stage,
			  struct rig_pipeline *pipeline)
{
	const VkComputePipelineCreateInfo info = {
		RIG_TYPE(COMPUTE_PIPELINE_CREATE_INFO),
		.stage = *stage,
		.layout = rig->layout,
	};

	RIG_CHECK(vkCreateComputePipelines(rig->device, rig->cache, 1, &info, NULL,
					   &pipeline->handle));
}

static void build(struct rig *rig, const VkPipelineShaderStageCreateInfo *stages, uint32_t count,
		  struct rig_pipeline *pipeline)
{
	*pipeline = (struct rig_pipeline){ .point = VK_PIPELINE_BIND_POINT_GRAPHICS };
	for (uint32_t i = 0; i < count; i++)
		pipeline->stages |= stages[i].stage;
	if (pipeline->stages & VK_SHADER_STAGE_COMPUTE_BIT)
		pipeline->point = VK_PIPELINE_BIND_POINT_COMPUTE;
	if (pipeline->stages & VK_SHADER_STAGE_RAYGEN_BIT_KHR)
		pipeline->point = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;

	if (rig->features & RIG_OBJECTS)
		rig_build_objects(rig, stages, count, pipeline);
	else if (pipeline->point == VK_PIPELINE_BIND_POINT_COMPUTE)
		build_compute(rig, stages, pipeline);
	else if (pipeline->point == VK_PIPELINE_BIND_POINT_GRAPHICS)
		rig_build_graphics(rig, stages, count, pipeline);
	else
		rig_build_rays(rig, stages, count, pipeline);
}

void rig_build(struct rig *rig, const struct rig_recipe *recipe, struct rig_pipeline *pipeline)
{
	VkPipelineShaderStageCreateInfo stages[RIG_MAX_STAGES] = { 0 };
	VkShaderModuleCreateInfo code[RIG_MAX_STAGES] = { 0 };
	VkShaderModule modules[RIG_MAX_STAGES] = { 0 };
	bool has_modules = !(rig->features & (RIG_INLINE | RIG_OBJECTS));
	VkSpecializationMapEntry entries[8];
	const VkSpecializationInfo constants = { recipe->nconstants, entries,
						 4ul * recipe->nconstants, recipe->constants };

	for (uint32_t i = 0; i < recipe->nconstants; i++)
		entries[i] = (VkSpecializationMapEntry){ i, 4 * i, 4 };
	for (uint32_t i = 0; i < recipe->count; i++) {
		const char *entry = recipe->shaders[i].entry ?: "main";
		uint32_t first = 0;

		while (strcmp(recipe->shaders[first].file, recipe->shaders[i].file) != 0)
			first++;
		if (first == i) {
			code[i].sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO;
			code[i].pCode = rig_read_file(recipe->shaders[i].file, &code[i].codeSize);
		}
		if (first == i && has_modules)
			RIG_CHECK(vkCreateShaderModule(rig->device, &code[i], NULL, &modules[i]));
		set_name(rig, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)modules[i],
			 recipe->module_name);
		stages[i] = (VkPipelineShaderStageCreateInfo){
			RIG_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
			.pNext = has_modules ? NULL : &code[first],
			.stage = stage_of(&code[first], entry),
			.module = modules[first],
			.pName = entry,
			.pSpecializationInfo = recipe->nconstants ? &constants : NULL,
		};
	}
	build(rig, stages, recipe->count, pipeline);
	set_name(rig, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline->handle, recipe->name);
	for (uint32_t i = 0; i < recipe->count; i++) {
		set_name(rig, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)pipeline->objects[i],
			 recipe->name);
		vkDestroyShaderModule(rig->device, modules[i], NULL);
		free((void *)code[i].pCode);
	}
}

void rig_destroy(struct rig *rig, struct rig_pipeline *pipeline)
{
	vkDestroyPipeline(rig->device, pipeline->handle, NULL);
	for (int i = 0; i < 2 && pipeline->libraries[i]; i++)
		vkDestroyPipeline(rig->device, pipeline->libraries[i], NULL);
	for (uint32_t i = 0; i < pipeline->nobjects; i++)
		RIG_CALL(rig, DestroyShaderEXT)(rig->device, pipeline->objects[i], NULL);
	if (pipeline->table.handle)
		rig_free_buffer(rig, &pipeline->table);
}

void rig_run(struct rig *rig, VkCommandBuffer commands, const struct rig_pipeline *pipeline,
	     const uint32_t size[3], const uint32_t *pushed)
{
	if (pipeline->nobjects)
		rig_bind_objects(rig, commands, pipeline);
	else
		vkCmdBindPipeline(commands, pipeline->point, pipeline->handle);
	vkCmdBindDescriptorSets(commands, pipeline->point, rig->layout, 0, 1, &rig->set, 0, NULL);
	vkCmdPushConstants(commands, rig->layout, VK_SHADER_STAGE_ALL, 0, 4 * RIG_PUSHED, pushed);

	if (pipeline->point == VK_PIPELINE_BIND_POINT_COMPUTE)
		vkCmdDispatch(commands, size[0], size[1], size[2]);
	else if (pipeline->point == VK_PIPELINE_BIND_POINT_GRAPHICS)
		rig_draw(rig, commands, pipeline, size);
	else
		rig_trace(rig, commands, pipeline, size);
	rig_barrier(commands);
}
