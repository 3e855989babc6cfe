/* SPDX-License-Identifier: MIT */
/*
 * The modules, pipelines and shader objects that have code which prints. Each holds its shaders
 * until it is destroyed. No other handle has a record, so while a device has none, nothing here
 * takes a lock.
 */
#ifndef GPF_VULKAN_OBJECTS_H
#define GPF_VULKAN_OBJECTS_H

#include "vulkan/copy.h"
#include "vulkan/layer.h"

/* Only objects.c changes what comes before the pool. */
struct gpf_vk_object {
	VkObjectType type;
	uint64_t handle; /* 0 until it has been added */
	char *name;
	struct gpf_vk_use *uses;

	struct gpf_vk_pool pool; /* is freed with it */
	bool is_library; /* a pipeline that cannot run, and so names no shader */
	const void *saved; /* what a program gets in place of the driver's identifier or binary */
	size_t saved_size;
};

extern const struct gpf_vk_hook gpf_vk_module_hooks[], gpf_vk_pipeline_hooks[],
	gpf_vk_shader_object_hooks[], gpf_vk_name_hooks[], gpf_vk_binary_hooks[];

/* objects.c */

void gpf_vk_objects_init(struct gpf_vk_device *device);
void gpf_vk_objects_free(struct gpf_vk_device *device);

/* A record for a handle that is yet to be made; or NULL without memory. */
struct gpf_vk_object *gpf_vk_object_new(VkObjectType type);
/*
 * Has @object hold the shader at *@code, which may have a @name, and points *@code and *@size at
 * what the driver is to get. That lasts as long as @pool. Returns false without memory.
 */
bool gpf_vk_object_rewrite(struct gpf_vk_device *device, struct gpf_vk_object *object,
			   struct gpf_vk_pool *pool, const uint32_t **code, size_t *size,
			   const char *name);
/* Has @object hold the shaders of @other too. Returns false without memory. */
bool gpf_vk_object_share(struct gpf_vk_device *device, struct gpf_vk_object *object,
			 const struct gpf_vk_object *other);
/* Gives it its @handle; or with 0, frees it. @object may be NULL. */
void gpf_vk_object_add(struct gpf_vk_device *device, struct gpf_vk_object *object, uint64_t handle);
/* NULL if it has no record. A program may not destroy a handle while it is passed to a call. */
struct gpf_vk_object *gpf_vk_object_find(struct gpf_vk_device *device, VkObjectType type,
					 uint64_t handle);
/* Call it before the driver destroys @handle, which it may then give to another thread. */
void gpf_vk_object_remove(struct gpf_vk_device *device, VkObjectType type, uint64_t handle);
/* Has any of its code been rewritten? */
bool gpf_vk_object_is_captured(const struct gpf_vk_object *object);
/* The program's debug name for it, which may be NULL or empty. */
void gpf_vk_object_name(struct gpf_vk_device *device, struct gpf_vk_object *object,
			const char *name);

/* pipelines.c */

/* Would a pipeline that is made from @info, of any kind, have a shader that prints? */
bool gpf_vk_pipeline_may_print(struct gpf_vk_device *device, const void *info);
/* Forgets the deferred builds that the program never asked about. */
void gpf_vk_builds_free(struct gpf_vk_device *device);

#endif
