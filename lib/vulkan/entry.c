// SPDX-License-Identifier: MIT
/* The way in: gives the loader, and so the program, a hook or else the function below. */
#include <string.h>

#include "core/copies.h"
#include "core/settings.h"
#include "vulkan/callback.h"
#include "vulkan/objects.h"
#include "vulkan/private.h"
#include "vulkan/stub/stub.h"

/* Each of these is offered only where the layer below has the function. */
static const struct gpf_vk_hook *const instance_hooks[] = { gpf_vk_callback_hooks, NULL };
static const struct gpf_vk_hook *const device_hooks[] = {
	gpf_vk_device_hooks,	    gpf_vk_module_hooks, gpf_vk_pipeline_hooks,
	gpf_vk_shader_object_hooks, gpf_vk_name_hooks,	 gpf_vk_binary_hooks,
	gpf_vk_queue_hooks,	    gpf_vk_wait_hooks,	 NULL,
};

static PFN_vkVoidFunction find_hook(const struct gpf_vk_hook *hook, const char *name)
{
	while (hook->name && strcmp(hook->name, name) != 0)
		hook++;
	return hook->function;
}

static PFN_vkVoidFunction hook_over(PFN_vkVoidFunction below,
				    const struct gpf_vk_hook *const *lists, const char *name)
{
	PFN_vkVoidFunction hook = NULL;

	while (below && *lists && !hook)
		hook = find_hook(*lists++, name);
	return hook ?: below;
}

static PFN_vkVoidFunction get_device_function(VkDevice handle, const char *name)
{
	const struct gpf_vk_device *device;

	if (!strcmp(name, "vkGetDeviceProcAddr"))
		return (PFN_vkVoidFunction)get_device_function;
	device = gpf_vk_device_of(handle);
	if (gpf_vk_is_added(device, name))
		return NULL;
	return hook_over(device->get(handle, name), device_hooks, name);
}

static PFN_vkVoidFunction get_instance_function(VkInstance handle, const char *name)
{
	PFN_vkVoidFunction function = find_hook(gpf_vk_instance_hooks, name);
	const struct gpf_vk_instance *instance;

	if (!strcmp(name, "vkGetInstanceProcAddr"))
		return (PFN_vkVoidFunction)get_instance_function;
	if (!strcmp(name, "vkGetDeviceProcAddr"))
		return (PFN_vkVoidFunction)get_device_function;
	instance = !function && handle ? gpf_vk_instance_of(handle) : NULL;
	if (!instance)
		return function;
	/* The loader asks here for a device's functions of VK_EXT_debug_utils. */
	function = hook_over(instance->get(handle, name), device_hooks, name);
	return hook_over(function, instance_hooks, name);
}

void gpf_vulkan_layer(VkNegotiateLayerInterface *layer)
{
	if (GPF_OWNER_HAS(vulkan_layer)) {
		gpf_owner->vulkan_layer(layer);
		return;
	}
	gpf_note_capture();
	layer->pfnGetInstanceProcAddr = get_instance_function;
	layer->pfnGetDeviceProcAddr = get_device_function;
}
