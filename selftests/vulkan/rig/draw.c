// SPDX-License-Identifier: MIT
/* Graphics pipelines, and the picture that they draw on. */
#include <err.h>
#include <stdlib.h>

#include "rig.h"

#define FORMAT VK_FORMAT_R8G8B8A8_UNORM

struct rig_picture {
	VkImage image;
	VkDeviceMemory memory;
	VkImageView view;
	struct rig_buffer copy;
};

static const VkImageSubresourceRange whole = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1 };

const VkViewport rig_viewport = { 0, 0, RIG_SIDE, RIG_SIDE, 0, 1 };
const VkRect2D rig_area = { .extent = { RIG_SIDE, RIG_SIDE } };

VkPrimitiveTopology rig_topology(const struct rig_pipeline *pipeline)
{
	if (pipeline->stages & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT)
		return VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
	return VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
}

static VkPipeline create(struct rig *rig, const VkGraphicsPipelineCreateInfo *info)
{
	VkPipeline pipeline;

	RIG_CHECK(vkCreateGraphicsPipelines(rig->device, rig->cache, 1, info, NULL, &pipeline));
	return pipeline;
}

/* One library has all that comes before the fragment shader, which must be the last stage. */
static void link_libraries(struct rig *rig, VkGraphicsPipelineCreateInfo info,
			   struct rig_pipeline *pipeline)
{
	VkGraphicsPipelineLibraryCreateInfoEXT parts = {
		RIG_TYPE(GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT),
		.pNext = (void *)info.pNext,
		.flags = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
	};
	const VkPipelineLibraryCreateInfoKHR libraries = {
		RIG_TYPE(PIPELINE_LIBRARY_CREATE_INFO_KHR),
		.libraryCount = 2,
		.pLibraries = pipeline->libraries,
	};
	const VkGraphicsPipelineCreateInfo linked = {
		RIG_TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
		.pNext = &libraries,
		.layout = rig->layout,
	};

	if (pipeline->stages & VK_SHADER_STAGE_VERTEX_BIT)
		parts.flags |= VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
	info.pNext = &parts;
	info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
	info.stageCount--;
	pipeline->libraries[0] = create(rig, &info);

	parts.flags = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
		      VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
	info.pStages += info.stageCount;
	info.stageCount = 1;
	pipeline->libraries[1] = create(rig, &info);
	pipeline->handle = create(rig, &linked);
}

