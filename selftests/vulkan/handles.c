// SPDX-License-Identifier: MIT
/*
 * Usage: handles CASE FILE...
 * Uses modules, pipelines and shader objects in ways that vkrun does not. See cases[].
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "rig/rig.h"

static struct rig rig;
static char **files;

static void run_on(struct rig *on, const struct rig_pipeline *pipeline, uint32_t size)
{
	VkCommandBuffer commands = rig_begin(on);

	rig_run(on, commands, pipeline, (uint32_t[]){ size, 1, 1 }, (uint32_t[RIG_PUSHED]){ 0 });
	rig_end(on, commands);
	rig_submit(on, commands);
	rig_wait(on);
}

static VkShaderModuleCreateInfo code_of(const char *file)
{
	VkShaderModuleCreateInfo code = { RIG_TYPE(SHADER_MODULE_CREATE_INFO) };

	code.pCode = rig_read_file(file, &code.codeSize);
	return code;
}

static VkShaderModule module_of(const char *file)
{
	VkShaderModuleCreateInfo code = code_of(file);
	VkShaderModule module;

	RIG_CHECK(vkCreateShaderModule(rig.device, &code, NULL, &module));
	return module;
}

static VkComputePipelineCreateInfo compute_info(VkShaderModule module, const void *chain)
{
	return (VkComputePipelineCreateInfo){
		RIG_TYPE(COMPUTE_PIPELINE_CREATE_INFO),
		.stage = { RIG_TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .pNext = chain,
			   .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module,
			   .pName = "main" },
		.layout = rig.layout,
	};
}

static VkPipeline pipeline_of(VkShaderModule module, const void *chain)
{
	VkComputePipelineCreateInfo info = compute_info(module, chain);
	VkPipeline pipeline;

	RIG_CHECK(vkCreateComputePipelines(rig.device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
	return pipeline;
}

static void run(VkPipeline handle)
{
	run_on(&rig, &(struct rig_pipeline){ VK_PIPELINE_BIND_POINT_COMPUTE, .handle = handle }, 1);
}

static VkDebugUtilsObjectNameInfoEXT name_info(VkObjectType type, uint64_t handle, const char *name)
{
	return (VkDebugUtilsObjectNameInfoEXT){ RIG_TYPE(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), NULL,
						type, handle, name };
}

static void set_name(VkObjectType type, uint64_t handle, const char *name)
{
	VkDebugUtilsObjectNameInfoEXT info = name_info(type, handle, name);

	RIG_CHECK(RIG_CALL(&rig, SetDebugUtilsObjectNameEXT)(rig.device, &info));
}

/* Each run has what its comment says as its kernel. */
static void names(void)
{
	VkShaderModule module = module_of(files[0]);
	VkPipeline first = pipeline_of(module, NULL), second;
	VkShaderModuleCreateInfo code = code_of(files[0]);
	VkDebugUtilsObjectNameInfoEXT name = name_info(VK_OBJECT_TYPE_SHADER_MODULE, 0, "stage");

	run(first); /* main */
	set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)first, "first");
	run(first); /* first */
	second = pipeline_of(module, NULL);
	set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)second, "second");
	run(first); /* main */
	vkDestroyPipeline(rig.device, first, NULL);
	run(second); /* second */
	set_name(VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module, "gone");
	set_name(VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module, "");
	run(second); /* second */
	set_name(VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module, "module");
	vkDestroyShaderModule(rig.device, module, NULL);
	run(second); /* module */
	vkDestroyPipeline(rig.device, second, NULL);

	name.pNext = &code;
	first = pipeline_of(VK_NULL_HANDLE, &name);
	set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)first, "first");
	run(first); /* stage */
	vkDestroyPipeline(rig.device, first, NULL);
}

static void marker(void)
{
	VkPipeline pipeline = pipeline_of(module_of(files[0]), NULL);
	const VkDebugMarkerObjectNameInfoEXT info = { RIG_TYPE(DEBUG_MARKER_OBJECT_NAME_INFO_EXT),
						      NULL,
						      VK_DEBUG_REPORT_OBJECT_TYPE_PIPELINE_EXT,
						      (uint64_t)pipeline, "marked" };

	/* The rig has not turned the extension on, so the loader offers it only for the instance. */
	RIG_CHECK(((PFN_vkDebugMarkerSetObjectNameEXT)vkGetInstanceProcAddr(
		rig.instance, "vkDebugMarkerSetObjectNameEXT"))(rig.device, &info));
	run(pipeline);
}

