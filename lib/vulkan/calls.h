/* SPDX-License-Identifier: MIT */
/* The functions that the layer calls in the layer below it, or in the driver. */
#ifndef GPF_VULKAN_CALLS_H
#define GPF_VULKAN_CALLS_H

/* clang-format off */
#define GPF_VK_INSTANCE_CALLS(X) \
	X(CreateDebugReportCallbackEXT) \
	X(CreateDebugUtilsMessengerEXT) \
	X(DestroyDebugReportCallbackEXT) \
	X(DestroyDebugUtilsMessengerEXT) \
	X(DestroyInstance) \
	X(EnumerateDeviceExtensionProperties) \
	X(EnumeratePhysicalDevices) \
	X(GetPhysicalDeviceFeatures2) \
	X(GetPhysicalDeviceProperties) \
	X(GetPhysicalDeviceProperties2) \
	X(SetDebugUtilsObjectNameEXT) \
	X(GetPhysicalDeviceMemoryProperties) \
	X(GetPhysicalDeviceQueueFamilyProperties)

/*
 * A call that came from an extension is listed once, by its core name. If the device has only the
 * extension's name for it, that function is taken.
 */
#define GPF_VK_DEVICE_CALLS(X) \
	GPF_VK_SHADER_CALLS(X) \
	GPF_VK_RING_CALLS(X) \
	X(DestroyDevice)

#define GPF_VK_SHADER_CALLS(X) \
	X(CreateComputePipelines) \
	X(CreateGraphicsPipelines) \
	X(CreatePipelineBinariesKHR) \
	X(CreateRayTracingPipelinesKHR) \
	X(CreateRayTracingPipelinesNV) \
	X(CreateShaderModule) \
	X(CreateShadersEXT) \
	X(DebugMarkerSetObjectNameEXT) \
	X(DeferredOperationJoinKHR) \
	X(DestroyPipeline) \
	X(DestroyShaderEXT) \
	X(DestroyShaderModule) \
	X(GetDeferredOperationMaxConcurrencyKHR) \
	X(GetDeferredOperationResultKHR) \
	X(GetPipelineKeyKHR) \
	X(GetShaderBinaryDataEXT) \
	X(GetShaderModuleCreateInfoIdentifierEXT) \
	X(GetShaderModuleIdentifierEXT)

#define GPF_VK_RING_CALLS(X) \
	X(AcquireNextImageKHR) \
	X(AllocateCommandBuffers) \
	X(AllocateMemory) \
	X(BeginCommandBuffer) \
	X(BindBufferMemory) \
	X(CmdPipelineBarrier) \
	X(CreateBuffer) \
	X(CreateCommandPool) \
	X(CreateFence) \
	X(DestroyBuffer) \
	X(DestroyCommandPool) \
	X(DestroyFence) \
	X(DeviceWaitIdle) \
	X(EndCommandBuffer) \
	X(FreeMemory) \
	X(GetBufferDeviceAddress) \
	X(GetBufferMemoryRequirements) \
	X(GetCalibratedTimestampsEXT) \
	X(GetDeviceQueue) \
	X(GetDeviceQueue2) \
	X(GetEventStatus) \
	X(GetFenceStatus) \
	X(GetMemoryFdPropertiesKHR) \
	X(GetMemoryHostPointerPropertiesEXT) \
	X(GetQueryPoolResults) \
	X(GetSemaphoreCounterValue) \
	X(MapMemory) \
	X(QueuePresentKHR) \
	X(QueueSubmit) \
	X(QueueSubmit2) \
	X(QueueWaitIdle) \
	X(ResetFences) \
	X(WaitForFences) \
	X(WaitSemaphores)
/* clang-format on */

#endif
