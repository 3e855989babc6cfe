// SPDX-License-Identifier: MIT
/* The instance, the device, and what all pipelines share. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "rig.h"

void rig_check(VkResult result, const char *call)
{
	if (result < 0)
		errx(1, "error %d from %s", result, call);
}

static void create_instance(struct rig *rig)
{
	const VkApplicationInfo application = { RIG_TYPE(APPLICATION_INFO),
						.apiVersion = rig->api };
	const char *extensions[2];
	VkInstanceCreateInfo info = {
		RIG_TYPE(INSTANCE_CREATE_INFO),
		.pNext = rig->instance_next,
		.pApplicationInfo = &application,
		.ppEnabledExtensionNames = extensions,
	};

	if (rig->features & RIG_NAMES)
		extensions[info.enabledExtensionCount++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
	if (rig->instance_extension)
		extensions[info.enabledExtensionCount++] = rig->instance_extension;
	RIG_CHECK(vkCreateInstance(&info, NULL, &rig->instance));
}

static void choose_gpu(struct rig *rig)
{
	VkPhysicalDeviceProperties properties;
	VkPhysicalDevice all[16];
	uint32_t count = 16;

	RIG_CHECK(vkEnumeratePhysicalDevices(rig->instance, &count, all));
	if (!count)
		errx(1, "Vulkan has no device");
	for (uint32_t i = 0; i < count; i++) {
		rig->gpu = all[i];
		vkGetPhysicalDeviceProperties(rig->gpu, &properties);
		if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU)
			break;
	}
}

static void create_layouts(struct rig *rig)
{
	const VkDescriptorSetLayoutBinding bindings[] = {
		{ 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, NULL },
		{ 1, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1, VK_SHADER_STAGE_ALL, NULL },
	};
	const VkPushConstantRange pushed = { VK_SHADER_STAGE_ALL, 0, 4 * RIG_PUSHED };
	const VkDescriptorSetLayoutCreateInfo set = {
		RIG_TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
		.bindingCount = rig->features & RIG_RAYS ? 2 : 1,
		.pBindings = bindings,
	};
	const VkPipelineLayoutCreateInfo layout = {
		RIG_TYPE(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
		.pSetLayouts = &rig->set_layout,       .pushConstantRangeCount = 1,
		.pPushConstantRanges = &pushed,
	};

	RIG_CHECK(vkCreateDescriptorSetLayout(rig->device, &set, NULL, &rig->set_layout));
	RIG_CHECK(vkCreatePipelineLayout(rig->device, &layout, NULL, &rig->layout));
}

static void create_set(struct rig *rig)
{
	const VkDescriptorPoolSize sizes[] = {
		{ VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1 },
		{ VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1 },
	};
	const VkDescriptorPoolCreateInfo pool = {
		RIG_TYPE(DESCRIPTOR_POOL_CREATE_INFO),
		.maxSets = 1,
		.poolSizeCount = rig->features & RIG_RAYS ? 2 : 1,
		.pPoolSizes = sizes,
	};
	VkDescriptorSetAllocateInfo set = {
		RIG_TYPE(DESCRIPTOR_SET_ALLOCATE_INFO),
		.descriptorSetCount = 1,
		.pSetLayouts = &rig->set_layout,
	};
	const VkDescriptorBufferInfo buffer = { rig->words.handle, 0, VK_WHOLE_SIZE };
	VkWriteDescriptorSet write = {
		RIG_TYPE(WRITE_DESCRIPTOR_SET),
		.descriptorCount = 1,
		.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
		.pBufferInfo = &buffer,
	};

	RIG_CHECK(vkCreateDescriptorPool(rig->device, &pool, NULL, &rig->descriptors));
	set.descriptorPool = rig->descriptors;
	RIG_CHECK(vkAllocateDescriptorSets(rig->device, &set, &rig->set));
	write.dstSet = rig->set;
	vkUpdateDescriptorSets(rig->device, 1, &write, 0, NULL);
}

static void load_cache(struct rig *rig)
{
	VkPipelineCacheCreateInfo info = { RIG_TYPE(PIPELINE_CACHE_CREATE_INFO) };

	if (!access(rig->cache_file, F_OK))
		info.pInitialData = rig_read_file(rig->cache_file, &info.initialDataSize);
	RIG_CHECK(vkCreatePipelineCache(rig->device, &info, NULL, &rig->cache));
	free((void *)info.pInitialData);
}

static void save_cache(struct rig *rig)
{
	FILE *file = fopen(rig->cache_file, "w");
	size_t size;
	void *data;

	RIG_CHECK(vkGetPipelineCacheData(rig->device, rig->cache, &size, NULL));
	data = malloc(size);
	if (!data || !file)
		err(1, "%s", rig->cache_file);
	RIG_CHECK(vkGetPipelineCacheData(rig->device, rig->cache, &size, data));
	if (fwrite(data, 1, size, file) != size || fclose(file))
		err(1, "%s", rig->cache_file);
	free(data);
	vkDestroyPipelineCache(rig->device, rig->cache, NULL);
}

void rig_open(struct rig *rig)
{
	const VkCommandPoolCreateInfo pool = { RIG_TYPE(COMMAND_POOL_CREATE_INFO) };

	if (!rig->api)
		rig->api = VK_API_VERSION_1_3;
	create_instance(rig);
	choose_gpu(rig);
	rig_create_device(rig);
	vkGetDeviceQueue(rig->device, 0, 0, &rig->queue);
	RIG_CHECK(vkCreateCommandPool(rig->device, &pool, NULL, &rig->pool));
	rig->words = rig_buffer(rig, 4ul * RIG_WORDS, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
	create_layouts(rig);
	create_set(rig);
	if (rig->features & RIG_RAYS)
		rig_make_scene(rig);
	if (rig->cache_file)
		load_cache(rig);
}

void rig_close(struct rig *rig)
{
	RIG_CHECK(vkDeviceWaitIdle(rig->device));
	if (rig->cache_file)
		save_cache(rig);
	vkDestroyCommandPool(rig->device, rig->pool, NULL);
	rig_free_waits(rig);
	rig_free_picture(rig);
	rig_free_scene(rig);
	rig_free_buffer(rig, &rig->words);
	vkDestroyPipelineLayout(rig->device, rig->layout, NULL);
	vkDestroyDescriptorPool(rig->device, rig->descriptors, NULL);
	vkDestroyDescriptorSetLayout(rig->device, rig->set_layout, NULL);
	vkDestroyDevice(rig->device, NULL);
	vkDestroyInstance(rig->instance, NULL);
	rig->device = NULL;
}