/* Makes pipelines of all the files in one call, with the last one inline, and runs them. */
static void batch(void)
{
	VkShaderModuleCreateInfo code = code_of(files[2]);
	const VkComputePipelineCreateInfo infos[] = { compute_info(module_of(files[0]), NULL),
						      compute_info(module_of(files[1]), NULL),
						      compute_info(VK_NULL_HANDLE, &code) };
	VkPipeline pipelines[3];

	RIG_CHECK(vkCreateComputePipelines(rig.device, VK_NULL_HANDLE, 3, infos, NULL, pipelines));
	if (infos[2].stage.pNext != &code || code.codeSize != code_of(files[2]).codeSize)
		errx(1, "the infos have changed");
	for (int i = 0; i < 2; i++)
		vkDestroyShaderModule(rig.device, infos[i].stage.module, NULL);
	for (int i = 0; i < 3; i++) {
		run(pipelines[i]);
		vkDestroyPipeline(rig.device, pipelines[i], NULL);
	}
}

static void print_bytes(const char *label, const uint8_t *bytes, uint32_t size)
{
	printf("%s ", label);
	for (uint32_t i = 0; i < size; i++)
		printf("%02x", bytes[i]);
	putchar('\n');
}

static void print_binaries(const char *label, VkPipeline pipeline, VkPipelineCreateInfoKHR *probe)
{
	VkPipelineBinaryCreateInfoKHR info = { .pipeline = pipeline, .pPipelineCreateInfo = probe };
	VkPipelineBinaryHandlesInfoKHR made = { .pipelineBinaryCount = 9 };
	VkResult result = RIG_CALL(&rig, CreatePipelineBinariesKHR)(rig.device, &info, NULL, &made);

	printf("%s %d %u\n", label, result, made.pipelineBinaryCount);
}

/* Prints all that a program could save of a pipeline. */
static void saved(void)
{
	VkShaderModule module = module_of(files[0]);
	VkShaderModuleCreateInfo code = code_of(files[0]);
	VkComputePipelineCreateInfo info = compute_info(VK_NULL_HANDLE, &code);
	VkShaderModuleIdentifierEXT id = { RIG_TYPE(SHADER_MODULE_IDENTIFIER_EXT) };
	VkPipelineCreateInfoKHR probe = { .pNext = &info };
	VkPipelineBinaryKeyKHR key = { 0 };

	RIG_CALL(&rig, GetShaderModuleIdentifierEXT)(rig.device, module, &id);
	print_bytes("identifier", id.identifier, id.identifierSize);
	id.identifierSize = 0;
	RIG_CALL(&rig, GetShaderModuleCreateInfoIdentifierEXT)(rig.device, &code, &id);
	print_bytes("identifier", id.identifier, id.identifierSize);
	RIG_CHECK(RIG_CALL(&rig, GetPipelineKeyKHR)(rig.device, NULL, &key));
	print_bytes("global", key.key, key.keySize);
	RIG_CHECK(RIG_CALL(&rig, GetPipelineKeyKHR)(rig.device, &probe, &key));
	print_bytes("key", key.key, key.keySize);
	print_binaries("cached", VK_NULL_HANDLE, &probe);
	print_binaries("binaries", pipeline_of(module, NULL), NULL);
}

/* Makes a linked vertex and fragment shader. Only from SPIR-V do they get a name and a constant. */
static VkResult make_objects(VkShaderCodeTypeEXT type, struct rig_pipeline *pipeline)
{
	const VkSpecializationInfo constant = { 1, &(VkSpecializationMapEntry){ 0, 0, 4 }, 4,
						&(uint32_t){ 42 } };
	const VkPushConstantRange range = { VK_SHADER_STAGE_ALL, 0, 4 * RIG_PUSHED };
	VkShaderCreateInfoEXT infos[2] = { { .stage = VK_SHADER_STAGE_VERTEX_BIT,
					     .nextStage = VK_SHADER_STAGE_FRAGMENT_BIT },
					   { .stage = VK_SHADER_STAGE_FRAGMENT_BIT } };

	*pipeline = (struct rig_pipeline){ VK_PIPELINE_BIND_POINT_GRAPHICS, .nobjects = 2 };
	for (int i = 0; i < 2; i++) {
		infos[i].sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT;
		infos[i].flags = VK_SHADER_CREATE_LINK_STAGE_BIT_EXT;
		infos[i].codeType = type;
		infos[i].pCode = rig_read_file(files[i], &infos[i].codeSize);
		infos[i].setLayoutCount = infos[i].pushConstantRangeCount = 1;
		infos[i].pSetLayouts = &rig.set_layout;
		infos[i].pPushConstantRanges = &range;
		if (type == VK_SHADER_CODE_TYPE_SPIRV_EXT) {
			infos[i].pName = "main";
			infos[i].pSpecializationInfo = &constant;
		}
		pipeline->stages |= pipeline->object_stages[i] = infos[i].stage;
	}
	return RIG_CALL(&rig, CreateShadersEXT)(rig.device, 2, infos, NULL, pipeline->objects);
}

