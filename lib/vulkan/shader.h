/* SPDX-License-Identifier: MIT */
/* A shader that prints: its rewritten code, and its call sites. Any thread may call these. */
#ifndef GPF_VULKAN_SHADER_H
#define GPF_VULKAN_SHADER_H

#include "vulkan/layer.h"

struct gpf_vk_shader;

/*
 * Rewrites the SPIR-V at *@code, and points *@code and *@size at the result, which the caller frees.
 * Returns NULL and changes nothing if the code does not print, or if it cannot be captured and the
 * user has been told why. For code that does not print, it reads only the first few instructions.
 */
struct gpf_vk_shader *gpf_vk_shader_make(struct gpf_vk_device *device, const uint32_t **code,
					 size_t *size);
/* Once no module, pipeline or shader object has the code. */
void gpf_vk_shader_free(struct gpf_vk_shader *shader);
/*
 * From now on its lines have @name as their kernel. With NULL, or if the ring's table has no room
 * for the name, they have the entry point's.
 */
void gpf_vk_shader_name(struct gpf_vk_shader *shader, const char *name);

/* For the back end's send_filter operation. */
void gpf_vk_shaders_filter(struct gpf_vk_device *device, const struct gpf_writer *from);
/* With the device, once its ring has gone. Shaders that are still held go too. */
void gpf_vk_shaders_free(struct gpf_vk_device *device);

#endif
