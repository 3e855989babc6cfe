// SPDX-License-Identifier: MIT
/* A compute shader that calls debugPrintfEXT, on every device. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <spirv/unified1/spirv.h>
#include <vulkan/vulkan_core.h>

#include "cli/probe/probe.h"

#define MOST 64

#define VK(name) ((__typeof__(name) *)gpf_runtime_symbol(#name))
#define CALL(name, ...) check(#name, VK(name)(__VA_ARGS__))
#define INFO(kind, ...)                                               \
	{                                                             \
		.sType = VK_STRUCTURE_TYPE_##kind##_INFO, __VA_ARGS__ \
	}

/* SPIR-V pads a string to whole words, and starts an instruction with its length and its code. */
#define WORDS(text) ((sizeof(text) + 3) / 4)
#define OP(name, words) ((words) << SpvWordCountShift | SpvOp##name)

#define EXTENSION "SPV_KHR_non_semantic_info"
#define PRINTF_SET "NonSemantic.DebugPrintf"
#define PRINTF_CALL 1

enum id {
	SET = 1,
	MAIN,
	TEXT,
	VOID,
	MAIN_TYPE,
	LABEL,
	RESULT,
	BOUND
};

/* By hand, so that building needs no shader compiler. */
static const struct {
	uint32_t header[5], capability[2], extension;
	char extension_name[4 * WORDS(EXTENSION)];
	uint32_t import[2];
	char import_name[4 * WORDS(PRINTF_SET)];
	uint32_t model[3], entry[3];
	char entry_name[4 * WORDS("main")];
	uint32_t size[6], string[2];
	char text[4 * WORDS(GPF_PROBE_LINE)];
	uint32_t void_type[2], main_type[3], function[5], label[2], call[6], end[2];
} shader = {
	{ SpvMagicNumber, 0x10000, 0, BOUND, 0 },
	{ OP(Capability, 2), SpvCapabilityShader },
	OP(Extension, 1 + WORDS(EXTENSION)),
	EXTENSION,
	{ OP(ExtInstImport, 2 + WORDS(PRINTF_SET)), SET },
	PRINTF_SET,
	{ OP(MemoryModel, 3), SpvAddressingModelLogical, SpvMemoryModelGLSL450 },
	{ OP(EntryPoint, 3 + WORDS("main")), SpvExecutionModelGLCompute, MAIN },
	"main",
	{ OP(ExecutionMode, 6), MAIN, SpvExecutionModeLocalSize, 1, 1, 1 },
	{ OP(String, 2 + WORDS(GPF_PROBE_LINE)), TEXT },
	GPF_PROBE_LINE,
	{ OP(TypeVoid, 2), VOID },
	{ OP(TypeFunction, 3), MAIN_TYPE, VOID },
	{ OP(Function, 5), VOID, MAIN, SpvFunctionControlMaskNone, MAIN_TYPE },
	{ OP(Label, 2), LABEL },
	{ OP(ExtInst, 6), VOID, RESULT, SET, PRINTF_CALL, TEXT },
	{ OP(Return, 1), OP(FunctionEnd, 1) },
};

static void check(const char *name, VkResult result)
{
	if (result >= VK_SUCCESS)
		return;
	printf("%s: error %d\n", name, result);
	exit(EXIT_FAILURE);
}

/* Returns false if no queue of the device runs compute shaders. */
static bool find_family(VkPhysicalDevice physical, uint32_t *family)
{
	VkQueueFamilyProperties families[MOST];
	uint32_t count = MOST;

	VK(vkGetPhysicalDeviceQueueFamilyProperties)(physical, &count, families);
	for (*family = 0; *family < count; ++*family)
		if (families[*family].queueFlags & VK_QUEUE_COMPUTE_BIT)
			return true;
	return false;
}

static VkResult make_device(VkPhysicalDevice physical, uint32_t family, VkDevice *device)
{
	const char *extension = VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME;
	float priority = 1;
	VkDeviceQueueCreateInfo queue = INFO(DEVICE_QUEUE_CREATE, .queueFamilyIndex = family,
					     .queueCount = 1, .pQueuePriorities = &priority);
	VkDeviceCreateInfo info =
		INFO(DEVICE_CREATE, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
		     .enabledExtensionCount = 1, .ppEnabledExtensionNames = &extension);

	return VK(vkCreateDevice)(physical, &info, NULL, device);
}