/* From two files of SPIR-V to two of binaries. */
static void save(void)
{
	PFN_vkGetShaderBinaryDataEXT get = RIG_CALL(&rig, GetShaderBinaryDataEXT);
	struct rig_pipeline pipeline;

	RIG_CHECK(make_objects(VK_SHADER_CODE_TYPE_SPIRV_EXT, &pipeline));
	for (int i = 0; i < 2; i++) {
		FILE *file = fopen(files[2 + i], "w");
		gpf_scoped void *data = NULL;
		size_t size;

		RIG_CHECK(get(rig.device, pipeline.objects[i], &size, NULL));
		data = malloc(size);
		if (get(rig.device, pipeline.objects[i], &(size_t){ size - 1 }, data) !=
		    VK_INCOMPLETE)
			errx(1, "the binary fits in too little room");
		RIG_CHECK(get(rig.device, pipeline.objects[i], &size, data));
		if (!file || fwrite(data, 1, size, file) != size || fclose(file))
			err(1, "%s", files[2 + i]);
	}
	rig_destroy(&rig, &pipeline);
}

static void load(void)
{
	struct rig_pipeline pipeline;
	VkResult result = make_objects(VK_SHADER_CODE_TYPE_BINARY_EXT, &pipeline);

	if (result)
		printf("result %d\n", result);
	else
		run_on(&rig, &pipeline, 3);
	rig_destroy(&rig, &pipeline);
}

/* Has a device of its own, and meanwhile uses the shared one. */
static void *work(void *shared)
{
	for (int round = 0; round < 2; round++) {
		struct rig own = { 0 };
		struct rig_pipeline pipeline;

		rig_open(&own);
		rig_build(&own, &(struct rig_recipe){ .shaders[0].file = files[0], .count = 1 },
			  &pipeline);
		run_on(&own, &pipeline, 1);
		rig_destroy(&own, &pipeline);
		rig_close(&own);
		for (int i = 0; i < 20; i++) {
			VkPipeline handle = pipeline_of(*(VkShaderModule *)shared, NULL);

			set_name(VK_OBJECT_TYPE_PIPELINE, (uint64_t)handle, "busy");
			vkDestroyShaderModule(rig.device, module_of(files[0]), NULL);
			vkDestroyPipeline(rig.device, handle, NULL);
		}
	}
	return NULL;
}

static void threads(void)
{
	VkShaderModule module = module_of(files[0]);
	pthread_t all[3];

	for (size_t i = 0; i < GPF_ARRAY_SIZE(all); i++)
		if (pthread_create(&all[i], NULL, work, &module))
			errx(1, "no thread");
	for (size_t i = 0; i < GPF_ARRAY_SIZE(all); i++)
		pthread_join(all[i], NULL);
	run(pipeline_of(module, NULL));
}

/* Draws with NVIDIA's shader groups, which have an inline vertex shader from each file. */
static void groups(void)
{
	VkShaderModuleCreateInfo codes[2];
	VkPipelineShaderStageCreateInfo stages[2];
	VkGraphicsShaderGroupCreateInfoNV list[2];
	const VkGraphicsPipelineShaderGroupsCreateInfoNV all = {
		RIG_TYPE(GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV), .groupCount = 2,
		.pGroups = list
	};
	struct rig_pipeline pipeline = { VK_PIPELINE_BIND_POINT_GRAPHICS,
					 .stages = VK_SHADER_STAGE_VERTEX_BIT };

	for (int i = 0; i < 2; i++) {
		codes[i] = code_of(files[i]);
		stages[i] = compute_info(VK_NULL_HANDLE, &codes[i]).stage;
		stages[i].stage = VK_SHADER_STAGE_VERTEX_BIT;
		list[i] = (VkGraphicsShaderGroupCreateInfoNV){
			RIG_TYPE(GRAPHICS_SHADER_GROUP_CREATE_INFO_NV), .stageCount = 1,
			.pStages = &stages[i]
		};
	}
	rig.graphics_next = &all;
	rig_build_graphics(&rig, stages, 1, &pipeline);
	if (all.pGroups != list || list[1].pStages != &stages[1] || stages[1].pNext != &codes[1])
		errx(1, "the infos have changed");
	run_on(&rig, &pipeline, 3);
	rig_destroy(&rig, &pipeline);
}

static const struct {
	const char *name;
	void (*function)(void);
	int nfiles;
	unsigned int features;
} cases[] = {
	{ "names", names, 1, RIG_NAMES | RIG_INLINE },
	{ "marker", marker, 1, 0 },
	{ "batch", batch, 3, RIG_INLINE },
	{ "saved", saved, 1, 0 },
	{ "save", save, 4, RIG_DRAWING | RIG_OBJECTS },
	{ "load", load, 2, RIG_DRAWING | RIG_OBJECTS },
	{ "threads", threads, 1, RIG_NAMES },
	{ "groups", groups, 2, RIG_DRAWING | RIG_INLINE },
};

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	files = argv + 2;
	for (size_t i = 0; i < GPF_ARRAY_SIZE(cases); i++) {
		if (argc != 2 + cases[i].nfiles || strcmp(argv[1], cases[i].name) != 0)
			continue;
		rig.features = cases[i].features;
		rig_open(&rig);
		cases[i].function();
		rig_close(&rig);
		return 0;
	}
	errx(2, "no such case");
}
