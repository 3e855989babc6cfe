// SPDX-License-Identifier: MIT
/* Makes and destroys instances. */
#include "vulkan/callback.h"
#include "vulkan/private.h"
#include "vulkan/table.h"

static struct gpf_vk_row *instances;

struct gpf_vk_instance *gpf_vk_instance_of(const void *handle)
{
	return gpf_vk_table_find(&instances, handle);
}

static VkResult create_instance(const VkInstanceCreateInfo *asked,
				const VkAllocationCallbacks *allocator, VkInstance *handle)
{
	struct gpf_vk_row *row = gpf_vk_row_take(&instances, sizeof(struct gpf_vk_instance));
	struct gpf_vk_instance *instance = row ? row->value : NULL;
	VkApplicationInfo application = { .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO };
	VkInstanceCreateInfo info = *asked;
	VkResult result;

	if (!row)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	if (asked->pApplicationInfo)
		application = *asked->pApplicationInfo;
	/* A rewritten shader is SPIR-V 1.3. The loader lowers this again for a driver of 1.0. */
	instance->raised = application.apiVersion < VK_API_VERSION_1_1;
	if (instance->raised)
		application.apiVersion = VK_API_VERSION_1_1;
	instance->version = application.apiVersion;
	info.pApplicationInfo = &application;

	gpf_vk_callbacks_init(instance, asked);
	result = gpf_vk_create_below(&info, allocator, handle, &instance->get);
	if (result != VK_SUCCESS) {
		gpf_vk_row_free(row);
		return result;
	}
	instance->handle = *handle;
#define FIND(name) instance->name = (PFN_vk##name)instance->get(*handle, "vk" #name);
	GPF_VK_INSTANCE_CALLS(FIND)
	gpf_vk_row_set(row, *handle);
	return VK_SUCCESS;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
	struct gpf_vk_row *row = gpf_vk_row_of(&instances, handle);
	struct gpf_vk_instance *instance = row->value;

	instance->DestroyInstance(handle, allocator);
	gpf_vk_row_free(row);
}

const struct gpf_vk_hook gpf_vk_instance_hooks[] = {
	GPF_VK_HOOK(CreateInstance, create_instance),
	GPF_VK_HOOK(DestroyInstance, destroy_instance),
	GPF_VK_HOOK(CreateDevice, gpf_vk_create_device),
	{ 0 },
};
