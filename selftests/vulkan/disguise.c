// SPDX-License-Identifier: MIT
/*
 * A layer for below ours, which makes a driver look like another. $DISGUISE has some of these
 * words. What it sees of our layer's choices goes to the file $DISGUISE_LOG.
 *
 *	no-pages	it refuses to import the host's pages, as RADV refuses a memfd
 *	dma-buf		it is a GPU that imports the dma-buf of module.c, by mapping it
 *	picky		with dma-buf: it offers that, and then refuses
 *	amd		it is RADV, and has a memory type that the GPU does not cache
 *	intel		it is ANV
 *	nvidia		it is NVIDIA's, on a GPU
 *	stuck		its second submission leaves a record unwritten, and no poll finds it ended
 *	lost		with stuck: the next wait finds the device lost
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>

#include "base/util.h"
#include "vulkan/state.h"

#define TYPE(name) VK_STRUCTURE_TYPE_##name
#define UNCACHED_TYPE 1

/* clang-format off */
#define INSTANCE_HOOKS(X) X(CreateDevice) X(EnumerateDeviceExtensionProperties) \
	X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) \
	X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties)
#define DEVICE_HOOKS(X) X(CreateBuffer) X(GetBufferMemoryRequirements) X(AllocateMemory) \
	X(MapMemory) X(GetMemoryFdPropertiesKHR) X(CmdPipelineBarrier) X(QueueSubmit) \
	X(QueueSubmit2) X(QueueWaitIdle) X(GetFenceStatus) X(WaitForFences)
#define MEMBER(name) PFN_vk##name name;

static struct {
	PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
	PFN_vkGetDeviceProcAddr GetDeviceProcAddr;
	INSTANCE_HOOKS(MEMBER)
	DEVICE_HOOKS(MEMBER)
} below;
/* clang-format on */

static VkDeviceMemory state_memory;
static struct gpf_writer *state;
static VkCommandBuffer host_barrier;
static unsigned int submissions;
static bool lost;

static bool is(const char *word)
{
	return strstr(getenv("DISGUISE") ?: "", word);
}

static void note(const char *text)
{
	int fd = open(getenv("DISGUISE_LOG") ?: "/dev/null", O_WRONLY | O_CREAT | O_APPEND, 0644);

	dprintf(fd, "%s\n", text);
	close(fd);
}

static void *find(const void *chain, VkStructureType type)
{
	const VkBaseInStructure *link = chain;

	while (link && link->sType != type)
		link = link->pNext;
	return (void *)link;
}

/* The extensions that it adds to the driver's. */
static const char *const *added(void)
{
	static const char *const dma_buf[] = { "VK_EXT_external_memory_dma_buf", NULL };
	static const char *const amd[] = { "VK_AMD_device_coherent_memory", NULL };

	return is("dma-buf") ? dma_buf : is("amd") ? amd : amd + 1;
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice gpu, const char *layer,
						   uint32_t *count, VkExtensionProperties *list)
{
	uint32_t room = *count;
	VkResult result = below.EnumerateDeviceExtensionProperties(gpu, layer, count, list);

	if (layer || !*added() || (list && *count == room))
		return result;
	if (list)
		snprintf(list[*count].extensionName, VK_MAX_EXTENSION_NAME_SIZE, "%s", *added());
	++*count;
	return result;
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice gpu,
					VkPhysicalDeviceProperties *properties)
{
	below.GetPhysicalDeviceProperties(gpu, properties);
	if (is("nvidia") || is("dma-buf"))
		properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2 *all)
{
	VkPhysicalDeviceDriverProperties *driver =
		find(all, TYPE(PHYSICAL_DEVICE_DRIVER_PROPERTIES));

	below.GetPhysicalDeviceProperties2(gpu, all);
	GetPhysicalDeviceProperties(gpu, &all->properties);
	if (driver && (is("nvidia") || is("amd")))
		driver->driverID =
			is("amd") ? VK_DRIVER_ID_MESA_RADV : VK_DRIVER_ID_NVIDIA_PROPRIETARY;
	if (driver && is("intel"))
		driver->driverID = VK_DRIVER_ID_INTEL_OPEN_SOURCE_MESA;
}

static void GetPhysicalDeviceFeatures2(VkPhysicalDevice gpu, VkPhysicalDeviceFeatures2 *all)
{
	VkPhysicalDeviceCoherentMemoryFeaturesAMD *amd =
		find(all, TYPE(PHYSICAL_DEVICE_COHERENT_MEMORY_FEATURES_AMD));

	below.GetPhysicalDeviceFeatures2(gpu, all);
	if (amd && is("amd"))
		amd->deviceCoherentMemory = VK_TRUE;
}

