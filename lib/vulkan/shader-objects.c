// SPDX-License-Identifier: MIT
/*
 * VK_EXT_shader_object. The driver's binary of a shader that prints would hold this run's
 * addresses. So the program gets one of ours, which has the SPIR-V and is compiled again when it
 * comes back. Without gpuprintf, the driver refuses it as it would another driver's.
 */
#include <string.h>

#include "base/mix.h"
#include "vulkan/objects.h"

#define MAGIC "gpuprintf spv 1"

/* Programs store it, so another layout needs another MAGIC. The parts follow it in this order. */
struct binary {
	char magic[sizeof(MAGIC)];
	uint64_t hash; /* of all that follows */
	uint64_t entries_size, code_size, data_size, name_size; /* entries and data specialize it */
};

static uint64_t hash_of(const struct binary *binary, size_t size)
{
	return gpf_mix_bytes(0, &binary->entries_size,
			     size - offsetof(struct binary, entries_size));
}

static char *append(char *end, const void *from, size_t size)
{
	return size ? mempcpy(end, from, size) : end;
}

static bool save(struct gpf_vk_object *object, const VkShaderCreateInfoEXT *info)
{
	const VkSpecializationInfo none = { 0 }, *constants = info->pSpecializationInfo ?: &none;
	struct binary header = { .magic = MAGIC,
				 .entries_size =
					 constants->mapEntryCount * sizeof(*constants->pMapEntries),
				 .code_size = info->codeSize,
				 .data_size = constants->dataSize,
				 .name_size = strlen(info->pName) + 1 },
		      *binary;
	size_t size = sizeof(header) + header.entries_size + header.code_size + header.data_size +
		      header.name_size;
	char *end;

	binary = gpf_vk_copy(&object->pool, NULL, size);
	if (!binary)
		return false;
	end = append((char *)binary, &header, sizeof(header));
	end = append(end, constants->pMapEntries, header.entries_size);
	end = append(end, info->pCode, header.code_size);
	end = append(end, constants->pData, header.data_size);
	append(end, info->pName, header.name_size);
	binary->hash = hash_of(binary, size);
	object->saved = binary;
	object->saved_size = size;
	return true;
}

/* One that is damaged goes to the driver, which refuses it. */
static bool is_ours(const VkShaderCreateInfoEXT *info)
{
	const struct binary *binary = info->pCode;
	size_t left = info->codeSize - sizeof(*binary);

	if (info->codeType != VK_SHADER_CODE_TYPE_BINARY_EXT || info->codeSize <= sizeof(*binary) ||
	    memcmp(binary->magic, MAGIC, sizeof(MAGIC)) != 0)
		return false;
	return !__builtin_sub_overflow(left, binary->entries_size, &left) &&
	       !__builtin_sub_overflow(left, binary->code_size, &left) &&
	       !__builtin_sub_overflow(left, binary->data_size, &left) && left &&
	       left == binary->name_size && !((const char *)binary)[info->codeSize - 1] &&
	       binary->hash == hash_of(binary, info->codeSize);
}

/* Turns @info back into what the binary was made from. Returns false without memory. */
static bool restore(struct gpf_vk_pool *pool, VkShaderCreateInfoEXT *info)
{
	const struct binary *binary = info->pCode;
	const char *code = (const char *)(binary + 1) + binary->entries_size;
	VkSpecializationInfo constants = {
		.mapEntryCount = binary->entries_size / sizeof(*constants.pMapEntries),
		.pMapEntries = (const void *)(binary + 1),
		.dataSize = binary->data_size,
		.pData = code + binary->code_size,
	};

	info->codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT;
	info->pCode = code;
	info->codeSize = binary->code_size;
	info->pName = code + binary->code_size + binary->data_size;
	info->pSpecializationInfo = gpf_vk_copy(pool, &constants, sizeof(constants));
	return info->pSpecializationInfo;
}

