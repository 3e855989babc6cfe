// SPDX-License-Identifier: MIT
/* Gives shaders an address for the ring and for their state. backend.c chooses the route. */
#include "vulkan/ring.h"

#define SHARED (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)
#define LOCAL VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
#define CACHED VK_MEMORY_PROPERTY_HOST_CACHED_BIT
#define PAST_GPU_CACHE VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD

struct request {
	size_t size;
	uint32_t types; /* a bit for each memory type that will do */
	VkMemoryPropertyFlags first, second; /* what is wanted of the type, most of all and next */
	VkExternalMemoryHandleTypeFlags external; /* for an import, with the next */
	const void *import;
};

/* 0 for a type that cannot be used. */
static int merit(const struct gpf_vk_device *device, const struct request *request,
		 VkMemoryPropertyFlags flags)
{
	if ((flags & SHARED) != SHARED || (flags & PAST_GPU_CACHE && !device->has_coherent_memory))
		return 0;
	return 1 + 2 * !!(flags & request->first) + !!(flags & request->second);
}

/* New memory tries each type, best first: the heap that is both local and mapped is often small. */
static VkResult allocate(struct gpf_vk_device *device, const struct request *request,
			 const VkMemoryRequirements *needs, struct gpf_vk_buffer *buffer)
{
	const VkMemoryAllocateFlagsInfo flags = {
		.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
		.pNext = request->import,
		.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT,
	};
	VkMemoryAllocateInfo info = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs->size,
				      0 };
	VkPhysicalDeviceMemoryProperties memory;
	VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;

	if (request->import && needs->size != request->size)
		return result;
	device->instance->GetPhysicalDeviceMemoryProperties(device->gpu, &memory);
	for (int wanted = 4; wanted; wanted--) {
		for (uint32_t i = 0; i < memory.memoryTypeCount; i++) {
			buffer->flags = memory.memoryTypes[i].propertyFlags;
			if (!(needs->memoryTypeBits & request->types & 1u << i) ||
			    merit(device, request, buffer->flags) != wanted)
				continue;
			info.memoryTypeIndex = i;
			result = device->AllocateMemory(device->handle, &info, NULL,
							&buffer->memory);
			if (!result)
				return result;
			buffer->memory = VK_NULL_HANDLE;
			if (request->import)
				return result;
		}
	}
	return result;
}

/* After a failure, the caller frees what has been made. */
static VkResult make_buffer(struct gpf_vk_device *device, const struct request *request,
			    struct gpf_vk_buffer *buffer)
{
	const VkExternalMemoryBufferCreateInfo external = {
		VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, NULL, request->external
	};
	const VkBufferCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
		.pNext = request->import ? &external : NULL,
		.size = request->size,
		.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
			 VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
	};
	VkBufferDeviceAddressInfo which = { .sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO };
	VkResult result = device->CreateBuffer(device->handle, &info, NULL, &which.buffer);
	VkMemoryRequirements needs;

	if (result)
		return result;
	buffer->handle = which.buffer;
	device->GetBufferMemoryRequirements(device->handle, buffer->handle, &needs);
	result =
		allocate(device, request, &needs, buffer) ?:
			device->BindBufferMemory(device->handle, buffer->handle, buffer->memory, 0);
	if (!result)
		buffer->address = device->GetBufferDeviceAddress(device->handle, &which);
	return result;
}

void gpf_vk_free_buffer(struct gpf_vk_device *device, struct gpf_vk_buffer *buffer)
{
	device->DestroyBuffer(device->handle, buffer->handle, NULL);
	device->FreeMemory(device->handle, buffer->memory, NULL);
	*buffer = (struct gpf_vk_buffer){ 0 };
}

static VkResult import_dma_buf(struct gpf_vk_device *device, struct gpf_producer *ring,
			       struct request request)
{
	VkImportMemoryFdInfoKHR import = { VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, NULL,
					   VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT,
					   gpf_ring_export(ring) };
	VkMemoryFdPropertiesKHR kinds = { .sType = VK_STRUCTURE_TYPE_MEMORY_FD_PROPERTIES_KHR };
	struct gpf_vk_buffer *buffer = &device->ring->records;
	VkResult result;

	if (import.fd < 0)
		return VK_ERROR_INVALID_EXTERNAL_HANDLE;
	result = device->GetMemoryFdPropertiesKHR(device->handle, import.handleType, import.fd,
						  &kinds);
	request.types = kinds.memoryTypeBits;
	request.external = import.handleType;
	request.import = &import;
	result = result ?: make_buffer(device, &request, buffer);
	/* An import takes the descriptor over. */
	if (!buffer->memory)
		close(import.fd);
	return result;
}

static VkResult import_pages(struct gpf_vk_device *device, struct gpf_producer *ring,
			     struct request request)
{
	const VkImportMemoryHostPointerInfoEXT import = {
		VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, NULL,
		VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT, gpf_ring_map(ring)
	};
	VkMemoryHostPointerPropertiesEXT kinds = {
		.sType = VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT
	};
	VkResult result = device->GetMemoryHostPointerPropertiesEXT(
		device->handle, import.handleType, import.pHostPointer, &kinds);

	request.types = kinds.memoryTypeBits;
	request.external = import.handleType;
	request.import = &import;
	return result ?: make_buffer(device, &request, &device->ring->records);
}

bool gpf_vk_import_ring(struct gpf_vk_device *device, struct gpf_producer *ring)
{
	const struct request request = { .size = GPF_MAP_SIZE(gpf_ring_map(ring)->info.slots),
					 .first = CACHED };
	struct gpf_vk_buffer *buffer = &device->ring->records;

	/* A driver for CPUs would have to map the dma-buf, which the module does not allow. */
	if (device->imports_dma_buf && !gpf_vk_is_cpu(device) &&
	    import_dma_buf(device, ring, request))
		gpf_vk_free_buffer(device, buffer);
	if (!buffer->handle && device->imports_host && import_pages(device, ring, request))
		gpf_vk_free_buffer(device, buffer);
	if (buffer->handle)
		buffer->mapping = gpf_ring_map(ring);
	return buffer->handle;
}

static VkResult make_mapped(struct gpf_vk_device *device, struct request request,
			    struct gpf_vk_buffer *buffer)
{
	VkResult result;

	request.types = UINT32_MAX;
	result = make_buffer(device, &request, buffer) ?:
			 device->MapMemory(device->handle, buffer->memory, 0, VK_WHOLE_SIZE, 0,
					   &buffer->mapping);
	if (result)
		gpf_vk_free_buffer(device, buffer);
	return result;
}

/* Records must not linger in the GPU's cache, and the relay reads every byte of them. */
VkResult gpf_vk_allocate_ring(struct gpf_vk_device *device, size_t size)
{
	const struct request request = { .size = size, .first = PAST_GPU_CACHE, .second = CACHED };

	return make_mapped(device, request, &device->ring->records);
}

/* In the GPU's own memory its atomics are fast, and only there does NVIDIA's see the host's stores. */
VkResult gpf_vk_allocate_state(struct gpf_vk_device *device)
{
	const struct request request = { .size = sizeof(struct gpf_vk_state),
					 .first = LOCAL,
					 .second = PAST_GPU_CACHE };

	return make_mapped(device, request, &device->ring->state);
}