static void GetPhysicalDeviceMemoryProperties(VkPhysicalDevice gpu,
					      VkPhysicalDeviceMemoryProperties *memory)
{
	below.GetPhysicalDeviceMemoryProperties(gpu, memory);
	if (!is("amd"))
		return;
	memory->memoryTypeCount = UNCACHED_TYPE + 1;
	memory->memoryTypes[UNCACHED_TYPE] = memory->memoryTypes[0];
	memory->memoryTypes[UNCACHED_TYPE].propertyFlags |=
		VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD;
}

static VkResult CreateBuffer(VkDevice device, const VkBufferCreateInfo *info,
			     const VkAllocationCallbacks *allocator, VkBuffer *buffer)
{
	const VkExternalMemoryBufferCreateInfo pages = {
		TYPE(EXTERNAL_MEMORY_BUFFER_CREATE_INFO), NULL,
		VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT
	};
	VkBufferCreateInfo copy = *info;

	if (find(info, pages.sType))
		copy.pNext = &pages;
	return below.CreateBuffer(device, &copy, allocator, buffer);
}

static void GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
					VkMemoryRequirements *needs)
{
	below.GetBufferMemoryRequirements(device, buffer, needs);
	needs->memoryTypeBits |= (uint32_t)is("amd") << UNCACHED_TYPE;
}

static VkResult GetMemoryFdPropertiesKHR(VkDevice device, VkExternalMemoryHandleTypeFlagBits type,
					 int fd, VkMemoryFdPropertiesKHR *kinds)
{
	if (!is("dma-buf"))
		return below.GetMemoryFdPropertiesKHR(device, type, fd, kinds);
	kinds->memoryTypeBits = 1;
	return VK_SUCCESS;
}

static VkResult import_dma_buf(VkDevice device, VkMemoryAllocateInfo info, int fd,
			       VkDeviceMemory *memory)
{
	const VkImportMemoryHostPointerInfoEXT pages = {
		TYPE(IMPORT_MEMORY_HOST_POINTER_INFO_EXT), NULL,
		VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
		mmap(NULL, info.allocationSize, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
	};
	VkMemoryAllocateFlagsInfo flags =
		*(VkMemoryAllocateFlagsInfo *)find(&info, TYPE(MEMORY_ALLOCATE_FLAGS_INFO));

	if (pages.pHostPointer == MAP_FAILED)
		return VK_ERROR_INVALID_EXTERNAL_HANDLE;
	note("dma-buf");
	close(fd);
	flags.pNext = &pages;
	info.pNext = &flags;
	return below.AllocateMemory(device, &info, NULL, memory);
}

static VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
			       const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
	const VkImportMemoryFdInfoKHR *dma_buf = find(info, TYPE(IMPORT_MEMORY_FD_INFO_KHR));
	bool pages = find(info, TYPE(IMPORT_MEMORY_HOST_POINTER_INFO_EXT));
	VkMemoryAllocateInfo copy = *info;
	VkResult result;

	if ((dma_buf && is("picky")) || (pages && is("no-pages"))) {
		note(pages ? "no-pages" : "no-dma-buf");
		return VK_ERROR_INVALID_EXTERNAL_HANDLE;
	}
	if (dma_buf && is("dma-buf"))
		return import_dma_buf(device, *info, dma_buf->fd, memory);
	if (pages)
		note("pages");
	if (is("amd") && info->memoryTypeIndex == UNCACHED_TYPE) {
		note("uncached");
		copy.memoryTypeIndex = 0;
	}
	result = below.AllocateMemory(device, &copy, allocator, memory);
	if (!result && info->allocationSize - sizeof(struct gpf_vk_state) < 65536)
		state_memory = *memory;
	return result;
}

static VkResult MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
			  VkDeviceSize size, VkMemoryMapFlags flags, void **data)
{
	VkResult result = below.MapMemory(device, memory, offset, size, flags, data);

	if (memory == state_memory)
		state = *data;
	return result;
}

static void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from,
			       VkPipelineStageFlags to, VkDependencyFlags flags, uint32_t nall,
			       const VkMemoryBarrier *all, uint32_t nbuffers,
			       const VkBufferMemoryBarrier *buffers, uint32_t nimages,
			       const VkImageMemoryBarrier *images)
{
	if (to == VK_PIPELINE_STAGE_HOST_BIT && nall &&
	    all->dstAccessMask == VK_ACCESS_HOST_READ_BIT)
		host_barrier = commands;
	below.CmdPipelineBarrier(commands, from, to, flags, nall, all, nbuffers, buffers, nimages,
				 images);
}