static bool may_print(const VkShaderCreateInfoEXT *info)
{
	return info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT &&
	       gpf_spv_may_print(info->pCode, info->codeSize);
}

/*
 * Gives each shader that may print a record in @objects, and changes the copies @infos to match.
 * Linked shaders must all come back as one type of code, so they all get binaries of ours or none.
 */
static bool prepare(struct gpf_vk_device *device, struct gpf_vk_pool *pool, uint32_t count,
		    VkShaderCreateInfoEXT *infos, struct gpf_vk_object **objects)
{
	VkFlags links = 0;

	for (uint32_t i = 0; i < count; i++) {
		if (is_ours(&infos[i]) && !restore(pool, &infos[i]))
			return false;
		if (may_print(&infos[i]))
			links |= infos[i].flags & VK_SHADER_CREATE_LINK_STAGE_BIT_EXT;
	}
	for (uint32_t i = 0; i < count; i++) {
		VkShaderCreateInfoEXT *info = &infos[i];
		const uint32_t *code = info->pCode;

		if (!may_print(info) &&
		    !(info->flags & links && info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT))
			continue;
		objects[i] = gpf_vk_object_new(VK_OBJECT_TYPE_SHADER_EXT);
		if (!objects[i] || (!device->lacks && !save(objects[i], info)) ||
		    !gpf_vk_object_rewrite(device, objects[i], pool, &code, &info->codeSize, NULL))
			return false;
		info->pCode = code;
	}
	return true;
}

static VkResult create_shaders(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT *asked,
			       const VkAllocationCallbacks *allocator, VkShaderEXT *shaders)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);
	VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
	struct gpf_vk_pool pool = { 0 };
	struct gpf_vk_object **objects;
	VkShaderCreateInfoEXT *infos;
	uint32_t first = 0;

	while (first < count && !may_print(&asked[first]) && !is_ours(&asked[first]))
		first++;
	if (first == count)
		return device->CreateShadersEXT(handle, count, asked, allocator, shaders);
	for (uint32_t i = 0; i < count; i++)
		shaders[i] = VK_NULL_HANDLE;
	infos = gpf_vk_copy(&pool, asked, count * sizeof(*asked));
	objects = gpf_vk_copy(&pool, NULL, count * sizeof(struct gpf_vk_object *));
	if (infos && objects && prepare(device, &pool, count, infos, objects))
		result = device->CreateShadersEXT(handle, count, infos, allocator, shaders);
	for (uint32_t i = 0; objects && i < count; i++)
		gpf_vk_object_add(device, objects[i], (uint64_t)shaders[i]);
	gpf_vk_pool_free(&pool);
	return result;
}

static VkResult get_binary(VkDevice handle, VkShaderEXT shader, size_t *size, void *data)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);
	const struct gpf_vk_object *object =
		gpf_vk_object_find(device, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shader);

	if (!object || !object->saved)
		return device->GetShaderBinaryDataEXT(handle, shader, size, data);
	if (data && *size < object->saved_size) {
		*size = 0;
		return VK_INCOMPLETE;
	}
	*size = object->saved_size;
	if (data)
		memcpy(data, object->saved, *size);
	return VK_SUCCESS;
}

static void destroy_shader(VkDevice handle, VkShaderEXT shader,
			   const VkAllocationCallbacks *allocator)
{
	struct gpf_vk_device *device = gpf_vk_device_of(handle);

	gpf_vk_object_remove(device, VK_OBJECT_TYPE_SHADER_EXT, (uint64_t)shader);
	device->DestroyShaderEXT(handle, shader, allocator);
}

const struct gpf_vk_hook gpf_vk_shader_object_hooks[] = {
	GPF_VK_HOOK(CreateShadersEXT, create_shaders),
	GPF_VK_HOOK(GetShaderBinaryDataEXT, get_binary),
	GPF_VK_HOOK(DestroyShaderEXT, destroy_shader),
	{ 0 },
};
