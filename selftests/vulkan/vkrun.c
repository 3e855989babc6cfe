// SPDX-License-Identifier: MIT
/*
 * Usage: vkrun STEP...
 * A Vulkan program that knows nothing of gpuprintf. rig/rig.h says what its shaders may use. The
 * exit status is 77 if the device lacks a feature.
 *
 * These come before the first step that needs the device:
 *	api=1.N			the version of Vulkan; 1.3 by default, which drawing needs
 *	with=FEATURE,...	see features[]
 *	cache=FILE		a pipeline cache, which is read now and written at the end
 * These hold for the pipelines, or the runs, that follow:
 *	spec=N,...		specialization constants
 *	name=TEXT, module-name=TEXT	debug names; they need with=names
 *	push=N,...		push constants
 *	repeat=N		the runs in each command buffer
 *	by=KIND			how to wait; see waits[]
 *	submit2			use vkQueueSubmit2()
 * These act:
 *	pipeline=FILE[:ENTRY],...	builds one, of stages in the order in which they run
 *	rebuild=N		builds and destroys that pipeline N more times
 *	module=FILE		only makes a module, and prints the result's number
 *	record=X[,Y[,Z]]	records a run of the last pipeline; see rig_run()
 *	submit[=N]		submits what was last recorded, N times
 *	run=X[,Y[,Z]]		record and submit
 *	wait
 *	rounds=N		submit and wait, N times
 *	close			destroys the device and the instance, as the end does
 *	device			prints the device's name, and "(CPU)" or "(GPU)"
 *	words=N			prints the first N words of the storage buffer
 *	until=N			waits until a shader has set that word
 *	picture			prints how many pixels are not 0, and a hash of them all
 *	say=TEXT, stdout=FILE, sleep=MS
 *	time[=LABEL]		prints "LABEL MICROSECONDS" since the last such step, on stderr
 *	exit, quit, kill	exit(), _exit() or SIGKILL, with nothing destroyed
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "rig/rig.h"

/* In the order of enum rig_feature, and of enum rig_wait. */
static const char *const features[] = {
	"numbers", "stores",	   "memory-model", "addresses", "waits", "names",
	"drawing", "tessellation", "geometry",	   "mesh",	"rays",	 "clock",
	"inline",  "libraries",	   "objects",	   "deferred",	NULL,
};
static const char *const waits[] = {
	"queue",	   "device", "fence", "fence-status", "semaphore",
	"semaphore-value", "event",  "query", NULL,
};

static struct rig rig;
static struct rig_recipe recipe;
static struct rig_pipeline pipelines[64];
static uint32_t npipelines, pushed[RIG_PUSHED], repeat = 1;
static VkCommandBuffer commands;

static unsigned int find(const char *const *names, const char *name)
{
	for (unsigned int i = 0; names[i]; i++)
		if (!strcmp(names[i], name))
			return i;
	errx(2, "unknown name: %s", name);
}

static uint32_t numbers(char *text, uint32_t *values, uint32_t room)
{
	uint32_t count = 0;

	while (text && count < room)
		values[count++] = strtoul(strsep(&text, ","), NULL, 0);
	return count;
}

static uint32_t number(char *text)
{
	uint32_t value = 1;

	numbers(text, &value, 1);
	return value;
}

static void add_pipeline(char *files)
{
	if (npipelines == GPF_ARRAY_SIZE(pipelines))
		errx(2, "too many pipelines");
	for (recipe.count = 0; files && recipe.count < RIG_MAX_STAGES; recipe.count++) {
		char *entry = strsep(&files, ",");

		recipe.shaders[recipe.count].file = strsep(&entry, ":");
		recipe.shaders[recipe.count].entry = entry;
	}
	rig_build(&rig, &recipe, &pipelines[npipelines++]);
}

static void rebuild(uint32_t count)
{
	struct rig_pipeline pipeline;

	while (count--) {
		rig_build(&rig, &recipe, &pipeline);
		rig_destroy(&rig, &pipeline);
	}
}

static void try_module(const char *file)
{
	VkShaderModuleCreateInfo info = { RIG_TYPE(SHADER_MODULE_CREATE_INFO) };
	VkShaderModule module = VK_NULL_HANDLE;

	info.pCode = rig_read_file(file, &info.codeSize);
	printf("module %d\n", vkCreateShaderModule(rig.device, &info, NULL, &module));
	vkDestroyShaderModule(rig.device, module, NULL);
	free((void *)info.pCode);
}