/* Is told of a batch's @last command buffer. */
static void see_batch(VkQueue queue, VkCommandBuffer last)
{
	if (last == host_barrier)
		note("barrier");
	if (++submissions != 2 || !is("stuck"))
		return;
	/* As a shader does that has reserved a slot, and then stalls or dies. */
	below.QueueWaitIdle(queue);
	state->used++;
	state->head++;
}

static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batch, VkFence fence)
{
	if (gpf_acquire(&lost))
		return VK_ERROR_DEVICE_LOST;
	if (count && batch->commandBufferCount)
		see_batch(queue, batch->pCommandBuffers[batch->commandBufferCount - 1]);
	return below.QueueSubmit(queue, count, batch, fence);
}

static VkResult QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batch,
			     VkFence fence)
{
	if (count && batch->commandBufferInfoCount)
		see_batch(queue, batch->pCommandBufferInfos[batch->commandBufferInfoCount - 1]
					 .commandBuffer);
	return below.QueueSubmit2(queue, count, batch, fence);
}

/* Takes the @result of a wait that has returned. */
static VkResult after_wait(VkResult result)
{
	if (!is("lost") || submissions < 2)
		return result;
	gpf_release(&lost, true);
	return VK_ERROR_DEVICE_LOST;
}

static VkResult QueueWaitIdle(VkQueue queue)
{
	return after_wait(below.QueueWaitIdle(queue));
}

static VkResult WaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
			      uint64_t ns)
{
	return after_wait(below.WaitForFences(device, count, fences, all, ns));
}

static VkResult GetFenceStatus(VkDevice device, VkFence fence)
{
	VkResult result = below.GetFenceStatus(device, fence);

	if (is("stuck") && gpf_acquire(&submissions) >= 2)
		return gpf_acquire(&lost) ? VK_ERROR_DEVICE_LOST : VK_NOT_READY;
	return result;
}

/* The loader's link to the next layer, in a create info's chain. Both kinds begin alike. */
static void *find_link(const void *info, VkStructureType type)
{
	VkLayerInstanceCreateInfo *link = find(info, type);

	while (link->function != VK_LAYER_LINK_INFO)
		link = find(link->pNext, type);
	return link;
}

static VkResult CreateDevice(VkPhysicalDevice gpu, const VkDeviceCreateInfo *info,
			     const VkAllocationCallbacks *allocator, VkDevice *device)
{
	VkLayerDeviceCreateInfo *link = find_link(info, TYPE(LOADER_DEVICE_CREATE_INFO));
	const char *names[256];
	VkDeviceCreateInfo copy = *info;
	VkResult result;

	below.GetDeviceProcAddr = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	copy.ppEnabledExtensionNames = names;
	copy.enabledExtensionCount = 0;
	for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
		if (strcmp(info->ppEnabledExtensionNames[i], *added() ?: "") != 0)
			names[copy.enabledExtensionCount++] = info->ppEnabledExtensionNames[i];
	result = below.CreateDevice(gpu, &copy, allocator, device);
#define FIND_IN_DEVICE(name) \
	below.name = (PFN_vk##name)below.GetDeviceProcAddr(*device, "vk" #name);
	if (!result) {
		DEVICE_HOOKS(FIND_IN_DEVICE)
	}
	return result;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *info,
			       const VkAllocationCallbacks *allocator, VkInstance *instance)
{
	VkLayerInstanceCreateInfo *link = find_link(info, TYPE(LOADER_INSTANCE_CREATE_INFO));
	PFN_vkGetInstanceProcAddr get = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	VkResult result;

	below.GetInstanceProcAddr = get;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	result = ((PFN_vkCreateInstance)get(NULL, "vkCreateInstance"))(info, allocator, instance);
#define FIND_IN_INSTANCE(name) below.name = (PFN_vk##name)get(*instance, "vk" #name);
	if (!result) {
		INSTANCE_HOOKS(FIND_IN_INSTANCE)
	}
	return result;
}

#define OFFER(call)                    \
	if (!strcmp(name, "vk" #call)) \
		return (PFN_vkVoidFunction)(call);

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name)
{
	OFFER(GetDeviceProcAddr)
	DEVICE_HOOKS(OFFER)
	return below.GetDeviceProcAddr(device, name);
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char *name)
{
	OFFER(GetInstanceProcAddr)
	OFFER(CreateInstance)
	INSTANCE_HOOKS(OFFER)
	return below.GetInstanceProcAddr(instance, name);
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
	interface->loaderLayerInterfaceVersion = 2;
	interface->pfnGetInstanceProcAddr = GetInstanceProcAddr;
	interface->pfnGetDeviceProcAddr = GetDeviceProcAddr;
	return VK_SUCCESS;
}