void rig_build_graphics(struct rig *rig, const VkPipelineShaderStageCreateInfo *stages,
			uint32_t count, struct rig_pipeline *pipeline)
{
#define STATE(type, name, ...)                                             \
	&(VkPipeline##type##StateCreateInfo)                               \
	{                                                                  \
		RIG_TYPE(PIPELINE_##name##_STATE_CREATE_INFO), __VA_ARGS__ \
	}
	const VkPipelineRenderingCreateInfo rendering = {
		RIG_TYPE(PIPELINE_RENDERING_CREATE_INFO),
		.pNext = rig->graphics_next,
		.colorAttachmentCount = 1,
		.pColorAttachmentFormats = &(VkFormat){ FORMAT },
	};
	const VkPipelineColorBlendAttachmentState blend = { .colorWriteMask = 0xf };
	const VkGraphicsPipelineCreateInfo info = {
		RIG_TYPE(GRAPHICS_PIPELINE_CREATE_INFO),
		.pNext = &rendering,
		.stageCount = count,
		.pStages = stages,
		.pVertexInputState = STATE(VertexInput, VERTEX_INPUT),
		.pInputAssemblyState =
			STATE(InputAssembly, INPUT_ASSEMBLY, .topology = rig_topology(pipeline)),
		.pTessellationState = STATE(Tessellation, TESSELLATION, .patchControlPoints = 3),
		.pViewportState =
			STATE(Viewport, VIEWPORT, .viewportCount = 1, .pViewports = &rig_viewport,
			      .scissorCount = 1, .pScissors = &rig_area),
		.pRasterizationState = STATE(Rasterization, RASTERIZATION, .lineWidth = 1),
		.pMultisampleState = STATE(Multisample, MULTISAMPLE, .rasterizationSamples = 1),
		.pDepthStencilState = STATE(DepthStencil, DEPTH_STENCIL),
		.pColorBlendState = STATE(ColorBlend, COLOR_BLEND, .attachmentCount = 1,
					  .pAttachments = &blend),
		.layout = rig->layout,
	};

	if (rig->features & RIG_LIBRARIES)
		link_libraries(rig, info, pipeline);
	else
		pipeline->handle = create(rig, &info);
}

static struct rig_picture *picture_of(struct rig *rig)
{
	const VkImageCreateInfo image = {
		RIG_TYPE(IMAGE_CREATE_INFO),
		.imageType = VK_IMAGE_TYPE_2D,
		.format = FORMAT,
		.extent = { RIG_SIDE, RIG_SIDE, 1 },
		.mipLevels = 1,
		.arrayLayers = 1,
		.samples = 1,
		.usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
	};
	VkImageViewCreateInfo view = {
		RIG_TYPE(IMAGE_VIEW_CREATE_INFO),
		.viewType = VK_IMAGE_VIEW_TYPE_2D,
		.format = FORMAT,
		.subresourceRange = whole,
	};
	struct rig_picture *picture = rig->picture;
	VkMemoryRequirements needs;

	if (picture)
		return picture;
	picture = rig->picture = calloc(1, sizeof(*picture));
	if (!picture)
		err(1, "calloc");
	RIG_CHECK(vkCreateImage(rig->device, &image, NULL, &picture->image));
	vkGetImageMemoryRequirements(rig->device, picture->image, &needs);
	picture->memory = rig_allocate(rig, &needs, 0, false);
	RIG_CHECK(vkBindImageMemory(rig->device, picture->image, picture->memory, 0));
	view.image = picture->image;
	RIG_CHECK(vkCreateImageView(rig->device, &view, NULL, &picture->view));
	picture->copy =
		rig_buffer(rig, 4ul * RIG_SIDE * RIG_SIDE, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
	return picture;
}

void rig_draw(struct rig *rig, VkCommandBuffer commands, const struct rig_pipeline *pipeline,
	      const uint32_t size[3])
{
	const struct rig_picture *picture = picture_of(rig);
	const VkImageMemoryBarrier fresh = {
		RIG_TYPE(IMAGE_MEMORY_BARRIER),
		.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
		.newLayout = VK_IMAGE_LAYOUT_GENERAL,
		.image = picture->image,
		.subresourceRange = whole,
	};
	const VkRenderingAttachmentInfo color = {
		RIG_TYPE(RENDERING_ATTACHMENT_INFO),
		.imageView = picture->view,
		.imageLayout = VK_IMAGE_LAYOUT_GENERAL,
		.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
	};
	const VkRenderingInfo rendering = {
		RIG_TYPE(RENDERING_INFO),  .renderArea = rig_area,	.layerCount = 1,
		.colorAttachmentCount = 1, .pColorAttachments = &color,
	};
	const VkBufferImageCopy region = {
		.imageSubresource = { VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1 },
		.imageExtent = { RIG_SIDE, RIG_SIDE, 1 },
	};

	vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
			     VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &fresh);
	RIG_CALL(rig, CmdBeginRendering)(commands, &rendering);
	if (pipeline->stages & VK_SHADER_STAGE_MESH_BIT_EXT)
		RIG_CALL(rig, CmdDrawMeshTasksEXT)(commands, size[0], size[1], size[2]);
	else
		vkCmdDraw(commands, size[0], size[1], 0, 0);
	RIG_CALL(rig, CmdEndRendering)(commands);
	rig_barrier(commands);
	vkCmdCopyImageToBuffer(commands, picture->image, VK_IMAGE_LAYOUT_GENERAL,
			       picture->copy.handle, 1, &region);
}

const uint32_t *rig_pixels(struct rig *rig)
{
	return picture_of(rig)->copy.data;
}

void rig_free_picture(struct rig *rig)
{
	struct rig_picture *picture = rig->picture;

	if (!picture)
		return;
	vkDestroyImageView(rig->device, picture->view, NULL);
	vkDestroyImage(rig->device, picture->image, NULL);
	vkFreeMemory(rig->device, picture->memory, NULL);
	rig_free_buffer(rig, &picture->copy);
	free(picture);
	rig->picture = NULL;
}
