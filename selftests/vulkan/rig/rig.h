/* SPDX-License-Identifier: MIT */
/*
 * What a plain Vulkan program needs to run shaders. It knows nothing of gpuprintf, and turns on no
 * feature that it was not asked for. Any failure ends the process.
 *
 * Every shader may use:
 *	set 0, binding 0	a storage buffer of RIG_WORDS words, which start as 0
 *	set 0, binding 1	in a ray-tracing pipeline, the scene
 *	push constants		RIG_PUSHED words
 */
#ifndef GPF_SELFTESTS_VULKAN_RIG_H
#define GPF_SELFTESTS_VULKAN_RIG_H

#include <stdbool.h>
#include <stdint.h>
#include <vulkan/vulkan.h>

#include "vulkan/newer.h"

/* What the layer itself has no use for. */
#ifndef VK_EXT_shader_object
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT ((VkStructureType)1000482000)

typedef struct {
	VkStructureType sType;
	void *pNext;
	VkBool32 shaderObject;
} VkPhysicalDeviceShaderObjectFeaturesEXT;

typedef void (*PFN_vkCmdBindShadersEXT)(VkCommandBuffer, uint32_t, const VkShaderStageFlagBits *,
					const VkShaderEXT *);
#endif

#define RIG_WORDS (1u << 16)
#define RIG_PUSHED 8
#define RIG_MAX_STAGES 8
/* The exit status when the device lacks what was asked for. */
#define RIG_LACKS 77

enum rig_feature {
	RIG_NUMBERS = 1 << 0, /* of 8, 16 and 64 bits */
	RIG_STORES = 1 << 1, /* from graphics stages */
	RIG_MEMORY_MODEL = 1 << 2, /* Vulkan's, without its device scope */
	RIG_ADDRESSES = 1 << 3,
	RIG_WAITS = 1 << 4, /* vkQueueSubmit2(), and waiting by semaphore or query */
	RIG_NAMES = 1 << 5, /* VK_EXT_debug_utils */
	RIG_DRAWING = 1 << 6,
	RIG_TESSELLATION = 1 << 7,
	RIG_GEOMETRY = 1 << 8,
	RIG_MESH = 1 << 9,
	RIG_RAYS = 1 << 10,
	RIG_CLOCK = 1 << 11,
	/* These also change how every pipeline is built. */
	RIG_INLINE = 1 << 12, /* with no VkShaderModule */
	RIG_LIBRARIES = 1 << 13,
	RIG_OBJECTS = 1 << 14,
	RIG_DEFERRED = 1 << 15, /* for rays */
};

enum rig_wait {
	RIG_BY_QUEUE,
	RIG_BY_DEVICE,
	RIG_BY_FENCE,
	RIG_BY_FENCE_STATUS,
	RIG_BY_SEMAPHORE,
	RIG_BY_SEMAPHORE_VALUE,
	RIG_BY_EVENT,
	RIG_BY_QUERY,
};

struct rig_buffer {
	VkBuffer handle;
	VkDeviceMemory memory;
	VkDeviceAddress address; /* if its usage allows one */
	void *data;
};

struct rig {
	/* Set before rig_open(). All may be 0. */
	uint32_t api; /* 0 for 1.3 */
	unsigned int features; /* enum rig_feature */
	const void *instance_next;
	const char *instance_extension;
	const void *graphics_next; /* extends each graphics pipeline */
	VkMemoryPropertyFlags buffer_flags; /* what buffers need, besides being mapped */
	const char *cache_file; /* is read if it exists, and written by rig_close() */

	/* How the next rig_submit() is made and waited for. */
	enum rig_wait wait;
	bool submit2;

	VkInstance instance;
	VkPhysicalDevice gpu; /* one that is not a CPU, if there is one */
	VkDevice device;
	VkQueue queue;
	VkCommandPool pool;
	VkPipelineCache cache;
	VkDescriptorPool descriptors;
	VkDescriptorSetLayout set_layout;
	VkDescriptorSet set;
	VkPipelineLayout layout;
	struct rig_buffer words;
	struct rig_picture *picture;
	struct rig_scene *scene;

	VkFence fence;
	VkSemaphore semaphore;
	uint64_t signalled;
	VkEvent event;
	VkQueryPool query;
};

struct rig_recipe {
	/* SPIR-V files. Entry points that name the same file share one module. */
	struct {
		const char *file;
		const char *entry; /* NULL for "main". It decides the stage */
	} shaders[RIG_MAX_STAGES];
	uint32_t count;
	uint32_t constants[8], nconstants; /* for specialization, from id 0 */
	const char *name, *module_name; /* debug names, or NULL. Shader objects take the first */
};

