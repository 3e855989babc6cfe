// SPDX-License-Identifier: MIT
/*
 * Shader modules, and their identifiers. With the driver's identifier of a rewritten module, a
 * later run would find a pipeline in its cache that holds this run's addresses. So a module that
 * prints gets one that no driver knows, and the program is told to compile, as after any miss.
 */
#include <string.h>

#include "base/mix.h"
#include "vulkan/objects.h"

struct identifier {
	char ours[16];
	uint64_t size, hash;
};

static struct identifier identify(const VkShaderModuleCreateInfo *info)
{
	return (struct identifier){ "gpuprintf", info->codeSize,
				    gpf_mix_bytes(0, info->pCode, info->codeSize) };
}

static VkResult create_module(VkDevice handle, const VkShaderModuleCreateInfo *asked,
			      const VkAllocationCallbacks *allocator, VkShaderModule *module)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);
	VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
	VkShaderModuleCreateInfo info = *asked;
	struct gpf_vk_pool pool = { 0 };
	struct identifier identifier;
	struct gpf_vk_object *object;

	if (!gpf_spv_may_print(info.pCode, info.codeSize))
		return device->CreateShaderModule(handle, asked, allocator, module);
	object = gpf_vk_object_new(VK_OBJECT_TYPE_SHADER_MODULE);
	if (!object)
		return result;
	identifier = identify(asked);
	object->saved = gpf_vk_copy(&object->pool, &identifier, sizeof(identifier));
	if (object->saved &&
	    gpf_vk_object_rewrite(device, object, &pool, &info.pCode, &info.codeSize, NULL))
		result = device->CreateShaderModule(handle, &info, allocator, module);
	gpf_vk_object_add(device, object, result == VK_SUCCESS ? (uint64_t)*module : 0);
	gpf_vk_pool_free(&pool);
	return result;
}

static void destroy_module(VkDevice handle, VkShaderModule module,
			   const VkAllocationCallbacks *allocator)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);

	gpf_vk_object_remove(device, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module);
	device->DestroyShaderModule(handle, module, allocator);
}

static void answer(VkShaderModuleIdentifierEXT *result, const struct identifier *identifier)
{
	_Static_assert(sizeof(*identifier) <= sizeof(result->identifier), "it must fit");

	result->identifierSize = sizeof(*identifier);
	memcpy(result->identifier, identifier, sizeof(*identifier));
}

static void identify_module(VkDevice handle, VkShaderModule module,
			    VkShaderModuleIdentifierEXT *result)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);
	const struct gpf_vk_object *object =
		gpf_vk_object_find(device, VK_OBJECT_TYPE_SHADER_MODULE, (uint64_t)module);

	if (object && !device->lacks)
		answer(result, object->saved);
	else
		device->GetShaderModuleIdentifierEXT(handle, module, result);
}

static void identify_code(VkDevice handle, const VkShaderModuleCreateInfo *info,
			  VkShaderModuleIdentifierEXT *result)
{
	const struct gpf_vk_device *device = gpf_vk_device_of(handle);

	if (gpf_spv_may_print(info->pCode, info->codeSize) && !device->lacks) {
		struct identifier identifier = identify(info);

		answer(result, &identifier);
	} else {
		device->GetShaderModuleCreateInfoIdentifierEXT(handle, info, result);
	}
}

const struct gpf_vk_hook gpf_vk_module_hooks[] = {
	GPF_VK_HOOK(CreateShaderModule, create_module),
	GPF_VK_HOOK(DestroyShaderModule, destroy_module),
	GPF_VK_HOOK(GetShaderModuleIdentifierEXT, identify_module),
	GPF_VK_HOOK(GetShaderModuleCreateInfoIdentifierEXT, identify_code),
	{ 0 },
};
