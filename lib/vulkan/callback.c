// SPDX-License-Identifier: MIT
/* See callback.h. This keeps the program's callbacks, and words each call as a message for them. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vulkan/callback.h"

/* How long destroying a callback waits for a call of it, which may need a lock of that thread's. */
#define PATIENCE_MS 1000

/* Programs pick their lines out by these, which have changed between releases. The newest is first. */
static const struct gpf_vk_wording {
	uint32_t since;
	uint32_t number;
	const char *name;
	bool labelled; /* the text starts with the name, the object and the number */
	const char *lead; /* comes just before the call's own text */
} wordings[] = {
	{ 309, 0x4fe1fef9, "VVL-DEBUG-PRINTF", false,
	  "vkQueueSubmit(): pSubmits[0] DebugPrintf:\n" },
	{ 296, 0x4fe1fef9, "VVL-DEBUG-PRINTF", true, "vkQueueSubmit(): pSubmits[0] " },
	{ 283, 0x76589099, "WARNING-DEBUG-PRINTF", true, "vkQueueSubmit(): pSubmits[0] " },
	{ 275, 0x76589099, "WARNING-DEBUG-PRINTF", true, "vkQueueSubmit():  " },
	{ 268, 0x92394c89, "UNASSIGNED-DEBUG-PRINTF", true, "vkQueueSubmit():  " },
	{ 0, 0x92394c89, "UNASSIGNED-DEBUG-PRINTF", true, "" },
};

/* Taichi prints only labelled messages, so with the newest wording its lines would show nowhere. */
static const struct gpf_vk_wording for_taichi = { 0, 0x4fe1fef9, "VVL-DEBUG-PRINTF", true, "" };

/* One that takes these messages. It is used again but never freed, as a thread may be passing it. */
static struct callback {
	uint64_t instance; /* its callbacks_id; 0 once it has been destroyed */
	uint64_t handle;
	const struct gpf_vk_wording *wording;
	PFN_vkDebugUtilsMessengerCallbackEXT messenger;
	PFN_vkDebugReportCallbackEXT reporter; /* if that is NULL */
	void *data;
	bool leaving; /* it gets only the lines that are on their way */
	unsigned int users; /* the threads that are calling it */
	struct callback *next;
} * callbacks;

GPF_DEFINE_LOCK(lock)

#define for_each_callback(callback) \
	for (struct callback * (callback) = callbacks; (callback); (callback) = (callback)->next)

void gpf_vk_callbacks_init(struct gpf_vk_instance *instance, const VkInstanceCreateInfo *info)
{
	const char *name = info->pApplicationInfo ? info->pApplicationInfo->pApplicationName : NULL;
	const struct gpf_vk_wording *wording = wordings;
	uint32_t release = gpf_vk_printing_validation(info);
	static uint64_t last_id;

	if (!release)
		return;
	while (wording->since > release)
		wording++;
	if (!wording->labelled && name && !strcmp(name, "Taichi Vulkan Backend"))
		wording = &for_taichi;
	instance->wording = wording;
	instance->callbacks_id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
}

static bool listens(const struct gpf_listener *listener)
{
	bool any = false;

	gpf_lock_checked(&lock);
	for_each_callback(callback)
		any |= callback->instance == listener->id && !callback->leaving;
	pthread_mutex_unlock(&lock);
	return any;
}

/* Returns NULL without memory. */
static char *word(const struct gpf_vk_wording *wording, uint64_t device, const char *text)
{
	char label[160] = "", *message;

	if (wording->labelled)
		snprintf(label, sizeof(label),
			 "Validation Information: [ %s ] Object 0: handle = 0x%" PRIx64
			 ", type = VK_OBJECT_TYPE_DEVICE; | MessageID = 0x%x | ",
			 wording->name, device, wording->number);
	return asprintf(&message, "%s%s%s", label, wording->lead, text) < 0 ? NULL : message;
}

static void call(const struct callback *callback, uint64_t device, const char *text)
{
	const struct gpf_vk_wording *wording = callback->wording;
	gpf_scoped char *message = word(wording, device, text);
	const VkDebugUtilsObjectNameInfoEXT object = {
		.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
		.objectType = VK_OBJECT_TYPE_DEVICE,
		.objectHandle = device,
	};
	const VkDebugUtilsMessengerCallbackDataEXT data = {
		.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT,
		.pMessageIdName = wording->name,
		.messageIdNumber = (int32_t)wording->number,
		.pMessage = message,
		.objectCount = 1,
		.pObjects = &object,
	};

	if (!message)
		gpf_warn_once("lines for the debug callback are lost: out of memory");
	else if (callback->messenger)
		callback->messenger(VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT,
				    VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT, &data,
				    callback->data);
	else
		callback->reporter(VK_DEBUG_REPORT_INFORMATION_BIT_EXT,
				   VK_DEBUG_REPORT_OBJECT_TYPE_DEVICE_EXT, device,
				   (size_t)data.messageIdNumber, 0, "Validation", message,
				   callback->data);
}

