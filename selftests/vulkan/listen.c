// SPDX-License-Identifier: MIT
/*
 * Usage: listen STEP...
 * A Vulkan program that prints what its debug callbacks get of its shaders' lines.
 *
 * These come first, and tell the validation layer to print:
 *	feature			with VkValidationFeaturesEXT
 *	setting=KEY		with VK_EXT_layer_settings, by setting that key to true
 * These make a callback, and "destroy" undoes them:
 *	messenger, reporter
 *	deaf			a messenger for warnings only
 * These act:
 *	pipeline=FILE, run=GROUPS, by=N (an enum rig_wait), wait, say=TEXT, pause, exit
 *	lock, unlock		a lock that each callback takes too, as Python's do
 *	stall=N			the callback never returns from its Nth line
 *	leave=N			the callback calls exit() once it has shown its Nth line
 *	heard=N			waits outside Vulkan until callbacks have begun N lines
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rig/rig.h"
#include "vulkan/newer.h"

#define CALL(name) ((PFN_vk##name)vkGetInstanceProcAddr(rig.instance, "vk" #name))
#define IS(name) (!strcmp(step, name))

static struct rig rig = { .features = RIG_NAMES | RIG_WAITS,
			  .instance_extension = VK_EXT_DEBUG_REPORT_EXTENSION_NAME };
static struct rig_pipeline pipeline;
static VkDebugUtilsMessengerEXT messenger;
static VkDebugReportCallbackEXT reporter;
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static unsigned int heard, stall, leave;

/* One row for each message, in which "$" stands for a newline. */
static void show(const char *kind, const char *name, size_t number, const char *message)
{
	if (!strstr(message, "DebugPrintf:\n") && !strstr(message, "DEBUG-PRINTF ] Object"))
		return;
	if (__atomic_add_fetch(&heard, 1, __ATOMIC_SEQ_CST) == stall) {
		fflush(stdout);
		for (;;)
			pause();
	}
	pthread_mutex_lock(&lock);
	printf("%s %s %#zx [", kind, name, number);
	for (; *message; message++)
		putchar(*message == '\n' ? '$' : *message);
	puts("]");
	pthread_mutex_unlock(&lock);
	if (__atomic_load_n(&heard, __ATOMIC_SEQ_CST) == leave)
		exit(0);
}

static VkBool32 on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
			   VkDebugUtilsMessageTypeFlagsEXT type,
			   const VkDebugUtilsMessengerCallbackDataEXT *data, void *own)
{
	char kind[64];

	snprintf(kind, sizeof(kind), "%s %#x %#x", (const char *)own, severity, type);
	show(kind, data->pMessageIdName, (uint32_t)data->messageIdNumber, data->pMessage);
	return VK_FALSE;
}

static VkBool32 on_report(VkDebugReportFlagsEXT flags, VkDebugReportObjectTypeEXT type,
			  uint64_t object, size_t location, int32_t code, const char *layer,
			  const char *message, void *own)
{
	char kind[64];

	(void)type;
	(void)object;
	snprintf(kind, sizeof(kind), "%s %#x %d", (const char *)own, flags, code);
	show(kind, layer, location, message);
	return VK_FALSE;
}

static void add_messenger(VkDebugUtilsMessageSeverityFlagsEXT severity)
{
	const VkDebugUtilsMessengerCreateInfoEXT info = {
		RIG_TYPE(DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT),
		.messageSeverity = severity,
		.messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
		.pfnUserCallback = on_message,
		.pUserData = (void *)"messenger",
	};

	RIG_CHECK(CALL(CreateDebugUtilsMessengerEXT)(rig.instance, &info, NULL, &messenger));
}

static void add_reporter(void)
{
	const VkDebugReportCallbackCreateInfoEXT info = {
		RIG_TYPE(DEBUG_REPORT_CALLBACK_CREATE_INFO_EXT),
		.flags = VK_DEBUG_REPORT_INFORMATION_BIT_EXT,
		.pfnCallback = on_report,
		.pUserData = (void *)"reporter",
	};

	RIG_CHECK(CALL(CreateDebugReportCallbackEXT)(rig.instance, &info, NULL, &reporter));
}

static void destroy_callbacks(void)
{
	if (messenger)
		CALL(DestroyDebugUtilsMessengerEXT)(rig.instance, messenger, NULL);
	if (reporter)
		CALL(DestroyDebugReportCallbackEXT)(rig.instance, reporter, NULL);
	messenger = VK_NULL_HANDLE;
	reporter = VK_NULL_HANDLE;
}

static void run(uint32_t groups)
{
	VkCommandBuffer commands = rig_begin(&rig);

	rig_run(&rig, commands, &pipeline, (uint32_t[]){ groups, 1, 1 },
		(uint32_t[RIG_PUSHED]){ 0 });
	rig_end(&rig, commands);
	rig_submit(&rig, commands);
}

static bool set(const char *step, const char *value)
{
	static const VkValidationFeatureEnableEXT feature =
		VK_VALIDATION_FEATURE_ENABLE_DEBUG_PRINTF_EXT;
	static const VkValidationFeaturesEXT features = { RIG_TYPE(VALIDATION_FEATURES_EXT),
							  .enabledValidationFeatureCount = 1,
							  .pEnabledValidationFeatures = &feature };
	static const VkBool32 yes = VK_TRUE;
	static VkLayerSettingEXT list[4];
	static VkLayerSettingsCreateInfoEXT settings = { RIG_TYPE(LAYER_SETTINGS_CREATE_INFO_EXT),
							 .pSettings = list };

	if (IS("feature")) {
		rig.instance_next = &features;
	} else if (IS("setting") && settings.settingCount < 4) {
		list[settings.settingCount++] =
			(VkLayerSettingEXT){ "VK_LAYER_KHRONOS_validation", value,
					     VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &yes };
		rig.instance_next = &settings;
	} else {
		return false;
	}
	return true;
}

static void act(const char *step, const char *value)
{
	uint32_t number = strtoul(value, NULL, 0);

	if (IS("messenger"))
		add_messenger(VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT);
	else if (IS("deaf"))
		add_messenger(VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT);
	else if (IS("reporter"))
		add_reporter();
	else if (IS("destroy"))
		destroy_callbacks();
	else if (IS("pipeline"))
		rig_build(&rig, &(struct rig_recipe){ .shaders = { { value, NULL } }, .count = 1 },
			  &pipeline);
	else if (IS("run"))
		run(number);
	else if (IS("by"))
		rig.wait = number;
	else if (IS("wait"))
		rig_wait(&rig);
	else if (IS("say"))
		puts(value);
	else if (IS("pause"))
		pause();
	else if (IS("exit"))
		exit(0);
	else if (IS("lock"))
		pthread_mutex_lock(&lock);
	else if (IS("unlock"))
		pthread_mutex_unlock(&lock);
	else if (IS("stall"))
		stall = number;
	else if (IS("leave"))
		leave = number;
	else if (IS("heard"))
		while (__atomic_load_n(&heard, __ATOMIC_SEQ_CST) < number)
			usleep(1000);
	else
		errx(2, "unknown step: %s", step);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *value = argv[i], *step = strsep(&value, "=");

		if (set(step, value))
			continue;
		if (!rig.device)
			rig_open(&rig);
		act(step, value ?: "");
	}
	destroy_callbacks();
	rig_destroy(&rig, &pipeline);
	rig_close(&rig);
	return 0;
}