struct rig_pipeline {
	VkPipelineBindPoint point;
	VkShaderStageFlags stages;
	VkPipeline handle, libraries[2];
	uint32_t nobjects;
	VkShaderEXT objects[RIG_MAX_STAGES];
	VkShaderStageFlagBits object_stages[RIG_MAX_STAGES];
	struct rig_buffer table; /* of shader groups, for rays */
};

/* A function that the loader does not export. */
#define RIG_CALL(rig, name) ((PFN_vk##name)vkGetDeviceProcAddr((rig)->device, "vk" #name))
#define RIG_CHECK(call) rig_check(call, #call)
#define RIG_TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

/* device.c */
void rig_check(VkResult result, const char *call);
void rig_open(struct rig *rig);
void rig_close(struct rig *rig);

/* features.c */
void rig_create_device(struct rig *rig);

/* memory.c */
VkDeviceMemory rig_allocate(struct rig *rig, const VkMemoryRequirements *needs,
			    VkMemoryPropertyFlags flags, bool addressed);
/* It is mapped, coherent and cleared. */
struct rig_buffer rig_buffer(struct rig *rig, VkDeviceSize size, VkBufferUsageFlags usage);
void rig_free_buffer(struct rig *rig, struct rig_buffer *buffer);
/* The result is from malloc(). */
void *rig_read_file(const char *path, size_t *size);

/* pipeline.c */
void rig_build(struct rig *rig, const struct rig_recipe *recipe, struct rig_pipeline *pipeline);
void rig_destroy(struct rig *rig, struct rig_pipeline *pipeline);
/*
 * Records one run of the pipeline. @size has the workgroups of a compute, task or mesh shader, or
 * the rays to launch, or else the numbers of vertices and instances. @pushed has RIG_PUSHED words.
 */
void rig_run(struct rig *rig, VkCommandBuffer commands, const struct rig_pipeline *pipeline,
	     const uint32_t size[3], const uint32_t *pushed);

/* draw.c. Triangles, or patches of three points, go to a picture of RIG_SIDE pixels squared. */
#define RIG_SIDE 64
extern const VkViewport rig_viewport;
extern const VkRect2D rig_area;
VkPrimitiveTopology rig_topology(const struct rig_pipeline *pipeline);
void rig_build_graphics(struct rig *rig, const VkPipelineShaderStageCreateInfo *stages,
			uint32_t count, struct rig_pipeline *pipeline);
void rig_draw(struct rig *rig, VkCommandBuffer commands, const struct rig_pipeline *pipeline,
	      const uint32_t size[3]);
/* What the last draw made, as RGBA with 8 bits each. It starts from 0. */
const uint32_t *rig_pixels(struct rig *rig);
void rig_free_picture(struct rig *rig);

/* objects.c */
void rig_build_objects(struct rig *rig, const VkPipelineShaderStageCreateInfo *stages,
		       uint32_t count, struct rig_pipeline *pipeline);
void rig_bind_objects(struct rig *rig, VkCommandBuffer commands,
		      const struct rig_pipeline *pipeline);

/*
 * scene.c. Along z from (0.25, 0.25, 0), a ray meets a triangle that is not opaque, at z = 1. From
 * (1.25, 0.25, 0) it meets a box. From x = 2 on, it meets nothing.
 */
void rig_make_scene(struct rig *rig);
void rig_free_scene(struct rig *rig);

/* rays.c. A pipeline needs a shader of each of the six stages. */
void rig_build_rays(struct rig *rig, const VkPipelineShaderStageCreateInfo *stages, uint32_t count,
		    struct rig_pipeline *pipeline);
void rig_trace(struct rig *rig, VkCommandBuffer commands, const struct rig_pipeline *pipeline,
	       const uint32_t size[3]);

/* queue.c */
VkCommandBuffer rig_begin(struct rig *rig);
/* All that came before is done and visible, to later commands and to the host. */
void rig_barrier(VkCommandBuffer commands);
void rig_end(struct rig *rig, VkCommandBuffer commands);
/* Unless rig->wait is by queue or device, rig_wait() must come before the next one. */
void rig_submit(struct rig *rig, VkCommandBuffer commands);
void rig_wait(struct rig *rig);
void rig_free_waits(struct rig *rig);

#endif
