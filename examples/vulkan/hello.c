// SPDX-License-Identifier: MIT
/*
 * Runs one workgroup of a compute shader. This is plain Vulkan 1.3: nothing in it is for printing.
 *
 *	glslangValidator -V -g hello.comp -o hello.spv
 *	cc hello.c -lvulkan -o hello
 *	gpuprintf run ./hello hello.spv
 */
#include <err.h>
#include <stdio.h>

#include <vulkan/vulkan.h>

static void check(VkResult result, const char *what)
{
	if (result < 0)
		errx(1, "%s: Vulkan error %d", what, result);
}

static VkInstance make_instance(void)
{
	const VkApplicationInfo application = {
		.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
		.apiVersion = VK_API_VERSION_1_3,
	};
	const VkInstanceCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
		.pApplicationInfo = &application,
	};
	VkInstance instance;

	check(vkCreateInstance(&info, NULL, &instance), "making an instance");
	return instance;
}

/* The loader lists GPUs ahead of CPUs, and a driver's first family of queues can compute. */
static VkDevice make_device(VkInstance instance)
{
	const float priority = 1;
	const VkDeviceQueueCreateInfo queue = {
		.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
		.queueCount = 1,
		.pQueuePriorities = &priority,
	};
	const VkDeviceCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
		.queueCreateInfoCount = 1,
		.pQueueCreateInfos = &queue,
	};
	VkPhysicalDevice gpu;
	uint32_t count = 1;
	VkDevice device;

	check(vkEnumeratePhysicalDevices(instance, &count, &gpu), "finding a device");
	if (!count)
		errx(1, "Vulkan has no device");
	check(vkCreateDevice(gpu, &info, NULL, &device), "making a device");
	return device;
}

static VkShaderModule load_shader(VkDevice device, const char *path)
{
	static uint32_t code[1 << 18];
	VkShaderModuleCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
		.pCode = code,
	};
	FILE *file = fopen(path, "rb");
	VkShaderModule module;

	if (!file)
		err(1, "%s", path);
	info.codeSize = fread(code, 1, sizeof(code), file);
	if (!feof(file) || code[0] != 0x07230203)
		errx(1, "%s is not a SPIR-V file of under 1 MiB", path);
	fclose(file);
	check(vkCreateShaderModule(device, &info, NULL, &module), "loading the shader");
	return module;
}

static VkPipeline make_pipeline(VkDevice device, VkPipelineLayout layout, const char *path)
{
	const VkComputePipelineCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
		.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
		.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT,
		.stage.module = load_shader(device, path),
		.stage.pName = "main",
		.layout = layout,
	};
	VkPipeline pipeline;

	check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline),
	      "making the pipeline");
	vkDestroyShaderModule(device, info.stage.module, NULL);
	return pipeline;
}

static void run(VkDevice device, VkCommandPool pool, VkPipeline pipeline)
{
	const VkCommandBufferAllocateInfo info = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
		.commandPool = pool,
		.commandBufferCount = 1,
	};
	const VkCommandBufferBeginInfo begin = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
	};
	VkCommandBuffer commands;
	const VkSubmitInfo submit = {
		.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
		.commandBufferCount = 1,
		.pCommandBuffers = &commands,
	};
	VkQueue queue;

	check(vkAllocateCommandBuffers(device, &info, &commands), "making a command buffer");
	check(vkBeginCommandBuffer(commands, &begin), "recording");
	vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
	vkCmdDispatch(commands, 1, 1, 1);
	check(vkEndCommandBuffer(commands), "recording");

	vkGetDeviceQueue(device, 0, 0, &queue);
	check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE), "submitting");
	/* When this returns, the shader's lines have been written. */
	check(vkQueueWaitIdle(queue), "running");
}

int main(int argc, char **argv)
{
	const VkPipelineLayoutCreateInfo layout_info = {
		.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
	};
	const VkCommandPoolCreateInfo pool_info = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
	};
	VkPipelineLayout layout;
	VkInstance instance;
	VkPipeline pipeline;
	VkCommandPool pool;
	VkDevice device;

	if (argc != 2) {
		fprintf(stderr, "usage: hello SHADER.spv\n");
		return 2;
	}
	instance = make_instance();
	device = make_device(instance);
	check(vkCreatePipelineLayout(device, &layout_info, NULL, &layout), "making a layout");
	check(vkCreateCommandPool(device, &pool_info, NULL, &pool), "making a command pool");
	pipeline = make_pipeline(device, layout, argv[1]);

	run(device, pool, pipeline);

	vkDestroyPipeline(device, pipeline, NULL);
	vkDestroyCommandPool(device, pool, NULL);
	vkDestroyPipelineLayout(device, layout, NULL);
	vkDestroyDevice(device, NULL);
	vkDestroyInstance(instance, NULL);
	return 0;
}
