// SPDX-License-Identifier: MIT
/* Learns what a GPU can do, and turns on the features and extensions that the layer uses. */
#include <string.h>

#include "vulkan/private.h"

#define NEVER UINT32_MAX
#define ALL_STAGES ((1u << GPF_STAGES) - 2)
#define STAGE(name) (1u << GPF_STAGE_##name)

enum extension {
	ADDRESS,
	ATOMICS,
	DMA_BUF,
	FD,
	HOST,
	COHERENT,
	CLOCK,
	TIMESTAMPS,
	/* These are only looked for. */
	MEMORY_MODEL,
	DRIVER,
	SUBGROUP_SIZES,
	EXTENSIONS,
};

/* The bit of gpf_vk_device.added for the functions of Vulkan 1.1. */
#define VERSION_1_1 EXTENSIONS

static const struct {
	const char *name;
	uint32_t core; /* the version of Vulkan that took it in */
} extensions[] = {
	[ADDRESS] = { "VK_KHR_buffer_device_address", VK_API_VERSION_1_2 },
	[ATOMICS] = { "VK_KHR_shader_atomic_int64", VK_API_VERSION_1_2 },
	[DMA_BUF] = { "VK_EXT_external_memory_dma_buf", NEVER },
	[FD] = { "VK_KHR_external_memory_fd", NEVER },
	[HOST] = { "VK_EXT_external_memory_host", NEVER },
	[COHERENT] = { "VK_AMD_device_coherent_memory", NEVER },
	[CLOCK] = { "VK_KHR_shader_clock", NEVER },
	[TIMESTAMPS] = { "VK_EXT_calibrated_timestamps", NEVER },
	[MEMORY_MODEL] = { "VK_KHR_vulkan_memory_model", VK_API_VERSION_1_2 },
	[DRIVER] = { "VK_KHR_driver_properties", VK_API_VERSION_1_2 },
	[SUBGROUP_SIZES] = { "VK_EXT_subgroup_size_control", VK_API_VERSION_1_3 },
};

/* The functions of a device that each brings, without their "vk". */
static const char *const *const functions[VERSION_1_1 + 1] = {
	[ADDRESS] = (const char *const[]){ "GetBufferDeviceAddressKHR",
					   "GetBufferOpaqueCaptureAddressKHR",
					   "GetDeviceMemoryOpaqueCaptureAddressKHR", NULL },
	[FD] = (const char *const[]){ "GetMemoryFdKHR", "GetMemoryFdPropertiesKHR", NULL },
	[HOST] = (const char *const[]){ "GetMemoryHostPointerPropertiesEXT", NULL },
	[TIMESTAMPS] = (const char *const[]){ "GetCalibratedTimestampsEXT", NULL },
	[VERSION_1_1] =
		(const char *const[]){
			"BindBufferMemory2", "BindImageMemory2", "CmdDispatchBase",
			"CmdSetDeviceMask", "CreateDescriptorUpdateTemplate",
			"CreateSamplerYcbcrConversion", "DestroyDescriptorUpdateTemplate",
			"DestroySamplerYcbcrConversion", "GetBufferMemoryRequirements2",
			"GetDescriptorSetLayoutSupport", "GetDeviceGroupPeerMemoryFeatures",
			"GetDeviceQueue2", "GetImageMemoryRequirements2",
			"GetImageSparseMemoryRequirements2", "TrimCommandPool",
			"UpdateDescriptorSetWithTemplate", NULL },
};

/* A feature that came after Vulkan 1.0. */
struct feature {
	const char *name;
	enum extension extension;
	VkStructureType type; /* of its own structure */
	size_t size, offset;
	size_t offset_1_2; /* in VkPhysicalDeviceVulkan12Features; or 0 */
};

