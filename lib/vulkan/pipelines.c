// SPDX-License-Identifier: MIT
/* Makes pipelines of every kind. Each holds its modules' and libraries' shaders, and its own. */
#include <stdlib.h>

#include "vulkan/objects.h"

/* The pipelines of one call, some of which may print. */
struct gpf_vk_build {
	struct gpf_vk_device *device;
	struct gpf_vk_pool pool;
	void *infos; /* for the driver */
	VkPipeline *pipelines; /* the program's */
	VkDeferredOperationKHR operation;
	struct gpf_vk_build *next;
	uint32_t count;
	struct gpf_vk_object *objects[]; /* NULL for one that does not print */
};

/* What the info of any kind of pipeline says of its shaders. */
struct parts {
	const VkPipelineShaderStageCreateInfo *stages;
	uint32_t nstages;
	size_t stages_offset; /* of the pointer to them; or 0 if the only one is in the info itself */
	const VkPipelineLibraryCreateInfoKHR *libraries;
	const VkGraphicsPipelineShaderGroupsCreateInfoNV *groups;
	bool is_library;
};

static bool is_library(const void *info, VkPipelineCreateFlags flags)
{
	const VkPipelineCreateFlags2CreateInfoKHR *wide =
		gpf_vk_chain_find(info, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);

	return (wide ? wide->flags : flags) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
}

#define PARTS(info)                                                               \
	((struct parts){ .stages = (info)->pStages,                               \
			 .nstages = (info)->stageCount,                           \
			 .stages_offset = offsetof(__typeof__(*(info)), pStages), \
			 .is_library = is_library(info, (info)->flags) })