static VkPipeline make_pipeline(VkDevice device)
{
	VkShaderModuleCreateInfo code =
		INFO(SHADER_MODULE_CREATE, .codeSize = sizeof(shader), .pCode = shader.header);
	VkPipelineLayoutCreateInfo layout = INFO(PIPELINE_LAYOUT_CREATE);
	VkComputePipelineCreateInfo info =
		INFO(COMPUTE_PIPELINE_CREATE,
		     .stage = INFO(PIPELINE_SHADER_STAGE_CREATE,
				   .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"));
	VkPipeline pipeline;

	CALL(vkCreateShaderModule, device, &code, NULL, &info.stage.module);
	CALL(vkCreatePipelineLayout, device, &layout, NULL, &info.layout);
	CALL(vkCreateComputePipelines, device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
	return pipeline;
}

static void dispatch(VkDevice device, uint32_t family, VkPipeline pipeline)
{
	VkCommandPoolCreateInfo pool = INFO(COMMAND_POOL_CREATE, .queueFamilyIndex = family);
	VkCommandBufferAllocateInfo buffer = INFO(COMMAND_BUFFER_ALLOCATE, .commandBufferCount = 1);
	VkCommandBufferBeginInfo begin = INFO(COMMAND_BUFFER_BEGIN);
	VkCommandBuffer commands;
	VkSubmitInfo submit = INFO(SUBMIT, .commandBufferCount = 1, .pCommandBuffers = &commands);
	VkQueue queue;

	CALL(vkCreateCommandPool, device, &pool, NULL, &buffer.commandPool);
	CALL(vkAllocateCommandBuffers, device, &buffer, &commands);
	CALL(vkBeginCommandBuffer, commands, &begin);
	VK(vkCmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
	VK(vkCmdDispatch)(commands, 1, 1, 1);
	CALL(vkEndCommandBuffer, commands);
	VK(vkGetDeviceQueue)(device, family, 0, &queue);
	CALL(vkQueueSubmit, queue, 1, &submit, VK_NULL_HANDLE);
	CALL(vkQueueWaitIdle, queue);
}

/* If the device lacks a feature that the layer needs, the layer names it. */
static void probe_device(VkPhysicalDevice physical)
{
	VkPhysicalDeviceProperties properties;
	VkDevice device;
	VkResult result;
	uint32_t family;

	VK(vkGetPhysicalDeviceProperties)(physical, &properties);
	printf(GPF_PROBE_DEVICE "%s\n", properties.deviceName);
	if (!find_family(physical, &family)) {
		puts("it runs no compute shaders");
		return;
	}
	result = make_device(physical, family, &device);
	if (result == VK_ERROR_EXTENSION_NOT_PRESENT)
		puts("it lacks " VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME);
	else if (result)
		printf("vkCreateDevice: error %d\n", result);
	else
		dispatch(device, family, make_pipeline(device));
}

void gpf_probe_vulkan(void)
{
	VkApplicationInfo application = INFO(APPLICATION, .apiVersion = VK_API_VERSION_1_0);
	VkInstanceCreateInfo info = INFO(INSTANCE_CREATE, .pApplicationInfo = &application);
	VkPhysicalDevice devices[MOST];
	uint32_t count = MOST;
	VkInstance instance;
	VkResult result;

	gpf_load_runtime("libvulkan.so.1");
	result = VK(vkCreateInstance)(&info, NULL, &instance);
	if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
		puts("no driver is installed that works here");
		exit(GPF_PROBE_ABSENT);
	}
	check("vkCreateInstance", result);
	/* Where no driver finds its hardware, some loaders give an error and some an empty list. */
	if (VK(vkEnumeratePhysicalDevices)(instance, &count, devices) < VK_SUCCESS || !count) {
		puts("no driver has a device; most need access to /dev/dri");
		exit(GPF_PROBE_ABSENT);
	}
	for (uint32_t i = 0; i < count; i++)
		probe_device(devices[i]);
}
