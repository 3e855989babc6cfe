// SPDX-License-Identifier: MIT
/*
 * See callback.h. The validation layer cannot be asked what it was told, so this reads its settings
 * as it does: from the environment, or else its file, or else the program's VkInstanceCreateInfo.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "vulkan/callback.h"
#include "vulkan/link.h"
#include "vulkan/newer.h"

#define FILE_NAME "vk_layer_settings.txt"

/* 0 unless @function is the validation layer's. */
static uint32_t release_of(void *function)
{
	PFN_vkEnumerateInstanceLayerProperties describe;
	VkLayerProperties layer = { 0 };
	void *library;
	Dl_info found;

	if (!dladdr(function, &found) || !strstr(found.dli_fname, "VkLayer_khronos_validation"))
		return 0;
	library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (!library)
		return 0;
	describe = (PFN_vkEnumerateInstanceLayerProperties)dlsym(
		library, "vkEnumerateInstanceLayerProperties");
	if (describe)
		describe(&(uint32_t){ 1 }, &layer);
	dlclose(library);
	return VK_API_VERSION_PATCH(layer.specVersion);
}

static uint32_t find_release(const VkInstanceCreateInfo *info)
{
	const VkLayerInstanceCreateInfo *links = gpf_vk_loader_info(
		info, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
	uint32_t release = 0;

	for (const VkLayerInstanceLink *link = links->u.pLayerInfo; link && !release;
	     link = link->pNext)
		release = release_of((void *)link->pfnNextGetInstanceProcAddr);
	return release;
}

static const char *variable(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

/* Opens the first of these that exists: vkconfig's file, a named one, or the working folder's. */
static FILE *open_settings(void)
{
	const char *data = variable("XDG_DATA_HOME"), *home = variable("HOME");
	const char *named = variable("VK_LAYER_SETTINGS_PATH");
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s%s/vulkan/settings.d/" FILE_NAME,
		 data	      ?:
			 home ?:
				"",
		 data ? "" : "/.local/share");
	if (!stat(path, &status))
		return fopen(path, "re");
	if (!named || stat(named, &status))
		return fopen(FILE_NAME, "re");
	snprintf(path, sizeof(path), "%s%s", named, S_ISDIR(status.st_mode) ? "/" FILE_NAME : "");
	return fopen(path, "re");
}

/* Each function below gives a setting's text for free(), or NULL if it is not set there. */

static char *from_environment(const char *key)
{
	static const char *const prefixes[] = { "LAYER", "KHRONOS_VALIDATION", "VALIDATION" };

	for (size_t i = 0; i < GPF_ARRAY_SIZE(prefixes); i++) {
		const char *value;
		char name[64];

		snprintf(name, sizeof(name), "VK_%s_%s", prefixes[i], key);
		for (char *at = name; *at; at++)
			*at = (char)(*at >= 'a' ? *at - 'a' + 'A' : *at);
		value = variable(name);
		if (value)
			return strdup(value);
	}
	return NULL;
}

/* Its lines are "khronos_validation.KEY = VALUE # comment", and the last one counts. */
static char *from_file(const char *key)
{
	char *line = NULL, *value = NULL, name[64];
	FILE *file = open_settings();
	size_t room = 0;

	while (file && getline(&line, &room, file) > 0) {
		int at = 0;

		if (sscanf(line, " khronos_validation.%63[a-z_] = %n", name, &at) != 1 || !at ||
		    strcmp(name, key) != 0)
			continue;
		free(value);
		value = strcspn(line + at, "#") ? strndup(line + at, strcspn(line + at, "#")) :
						  NULL;
	}
	if (file)
		fclose(file);
	free(line);
	return value;
}

/* Of a list of strings, only one that names printf matters. */
static char *text_of(const VkLayerSettingEXT *setting)
{
	const char *const *strings = setting->pValues;

	if (setting->type == VK_LAYER_SETTING_TYPE_BOOL32_EXT && setting->valueCount)
		return strdup(*(const VkBool32 *)setting->pValues ? "true" : "false");
	if (setting->type == VK_LAYER_SETTING_TYPE_STRING_EXT)
		for (uint32_t i = 0; i < setting->valueCount; i++)
			if (strstr(strings[i], "DEBUG_PRINTF"))
				return strdup(strings[i]);
	return NULL;
}

static char *from_program(const VkInstanceCreateInfo *info, const char *key)
{
	const VkLayerSettingsCreateInfoEXT *list = (const void *)info;

	while ((list = gpf_vk_chain_find(list, VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT)))
		for (uint32_t i = 0; i < list->settingCount; i++) {
			const VkLayerSettingEXT *setting = &list->pSettings[i];

			if (!strcmp(setting->pLayerName, "VK_LAYER_KHRONOS_validation") &&
			    !strcmp(setting->pSettingName, key))
				return text_of(setting);
		}
	return NULL;
}

static char *setting(const VkInstanceCreateInfo *info, const char *key)
{
	return from_environment(key) ?: from_file(key) ?: from_program(info, key);
}

static bool is_on(const VkInstanceCreateInfo *info, const char *key)
{
	char *value = setting(info, key);
	bool on;

	if (!value)
		return false;
	value[strcspn(value, " \t\r\n,")] = '\0';
	on = strtol(value, NULL, 10) || !strcasecmp(value, "true") || !strcasecmp(value, "on");
	free(value);
	return on;
}

static bool lists(const VkInstanceCreateInfo *info, const char *key, const char *word)
{
	char *value = setting(info, key);
	bool found = value && strstr(value, word);

	free(value);
	return found;
}

/* The older ways to turn printf on. */
static bool has_feature(const VkInstanceCreateInfo *info)
{
	const VkValidationFeaturesEXT *features =
		gpf_vk_chain_find(info, VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT);

	for (uint32_t i = 0; features && i < features->enabledValidationFeatureCount; i++)
		if (features->pEnabledValidationFeatures[i] ==
		    VK_VALIDATION_FEATURE_ENABLE_DEBUG_PRINTF_EXT)
			return true;
	return lists(info, "enables", "VK_VALIDATION_FEATURE_ENABLE_DEBUG_PRINTF_EXT") ||
	       lists(info, "validate_gpu_based", "GPU_BASED_DEBUG_PRINTF");
}

uint32_t gpf_vk_printing_validation(const VkInstanceCreateInfo *info)
{
	gpf_keep_errno();
	uint32_t release = find_release(info);

	if (!release || variable("DEBUG_PRINTF_TO_STDOUT") || is_on(info, "printf_to_stdout"))
		return 0;
	return has_feature(info) || is_on(info, "printf_enable") ||
			       is_on(info, "printf_only_preset") ?
		       release :
		       0;
}
