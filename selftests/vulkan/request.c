// SPDX-License-Identifier: MIT
/*
 * Usage: request WORD...
 * Makes a device in a way that vkrun does not.
 *
 *	api=N		Vulkan 1.N. Without it, there is no VkApplicationInfo
 *	messages	prints the warnings and errors that the loader has for the instance
 *	extension=NAME
 *	chain		read-only features with the memory model, behind structures of the future
 *	group		a device group of two
 *	protected	a protected queue
 *	functions	prints each name on stdin that the device has a function for
 *	run=FILE	then runs that compute shader, which may use no descriptor
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "quirks.h"
#include "rig/rig.h"

static struct rig rig;
static char **words;

/* What follows @start in the word that has it, or NULL. */
static const char *given(const char *start)
{
	for (char **word = words; *word; word++)
		if (!strncmp(*word, start, strlen(start)))
			return *word + strlen(start);
	return NULL;
}

static VkBool32 hear(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
		     VkDebugUtilsMessageTypeFlagsEXT types,
		     const VkDebugUtilsMessengerCallbackDataEXT *data, void *context)
{
	(void)severity, (void)types, (void)context;
	printf("message: %s\n", data->pMessage);
	return VK_FALSE;
}

static void create_instance(void)
{
	const VkDebugUtilsMessengerCreateInfoEXT messenger = {
		RIG_TYPE(DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT),
		.messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
				   VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
		.messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,
		.pfnUserCallback = hear,
	};
	const VkApplicationInfo application = {
		RIG_TYPE(APPLICATION_INFO),
		.apiVersion = VK_MAKE_API_VERSION(0, 1, strtoul(given("api=") ?: "", NULL, 10), 0),
	};
	const VkInstanceCreateInfo info = {
		RIG_TYPE(INSTANCE_CREATE_INFO),
		.pNext = given("messages") ? &messenger : NULL,
		.pApplicationInfo = given("api=") ? &application : NULL,
		.enabledExtensionCount = 1,
		.ppEnabledExtensionNames = &(const char *){ VK_EXT_DEBUG_UTILS_EXTENSION_NAME },
	};

	RIG_CHECK(vkCreateInstance(&info, NULL, &rig.instance));
	RIG_CHECK(vkEnumeratePhysicalDevices(rig.instance, &(uint32_t){ 1 }, &rig.gpu));
}

/* One structure of the future lies across two pages, and one ends where nothing can be read. */
static const void *make_chain(void)
{
	size_t page = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, 3 * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	VkPhysicalDeviceVulkanMemoryModelFeatures *model = (void *)pages;
	VkPhysicalDeviceFeatures2 *all = (void *)(model + 1);
	struct future *across = (void *)(pages + page - 32);
	struct future *last = (struct future *)(pages + 2 * page) - 1;

	if (pages == MAP_FAILED)
		err(1, "mmap");
	*across = (struct future){ FUTURE_TYPE, last, .text = "across pages" };
	*last = (struct future){ FUTURE_TYPE, all, .text = "at the end" };
	*all = (VkPhysicalDeviceFeatures2){ RIG_TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = model };
	*model = (VkPhysicalDeviceVulkanMemoryModelFeatures){
		RIG_TYPE(PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES), .vulkanMemoryModel = true
	};
	if (mprotect(pages, 2 * page, PROT_READ) || mprotect(pages + 2 * page, page, PROT_NONE))
		err(1, "mprotect");
	return across;
}

static void create_device(void)
{
	const VkDeviceGroupDeviceCreateInfo group = {
		RIG_TYPE(DEVICE_GROUP_DEVICE_CREATE_INFO),
		.physicalDeviceCount = 2,
		.pPhysicalDevices = (VkPhysicalDevice[]){ rig.gpu, rig.gpu },
	};
	VkFlags flags = given("protected") ? VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT : 0;
	const char *extension = given("extension=");
	VkDeviceCreateInfo info = {
		RIG_TYPE(DEVICE_CREATE_INFO),
		.pNext = given("group") ? &group : NULL,
		.queueCreateInfoCount = 1,
		.pQueueCreateInfos =
			&(VkDeviceQueueCreateInfo){ RIG_TYPE(DEVICE_QUEUE_CREATE_INFO),
						    .flags = flags, .queueCount = 1,
						    .pQueuePriorities = &(float){ 1 } },
		.enabledExtensionCount = !!extension,
		.ppEnabledExtensionNames = &extension,
	};

	if (given("chain"))
		info.pNext = make_chain();
	RIG_CHECK(vkCreateDevice(rig.gpu, &info, NULL, &rig.device));
}

static void list_functions(void)
{
	char name[128];

	while (scanf("%127s", name) == 1)
		if (vkGetDeviceProcAddr(rig.device, name))
			puts(name);
}

static void run(const char *file)
{
	const VkCommandPoolCreateInfo pool = { RIG_TYPE(COMMAND_POOL_CREATE_INFO) };
	const VkPipelineLayoutCreateInfo layout = { RIG_TYPE(PIPELINE_LAYOUT_CREATE_INFO) };
	struct rig_pipeline pipeline;
	VkCommandBuffer commands;

	if (given("protected"))
		vkGetDeviceQueue2(
			rig.device,
			&(VkDeviceQueueInfo2){ RIG_TYPE(DEVICE_QUEUE_INFO_2),
					       .flags = VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT },
			&rig.queue);
	else
		vkGetDeviceQueue(rig.device, 0, 0, &rig.queue);
	RIG_CHECK(vkCreateCommandPool(rig.device, &pool, NULL, &rig.pool));
	RIG_CHECK(vkCreatePipelineLayout(rig.device, &layout, NULL, &rig.layout));
	rig_build(&rig, &(struct rig_recipe){ .shaders[0].file = file, .count = 1 }, &pipeline);
	commands = rig_begin(&rig);
	vkCmdBindPipeline(commands, pipeline.point, pipeline.handle);
	vkCmdDispatch(commands, 1, 1, 1);
	rig_end(&rig, commands);
	rig_submit(&rig, commands);
	rig_wait(&rig);
	rig_destroy(&rig, &pipeline);
	vkDestroyPipelineLayout(rig.device, rig.layout, NULL);
	vkDestroyCommandPool(rig.device, rig.pool, NULL);
}

int main(int argc, char **argv)
{
	words = argv + (argc > 0);
	setlinebuf(stdout);
	create_instance();
	create_device();
	if (given("functions"))
		list_functions();
	if (given("run="))
		run(given("run="));
	vkDestroyDevice(rig.device, NULL);
	vkDestroyInstance(rig.instance, NULL);
	return 0;
}
