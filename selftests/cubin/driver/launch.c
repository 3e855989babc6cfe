// SPDX-License-Identifier: MIT
/*
 * Launches. A kernel says what its doors would find: its name, or that they are shut. It adds
 * whether its calls are marked as typed, and whether they go to the filter first.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <gpuprintf/kernels.h>
#include <gpuprintf/typed.h>

#include "cubin/driver/driver.h"
#include "cuda/image/door.h"
#include "cuda/image/survey.h"

/* Every graph is this one node. */
static struct function *graph;

static uint32_t number_of(const struct function *function)
{
	gpf_scoped_cubin cubin = { 0 };
	struct gpf_span bank;
	uint32_t number = 0;
	char name[128];

	snprintf(name, sizeof(name), ".nv.constant2.%s", function->name);
	open_cubin(&cubin, function->module);
	bank = gpf_section_bytes(&cubin, gpf_section_find(&cubin, name));
	gpf_span_read(bank, bank.size - sizeof(number), &number, sizeof(number));
	return number;
}

static const char *outcome(const struct function *function)
{
	const struct gpf_doors *doors = find_variable(function->module, GPF_DOORS_SYMBOL, NULL);
	const struct gpf_kernels *kernels =
		find_variable(function->module, GPF_KERNELS_SYMBOL, NULL);
	const uint64_t *state = find_variable(function->module, GPF_STATE_SYMBOL, NULL);
	uint64_t names = 0;

	if (doors && doors->first) {
		names = doors->names;
		state = (const uint64_t *)names - 1;
		if (!*(const uint64_t *)doors->first || !doors->stack[0].highest_top ||
		    !doors->stack[1].depth)
			return "half open";
	} else if (kernels) {
		names = kernels->names;
	}
	if (!names || !state || !*state)
		return "native";
	return gpf_kernel_name(names, number_of(function)) ?: "unnamed";
}

/* Under a filter, each typed kernel leaves a verdict that holds only for its own module. */
static bool has_anothers_verdict(struct gpf_writer *writer, const void *module)
{
	__u64 *verdict = &writer->verdicts[(1u << GPF_VERDICT_BITS) - 1], before = *verdict;

	if (writer->filter.active)
		*verdict = (uintptr_t)module;
	return before && before != *verdict;
}

static const char *marks(const struct function *function)
{
	const struct gpf_doors *doors = find_variable(function->module, GPF_DOORS_SYMBOL, NULL);
	const uint64_t *filter = find_variable(function->module, GPF_TYPED_SYMBOL, NULL);

	if (!filter || !*filter)
		return "";
	if (has_anothers_verdict((struct gpf_writer *)doors->state, function->module))
		return ", with stale verdicts";
	return *filter == doors->state + offsetof(struct gpf_writer, filter) ? ", typed" :
									       ", mistyped";
}

static const char *first_entry(const struct function *function)
{
	const struct gpf_doors *doors = find_variable(function->module, GPF_DOORS_SYMBOL, NULL);

	if (!doors || doors->first == doors->entries[GPF_ENTRY_FEW])
		return "";
	return doors->first == doors->entries[GPF_ENTRY_FILTER] ? ", filtered" : ", astray";
}

static size_t limits[2] = { 1024, 1024 };
static bool primed;

/* The primer fixes the second, which is the size of the FIFO. */
int cuCtxSetLimit(int limit, size_t size)
{
	if (!size || (limit && primed))
		return CUDA_ERROR_INVALID_VALUE;
	limits[limit] = size;
	return 0;
}

int cuCtxGetLimit(size_t *size, int limit)
{
	*size = limits[limit];
	return CHECK_CONTEXT();
}

/* With DRIVER_DAWDLES, another thread has time to overtake it. */
static void prime(void *stream)
{
	if (getenv("DRIVER_DAWDLES"))
		usleep(200000);
	primed = true;
	SAY("primer on %d, stream %ju\n", current()->device, (uintmax_t)stream);
}

static int run(const struct function *function)
{
	int error = CHECK_CONTEXT();

	if (!error)
		printf("run on %d: %s%s%s\n", current()->device, outcome(function), marks(function),
		       first_entry(function));
	return error;
}

int cuLaunchKernel(struct function *function, int a, int b, int c, int x, int y, int z, int shared,
		   void *stream, uint64_t ***parameters)
{
	if (!strcmp(function->name, "gpuprintf_clock"))
		**parameters[0] = 1;
	else if (!strcmp(function->name, "gpuprintf_primer"))
		prime(stream);
	else if (gpu)
		gpu->launch(stream,
			    *(void **)find_variable(function->module, GPF_STATE_SYMBOL, NULL),
			    (void **)parameters);
	else
		return run(function);
	return 0;
}

#define RUNS(name, parameters, function) \
	int name parameters              \
	{                                \
		return run(function);    \
	}

/* clang-format off */
RUNS(cuLaunch, (void *function), function)
RUNS(cuLaunchGrid, (void *function), function)
RUNS(cuLaunchGridAsync, (void *function), function)
RUNS(cuLaunchKernel_ptsz, (void *function), function)
RUNS(cuLaunchCooperativeKernel, (void *function), function)
RUNS(cuLaunchKernelEx, (void *config, void *function), function)
RUNS(cuLaunchCooperativeKernelMultiDevice, (void **list), list[0])
RUNS(cuGraphLaunch, (void), graph)

/* A node's function is first in its parameters, or else after 16 bytes that give its type. */
#define SETS_NODE(name, parameters, function) \
	int name parameters                   \
	{                                     \
		graph = function;             \
		return 0;                     \
	}

SETS_NODE(cuGraphAddKernelNode_v2, (void *a, void *b, void *c, size_t d, void **node), node[0] ?: node[7])
SETS_NODE(cuGraphKernelNodeSetParams_v2, (void *a, void **node), node[0])
SETS_NODE(cuGraphExecKernelNodeSetParams_v2, (void *a, void *b, void **node), node[0])
SETS_NODE(cuGraphAddNode, (void *a, void *b, void *c, size_t d, void **node), node[2])
SETS_NODE(cuGraphAddNode_v2, (void *a, void *b, void *c, void *d, size_t e, void **node), node[2])
SETS_NODE(cuGraphNodeSetParams, (void *a, void **node), node[2])
SETS_NODE(cuGraphExecNodeSetParams, (void *a, void *b, void **node), node[2])
/* clang-format on */