#define FEATURE(extension, type, structure, name)                   \
#name, extension, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, \
		sizeof(VkPhysicalDevice##structure), offsetof(VkPhysicalDevice##structure, name)
#define FEATURE_1_2(extension, type, structure, name) \
	FEATURE(extension, type, structure, name), offsetof(VkPhysicalDeviceVulkan12Features, name)

static const struct feature address = { FEATURE_1_2(ADDRESS, BUFFER_DEVICE_ADDRESS_FEATURES,
						    BufferDeviceAddressFeatures,
						    bufferDeviceAddress) };
static const struct feature atomics = { FEATURE_1_2(ATOMICS, SHADER_ATOMIC_INT64_FEATURES,
						    ShaderAtomicInt64Features,
						    shaderBufferInt64Atomics) };
static const struct feature memory_model = { FEATURE_1_2(
	MEMORY_MODEL, VULKAN_MEMORY_MODEL_FEATURES, VulkanMemoryModelFeatures, vulkanMemoryModel) };
static const struct feature device_scope = { FEATURE_1_2(MEMORY_MODEL, VULKAN_MEMORY_MODEL_FEATURES,
							 VulkanMemoryModelFeatures,
							 vulkanMemoryModelDeviceScope) };
static const struct feature coherent_memory = { FEATURE(COHERENT, COHERENT_MEMORY_FEATURES_AMD,
							CoherentMemoryFeaturesAMD,
							deviceCoherentMemory),
						0 };
static const struct feature device_clock = {
	FEATURE(CLOCK, SHADER_CLOCK_FEATURES_KHR, ShaderClockFeaturesKHR, shaderDeviceClock), 0
};

/* A device that is about to be made. */
struct request {
	struct gpf_vk_device *device;
	VkDeviceCreateInfo *info;
	struct gpf_vk_pool *pool;
	const char **names; /* of info's extensions, with room for ours */
	uint32_t version; /* the lower of the instance's and the GPU's */
	uint32_t offered; /* a bit for each extension that the GPU has, or that version has */
	bool out_of_memory;
};

static void *checked(struct request *request, void *memory)
{
	request->out_of_memory |= !memory;
	return memory;
}

static bool offers(const struct request *request, enum extension extension)
{
	return request->offered >> extension & 1;
}

static bool asks_for(const VkDeviceCreateInfo *info, const char *extension)
{
	for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
		if (!strcmp(info->ppEnabledExtensionNames[i], extension))
			return true;
	return false;
}

static void find_extensions(struct request *request)
{
	const struct gpf_vk_device *device = request->device;
	VkExtensionProperties *list;
	uint32_t count = 0;

	device->instance->EnumerateDeviceExtensionProperties(device->gpu, NULL, &count, NULL);
	list = checked(request, gpf_vk_copy(request->pool, NULL, count * sizeof(*list)));
	if (!list)
		return;
	device->instance->EnumerateDeviceExtensionProperties(device->gpu, NULL, &count, list);
	for (unsigned int i = 0; i < EXTENSIONS; i++) {
		bool offered = request->version >= extensions[i].core;

		for (uint32_t at = 0; !offered && at < count; at++)
			offered = !strcmp(list[at].extensionName, extensions[i].name);
		request->offered |= (uint32_t)offered << i;
	}
}

static void get_properties(const struct gpf_vk_device *device, void *properties)
{
	VkPhysicalDeviceProperties2 all = { .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
					    .pNext = properties };

	device->instance->GetPhysicalDeviceProperties2(device->gpu, &all);
}

static void find_driver(const struct request *request)
{
	VkPhysicalDeviceDriverProperties driver = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES
	};
	struct gpf_vk_device *device = request->device;

	if (offers(request, DRIVER))
		get_properties(device, &driver);
	device->driver = driver.driverID;
	/* Mesa keeps them from a program of 1.0. Others need not, and programs have come to call them. */
	if (device->instance->raised && strstr(driver.driverInfo, "Mesa"))
		device->added |= 1u << VERSION_1_1;
}

static void find_subgroup_stages(const struct request *request)
{
	static const VkShaderStageFlagBits bits[GPF_STAGES] = {
		[GPF_STAGE_VERTEX] = VK_SHADER_STAGE_VERTEX_BIT,
		[GPF_STAGE_TESS_CONTROL] = VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
		[GPF_STAGE_TESS_EVALUATION] = VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
		[GPF_STAGE_GEOMETRY] = VK_SHADER_STAGE_GEOMETRY_BIT,
		[GPF_STAGE_FRAGMENT] = VK_SHADER_STAGE_FRAGMENT_BIT,
		[GPF_STAGE_COMPUTE] = VK_SHADER_STAGE_COMPUTE_BIT,
		[GPF_STAGE_TASK] = VK_SHADER_STAGE_TASK_BIT_EXT,
		[GPF_STAGE_MESH] = VK_SHADER_STAGE_MESH_BIT_EXT,
		[GPF_STAGE_RAY_GENERATION] = VK_SHADER_STAGE_RAYGEN_BIT_KHR,
		[GPF_STAGE_INTERSECTION] = VK_SHADER_STAGE_INTERSECTION_BIT_KHR,
		[GPF_STAGE_ANY_HIT] = VK_SHADER_STAGE_ANY_HIT_BIT_KHR,
		[GPF_STAGE_CLOSEST_HIT] = VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR,
		[GPF_STAGE_MISS] = VK_SHADER_STAGE_MISS_BIT_KHR,
		[GPF_STAGE_CALLABLE] = VK_SHADER_STAGE_CALLABLE_BIT_KHR,
	};
	const VkSubgroupFeatureFlags needed = VK_SUBGROUP_FEATURE_BASIC_BIT |
					      VK_SUBGROUP_FEATURE_BALLOT_BIT |
					      VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
	VkPhysicalDeviceSubgroupSizeControlProperties sizes = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES
	};
	VkPhysicalDeviceSubgroupProperties subgroups = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
		.pNext = offers(request, SUBGROUP_SIZES) ? &sizes : NULL,
	};

	get_properties(request->device, &subgroups);
	if ((subgroups.supportedOperations & needed) != needed || subgroups.subgroupSize > 64 ||
	    sizes.maxSubgroupSize > 64)
		return;
	for (unsigned int stage = 0; stage < GPF_STAGES; stage++)
		if (subgroups.supportedStages & bits[stage])
			request->device->target.subgroup_stages |= 1u << stage;
}