static struct parts graphics_parts(const VkGraphicsPipelineCreateInfo *info)
{
	const VkGraphicsPipelineLibraryCreateInfoEXT *subset = gpf_vk_chain_find(
		info, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
	struct parts parts = PARTS(info);
	bool has_stages;

	parts.libraries =
		gpf_vk_chain_find(info, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
	parts.groups = gpf_vk_chain_find(
		info, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_SHADER_GROUPS_CREATE_INFO_NV);
	if (subset)
		has_stages = subset->flags &
			     (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
			      VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
	else
		has_stages =
			!parts.is_library && !(parts.libraries && parts.libraries->libraryCount);
	if (!has_stages)
		parts.nstages = 0;
	return parts;
}

/* It leaves out the stages that Vulkan ignores, whose pointers may be anything. */
static struct parts parts_of(const void *info)
{
	const VkPipelineBinaryInfoKHR *binaries =
		gpf_vk_chain_find(info, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
	const VkRayTracingPipelineCreateInfoKHR *rays = info;
	const VkRayTracingPipelineCreateInfoNV *rays_nv = info;
	const VkComputePipelineCreateInfo *compute = info;
	struct parts parts = { 0 };

	switch (((const VkBaseInStructure *)info)->sType) {
	case VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO:
		parts = (struct parts){ .stages = &compute->stage, .nstages = 1 };
		break;
	case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO:
		parts = graphics_parts(info);
		break;
	case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR:
		parts = PARTS(rays);
		parts.libraries = rays->pLibraryInfo;
		break;
	case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_NV:
		parts = PARTS(rays_nv);
		break;
	default:
		break;
	}
	if (binaries && binaries->binaryCount)
		parts.nstages = 0;
	return parts;
}

/* The stage's inline module, if it may print. */
static const VkShaderModuleCreateInfo *inline_code(const VkPipelineShaderStageCreateInfo *stage)
{
	const VkShaderModuleCreateInfo *code =
		stage->module ?
			NULL :
			gpf_vk_chain_find(stage, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);

	return code && gpf_spv_may_print(code->pCode, code->codeSize) ? code : NULL;
}

/* A walk over the modules and pipelines that a new pipeline is made from. */
struct walk {
	struct gpf_vk_device *device;
	struct gpf_vk_object *holder; /* is given their shaders, unless it is NULL */
	bool found, out_of_memory;
};

static void visit(struct walk *walk, VkObjectType type, uint64_t handle)
{
	const struct gpf_vk_object *source = gpf_vk_object_find(walk->device, type, handle);

	if (!gpf_vk_object_is_captured(source))
		return;
	walk->found = true;
	if (walk->holder && !gpf_vk_object_share(walk->device, walk->holder, source))
		walk->out_of_memory = true;
}

static void visit_stages(struct walk *walk, const VkPipelineShaderStageCreateInfo *stages,
			 uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		visit(walk, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)stages[i].module);
}

static void visit_pipelines(struct walk *walk, const VkPipeline *pipelines, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		visit(walk, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipelines[i]);
}

static void visit_sources(struct walk *walk, const struct parts *parts)
{
	visit_stages(walk, parts->stages, parts->nstages);
	if (parts->libraries)
		visit_pipelines(walk, parts->libraries->pLibraries, parts->libraries->libraryCount);
	if (!parts->groups)
		return;
	visit_pipelines(walk, parts->groups->pPipelines, parts->groups->pipelineCount);
	for (uint32_t i = 0; i < parts->groups->groupCount; i++)
		visit_stages(walk, parts->groups->pGroups[i].pStages,
			     parts->groups->pGroups[i].stageCount);
}

static bool has_inline_code(const VkPipelineShaderStageCreateInfo *stages, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (inline_code(&stages[i]))
			return true;
	return false;
}

bool gpf_vk_pipeline_may_print(struct gpf_vk_device *device, const void *info)
{
	struct parts parts = parts_of(info);
	struct walk walk = { .device = device };

	if (has_inline_code(parts.stages, parts.nstages))
		return true;
	for (uint32_t i = 0; parts.groups && i < parts.groups->groupCount; i++)
		if (has_inline_code(parts.groups->pGroups[i].pStages,
				    parts.groups->pGroups[i].stageCount))
			return true;
	visit_sources(&walk, &parts);
	return walk.found;
}

static bool rewrite_stage(struct gpf_vk_build *build, struct gpf_vk_object *object,
			  VkPipelineShaderStageCreateInfo *stage)
{
	const VkDebugUtilsObjectNameInfoEXT *name =
		gpf_vk_chain_find(stage, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
	const VkShaderModuleCreateInfo *asked = inline_code(stage);
	VkShaderModuleCreateInfo *code;

	if (!asked)
		return true;
	code = gpf_vk_chain_copy(&build->pool, stage, asked, sizeof(*code));
	return code && gpf_vk_object_rewrite(build->device, object, &build->pool, &code->pCode,
					     &code->codeSize, name ? name->pObjectName : NULL);
}

/* Points *@stages at a copy that has the rewritten code. Returns false without memory. */
static bool rewrite_stages(struct gpf_vk_build *build, struct gpf_vk_object *object,
			   const VkPipelineShaderStageCreateInfo **stages, uint32_t count)
{
	VkPipelineShaderStageCreateInfo *copy =
		gpf_vk_copy(&build->pool, *stages, count * sizeof(*copy));

	*stages = copy;
	for (uint32_t i = 0; copy && i < count; i++)
		if (!rewrite_stage(build, object, &copy[i]))
			return false;
	return copy;
}

/* The first group must be the same as the pipeline's own stages, which have been rewritten. */
static bool rewrite_groups(struct gpf_vk_build *build, struct gpf_vk_object *object,
			   VkGraphicsPipelineCreateInfo *info, const void *asked)
{
	VkGraphicsPipelineShaderGroupsCreateInfoNV *all =
		gpf_vk_chain_copy(&build->pool, info, asked, sizeof(*all));
	VkGraphicsShaderGroupCreateInfoNV *groups =
		all ? gpf_vk_copy(&build->pool, all->pGroups, all->groupCount * sizeof(*groups)) :
		      NULL;

	if (!groups)
		return false;
	all->pGroups = groups;
	groups->pStages = info->pStages;
	for (uint32_t i = 1; i < all->groupCount; i++)
		if (!rewrite_stages(build, object, &groups[i].pStages, groups[i].stageCount))
			return false;
	return true;
}

/* Fills in @object, and changes the copy @info to match. Returns false without memory. */
static bool prepare(struct gpf_vk_build *build, struct gpf_vk_object *object, void *info)
{
	struct walk walk = { .device = build->device, .holder = object };
	struct parts parts = parts_of(info);

	object->is_library = parts.is_library;
	visit_sources(&walk, &parts);
	if (walk.out_of_memory || !parts.nstages)
		return !walk.out_of_memory;
	if (!parts.stages_offset)
		return rewrite_stage(build, object, (void *)parts.stages);
	return rewrite_stages(build, object, (void *)((char *)info + parts.stages_offset),
			      parts.nstages) &&
	       (!parts.groups || !parts.groups->groupCount ||
		rewrite_groups(build, object, info, parts.groups));
}

/* Once the driver has set each handle, which is null if it failed; or else with @made false. */
static void end(struct gpf_vk_build *build, bool made)
{
	for (uint32_t i = 0; i < build->count; i++)
		gpf_vk_object_add(build->device, build->objects[i],
				  made ? (uint64_t)build->pipelines[i] : 0);
	gpf_vk_pool_free(&build->pool);
	free(build);
}

static bool fill(struct gpf_vk_build *build, const void *infos, size_t size)
{
	build->infos = gpf_vk_copy(&build->pool, infos, build->count * size);
	for (uint32_t i = 0; build->infos && i < build->count; i++) {
		void *info = (char *)build->infos + i * size;

		if (!gpf_vk_pipeline_may_print(build->device, info))
			continue;
		build->objects[i] = gpf_vk_object_new(VK_OBJECT_TYPE_PIPELINE);
		if (!build->objects[i] || !prepare(build, build->objects[i], info))
			return false;
	}
	return build->infos;
}

/*
 * Returns the infos for the driver, each of @size bytes; or NULL without memory. *@result stays
 * NULL if none of them prints.
 */
static const void *begin(struct gpf_vk_device *device, uint32_t count, const void *infos,
			 size_t size, VkPipeline *pipelines, struct gpf_vk_build **result)
{
	struct gpf_vk_build *build;
	uint32_t first = 0;

	while (first < count &&
	       !gpf_vk_pipeline_may_print(device, (const char *)infos + first * size))
		first++;
	if (first == count)
		return infos;
	for (uint32_t i = 0; i < count; i++)
		pipelines[i] = VK_NULL_HANDLE;
	build = calloc(1, sizeof(*build) + count * sizeof(struct gpf_vk_object *));
	if (!build)
		return NULL;
	build->device = device;
	build->pipelines = pipelines;
	build->count = count;
	if (!fill(build, infos, size)) {
		end(build, false);
		return NULL;
	}
	*result = build;
	return build->infos;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_CREATE(function, Call, Info)                                                       \
	static VkResult function(VkDevice handle, VkPipelineCache cache, uint32_t count,          \
				 const Info *asked, const VkAllocationCallbacks *allocator,       \
				 VkPipeline *pipelines)                                           \
	{                                                                                         \
		struct gpf_vk_device *device = gpf_vk_device_of(handle);                          \
		struct gpf_vk_build *build = NULL;                                                \
		const Info *infos = begin(device, count, asked, sizeof(Info), pipelines, &build); \
		VkResult result;                                                                  \
                                                                                                  \
		if (asked && !infos)                                                              \
			return VK_ERROR_OUT_OF_HOST_MEMORY;                                       \
		result = device->Call(handle, cache, count, infos, allocator, pipelines);         \
		if (build)                                                                        \
			end(build, true);                                                         \
		return result;                                                                    \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_CREATE(create_compute, CreateComputePipelines, VkComputePipelineCreateInfo)
DEFINE_CREATE(create_graphics, CreateGraphicsPipelines, VkGraphicsPipelineCreateInfo)
DEFINE_CREATE(create_rays_nv, CreateRayTracingPipelinesNV, VkRayTracingPipelineCreateInfoNV)

/* The driver may defer this, and then reads the infos and sets the handles after it has returned. */
static VkResult create_rays(VkDevice handle, VkDeferredOperationKHR operation,
			    VkPipelineCache cache, uint32_t count,
			    const VkRayTracingPipelineCreateInfoKHR *asked,
			    const VkAllocationCallbacks *allocator, VkPipeline *pipelines)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);
	struct gpf_vk_build *build = NULL;
	const void *infos = begin(device, count, asked, sizeof(*asked), pipelines, &build);
	VkResult result;

	if (asked && !infos)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	result = device->CreateRayTracingPipelinesKHR(handle, operation, cache, count, infos,
						      allocator, pipelines);
	if (build && result == VK_OPERATION_DEFERRED_KHR) {
		build->operation = operation;
		pthread_mutex_lock(&device->builds.lock);
		build->next = device->builds.list;
		device->builds.list = build;
		gpf_release(&device->builds.count, device->builds.count + 1);
		pthread_mutex_unlock(&device->builds.lock);
	} else if (build) {
		end(build, true);
	}
	return result;
}

/*
 * Ends the build of @operation, if the driver has. Each call that can tell a program so comes here
 * before it returns, as the program may then free the array of handles.
 */
static void look_at(struct gpf_vk_device *device, VkDeferredOperationKHR operation)
{
	struct gpf_vk_build **link = &device->builds.list, *build;

	if (!gpf_acquire(&device->builds.count))
		return;
	pthread_mutex_lock(&device->builds.lock);
	while (*link && (*link)->operation != operation)
		link = &(*link)->next;
	build = *link;
	if (build &&
	    device->GetDeferredOperationResultKHR(device->handle, operation) != VK_NOT_READY) {
		*link = build->next;
		end(build, true);
		gpf_release(&device->builds.count, device->builds.count - 1);
	}
	pthread_mutex_unlock(&device->builds.lock);
}

#define DEFINE_QUERY(type, function, Call)                                      \
	static type function(VkDevice handle, VkDeferredOperationKHR operation) \
	{                                                                       \
		struct gpf_vk_device *device = gpf_vk_device_of(handle);        \
		type result = device->Call(handle, operation);                  \
                                                                                \
		look_at(device, operation);                                     \
		return result;                                                  \
	}

DEFINE_QUERY(VkResult, join, DeferredOperationJoinKHR)
DEFINE_QUERY(VkResult, get_result, GetDeferredOperationResultKHR)
DEFINE_QUERY(uint32_t, get_concurrency, GetDeferredOperationMaxConcurrencyKHR)

void gpf_vk_builds_free(struct gpf_vk_device *device)
{
	while (device->builds.list) {
		struct gpf_vk_build *build = device->builds.list;

		device->builds.list = build->next;
		end(build, false);
	}
}

static void destroy_pipeline(VkDevice handle, VkPipeline pipeline,
			     const VkAllocationCallbacks *allocator)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);

	gpf_vk_object_remove(device, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline);
	device->DestroyPipeline(handle, pipeline, allocator);
}

const struct gpf_vk_hook gpf_vk_pipeline_hooks[] = {
	GPF_VK_HOOK(CreateComputePipelines, create_compute),
	GPF_VK_HOOK(CreateGraphicsPipelines, create_graphics),
	GPF_VK_HOOK(CreateRayTracingPipelinesKHR, create_rays),
	GPF_VK_HOOK(CreateRayTracingPipelinesNV, create_rays_nv),
	GPF_VK_HOOK(DeferredOperationJoinKHR, join),
	GPF_VK_HOOK(GetDeferredOperationResultKHR, get_result),
	GPF_VK_HOOK(GetDeferredOperationMaxConcurrencyKHR, get_concurrency),
	GPF_VK_HOOK(DestroyPipeline, destroy_pipeline),
	{ 0 },
};
