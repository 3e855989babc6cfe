// SPDX-License-Identifier: MIT
/* The acceleration structures that rays are traced through. */
#include <err.h>
#include <stdlib.h>

#include "rig.h"

#define ADDRESSED VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT

enum {
	TRIANGLE,
	BOX,
	TOP,
	PARTS
};

struct inputs {
	VkAccelerationStructureInstanceKHR instances[2];
	VkAabbPositionsKHR box;
	float triangle[3][3];
};

struct rig_scene {
	VkAccelerationStructureKHR parts[PARTS];
	struct rig_buffer storage[PARTS];
};

static void build_now(struct rig *rig, const VkAccelerationStructureBuildGeometryInfoKHR *info,
		      uint32_t count)
{
	const VkAccelerationStructureBuildRangeInfoKHR range = { .primitiveCount = count };
	const VkAccelerationStructureBuildRangeInfoKHR *ranges = &range;
	VkCommandBuffer commands = rig_begin(rig);
	const VkSubmitInfo submit = {
		RIG_TYPE(SUBMIT_INFO),
		.commandBufferCount = 1,
		.pCommandBuffers = &commands,
	};

	RIG_CALL(rig, CmdBuildAccelerationStructuresKHR)(commands, 1, info, &ranges);
	rig_barrier(commands);
	RIG_CHECK(vkEndCommandBuffer(commands));
	RIG_CHECK(vkQueueSubmit(rig->queue, 1, &submit, VK_NULL_HANDLE));
	RIG_CHECK(vkQueueWaitIdle(rig->queue));
}

static VkDeviceAddress build(struct rig *rig, int part, VkGeometryTypeKHR type,
			     VkAccelerationStructureGeometryDataKHR data, uint32_t count)
{
	const VkAccelerationStructureGeometryKHR geometry = {
		RIG_TYPE(ACCELERATION_STRUCTURE_GEOMETRY_KHR),
		.geometryType = type,
		.geometry = data,
		.flags = VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR,
	};
	VkAccelerationStructureBuildGeometryInfoKHR info = {
		RIG_TYPE(ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR),
		.type = part == TOP ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR :
				      VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
		.geometryCount = 1,
		.pGeometries = &geometry,
	};
	VkAccelerationStructureBuildSizesInfoKHR sizes = {
		RIG_TYPE(ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR),
	};
	VkAccelerationStructureCreateInfoKHR create = {
		RIG_TYPE(ACCELERATION_STRUCTURE_CREATE_INFO_KHR),
		.type = info.type,
	};
	VkAccelerationStructureDeviceAddressInfoKHR address = {
		RIG_TYPE(ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR),
	};
	VkAccelerationStructureKHR *handle = &rig->scene->parts[part];
	struct rig_buffer scratch, *storage = &rig->scene->storage[part];

	RIG_CALL(rig, GetAccelerationStructureBuildSizesKHR)
	(rig->device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info, &count, &sizes);
	*storage = rig_buffer(rig, sizes.accelerationStructureSize,
			      ADDRESSED | VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR);
	create.buffer = storage->handle;
	create.size = sizes.accelerationStructureSize;
	RIG_CHECK(
		RIG_CALL(rig, CreateAccelerationStructureKHR)(rig->device, &create, NULL, handle));

	/* No device asks for a stricter alignment than 256. */
	scratch = rig_buffer(rig, sizes.buildScratchSize + 256,
			     ADDRESSED | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
	info.scratchData.deviceAddress = (scratch.address + 255) & ~255ull;
	info.dstAccelerationStructure = address.accelerationStructure = *handle;
	build_now(rig, &info, count);
	rig_free_buffer(rig, &scratch);
	return RIG_CALL(rig, GetAccelerationStructureDeviceAddressKHR)(rig->device, &address);
}

static void build_all(struct rig *rig, struct inputs *inputs, VkDeviceAddress at)
{
	const VkAccelerationStructureGeometryDataKHR
		triangle = { .triangles = {
				     RIG_TYPE(ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR),
				     .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
				     .vertexData.deviceAddress =
					     at + offsetof(struct inputs, triangle),
				     .vertexStride = sizeof(inputs->triangle[0]),
				     .maxVertex = 2,
				     .indexType = VK_INDEX_TYPE_NONE_KHR,
			     } };
	const VkAccelerationStructureGeometryDataKHR
		box = { .aabbs = {
				RIG_TYPE(ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR),
				.data.deviceAddress = at + offsetof(struct inputs, box),
				.stride = sizeof(inputs->box),
			} };
	const VkAccelerationStructureGeometryDataKHR
		top = { .instances = {
				RIG_TYPE(ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR),
				.data.deviceAddress = at,
			} };

	*inputs = (struct inputs){
		.triangle = { { 0, 0, 1 }, { 1, 0, 1 }, { 0, 1, 1 } },
		.box = { 1.125f, 0, 1, 1.5f, 1, 2 },
	};
	for (int i = TRIANGLE; i <= BOX; i++)
		inputs->instances[i] = (VkAccelerationStructureInstanceKHR){
			.transform = { { { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 } } },
			.mask = 0xff,
			.instanceShaderBindingTableRecordOffset = i,
		};
	inputs->instances[TRIANGLE].accelerationStructureReference =
		build(rig, TRIANGLE, VK_GEOMETRY_TYPE_TRIANGLES_KHR, triangle, 1);
	inputs->instances[BOX].accelerationStructureReference =
		build(rig, BOX, VK_GEOMETRY_TYPE_AABBS_KHR, box, 1);
	build(rig, TOP, VK_GEOMETRY_TYPE_INSTANCES_KHR, top, 2);
}

void rig_make_scene(struct rig *rig)
{
	struct rig_buffer inputs = rig_buffer(
		rig, sizeof(struct inputs),
		ADDRESSED | VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR);
	VkWriteDescriptorSetAccelerationStructureKHR top = {
		RIG_TYPE(WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR),
		.accelerationStructureCount = 1,
	};
	const VkWriteDescriptorSet write = {
		RIG_TYPE(WRITE_DESCRIPTOR_SET),
		.pNext = &top,
		.dstSet = rig->set,
		.dstBinding = 1,
		.descriptorCount = 1,
		.descriptorType = VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR,
	};

	rig->scene = calloc(1, sizeof(*rig->scene));
	if (!rig->scene)
		err(1, "calloc");
	build_all(rig, inputs.data, inputs.address);
	rig_free_buffer(rig, &inputs);
	top.pAccelerationStructures = &rig->scene->parts[TOP];
	vkUpdateDescriptorSets(rig->device, 1, &write, 0, NULL);
}

void rig_free_scene(struct rig *rig)
{
	for (int i = 0; rig->scene && i < PARTS; i++) {
		RIG_CALL(rig, DestroyAccelerationStructureKHR)
		(rig->device, rig->scene->parts[i], NULL);
		rig_free_buffer(rig, &rig->scene->storage[i]);
	}
	free(rig->scene);
	rig->scene = NULL;
}