/* Returns false, as the next two do, if the GPU does not have it. */
static bool add_extension(struct request *request, enum extension extension)
{
	const char *name = extensions[extension].name;

	if (!offers(request, extension))
		return false;
	if (request->version < extensions[extension].core && !asks_for(request->info, name)) {
		request->names[request->info->enabledExtensionCount++] = name;
		request->device->added |= 1u << extension;
	}
	return true;
}

static VkBool32 *flag_at(const void *structure, size_t offset)
{
	return (VkBool32 *)((char *)structure + offset);
}

/* The structure of the request that holds @feature, or NULL. A chain may not have both kinds. */
static const void *find_holder(const struct request *request, const struct feature *feature,
			       size_t *size, size_t *offset)
{
	const void *all = gpf_vk_chain_find(request->info,
					    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
	bool in_all = all && feature->offset_1_2;

	*size = in_all ? sizeof(VkPhysicalDeviceVulkan12Features) : feature->size;
	*offset = in_all ? feature->offset_1_2 : feature->offset;
	return in_all ? all : gpf_vk_chain_find(request->info, feature->type);
}

static bool is_on(const struct request *request, const struct feature *feature)
{
	size_t size, offset;
	const void *holder = find_holder(request, feature, &size, &offset);

	return holder && *flag_at(holder, offset);
}

static VkBaseOutStructure *new_holder(struct request *request, const struct feature *feature)
{
	VkBaseOutStructure *holder = gpf_vk_copy(request->pool, NULL, feature->size);

	if (holder)
		holder->sType = feature->type;
	return checked(request, holder);
}

static bool has_feature(struct request *request, const struct feature *feature)
{
	VkPhysicalDeviceFeatures2 all = { .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 };

	all.pNext = offers(request, feature->extension) ? new_holder(request, feature) : NULL;
	if (!all.pNext)
		return false;
	request->device->instance->GetPhysicalDeviceFeatures2(request->device->gpu, &all);
	return *flag_at(all.pNext, feature->offset);
}

static bool add_feature(struct request *request, const struct feature *feature)
{
	size_t size, offset;
	const void *asked = find_holder(request, feature, &size, &offset);
	VkBaseOutStructure *holder;

	if (!has_feature(request, feature))
		return false;
	add_extension(request, feature->extension);
	if (is_on(request, feature))
		return true;
	if (asked) {
		holder = gpf_vk_chain_copy(request->pool, request->info, asked, size);
	} else if ((holder = new_holder(request, feature))) {
		holder->pNext = (void *)request->info->pNext;
		request->info->pNext = holder;
	}
	if (checked(request, holder))
		*flag_at(holder, offset) = VK_TRUE;
	return true;
}

/* The request's features of Vulkan 1.0, as a copy that has taken their place. */
static VkPhysicalDeviceFeatures *own_first_features(struct request *request)
{
	VkDeviceCreateInfo *info = request->info;
	const void *asked = gpf_vk_chain_find(info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
	VkPhysicalDeviceFeatures2 *chained;
	VkPhysicalDeviceFeatures *plain;

	if (asked) {
		chained = gpf_vk_chain_copy(request->pool, info, asked, sizeof(*chained));
		return checked(request, chained) ? &chained->features : NULL;
	}
	plain = gpf_vk_copy(request->pool, info->pEnabledFeatures, sizeof(*plain));
	info->pEnabledFeatures = plain;
	return checked(request, plain);
}

static bool add_first_features(struct request *request)
{
	VkPhysicalDeviceFeatures2 has = { .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 };
	VkPhysicalDeviceFeatures *features = own_first_features(request);
	struct gpf_vk_device *device = request->device;
	uint32_t *stages = &device->target.storing_stages;

	if (!features)
		return false;
	device->instance->GetPhysicalDeviceFeatures2(device->gpu, &has);
	features->shaderInt64 |= has.features.shaderInt64;
	features->vertexPipelineStoresAndAtomics |= has.features.vertexPipelineStoresAndAtomics;
	features->fragmentStoresAndAtomics |= has.features.fragmentStoresAndAtomics;
	*stages = ALL_STAGES;
	if (!has.features.vertexPipelineStoresAndAtomics)
		*stages &= ~(STAGE(VERTEX) | STAGE(TESS_CONTROL) | STAGE(TESS_EVALUATION) |
			     STAGE(GEOMETRY));
	if (!has.features.fragmentStoresAndAtomics)
		*stages &= ~STAGE(FRAGMENT);
	return has.features.shaderInt64;
}

/* Returns what the device lacks, or NULL. */
static const char *add_needed(struct request *request)
{
	const VkDeviceGroupDeviceCreateInfo *group =
		gpf_vk_chain_find(request->info, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);

	/* A shader is rewritten before anyone knows where it will run, so one such queue rules out all. */
	for (uint32_t i = 0; i < request->info->queueCreateInfoCount; i++)
		if (request->info->pQueueCreateInfos[i].flags &
		    VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT)
			return "access to the host's memory, as it has a protected queue";
	if (group && group->physicalDeviceCount > 1)
		return "a single GPU, as it is a device group";
	if (asks_for(request->info, "VK_EXT_buffer_device_address"))
		return "bufferDeviceAddress, as VK_EXT_buffer_device_address rules it out";
	if (!add_first_features(request))
		return "shaderInt64";
	if (!add_feature(request, &address))
		return address.name;
	if (!add_feature(request, &atomics))
		return atomics.name;
	if (is_on(request, &memory_model) && !add_feature(request, &device_scope))
		return device_scope.name;
	return NULL;
}

static void add_useful(struct request *request)
{
	struct gpf_vk_device *device = request->device;

	device->imports_dma_buf = offers(request, DMA_BUF) && add_extension(request, FD) &&
				  add_extension(request, DMA_BUF);
	device->imports_host = add_extension(request, HOST);
	/* The GPU lists such types of memory either way. This only lets them be used. */
	device->has_coherent_memory = add_feature(request, &coherent_memory);
	device->has_clock = device->driver == VK_DRIVER_ID_NVIDIA_PROPRIETARY &&
			    offers(request, TIMESTAMPS) && add_feature(request, &device_clock) &&
			    add_extension(request, TIMESTAMPS);
}

/*
 * VK_KHR_shader_non_semantic_info stays in the list, for the layers below. The loader keeps it from
 * a driver that lacks it.
 */
bool gpf_vk_add_features(struct gpf_vk_device *device, VkDeviceCreateInfo *info,
			 struct gpf_vk_pool *pool)
{
	struct request request = { .device = device, .info = info, .pool = pool };
	uint32_t count = info->enabledExtensionCount;

	device->instance->GetPhysicalDeviceProperties(device->gpu, &device->properties);
	request.version = gpf_clamp(device->properties.apiVersion, 0, device->instance->version);
	if (request.version < VK_API_VERSION_1_1) {
		device->lacks = "Vulkan 1.1";
		return true;
	}
	request.names = gpf_vk_copy(pool, NULL, (count + EXTENSIONS) * sizeof(*request.names));
	if (!request.names)
		return false;
	for (uint32_t i = 0; i < count; i++)
		request.names[i] = info->ppEnabledExtensionNames[i];
	info->ppEnabledExtensionNames = request.names;

	find_extensions(&request);
	find_driver(&request);
	find_subgroup_stages(&request);
	device->lacks = add_needed(&request);
	add_useful(&request);
	return !request.out_of_memory;
}

void gpf_vk_forgo_features(struct gpf_vk_device *device, const char *lacks)
{
	device->lacks = lacks;
	device->added &= 1u << VERSION_1_1;
	device->imports_dma_buf = device->imports_host = false;
	device->has_coherent_memory = device->has_clock = false;
}

bool gpf_vk_is_added(const struct gpf_vk_device *device, const char *name)
{
	if (strncmp(name, "vk", 2) != 0)
		return false;
	for (unsigned int i = 0; i < GPF_ARRAY_SIZE(functions); i++)
		if (device->added >> i & 1)
			for (const char *const *known = functions[i]; known && *known; known++)
				if (!strcmp(*known, name + 2))
					return true;
	return false;
}
