// SPDX-License-Identifier: MIT
/* Buffers, and files read into memory. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "rig.h"

VkDeviceMemory rig_allocate(struct rig *rig, const VkMemoryRequirements *needs,
			    VkMemoryPropertyFlags flags, bool addressed)
{
	const VkMemoryAllocateFlagsInfo address = {
		RIG_TYPE(MEMORY_ALLOCATE_FLAGS_INFO),
		.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT,
	};
	VkMemoryAllocateInfo info = {
		RIG_TYPE(MEMORY_ALLOCATE_INFO),
		.pNext = addressed ? &address : NULL,
		.allocationSize = needs->size,
	};
	VkPhysicalDeviceMemoryProperties all;
	VkDeviceMemory memory;

	vkGetPhysicalDeviceMemoryProperties(rig->gpu, &all);
	for (uint32_t i = 0; i < all.memoryTypeCount; i++) {
		if (!(needs->memoryTypeBits >> i & 1) || flags & ~all.memoryTypes[i].propertyFlags)
			continue;
		info.memoryTypeIndex = i;
		RIG_CHECK(vkAllocateMemory(rig->device, &info, NULL, &memory));
		return memory;
	}
	errx(1, "the device has no memory with the flags %#x", flags);
}

struct rig_buffer rig_buffer(struct rig *rig, VkDeviceSize size, VkBufferUsageFlags usage)
{
	const VkBufferCreateInfo info = { RIG_TYPE(BUFFER_CREATE_INFO), .size = size,
					  .usage = usage };
	VkBufferDeviceAddressInfo address = { RIG_TYPE(BUFFER_DEVICE_ADDRESS_INFO) };
	bool addressed = usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
	struct rig_buffer buffer = { 0 };
	VkMemoryRequirements needs;

	RIG_CHECK(vkCreateBuffer(rig->device, &info, NULL, &buffer.handle));
	vkGetBufferMemoryRequirements(rig->device, buffer.handle, &needs);
	buffer.memory =
		rig_allocate(rig, &needs,
			     VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
				     VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | rig->buffer_flags,
			     addressed);
	RIG_CHECK(vkBindBufferMemory(rig->device, buffer.handle, buffer.memory, 0));
	RIG_CHECK(vkMapMemory(rig->device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.data));
	memset(buffer.data, 0, size);
	address.buffer = buffer.handle;
	if (addressed)
		buffer.address = vkGetBufferDeviceAddress(rig->device, &address);
	return buffer;
}

void rig_free_buffer(struct rig *rig, struct rig_buffer *buffer)
{
	vkDestroyBuffer(rig->device, buffer->handle, NULL);
	vkFreeMemory(rig->device, buffer->memory, NULL);
}

void *rig_read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "r");
	struct stat status;
	void *data;

	if (!file || fstat(fileno(file), &status))
		err(1, "%s", path);
	*size = (size_t)status.st_size;
	data = calloc(1, *size + 1);
	if (!data || fread(data, 1, *size, file) != *size || fclose(file))
		err(1, "%s", path);
	return data;
}
