// SPDX-License-Identifier: MIT
/*
 * Usage: vulkan-silent SHADER TURNS
 * What layers cost a program that prints nothing. A difference of 1% is lost in the noise between
 * processes, so this has an instance for each set of layers, and they take short turns. It prints
 * "WORK LAYERS MICROSECONDS RATIO" for each: the median turn, and its median ratio to no layer's.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "vulkan/rig/rig.h"

#define SUBMITS 20
#define MAX_TURNS 1000

static struct side {
	const char *name;
	const char *library; /* that has its vkCreateShaderModule(), or NULL for the driver */
	struct rig rig;
	struct rig_pipeline pipeline;
	VkCommandBuffer commands;
	double spent[MAX_TURNS];
} sides[] = {
	{ .name = "none" },
	{ .name = "none-again" },
	{ .name = "gpuprintf", .library = "libgpuprintf" },
	{ .name = "peer", .library = "libVkLayer" },
};

#define SIDES ((int)GPF_ARRAY_SIZE(sides))

static struct rig_recipe recipe = { .count = 1, .nconstants = 1 };

static void set_if(bool wanted, const char *name, const char *value)
{
	if (wanted ? setenv(name, value, 1) : unsetenv(name))
		err(1, "%s", name);
}

static void check_layers(struct side *side)
{
	Dl_info where;
	const char *name;

	if (!dladdr((void *)RIG_CALL(&side->rig, CreateShaderModule), &where))
		where.dli_fname = "";
	name = basename(where.dli_fname);
	if (side->library ? !strstr(name, side->library) :
			    strstr(name, "libgpuprintf") || strstr(name, "libVkLayer"))
		errx(1, "the calls of \"%s\" go to %s", side->name, name);
}

static void open_side(struct side *side)
{
	const uint32_t size[3] = { 1, 1, 1 }, pushed[RIG_PUSHED] = { 0 };
	struct rig *rig = &side->rig;

	set_if(strcmp(side->name, "gpuprintf") != 0, "GPUPRINTF_NO_VULKAN_LAYER", "1");
	set_if(!strcmp(side->name, "peer"), "VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
	rig->wait = RIG_BY_FENCE;
	rig_open(rig);
	check_layers(side);
	rig_build(rig, &recipe, &side->pipeline);
	side->commands = rig_begin(rig);
	rig_run(rig, side->commands, &side->pipeline, size, pushed);
	rig_end(rig, side->commands);
}

static void submit(struct side *side)
{
	rig_submit(&side->rig, side->commands);
	rig_wait(&side->rig);
}

static void create(struct side *side)
{
	struct rig_pipeline pipeline;

	/* So that the driver has not seen it before. */
	recipe.constants[0]++;
	rig_build(&side->rig, &recipe, &pipeline);
	rig_destroy(&side->rig, &pipeline);
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median(const double *values, const double *divisors, int count)
{
	double sorted[MAX_TURNS];

	for (int i = 0; i < count; i++)
		sorted[i] = values[i] / (divisors ? divisors[i] : 1);
	qsort(sorted, count, sizeof(*sorted), compare);
	return sorted[count / 2];
}

static void measure(const char *name, void (*work)(struct side *), int each, int turns)
{
	for (int turn = 0; turn < turns; turn++) {
		for (int i = 0; i < SIDES; i++) {
			struct side *side = &sides[(i ^ turn) % SIDES];
			uint64_t start;

			/* The first after another instance's turn finds the caches cold. */
			work(side);
			start = gpf_now(CLOCK_MONOTONIC);
			for (int n = 0; n < each; n++)
				work(side);
			side->spent[turn] = (double)(gpf_now(CLOCK_MONOTONIC) - start) / 1e3 / each;
		}
	}
	for (int i = 0; i < SIDES; i++)
		printf("%s %s %.2f %.4f\n", name, sides[i].name,
		       median(sides[i].spent, NULL, turns),
		       median(sides[i].spent, sides[0].spent, turns));
}

int main(int argc, char **argv)
{
	long turns = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

	if (turns < 1 || turns > MAX_TURNS)
		errx(2, "usage: vulkan-silent SHADER TURNS");
	recipe.shaders[0].file = argv[1];
	for (int i = 0; i < SIDES; i++)
		open_side(&sides[i]);
	measure("submit", submit, SUBMITS, (int)turns);
	measure("create", create, 1, (int)turns);
	for (int i = 0; i < SIDES; i++) {
		rig_destroy(&sides[i].rig, &sides[i].pipeline);
		rig_close(&sides[i].rig);
	}
	return 0;
}