static void record(char *text)
{
	uint32_t size[3] = { 1, 1, 1 };

	if (!npipelines)
		errx(2, "there is no pipeline to run");
	numbers(text, size, 3);
	commands = rig_begin(&rig);
	for (uint32_t i = 0; i < repeat; i++)
		rig_run(&rig, commands, &pipelines[npipelines - 1], size, pushed);
	rig_end(&rig, commands);
}

static void submit(uint32_t count, bool wait)
{
	while (count--) {
		rig_submit(&rig, commands);
		if (wait)
			rig_wait(&rig);
	}
}

static void close_all(void)
{
	if (!rig.device)
		return;
	RIG_CHECK(vkDeviceWaitIdle(rig.device));
	while (npipelines)
		rig_destroy(&rig, &pipelines[--npipelines]);
	rig_close(&rig);
	rig = (struct rig){ .api = rig.api, .features = rig.features };
}

static void print_device(void)
{
	VkPhysicalDeviceProperties properties;

	vkGetPhysicalDeviceProperties(rig.gpu, &properties);
	printf("%s (%s)\n", properties.deviceName,
	       properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? "CPU" : "GPU");
}

static void print_words(uint32_t count)
{
	printf("words");
	for (uint32_t i = 0; i < count && i < RIG_WORDS; i++)
		printf(" %u", ((uint32_t *)rig.words.data)[i]);
	printf("\n");
}

static void print_picture(void)
{
	const uint32_t *pixels = rig_pixels(&rig);
	uint32_t drawn = 0, hash = 0;

	for (int i = 0; i < RIG_SIDE * RIG_SIDE; i++) {
		drawn += !!pixels[i];
		hash = hash * 31 + pixels[i];
	}
	printf("picture %u %08x\n", drawn, hash);
}

static void print_time(const char *label)
{
	static uint64_t last;

	if (label)
		fprintf(stderr, "%s %.1f\n", label,
			(double)(gpf_now(CLOCK_MONOTONIC) - last) / 1e3);
	last = gpf_now(CLOCK_MONOTONIC);
}

#define IS(name) (!strcmp(step, name))

static bool set(const char *step, char *value)
{
	if (IS("api"))
		rig.api = VK_MAKE_API_VERSION(0, 1, number(value + 2), 0);
	else if (IS("with"))
		while (value && *value)
			rig.features |= 1u << find(features, strsep(&value, ","));
	else if (IS("cache"))
		rig.cache_file = value;
	else if (IS("spec"))
		recipe.nconstants =
			numbers(value, recipe.constants, GPF_ARRAY_SIZE(recipe.constants));
	else if (IS("name"))
		recipe.name = value;
	else if (IS("module-name"))
		recipe.module_name = value;
	else if (IS("push"))
		numbers(value, pushed, RIG_PUSHED);
	else if (IS("repeat"))
		repeat = number(value);
	else if (IS("by"))
		rig.wait = find(waits, value);
	else
		return false;
	return true;
}

static bool act_on_host(const char *step, char *value)
{
	if (IS("submit2"))
		rig.submit2 = true;
	else if (IS("say"))
		printf("%s\n", value ?: "");
	else if (IS("stdout") && value) {
		if (!freopen(value, "w", stdout))
			err(1, "%s", value);
	} else if (IS("sleep"))
		usleep(1000 * number(value));
	else if (IS("time"))
		print_time(value);
	else if (IS("exit"))
		exit(0);
	else if (IS("quit"))
		_exit(0);
	else if (IS("kill"))
		raise(SIGKILL);
	else if (IS("close"))
		close_all();
	else
		return false;
	return true;
}

static void act_on_device(const char *step, char *value)
{
	if (!rig.device)
		rig_open(&rig);
	if (IS("pipeline"))
		add_pipeline(value);
	else if (IS("rebuild"))
		rebuild(number(value));
	else if (IS("module") && value)
		try_module(value);
	else if (IS("record"))
		record(value);
	else if (IS("submit") || IS("rounds"))
		submit(number(value), IS("rounds"));
	else if (IS("run")) {
		record(value);
		submit(1, false);
	} else if (IS("wait"))
		rig_wait(&rig);
	else if (IS("device"))
		print_device();
	else if (IS("words"))
		print_words(number(value));
	else if (IS("until")) {
		volatile uint32_t *word = (uint32_t *)rig.words.data + number(value) % RIG_WORDS;

		while (!*word)
			usleep(1000);
	} else if (IS("picture"))
		print_picture();
	else
		errx(2, "unknown step: %s", step);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *value = argv[i], *step = strsep(&value, "=");

		if (!(value && set(step, value)) && !act_on_host(step, value))
			act_on_device(step, value);
		/* A later step may end the process. */
		if (IS("say") || IS("words") || IS("picture"))
			fflush(stdout);
	}
	close_all();
	return 0;
}