static bool hear(const struct gpf_listener *listener, const char *text)
{
	bool any = false;

	gpf_lock_checked(&lock);
	for_each_callback(callback) {
		if (callback->instance != listener->id)
			continue;
		callback->users++;
		pthread_mutex_unlock(&lock);
		call(callback, listener->object, text);
		pthread_mutex_lock(&lock);
		callback->users--;
		any = true;
	}
	pthread_mutex_unlock(&lock);
	return any;
}

struct gpf_listener gpf_vk_listener(const struct gpf_vk_device *device)
{
	uint64_t id = device->instance->callbacks_id;

	return (struct gpf_listener){ listens, id ? hear : NULL, id, (uintptr_t)device->handle };
}

/* For one that the layer below has made. Without memory, its lines stay on stdout. */
static void add(const struct gpf_vk_instance *instance, struct callback made)
{
	struct callback **link = &callbacks;

	if (!instance->callbacks_id)
		return;
	made.instance = instance->callbacks_id;
	made.wording = instance->wording;
	gpf_lock_checked(&lock);
	while (*link && ((*link)->instance || (*link)->users))
		link = &(*link)->next;
	*link = *link ?: calloc(1, sizeof(made));
	if (*link) {
		made.next = (*link)->next;
		**link = made;
	}
	pthread_mutex_unlock(&lock);
	gpf_attend_all();
}

static struct callback *find(uint64_t instance, uint64_t handle, bool is_messenger)
{
	struct callback *found = NULL;

	gpf_lock_checked(&lock);
	for_each_callback(callback)
		if (callback->instance == instance && callback->handle == handle &&
		    !callback->messenger == !is_messenger)
			found = callback;
	pthread_mutex_unlock(&lock);
	return found;
}

static void take_out(const struct gpf_vk_instance *instance, uint64_t handle, bool is_messenger)
{
	struct callback *callback =
		instance->callbacks_id ? find(instance->callbacks_id, handle, is_messenger) : NULL;

	if (!callback)
		return;
	/* It gets what has been printed so far, and then what the reader had set aside for it. */
	gpf_attend_all();
	pthread_mutex_lock(&lock);
	callback->leaving = true;
	pthread_mutex_unlock(&lock);
	gpf_attend_all();

	pthread_mutex_lock(&lock);
	callback->instance = 0;
	for (int ms = 0; !callback->instance && callback->users && ms < PATIENCE_MS; ms++) {
		pthread_mutex_unlock(&lock);
		usleep(1000);
		pthread_mutex_lock(&lock);
	}
	pthread_mutex_unlock(&lock);
}

static VkResult create_messenger(VkInstance handle, const VkDebugUtilsMessengerCreateInfoEXT *info,
				 const VkAllocationCallbacks *allocator,
				 VkDebugUtilsMessengerEXT *made)
{
	const struct gpf_vk_instance *instance = gpf_vk_instance_of(handle);
	VkResult result = instance->CreateDebugUtilsMessengerEXT(handle, info, allocator, made);

	if (result == VK_SUCCESS &&
	    info->messageSeverity & VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT &&
	    info->messageType & VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT)
		add(instance, (struct callback){ .handle = (uint64_t)*made,
						 .messenger = info->pfnUserCallback,
						 .data = info->pUserData });
	return result;
}

static void destroy_messenger(VkInstance handle, VkDebugUtilsMessengerEXT messenger,
			      const VkAllocationCallbacks *allocator)
{
	const struct gpf_vk_instance *instance = gpf_vk_instance_of(handle);

	take_out(instance, (uint64_t)messenger, true);
	instance->DestroyDebugUtilsMessengerEXT(handle, messenger, allocator);
}

static VkResult create_reporter(VkInstance handle, const VkDebugReportCallbackCreateInfoEXT *info,
				const VkAllocationCallbacks *allocator,
				VkDebugReportCallbackEXT *made)
{
	const struct gpf_vk_instance *instance = gpf_vk_instance_of(handle);
	VkResult result = instance->CreateDebugReportCallbackEXT(handle, info, allocator, made);

	if (result == VK_SUCCESS && info->flags & VK_DEBUG_REPORT_INFORMATION_BIT_EXT)
		add(instance, (struct callback){ .handle = (uint64_t)*made,
						 .reporter = info->pfnCallback,
						 .data = info->pUserData });
	return result;
}

static void destroy_reporter(VkInstance handle, VkDebugReportCallbackEXT reporter,
			     const VkAllocationCallbacks *allocator)
{
	const struct gpf_vk_instance *instance = gpf_vk_instance_of(handle);

	take_out(instance, (uint64_t)reporter, false);
	instance->DestroyDebugReportCallbackEXT(handle, reporter, allocator);
}

const struct gpf_vk_hook gpf_vk_callback_hooks[] = {
	GPF_VK_HOOK(CreateDebugUtilsMessengerEXT, create_messenger),
	GPF_VK_HOOK(DestroyDebugUtilsMessengerEXT, destroy_messenger),
	GPF_VK_HOOK(CreateDebugReportCallbackEXT, create_reporter),
	GPF_VK_HOOK(DestroyDebugReportCallbackEXT, destroy_reporter),
	{ 0 },
};
